"""`sinkd verify` of tables against a topic, with which an outside client tampers."""

import json

import pytest
from confluent_kafka import TopicPartition

import every_type
from testbed import SchemaRegistry

CHANGES = (
    "INSERT INTO orders VALUES (4, 'é \"😀\"', 0), (5, NULL, 0)",
    "UPDATE orders SET n = 1 WHERE id = 1",
    "UPDATE orders SET id = 6 WHERE id = 5",
    "DELETE FROM orders WHERE id = 3",
)
# Too random to be compressed, so that an update leaves it out.
LARGE = "(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 500) i)"


@pytest.fixture
def registry():
    with SchemaRegistry() as running:
        yield running.url


def send(kafka, topic, *records):
    producer = kafka.producer()
    for key, value in records:
        producer.produce(topic, key=key, value=value)
    assert producer.flush(30) == 0


def copy_of(record):
    return record.key, record.value


@pytest.mark.usefixtures("orders")
@pytest.mark.parametrize(
    "keys",
    [
        {"debezium": {"schemas": True}},
        {"format": "avro"},
        {"envelope": "append"},
        {"envelope": "upsert", "format": "avro"},
    ],
    ids=str,
)
def test_each_kind_of_difference_in_a_topic_is_caught(pair, database, kafka, registry, keys):
    database.execute("ALTER TABLE orders REPLICA IDENTITY FULL")
    pair.reads(database).writes_topic(kafka, registry).follow(**keys)
    database.execute(*CHANGES)
    pair.assert_agrees()

    first, second, third, fourth, *_ = kafka.read(pair.topic)
    forged = [copy_of(first), copy_of(second), copy_of(third), (fourth.key, None), (None, "junk")]
    send(kafka, pair.topic, *forged)

    repeats = [("repeated", "(id)=(1)"), ("repeated", "(id)=(2)")]
    *found, stray = pair.differences()
    assert found == [
        ("different", "(id)=(1)"),
        ("missing", "(id)=(4)"),
        *([] if keys.get("envelope") == "upsert" else repeats),
        ("surplus", "(id)=(3)"),
    ]
    assert stray[1].startswith(f"topic {pair.topic}, partition 0 at offset ")


@pytest.mark.parametrize("out_of", ["database", "schema"])
def test_changes_that_come_twice_are_caught_although_they_replay_alike(
    pair, kafka, request, out_of
):
    source = request.getfixturevalue(out_of)
    source.create_orders(rows=3)
    pair.reads(source).writes_topic(kafka).follow()
    source.execute(
        "UPDATE orders SET n = 1 WHERE id = 1",
        "UPDATE orders SET n = 2 WHERE id = 1",
        "DELETE FROM orders WHERE id = 2",
        "INSERT INTO orders VALUES (4, 'a', 0)",
        "DELETE FROM orders WHERE id = 4",
    )
    pair.assert_agrees()

    send(kafka, pair.topic, *map(copy_of, kafka.read(pair.topic)[3:]))
    assert pair.differences() == [("repeated", f"(id)=({id})") for id in (1, 2, 4)]


@pytest.mark.parametrize("keys", [{}, {"format": "avro", "envelope": "append"}], ids=str)
def test_every_type_agrees_in_a_topic(pair, database, kafka, registry, keys):
    database.execute(every_type.SET_UP, every_type.create("orders"), every_type.fill("orders", 1))
    pair.reads(database).writes_topic(kafka, registry).follow(**keys)
    database.execute(every_type.fill("orders", 100))
    pair.assert_agrees()


def test_tables_that_share_partitions_are_replayed_through_all_that_can_happen(
    pair, database, kafka
):
    database.create_orders(rows=20)
    database.execute(
        "CREATE TABLE notes (id int PRIMARY KEY, body text, n int,"
        " twice int GENERATED ALWAYS AS (2 * n) STORED)",
        f"INSERT INTO notes VALUES (1, {LARGE}, 0), (2, 'b', 0)",
        "CREATE TABLE bag (word text); ALTER TABLE bag REPLICA IDENTITY FULL",
        "INSERT INTO bag VALUES ('a'), ('a'), ('a'), ('b')",
    )
    pair.reads(database).writes_topic(kafka, partitions=3).follow()
    database.execute(
        "UPDATE orders SET n = 1; TRUNCATE orders; INSERT INTO orders VALUES (1), (2), (30)",
        "DELETE FROM orders WHERE id = 1",
        "ALTER TABLE orders ADD extra text; UPDATE orders SET extra = 'x' WHERE id = 2",
        "UPDATE notes SET n = 7",
        "DELETE FROM bag WHERE ctid = '(0,1)'; UPDATE bag SET word = 'c' WHERE word = 'b'",
    )
    pair.assert_agrees()

    values = [record for record in kafka.read(pair.topic) if record.value]
    word = next(record for record in values if record.json()["after"] == {"word": "a"})
    update = next(it for it in values if (it.json()["after"] or {}).get("extra") == "x")
    send(kafka, pair.topic, copy_of(word), copy_of(update))
    assert pair.differences() == [("repeated", "(a)"), ("repeated", "(id)=(2)")]


@pytest.mark.usefixtures("orders")
def test_jobs_and_tables_that_share_a_topic_raise_no_alarm(pair, database, kafka):
    database.execute(
        "ALTER TABLE orders REPLICA IDENTITY FULL",
        "CREATE TABLE sizes (id int PRIMARY KEY, size int)",
        "INSERT INTO sizes VALUES (1, 1), (2, 2)",
    )
    pair.reads(database).writes_topic(kafka)
    pair.others["twin"] = {**pair.ends, "into": {"connection": "kafka", "topic": pair.topic + "2"}}
    pair.others["triplet"] = pair.others["twin"]
    pair.connections["source"] |= {"id_prefix": f"{pair.name}_"}
    pair.follow(envelope="upsert")
    pair.daemon.catch_up("triplet")
    database.execute("DELETE FROM sizes WHERE id = 1")
    pair.assert_agrees()

    send(kafka, pair.topic, ('{"id":2}', '{"id":2,"size":3}'))
    assert pair.differences() == [("different", "(id)=(2)")]

    pair.daemon.catch_up("triplet")
    pair.name = "twin"
    assert pair.uncompared("other jobs") == 6


def test_a_mysql_table_is_compared_with_its_topic(pair, schema, kafka):
    schema.create_orders(rows=9)
    pair.reads(schema).writes_topic(kafka, partitions=2).follow()
    schema.execute(
        "TRUNCATE orders", "INSERT INTO orders VALUES (1, 'a', 0), (3, 'b', 0)", *CHANGES
    )
    pair.assert_agrees()

    send(kafka, pair.topic, ('{"id":4}', None))
    assert pair.differences() == [("missing", "(id)=(4)")]


@pytest.mark.usefixtures("orders")
def test_a_query_is_compared_with_its_last_load_as_text(pair, database, kafka):
    pair.reads(database, query="SELECT id, upper(item) FROM orders", name="loud")
    pair.writes_topic(kafka).load(key="id", format="text")
    pair.assert_agrees()

    pair.load("--fresh", key="id", format="text")
    assert pair.uncompared("before the job began again") == 3

    send(kafka, pair.topic, ("2", "ITEM 2"))
    assert pair.differences() == [("repeated", "(id)=(2)")]


@pytest.mark.usefixtures("orders")
def test_what_a_topic_never_had_or_has_let_expire_is_said_to_be_left_out(pair, database, kafka):
    pair.reads(database).writes_topic(kafka).follow(snapshot=False)
    database.execute("UPDATE orders SET n = 1 WHERE id = 1")
    assert pair.uncompared("`snapshot: false`") == 2

    send(kafka, pair.topic, ('{"id":1}', None))
    assert pair.differences() == [("missing", "(id)=(1)")]

    pair.daemon.run("reset", pair.name, "--table", "public.orders", "--yes")
    assert pair.uncompared("before the job began again") == 2

    second_copied = TopicPartition(pair.topic, 0, kafka.read(pair.topic)[3].offset)
    for deletion in kafka.admin.delete_records([second_copied]).values():
        deletion.result()
    assert pair.uncompared("has expired") == 1

    pair.daemon.stop()
    kafka.delete_topic(pair.topic)
    rows = pair.verify(status=1)
    assert [row["kind"] for row in rows].count("missing") == 3
    assert f"there is no topic '{pair.topic}'" in json.dumps(rows)
    assert pair.topic not in kafka.topics()


@pytest.mark.usefixtures("orders")
def test_aborted_and_open_transactions_do_not_count(pair, database, kafka):
    pair.reads(database).writes_topic(kafka).load()
    first, *_ = kafka.read(pair.topic)
    producer = kafka.producer({"transactional.id": pair.name})
    producer.init_transactions()

    def stage_a_repeat():
        producer.begin_transaction()
        producer.produce(pair.topic, key=first.key, value=first.value)
        producer.flush()

    stage_a_repeat()
    producer.abort_transaction()
    stage_a_repeat()
    (note,) = pair.verify(status=0)
    assert "a transaction is open" in note["detail"]

    producer.commit_transaction()
    assert pair.differences() == [("repeated", "(id)=(1)")]
