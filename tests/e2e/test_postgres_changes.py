"""What follows the copy: each change once, in commit order, whatever the table is like."""

import pytest

from harness import UNAVAILABLE, TableSink, eventually, hints, operations
from testbed import ApiKey

LONG_VALUE = "repeat('long', 5000)"


def afters(events, column="id"):
    return [event["after"][column] for event in events]


def changes(daemon, table_sink):
    daemon.catch_up(table_sink.name)
    return [event for event in table_sink.events() if event["op"] != "r"]


@pytest.fixture
def long_items(database, orders):
    """Each `item` is kept out of line."""
    database.execute(
        "ALTER TABLE orders ALTER item SET STORAGE EXTERNAL",
        f"UPDATE orders SET item = {LONG_VALUE}",
    )


@pytest.fixture
def partitioned(database):
    database.execute(
        "CREATE TABLE orders (id int PRIMARY KEY, n int) PARTITION BY RANGE (id)",
        "CREATE TABLE low PARTITION OF orders FOR VALUES FROM (0) TO (100)",
        # Its columns are in another order than its parent's.
        "CREATE TABLE high (n int, id int PRIMARY KEY)",
        "ALTER TABLE orders ATTACH PARTITION high FOR VALUES FROM (100) TO (200)",
        "INSERT INTO orders VALUES (1, 0), (101, 0)",
    )


def test_transactions_arrive_whole_and_in_commit_order(daemon, database, table_sink, orders):
    table_sink.start(daemon)
    with database.connect() as slow, slow.transaction():
        slow.execute("INSERT INTO orders VALUES (10)")
        database.execute("INSERT INTO orders VALUES (20), (21)")
        database.execute("BEGIN; INSERT INTO orders VALUES (30); ROLLBACK")
        slow.execute("SAVEPOINT s; INSERT INTO orders VALUES (40); ROLLBACK TO s")
        slow.execute("INSERT INTO orders VALUES (11)")
        assert afters(changes(daemon, table_sink)) == [20, 21]

    assert afters(changes(daemon, table_sink)) == [20, 21, 10, 11]


def test_a_huge_transaction_resumes_in_its_middle(relay, daemon, database, table_sink):
    rows = 20_000
    database.create_orders(rows=0)
    table_sink.start(daemon, connection={"brokers": [relay.address]}, commit_interval="1ms")
    daemon.stop()
    # Rows of one COPY share their position in the WAL.
    with database.connect() as db, db.cursor().copy("COPY orders (id, item) FROM STDIN") as copy:
        for number in range(rows):
            copy.write_row((number, "x" * 500))

    for part in (rows / 4, rows / 2):
        killed = relay.lose_reply(
            ApiKey.END_TXN, when=lambda part=part: table_sink.written() > part, then=daemon.kill
        )
        daemon.launch()
        eventually(killed.is_set)
    assert rows / 4 < len(table_sink.events()) < rows

    daemon.start()
    assert afters(table_sink.assert_mirrors(daemon)) == list(range(rows))


def test_a_new_key_is_a_delete_and_a_create(daemon, database, table_sink, orders):
    table_sink.start(daemon)
    database.execute("UPDATE orders SET id = 9 WHERE id = 1")

    assert operations(table_sink.assert_mirrors(daemon)) == "rrrdc"
    assert [(record.key, record.value is None) for record in table_sink.records()[3:]] == [
        (b'{"id":1}', False),
        (b'{"id":1}', True),
        (b'{"id":9}', False),
    ]


def test_an_untouched_long_value_is_marked_and_never_null(daemon, database, table_sink, long_items):
    table_sink.start(daemon)
    database.execute("UPDATE orders SET n = 1 WHERE id = 1")

    assert afters(table_sink.assert_mirrors(daemon), "item")[2:] == ["long" * 5000, UNAVAILABLE]


def test_under_full_identity_an_untouched_long_value_is_sent(
    daemon, database, table_sink, long_items
):
    database.execute("ALTER TABLE orders REPLICA IDENTITY FULL")
    table_sink.start(daemon)
    database.execute(
        "UPDATE orders SET n = 1 WHERE id = 1", "UPDATE orders SET id = 9 WHERE id = 2"
    )

    events = table_sink.assert_mirrors(daemon)
    assert operations(events) == "rrrudc"
    assert afters([events[3], events[5]], "item") == ["long" * 5000] * 2


def test_a_truncate_is_sent_for_each_table(daemon, database, table_sink, orders):
    database.create_orders("other")
    table_sink.start(daemon, source={"tables": ["public.*"]})
    database.execute("TRUNCATE orders, other; INSERT INTO orders VALUES (1)")

    assert operations(table_sink.assert_mirrors(daemon, "orders", "other")) == "rrrrrrttc"


def test_a_truncate_can_be_ignored(daemon, database, table_sink, orders):
    table_sink.start(daemon, on_truncate="ignore")
    database.execute("TRUNCATE orders", "INSERT INTO orders VALUES (4)")

    assert operations(changes(daemon, table_sink)) == "c"


def test_partitions_are_one_table(daemon, database, table_sink, partitioned):
    table_sink.start(daemon, source={"tables": ["public.*"]})
    database.execute(
        "UPDATE high SET n = 5",
        "UPDATE orders SET id = 150 WHERE id = 1",
        "CREATE TABLE later PARTITION OF orders FOR VALUES FROM (200) TO (300)",
        "INSERT INTO later VALUES (201, 7)",
    )

    events = table_sink.assert_mirrors(daemon)
    assert operations(events) == "rrudcc"
    assert {event["source"]["table"] for event in events} == {"orders"}


@pytest.mark.parametrize(
    "silent_change", ["ALTER TABLE orders DETACH PARTITION high", "TRUNCATE high"]
)
def test_a_change_of_a_partition_that_the_server_does_not_send_is_reported(
    daemon, database, table_sink, partitioned, silent_change
):
    table_sink.start(daemon)
    database.execute(silent_change)

    assert "orders" in daemon.wait_for_warning(table_sink.name, "partition")


def test_each_change_has_the_columns_of_its_time(daemon, database, table_sink, orders):
    table_sink.start(daemon)
    daemon.stop()
    database.execute(
        "INSERT INTO orders VALUES (4, 'a', 0)",
        "ALTER TABLE orders ADD gift boolean; INSERT INTO orders VALUES (5, 'b', 0, true)",
        "ALTER TABLE orders DROP item; INSERT INTO orders VALUES (6, 0, false)",
        "ALTER TABLE orders ALTER n TYPE text; INSERT INTO orders VALUES (7, 'many', false)",
    )
    daemon.start()

    assert [event["after"] for event in changes(daemon, table_sink)] == [
        {"id": 4, "item": "a", "n": 0},
        {"id": 5, "item": "b", "n": 0, "gift": True},
        {"id": 6, "n": 0, "gift": False},
        {"id": 7, "n": "many", "gift": False},
    ]
    assert daemon.errors(table_sink.name) == []


def test_a_schema_change_can_stall_until_it_is_allowed(daemon, database, table_sink, orders):
    table_sink.start(daemon, on_schema_change="stall")
    database.execute(
        "INSERT INTO orders VALUES (4)",
        "ALTER TABLE orders ADD gift boolean",
        "INSERT INTO orders VALUES (5)",
    )
    status = daemon.wait_for(table_sink.name, "stalled", error="gift")
    assert "orders" in status["error"] and "on_schema_change" in hints(status)
    daemon.kill()
    daemon.start()
    daemon.wait_for(table_sink.name, "stalled", error="gift")
    assert afters(table_sink.events()) == [1, 2, 3, 4]

    daemon.configure(table_sink.config(on_schema_change="evolve"))
    daemon.run("reload")
    assert afters(changes(daemon, table_sink)) == [4, 5]


def test_a_column_that_is_left_out_may_change_freely(daemon, database, table_sink, orders):
    table_sink.start(daemon, source={"columns": ["id", "n"]}, on_schema_change="stall")
    database.execute("ALTER TABLE orders DROP item, ADD gift bool", "INSERT INTO orders VALUES (4)")

    assert [event["after"] for event in changes(daemon, table_sink)] == [{"id": 4, "n": 0}]


def test_copied_and_changed_rows_agree_on_generated_columns(daemon, database, table_sink, orders):
    database.execute("ALTER TABLE orders ADD twice int GENERATED ALWAYS AS (n * 2) STORED")
    table_sink.start(daemon)
    database.execute("UPDATE orders SET n = n WHERE id = 1")
    daemon.catch_up(table_sink.name)

    first, *_, update = table_sink.events()
    assert (update["op"], update["after"]) == ("u", first["after"])


def test_the_databases_own_display_settings_change_no_value(daemon, database, table_sink):
    settings = {
        "DateStyle": "German",
        "TimeZone": "Asia/Tokyo",
        "IntervalStyle": "sql_standard",
        "extra_float_digits": "0",
        "bytea_output": "escape",
        "client_encoding": "LATIN1",
        "statement_timeout": "1min",
    }
    values = "'2026-01-02', '2026-01-02 03:04:05+00', '1 day', 0.1::float8 + 0.2, '\\x00ff', '€'"
    database.execute(
        "CREATE TABLE orders"
        " (id int PRIMARY KEY, d date, at timestamptz, i interval, f float8, b bytea, t text)",
        f"INSERT INTO orders VALUES (1, {values})",
        *(f"ALTER DATABASE {database.name} SET {k} = '{v}'" for k, v in settings.items()),
    )
    table_sink.start(daemon)
    database.execute("UPDATE orders SET id = id")
    daemon.catch_up(table_sink.name)

    row = {"id": 1, "d": 20455, "at": "2026-01-02T03:04:05.000000Z", "i": 86_400_000_000}
    row |= {"f": 0.1 + 0.2, "b": "AP8=", "t": "€"}
    assert [event["after"] for event in table_sink.events()] == [row, row]


def test_a_locked_table_holds_up_no_other(daemon, database, table_sink, orders):
    database.create_orders("migrating")
    table_sink.start(daemon, source={"tables": ["public.*"]})
    with database.connect() as migration, migration.transaction():
        migration.execute("LOCK migrating")
        daemon.run("restart", table_sink.name)
        database.execute("DELETE FROM orders WHERE id = 1")
        table_sink.assert_mirrors(daemon)

    assert daemon.errors(table_sink.name) == []


def test_a_table_that_inherits_is_a_table_of_its_own(daemon, database, table_sink, orders):
    database.execute("CREATE TABLE heir () INHERITS (orders)", "INSERT INTO heir VALUES (1)")
    table_sink.start(daemon)
    database.execute("UPDATE orders SET n = 1 WHERE id = 1")  # It fails if `heir` is published.
    daemon.catch_up(table_sink.name)

    assert operations(table_sink.events()) == "rrru"


def test_other_programs_marks_in_the_wal_are_passed_over(daemon, database, table_sink, orders):
    table_sink.start(daemon)
    database.execute(
        "SELECT pg_logical_emit_message(true, 'p', 'x'), pg_logical_emit_message(false, 'p', 'y')",
        f"SELECT pg_replication_origin_create('{database.name}')",
        f"SELECT pg_replication_origin_session_setup('{database.name}')",
        "INSERT INTO orders VALUES (4)",
    )

    assert operations(table_sink.assert_mirrors(daemon)) == "rrrc"


def test_text_in_another_encoding_arrives_as_utf8(new_database, kafka, daemon):
    database = new_database(options="TEMPLATE template0 ENCODING LATIN1")
    database.execute("CREATE TABLE été (clé text PRIMARY KEY); INSERT INTO été VALUES ('ß')")
    sink = TableSink(database, kafka)
    sink.start(daemon, source={"table": "été"})
    database.execute("INSERT INTO été VALUES ('ñ')")

    assert afters(sink.assert_mirrors(daemon, "été"), "clé") == ["ß", "ñ"]


@pytest.mark.parametrize("phase", ["copy", "changes"])
def test_a_row_too_large_for_kafka_stalls_until_it_is_skipped(daemon, database, table_sink, phase):
    three_rows = "INSERT INTO orders VALUES (1, ''), (2, repeat('x', 3000000)), (3, '')"
    database.create_orders(rows=0)
    if phase == "changes":
        table_sink.start(daemon)
        daemon.stop()
    database.execute(three_rows)
    daemon.start(table_sink.config())
    daemon.wait_for(table_sink.name, "stalled", error="public.orders")
    assert afters(table_sink.events()) == [1]

    daemon.run("skip", table_sink.name, "--yes")
    daemon.catch_up(table_sink.name)
    assert afters(table_sink.events()) == [1, 3]
    (rejected,) = daemon.sql("SELECT table_name, key FROM rejected_records")
    assert rejected["table_name"] == "public.orders" and "2" in rejected["key"]
