"""`sinkd sql` only reads, always ends, and costs the daemon nothing."""

import json
import sqlite3
import subprocess
from contextlib import closing

import pytest

from harness.daemon import Daemon
from testbed import spawn

NUMBERS = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
ENDLESS = NUMBERS + "SELECT count(*) FROM n"
# A search that compares a million letters at each of seven million places.
ONE_SLOW_CALL = "SELECT instr(printf('%.*c', 8000000, 'a'), printf('%.*cb', 1000000, 'a'))"
LARGE = "printf('%d %.*c', i, 100000, 'a')"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with closing(Daemon(tmp_path_factory.mktemp("sql"))) as daemon:
        daemon.start({"sinks": {"app": {"from": {"files": "*.log"}, "into": {"directory": "out"}}}})
        daemon.wait_for("app", "running")
        yield daemon


@pytest.mark.parametrize(
    "statement",
    [
        "WITH old AS (SELECT 1) DELETE FROM sink_status_history RETURNING seq",
        "UPDATE sqlite_master SET sql = ''",
        "DROP VIEW sinks",
        "CREATE TABLE mz_internal.t (a)",
        "ATTACH 'file:{folder}/copy.db?mode=rwc' AS copy",
        "VACUUM",
        "VACUUM INTO '{folder}/copy.db'",
        "ANALYZE",
        "BEGIN EXCLUSIVE",
        "PRAGMA query_only = OFF",
        "PRAGMA journal_mode = DELETE",
        "PRAGMA wal_checkpoint(TRUNCATE)",
        "PRAGMA hard_heap_limit = 0",
        "SELECT * FROM pragma_optimize",
        "SELECT load_extension('{folder}/copy')",
        "SELECT fts3_tokenizer('simple')",
    ],
)
def test_a_query_can_only_read(running, statement):
    before = running.history("app")
    refusal = running.run("sql", statement.format(folder=running.folder), status=1).stderr
    assert any(why in refusal for why in ("read-only", "not authorized", "may not be modified"))
    assert not list(running.folder.glob("copy*"))
    assert running.history("app") == before


@pytest.mark.parametrize("query", [ENDLESS, ONE_SLOW_CALL])
def test_a_query_ends_at_its_time_limit(running, query):
    done = running.run("sql", query, "--timeout", "200ms", status=124)
    assert "time limit of 200ms" in done.stderr and "--timeout" in done.stderr
    assert done.stdout == ""


def test_there_is_always_a_time_limit(running):
    assert "10s" in running.run("sql", "--help").stdout
    for timeout in ("0", "-1", "never"):
        assert (
            "not a time" in running.run("sql", "SELECT 1", f"--timeout={timeout}", status=2).stderr
        )


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (f"{NUMBERS} SELECT {LARGE} FROM n", "the result is larger than 256.0 MiB"),
        (f"{NUMBERS} SELECT {LARGE} FROM n ORDER BY 1", "the memory that the query needs"),
        (f"{NUMBERS} SELECT count(DISTINCT {LARGE}) FROM n", "the memory that the query needs"),
        ("SELECT randomblob(1000000000)", "a value or a row is larger than 16.0 MiB"),
        ("SELECT zeroblob(9000000), zeroblob(9000000)", "a value or a row is larger"),
    ],
)
def test_a_query_takes_bounded_memory_and_no_disk(running, query, cause):
    command = ["prlimit", "--fsize=1000000", *running.command("sql", query, "--timeout", "60s")]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (1, "") and cause in done.stderr, done.stderr


def test_one_wide_value_does_not_pad_every_row(running):
    query = "SELECT printf('%.*c', 100000, 'a') AS a, 1 AS b UNION ALL SELECT 'short', 2"
    assert running.run("sql", query).stdout.endswith("\nshort  2\n")


def test_terminal_escapes_show_as_text(running):
    escapes = "\x1b[2J\x9b2J\x7f\r"
    query = f"SELECT '{escapes}' AS \"{escapes}\""
    assert running.run("sql", query).stdout == "\\x1b[2J\\xc2\\x9b2J\\x7f\\x0d\n" * 2
    as_json = running.run("sql", query, "--json").stdout
    assert as_json.rstrip("\n").isprintable() and json.loads(as_json) == [{escapes: escapes}]
    assert running.run("sql", f'SELECT * FROM "{escapes}"', status=1).stderr[:-1].isprintable()


def test_the_daemon_goes_on_recording_under_readers_that_never_finish(running):
    before = running.states("app")
    endless = running.command("sql", f"{ENDLESS}, sink_status_history", "--timeout", "5m")
    with (
        closing(sqlite3.connect(running.state_dir / "sinkd.db")) as outsider,
        spawn(endless) as query,
    ):
        try:
            outsider.execute("BEGIN")
            outsider.execute("SELECT * FROM sink_status_history").fetchone()
            running.run("pause", "app")
            assert running.states("app") == [*before, "paused"]
            running.stop()
            running.start()
            running.run("resume", "app")
            running.wait_for("app", "running")
            assert running.http("GET", "/health").json()["status"] == "ok"
            assert query.poll() is None
        finally:
            query.kill()
