"""W&B offline, and against a stand-in for its server on this machine."""

import json
import os
import shutil
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import wandb

from tests.helpers import SMALL_FORECAST, result_of, train
from tsbench.learning.loggers import WandbLogger

pytestmark = pytest.mark.usefixtures("no_pictures")
QUICK = "model=last_value plots=false logger=wandb hydra.run.dir=run"


class StandIn(BaseHTTPRequestHandler):
    """Accepts any run, and then never answers for its data."""

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self.path)
        if "file_stream" in self.path:
            self.server.closing.wait()
            return
        project = {"id": "p", "name": "tsbench", "entity": {"id": "e", "name": "me"}}
        run = {"id": "r", "name": "r", "displayName": "r", "project": project}
        data = {"viewer": {"id": "v", "entity": "me"}, "upsertBucket": {"bucket": run}, "createRunFiles": {"files": []}}
        body = json.dumps({"data": data})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    server.requests, server.closing = [], threading.Event()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    for name in [name for name in os.environ if name.startswith("WANDB")]:
        monkeypatch.delenv(name)
    variables = {
        "WANDB_BASE_URL": f"http://127.0.0.1:{server.server_port}",
        "WANDB_ERROR_REPORTING": "false",
        "WANDB_CONFIG_DIR": str(tmp_path),
        "WANDB_CACHE_DIR": str(tmp_path),
        "NETRC": str(tmp_path / "netrc"),
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    yield server
    server.closing.set()
    wandb.teardown()
    server.shutdown()
    server.server_close()


def log_in(server):
    """As `wandb login` does for a server with a port."""
    Path("netrc").write_text(f"machine 127.0.0.1:{server.server_port}\n  login user\n  password {'a' * 40}\n")


def wandb_records(path):
    """The file is a 7-byte header and LevelDB's log format: records cut at the ends of 32 KiB blocks."""
    from wandb.proto.wandb_internal_pb2 import Record

    data, position, pending = path.read_bytes(), 7, b""
    while position + 7 <= len(data):
        if (left := -position % 32768) in range(1, 7):
            position += left
            continue
        _, length, kind = struct.unpack_from("<IHB", data, position)
        pending, position = pending + data[position + 7 : position + 7 + length], position + 7 + length
        if kind in (1, 4):  # a whole record, or the last piece of one
            yield Record.FromString(pending)
            pending = b""


def test_two_jobs_are_two_runs_in_one_group(cli):
    cli(f"-m sweep=seeds {SMALL_FORECAST} seed=0,1 logger=wandb logger.mode=offline")
    wandb.teardown()
    runs = {}
    for path in Path("multirun_outputs/seeds").glob("*/wandb/offline-run-*/*.wandb"):
        records = list(wandb_records(path))
        run = next(record.run for record in records if record.HasField("run"))
        logged = [item.key or item.nested_key[0] for record in records for item in record.history.item]
        summary = {
            item.key or item.nested_key[0]: item.value_json for record in records for item in record.summary.update
        }
        assert logged.count("val/mse") == 2
        assert "train/loss" in logged
        assert not any(key.startswith(("val_", "train_")) for key in logged)
        assert "plots/predictions" in logged
        assert json.loads(summary["test/mse"]) == result_of(path.parents[2])["metrics"]["test"]["mse"]
        assert "baseline/last_value/mse" in summary
        assert any(record.HasField("exit") for record in records)
        runs[run.run_id] = run
    assert {run.run_group for run in runs.values()} == {"seeds"}
    assert sorted(run.display_name for run in runs.values()) == ["seed=0", "seed=1"]


def test_without_a_login_it_says_what_to_do(cli):
    printed = cli(QUICK, status=1)
    assert "wandb login" in printed
    assert "logger.mode=offline" in printed


def test_the_environments_mode_is_respected(cli, server, monkeypatch):
    log_in(server)
    monkeypatch.setenv("WANDB_API_KEY", "a" * 40)
    monkeypatch.setenv("WANDB_MODE", "offline")
    cli(QUICK)
    assert list(Path("run/wandb").glob("offline-run-*"))
    assert not server.requests


def test_a_login_with_a_port_works_and_a_silent_server_holds_no_run_up(cli, server):
    log_in(server)
    assert "W&B failed" not in cli(f"{QUICK} logger.finish_timeout=0.5")
    assert any("file_stream" in path for path in server.requests)
    assert result_of("run")["model"] == "last_value"


def test_a_resumed_run_keeps_its_id_and_a_repeated_one_does_not():
    def start():
        Path("run").mkdir(exist_ok=True)
        logger = WandbLogger("offline")
        logger.start(Path("run"), "name", None, {"protocol": "strict"})
        Path("run/history.json").write_text("[]")
        run_id = logger.run.id
        logger.close(failed=False)
        return run_id

    first = start()
    assert start() == first
    shutil.rmtree("run")
    assert start() != first


def test_a_fault_loses_no_result(monkeypatch):
    monkeypatch.setattr("wandb.init", lambda **_: 1 / 0)
    assert train("model=last_value logger=wandb logger.mode=offline").result["metrics"]["test"]["mse"] > 0
