"""A database's tables into Iceberg: upserts, changelogs, many tables, and loads."""

import shutil

import pytest

from harness import eventually, hints
from harness.iceberg import Where, in_both_catalogs, in_both_delete_modes, in_every_lake, in_lakes
from harness.iceberg_sink import NEVER_QUIET
from harness.job import as_streams
from harness.workload import SHAPES, Workload

EVERY_KIND_OF_CHANGE = (
    "INSERT INTO orders VALUES (101, 'new');"
    "UPDATE orders SET item = 'changed' WHERE id = 2;"
    "UPDATE orders SET id = 103 WHERE id = 3;"
    "DELETE FROM orders WHERE id = 4"
)


@in_every_lake
@in_both_delete_modes
def test_an_upsert_table_mirrors_its_source(mirror, deletes):
    mirror.create_orders(100)
    mirror.start(into={"deletes": deletes}, **NEVER_QUIET)
    mirror.commit(EVERY_KIND_OF_CHANGE)
    mirror.commit("UPDATE orders SET n = n + 1 WHERE id IN (2, 5, 101)")

    mirror.assert_mirrors()
    assert mirror.table.column("item", Where("id", "eq", 2)) == ["changed"]
    assert mirror.table.rows(Where("id", "eq", 4)) == []
    assert bool(mirror.table.delete_files()) == (deletes == "position")


def test_only_the_key_is_required(mirror):
    mirror.create("id int PRIMARY KEY, item text NOT NULL, n int")
    mirror.start()

    columns = [(field.name, field.required) for field in mirror.table.load().schema().fields]
    assert columns == [("id", True), ("item", False), ("n", False)]


@in_both_delete_modes
def test_of_many_changes_to_a_key_in_one_commit_the_last_holds(mirror, deletes):
    mirror.create_orders()
    mirror.start(into={"deletes": deletes}, commit_interval="1h")
    mirror.commit(
        *["UPDATE orders SET n = n + 1 WHERE id = 1"] * 3,
        "INSERT INTO orders VALUES (11); DELETE FROM orders WHERE id = 11",
        "DELETE FROM orders WHERE id = 2; INSERT INTO orders VALUES (2, 'again')",
        "UPDATE orders SET id = 0 WHERE id = 3; UPDATE orders SET id = 3 WHERE id = 4;"
        "UPDATE orders SET id = 4 WHERE id = 0",
    )

    mirror.assert_mirrors()


@pytest.mark.parametrize("shape", SHAPES)
def test_rows_are_found_by_every_shape_of_key(mirror, database, shape):
    workload = Workload(database, "orders", SHAPES[shape], rows=300, width=10)
    mirror.start()
    with database.connect() as connection:
        for _ in range(3):
            for _ in range(20):
                workload.step(connection)
            mirror.catch_up()

    mirror.assert_mirrors()


@in_both_delete_modes
def test_a_table_with_no_key_loses_just_one_of_two_equal_rows(mirror, deletes):
    mirror.create("item text, n int", "VALUES ('a', 1), ('a', 1), ('a', 1), (NULL, 2), ('', 2)")
    mirror.start(into={"deletes": deletes})
    one_a = "ctid = (SELECT min(ctid) FROM orders WHERE item = 'a' AND n = 1)"
    mirror.commit(f"DELETE FROM orders WHERE {one_a}", "DELETE FROM orders WHERE item IS NULL")
    mirror.commit("INSERT INTO orders VALUES ('a', 1)", f"UPDATE orders SET n = 5 WHERE {one_a}")

    mirror.assert_mirrors()


def test_another_key_than_the_primary_one_can_be_chosen(mirror):
    mirror.create("id int PRIMARY KEY, item text NOT NULL UNIQUE", "VALUES (1, 'a'), (2, 'b')")
    mirror.start(key=["item"])
    mirror.commit(
        "UPDATE orders SET id = 3 WHERE id = 1; UPDATE orders SET item = 'c' WHERE id = 2"
    )

    mirror.assert_mirrors()


@pytest.mark.parametrize("timing", ["DEFERRABLE", "NOT DEFERRABLE"])
def test_check_warns_of_a_key_that_rows_could_share(mirror, daemon, timing):
    mirror.create(f"id int PRIMARY KEY {timing}")
    daemon.configure(mirror.config(key="id"))

    assert ("become one" in mirror.check(status=0)) == (timing == "DEFERRABLE")


def test_a_table_whose_values_are_never_left_out_needs_no_replica_identity(mirror, database):
    database.execute("CREATE TABLE orders AS SELECT generate_series(1, 10) id, 0 n")
    database.execute("ALTER TABLE orders ADD PRIMARY KEY (id)")
    mirror.start(into={"partition_by": ["n"]})
    mirror.commit("UPDATE orders SET n = 1 WHERE id < 3; DELETE FROM orders WHERE id = 5")

    mirror.assert_mirrors()


def test_a_table_that_may_leave_values_out_is_refused_until_it_is_altered(
    mirror, daemon, database, orders
):
    mirror.launch()
    status = daemon.wait_for(mirror.name, "stalled")
    assert "REPLICA IDENTITY FULL" in hints(status)
    assert "REPLICA IDENTITY FULL" in mirror.check(status=1)

    database.execute("ALTER TABLE orders REPLICA IDENTITY FULL")
    mirror.assert_mirrors()


def test_a_large_value_that_an_update_does_not_touch_stays(mirror, database):
    mirror.create_orders()
    database.execute("ALTER TABLE orders ALTER item SET STORAGE EXTERNAL")
    mirror.start()
    mirror.commit("UPDATE orders SET item = repeat('x', 100000) WHERE id = 1")
    mirror.commit("UPDATE orders SET n = 1")

    mirror.assert_mirrors()


@in_both_delete_modes
def test_a_truncate_empties_the_table_between_the_changes_around_it(mirror, deletes):
    mirror.create_orders()
    mirror.start(into={"deletes": deletes})
    mirror.commit("DELETE FROM orders WHERE id = 1")
    mirror.commit("INSERT INTO orders VALUES (11); TRUNCATE orders; INSERT INTO orders VALUES (2)")
    mirror.assert_mirrors()

    mirror.commit("TRUNCATE orders")
    assert mirror.table.rows() == []
    assert mirror.table.data_files() == mirror.table.delete_files() == []


def test_after_an_ignored_truncate_a_key_still_has_one_row(mirror):
    mirror.create_orders(2)
    mirror.start(on_truncate="ignore")
    mirror.commit("TRUNCATE orders; INSERT INTO orders VALUES (2, 'again')")

    assert mirror.table.column("item") == ["item 1", "again"]


@in_lakes("embedded", "s3")
def test_a_changelog_has_a_row_for_each_change(mirror):
    mirror.create_orders(4)
    mirror.start(envelope="append", **NEVER_QUIET)
    mirror.commit(EVERY_KIND_OF_CHANGE, "TRUNCATE orders")

    changes = sorted((row["_op"], row["id"] or 0) for row in mirror.table.rows())
    copied = [("r", n) for n in range(1, 5)]
    assert changes == [("c", 101), ("c", 103), ("d", 3), ("d", 4), *copied, ("t", 0), ("u", 2)]
    assert set(mirror.table.operations()) == {"append"}
    mirror.table.assert_sound()


@pytest.mark.parametrize("running", [True, False], ids=["while it runs", "while it is down"])
def test_the_key_index_can_be_deleted(mirror, daemon, running):
    mirror.create_orders(100)
    mirror.start()
    mirror.commit("UPDATE orders SET n = 1 WHERE id < 5")
    if not running:
        daemon.kill()
    shutil.rmtree(daemon.state_dir / "cache")
    if not running:
        daemon.start()
    mirror.commit(EVERY_KIND_OF_CHANGE)

    mirror.assert_mirrors()
    assert mirror.errors() == []


@in_both_catalogs
def test_one_sink_fills_many_tables_and_picks_up_new_ones(mirror, lake):
    for name in ("a", "b", "empty"):
        mirror.create_orders(0 if name == "empty" else 10, name=name)
    mirror.start(**mirror.every_table(), stall_after="6s")
    mirror.commit("DELETE FROM a WHERE id = 1; UPDATE b SET n = 1 WHERE id = 2")
    mirror.create_orders(name="late")
    eventually(lambda: "late" in lake.names_in(lake.namespace), "the new table", interval=0.2)

    mirror.assert_mirrors("a", "b", "empty", "late")


def test_an_override_names_and_partitions_its_table(mirror, lake):
    for name in ("a", "b"):
        mirror.create_orders(name=name)
    renamed = lake.table("renamed")
    overrides = {"public.b": {"table": renamed.name, "partition_by": ["truncate(5, id)"]}}
    mirror.start(**mirror.every_table(), overrides=overrides)

    assert lake.names_in(lake.namespace) == ["a", "renamed"]
    assert (len(lake.table("a").data_files()), len(renamed.data_files())) == (1, 3)


def test_two_tables_may_not_share_a_target(mirror, database):
    database.execute("CREATE SCHEMA archive")
    for name in ("public.orders", "archive.orders"):
        mirror.create_orders(name=name)
    keys = mirror.every_table() | {"source": {"connection": "db", "tables": ["*.orders"]}}
    mirror.launch(**keys)

    report = mirror.stall()
    assert "public.orders" in report and "archive.orders" in report


def test_a_table_that_is_reset_is_the_only_one_copied_again(mirror, lake):
    for name in ("a", "b"):
        mirror.create_orders(name=name)
    mirror.start(**mirror.every_table(if_not_empty="truncate"))
    before = {name: lake.table(name).data_files()[0].file_path for name in "ab"}
    mirror.reset("--table", "public.a")

    mirror.assert_mirrors("a", "b")
    kept = [name for name in "ab" if lake.table(name).data_files()[0].file_path == before[name]]
    assert kept == ["b"]


@in_every_lake
def test_a_load_copies_many_tables_with_no_daemon(mirror, database):
    database.create_orders("a", rows=5000)
    database.create_orders("empty", rows=0)

    assert mirror.run_as_load(**mirror.every_table())["state"] == "FINISHED"
    mirror.assert_tables_are_equal("a", "empty")


def test_a_load_that_runs_again_replaces_the_rows_only_if_told_to(mirror, database, orders):
    assert mirror.run_as_load()["state"] == "FINISHED"
    database.execute("DELETE FROM orders WHERE id = 1")

    refused = mirror.run_as_load()
    assert refused["state"] == "FAILED" and "if_not_empty" in hints(refused)
    assert mirror.run_as_load(into={"if_not_empty": "truncate"})["state"] == "FINISHED"
    mirror.assert_tables_are_equal()


def test_a_load_takes_a_query(mirror, orders):
    query = {"connection": "db", "query": "SELECT count(*) AS orders FROM orders", "name": "total"}

    assert mirror.run_as_load(source=query)["state"] == "FINISHED"
    assert mirror.table.rows() == [{"orders": 3}]


def test_a_stream_follows_changes_until_it_is_finished(mirror, daemon, database):
    mirror.create_orders()
    daemon.start(as_streams(mirror.config(commit_interval="1h"), "cdc"))
    daemon.run("stream", "start", mirror.name)
    mirror.catch_up()
    database.execute(EVERY_KIND_OF_CHANGE)
    (status,) = daemon.rows("stream", "finish", mirror.name)

    assert status["state"] == "FINISHED"
    mirror.assert_tables_are_equal()
