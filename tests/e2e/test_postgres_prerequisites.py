"""`sinkd check` names what the server lacks, with the SQL; the application never suffers."""

import json
import re

import pytest

from harness import PASSWORD, Database, TableSink, eventually, hints, operations
from testbed import reserve_port

STATEMENT = re.compile(r"\b(?:ALTER|GRANT|CREATE|SELECT) [^;]*;")


def findings(daemon, severity):
    done = daemon.run("check", "--json", status=1 if severity == "problem" else 0)
    return [row for row in json.loads(done.stdout) if row["severity"] == severity]


def problems(daemon):
    return "\n".join(row["message"] for row in findings(daemon, "problem"))


def run_printed_sql(daemon, database):
    advice = [hint for row in findings(daemon, "problem") for hint in row["hints"]]
    statements = dict.fromkeys(STATEMENT.findall("\n".join(advice)))
    assert statements, f"no SQL in {advice}"
    database.execute(*statements)


def login(database, role):
    return {"url": database.url(role), "password": PASSWORD}


@pytest.fixture
def owner(database, orders):
    """A role that has all it needs, and no more."""
    role = database.create_role()
    database.execute(
        f"GRANT CREATE ON DATABASE {database.name} TO {role}", f"ALTER TABLE orders OWNER TO {role}"
    )
    return role


def test_a_check_changes_nothing(kafka, daemon, database, table_sink, owner):
    daemon.configure(table_sink.config(postgres=login(database, owner)))

    warnings = " ".join(row["message"] for row in findings(daemon, "warning"))
    assert "max_slot_wal_keep_size" in warnings
    assert (database.slots(), database.publications()) == ({}, [])
    assert table_sink.topic not in kafka.topics()


@pytest.mark.parametrize(
    ("setting", "value"),
    [("wal_level", "replica"), ("max_replication_slots", 1), ("max_wal_senders", 1)],
)
def test_the_printed_sql_fixes_a_setting(new_postgres, kafka, daemon, setting, value):
    database = Database(new_postgres(settings={setting: value}))
    database.create_orders()
    sink = TableSink(database, kafka)
    daemon.configure(sink.config())
    assert setting in problems(daemon)

    run_printed_sql(daemon, database)
    database.server.stop()
    database.server.start()
    daemon.run("check")
    daemon.start()
    sink.assert_mirrors(daemon)


NO_KEY = "ALTER TABLE orders DROP CONSTRAINT orders_pkey"
ROW_SECURITY = "ALTER TABLE orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"
PARTITIONED = (
    "DROP TABLE orders; CREATE TABLE orders (id int, n int) PARTITION BY LIST (id);"
    "CREATE TABLE leaf PARTITION OF orders DEFAULT; INSERT INTO orders VALUES (1, 0);"
    "ALTER TABLE orders OWNER TO {role}, REPLICA IDENTITY FULL"
)

# What is done to a fit database, and the words of the problem.
FLAWS = {
    "no replication": ("ALTER ROLE {role} NOREPLICATION", "(?i)replication"),
    "no create": ("REVOKE CREATE ON DATABASE {database} FROM {role}", "(?i)create"),
    "not the owner": ("ALTER TABLE orders OWNER TO postgres", "own.*public.orders"),
    "no select": ("REVOKE SELECT ON orders FROM {role}", "public.orders"),
    "no usage": ("REVOKE USAGE ON SCHEMA public FROM PUBLIC", "public"),
    "row security": (ROW_SECURITY, "(?s)(?=.*public.orders)(?=.*row.*security)"),
    "unlogged": ("ALTER TABLE orders SET UNLOGGED", "public.orders.*unlogged"),
    "no key": (NO_KEY, "public.orders.*replica identity"),
    "identity nothing": ("ALTER TABLE orders REPLICA IDENTITY NOTHING", "replica identity"),
    "deferrable key": (f"{NO_KEY}, ADD PRIMARY KEY (id) DEFERRABLE", "public.orders"),
    "leaf without identity": (PARTITIONED, "public.leaf"),
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flaw_is_refused_by_name_until_the_printed_sql_is_run(
    daemon, database, table_sink, owner, flaw
):
    change, words = FLAWS[flaw]
    database.execute(change.format(role=owner, database=database.name))
    daemon.start(table_sink.config(postgres=login(database, owner)))

    assert re.search(words, problems(daemon))
    daemon.wait_for(table_sink.name, "stalled", error="postgres: ")
    database.execute("UPDATE orders SET n = 1")  # It fails once such a table is published.
    assert table_sink.events() == []

    run_printed_sql(daemon, database)
    daemon.run("check")
    daemon.catch_up(table_sink.name)
    database.execute("UPDATE orders SET n = 2")
    assert "u" in operations(table_sink.assert_mirrors(daemon))


@pytest.mark.parametrize(
    "publication",
    ["FOR TABLE orders WITH (publish = 'insert')", ""],
    ids=["not every operation", "not the table"],
)
def test_the_printed_sql_fixes_someone_elses_publication(
    daemon, database, table_sink, orders, publication
):
    database.execute(f"CREATE PUBLICATION theirs {publication}")
    daemon.configure(table_sink.config(source={"publication": "theirs"}))
    assert "theirs" in problems(daemon)

    run_printed_sql(daemon, database)
    daemon.run("check")


def test_a_publication_that_hides_rows_or_columns_is_refused(daemon, database, table_sink, orders):
    daemon.configure(table_sink.config(source={"publication": "theirs"}))
    assert "theirs" in problems(daemon)

    database.execute("CREATE PUBLICATION theirs FOR TABLE orders")
    daemon.run("check")
    filters_exist = database.server.major_version >= 15
    for part in ("WHERE (id > 1)", "(id, n)") if filters_exist else ():
        database.execute(f"ALTER PUBLICATION theirs SET TABLE orders {part}")
        assert "theirs" in problems(daemon)


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"source": {"table": "absent"}}, "public.absent"),
        ({"source": {"table": "a_view"}}, "public.a_view"),
        ({"source": {"columns": ["id", "itme"]}}, "itme"),
        ({"source": {"exclude_columns": ["itme"]}}, "itme"),
        ({"source": {"exclude_columns": ["id"]}}, "id"),
        ({"key": ["item"]}, "REPLICA IDENTITY FULL"),
        ({"envelope": "upsert"}, "REPLICA IDENTITY FULL"),
    ],
    ids=str,
)
def test_a_choice_that_the_table_cannot_serve_is_named(
    daemon, database, table_sink, orders, keys, named
):
    database.execute("CREATE VIEW a_view AS TABLE orders")
    daemon.configure(table_sink.config(**keys))

    assert re.search(rf"\b{named}\b", str(findings(daemon, "problem")))


def test_a_standby_is_refused(new_postgres, kafka, daemon):
    database = Database(server := new_postgres())
    database.create_orders()
    server.stop()
    (server.data / "standby.signal").touch()
    server.start()
    daemon.configure(TableSink(database, kafka).config())

    assert "standby" in problems(daemon)


def test_an_unfit_new_match_is_not_published_and_the_rest_is_delivered(
    daemon, database, table_sink, orders
):
    table_sink.start(daemon, source={"tables": ["public.*"]})
    database.execute("CREATE TABLE keyless AS SELECT 1 AS n", "DELETE FROM orders WHERE id = 1")

    status = daemon.wait_for(table_sink.name, "stalled", error="public.keyless")
    database.execute("UPDATE keyless SET n = 2", "DELETE FROM orders WHERE id = 2")
    eventually(lambda: operations(table_sink.events()) == "rrrdd", "the other table's changes")

    database.execute(*STATEMENT.findall(hints(status)))
    table_sink.assert_mirrors(daemon, "orders", "keyless")


@pytest.mark.parametrize(
    "shape",
    ["ALTER TABLE orders REPLICA IDENTITY FULL", f"{NO_KEY}, ADD PRIMARY KEY (twice)"],
    ids=["under full identity", "in the key"],
)
def test_a_generated_column_never_makes_the_applications_update_fail(
    daemon, database, table_sink, orders, shape
):
    database.execute("ALTER TABLE orders ADD twice int GENERATED ALWAYS AS (id * 2) STORED", shape)
    daemon.start(table_sink.config())
    eventually(lambda: daemon.errors(table_sink.name) or daemon.status(table_sink.name)["hydrated"])

    database.execute("UPDATE orders SET n = 1")

    if errors := daemon.errors(table_sink.name):
        assert "twice" in errors[0]
    else:
        daemon.catch_up(table_sink.name)
        assert operations(table_sink.events()) == "rrruuu"


def test_a_later_partition_without_an_identity_is_warned_of_and_stalls(
    daemon, database, table_sink
):
    database.execute(
        "CREATE TABLE orders (id int) PARTITION BY LIST (id)",
        "ALTER TABLE orders REPLICA IDENTITY FULL",
    )
    table_sink.start(daemon)
    assert "partition" in str(findings(daemon, "warning"))
    database.execute("CREATE TABLE leaf PARTITION OF orders DEFAULT; INSERT INTO leaf VALUES (1)")

    status = daemon.wait_for(table_sink.name, "stalled", error="public.leaf")
    database.execute(*STATEMENT.findall(hints(status)), "UPDATE orders SET id = 2")
    table_sink.assert_mirrors(daemon)


def test_a_role_whose_transactions_are_read_only_by_default_will_do(
    daemon, database, table_sink, owner
):
    database.execute(f"ALTER ROLE {owner} SET default_transaction_read_only = on")
    table_sink.start(daemon, postgres=login(database, owner))
    table_sink.assert_mirrors(daemon)


def test_row_security_that_comes_later_never_gives_an_empty_copy(
    daemon, database, table_sink, owner
):
    table_sink.start(daemon, postgres=login(database, owner))
    database.execute(ROW_SECURITY)
    daemon.run("reset", table_sink.name, "--yes", status=None)

    daemon.wait_for(table_sink.name, "stalled", error="security")
    assert operations(table_sink.events()) == "rrr"


def test_a_closed_port_is_named(daemon, table_sink):
    port = reserve_port()
    daemon.start(table_sink.config(postgres={"url": f"postgresql://app@127.0.0.1:{port}/shop"}))

    assert str(port) in problems(daemon)
    daemon.wait_for(table_sink.name, "stalled", error="Connection refused")
