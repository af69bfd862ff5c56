"""`sinkd verify` of tables against databases, Iceberg and files; and the command itself."""

import csv
import json
import os
import pty
import shutil
import subprocess
from random import Random

import pyarrow
import pyarrow.parquet
import pytest

import every_type
import mysql_types
from harness import Database
from harness.files import FORMATS, rows_of, visible_files
from harness.mysql import Schema
from harness.postgres import PASSWORD

CHANGES = (
    "INSERT INTO orders VALUES (4, 'é,\n\"😀\"', 0), (5, NULL, 0)",
    "UPDATE orders SET n = 1 WHERE id = 1",
    "UPDATE orders SET id = 6 WHERE id = 5",
    "DELETE FROM orders WHERE id = 3",
)
EACH_KIND = [
    ("different", "(id)=(1)"),
    ("missing", "(id)=(4)"),
    ("repeated", "(id)=(2)"),
    ("surplus", "(id)=(9)"),
]


@pytest.fixture
def new_end(request, databases_to_drop):
    """Makes a database of either kind."""

    def make(kind):
        if kind == "mysql":
            return Schema(request.getfixturevalue("mysql"))
        databases_to_drop.append(Database(request.getfixturevalue("postgres")))
        return databases_to_drop[-1]

    return make


def tampered(rows):
    """With each kind of difference. In a changelog, the last record of a key is its row."""
    last = {str(row["id"]): row for row in rows}
    kind = type(last["1"]["id"])
    kept = [
        row | {"n": kind(7)} if row is last["1"] else row for row in rows if row is not last["4"]
    ]
    return [*kept, last["2"], last["2"] | {"id": kind(9)}]


def rewrite(files, change):
    """Puts the rows of all the files, changed, into the last."""
    *earlier, path = files
    rows = change([row for file in files for row in rows_of(file)])
    for file in earlier:
        file.unlink()
    if path.suffix == ".parquet":
        schema = pyarrow.parquet.read_schema(path)
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows, schema), path)
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    else:
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)


@pytest.mark.parametrize("into", ["postgres", "mysql"])
@pytest.mark.parametrize("out_of", ["postgres", "mysql"])
def test_each_kind_of_difference_in_a_database_is_caught(pair, new_end, out_of, into):
    source, target = new_end(out_of), new_end(into)
    source.create_orders()
    pair.reads(source).writes_tables(target).follow()
    source.execute(*CHANGES)
    pair.assert_agrees()

    key = "PRIMARY KEY" if into == "mysql" else "CONSTRAINT orders_pkey"
    target.execute(
        f"ALTER TABLE orders DROP {key}",
        "UPDATE orders SET n = 7 WHERE id = 1",
        "DELETE FROM orders WHERE id = 4",
        "INSERT INTO orders VALUES (2, 'item 2', 0), (9, 'x', 0)",
    )
    assert pair.differences() == EACH_KIND


@pytest.mark.parametrize("into", ["postgres", "mysql", "iceberg", *FORMATS])
def test_every_type_of_postgres_agrees(pair, database, new_end, into):
    """A table for each type, so that a value that the destination refuses hides no other."""
    database.execute(every_type.SET_UP)
    with database.connect() as connection, connection.cursor() as cursor:
        for number, (kind, values) in enumerate(every_type.VALUES.items()):
            cursor.execute(f"CREATE TABLE t{number} (id int PRIMARY KEY, value {kind})")
            rows = list(enumerate([*values, None]))
            cursor.executemany(f"INSERT INTO t{number} VALUES (%s, %s)", rows)
    pair.reads(database)
    if into == "iceberg":
        pair.writes_lake({"type": "iceberg", "catalog": "embedded", "warehouse": "lake"}, "all")
    elif into in FORMATS:
        pair.writes_files()
    else:
        pair.writes_tables(new_end(into))
    pair.load(on_bad_record="skip", **({"format": into} if into in FORMATS else {}))

    assert pair.uncompared("bad records") == len(pair.daemon.sql("SELECT * FROM rejected_records"))


@pytest.mark.parametrize("into", ["postgres", "mysql"])
def test_every_type_of_mysql_agrees(pair, schema, new_end, into):
    random = Random(7)
    schema.execute(mysql_types.create("orders"))
    mysql_types.fill(schema, "orders", random, range(40))
    pair.reads(schema).writes_tables(new_end(into)).follow()
    mysql_types.fill(schema, "orders", random, range(40, 80))
    pair.assert_agrees()


def test_a_target_of_other_types_and_with_rows_of_its_own_agrees(pair, database, new_end):
    target = new_end("postgres")
    database.execute(
        "CREATE TABLE t (id int PRIMARY KEY, a numeric(5,1), b real, c date, d json, e varchar(3))",
        """INSERT INTO t VALUES (1, 1.5, 1e6, '2026-01-02', '{"b": 1,  "a": [2]}', 'x')""",
    )
    target.execute(
        "CREATE TABLE t (own text, e char(5), d jsonb, c timestamptz, b float8, a numeric(9,4),"
        " id bigint PRIMARY KEY); INSERT INTO t (id) VALUES (2)"
    )
    pair.reads(database).writes_tables(target, if_not_empty="append").load()
    assert pair.uncompared("`if_not_empty`") == 1

    target.execute("""UPDATE t SET a = 1.5001, d = '{"b": 1, "a": [3]}'""", "ALTER TABLE t DROP c")
    assert pair.verify(status=1)[0]["detail"] == "in a, c, d"


@pytest.mark.usefixtures("orders")
def test_a_changelog_in_a_table_must_hold_each_row_and_count_right(pair, database, new_end):
    target = new_end("postgres")
    pair.reads(database).writes_tables(target).follow(envelope="append")
    database.execute(*CHANGES)
    pair.assert_agrees()

    target.execute(
        "DELETE FROM orders WHERE id = 4 OR _op = 'u'",
        "INSERT INTO orders VALUES (2, 'item 2', 0, 'r'), (9, 'x', 0, 'c')",
    )
    assert pair.differences() == EACH_KIND


@pytest.mark.usefixtures("orders")
def test_each_kind_of_difference_in_iceberg_is_caught(pair, database, lake):
    database.execute("ALTER TABLE orders REPLICA IDENTITY FULL")
    pair.reads(database).writes_lake(lake.connection, lake.namespace, maintenance=False).follow()
    database.execute(*CHANGES)
    pair.assert_agrees()
    table = lake.table("orders")
    assert table.delete_files()

    pair.daemon.stop()
    rows = table.load().scan().to_arrow()
    table.load().append(pyarrow.Table.from_pylist([{"id": 8}], table.load().schema().as_arrow()))
    assert pair.differences() == [("surplus", "(id)=(8)")]

    table.load().overwrite(pyarrow.Table.from_pylist(tampered(rows.to_pylist()), rows.schema))
    assert pair.differences() == EACH_KIND


@pytest.mark.usefixtures("orders")
@pytest.mark.parametrize("form", FORMATS)
def test_each_kind_of_difference_in_files_is_caught(pair, database, form):
    large = "(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 500) i)"
    database.execute(f"UPDATE orders SET item = {large} WHERE id = 1")
    pair.reads(database).writes_files(directory=f"{pair.folder}/{{date}}").follow(format=form)
    database.execute(*CHANGES)
    pair.assert_agrees()

    rewrite(visible_files(pair.folder), tampered)
    assert pair.differences() == EACH_KIND


@pytest.mark.usefixtures("orders")
def test_an_export_that_is_copied_or_cut_short_is_caught(pair, database):
    pair.reads(database).writes_files().load()
    pair.load("--fresh")
    assert pair.uncompared("before the job began again") == 3

    file = visible_files(pair.folder)[-1]
    for copy in (file.with_stem("copy"), file.with_stem(f"{file.stem}-copy")):
        shutil.copy(file, copy)
        assert pair.differences() == [("repeated", f"(id)=({id})") for id in (1, 2, 3)]
        copy.unlink()

    whole = file.read_bytes()
    file.write_bytes(whole[:-5])
    cut = ("surplus", f"{file} at offset {whole.rindex(b'{')}")
    assert pair.differences() == [("missing", "(id)=(3)"), cut]


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_another_spelling_of_a_value_is_no_difference(pair, database, form):
    database.execute(
        "CREATE TABLE prices (id int PRIMARY KEY, total numeric(6, 1), name text, tags text[])",
        "INSERT INTO prices VALUES (1, 10, 'é/😀', '{\"a b\",é}'), (2, 1.5, 'b', '{}')",
    )
    pair.reads(database).writes_files().load(format=form)
    database.execute("ALTER TABLE prices ALTER total TYPE numeric(8, 3)")
    if form == "jsonl":
        (file,) = visible_files(pair.folder)
        lines = file.read_text().splitlines()
        file.write_text("".join(json.dumps(json.loads(line)) + "\n" for line in lines))
    pair.assert_agrees()

    database.execute("UPDATE prices SET total = 100 WHERE id = 1")
    assert pair.differences() == [("different", "(id)=(1)")]


@pytest.mark.parametrize("into", ["postgres", "kafka"])
def test_live_writes_raise_no_alarm_and_hide_no_tampering(pair, database, new_end, request, into):
    database.create_orders(rows=300)
    random = Random(3)

    def write(connection):
        id = random.randrange(100, 400)
        connection.execute(
            "UPDATE orders SET n = n + 1 WHERE id = 1; UPDATE orders SET n = 1 - n WHERE id = 2;"
            f"WITH gone AS (DELETE FROM orders WHERE id = {id} RETURNING id)"
            f"INSERT INTO orders SELECT {id} WHERE NOT EXISTS (SELECT FROM gone)"
        )

    pair.reads(database)
    target = request.getfixturevalue("kafka") if into == "kafka" else new_end(into)
    (pair.writes_topic if into == "kafka" else pair.writes_tables)(target).follow()
    with database.writing(write, every=0.005):
        pair.uncompared("they changed during every look")
        if into == "kafka":
            producer = target.producer()
            producer.produce(pair.topic, key='{"id":50}')
            producer.flush()
        else:
            target.execute("DELETE FROM orders WHERE id = 50")
        assert pair.differences() == [("missing", "(id)=(50)")]
    assert "stalled" not in pair.daemon.states(pair.name)


@pytest.mark.usefixtures("orders")
def test_it_needs_only_the_right_to_read_and_leaves_no_trace(pair, database, new_end):
    target = new_end("postgres")
    pair.reads(database).writes_tables(target).follow(commit_interval="30s")
    database.execute(*CHANGES)
    history = pair.daemon.history(pair.name)
    pair.assert_agrees()
    assert pair.daemon.history(pair.name) == history

    pair.daemon.run("pause", pair.name)
    database.wait_until_free(f"sinkd_{pair.name}")
    database.execute("UPDATE orders SET n = 5 WHERE id = 2")
    reader = database.create_role("LOGIN IN ROLE pg_read_all_data")
    config = pair.daemon.config_file.read_text()
    pair.daemon.config_file.write_text(config.replace("//postgres@", f"//{reader}:{PASSWORD}@"))
    assert reader in pair.daemon.config_file.read_text()

    def traces():
        return database.slots(), target.rows("SELECT xmin::text, * FROM _sinkd_progress")

    before = traces()
    said = pair.daemon.run("verify", pair.name, status=1).stdout
    assert "different  public.orders  (id)=(2)      1  in n" in said
    assert "note: the job is paused" in said
    assert "read 4 records of the source and 4 of the destination. They differ: 1 different" in said
    assert traces() == before


def test_a_long_list_is_cut_and_a_terminal_gets_a_bar(pair, database):
    database.create_orders(rows=60_000)
    pair.reads(database).writes_files()
    pair.load(limits={"number_of_events": 1000}, state="EVENT_LIMIT_REACHED")

    *listed, rest, note = pair.verify("--limit", "2", status=1)
    assert [row["record"] for row in listed] == ["(id)=(1001)", "(id)=(1002)"]
    assert (rest["kind"], rest["record"], rest["count"]) == ("missing", None, 58_998)
    assert "has not finished" in note["detail"]

    screen, terminal = pty.openpty()
    with database.connect() as connection, connection.transaction():
        connection.execute("LOCK orders")
        command = pair.daemon.command("verify", pair.name)
        with subprocess.Popen(command, stderr=terminal) as process:
            assert b" records  0:0" in os.read(screen, 1000)
            process.kill()
    os.close(screen)
    os.close(terminal)

    pair.daemon.env["TMPDIR"] = "/nowhere"
    assert "temporary file in /nowhere" in pair.verify(status=1)[0]
    assert "Did you mean" in pair.daemon.run("verify", pair.name + "x", status=1).stderr
