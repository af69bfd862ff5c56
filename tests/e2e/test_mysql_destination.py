"""What is particular to MySQL as a destination. test_destination_contract.py has the rest."""

from pathlib import Path

import pytest

from harness import eventually
from harness.mysql import Schema


def test_keys_that_differ_only_in_case_accent_or_a_last_space_stay_apart(into_mysql, database):
    database.execute(
        "CREATE TABLE orders (id text PRIMARY KEY, n int)",
        "INSERT INTO orders VALUES ('a', 0), ('A', 0), ('a ', 0), ('á', 0)",
    )
    into_mysql.follow()
    into_mysql.change(
        "UPDATE orders SET n = 1 WHERE id = 'A'", "DELETE FROM orders WHERE id = 'a '"
    )

    into_mysql.assert_equal()


def test_a_table_that_takes_two_keys_for_one_loses_neither_silently(into_mysql, database, schema):
    schema.execute("CREATE TABLE orders (id varchar(9) COLLATE utf8mb4_general_ci PRIMARY KEY)")
    database.execute("CREATE TABLE orders (id text PRIMARY KEY); INSERT INTO orders VALUES ('a')")
    into_mysql.follow()
    database.execute("INSERT INTO orders VALUES ('A')")

    assert "Duplicate" in into_mysql.stall("orders")
    assert schema.column("SELECT id FROM orders") == ["a"]


@pytest.mark.parametrize(
    ("source", "value", "target"),
    [
        ("text", "'too long'", "varchar(3)"),
        ("text", "'abc  '", "varchar(3)"),
        ("text", "'😀'", "varchar(3) CHARACTER SET latin1"),
        ("text", "'x'", "int"),
        ("text", "'1.6'", "int"),
        ("text", "'2'", "enum('a', 'b')"),
        ("text", "'a '", "char(9)"),
        ("int8", "9007199254740993", "double"),
        ("int", "5", "year"),
        ("int", "300", "tinyint"),
        ("numeric", "1.5", "int"),
        ("numeric", "1.234", "decimal(5,2)"),
        ("float8", "'NaN'", "double"),
        ("timestamp", "'2026-01-01 00:00:00.5'", "datetime"),
        ("date", "'infinity'", "date"),
    ],
)
def test_a_value_that_would_be_cut_or_rounded_is_a_bad_record(
    into_mysql, database, schema, source, value, target
):
    schema.execute(f"CREATE TABLE orders (id int PRIMARY KEY, v {target})")
    database.execute(
        f"CREATE TABLE orders (id int PRIMARY KEY, v {source});"
        f"INSERT INTO orders VALUES (1, NULL), (2, {value}), (3, NULL)"
    )
    into_mysql.configure("load")

    assert "(id)=(2)" in into_mysql.load(state="FAILED")
    assert schema.column("SELECT id FROM orders") == [1]


def test_an_update_keeps_what_the_source_leaves_out_and_the_targets_own_columns(
    into_mysql, database, schema
):
    schema.execute("CREATE TABLE orders (id int PRIMARY KEY, body longtext, n int, ours int)")
    database.execute(
        "CREATE TABLE orders (id int PRIMARY KEY, body text, n int);"
        "ALTER TABLE orders ALTER body SET STORAGE EXTERNAL;"
        "INSERT INTO orders VALUES (1, repeat('x', 9000), 0)"
    )
    into_mysql.follow()
    schema.execute("UPDATE orders SET ours = 5")
    into_mysql.change("UPDATE orders SET n = 1", "UPDATE orders SET id = 2")

    assert schema.rows("SELECT * FROM orders") == [{"id": 2, "body": "x" * 9000, "n": 1, "ours": 5}]


def test_rows_may_swap_their_unique_values_within_one_batch(within_mysql, schema):
    schema.execute(
        "CREATE TABLE orders (id int PRIMARY KEY, code int UNIQUE)",
        "INSERT INTO orders VALUES (1, 1), (2, 2)",
    )
    within_mysql.follow()
    steps = ((1, 9), (2, 1), (1, 2))
    within_mysql.change(
        "BEGIN", *(f"UPDATE orders SET code = {b} WHERE id = {a}" for a, b in steps), "COMMIT"
    )

    within_mysql.assert_equal()


@pytest.mark.parametrize(
    ("mode", "items"),
    [("truncate", ["item 1"]), ("upsert", ["item 1", "ours"]), ("fail", None), ("append", None)],
)
def test_a_target_that_has_rows(within_mysql, schema, mode, items):
    schema.create_orders(rows=1)
    within_mysql.target.create_orders(rows=2)
    within_mysql.target.execute("UPDATE orders SET item = 'ours'")
    within_mysql.configure("load", into={"if_not_empty": mode})

    told = within_mysql.load(state="FINISHED" if items else "FAILED")
    assert items or ("not empty" if mode == "fail" else "Duplicate") in told
    assert within_mysql.target.column("SELECT item FROM orders ORDER BY id") == (
        items or ["ours"] * 2
    )


def test_a_query_with_no_key_replaces_the_rows_in_one_commit(within_mysql, schema):
    schema.create_orders()
    within_mysql.target.execute("CREATE TABLE q (id tinyint)", "INSERT INTO q VALUES (9)")
    keys = {"into": {"if_not_empty": "truncate"}}
    within_mysql.configure(
        "load", source={"query": "SELECT id * 60 id FROM orders", "name": "q"}, **keys
    )
    within_mysql.load(state="FAILED")
    assert within_mysql.target.column("SELECT id FROM q") == [9]

    within_mysql.configure("load", source={"query": "SELECT id FROM orders", "name": "q"}, **keys)
    within_mysql.load()
    assert within_mysql.target.column("SELECT id FROM q ORDER BY id") == [1, 2, 3]


@pytest.mark.parametrize("recreated", [False, True])
def test_a_target_that_is_dropped_stalls_until_it_is_reset(within_mysql, schema, recreated):
    schema.create_orders()
    within_mysql.follow()
    again = [f"CREATE TABLE orders LIKE {schema.name}.orders"] * recreated
    within_mysql.target.execute("DROP TABLE orders", *again)
    schema.execute("UPDATE orders SET n = 1 WHERE id = 1")
    assert "sinkd reset" in within_mysql.stall("dropped, emptied or recreated")

    within_mysql.reset("--table", f"{schema.name}.orders")
    within_mysql.catch_up()
    within_mysql.assert_equal()


def test_check_refuses_a_table_without_transactions_and_a_copy_into_itself(within_mysql, schema):
    schema.create_orders()
    within_mysql.target.create_orders(rows=0, options="ENGINE = MyISAM")
    within_mysql.configure()
    assert "ENGINE = InnoDB" in within_mysql.check(status=1)

    within_mysql.target = schema
    within_mysql.configure()
    assert "into itself" in within_mysql.check(status=1)


def test_a_table_that_the_job_made_follows_the_sources_rules(within_mysql, schema):
    schema.execute(
        "CREATE TABLE orders (id int PRIMARY KEY, code int UNIQUE, t text CHARACTER SET latin1,"
        " mood enum('😀', 'b'))",
        "INSERT INTO orders VALUES (1, 1, '', '😀')",
    )
    within_mysql.follow()
    schema.execute(
        "ALTER TABLE orders DROP INDEX code, MODIFY t text CHARACTER SET utf8mb4",
        "INSERT INTO orders VALUES (2, 1, '😀', 'b')",
    )
    eventually(lambda: within_mysql.target.value("SELECT count(*) FROM orders") == 2)

    within_mysql.assert_equal()


def test_names_stay_names(within_mysql, schema):
    table = "`a ``b'; -- é`"
    schema.execute(
        f"CREATE TABLE {table} (`se``lect` int PRIMARY KEY, `{{0}} \\` text)",
        f"INSERT INTO {table} VALUES (1, 'it''s \\\\ \\0')",
    )
    within_mysql.follow()
    within_mysql.change(f"TRUNCATE {table}", f"INSERT INTO {table} VALUES (2, '\\\\'''), (3, '')")

    within_mysql.assert_equal(table)


def test_a_crash_of_the_target_loses_and_repeats_nothing(within_mysql, schema, new_mysql):
    target = within_mysql.target = Schema(new_mysql())
    schema.create_orders(rows=0)
    within_mysql.follow(envelope="append")
    numbers = iter(range(10**6))

    def count():
        return target.value("SELECT count(*) FROM orders")

    with schema.writing(
        lambda it: it.rows("INSERT INTO orders (id) VALUES (%s)", next(numbers)), every=0.002
    ):
        eventually(count)
        target.server.restart()
        before = count()
        eventually(lambda: count() > before)
    within_mysql.catch_up()

    query = "SELECT id FROM orders ORDER BY id"
    assert target.column(query) == schema.column(query)


def test_release_removes_the_progress_and_a_newer_layout_is_refused(within_mysql, schema):
    schema.create_orders()
    within_mysql.configure("load")
    within_mysql.load()
    set_version = "UPDATE _sinkd_progress SET value = '{}' WHERE `key` = '_format'".format
    within_mysql.target.execute(set_version(2))
    assert "format version 2" in within_mysql.check(status=1)

    within_mysql.target.execute(set_version(1))
    within_mysql.daemon.start()
    within_mysql.daemon.run("release", within_mysql.name, "--yes")
    assert within_mysql.target.rows("SELECT * FROM _sinkd_progress") == []


@pytest.mark.usefixtures("orders")
def test_the_progress_table_s_format_version_1_opens(into_mysql, schema):
    fixture = Path(__file__).with_name("mysql-progress-table-v1.sql").read_text()
    schema.execute(*fixture.split(";\n")[:-1])
    into_mysql.name = "released"
    into_mysql.configure("load")
    assert f"from 'shop.copied' to '{schema.name}.{{table}}'" in into_mysql.check(status=1)
