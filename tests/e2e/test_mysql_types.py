"""Every type, from a copy and from the binlog, against the server's own SELECT."""

from random import Random

import pytest

import mysql_types
from testbed.mysql import IS_MARIADB


@pytest.mark.parametrize("seed", [1, 2])
def test_random_values_of_every_type_read_as_the_server_selects_them(mysql_sink, schema, seed):
    random = Random(seed)
    schema.execute(mysql_types.create("orders"))
    mysql_types.fill(schema, "orders", random, range(100))
    mysql_sink.start()
    mysql_types.fill(schema, "orders", random, range(100, 200))
    expected = mysql_types.selected(schema, "orders")
    schema.execute("DELETE FROM orders")
    mysql_sink.catch_up()

    events = mysql_sink.events()
    assert [event["op"] for event in events] == [*"r" * 100, *"c" * 100, *"d" * 200]
    for event in events:
        row = event["after"] or event["before"]
        assert mysql_types.received(row) == expected[row["id"]], event["op"]


def test_changes_to_a_partly_copied_table_with_no_key_are_told_apart_whatever_its_types(
    within_mysql, schema
):
    """sinkd must come to the same hash of a row as the server does."""
    schema.execute(mysql_types.create("orders", key=""))
    mysql_types.fill(schema, "orders", Random(3), range(80))
    within_mysql.configure("cdc", limits={"number_of_events": 40})
    within_mysql.load(state="EVENT_LIMIT_REACHED")
    schema.execute("DELETE FROM orders WHERE id % 2 = 0", "UPDATE orders SET id = -id")

    within_mysql.follow("cdc")
    within_mysql.assert_equal()


def test_a_query_gives_the_values_that_its_table_does(mysql_sink, schema):
    schema.execute(mysql_types.create("orders"))
    mysql_types.fill(schema, "orders", Random(4), range(30))
    mysql_sink.configure("load", source={"query": "SELECT * FROM orders;", "name": "q"}, key="id")
    mysql_sink.load()

    rows = {row["id"]: mysql_types.received(row) for row in mysql_sink.events()}
    assert rows == mysql_types.selected(schema, "orders")


def test_values_within_json_and_vectors_read_alike_from_the_copy_and_the_binlog(mysql_sink, schema):
    version = schema.value("SELECT version()")
    has_vectors = version.startswith("9")
    members = (
        "1.50, -0.001, DATE '2026-01-02', TIME '-100:02:03.5', TIMESTAMP '2026-01-02 03:04:05',"
        " 1e15, 1e-16, 18446744073709551615, repeat(x'6162', 60)"
    )
    kind, vector = ("vector(2)", "TO_VECTOR('[1.5, -2]')") if has_vectors else ("int", "NULL")
    insert = f"INSERT INTO orders VALUES ({{}}, JSON_ARRAY({members}), {vector}, 'é')"
    schema.execute(
        f"CREATE TABLE orders (id int PRIMARY KEY, j json, v {kind}, t text CHARACTER SET latin1)",
        insert.format(1),
    )
    mysql_sink.start()
    mysql_sink.after(insert.format(2))

    copied, logged = (event["after"] for event in mysql_sink.events())
    assert logged == copied | {"id": 2}
    assert copied["v"] == ([1.5, -2] if has_vectors else None)


@pytest.mark.parametrize("from_the_log", [False, True])
@pytest.mark.parametrize(
    ("kind", "value"),
    [("date", "0000-00-00"), ("datetime", "2025-00-15 01:00:00"), ("timestamp", "0000-00-00")],
)
def test_a_zero_date_stops_the_job_until_it_may_be_null(
    mysql_sink, schema, kind, value, from_the_log
):
    schema.execute(f"CREATE TABLE orders (id int PRIMARY KEY, due {kind} NOT NULL)")
    if from_the_log:
        mysql_sink.start()
    schema.execute("SET sql_mode = ''", f"INSERT INTO orders VALUES (1, now()), (7, '{value}')")
    if not from_the_log:
        mysql_sink.configure()
        mysql_sink.daemon.start()

    told = mysql_sink.stall(value)
    assert all(part in told for part in ("orders", "'due'", "id=7", "zero_dates"))
    mysql_sink.configure(source={"zero_dates": "null"})
    mysql_sink.daemon.run("reload")
    mysql_sink.catch_up()
    assert [event["after"]["due"] is None for event in mysql_sink.events()] == [False, True]


def test_tinyint_1_is_a_boolean_only_on_request(mysql_sink, schema):
    schema.execute(
        "CREATE TABLE orders (id int PRIMARY KEY, paid bool, n tinyint)",
        "INSERT INTO orders VALUES (1, 0, 1)",
    )
    mysql_sink.start(source={"tinyint_as_boolean": True})
    mysql_sink.after("INSERT INTO orders VALUES (2, 5, 0)")

    rows = [(event["after"]["paid"], event["after"]["n"]) for event in mysql_sink.events()]
    assert repr(rows) == "[(False, 1), (True, 0)]"


def test_a_byte_that_is_no_character_stops_the_job(mysql_sink, schema):
    schema.execute("CREATE TABLE orders (id int PRIMARY KEY, t text CHARACTER SET cp1250)")
    mysql_sink.start()
    schema.execute("INSERT INTO orders VALUES (4, x'81')")

    assert "id=4" in mysql_sink.stall("not valid cp1250")


def test_columns_that_the_server_hides_or_computes(mysql_sink, schema):
    index = "UNIQUE (t)" if IS_MARIADB else "INDEX ((id + 1))"
    schema.execute(
        "CREATE TABLE orders (id int PRIMARY KEY, t text, secret int INVISIBLE DEFAULT 5,"
        f" twice int AS (id * 2) VIRTUAL, {index})",
        "INSERT INTO orders (id, t) VALUES (1, 'a')",
    )
    mysql_sink.start()
    mysql_sink.after("INSERT INTO orders (id, t) VALUES (2, 'b')")

    assert [event["after"] for event in mysql_sink.events()] == [
        {"id": 1, "t": "a", "secret": 5, "twice": 2},
        {"id": 2, "t": "b", "secret": 5, "twice": 4},
    ]
