"""What a hint advises works, and harms nothing else."""

import pytest

from harness import Database, TableSink, eventually, operations

PARTITIONED = (
    "CREATE TABLE orders (id int PRIMARY KEY, n int) PARTITION BY RANGE (id)",
    "CREATE TABLE low (n int, id int NOT NULL)",
    "ALTER TABLE orders ATTACH PARTITION low FOR VALUES FROM (0) TO (100)",
)


def apply_and_reset(daemon, sink, config):
    daemon.configure(config)
    daemon.run("reload", "--no-check")
    daemon.run("reset", sink.name, "--yes")
    daemon.catch_up(sink.name)


def test_a_table_that_the_envelope_refuses_leaves_the_settings_free(daemon, database, table_sink):
    database.execute(
        "CREATE TABLE orders AS SELECT 1 AS id", "ALTER TABLE orders REPLICA IDENTITY FULL"
    )
    daemon.start(table_sink.config(envelope="upsert"))
    daemon.wait_for(table_sink.name, "stalled", error="key")
    assert (database.slots(), database.publications()) == ({}, [])

    daemon.configure(table_sink.config(key="id"))
    daemon.run("reload")
    assert operations(table_sink.assert_mirrors(daemon, key=["id"])) == "r"


def test_changes_that_wait_under_a_partitions_name_are_delivered(daemon, database, table_sink):
    database.execute(
        *PARTITIONED,
        "CREATE PUBLICATION theirs FOR ALL TABLES",
        f"SELECT pg_create_logical_replication_slot('{database.name}', 'pgoutput')",
        "INSERT INTO orders VALUES (1, 10), (2, 20)",
        "DELETE FROM orders WHERE id = 1",
        "ALTER PUBLICATION theirs SET (publish_via_partition_root = true)",
        "INSERT INTO orders VALUES (3, 30)",
    )
    table_sink.start(
        daemon,
        source={"slot": database.name, "publication": "theirs"},
        debezium={"name": "shop", "decimals": "string", "schemas": False},
        on_truncate="apply",
    )

    assert operations(table_sink.assert_mirrors(daemon)) == "ccdc"


def test_releasing_a_sink_that_never_ran_spares_the_slot_of_its_name(
    daemon, database, table_sink, orders
):
    database.execute(f"SELECT pg_create_logical_replication_slot('{table_sink.slot}', 'pgoutput')")
    daemon.start(table_sink.config())
    daemon.wait_for(table_sink.name, "stalled", error="no progress")
    daemon.configure(table_sink.config() | {"sinks": {}})
    daemon.run("reload")

    assert "release" not in daemon.run("status").stdout
    daemon.run("release", table_sink.name, "--yes")
    assert list(database.slots()) == [table_sink.slot]


def test_a_reset_under_another_prefix_drops_the_former_slot(daemon, database, table_sink, orders):
    table_sink.start(daemon)
    apply_and_reset(daemon, table_sink, table_sink.config(postgres={"id_prefix": "new-"}))

    assert list(database.slots()) == database.publications() == [f"new_{table_sink.name}"]


def test_a_reset_moves_the_slot_to_another_database(
    new_database, daemon, database, table_sink, orders
):
    table_sink.start(daemon)
    other = new_database()
    other.create_orders(rows=1)
    apply_and_reset(daemon, table_sink, table_sink.config(postgres={"url": other.url()}))

    assert (list(database.slots()), list(other.slots())) == ([], [table_sink.slot])


def test_from_now_holds_until_the_table_is_put_back(daemon, database, table_sink, orders):
    def select(*tables, status=0):
        daemon.configure(table_sink.config(source={"tables": list(tables)}))
        daemon.run("reload", status=status)
        daemon.catch_up(table_sink.name)

    database.create_orders("others", rows=0)
    table_sink.start(daemon, source={"tables": ["orders", "others"]})
    select("others")
    select("orders", "others", status=1)
    daemon.run("reset", table_sink.name, "--table", "orders", "--from-now", "--yes")
    select("orders", "others")
    database.execute("INSERT INTO orders VALUES (4)")

    assert operations(table_sink.assert_mirrors(daemon)) == "rrrc"


def test_a_copy_that_a_writer_holds_up_is_a_stall(daemon, database, table_sink, orders):
    with database.connect() as writer, writer.transaction():
        writer.execute("INSERT INTO orders VALUES (4)")
        daemon.start(table_sink.config(stall_after="2s"))
        daemon.wait_for(table_sink.name, "stalled", error=f"process {writer.info.backend_pid}")

    assert operations(table_sink.assert_mirrors(daemon)) == "rrrr"


def test_the_check_counts_a_slot_for_each_sink(new_postgres, kafka, daemon):
    database = Database(new_postgres(settings={"max_replication_slots": 2}))
    database.create_orders()
    sink = TableSink(database, kafka)
    daemon.configure(sink.config())
    daemon.run("check")
    daemon.configure(sink.config() | {"sinks": {"a": sink.definition(), "b": sink.definition()}})

    assert "sinkd needs 3" in daemon.run("check", status=1).stdout


def test_a_misspelt_override_fails_the_check_or_is_warned_of(daemon, table_sink, orders):
    overrides = {"orders": {"exclude_columns": "itme"}, "odrers": {"key": "id"}}
    daemon.configure(table_sink.config(source={"tables": "*"}, overrides=overrides))

    printed = daemon.run("check", status=1).stdout
    assert "has no column 'itme'" in printed
    assert "no captured table matches *.odrers" in printed


@pytest.mark.parametrize(
    ("statement", "warning"),
    [
        ("TRUNCATE low", "truncated"),
        (
            "CREATE TABLE high (LIKE orders); INSERT INTO high VALUES (150);"
            "ALTER TABLE orders ATTACH PARTITION high FOR VALUES FROM (100) TO (200)",
            "attached",
        ),
        (
            "ALTER PUBLICATION {0} SET (publish = 'insert'); DELETE FROM orders;"
            "ALTER PUBLICATION {0} SET (publish = 'insert, update, delete, truncate')",
            "publication was altered",
        ),
    ],
)
def test_a_warning_of_unsent_changes_lasts_until_the_table_is_reset(
    daemon, database, table_sink, statement, warning
):
    database.execute(*PARTITIONED, "INSERT INTO orders VALUES (1)")
    table_sink.start(daemon)
    database.execute(statement.format(table_sink.publication))
    daemon.catch_up(table_sink.name)
    daemon.wait_for_warning(table_sink.name, warning)

    sent = len(table_sink.events())
    daemon.run("reset", table_sink.name, "--table", "orders", "--yes")
    table_sink.assert_mirrors(daemon, skip=sent)
    eventually(lambda: not daemon.status(table_sink.name)["warnings"], "the warning to go")


def test_a_new_partition_and_a_truncate_of_the_whole_give_no_warning(daemon, database, table_sink):
    database.execute(*PARTITIONED, "INSERT INTO orders VALUES (1)")
    table_sink.start(daemon)
    for statement in (
        "CREATE TABLE high PARTITION OF orders FOR VALUES FROM (100) TO (200)",
        "TRUNCATE orders",
        "INSERT INTO orders VALUES (150)",
    ):
        database.execute(statement)
        daemon.catch_up(table_sink.name)
        assert daemon.status(table_sink.name)["warnings"] == []


def test_the_snapshot_has_a_last_row_though_the_last_table_is_empty(daemon, database, table_sink):
    database.create_orders("a", rows=3)
    database.create_orders("z", rows=0)
    table_sink.start(daemon, source={"tables": "*"})

    marks = [event["source"]["snapshot"] for event in table_sink.events()]
    assert marks == ["first", "true", "last"]
