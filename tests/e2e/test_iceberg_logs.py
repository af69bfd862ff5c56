"""Log lines into Iceberg: what a reader sees, and how a job begins and ends."""

import random
import shutil
import time
from datetime import UTC, datetime, timedelta

import pyarrow
import pytest

from harness import LogFile, assert_exactly_once, eventually
from harness.daemon import ROOT
from harness.iceberg import (
    Lake,
    LakeTable,
    in_both_catalogs,
    in_every_lake,
)
from harness.iceberg_sink import NEVER_QUIET, WATCHFUL, LogToIceberg


def append_a_strangers_line(table):
    loaded = table.load()
    row = {"message": "a stranger's line"}
    loaded.append(pyarrow.Table.from_pylist([row], loaded.schema().as_arrow()))


@pytest.fixture
def earlier_lines(lines, new_daemon, folder):
    """What another job has left in the table of `lines`."""
    earlier = LogToIceberg(new_daemon(), lines.lake, LogFile(folder / "earlier.log"))
    earlier.log.write(2)
    earlier.log.close()
    assert earlier.run_as_load()["state"] == "FINISHED"
    return earlier.log.lines


def test_the_quickstart_tails_a_log_into_a_table_with_no_server(daemon, java):
    log = LogFile(daemon.folder / "app.log")
    log.write(3)
    log.close()
    daemon.start((ROOT / "config/examples/iceberg.yaml").read_text())
    (sink,) = daemon.rows("status")
    daemon.catch_up(sink["name"])

    table = LakeTable(Lake.embedded(java, daemon.folder / "lake"), "logs.app")
    assert table.column("message") == log.lines
    assert sink["type"] == "iceberg"


@in_every_lake
def test_a_line_is_a_row_of_five_columns(lines):
    lines.start(**NEVER_QUIET)
    lines.commit()

    lines.assert_delivered()
    assert lines.table.types() == {
        "message": "string",
        "path": "string",
        "offset": "long",
        "host": "string",
        "timestamp": "timestamptz",
    }
    first, second, *_ = lines.table.rows()
    assert (first["path"], first["offset"], first["host"]) == (str(lines.log.path), 0, "node-1")
    assert second["offset"] == len(first["message"]) + 1
    assert abs(datetime.now(UTC) - first["timestamp"]) < timedelta(minutes=5)
    assert set(lines.table.operations()) == {"append"}


def test_a_broken_character_is_replaced(lines):
    lines.log.path.write_bytes(b"\nbroken \xff\n" + b"\xf0\x9f" * 20 + b"\n")
    lines.start()

    assert lines.table.column("message") == ["", "broken \ufffd", "\ufffd" * 20]
    lines.table.assert_sound()


def test_the_table_can_be_read_before_the_first_line(lines):
    lines.log.path.write_bytes(b"")
    lines.start()

    assert lines.table.rows() == []


def test_an_idle_sink_adds_no_snapshots(lines):
    lines.start(**WATCHFUL)
    before = lines.table.operations()
    for _ in range(3):
        lines.catch_up()

    assert lines.table.operations() == before


def test_staged_lines_stay_out_of_sight_until_a_stop_commits_them(lines, daemon):
    lines.start(commit_interval="1h")
    lines.log.write(2000, width=1000)
    eventually(lambda: daemon.stats(lines.name)["messages_staged"] == 2003)

    assert len(lines.table.rows()) == 3
    daemon.stop()
    lines.assert_table_is_the_log()


@in_every_lake
def test_kills_neither_lose_nor_repeat_a_line_of_a_rotating_log(lines, daemon):
    daemon.configure(lines.config(commit_interval="20ms"))
    with lines.log.writing(1000), lines.log.rotating(every=1):
        for _ in range(4):
            daemon.start()
            eventually(lambda: daemon.stats(lines.name)["messages_committed"])
            time.sleep(random.uniform(0, 0.05))  # The moment of the kill.
            daemon.kill()
    daemon.start()

    lines.assert_delivered()


@in_both_catalogs
def test_progress_outlives_the_state_folder(lines, daemon):
    lines.start()
    daemon.kill()
    shutil.rmtree(daemon.state_dir)
    lines.log.write(3)
    daemon.start()

    lines.assert_delivered()


def test_a_table_that_has_rows_is_refused_at_first(lines, earlier_lines):
    lines.launch()

    assert "if_not_empty" in lines.stall()
    assert lines.table.column("message") == earlier_lines


def test_if_not_empty_append_keeps_the_rows(lines, earlier_lines):
    lines.start(into={"if_not_empty": "append"})

    assert sorted(lines.table.column("message")) == sorted(lines.log.lines + earlier_lines)


def test_if_not_empty_truncate_removes_the_rows_only_when_the_job_begins(
    lines, earlier_lines, daemon
):
    lines.start(into={"if_not_empty": "truncate"})
    daemon.kill()
    daemon.start()
    lines.commit()
    lines.assert_delivered()

    lines.reset()
    lines.assert_delivered()


@in_both_catalogs
def test_two_jobs_append_to_one_table_at_once(lines, new_daemon, folder):
    other = LogToIceberg(new_daemon(), lines.lake, LogFile(folder / "other.log"))
    for job in (lines, other):
        job.start(into={"if_not_empty": "append"})
    with lines.log.writing(200), other.log.writing(200):
        eventually(lambda: len(lines.table.operations()) > 25, "many commits", interval=0.3)
    for job in (lines, other):
        job.catch_up()
    other.log.close()

    written = lines.log.lines + other.log.lines
    assert_exactly_once(sorted(lines.table.column("message")), sorted(written))
    lines.table.assert_sound()


def test_hosts_share_a_configuration_and_a_table(lines, new_daemon):
    for node in ("web-1", "web-2"):
        daemon = new_daemon()
        daemon.start(lines.config(into={"if_not_empty": "append"}) | {"node": node})
        daemon.catch_up(lines.name)

    assert sorted(lines.table.column("host")) == ["web-1"] * 3 + ["web-2"] * 3


@in_every_lake
def test_rows_that_another_client_appends_stay(lines, daemon):
    lines.start()
    append_a_strangers_line(lines.table)
    lines.commit()
    daemon.kill()
    daemon.start()
    lines.commit()

    assert sorted(lines.table.column("message")) == ["a stranger's line", *lines.log.lines]
    assert lines.errors() == []


@in_both_catalogs
def test_a_release_removes_the_progress_and_keeps_the_rows(lines, daemon, lake):
    progress = f"{lake.namespace}_progress"
    config = lines.config(connection={"progress_namespace": progress})
    daemon.start(config)
    lines.catch_up()
    daemon.configure(config | {"sinks": {}})
    daemon.run("reload")
    assert len(lake.names_in(progress)) == 1

    daemon.run("release", lines.name, "--yes")
    assert lake.names_in(progress) == []
    lines.assert_table_is_the_log()


def test_a_sink_cannot_be_pointed_at_another_table(lines, daemon, lake):
    lines.start()
    daemon.configure(lines.config(into={"table": lake.table("another").name}))

    assert "reset" in lines.check(status=1)


def test_check_makes_no_warehouse(lines, daemon, folder):
    daemon.configure(lines.config())

    lines.check(status=0)
    assert not (folder / "lake").exists()


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"into": {"table": "app"}}, "namespace"),
        ({"into": {"deletes": "equality"}}, "copy_on_write"),
        ({"into": {"if_not_empty": "replace"}}, "truncate"),
        ({"into": {"partition_by": ["week(timestamp)"]}}, "week"),
        ({"into": {"partition_by": ["bucket(0, host)"]}}, "bucket"),
        ({"into": {"maintenance": {"keep_snapshot": 5}}}, "keep_snapshots"),
        ({"envelope": "debezium"}, "envelope"),
        ({"format": "csv"}, "format"),
        ({"connection": {"catalog": "hive"}}, "embedded"),
        ({"connection": {"warehouse": "lake#2"}}, "#"),
    ],
)
def test_a_mistake_in_the_configuration_is_named_with_its_line(lines, daemon, keys, named):
    daemon.configure(lines.config(**keys))

    report = lines.check(status=78)
    assert "sinkd.yaml:" in report and named in report
