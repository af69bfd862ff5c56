"""Debezium's own connector for the server, beside sinkd."""

from random import Random

import mysql_types
from harness import eventually, unique_name
from testbed.mysql import IS_MARIADB

# docs/from-debezium.md has each of these.
DIFFERENT = (
    "geometry",
    "json",
    "float",
    "year",
    "bigint unsigned",
    "varchar(9) CHARACTER SET latin1",
)
DIFFERENT_IN_A_SNAPSHOT = ("timestamp", "double(")
# Its connector for MariaDB fails at some values or definitions of these.
BEYOND_IT = ("uuid", "inet4", "inet6", "year") if IS_MARIADB else ()
SAME_SETTINGS = {
    "decimal.handling.mode": "string",
    "enable.time.adjuster": False,
    "database.connectionTimeZone": "+05:30",
}


def test_debezium_sends_the_same_records(mysql_sink, schema, connect, kafka, monkeypatch):
    for kind in BEYOND_IT:
        monkeypatch.delitem(mysql_types.RANDOM, kind)
        monkeypatch.delitem(mysql_types.NAMES, kind)
    random, name = Random(7), unique_name("debezium")
    schema.execute(mysql_types.create("orders"))
    mysql_types.fill(schema, "orders", random, range(20))
    topic = f"{name}.{schema.name}.orders"
    kafka.create_topic(topic)
    connect.follow(name, schema.server, schema.name, SAME_SETTINGS)
    mysql_sink.start(debezium={"name": name})

    def has_sent(count):
        tasks = connect.request("GET", f"/connectors/{name}/status")["tasks"]
        assert len(kafka.read(topic, settled=False)) >= count, str(tasks)
        return True

    eventually(lambda: has_sent(20))
    mysql_types.fill(schema, "orders", random, range(20, 40))
    mysql_sink.after("UPDATE orders SET id = -1 WHERE id = 0", "DELETE FROM orders WHERE id = 1")
    ours = kafka.read(mysql_sink.name)
    eventually(lambda: has_sent(len(ours)))
    theirs = kafka.read(topic, settled=False)
    connect.remove(name)

    assert [record.key for record in ours] == [record.key for record in theirs]
    differences = {}
    for one, other in ((a.json(), b.json()) for a, b in zip(ours, theirs, strict=True) if a.value):
        assert (list(one), list(one["source"])) == (list(other), list(other["source"]))
        for field in (
            "name",
            "db",
            "table",
            "server_id",
            "snapshot",
            *["connector"] * (not IS_MARIADB),
        ):
            assert one["source"][field] == other["source"][field], field
        assert one["op"] == other["op"]
        mine, yours = (it["after"] or it["before"] for it in (one, other))
        for kind, column in mysql_types.NAMES.items():
            is_known = one["op"] == "r" and kind.startswith(DIFFERENT_IN_A_SNAPSHOT)
            if mine[column] != yours[column] and kind not in DIFFERENT and not is_known:
                differences.setdefault((kind, one["op"]), (mine[column], yours[column]))
    assert not differences, "\n".join(map(str, differences.items()))
