"""Parquet is written by a module, which only a job that needs it loads."""

import re
import shutil
from pathlib import Path

import pytest

from harness.daemon import SINKD, hints
from harness.files import rows_in

MODULE = SINKD.with_name("sinkd-parquet.so")


def config(file_format):
    sink = {"from": {"files": "app.log"}, "into": {"directory": "out"}, "format": file_format}
    return {"sinks": {file_format: sink}}


def upgrade(file, content):
    """As a package manager does: the old file lives on for whoever has it open."""
    new = file.with_name("new")
    new.write_bytes(content)
    new.replace(file)


def of_another_release():
    module, stamps = re.subn(rb"(sinkd-abi-)\w{40}", rb"\g<1>" + b"0" * 40, MODULE.read_bytes())
    assert stamps
    return module


def deliver(daemon, name, line):
    with (daemon.folder / "app.log").open("a") as log:
        print(line, file=log)
    daemon.catch_up(name)
    return [row["message"] for row in rows_in(daemon.folder / "out" / name)]


@pytest.fixture
def module(daemon, folder):
    """Installs the daemon's program as a package does, and gives the module's place."""
    private = folder / "usr/lib/sinkd"
    private.mkdir(parents=True)
    (folder / "usr/bin").mkdir()
    daemon.program = Path(shutil.copy(SINKD, folder / "usr/bin"))
    for library in SINKD.parent.glob("lib*.so.*"):
        (private / library.name).symlink_to(library)
    return Path(shutil.copy(MODULE, private))


def test_arrow_is_mapped_only_once_a_job_writes_parquet(daemon):
    daemon.start(config("csv"))
    maps = Path(f"/proc/{daemon.pid}/maps")
    assert deliver(daemon, "csv", "a") == ["a"]
    assert "libarrow" not in maps.read_text()
    daemon.configure(config("parquet"))
    daemon.run("reload")
    assert deliver(daemon, "parquet", "b") == ["a", "b"]
    assert "libarrow" in maps.read_text()


def test_a_missing_module_is_named_and_is_used_once_it_is_there(daemon, module):
    module.unlink()
    daemon.configure(config("csv"))
    daemon.run("check")
    daemon.configure(config("parquet"))
    assert "sinkd-parquet.so is in neither" in daemon.check(status=1)
    daemon.start()
    status = daemon.wait_for("parquet", "stalled", error=str(module.parent))
    assert "Install sinkd again" in hints(status)
    upgrade(module, MODULE.read_bytes())
    daemon.wait_for("parquet", "running")
    assert deliver(daemon, "parquet", "a") == ["a"]


def test_a_daemon_keeps_the_module_that_it_has_loaded_through_an_upgrade(daemon, module):
    daemon.start(config("parquet"))
    daemon.wait_for("parquet", "running")
    upgrade(module, of_another_release())
    daemon.run("restart", "parquet")
    assert deliver(daemon, "parquet", "a") == ["a"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(of_another_release, "belongs to another release"), (lambda: b"damaged", "file too short")],
)
def test_a_daemon_refuses_a_module_that_an_upgrade_has_put_in_its_way(
    daemon, module, content, cause
):
    daemon.start(config("csv"))
    daemon.program.unlink()
    shutil.copy(SINKD, daemon.program)
    upgrade(module, content())
    daemon.configure(config("parquet"))
    response = daemon.http("POST", "/reload")
    assert response.status != 200 and cause in response.text and "restart it" in response.text
    assert deliver(daemon, "csv", "a") == ["a"]
