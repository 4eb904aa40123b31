"""The command line's share of the cores."""

import os
import subprocess
import sys

import pytest

from tsbench import cores

VERSION_1 = "4:memory:/job\n3:cpuset:/job\n2:cpu,cpuacct:/docker/abc\n0::/\n"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Sixteen cores and an empty environment, with the control groups that a test writes."""
    monkeypatch.setattr(cores, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(cores, "CGROUPS", tmp_path)
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return write


def version_1(quota):
    return {
        "own": VERSION_1,
        "cpu,cpuacct/cpu.cfs_quota_us": f"{quota}\n",
        "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
    }


@pytest.mark.parametrize(
    ("files", "threads"),
    [
        ({}, None),
        ({"own": "0::/\n", "cpu.max": "max 100000\n"}, None),
        ({"own": "0::/\n", "cpu.max": "250000 100000\n"}, "3"),
        ({"own": "0::/\n", "cpu.max": "10000 100000\n"}, "1"),
        ({"own": "0::/\n", "cpu.max": "6400000 100000\n"}, None),
        ({"own": "0::/a/b:c\n", "a/cpu.max": "200000 100000\n", "a/b:c/cpu.max": "400000 100000\n"}, "2"),
        (version_1(400000), "4"),
        (version_1(-1), None),
    ],
)
def test_threads_follow_the_quota(machine, files, threads):
    machine(files)
    cores.share_cores()
    assert os.environ.get("OMP_NUM_THREADS") == threads


@pytest.mark.parametrize("chosen", [{"OMP_WAIT_POLICY": "active"}, dict.fromkeys(cores.BRIEF_SPIN, "7")])
def test_the_users_settings_win(machine, chosen):
    machine(version_1(400000))
    os.environ.update(chosen, OMP_NUM_THREADS="9")
    before = dict(os.environ)  # pytest keeps a variable of its own there
    cores.share_cores()
    assert os.environ == before


def test_importing_changes_nothing_and_the_settings_come_before_the_libraries_load():
    program = """
import os, sys
before = dict(os.environ)
import tsbench.app.cli
assert os.environ == before and not {"numpy", "torch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
