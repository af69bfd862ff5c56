"""The copy of a table resumes after any crash, while the application writes."""

import pytest

from harness import eventually, hints, operations
from harness.workload import SHAPES, Workload
from testbed import ApiKey

ROWS = 9000
TIMED_OUT = 124


@pytest.fixture
def config(relay, table_sink):
    """Commits each batch, through the relay."""
    return table_sink.config(connection={"brokers": [relay.address]}, commit_interval="1ms")


@pytest.fixture
def copy_a_part(relay, daemon, table_sink, config):
    """Runs the daemon, and kills it at the commit that takes the topic 1,000 records further."""

    def run():
        enough = table_sink.written() + 1000
        killed = relay.lose_reply(
            ApiKey.END_TXN, when=lambda: table_sink.written() > enough, then=daemon.kill
        )
        daemon.launch(config)
        eventually(killed.is_set, "a part of the copy")

    return run


def copied(table_sink):
    return operations(table_sink.events()).count("r")


@pytest.mark.parametrize("shape", SHAPES)
def test_a_killed_copy_resumes_under_writes(daemon, database, table_sink, copy_a_part, shape):
    workload = Workload(database, "orders", SHAPES[shape], rows=ROWS)
    with database.writing(workload.step, every=0.01):
        for _ in range(3):
            copy_a_part()
            with database.connect() as connection:
                for _ in range(60):
                    workload.step(connection)
        daemon.start()
        daemon.run("wait", table_sink.name, "--for", "hydrated")

    during_the_copy = operations(table_sink.assert_mirrors(daemon)).rpartition("r")[0]
    assert {"c", "u", "d"} <= set(during_the_copy)
    assert list(database.slots()) == [table_sink.slot]


def test_a_long_copy_makes_way_for_changes(relay, daemon, database, table_sink):
    workload = Workload(database, "orders", SHAPES["composite"], rows=ROWS)
    connection = {"brokers": [relay.address], "properties": {"transaction.timeout.ms": 60_000}}
    held = relay.silence_after(ApiKey.END_TXN, when=lambda: table_sink.written() > 1000)
    daemon.start(table_sink.config(connection=connection, commit_interval="1ms"))
    eventually(held.is_set)
    old_view = (
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
        " AND now() - xact_start > '16 s'"
    )
    with database.writing(workload.step, every=0.05):
        eventually(lambda: database.rows(old_view), "the copy to grow old", interval=0.5)
        relay.restore()
        daemon.run("wait", table_sink.name, "--for", "hydrated")

    assert "u" in operations(table_sink.assert_mirrors(daemon)).rpartition("r")[0]
    assert daemon.errors(table_sink.name) == []


def test_a_paused_copy_holds_no_lock(relay, daemon, database, table_sink, config):
    Workload(database, "orders", SHAPES["integer"], rows=ROWS)
    held = relay.silence_after(ApiKey.END_TXN, when=lambda: table_sink.written() > 1000)
    daemon.start(config)
    eventually(held.is_set)
    daemon.run("pause", table_sink.name)
    database.execute("SET lock_timeout = '30s'; LOCK orders")

    relay.restore()
    daemon.run("resume", table_sink.name)
    table_sink.assert_mirrors(daemon)


def test_a_row_with_a_long_value_may_move_into_the_copied_part(
    daemon, database, table_sink, copy_a_part
):
    Workload(database, "orders", SHAPES["integer"], rows=ROWS, full=False)
    last = "k = (SELECT max(k) FROM orders)"
    database.execute(
        "ALTER TABLE orders ALTER filler SET STORAGE EXTERNAL",
        f"UPDATE orders SET filler = repeat('long', 5000) WHERE {last}",
    )
    copy_a_part()
    database.execute(f"UPDATE orders SET k = -600000 WHERE {last}")

    daemon.start()
    table_sink.assert_mirrors(daemon)


@pytest.mark.parametrize(
    "change",
    ["TRUNCATE orders; INSERT INTO orders VALUES (-600000), (600000)", "VACUUM FULL orders"],
    ids=["truncated", "rewritten"],
)
def test_a_half_copied_table_may_be(daemon, database, table_sink, copy_a_part, change):
    Workload(database, "orders", SHAPES["integer"], rows=ROWS)
    copy_a_part()
    assert 0 < copied(table_sink) < ROWS
    database.execute(change)

    daemon.start()
    table_sink.assert_mirrors(daemon)


def test_a_new_order_of_the_key_stalls_a_half_copied_table(
    daemon, database, table_sink, copy_a_part
):
    Workload(database, "orders", SHAPES["text"], rows=ROWS)
    copy_a_part()
    before = copied(table_sink)
    database.execute('ALTER TABLE orders ALTER k TYPE text COLLATE "C"')

    daemon.start()
    status = daemon.wait_for(table_sink.name, "stalled", error="orders")
    assert "--table" in hints(status)
    assert copied(table_sink) == before

    daemon.run("reset", table_sink.name, "--table", "orders", "--yes")
    table_sink.assert_mirrors(daemon, skip=before)


def test_status_shows_the_progress_and_hydrated_only_the_end(
    relay, daemon, database, table_sink, config
):
    Workload(database, "orders", SHAPES["integer"], rows=ROWS)
    database.execute("ANALYZE orders")
    held = relay.silence_after(ApiKey.END_TXN, when=lambda: table_sink.written() > ROWS / 2)
    daemon.start(config)
    eventually(held.is_set)

    (progress,) = eventually(lambda: daemon.status(table_sink.name)["snapshot"])
    assert progress["table"] == "public.orders"
    assert 0 < progress["rows"] <= progress["rows_estimated"] == ROWS
    status = daemon.status(table_sink.name)
    assert (status["status"], status["hydrated"]) == ("running", 0)
    assert f"rows of about {ROWS}" in daemon.run("status").stdout
    daemon.run("wait", table_sink.name, "--for", "hydrated", "--timeout", "200ms", status=TIMED_OUT)

    relay.restore()
    daemon.run("wait", table_sink.name, "--for", "hydrated")
    assert copied(table_sink) == ROWS
    assert daemon.sql("SELECT hydrated FROM hydration_statuses") == [{"hydrated": 1}]
    assert not daemon.status(table_sink.name)["snapshot"]


def test_a_finished_copy_is_never_read_again(new_daemon, database, table_sink, orders):
    first, without_its_state = new_daemon(), new_daemon()
    table_sink.start(first)
    first.kill()
    database.execute("INSERT INTO orders VALUES (4)")

    table_sink.start(without_its_state)
    assert operations(table_sink.assert_mirrors(without_its_state)) == "rrrc"
    assert without_its_state.status(table_sink.name)["hydrated"] == 1


def test_an_empty_table_hydrates(daemon, database, table_sink):
    database.create_orders(rows=0)
    daemon.start(table_sink.config())
    daemon.run("wait", table_sink.name, "--for", "hydrated")
    database.execute("INSERT INTO orders VALUES (1)")

    assert operations(table_sink.assert_mirrors(daemon)) == "c"


def test_the_copy_waits_for_an_open_writer_and_names_it(daemon, database, table_sink, orders):
    def says_whom_it_waits_for():
        status = daemon.status(table_sink.name)
        assert str(writer.info.backend_pid) in f"{status['activity']} {status['error']}", status
        return status

    with database.connect() as writer, writer.transaction():
        writer.execute("INSERT INTO orders VALUES (4)")
        daemon.start(table_sink.config())
        assert eventually(says_whom_it_waits_for)["hydrated"] == 0
        database.execute("SET lock_timeout = '10s'; UPDATE orders SET n = 1 WHERE id = 1")

    table_sink.assert_mirrors(daemon)


def test_the_copy_takes_parents_first(daemon, table_sink, database):
    database.execute("""
        CREATE TABLE users AS SELECT 1 AS id; ALTER TABLE users ADD PRIMARY KEY (id);
        CREATE TABLE orders (id int PRIMARY KEY REFERENCES users); INSERT INTO orders VALUES (1);
        CREATE TABLE items (id int PRIMARY KEY REFERENCES orders); INSERT INTO items VALUES (1)""")

    table_sink.start(daemon, source={"tables": ["*"]})

    tables = [event["source"]["table"] for event in table_sink.events()]
    assert tables == ["users", "orders", "items"]
