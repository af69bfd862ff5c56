"""The real Debezium, beside sinkd and before it."""

import json
from itertools import count

import pytest

import every_type
from harness import eventually, operations, unique_name

HASHES = "FROM generate_series(1, 300) g"
LARGE = {
    "text": "string_agg(md5(g::text), '')",
    "bytea": "string_agg(md5(g::text), '')::bytea",
    "jsonb": "jsonb_agg(md5(g::text))",
    "hstore": "hstore('k', string_agg(md5(g::text), ''))",
    "text[]": "array_agg(md5(g::text))",
    "int8[]": "array_agg(g)",
    "uuid[]": "array_agg(md5(g::text)::uuid)",
}
ODD = '"Odd é-x"'
TOPIC_OF_ODD = "Odd__-x"
# What differs between two readings of one change, or between the programs.
FLEETING = ("ts_ms", "ts_us", "ts_ns")


def create_tables(database):
    large = ", ".join(f'"{kind}" {kind}' for kind in LARGE)
    database.execute(
        every_type.SET_UP,
        every_type.create("types"),
        every_type.fill("types", 0),
        every_type.create("required", "NOT NULL"),
        every_type.fill("required", 0, rows=1),
        every_type.create("whole"),
        "ALTER TABLE whole REPLICA IDENTITY FULL",
        "CREATE TABLE warm_up (id int PRIMARY KEY)",
        "CREATE TABLE special (id int PRIMARY KEY, fixed numeric(5,2), free numeric)",
        f"CREATE TABLE large (id int PRIMARY KEY, n int, {large})",
        *(f'ALTER TABLE large ALTER "{kind}" SET STORAGE EXTERNAL' for kind in LARGE),
        f'CREATE TABLE {ODD} (b text, a int, "c d" int, at timestamptz, PRIMARY KEY (a, b, at))',
        "CREATE TABLE keyless (a int, b text); ALTER TABLE keyless REPLICA IDENTITY FULL",
        "INSERT INTO keyless VALUES (0, 'copied')",
    )


def change_tables(database, decimals):
    special = "(1, 1, 1)" if decimals == "precise" else "(1, 'NaN', 'inf'), (2, 0, '-inf')"
    database.execute(
        # So that both have seen the commit that the next change's `sequence` names.
        "INSERT INTO warm_up VALUES (1)",
        every_type.fill("types", 100),
        "UPDATE types SET bool = NOT bool; DELETE FROM types WHERE id < 100",
        "UPDATE required SET id = 1; DELETE FROM required",
        every_type.fill("whole", 0),
        "UPDATE whole SET int4 = 5; UPDATE whole SET id = -1 WHERE id = 0; DELETE FROM whole",
        f"INSERT INTO special VALUES {special}",
        f"INSERT INTO large SELECT 1, 1, {', '.join(LARGE.values())} {HASHES}",
        "UPDATE large SET n = 2; UPDATE large SET id = 2",
        f"INSERT INTO {ODD} SELECT E'é\"😀\\b\\x1f' || g, g, g, '2026-01-01' {HASHES} LIMIT 20",
        f"UPDATE {ODD} SET a = -a WHERE a < 5; DELETE FROM {ODD} WHERE a > 15",
        "INSERT INTO keyless VALUES (1, 'x'); UPDATE keyless SET a = a + 1; DELETE FROM keyless",
        "TRUNCATE keyless",
    )


def comparable(record, *, schemas):
    """All that a consumer could tell the two programs' records apart by, but for the clock."""
    # Java spells the smallest double with one more digit than it needs.
    value = (
        json.loads(record.value, parse_float=lambda text: repr(float(text))) if record.value else {}
    )
    envelope = value.get("payload") if schemas else value
    if envelope:
        source = envelope["source"]
        # Each has a snapshot of its own.
        own = ("snapshot", "sequence", "lsn", "txId", *FLEETING) if envelope["op"] == "r" else ()
        source |= {name: type(source[name]) for name in ("version", *own)}
        envelope |= {name: type(envelope[name]) for name in FLEETING}
    # Kafka Connect leaves control characters unescaped in a header.
    headers = {
        name: json.loads(text, strict=False)
        for name, text in record.headers.items()
        if ".context." not in name
    }
    return {"key": record.key, "partition": record.partition, "headers": headers, "value": value}


def differences(ours, theirs, path=""):
    if isinstance(ours, dict) and isinstance(theirs, dict) and list(ours) == list(theirs):
        return [d for name in ours for d in differences(ours[name], theirs[name], f"{path}.{name}")]
    if isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        return differences(dict(enumerate(ours)), dict(enumerate(theirs)), path)
    same = type(ours) is type(theirs) and repr(ours) == repr(theirs)
    return [] if same else [f"{path}: {ours!r:.300}, not {theirs!r:.300}"]


def read_at_least(kafka, topic, wanted):
    def enough():
        records = kafka.read(topic)
        return records if len(records) >= wanted else None

    return eventually(enough, f"{wanted} records in {topic}")


def converters(*, schemas):
    return {
        f"{part}.converter{setting}": value
        for part in ("key", "value")
        for setting, value in (
            ("", "org.apache.kafka.connect.json.JsonConverter"),
            (".schemas.enable", schemas),
        )
    }


@pytest.fixture
def debezium(connect, postgres, database):
    """Starts a connector, and returns its name once it is streaming."""
    name = unique_name("dbz")

    def start(settings):
        connect.capture(name, postgres, database.name, settings)
        streaming = (
            "SELECT 1 FROM pg_stat_replication JOIN pg_replication_slots ON pid = active_pid "
            "WHERE slot_name = %s AND state = 'streaming'"
        )
        eventually(lambda: database.rows(streaming, name), "Debezium to stream")
        return name

    yield start
    if name in connect.request("GET", "/connectors"):
        connect.remove(name)


@pytest.mark.parametrize(
    ("decimals", "schemas"), [("precise", True), ("string", True), ("double", False)]
)
def test_every_type_and_change_comes_out_as_from_debezium(
    kafka, database, daemon, table_sink, debezium, decimals, schemas
):
    create_tables(database)
    name = debezium(
        {
            "decimal.handling.mode": decimals,
            "skipped.operations": "none",
            "topic.creation.default.partitions": 1,
            "topic.creation.default.replication.factor": 1,
            "topic.creation.groups": "odd",
            "topic.creation.odd.include": ".*Odd.*",
            "topic.creation.odd.partitions": 5,
            **converters(schemas=schemas),
        }
    )
    kafka.create_topic(f"{table_sink.topic}.{TOPIC_OF_ODD}", partitions=5)
    table_sink.start(
        daemon,
        source={"tables": "*"},
        into={"topic": table_sink.topic + ".{table}"},
        debezium={"name": name, "decimals": decimals, "schemas": schemas},
    )

    change_tables(database, decimals)
    daemon.catch_up(table_sink.name)

    for table in ("types", "required", "whole", "special", "large", TOPIC_OF_ODD, "keyless"):
        ours = kafka.read(f"{table_sink.topic}.{table}")
        theirs = read_at_least(kafka, f"{name}.public.{table}", len(ours))
        both = [[comparable(record, schemas=schemas) for record in each] for each in (ours, theirs)]
        assert len(ours) == len(theirs), table
        assert not (found := differences(*both, table)), "\n".join(found[:20])


def test_taking_over_the_slot_of_debezium_leaves_no_gap(
    kafka, connect, database, orders, daemon, table_sink, debezium
):
    name = debezium({})
    topic = f"{name}.public.orders"
    ids = count(4)

    def insert(connection):
        connection.execute("INSERT INTO orders VALUES (%s, 'new')", [next(ids)])

    with database.writing(insert, every=0.005):
        read_at_least(kafka, topic, 100)
        connect.remove(name)
        database.wait_until_free(name)
        table_sink.start(
            daemon,
            source={"slot": name, "publication": name},
            into={"topic": name + ".{schema}.{table}"},
            debezium={"name": name, "decimals": "precise", "schemas": False},
            on_truncate="ignore",
        )
    daemon.catch_up(table_sink.name)

    events = table_sink.events(topic)
    ours = [event for event in events if "sinkd" in event["source"]["version"]]
    theirs = [event["after"]["id"] for event in events[: -len(ours)]]
    ids_of_ours = [event["after"]["id"] for event in ours]
    last = database.value("SELECT max(id) FROM orders")
    assert set(operations(ours)) == {"c"}
    assert theirs == list(range(1, len(theirs) + 1))
    # It repeats what Debezium had sent and not yet confirmed to the slot.
    assert 3 < ids_of_ours[0] <= theirs[-1] + 1
    assert ids_of_ours == list(range(ids_of_ours[0], last + 1))
    assert set(database.slots()) == {name}
