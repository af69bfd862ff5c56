"""`mode: load` from PostgreSQL's tables."""

import random
from collections import Counter

import pytest

from harness import Database, assert_same_rows, eventually, operations
from harness.job import as_streams, run_stream
from harness.load import Load


def table_rows(database, table):
    return database.column(f"SELECT to_jsonb(t.*) FROM {table} t")


def test_a_role_that_may_only_read_loads_from_a_standby_with_no_logical_log(
    daemon, kafka, new_postgres
):
    server = new_postgres(settings={"wal_level": "replica", "max_replication_slots": 0})
    database = Database(server)
    database.create_orders()
    role = database.create_role("LOGIN")
    database.execute(
        f"ALTER TABLE orders REPLICA IDENTITY NOTHING; GRANT SELECT (id, item) ON orders TO {role}"
    )
    server.stop()
    (server.data / "standby.signal").touch()
    server.start()
    load = Load(daemon, database, kafka)
    load.configure({"table": "orders", "exclude_columns": ["n"]}, user=role)

    daemon.run("check")

    assert load.finish() == [{"id": n, "item": f"item {n}"} for n in (1, 2, 3)]
    assert database.value("SELECT pg_is_in_recovery()")


def test_a_glob_takes_every_kind_of_table_and_a_name_takes_a_view(load, database):
    database.execute("""
        CREATE TABLE plain (a int PRIMARY KEY, twice int GENERATED ALWAYS AS (a * 2) STORED);
        CREATE UNLOGGED TABLE unlogged (b int);
        CREATE TABLE parted (c int) PARTITION BY LIST (c);
        CREATE TABLE part PARTITION OF parted DEFAULT;
        CREATE TABLE skipped AS SELECT 0 AS skipped;
        CREATE TABLE without_rows (id int);
        INSERT INTO plain VALUES (1); INSERT INTO unlogged VALUES (2);
        INSERT INTO parted VALUES (3);
        CREATE FUNCTION four() RETURNS int LANGUAGE sql AS 'SELECT a + 3 FROM plain';
        CREATE VIEW named AS SELECT four() AS d;
        CREATE VIEW unnamed AS SELECT 0 AS unnamed;
        CREATE MATERIALIZED VIEW stored AS SELECT 5 AS e""")
    load.configure({"tables": ["public.*", "named", "stored"], "exclude": ["skipped"]})

    assert_same_rows(load.finish(), [{"a": 1, "twice": 2}, {"b": 2}, {"c": 3}, {"d": 4}, {"e": 5}])
    assert database.slots() == {} and database.publications() == []


def test_into_a_topic_a_load_is_by_default_a_debezium_snapshot(daemon, table_sink, orders):
    daemon.configure(as_streams(table_sink.config(), "load"))

    assert run_stream(daemon, table_sink.name)["events"] == 3

    events = table_sink.events()
    assert operations(events) == "rrr"
    assert [event["source"]["snapshot"] for event in events] == ["first", "true", "last"]


def test_all_tables_show_one_moment_and_parents_come_first(load, database):
    database.execute("""
        CREATE TABLE parent (id serial PRIMARY KEY);
        CREATE TABLE child (parent int PRIMARY KEY REFERENCES parent);
        INSERT INTO parent SELECT FROM generate_series(1, 10000);
        INSERT INTO child SELECT id FROM parent""")
    load.configure({"tables": ["*"]})
    add_both = (
        "WITH p AS (INSERT INTO parent DEFAULT VALUES RETURNING id) INSERT INTO child TABLE p"
    )

    with database.writing(lambda connection: connection.execute(add_both), every=0.001):
        eventually(lambda: database.value("SELECT count(*) FROM parent") > 10000, "a write")
        rows = load.finish()

    ids = [row["id"] for row in rows[: len(rows) // 2]]
    assert len(ids) > 10000
    assert rows[len(ids) :] == [{"parent": each} for each in ids]


def test_a_table_that_is_refilled_as_the_load_begins_is_not_taken_for_empty(load, database, orders):
    load.configure({"table": "orders"}, autostart=True)
    with database.connect() as connection, connection.transaction():
        connection.execute("TRUNCATE orders; INSERT INTO orders VALUES (7, 'new', 0)")
        load.daemon.start()
        eventually(lambda: database.rows("SELECT FROM pg_locks WHERE NOT granted"), "a lock wait")

    load.daemon.run("wait", load.name, "--for", "FINISHED")

    assert load.rows() == [{"id": 7, "item": "new", "n": 0}]


def test_each_run_stops_at_its_exact_limit_and_the_next_goes_on(load, database):
    database.execute("""
        CREATE TABLE a_keyed (region text, id int, PRIMARY KEY (region, id) DEFERRABLE);
        INSERT INTO a_keyed VALUES ('', 2), ('', 1), (E'it''s\\t\\\\', 1), ('é', 1), ('é', 2);
        CREATE TABLE b_keyless AS SELECT n % 2 AS n FROM generate_series(1, 7) n;
        CREATE TABLE c_empty (id int)""")
    load.configure({"tables": ["*"]}, limits={"number_of_events": 4})

    for total in (4, 8):
        assert load.run()["state"] == "EVENT_LIMIT_REACHED"
        assert len(load.rows()) == total

    expected = table_rows(database, "a_keyed") + table_rows(database, "b_keyless")
    assert_same_rows(load.finish(), expected)


def test_kill_9_at_random_moments_loses_and_repeats_no_row(load, database):
    database.create_orders(rows=60_000)
    database.execute(
        "CREATE TABLE repeats AS SELECT n % 9000 AS r FROM generate_series(1, 40000) n"
    )
    load.configure({"tables": ["*"]}, autostart=True, commit_interval="20ms")
    moments = sorted(random.sample(range(1, 90_000), 4))
    print("killed at the offsets", moments)

    for moment in moments:
        load.daemon.start()
        eventually(lambda at=moment: load.sink.written() >= at, "more rows", interval=0.005)
        load.daemon.kill()
    load.daemon.start()
    load.daemon.run("wait", load.name, "--for", "FINISHED")

    rows = load.rows()
    assert [row["id"] for row in rows[:60_000]] == list(range(1, 60_001))
    assert Counter(row["r"] for row in rows[60_000:]) == Counter(database.column("TABLE repeats"))


def test_a_load_rides_out_a_lost_connection(load, database):
    database.execute("""
        CREATE VIEW slow AS SELECT n AS id, repeat('x', 1000) AS filler,
          (CASE n WHEN 500 THEN pg_advisory_xact_lock_shared(1) END)::text AS waited
        FROM generate_series(1, 600) n""")
    load.configure({"table": "slow"}, key=["id"], autostart=True)
    waiting = "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted"
    with database.connect() as connection:
        connection.execute("SELECT pg_advisory_lock(1)")
        load.daemon.start()
        eventually(lambda: database.rows(waiting), "the load to be cut off")

    load.daemon.run("wait", load.name, "--for", "FINISHED")

    assert [row["id"] for row in load.rows()] == list(range(1, 601))


@pytest.mark.parametrize(
    ("change", "error"),
    [
        (
            "DROP TABLE orders; CREATE TABLE orders AS SELECT 1 AS id",
            "public.orders was dropped and recreated",
        ),
        ("ALTER TABLE orders ALTER id TYPE text", "the columns that order its rows have changed"),
        ("ALTER TABLE orders RENAME TO others", "partly loaded, and was dropped or renamed"),
    ],
)
def test_a_table_that_is_no_longer_the_same_is_not_resumed(load, database, orders, change, error):
    load.configure({"tables": ["o*"]}, limits={"number_of_events": 2})
    load.run()
    database.execute(change)

    failure = load.failure()

    assert error in failure and "--fresh" in failure
    assert len(load.rows()) == 2


def test_another_database_is_not_resumed_until_the_load_begins_afresh(
    load, database, orders, new_database
):
    load.configure({"table": "orders"}, limits={"number_of_events": 2})
    load.run()
    load.sink.database = new_database(options=f"TEMPLATE {database.name}")
    load.configure({"table": "orders"})

    assert "another cluster or database" in load.failure()
    assert [row["id"] for row in load.finish("--fresh")] == [1, 2, 1, 2, 3]


@pytest.mark.parametrize(
    ("source", "setup", "error"),
    [
        ({"table": "order"}, "", "Did you mean public.orders?"),
        ({"tables": ["orders", "shop.*"]}, "", "no table matches shop.*"),
        ({"tables": ["*"], "exclude": ["*"]}, "", "no table is left to load"),
        ({"table": "orders", "columns": ["itme"]}, "", "Did you mean 'item'?"),
        ({"tables": ["*"]}, "CREATE TABLE bare ()", "public.bare has no columns"),
        ({"table": "orders"}, "REVOKE ALL ON orders FROM PUBLIC", "GRANT SELECT ON"),
        ({"table": "orders"}, "ALTER TABLE orders ENABLE ROW LEVEL SECURITY", "row security"),
    ],
)
def test_what_cannot_be_read_whole_fails_at_once_and_in_check(
    load, database, orders, source, setup, error
):
    database.execute(f"GRANT SELECT ON orders TO PUBLIC; {setup}")
    load.configure(source, user=database.create_role("LOGIN"))

    assert error in load.daemon.run("check", status=1).stdout
    assert error in load.failure()


@pytest.mark.parametrize(
    ("mode", "source", "error"),
    [
        ("load", {"table": "t", "slot": "s", "publication": "p"}, "does not apply to a load"),
        ("cdc", {"query": "SELECT 1", "name": "q"}, "applies only to a load"),
        ("load", {"query": "SELECT 1"}, "from.name: is missing"),
        ("load", {"query": " ; ", "name": "q"}, "this is not a query"),
        ("load", {"query": "SELECT 1", "name": "q", "table": "t"}, "cannot go together"),
        ("load", {"table": "t", "name": "q"}, "applies only to a `query`"),
    ],
)
def test_keys_that_do_not_fit_the_mode_are_refused(daemon, table_sink, mode, source, error):
    config = as_streams(table_sink.config(), mode)
    config["streams"][table_sink.name]["from"] = {"connection": "postgres", **source}
    daemon.configure(config)

    assert error in daemon.run("check", "--offline", status=78).stderr
