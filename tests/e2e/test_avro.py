"""Avro, as Confluent's own deserializer reads it. The registry is a stand-in."""

import base64
import json
import math
import struct
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer

import every_type
from harness import hints, operations
from testbed import Authority, SchemaRegistry, reserve_port


@pytest.fixture
def registry():
    with SchemaRegistry() as running:
        yield running


@pytest.fixture
def read(registry):
    """Decodes a key or a value."""
    with SchemaRegistryClient({"url": registry.url}) as client:
        yield AvroDeserializer(client)


def avro(url, **settings):
    return {"format": "avro", "connection": {"schema_registry": {"url": url, **settings}}}


def same_value(decoded, in_json):
    """JSON has base64 for bytes, and strings for floats that are no numbers."""
    match decoded:
        case dict():
            return same_value([*decoded.values()], [*in_json.values()])
        case list():
            return all(same_value(*pair) for pair in zip(decoded, in_json, strict=True))
        case bytes():
            return decoded == base64.b64decode(in_json)
        case Decimal():
            unscaled = int(f"{decoded:f}".replace(".", ""))
            return unscaled == int.from_bytes(base64.b64decode(in_json), signed=True)
        case float() if not math.isfinite(decoded):
            return repr(decoded) == repr(float(in_json))
        case float() if decoded != in_json:
            return (decoded,) == struct.unpack("f", struct.pack("f", in_json))
    return decoded == in_json


def test_every_type_reads_back_as_it_does_from_json(database, daemon, table_sink, registry, read):
    database.execute(every_type.SET_UP, every_type.create("orders"), every_type.fill("orders", 0))
    precise = {"debezium": {"decimals": "precise"}}
    config = table_sink.config(**avro(registry.url), **precise)
    twin = f"{table_sink.name}_json"
    config["sinks"][twin] = table_sink.definition(into={"topic": twin}, **precise)
    daemon.start(config)
    daemon.catch_up(table_sink.name)
    daemon.catch_up(twin)

    rows = [read(record.value)["after"] for record in table_sink.records()]
    assert len(rows) == every_type.ROWS
    assert rows[0]["numeric_12_2_"] == Decimal("12.34")
    for row, event in zip(rows, table_sink.events(twin), strict=True):
        for value, (column, in_json) in zip(row.values(), event["after"].items(), strict=True):
            assert same_value(value, in_json), (column, value, in_json)


def test_columns_come_and_go_without_breaking_readers(
    database, orders, daemon, table_sink, registry, read
):
    table_sink.start(daemon, **avro(registry.url))
    database.execute(
        'ALTER TABLE orders ADD "paid?" bool NOT NULL DEFAULT true; INSERT INTO orders VALUES (4)',
        "ALTER TABLE orders DROP item; DELETE FROM orders WHERE id = 4",
    )
    daemon.catch_up(table_sink.name)

    *records, tombstone = table_sink.records()
    events = [read(record.value) for record in records]
    assert operations(events) == "rrrcd"
    assert events[3]["after"] == {"id": 4, "item": None, "n": 0, "paid_": True}
    assert events[4]["before"] == {"id": 4, "n": None, "paid_": None}
    assert events[4]["source"]["table"] == "orders"
    assert (read(tombstone.key), tombstone.value) == ({"id": 4}, None)
    assert len(registry.subjects[f"{table_sink.topic}-key"]) == 1
    assert len(registry.subjects[f"{table_sink.topic}-value"]) == 3


def test_an_incompatible_schema_stalls_until_the_registry_allows_it(
    database, orders, daemon, table_sink, registry, read
):
    database.execute("ALTER TABLE orders REPLICA IDENTITY FULL")
    table_sink.start(daemon, envelope="upsert", **avro(registry.url))
    database.execute(
        "ALTER TABLE orders ALTER n TYPE text", "UPDATE orders SET n = 'x' WHERE id = 1"
    )
    stalled = daemon.wait_for(table_sink.name, "stalled", error="is incompatible with subject")
    assert "HTTP 409" in stalled["error"] and "public.orders" in stalled["error"]
    assert "incompatible" in daemon.run("check", status=1).stdout
    assert len(table_sink.records()) == 3

    assert f"/config/{table_sink.topic}-value" in hints(stalled)
    registry.answer("PUT", ["config", f"{table_sink.topic}-value"], {"compatibility": "NONE"}, None)
    daemon.catch_up(table_sink.name)
    assert [read(record.value)["n"] for record in table_sink.records()] == [0, 0, 0, "x"]


def test_appended_changes_keep_their_operation(
    database, orders, daemon, table_sink, registry, read
):
    table_sink.start(daemon, envelope="append", **avro(registry.url))
    database.execute("DELETE FROM orders WHERE id = 1; TRUNCATE orders")
    daemon.catch_up(table_sink.name)
    rows = [read(record.value) for record in table_sink.records()]
    assert [(row["id"], row["_op"]) for row in rows[2:]] == [(3, "r"), (1, "d"), (None, "t")]


def test_lines_are_records_too_and_check_registers_nothing(daemon, sink, registry, read):
    sink.log.path.write_bytes(b"caf\xc3\xa9 \xff\n")
    daemon.configure(sink.config(source={"fields": {"env": "prod"}}, **avro(registry.url)))
    daemon.run("check")
    assert not registry.subjects

    daemon.start()
    daemon.catch_up(sink.name)
    (record,) = sink.records()
    line = read(record.value)
    assert record.key == f"node-1:{sink.log.path}".encode()
    assert (line["message"], line["offset"], line["env"]) == ("café \ufffd", 0, "prod")


def test_a_schema_that_someone_else_registered_needs_no_right_to_write(
    daemon, sink, registry, read
):
    registry.read_only = True
    sink.log.write(3)
    daemon.start(sink.config(**avro(registry.url)))
    stalled = daemon.wait_for(sink.name, "stalled", error="HTTP 403")
    schema = hints(stalled).partition("yourself: ")[2]
    assert json.loads(schema)["name"] == "Line"

    daemon.stop()
    registry.read_only = False
    registry.answer(
        "POST", ["subjects", f"{sink.topic}-value", "versions"], {"schema": schema}, None
    )
    registry.read_only = True
    daemon.start()
    daemon.catch_up(sink.name)
    assert [read(record.value)["message"] for record in sink.records()] == sink.log.lines


def test_check_names_what_keeps_it_from_the_registry(folder, daemon, sink):
    authority = Authority(folder / "pki")
    client = authority.issue("sinkd")
    tls = {
        "ca": str(authority.certificate),
        "cert": str(client.certificate),
        "key": str(client.key),
    }

    def check(url, status, **settings):
        daemon.configure(sink.config(**avro(url, username="app", **settings)))
        output = daemon.run("check", status=status).stdout
        assert "-secret" not in output
        return output

    with SchemaRegistry(login="app:right-secret", authority=authority) as registry:
        assert "cannot reach the schema registry" in check(f"http://127.0.0.1:{reserve_port()}", 1)
        assert "schema_registry.tls.ca" in check(registry.url, 1, password="right-secret")
        assert "HTTP 401" in check(registry.url, 1, password="wrong-secret", tls=tls)
        check(registry.url, 0, password="right-secret", tls=tls)
