import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import tsbench
from tests.helpers import SMALL_FORECAST, result_of, sales, train, weights_of
from tsbench.app.job import Job

pytestmark = pytest.mark.usefixtures("no_pictures", "own_imports")
SWEEP = Path("multirun_outputs/sweep")
OWN_MODEL = """
import os
from torch import nn
from tsbench.models.base import Backbone

class Own(Backbone):
    def __init__(self, spec, width: int):
        super().__init__(spec, "channels", width)
        if width == 13:
            os._exit(9)
        self.layer = nn.Linear(spec.lookback, width)

    def forward(self, inputs):
        return self.layer(inputs.values.mT)
"""


def test_a_failing_job_stops_no_other_and_more_jobs_can_be_added(cli):
    printed = cli("-m model=last_value task.horizon=9000,8,0", status=1)
    assert "1 done, 0 skipped, 2 failed" in printed
    assert "Traceback" not in printed
    assert "Traceback" in next(SWEEP.glob("*horizon_9000*/run.log")).read_text()
    assert "horizon_9000" in (SWEEP / "report/report.html").read_text()
    assert "1 done, 1 skipped, 0 failed" in cli("-m seed=0 task.horizon=4,8 model=last_value")


def test_changed_data_forces_a_rerun(cli):
    line = "-m dataset=file dataset.path=f.csv model=last_value task.horizon=3"
    sales(200).to_csv("f.csv", index=False)
    cli(line)
    sales(300).to_csv("f.csv", index=False)
    assert "1 done, 0 skipped" in cli(line)
    assert result_of(next(SWEEP.glob("*horizon*")))["windows"]["test"] == 58


def test_a_job_returns_its_validation_score(cli, monkeypatch):
    returned, call = [], Job.__call__
    monkeypatch.setattr(Job, "__call__", lambda job, config: returned.append(call(job, config)))
    cli("-m model=last_value")
    assert returned == [result_of(next(SWEEP.glob("model*")))["metrics"]["val"]["mse"]]


def test_own_model_under_the_parallel_launcher(cli):
    """One story, as joblib's workers are slow to start and stay in the folder where they did."""
    Path("mine/model").mkdir(parents=True)
    Path("mine/own.py").write_text(OWN_MODEL)
    Path("mine/model/own.yaml").write_text("_target_: own.Own\nwidth: 4\n")
    line = "-m --config-dir mine model=own dataset.rows=400 task.horizon=4 trainer.epochs=1"
    parallel = f"{line} hydra/launcher=parallel hydra.launcher.n_jobs=2"
    assert "2 done" in cli(f"{parallel} seed=0,1")
    assert "2 skipped" in cli(f"{line} seed=0,1")
    Path("mine/own.py").write_text(OWN_MODEL.replace(".mT)", ".mT).relu()"))
    assert "2 done, 0 skipped" in cli(f"{line} seed=0,1")
    with pytest.raises(tsbench.UserError, match="--trust"):
        tsbench.load(next(SWEEP.glob("*seed_0*")))

    search = "hydra/sweeper=search hydra.sweeper.n_trials=3 sweep=search optimizer.lr=interval(1e-4,1e-2)"
    assert "1 done" in cli(f"{parallel} {search}")
    trials = json.loads(Path("multirun_outputs/search/search.json").read_text())["trials"]
    assert [trial["state"] for trial in trials] == ["complete"] * 3

    notebook = {"__name__": "notebook"}
    exec(OWN_MODEL.replace("Own", "Typed"), notebook)
    overrides = {"hydra/launcher": "parallel", "hydra.launcher.n_jobs": 2, "model.width": 2, "trainer.epochs": 1}
    table = tsbench.sweep(overrides, {"sweep": "typed", "metrics.one": lambda *_: 1}, model=notebook["Typed"])
    assert table.test_one.tolist() == [1]

    printed = cli(f"{parallel} model.width=13", status=1)
    assert "The launcher lost a job" in printed
    assert "1 failed" in printed


def test_a_users_option_may_not_hide_behind_a_built_in_one(cli):
    Path("mine/model").mkdir(parents=True)
    Path("mine/model/timesnet.yaml").write_text("")
    assert "rename it" in cli("--config-dir mine", status=1)


def test_a_job_that_fails_under_submitit_is_counted(cli):
    printed = cli("-m hydra/launcher=submitit_local model=last_value task.horizon=9000", status=1)
    assert "0 done, 0 skipped, 1 failed" in printed
    assert "lost a job" not in printed


def test_two_ranks_train_what_one_process_trains():
    line = f"{SMALL_FORECAST} model=itransformer model.dropout=0 optimizer=sgd trainer.batch_size=53 plots=false"
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    torchrun = f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port} -m tsbench"
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    subprocess.run(
        [sys.executable, *torchrun.split(), *line.split()], check=True, env=os.environ | loopback, timeout=240
    )
    (folder,) = Path("outputs").iterdir()
    assert tsbench.load(folder).evaluate() == pytest.approx(result_of(folder)["metrics"]["test"])
    torch.testing.assert_close(weights_of(folder), weights_of(train(line).path), atol=1e-5, rtol=0)
