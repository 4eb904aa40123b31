import os
import stat
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
import yaml

import conf
from tsbench.data.sources.download import fetch
from tsbench.data.sources.monitored import PARTS, SMD_MACHINES, Smd
from tsbench.data.sources.uea import Uea
from tsbench.errors import UserError


@pytest.fixture
def site():
    """The address of the folder `site`."""
    Path("site").mkdir()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="site")) as server:
        threading.Thread(target=partial(server.serve_forever, 0.01), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def write_machines(folder, machines):
    for part in PARTS:
        Path(folder, part).mkdir(parents=True, exist_ok=True)
        for number, machine in enumerate(machines):
            text = "0\n1\n0\n" if part == "test_label" else f"{number}.5,0.1\n" * 3
            Path(folder, part, f"{machine}.txt").write_text(text)


def test_smd_is_fetched_a_machine_at_a_time_and_a_broken_download_is_no_subset(site):
    source = Smd(Path("data"), site)
    write_machines("site", SMD_MACHINES[:2])
    for _ in range(2):
        with pytest.raises(UserError, match="failed at train/machine-1-3"):
            source.files()
    write_machines("site", SMD_MACHINES)
    Path("site/train/machine-1-1.txt").unlink()  # what has arrived is not fetched again
    data = source.monitoring()
    assert len(data.train.ids) == 28
    assert data.test.values[data.test.bounds[data.test.ids.index("machine-3-11")], 0] == 27.5
    assert sorted(path.name for path in Path("data/ServerMachineDataset").iterdir()) == sorted(PARTS)


def test_machines_are_preferred_to_the_joined_arrays_which_are_named_as_such(site, caplog):
    Path("SMD").mkdir()
    for part in PARTS:
        np.save(f"SMD/SMD_{part}.npy", np.ones(3) if part == "test_label" else np.ones((3, 2)))
    source = Smd(Path(), site)
    assert (source.monitoring().train.ids, source.variant) == (["SMD"], "joined")
    assert "joins all machines" in caplog.text
    write_machines("ServerMachineDataset", ["machine-1-6"])
    assert (source.monitoring().train.ids, source.variant) == (["machine-1-6"], "")


def test_a_download_has_the_mode_of_any_new_file(site):
    Path("site/a.txt").write_text("1")
    before = os.umask(0o022)
    try:
        path = fetch(Path("data/a.txt"), f"{site}/a.txt")
    finally:
        os.umask(before)
    assert stat.S_IMODE(path.stat().st_mode) == 0o644


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("GunPoint", "nor among the ten sets.*GunPoint.zip"),
        ("handwriting", "Did you mean 'Handwriting'"),
        ("Handwriting", "its download failed"),
    ],
)
def test_a_uea_name_outside_the_bundle_is_said_to_be(site, name, said):
    with pytest.raises(UserError, match=said):
        Uea(Path("data"), site, name).files()


def test_every_address_names_a_commit():
    options = [yaml.safe_load(path.read_text()) for path in Path(conf.__file__).parent.glob("dataset/*.yaml")]
    urls = [option["url"] for option in options if "url" in option]
    assert len(urls) > 10
    assert [url for url in urls if 40 not in map(len, url.split("/"))] == []
