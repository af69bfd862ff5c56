"""A copy is a database that the application can use."""

import random
import time
from collections.abc import Callable

import pytest

import every_type
import shop
from harness import Daemon, Database
from harness.copy import Copy, contents, schema_of
from testbed import PostgresServer

INDEXES = "SELECT indexname FROM pg_indexes WHERE tablename = %s ORDER BY 1"
FOREIGN_KEYS = "SELECT count(*) FROM pg_constraint WHERE contype = 'f' AND conparentid = 0"
LOCAL_TABLES = ["regions", "customers", "accounts", "orders", "items", "payments"]


def owner_of(database: Database) -> str:
    """A role that may create in the database, but is no superuser."""
    role = database.create_role("LOGIN")
    database.execute(f"ALTER DATABASE {database.name} OWNER TO {role}")
    return role


def test_a_cutover_between_two_servers_leaves_equal_databases_despite_crashes(
    daemon: Daemon, database: Database, new_postgres: Callable[..., PostgresServer]
) -> None:
    copy = Copy(daemon, database, Database(new_postgres()))
    database.execute(shop.SCHEMA)
    copy.configure("cdc", shop.TABLES, autostart=True, commit_interval="10ms")
    with database.writing(shop.step, every=0.002):
        for crash in range(8):
            daemon.start()
            time.sleep(random.uniform(0.1, 0.6))
            if crash == 5:
                copy.catch_up()
                copy.target.server.kill()
                copy.target.server.start()
            daemon.kill()
        daemon.start()
        copy.catch_up()
        assert copy.target.column(INDEXES, "orders") == ["orders_open", "orders_pkey"]
        assert copy.target.value(FOREIGN_KEYS) == 0
    copy.stream("finish")

    copy.assert_equal()
    copy.assert_same_schema()
    for statement in (
        "INSERT INTO orders (customer) VALUES (100) RETURNING id",
        "INSERT INTO customers (email) VALUES ('new@x.org') RETURNING id",
        "INSERT INTO invoices DEFAULT VALUES RETURNING number",
        "SELECT nextval('tickets')",
    ):
        assert copy.target.value(statement) == database.value(statement)


@pytest.mark.parametrize("superuser", [True, False])
def test_a_finished_stream_can_go_on_and_can_start_afresh(copy: Copy, superuser: bool) -> None:
    copy.source.execute(shop.SCHEMA)
    user = "postgres" if superuser else owner_of(copy.target)
    copy.follow("cdc", shop.TABLES, user=user, into={"if_not_empty": "truncate"})
    copy.stream("finish")
    for options in ([], ["--fresh"]):
        copy.stream("start", *options)
        with copy.source.writing(shop.step, every=0.002):
            copy.catch_up()
            copy.change("TRUNCATE items", "UPDATE regions SET code = code WHERE code = 'eu'")
        copy.stream("finish")
        copy.assert_equal()
        assert copy.target.value(FOREIGN_KEYS) == copy.source.value(FOREIGN_KEYS)


def test_a_load_brings_the_schema_and_can_be_repeated(copy: Copy) -> None:
    copy.source.execute(shop.SCHEMA)
    copy.configure("load", shop.TABLES, into={"if_not_empty": "truncate"})
    assert "left behind" not in copy.check()
    for _ in range(2):
        copy.load()
        copy.assert_equal()
        copy.assert_same_schema()


def test_a_large_table_gets_its_key_at_the_end_of_its_load(copy: Copy) -> None:
    copy.source.execute(
        "CREATE TABLE large (id int PRIMARY KEY, body text) WITH (fillfactor = 10);"
        "INSERT INTO large SELECT i, repeat('x', 500) FROM generate_series(1, 9000) i"
    )
    copy.source.create_orders("a_small")
    copy.configure("load", limits={"number_of_events": 5000})
    keys = "SELECT conname FROM pg_constraint WHERE conname IN ('a_small_pkey', 'large_pkey')"

    copy.daemon.run("stream", "run", copy.name)
    assert copy.target.column(keys) == ["a_small_pkey"]
    copy.load()
    copy.assert_equal()
    copy.assert_same_schema()


def test_tables_that_were_there_with_their_foreign_keys_are_followed(copy: Copy) -> None:
    copy.source.execute(shop.SCHEMA)
    copy.target.execute(shop.SCHEMA)
    copy.target.execute('ALTER TABLE "Odd ""name"".x" DROP CONSTRAINT from_now_on')
    before = schema_of(copy.target)
    with copy.source.writing(shop.step, every=0.002):
        copy.follow("cdc", shop.TABLES, into={"if_not_empty": "truncate"})
    copy.source.execute("TRUNCATE products CASCADE", "SELECT nextval('orders_id_seq')")
    copy.stream("finish")
    copy.assert_equal()
    assert schema_of(copy.target) == before
    next_order = "SELECT nextval('orders_id_seq')"
    assert copy.target.value(next_order) == copy.source.value(next_order)


def test_renamed_targets_in_the_same_database_get_names_of_their_own(copy: Copy) -> None:
    copy.target = database = copy.source
    database.execute(shop.SCHEMA, "CREATE TABLE c_orders_pkey ()")
    copy.configure("load", LOCAL_TABLES, into={"table": "c_{table}"})
    copy.load()
    for table in LOCAL_TABLES:
        assert contents(database, f"c_{table}") == contents(database, table)
        assert len(database.column(INDEXES, f"c_{table}")) == len(database.column(INDEXES, table))
    assert database.value("INSERT INTO c_orders (customer) VALUES (100) RETURNING id") == 5001
    assert database.value("SELECT last_value FROM orders_id_seq") == 5000
    referenced = "SELECT confrelid::regclass::text FROM pg_constraint WHERE contype = 'f'"
    assert database.column(f"{referenced} AND conrelid = 'c_items'::regclass") == ["c_orders"]


def test_every_type_arrives_unchanged_by_copy_insert_update_and_delete(copy: Copy) -> None:
    keyless = "CREATE TABLE keyless (LIKE keyed); ALTER TABLE keyless REPLICA IDENTITY FULL"
    copy.source.execute(every_type.SET_UP, every_type.create("keyed"), keyless)
    tables = ("keyed", "keyless")
    copy.source.execute(*(every_type.fill(table, 0) for table in tables))
    copy.follow("cdc")
    copy.change(*(every_type.fill(table, first) for table in tables for first in (100, 200)))
    copy.change(*(f"UPDATE {table} SET int2 = 1 WHERE id < 100" for table in tables))
    copy.change(*(f"DELETE FROM {table} WHERE id >= 200" for table in tables))
    copy.stream("finish")
    copy.assert_equal()
    copy.assert_same_schema()


def test_every_type_arrives_unchanged_in_a_table_of_its_own(copy: Copy) -> None:
    """Alone, the common ones go in COPY's binary format, up to the first value that has none."""
    copy.source.execute(every_type.SET_UP)
    with copy.source.connect() as connection, connection.cursor() as cursor:
        for number, (name, values) in enumerate(every_type.VALUES.items()):
            cursor.execute(f"CREATE TABLE t{number} (id serial PRIMARY KEY, value {name})")
            insert = f"INSERT INTO t{number} (value) VALUES (%s)"
            cursor.executemany(insert, [(value,) for value in [None] * 100 + values])
    copy.source.execute(
        "CREATE TABLE numbers AS SELECT n id, round((sin(n) * 10 ^ (n % 23 - 9))::numeric, n % 14)"
        " FROM generate_series(1, 2000) n; ALTER TABLE numbers ADD PRIMARY KEY (id)"
    )
    copy.configure("load")
    copy.load()
    copy.assert_equal()


def test_a_target_column_may_be_given_another_type_while_rows_arrive(copy: Copy) -> None:
    copy.source.execute("CREATE TABLE t (id int PRIMARY KEY, n bigint)")
    copy.follow()
    copy.target.execute("ALTER TABLE t ALTER n TYPE float8")
    copy.change("INSERT INTO t SELECT i, 42 FROM generate_series(1, 5000) i")

    assert copy.target.column("SELECT DISTINCT n FROM t") == [42]


def test_check_lists_what_is_left_behind_and_the_copy_goes_without_it(copy: Copy) -> None:
    copy.source.execute(
        """
        CREATE FUNCTION seven() RETURNS int IMMUTABLE RETURN 7;
        CREATE FUNCTION noop() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
        CREATE TABLE others (id int PRIMARY KEY); INSERT INTO others VALUES (1);
        CREATE TABLE t (id int PRIMARY KEY, n int DEFAULT seven() CHECK (n = seven()),
                        other int REFERENCES others, secret text UNIQUE, kept int UNIQUE);
        CREATE VIEW v AS SELECT id FROM t; GRANT SELECT ON t TO PUBLIC;
        CREATE TRIGGER audit BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION noop();
        INSERT INTO t VALUES (1, 7, 1, 'hush', 2)
        """
    )
    copy.configure("load", "t", overrides={"t": {"exclude_columns": ["secret"]}})
    empty = schema_of(copy.target)
    listed = "\n".join(line for line in copy.check().splitlines() if "left behind" in line)
    for name in ("view public.v", "function public.noop", "trigger audit", "grants on public.t"):
        assert name in listed
    for name in ("default of public.t.n", "t_n_check", "t_other_fkey", "t_secret_key"):
        assert name in listed
    assert schema_of(copy.target) == empty
    assert copy.target.value("SELECT to_regclass('_sinkd_progress')") is None
    copy.load()
    assert contents(copy.target, "t") == ["(1,7,1,2)"]
    assert copy.target.column(INDEXES, "t") == ["t_kept_key", "t_pkey"]


def test_a_definition_that_changes_while_following_is_the_same_at_the_finish(copy: Copy) -> None:
    copy.source.execute(
        """
        CREATE TYPE mood AS ENUM ('sad', 'glad');
        CREATE TABLE t (id int PRIMARY KEY, mood mood, code varchar(2), n int NOT NULL,
                        old int NOT NULL, CONSTRAINT small CHECK (n < 10)) PARTITION BY RANGE (id);
        CREATE TABLE t_1 PARTITION OF t FOR VALUES FROM (0) TO (100);
        INSERT INTO t VALUES (1, 'sad', 'ab', 1, 1), (2, 'sad', 'ab', 1, 1)
        """
    )
    copy.follow("cdc")
    for changes in (
        ["ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad'", "UPDATE t SET mood = 'calm'"],
        ["ALTER TABLE t ALTER code TYPE varchar(9)", "UPDATE t SET code = 'longer'"],
        ["ALTER TABLE t DROP CONSTRAINT small, ADD CONSTRAINT small CHECK (n < 99)"],
        ["UPDATE t SET n = 50"],
        ["ALTER TABLE t ADD at timestamptz NOT NULL DEFAULT now(), ADD note text"],
        ["ALTER TABLE t RENAME code TO label", "UPDATE t SET note = 'x' WHERE id = 1"],
        ["CREATE TABLE t_2 PARTITION OF t FOR VALUES FROM (100) TO (200)"],
        ["ALTER TABLE t DROP old", "INSERT INTO t (id, n) VALUES (150, 1)"],
        ["ALTER TABLE t ALTER n DROP NOT NULL", "INSERT INTO t (id) VALUES (3)"],
        ["CREATE INDEX ON t (at)", "ALTER TABLE t ADD idle int DEFAULT 4, ALTER n SET DEFAULT 1"],
    ):
        copy.change(*changes)
    copy.stream("finish")
    copy.assert_equal()
    copy.assert_same_schema()


def test_a_schema_made_beforehand_gets_its_sequences_and_fires_no_trigger_twice(copy: Copy) -> None:
    schema = """
        CREATE SEQUENCE numbers; CREATE TABLE t (id int PRIMARY KEY, n int);
        CREATE FUNCTION bump() RETURNS trigger LANGUAGE plpgsql
          AS 'BEGIN NEW.n = NEW.n + 1; RETURN NEW; END';
        CREATE TRIGGER bump BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION bump()
    """
    copy.source.execute(schema, "INSERT INTO t VALUES (setval('numbers', 500), 0)")
    copy.target.execute(schema)
    copy.configure("load")
    assert "left behind" not in copy.check()
    copy.load()
    copy.assert_equal()
    assert copy.target.value("SELECT nextval('numbers')") == 501


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ("ALTER TABLE t DROP n, ADD n int", "another has its name"),
        ("DROP TABLE t_1", "still has the partition public.t_1"),
    ],
)
def test_a_cutover_fails_if_rows_have_changed_without_a_trace_in_the_log(
    copy: Copy, change: str, error: str
) -> None:
    copy.source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int) PARTITION BY LIST (id);"
        "CREATE TABLE t_1 PARTITION OF t DEFAULT; INSERT INTO t VALUES (1, 1)"
    )
    copy.follow("cdc")
    copy.source.execute(change)
    done = copy.daemon.run("stream", "finish", copy.name, status=1)
    assert error in done.stdout + done.stderr


def test_a_cutover_brings_a_table_and_a_column_that_no_row_has_shown(copy: Copy) -> None:
    copy.source.create_orders()
    copy.follow("cdc")
    copy.source.execute(
        "CREATE TABLE later (id int PRIMARY KEY)", "ALTER TABLE orders ADD note text"
    )

    copy.stream("finish")

    assert copy.target.rows("TABLE later") == []
    assert copy.target.column("SELECT note FROM orders") == [None] * 3
