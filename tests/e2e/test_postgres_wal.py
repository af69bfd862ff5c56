"""What a sink costs its server: the WAL that it holds, and its connections."""

import pytest

from harness import eventually, hints

pytestmark = pytest.mark.usefixtures("orders")

MEGABYTE_OF_ROWS = "SELECT i, repeat('x', 1000) FROM generate_series(10, 1009) i"


def lag(daemon, table_sink):
    return daemon.stats(table_sink.name)["lag_bytes"] or 0


def slot_has_passed(table_sink, lsn):
    query = "SELECT confirmed_flush_lsn >= %s FROM pg_replication_slots WHERE slot_name = %s"
    return table_sink.database.value(query, lsn, table_sink.slot)


def drop(daemon, table_sink):
    daemon.configure(table_sink.config() | {"sinks": {}})
    daemon.run("reload")


def test_an_idle_table_holds_no_wal(daemon, database, table_sink):
    table_sink.start(daemon)
    database.execute(f"CREATE TABLE busy AS {MEGABYTE_OF_ROWS}")
    end = database.value("SELECT pg_current_wal_lsn()")

    eventually(lambda: slot_has_passed(table_sink, end), "the slot to move")
    daemon.kill()
    daemon.start()
    assert len(table_sink.assert_mirrors(daemon)) == 3


def test_the_slot_waits_for_kafka_and_the_lag_says_how_far(relay, daemon, database, table_sink):
    table_sink.start(daemon, connection={"brokers": [relay.address]})
    relay.silence()
    database.execute(f"INSERT INTO orders {MEGABYTE_OF_ROWS}")
    end = database.value("SELECT pg_current_wal_lsn()")

    eventually(lambda: lag(daemon, table_sink) > 1_000_000, "the lag to rise")
    assert not slot_has_passed(table_sink, end)

    relay.restore()
    table_sink.assert_mirrors(daemon)
    eventually(lambda: lag(daemon, table_sink) < 100_000, "the lag to fall")
    eventually(lambda: slot_has_passed(table_sink, end), "the slot to move")


def test_a_paused_sink_still_reports_its_lag(daemon, database, table_sink):
    table_sink.start(daemon)
    daemon.run("pause", table_sink.name)
    database.execute(f"INSERT INTO orders {MEGABYTE_OF_ROWS}")

    eventually(lambda: lag(daemon, table_sink) > 1_000_000, "the lag to rise")


@pytest.mark.parametrize("kafka_is", ["up", "silent"])
def test_a_sink_does_not_block_the_servers_shutdown(
    relay, postgres, daemon, database, table_sink, kafka_is
):
    table_sink.start(daemon, connection={"brokers": [relay.address]}, stall_after="2s")
    if kafka_is == "silent":
        relay.silence()
    database.execute(f"INSERT INTO orders {MEGABYTE_OF_ROWS}")

    postgres.stop(timeout=30)  # The server itself would give up on a client after 60 s.

    relay.restore()
    daemon.wait_for(table_sink.name, "stalled", error="postgres: ")
    postgres.start()
    table_sink.assert_mirrors(daemon)


def test_a_crash_of_the_server_repeats_nothing_though_the_slot_moves_back(
    postgres, daemon, database, table_sink
):
    table_sink.start(daemon)
    database.execute("INSERT INTO orders VALUES (4)")
    daemon.catch_up(table_sink.name)

    postgres.kill()
    status = daemon.wait_for(table_sink.name, "stalled", error="Connection refused")
    assert status["error"].startswith("postgres: ") and "reset" not in hints(status)
    postgres.start()
    database.execute("INSERT INTO orders VALUES (5)")
    table_sink.assert_mirrors(daemon)


def test_an_idle_sink_notices_a_frozen_server(postgres, daemon, database, table_sink):
    table_sink.start(daemon, stall_after="2s")
    postgres.freeze()
    daemon.wait_for(table_sink.name, "stalled", error="postgres: ")

    postgres.thaw()
    database.execute("INSERT INTO orders VALUES (4)")
    table_sink.assert_mirrors(daemon)


def test_a_dropped_sink_keeps_its_slot_and_resumes_when_put_back(daemon, database, table_sink):
    table_sink.start(daemon)
    drop(daemon, table_sink)
    database.execute("DELETE FROM orders WHERE id = 1")

    daemon.configure(table_sink.config())
    daemon.run("reload")
    assert len(table_sink.assert_mirrors(daemon)) == 4
    assert "sinkd release" not in daemon.run("status").stdout


def test_status_warns_of_a_dropped_sinks_wal_until_it_is_released(daemon, database, table_sink):
    def warns():
        done = daemon.run("status")
        return f"sinkd release {table_sink.name}" in done.stdout + done.stderr

    table_sink.start(daemon)
    daemon.run("release", table_sink.name, "--yes", status=1)
    drop(daemon, table_sink)
    eventually(warns, "the warning")
    daemon.stop()
    daemon.start()
    eventually(warns, "the warning, after a restart")
    assert "slot" in daemon.run("release", table_sink.name, status=1).stdout
    assert list(database.slots()) == database.publications() == [table_sink.slot]

    daemon.run("release", table_sink.name, "--yes")
    assert (database.slots(), database.publications()) == ({}, [])
    assert not warns()

    daemon.configure(table_sink.config())
    daemon.run("reload")
    table_sink.assert_mirrors(daemon, skip=3)
