"""Envelopes, and the topics and partitions that tables' records go to."""

import pytest

from harness import UNAVAILABLE, assert_same_rows, hints, operations

FULL = "ALTER TABLE orders REPLICA IDENTITY FULL"


def pairs(records):
    return [(record.key, record.value and record.json()) for record in records]


def failed_check(daemon, config):
    daemon.configure(config)
    return daemon.check(status=1)


@pytest.fixture
def two_tables(database, daemon, table_sink):
    """A sink that has sent `orders` and `refunds` to a topic each. Gives its keys."""
    database.create_orders()
    database.create_orders("refunds")
    keys = {
        "source": {"tables": "*"},
        "into": {"topic": table_sink.topic + ".{table}"},
        "stall_after": "3s",
    }
    table_sink.start(daemon, **keys)
    return keys


def test_upserts_fold_to_the_table(database, orders, daemon, table_sink):
    database.execute(FULL)
    table_sink.start(daemon, envelope="upsert", into={"partitions": 3})
    database.execute(
        "UPDATE orders SET n = 5 WHERE id = 1; UPDATE orders SET id = 9 WHERE id = 2",
        "DELETE FROM orders WHERE id = 3",
    )
    daemon.catch_up(table_sink.name)

    latest = dict(pairs(table_sink.records()))
    assert {key for key, row in latest.items() if row is None} == {b'{"id":2}', b'{"id":3}'}
    assert_same_rows([*filter(None, latest.values())], database.rows("SELECT * FROM orders"))


def test_upserts_of_partial_rows_are_refused_with_the_sql_that_mends_it(
    kafka, database, orders, daemon, table_sink
):
    assert "REPLICA IDENTITY FULL" in failed_check(daemon, table_sink.config(envelope="upsert"))
    daemon.start()
    stalled = daemon.wait_for(table_sink.name, "stalled", error="needs whole rows")
    assert table_sink.topic not in kafka.topics()

    database.execute(hints(stalled).removeprefix("Run: "))
    daemon.catch_up(table_sink.name)
    assert len(table_sink.records()) == 3


def test_a_truncate_stalls_upserts_until_it_is_ignored(database, orders, daemon, table_sink):
    database.execute(FULL)
    table_sink.start(daemon, envelope="upsert")
    database.execute("TRUNCATE orders", "INSERT INTO orders VALUES (4)")
    assert "on_truncate" in hints(daemon.wait_for(table_sink.name, "stalled", error="TRUNCATE"))

    daemon.configure(table_sink.config(envelope="upsert", on_truncate="ignore"))
    daemon.run("reload")
    daemon.catch_up(table_sink.name)
    assert [record.json()["id"] for record in table_sink.records()] == [1, 2, 3, 4]


def test_appended_changes_say_what_they_are(database, daemon, table_sink):
    database.create_orders(rows=1)
    database.execute("ALTER TABLE orders ALTER item SET STORAGE EXTERNAL")
    table_sink.start(daemon, envelope="append")
    database.execute(
        "INSERT INTO orders VALUES (2, repeat('x', 9000)); UPDATE orders SET n = 1 WHERE id = 2",
        "DELETE FROM orders WHERE id = 1; TRUNCATE orders",
    )
    daemon.catch_up(table_sink.name)

    assert pairs(table_sink.records()) == [
        (b'{"id":1}', {"id": 1, "item": "item 1", "n": 0, "_op": "r"}),
        (b'{"id":2}', {"id": 2, "item": "x" * 9000, "n": 0, "_op": "c"}),
        (b'{"id":2}', {"id": 2, "item": UNAVAILABLE, "n": 1, "_op": "u"}),
        (b'{"id":1}', {"id": 1, "item": None, "n": None, "_op": "d"}),
        (None, {"id": None, "item": None, "n": None, "_op": "t"}),
    ]


def test_text_is_the_one_column(orders, daemon, table_sink):
    assert "one column" in failed_check(daemon, table_sink.config(format="text"))
    table_sink.start(daemon, format="text", source={"columns": ["id", "item"]})
    assert [record[:2] for record in table_sink.records()][-1] == (b"3", b"item 3")


def test_a_decimal_that_cannot_be_precise_stalls_until_decimals_are_strings(
    database, daemon, table_sink
):
    database.execute("CREATE TABLE orders (id int PRIMARY KEY, total numeric(5,2))")
    table_sink.start(daemon, debezium={"decimals": "precise"})
    database.execute("INSERT INTO orders VALUES (1, 12.34), (2, 'NaN')")
    stalled = daemon.wait_for(table_sink.name, "stalled", error="column 'total' is NaN")
    assert "decimals" in hints(stalled)

    daemon.configure(table_sink.config())
    daemon.run("reload")
    daemon.catch_up(table_sink.name)
    assert [event["after"]["total"] for event in table_sink.events()] == ["BNI=", "NAN"]


def test_a_key_has_javas_partition_and_rows_without_one_stay_in_order(
    kafka, database, daemon, table_sink
):
    database.create_orders(rows=500)
    database.execute("CREATE TABLE notes (n int); ALTER TABLE notes REPLICA IDENTITY FULL")
    table_sink.start(daemon, source={"tables": "*"}, into={"partitions": 7})
    database.execute("INSERT INTO notes SELECT generate_series(1, 50)")
    table_sink.assert_mirrors(daemon, "orders", "notes")

    records = table_sink.records()
    keyless = [(r.partition, r.json()["after"]["n"]) for r in records if r.key is None]
    assert keyless == [(0, n) for n in range(1, 51)]
    ours = {record.key: record.partition for record in records if record.key}
    kafka.create_topic(control := f"{table_sink.topic}_control", partitions=7)
    producer = kafka.producer({"partitioner": "murmur2"})
    for key in ours:
        producer.produce(control, key=key)
    producer.flush()
    assert ours == {record.key: record.partition for record in kafka.read(control)}


def test_the_headers_of_a_key_change_join_the_constant_ones(database, daemon, table_sink):
    database.create_orders(rows=1)
    table_sink.start(daemon, into={"headers": {"team": "shop"}}, debezium={"tombstones": False})
    database.execute("UPDATE orders SET id = 2; UPDATE orders SET n = 1")
    daemon.catch_up(table_sink.name)
    assert [record.headers for record in table_sink.records()] == [
        {"team": b"shop"},
        {"team": b"shop", "__debezium.newkey": b'{"id":2}'},
        {"team": b"shop", "__debezium.oldkey": b'{"id":1}'},
        {"team": b"shop"},
    ]


def test_a_compacted_topic_refuses_what_has_no_key_by_name(database, orders, daemon, table_sink):
    into = {"topic_config": {"cleanup.policy": "compact"}}
    database.execute("CREATE TABLE notes (n int); ALTER TABLE notes REPLICA IDENTITY FULL")
    config = table_sink.config(into=into, source={"tables": "*"})
    assert "table 'public.notes' has none" in failed_check(daemon, config)

    table_sink.start(daemon, into=into)
    database.execute("TRUNCATE orders", "INSERT INTO orders VALUES (4)")
    daemon.wait_for(table_sink.name, "stalled", error="compacted topic")
    daemon.run("skip", table_sink.name, "--yes")
    daemon.catch_up(table_sink.name)
    assert operations(table_sink.events()) == "rrrc"


def test_each_topic_is_held_to_its_own_size_limit(kafka, database, daemon, table_sink):
    for table, limit in (("small", 2_000), ("large", 3_000_000)):
        database.create_orders(table, rows=200)
        kafka.create_topic(f"{table_sink.topic}.{table}", config={"max.message.bytes": limit})
    into = {"topic": table_sink.topic + ".{table}"}
    table_sink.start(daemon, source={"tables": "*"}, into=into, on_bad_record="skip")
    database.execute(
        "INSERT INTO large SELECT 0, string_agg(md5(g::text), '') FROM generate_series(1, 70000) g",
        "UPDATE small SET id = 0, item = repeat('x', 2000) WHERE id = 1",
    )

    table_sink.assert_mirrors(daemon, "large", topic=f"{table_sink.topic}.large")
    # Not even the delete, which would have fitted: a change is sent whole or not at all.
    assert operations(table_sink.events(f"{table_sink.topic}.small")) == "r" * 200
    assert len(daemon.sql("SELECT * FROM rejected_records")) == 1
    assert daemon.errors(table_sink.name) == []


def test_many_tables_get_their_topics_and_overrides_can_join_them(
    kafka, database, daemon, table_sink
):
    tables = [f"t{n}" for n in range(60)]
    for table in (*tables, "old_a", "old_b"):
        database.create_orders(table, rows=1)
    topic = table_sink.topic
    table_sink.start(
        daemon,
        source={"tables": "*"},
        into={"topic": topic + ".{schema}.{table}"},
        overrides={"old_*": {"topic": topic + ".old"}},
    )

    made = {name for name in kafka.topics() if name.startswith(topic)}
    assert made == {f"{topic}.old", *(f"{topic}.public.{table}" for table in tables)}
    table_sink.assert_mirrors(daemon, "old_a", "old_b", topic=f"{topic}.old")
    for table in ("t0", "t9"):
        table_sink.assert_mirrors(daemon, table, topic=f"{topic}.public.{table}")


@pytest.mark.parametrize("fate", ["deleted", "deleted and recreated"])
def test_a_lost_topic_stalls_until_its_table_alone_is_reset(
    kafka, database, daemon, table_sink, two_tables, fate
):
    topic = f"{table_sink.topic}.refunds"
    daemon.stop()
    kafka.delete_topic(topic)
    if "recreated" in fate:
        kafka.create_topic(topic)
    database.execute("UPDATE refunds SET n = 1")
    daemon.start()
    stalled = daemon.wait_for(table_sink.name, "stalled", error=f"'{topic}' was {fate},")
    assert "--table public.refunds" in hints(stalled)
    assert kafka.read(topic) == []

    daemon.run("reset", table_sink.name, "--table", "public.refunds", "--yes")
    assert operations(table_sink.assert_mirrors(daemon, "refunds", topic=topic)) == "rrr"
    assert operations(table_sink.events(f"{table_sink.topic}.orders")) == "rrr"


def test_an_idle_sink_notices_that_one_of_its_topics_is_gone(kafka, daemon, table_sink, two_tables):
    kafka.delete_topic(f"{table_sink.topic}.orders")
    daemon.wait_for(table_sink.name, "stalled", error=".orders' was deleted")


def test_an_edit_to_one_tables_topic_needs_a_reset_of_that_table(daemon, table_sink, two_tables):
    topic = f"{table_sink.topic}.elsewhere"
    config = table_sink.config(**two_tables, overrides={"refunds": {"topic": topic}})
    assert "`topic` of table 'public.refunds' was edited" in failed_check(daemon, config)

    daemon.run("reload", "--no-check")
    daemon.wait_for(table_sink.name, "stalled", error="was edited")
    daemon.run("reset", table_sink.name, "--table", "public.refunds", "--yes")
    table_sink.assert_mirrors(daemon, "refunds", topic=topic)
    assert operations(table_sink.events(f"{table_sink.topic}.orders")) == "rrr"
