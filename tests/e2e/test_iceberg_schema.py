"""Columns that change, in the source or in the Iceberg table."""

from decimal import Decimal

import pytest
from pyiceberg.schema import Schema
from pyiceberg.types import DateType, IntegerType, LongType, NestedField, StringType

from harness.iceberg import Where, in_both_catalogs, in_both_delete_modes


def edit_schema(table):
    return table.load().update_schema(allow_incompatible_changes=True)


@in_both_catalogs
@in_both_delete_modes
def test_an_added_column_is_null_in_older_rows(mirror, deletes):
    mirror.create_orders()
    mirror.start(into={"deletes": deletes})
    mirror.commit(
        "UPDATE orders SET n = 1 WHERE id < 3; ALTER TABLE orders ADD size int, ADD tags text[];"
        "UPDATE orders SET size = 7, tags = '{a,b}' WHERE id IN (2, 3)"
    )

    mirror.assert_mirrors()
    assert mirror.table.column("id", Where("size", "eq", 7)) == [2, 3]
    assert mirror.errors() == []


@in_both_catalogs
@in_both_delete_modes
def test_widened_columns_widen_the_table_and_old_rows_are_still_found(mirror, deletes):
    mirror.create(
        "id int PRIMARY KEY, weight float4, price numeric(5,2)",
        "SELECT i, i + 0.5, -i FROM generate_series(1, 10) i",
    )
    mirror.start(into={"deletes": deletes})
    mirror.commit(
        "ALTER TABLE orders ALTER id TYPE bigint, ALTER weight TYPE float8,"
        "ALTER price TYPE numeric(20,2)",
        "INSERT INTO orders VALUES (5000000000, 0.1, 123456789012345678.99)",
        "UPDATE orders SET weight = 0.2 WHERE id = 1; DELETE FROM orders WHERE id = 2",
    )

    mirror.assert_mirrors()
    assert mirror.table.types() == {"id": "long", "weight": "double", "price": "decimal(20, 2)"}
    assert mirror.table.column("id", Where("price", "eq", Decimal("-3.00"))) == [3]


@in_both_delete_modes
def test_a_constant_default_reaches_the_older_rows(mirror, deletes):
    mirror.create_orders()
    mirror.start(into={"deletes": deletes})
    mirror.commit(
        "DELETE FROM orders WHERE id = 1; ALTER TABLE orders ADD size int NOT NULL DEFAULT 5;"
        "UPDATE orders SET size = 7 WHERE id = 2"
    )

    mirror.assert_mirrors()


def test_a_default_that_the_log_does_not_show_stalls_until_a_new_copy(mirror, database):
    mirror.create_orders()
    mirror.start(into={"if_not_empty": "truncate"})
    database.execute("ALTER TABLE orders ADD serial serial", "DELETE FROM orders WHERE id = 1")
    assert "reset" in mirror.stall("serial")

    mirror.reset("--table", "public.orders")
    mirror.assert_mirrors()


def test_a_column_that_is_dropped_and_added_again_does_not_show_its_old_values(mirror):
    mirror.create_orders(2)
    mirror.start()
    mirror.commit(
        "ALTER TABLE orders DROP item, ADD item int", "UPDATE orders SET item = 7 WHERE id = 2"
    )

    assert mirror.table.column("item") == [None, 7]
    assert mirror.table.column("item_dropped_2") == ["item 1", None]


def test_a_column_that_gives_way_to_its_like_is_warned_of(mirror, daemon):
    mirror.create_orders()
    mirror.start()
    mirror.commit("ALTER TABLE orders DROP n, ADD n int")

    assert "reset" in daemon.wait_for_warning(mirror.name, "'n' was dropped and added again")


@pytest.mark.parametrize(
    ("columns", "change", "cause"),
    [
        ("id int, code char(3)", "ALTER TABLE orders ALTER code TYPE char(5)", "lacks a row"),
        (
            "id int PRIMARY KEY, code text",
            "ALTER TABLE orders ADD n int NOT NULL DEFAULT 7;"
            "ALTER TABLE orders ALTER n DROP DEFAULT; CLUSTER orders USING orders_pkey",
            "old rows",
        ),
    ],
)
def test_old_rows_that_have_changed_unseen_stall_until_a_new_copy(
    mirror, database, columns, change, cause
):
    mirror.create(columns, "VALUES (1, 'a'), (2, 'b')")
    mirror.start(into={"if_not_empty": "truncate"})
    database.execute(change, "UPDATE orders SET id = 3 WHERE id = 1")
    assert "reset" in mirror.stall(cause)

    mirror.reset("--table", "public.orders")
    mirror.assert_mirrors()


def test_with_no_snapshot_a_table_with_no_key_may_lack_rows(mirror):
    mirror.create("id int", "VALUES (1), (2)")
    mirror.start(snapshot=False)
    mirror.commit("UPDATE orders SET id = 3 WHERE id = 1")

    assert mirror.table.column("id") == [3]


def test_a_key_of_another_type_needs_a_new_copy(mirror, database, daemon):
    mirror.create("id int PRIMARY KEY, n int", "VALUES (1), (2)")
    mirror.start(into={"if_not_empty": "truncate"})
    database.execute("ALTER TABLE orders ALTER id TYPE text", "DELETE FROM orders WHERE id = '1'")
    mirror.stall("finds its rows by the column 'id'")
    edit_schema(mirror.table).rename_column("id", "old_id").make_column_optional("id").commit()
    mirror.assert_stays_stalled("finds its rows by the column 'id'")

    mirror.table.drop()
    mirror.reset("--table", "public.orders")
    mirror.assert_mirrors()


def test_a_renamed_column_keeps_its_values(mirror):
    mirror.create_orders()
    mirror.start()
    mirror.commit("ALTER TABLE orders RENAME item TO name", "UPDATE orders SET n = 1 WHERE id = 1")

    mirror.assert_mirrors()


def test_a_dropped_column_stays_and_gets_null(mirror):
    mirror.create_orders(2)
    mirror.start()
    mirror.commit("ALTER TABLE orders DROP item", "INSERT INTO orders VALUES (3)")

    assert mirror.table.column("item") == ["item 1", "item 2", None]


def test_a_column_added_while_sinkd_is_down_is_added_once(mirror, daemon, database):
    mirror.create_orders()
    mirror.start()
    daemon.kill()
    database.execute(
        "UPDATE orders SET n = 1 WHERE id = 1",
        "ALTER TABLE orders ADD size int; UPDATE orders SET size = 1 WHERE id = 2",
    )
    daemon.start()

    mirror.assert_mirrors()


def test_on_schema_change_stall_leaves_the_table_as_it_is(mirror, daemon, database):
    mirror.create_orders()
    mirror.start(on_schema_change="stall")
    database.execute("ALTER TABLE orders ADD size int; UPDATE orders SET size = 1 WHERE id = 2")

    daemon.wait_for(mirror.name, "stalled", error="size")
    assert list(mirror.table.types()) == ["id", "item", "n"]


@pytest.mark.parametrize(
    ("before", "after", "mended"),
    [("int", "text", StringType()), ("timestamp", "date", DateType())],
)
def test_a_type_that_the_table_cannot_take_stalls_until_the_table_is_mended(
    mirror, database, before, after, mended
):
    mirror.create(f"id int PRIMARY KEY, due {before}", "VALUES (1)")
    mirror.start()
    database.execute(
        f"ALTER TABLE orders ALTER due TYPE {after}", "INSERT INTO orders VALUES (2, '2026-01-02')"
    )
    assert "due" in mirror.stall()
    assert mirror.table.column("id") == [1]

    edit_schema(mirror.table).rename_column("due", "old_due").commit()
    mirror.catch_up()
    assert mirror.table.types()["due"] == str(mended)
    assert [str(value) for value in mirror.table.column("due")] == ["None", "2026-01-02"]


@in_both_catalogs
def test_a_strangers_required_column_stalls_until_it_is_optional(lines):
    lines.start()
    edit_schema(lines.table).add_column("owner", StringType(), required=True).commit()
    lines.log.write(3)
    assert "owner" in lines.stall()

    edit_schema(lines.table).make_column_optional("owner").commit()
    lines.assert_delivered()


@in_both_catalogs
def test_a_column_that_a_stranger_drops_stalls_until_it_is_back(lines):
    lines.start()
    edit_schema(lines.table).delete_column("host").commit()
    lines.log.write(3)
    assert "host" in lines.stall()

    edit_schema(lines.table).add_column("host", StringType()).commit()
    lines.assert_delivered()
    assert lines.table.column("host") == [None] * 3 + ["node-1"] * 3


def test_a_stranger_may_add_widen_and_reorder_columns(mirror):
    mirror.create_orders()
    mirror.start()
    with edit_schema(mirror.table) as edit:
        edit.add_column("note", StringType()).update_column("n", LongType()).move_first("item")
    mirror.commit("UPDATE orders SET n = 5 WHERE id = 1")

    assert mirror.table.rows()[0] == {"item": "item 1", "id": 1, "n": 5, "note": None}
    assert mirror.errors() == []
    mirror.table.assert_sound()


@in_both_catalogs
def test_a_table_that_someone_made_beforehand_is_filled_by_name(mirror):
    mirror.create_orders()
    mirror.table.create(
        Schema(
            NestedField(1, "n", LongType()),
            NestedField(2, "id", IntegerType(), required=True),
            NestedField(3, "item", StringType()),
        ),
        properties={"owner": "analytics"},
    )
    mirror.start()
    mirror.commit("DELETE FROM orders WHERE id = 1")

    mirror.assert_mirrors()
    assert mirror.table.load().properties["owner"] == "analytics"
