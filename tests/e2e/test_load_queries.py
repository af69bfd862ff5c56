"""`mode: load` from a query."""

import csv
from pathlib import Path

import pytest

from harness import eventually

RUNNING_COPIES = """
SELECT pid FROM pg_stat_activity
WHERE datname = current_database() AND state = 'active' AND starts_with(query, 'COPY')"""


def query(text):
    return {"query": text, "name": "report"}


def export(load, text, **keys):
    """Has the load write CSV files, which unlike a topic need no key."""
    load.configure(query(text), into={"directory": "out"}, format="csv", **keys)


def exported(load):
    paths = sorted(Path(load.daemon.folder, "out", "report").glob("*.csv"))
    return [row for path in paths for row in csv.DictReader(path.read_text().splitlines())]


@pytest.mark.parametrize(
    "ending", [";", " -- no end; of the line", "; -- done;\n/* really; */ ;", "\n;\n"]
)
def test_a_query_is_read_as_psql_would_with_the_types_of_its_result(load, orders, ending):
    text = (
        "SELECT id, n = 0 AS zero, ';${A}$$)' AS text, ARRAY[id] AS list FROM orders WHERE id = 2"
    )
    load.configure(query(text + ending), key=["id"])

    assert load.finish() == [{"id": 2, "zero": True, "text": ";${A}$$)", "list": [2]}]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("SELEC id FROM orders", 'syntax error at or near "SELEC"'),
        ("SELECT id FROM nowhere", 'relation "nowhere" does not exist'),
        ("SELECT 1 AS id; DELETE FROM orders", "multiple commands"),
        ("SELECT 1 AS id) q) TO STDOUT; COMMIT; DELETE FROM orders; --", "syntax error"),
        ("SELECT 1 AS id) a, (SELECT 2", "syntax error"),
        ("DELETE FROM orders RETURNING id;", "it is not a SELECT"),
        ("WITH gone AS (DELETE FROM orders RETURNING id) TABLE gone", "runs read-only"),
        ("SELECT id, 1 + 1 FROM orders", "column 2 of the query 'report' has no name"),
        ("SELECT a.id, b.id FROM orders a, orders b", "the duplicate name 'id'"),
        ("SELECT item FROM orders", "report has no column 'id'"),
        ("SELECT '{}'::json AS id", "ordering operator"),
        ("SELECT id FROM orders WHERE id = $1", "no parameter $1"),
    ],
)
def test_a_query_that_cannot_serve_fails_at_once_and_in_check(load, database, orders, text, error):
    load.configure(query(text), key=["id"])

    assert error in load.daemon.run("check", status=1).stdout
    assert error in load.failure()
    assert database.value("SELECT count(*) FROM orders") == 3


def test_a_function_that_writes_fails_and_check_does_not_call_it(load, database, orders):
    database.execute(
        "CREATE FUNCTION purge() RETURNS int LANGUAGE sql AS 'DELETE FROM orders RETURNING id'"
    )
    load.configure(query("SELECT purge() AS id"), key=["id"])

    load.daemon.run("check")

    assert "read-only transaction" in load.failure()
    assert database.value("SELECT count(*) FROM orders") == 3


def test_a_query_resumes_by_its_key_unless_it_was_edited(load, database):
    database.create_orders(rows=5)
    text = "SELECT id, item FROM orders ORDER BY id DESC"
    load.configure(query(text), key=["id"], limits={"number_of_events": 3})
    assert load.run()["state"] == "EVENT_LIMIT_REACHED"

    load.configure(query(text + " LIMIT 1"), key=["id"])
    assert "its query has changed" in load.failure()

    load.configure(query(text), key=["id"])
    assert [row["id"] for row in load.finish()] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("rows", "error"),
    [
        ("(1, 1.0), (1, 2.0), (1, 2.00), (2, 1)", "is not unique: several rows have (a=1, b=2.0"),
        ("(1, 1.0), (1, NULL), (2, 1)", "is NULL in a row (a=1, b=NULL)"),
    ],
)
def test_a_key_that_is_none_fails_even_just_after_a_resume(load, rows, error):
    source = query(f"SELECT * FROM (VALUES {rows}) t(a, b)")
    load.configure(source, key=["a", "b"], limits={"number_of_events": 1})
    assert load.run()["state"] == "EVENT_LIMIT_REACHED"

    assert error in load.failure()


def test_a_query_with_no_key_keeps_its_order_and_leaves_no_spool(load, database):
    database.create_orders(rows=20_000)
    export(load, "SELECT id, item FROM orders ORDER BY id DESC;")

    assert load.run()["state"] == "FINISHED"

    assert [int(row["id"]) for row in exported(load)] == list(range(20_000, 0, -1))
    assert list(load.daemon.state_dir.rglob("spool*")) == []


def test_a_query_with_no_key_that_fails_late_delivers_nothing_and_can_be_mended(load):
    text = "SELECT 1 / (50000 - n) AS x FROM generate_series(1, {}) n"
    export(load, text.format(50_000), commit_interval="10ms")
    assert "division by zero" in load.failure()
    assert exported(load) == []

    export(load, text.format(10))
    assert load.run()["state"] == "FINISHED"
    assert len(exported(load)) == 10


def test_a_query_with_no_key_starts_over_after_kill_9(load, database):
    text = "SELECT n, md5(n::text) FROM generate_series(1, 200000) n"
    export(load, text, autostart=True, commit_interval="10ms")
    out = load.daemon.folder / "out"
    load.daemon.start()
    eventually(
        lambda: any(path.stat().st_size > 100_000 for path in out.rglob("*")),
        "rows to be staged",
        interval=0.005,
    )
    load.daemon.kill()
    assert len(exported(load)) in (0, 200_000)

    load.daemon.start()
    load.daemon.run("wait", load.name, "--for", "FINISHED")

    assert [int(row["n"]) for row in exported(load)] == list(range(1, 200_001))


def test_a_query_that_is_slower_than_stall_after_is_waited_for(load):
    export(
        load,
        "SELECT repeat('x', 20000) AS x, pg_sleep(s)::text AS slept FROM unnest('{0,5}'::int[]) s",
        stall_after="3s",
        retry_for=0,
    )

    assert load.run()["state"] == "FINISHED"
    assert len(exported(load)) == 2


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_slow_query_ends_on_the_server_when_its_attempt_does(load, database, ending):
    text = "SELECT repeat('x', 20000) AS x, pg_sleep(s)::text FROM unnest('{0,600}'::int[]) s"
    export(load, text, autostart=True)
    load.daemon.start()
    eventually(
        lambda: "waiting for the query" in load.daemon.run("stream", "status", load.name).stdout,
        "the status to say what it waits for",
    )
    assert database.rows(RUNNING_COPIES)

    if ending == "stop":
        load.daemon.run("stream", "stop", load.name)
    else:
        load.daemon.kill()

    eventually(lambda: not database.rows(RUNNING_COPIES), "the query to end")
