"""Pipes, disks, clusters and GPUs."""

import logging
import os
import stat
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest
import torch
from omegaconf import OmegaConf

import tsbench
from tests.helpers import COMMAND, result_of, sales, train
from tsbench.app.config.composition import compose
from tsbench.app.config.schema import convert
from tsbench.app.workers import share_of_machine
from tsbench.errors import UserError
from tsbench.files import atomically
from tsbench.hardware import DeviceName, choose_device, reproducibly
from tsbench.learning import distributed
from tsbench.models.networks.dlinear import DLinear

pytestmark = pytest.mark.usefixtures("no_pictures", "own_imports")
SMALL = "dataset.rows=400 task.horizon=4 task.lookback=24 trainer.epochs=2 plots=false"
MODEL = """
import os, signal, sys
from pathlib import Path
from tsbench.models.networks.dlinear import DLinear

class Own(DLinear):
    def forward(self, inputs):
        {first}
        return super().forward(inputs)
"""


def own_model(first):
    Path("mine/model").mkdir(parents=True)
    Path("mine/own.py").write_text(MODEL.format(first=first))
    Path("mine/model/own.yaml").write_text("_target_: own.Own\n")
    return f"-m --config-dir mine model=own {SMALL}"


def test_training_outlives_the_reader_of_its_output():
    reader, writer = os.pipe()
    os.close(reader)
    line = f"model=dlinear {SMALL} hydra.run.dir=run"
    done = subprocess.run([*COMMAND, *line.split()], stdout=writer, stderr=subprocess.PIPE, text=True, timeout=240)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, "")
    assert result_of("run")["epochs"] == 2


@contextmanager
def room_for(size):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(("model", "size"), [("last_value", 10), ("last_value", 20_000), ("mlp", 20_000)])
def test_a_full_disk_gets_a_sentence_and_the_command_works_later(cli, model, size):
    line = f"model={model} {SMALL} task.horizon=40 dataset.rows=600 hydra.run.dir=run"
    with room_for(size):
        printed = cli(line, status=1)
    assert "There is no space left" in printed
    assert "Traceback" not in printed
    cli(line)


def test_writing_keeps_a_link_and_the_files_mode():
    target, link = Path("private.csv"), Path("link.csv")
    target.write_text("old")
    target.chmod(0o640)
    link.symlink_to(target)
    with atomically(link) as partial:
        partial.write_text("new")
    assert link.is_symlink()
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode)) == ("new", 0o640)


def test_python_calls_leave_the_process_as_it_was(monkeypatch):
    def state():
        logger = logging.getLogger("tsbench")
        logs = logger.level, logger.propagate, [*logger.handlers], [*logging.root.handlers], sys.stdout
        return logs, torch.get_rng_state().tolist(), torch.get_num_threads(), dict(os.environ), [*sys.argv]

    monkeypatch.setattr("tsbench.hardware.own_the_process", pytest.fail)
    before, frame, line = state(), sales(100), "model=dlinear task.horizon=4 trainer.epochs=1 trainer.min_epoch_steps=1"
    run = train(line, data=frame)
    run.predict(frame)
    run.evaluate(frame)
    tsbench.sweep(*line.split(), data=frame)
    assert state() == before


def test_a_saved_run_computes_reproducibly_and_only_for_as_long_as_it_computes(monkeypatch):
    frame = sales(100)
    run = train("model=dlinear task.horizon=4 trainer.epochs=1 trainer.min_epoch_steps=1", data=frame)
    seen, forward = [], DLinear.forward

    def watched(model, inputs):
        seen.append(torch.are_deterministic_algorithms_enabled())
        return forward(model, inputs)

    monkeypatch.setattr(DLinear, "forward", watched)
    monkeypatch.setattr(torch.random, "fork_rng", lambda devices: nullcontext())
    monkeypatch.setattr("tsbench.app.saved.reproducibly", lambda device: reproducibly(torch.device("cuda", 0)))
    for compute in (run.predict, run.evaluate):
        seen.clear()
        compute(frame)
        assert set(seen) == {True}
        assert not torch.are_deterministic_algorithms_enabled()


def test_a_job_at_its_time_limit_is_requeued_and_resumes(cli):
    at_the_limit = (
        "if list(Path().glob('*/*/*/checkpoints/last.pt')) and not Path('signalled').exists():\n"
        "            Path('signalled').touch()\n"
        "            os.kill(os.getpid(), signal.SIGUSR2)"
    )
    assert "1 done, 0 skipped, 0 failed" in cli(f"{own_model(at_the_limit)} hydra/launcher=submitit_local")
    (job,) = Path("multirun_outputs/sweep").glob("*own*")
    assert "Resuming after epoch 1" in (job / "run.log").read_text()
    assert result_of(job)["epochs"] == 2
    assert compose(["hydra/launcher=slurm"]).hydra.launcher.max_num_timeout > 0


def test_a_models_own_exit_fails_its_job_alone(cli):
    assert "0 done, 0 skipped, 2 failed" in cli(f"{own_model('sys.exit(3)')} seed=0,1", status=1)


@pytest.fixture
def two_gpus(monkeypatch):
    """The GPUs that torch is told to use, in order. Nothing is computed on them."""
    chosen = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "set_device", chosen.append)
    monkeypatch.setattr(torch.cuda, "device", lambda index: nullcontext(chosen.append(index)))
    monkeypatch.setattr(torch.random, "fork_rng", nullcontext)
    return chosen


def test_a_gpu_is_chosen_by_number_and_nothing_is_changed(two_gpus):
    assert choose_device(convert("trainer.device", "cuda:1", DeviceName)) == torch.device("cuda", 1)
    assert choose_device("auto") == torch.device("cuda", 0)
    with pytest.raises(UserError, match="last GPU here is cuda:1"):
        choose_device("cuda:2")
    assert not two_gpus
    assert not torch.are_deterministic_algorithms_enabled()


def test_parallel_jobs_take_the_gpu_that_is_free(two_gpus):
    def job():
        return share_of_machine(OmegaConf.create({"n_jobs": 2}), Path("sweep"))

    with job():
        for _ in range(2):
            with job():
                pass
    assert two_gpus == [0, 1, 1]


def test_training_on_a_gpu_avoids_the_unrepeatable_kernels(two_gpus):
    def state():
        cuda = torch.backends.cuda
        fused = cuda.flash_sdp_enabled() or cuda.mem_efficient_sdp_enabled() or cuda.cudnn_sdp_enabled()
        return torch.are_deterministic_algorithms_enabled(), fused, torch.backends.cudnn.allow_tf32

    with reproducibly(torch.device("cuda", 0)):
        assert state() == (True, False, False)
    assert state() == (False, True, True)


@pytest.mark.parametrize(("has_nccl", "backend"), [(True, "cpu:gloo,cuda:nccl"), (False, "gloo")])
def test_nccl_is_used_only_where_it_exists(two_gpus, monkeypatch, has_nccl, backend):
    asked = []
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "1")
    monkeypatch.setenv("LOCAL_RANK", "1")
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: has_nccl)
    monkeypatch.setattr(torch.distributed, "init_process_group", lambda name, timeout: asked.append(name))
    monkeypatch.setattr(torch.distributed, "destroy_process_group", lambda: None)
    with distributed.process_group():
        assert (asked, two_gpus) == ([backend], [1])
