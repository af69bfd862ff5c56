"""Where changes may be missing, the sink stops, says why, and writes nothing until a reset."""

import re

import psycopg
import pytest

from harness import Database, TableSink, eventually, hints, operations

LSN = re.compile(r"\b[0-9A-F]+/[0-9A-F]+\b")


@pytest.fixture
def own_sink(new_postgres, kafka):
    """On a server that the test may spoil."""
    database = Database(new_postgres(settings={"max_slot_wal_keep_size": "32MB"}))
    database.create_orders()
    return TableSink(database, kafka)


def establish_and_stop(daemon, sink):
    sink.start(daemon)
    daemon.stop()
    sink.database.wait_until_free(sink.slot)


def assert_stalls_until_reset(daemon, sink, cause):
    """Starts the daemon, with a change waiting."""
    sent, slots = len(sink.events()), list(sink.database.slots())
    sink.database.execute("INSERT INTO orders VALUES (-1)")
    assert cause in daemon.run("check", status=1).stdout
    daemon.start()

    status = daemon.wait_for(sink.name, "stalled", error=cause)
    assert status["error"].startswith("postgres: ")
    assert len(LSN.findall(status["error"])) >= 2, status["error"]
    assert f"sinkd reset {sink.name}" in hints(status)
    eventually(lambda: len(daemon.errors(sink.name)) >= 2, "a retry")
    assert (len(sink.events()), list(sink.database.slots())) == (sent, slots)

    daemon.run("reset", sink.name, "--yes")
    daemon.catch_up(sink.name)
    sink.database.execute("DELETE FROM orders WHERE id = -1")
    sink.assert_mirrors(daemon, skip=sent)


def promote(server):
    """Starts the stopped server on a new timeline, as after a failover."""
    (server.data / "standby.signal").touch()
    server.start()
    with psycopg.connect(server.url(), autocommit=True) as connection:
        connection.execute("SELECT pg_promote()")


def back_up_then_deliver_more(daemon, sink, backup):
    server = sink.database.server
    establish_and_stop(daemon, sink)
    server.stop()
    server.back_up(backup)
    server.start()
    sink.database.execute("INSERT INTO orders SELECT generate_series(10, 2000)")
    establish_and_stop(daemon, sink)
    server.stop()


DROP = "SELECT pg_drop_replication_slot('{slot}')"
CREATE = "SELECT pg_create_logical_replication_slot('{slot}', 'pgoutput')"
ADVANCE = "SELECT pg_replication_slot_advance('{slot}', pg_current_wal_lsn())"


@pytest.mark.parametrize(
    "statements", [[DROP], [DROP, CREATE], [ADVANCE]], ids=["missing", "replaced", "advanced"]
)
def test_a_slot_that_has_skipped_a_change(daemon, database, table_sink, orders, statements):
    establish_and_stop(daemon, table_sink)
    database.execute("DELETE FROM orders WHERE id = 1")
    database.execute(*(statement.format(slot=table_sink.slot) for statement in statements))

    assert_stalls_until_reset(daemon, table_sink, table_sink.slot)


def test_a_slot_that_the_server_invalidated(daemon, own_sink):
    database = own_sink.database
    establish_and_stop(daemon, own_sink)
    database.execute(*["UPDATE orders SET n = n + 1", "SELECT pg_switch_wal()"] * 5, "CHECKPOINT")
    assert database.slots()[own_sink.slot]["wal_status"] == "lost"

    assert_stalls_until_reset(daemon, own_sink, "invalidated")


def test_another_cluster_at_the_same_address(daemon, own_sink):
    server = own_sink.database.server
    establish_and_stop(daemon, own_sink)
    server.stop()
    server.restore(None)
    server.start()
    own_sink.database = Database(server, own_sink.database.name)
    own_sink.database.create_orders()

    assert_stalls_until_reset(daemon, own_sink, "cluster")


def test_a_server_restored_from_an_older_copy(folder, daemon, own_sink):
    server = own_sink.database.server
    back_up_then_deliver_more(daemon, own_sink, folder / "backup")
    server.restore(folder / "backup")
    server.start()

    assert_stalls_until_reset(daemon, own_sink, "restored")


def test_a_failover_to_a_server_that_lacks_what_was_sent(folder, daemon, own_sink):
    server = own_sink.database.server
    back_up_then_deliver_more(daemon, own_sink, folder / "backup")
    server.restore(folder / "backup")
    promote(server)
    own_sink.database.execute("INSERT INTO orders SELECT generate_series(5000, 12000)")

    assert_stalls_until_reset(daemon, own_sink, "timeline")


def test_a_failover_that_lost_nothing_is_no_gap(daemon, own_sink):
    establish_and_stop(daemon, own_sink)
    own_sink.database.execute("INSERT INTO orders VALUES (4)")
    own_sink.database.server.stop()
    promote(own_sink.database.server)
    own_sink.database.execute("INSERT INTO orders VALUES (5)")

    daemon.start()
    assert operations(own_sink.assert_mirrors(daemon)) == "rrrcc"


def test_a_slot_of_our_name_with_no_progress_is_not_trusted(daemon, database, table_sink, orders):
    database.execute(CREATE.format(slot=table_sink.slot))
    daemon.start(table_sink.config())

    status = daemon.wait_for(table_sink.name, "stalled", error=table_sink.slot)
    assert f"sinkd reset {table_sink.name}" in hints(status)
    assert table_sink.events() == []
    daemon.run("reset", table_sink.name, "--yes")
    table_sink.assert_mirrors(daemon)


def test_a_slot_that_another_client_holds_is_waited_for(daemon, database, table_sink, orders):
    establish_and_stop(daemon, table_sink)
    with psycopg.connect(database.url(), replication="database", autocommit=True) as other:
        options = f"proto_version '1', publication_names '{table_sink.publication}'"
        command = f"START_REPLICATION SLOT {table_sink.slot} LOGICAL 0/0 ({options})"
        other.pgconn.exec_(command.encode())
        database.execute("INSERT INTO orders VALUES (4)")
        daemon.start()
        daemon.wait_for(table_sink.name, "stalled", error=str(other.info.backend_pid))
        other.close()

    assert operations(table_sink.assert_mirrors(daemon)) == "rrrc"


RECREATE = "DROP TABLE orders; CREATE TABLE orders (id int PRIMARY KEY)"
UNPUBLISH = "ALTER PUBLICATION {publication} DROP TABLE orders"
REPUBLISH = f"{UNPUBLISH}; DELETE FROM orders; ALTER PUBLICATION {{publication}} ADD TABLE orders"
SWAP = "ALTER TABLE orders RENAME TO old; CREATE TABLE orders (id int CONSTRAINT k PRIMARY KEY)"


@pytest.mark.parametrize(
    "change",
    [RECREATE, SWAP, UNPUBLISH, REPUBLISH],
    ids=["recreated", "swapped", "unpublished", "published again"],
)
def test_a_table_whose_changes_were_not_sent_stalls_until_its_reset(
    daemon, database, table_sink, orders, change
):
    table_sink.start(daemon)
    database.execute(change.format(publication=table_sink.publication))

    status = daemon.wait_for(table_sink.name, "stalled", error="public.orders")
    assert f"sinkd reset {table_sink.name} --table" in hints(status)
    database.execute("INSERT INTO orders VALUES (4)")
    retries = len(daemon.errors(table_sink.name))
    eventually(lambda: len(daemon.errors(table_sink.name)) > retries + 1, "a retry")
    assert operations(table_sink.events()) == "rrr"

    daemon.run("reset", table_sink.name, "--table", "public.orders", "--yes")
    daemon.catch_up(table_sink.name)
    database.execute("INSERT INTO orders VALUES (5)")
    table_sink.assert_mirrors(daemon, skip=3)


def test_a_dropped_publication_stalls_until_a_reset(daemon, database, table_sink, orders):
    establish_and_stop(daemon, table_sink)
    database.execute(
        f"DROP PUBLICATION {table_sink.publication}", "DELETE FROM orders WHERE id = 1"
    )
    daemon.start()

    assert "sinkd reset" in hints(daemon.wait_for(table_sink.name, "stalled", error="publication"))
    daemon.run("reset", table_sink.name, "--yes")
    table_sink.assert_mirrors(daemon, skip=3)


def test_a_named_table_that_is_dropped_stalls(daemon, database, table_sink, orders):
    table_sink.start(daemon)
    database.execute("DROP TABLE orders")

    daemon.wait_for(table_sink.name, "stalled", error="public.orders")


def test_a_match_of_a_glob_that_is_dropped_is_a_warning_and_loses_no_change(
    daemon, database, table_sink, orders
):
    database.create_orders("doomed", rows=0)
    table_sink.start(daemon, source={"tables": ["public.*"]})
    daemon.run("pause", table_sink.name)
    database.execute("INSERT INTO doomed VALUES (1)", "DROP TABLE doomed", "DELETE FROM orders")
    daemon.run("resume", table_sink.name)

    daemon.wait_for_warning(table_sink.name, "doomed")
    assert operations(table_sink.assert_mirrors(daemon)) == "rrrcddd"
