"""The state folder: what it keeps, who can read it, and what happens without it."""

import resource
import shutil
import sqlite3
from contextlib import closing

import pytest

from harness import eventually

# The queries of a Materialize runbook, with the first row that each must give.
RUNBOOK = {
    "SELECT name, type, status FROM mz_internal.mz_sink_statuses WHERE name = '{}';": {
        "type": "kafka",
        "status": "running",
    },
    "SELECT name, details, error FROM MZ_INTERNAL.MZ_SINK_STATUSES WHERE name = '{}'": {
        "details": None,
        "error": None,
    },
    """SELECT o.name, h.hydrated FROM mz_internal.mz_hydration_statuses h
       JOIN mz_objects o ON o.id = h.object_id WHERE o.name = '{}';""": {"hydrated": 1},
    """SELECT messages_staged, messages_committed, bytes_staged, bytes_committed
       FROM mz_internal.mz_sink_statistics
       WHERE id = (SELECT id FROM mz_sinks WHERE name = '{}');""": {"messages_committed": 2},
    """SELECT h.occurred_at, h.status FROM mz_internal.mz_sink_status_history h
       JOIN mz_sinks s ON s.id = h.sink_id WHERE s.name = '{}'
       ORDER BY h.occurred_at;""": {"status": "starting"},
}

COLUMNS = {
    "sinks": "id name type cluster",
    "sink_statuses": "id name type last_status_change_at status error details replica_id "
    "failing_since last_error next_retry_at",
    "sink_status_history": "occurred_at sink_id status error details replica_id name seq",
    "sink_statistics": "id replica_id messages_staged messages_committed bytes_staged "
    "bytes_committed name lag_bytes last_commit_at",
    "hydration_statuses": "object_id replica_id hydrated",
    "objects": "id name type",
    "rejected_records": "occurred_at name position reason table_name key",
}


def test_the_relations_answer_to_both_their_names_and_to_any_client(daemon, sink):
    sink.log.write(2)
    daemon.start(sink.config())
    daemon.catch_up(sink.name)
    for query, expected in RUNBOOK.items():
        assert daemon.sql(query.format(sink.name))[0].items() >= expected.items()

    with closing(
        sqlite3.connect(f"file:{daemon.state_dir}/sinkd.db?mode=ro", uri=True)
    ) as database:
        for relation, columns in COLUMNS.items():
            found = [
                column[0] for column in database.execute(f"SELECT * FROM {relation}").description
            ]
            assert " ".join(found).startswith(columns)
        assert database.execute("SELECT messages_committed FROM sink_statistics").fetchall() == [
            (2,)
        ]


def test_history_survives_a_crash_and_nothing_reads_as_running_meanwhile(daemon, sink):
    died = {"hints": ["The daemon ended unexpectedly"]}
    daemon.start(sink.config())
    sink_id = daemon.wait_for(sink.name, "running")["id"]
    daemon.kill()

    assert "not running" in daemon.run("status", "--check", status=1).stderr
    for row in (
        daemon.status(sink.name),
        daemon.history(sink.name)[-1],
        *daemon.sql("SELECT * FROM sink_statuses"),
        *daemon.sql("SELECT * FROM mz_internal.mz_sink_statuses"),
    ):
        assert (row["status"], row["details"]) == ("paused", died)

    daemon.start()
    assert daemon.wait_for(sink.name, "running")["id"] == sink_id
    assert daemon.states(sink.name) == ["starting", "running", "paused", "starting", "running"]
    assert daemon.history(sink.name)[2]["details"] == died


def test_old_history_goes_but_the_newest_row_stays(daemon, sink):
    daemon.start({**sink.config(), "history": {"keep": "1s"}})
    daemon.wait_for(sink.name, "running")
    daemon.run("pause", sink.name)
    eventually(lambda: daemon.states(sink.name) == ["paused"], "old rows to go")


def test_a_deleted_state_folder_loses_no_progress(daemon, sink):
    with sink.log.writing():
        daemon.start(sink.config())
        daemon.catch_up(sink.name)
        daemon.kill()
        shutil.rmtree(daemon.state_dir)
        daemon.start()
    sink.assert_delivered(daemon)
    assert daemon.states(sink.name) == ["starting", "running"]


def test_a_state_folder_deleted_under_the_daemon_is_made_again(daemon, sink):
    with sink.log.writing():
        daemon.start({**sink.config(), "clusters": {"spare": {"replicas": 1}}})
        daemon.run("scale", "spare", 3)
        daemon.catch_up(sink.name)
        shutil.rmtree(daemon.state_dir)
        eventually(daemon.answers, "the socket to come back")
        assert daemon.sql("SELECT status FROM sink_statuses") == [{"status": "running"}]
        daemon.kill()
        daemon.start()
    sink.assert_delivered(daemon)
    assert [row["replicas"] for row in daemon.http("GET", "/clusters").json()] == [1, 3]


def test_delivery_goes_on_while_the_state_disk_is_full(daemon, sink):
    daemon.start(sink.config())
    daemon.catch_up(sink.name)
    unlimited = resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (0, unlimited[1]))  # Every write now fails.

    daemon.run("restart", sink.name)
    sink.log.write(100)
    sink.assert_delivered(daemon)
    health = daemon.http("GET", "/health").json()
    assert health["status"] == "degraded"
    assert "state database" in health["error"]
    assert "state database" in daemon.run("history").stderr
    assert daemon.stats(sink.name)["messages_committed"] == 100

    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, unlimited)
    assert daemon.http("GET", "/health").json()["status"] == "ok"
    assert daemon.states(sink.name) == ["starting", "running"] * 2


def test_a_state_folder_has_one_daemon(daemon):
    daemon.start("")
    assert "already running" in daemon.run("run", status=1).stderr
    assert daemon.answers()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [("PRAGMA user_version = 99", "format version 99"), (None, "not a database")],
)
def test_a_database_that_cannot_be_trusted_is_refused(daemon, damage, cause):
    daemon.configure("")
    daemon.state_dir.mkdir()
    file = daemon.state_dir / "sinkd.db"
    if damage:
        with closing(sqlite3.connect(file)) as database:
            database.execute(damage)
    else:
        file.write_text("not SQLite " * 100)
    before = file.read_bytes()
    for command in ("run", "status"):
        assert cause in daemon.run(command, status=1).stderr
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    "damage", ["a page of the history", "its second half", "all, after a crash"]
)
def test_a_damaged_database_is_left_as_it_is_and_can_be_moved_away(daemon, sink, damage):
    sink.log.write(10)
    daemon.start(sink.config())
    daemon.catch_up(sink.name)
    (table,) = daemon.sql("SELECT rootpage FROM sqlite_schema WHERE name = 'sink_status_history'")
    daemon.kill() if "crash" in damage else daemon.stop()
    file = daemon.state_dir / "sinkd.db"
    damaged = bytearray(file.read_bytes())
    if damage == "a page of the history":
        start = (table["rootpage"] - 1) * 4096
        damaged[start : start + 4096] = b"x" * 4096
    else:
        del damaged[0 if "all" in damage else len(damaged) // 2 :]
    file.write_bytes(damaged)

    complaint = daemon.run("run", status=1).stderr
    assert all(part in complaint for part in ("damaged", "move sinkd.db")), complaint
    assert file.read_bytes() == damaged

    for part in daemon.state_dir.glob("sinkd.db*"):
        part.unlink()
    sink.log.write(10)
    daemon.start()
    sink.assert_delivered(daemon)
