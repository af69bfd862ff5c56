"""Backups and restores, done as the manual says."""

import json
import shutil
import sqlite3
from contextlib import closing

from harness import assert_exactly_once


def back_up(daemon):
    copy = daemon.folder / "backup.db"
    with (
        closing(sqlite3.connect(daemon.state_dir / "sinkd.db")) as live,
        closing(sqlite3.connect(copy)) as backup,
    ):
        live.backup(backup)
    return copy


def restore(daemon, copy):
    daemon.stop()
    for file in daemon.state_dir.glob("sinkd.db*"):
        file.unlink()
    shutil.copy(copy, daemon.state_dir / "sinkd.db")
    daemon.start()


def test_an_old_copy_brings_back_its_history_and_repeats_no_record(daemon, sink):
    daemon.start(sink.config())
    with sink.log.writing():
        daemon.catch_up(sink.name)
        history = daemon.history(sink.name)
        copy = back_up(daemon)
    daemon.run("restart", sink.name)
    sink.log.write(100)
    daemon.catch_up(sink.name)

    restore(daemon, copy)
    sink.log.write(100)
    sink.assert_delivered(daemon)
    assert daemon.history(sink.name)[:2] == history
    assert daemon.states(sink.name)[2:] == ["paused", "starting", "running"]


def test_a_run_that_was_under_way_in_the_copy_goes_on_from_its_progress(daemon, sink, stream):
    daemon.start(stream.config())
    stream.do("start")
    daemon.catch_up(stream.name)
    copy = back_up(daemon)
    sink.log.write(100)
    stream.do("finish")

    restore(daemon, copy)
    stream.wait_for("RUNNING")
    sink.log.write(100)
    sink.assert_delivered(daemon)


def test_a_restored_destination_gets_the_lines_that_it_lacks(daemon, sink, folder):
    out = folder / "out"
    job = sink.definition(format="jsonl") | {"into": {"directory": str(out)}}
    daemon.start({"sinks": {"app": job}})
    sink.log.write(100)
    daemon.catch_up("app")
    daemon.stop()
    shutil.copytree(out, folder / "copy")
    daemon.start()
    sink.log.write(100)
    daemon.catch_up("app")

    daemon.stop()
    shutil.rmtree(out)
    (folder / "copy").rename(out)
    daemon.start()
    daemon.catch_up("app")
    lines = [
        line for file in sorted(out.glob("*/*.jsonl")) for line in file.read_text().splitlines()
    ]
    assert_exactly_once([json.loads(line)["message"] for line in lines], sink.log.lines)
