"""What the PostgreSQL destination refuses, and what it survives."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from harness import Daemon, eventually
from harness.copy import Copy, contents, schema_of

pytestmark = pytest.mark.usefixtures("orders")

STAGED = """
SELECT count(*) FROM pg_stat_activity
WHERE datname = current_database() AND state = 'idle in transaction' AND backend_xid IS NOT NULL
"""


def existing_orders(copy: Copy, columns: str = "id int PRIMARY KEY, item text, n int") -> None:
    copy.target.execute(f"CREATE TABLE orders ({columns})")


def test_a_target_with_rows_fails_the_job_before_any_table_is_touched(copy: Copy) -> None:
    copy.source.create_orders("a_first")
    copy.target.create_orders(rows=1)
    before = schema_of(copy.target)
    copy.configure("load")
    assert "public.orders is not empty" in copy.check(status=1)
    assert "if_not_empty" in copy.failure()
    assert schema_of(copy.target) == before
    assert len(contents(copy.target, "orders")) == 1


@pytest.mark.parametrize(
    ("mode", "key", "items"),
    [
        ("append", "", ["item 1", "item 2", "item 3", "other", "stale"]),
        ("truncate", "PRIMARY KEY", ["item 1", "item 2", "item 3"]),
        ("upsert", "PRIMARY KEY", ["item 1", "item 2", "item 3", "other"]),
        ("upsert", "", ["item 1", "item 2", "item 3", "other"]),
    ],
)
def test_if_not_empty_says_what_becomes_of_rows_that_are_there(
    copy: Copy, mode: str, key: str, items: list[str]
) -> None:
    existing_orders(copy, f"extra int DEFAULT 5, n bigint, item text, id int {key}")
    copy.target.execute("INSERT INTO orders (id, item) VALUES (1, 'stale'), (9, 'other')")
    copy.source.execute("CREATE INDEX ON orders (item)")
    before = schema_of(copy.target)
    copy.follow(into={"if_not_empty": mode})
    copy.daemon.run("restart", copy.name)
    copy.catch_up()
    assert copy.target.column("SELECT item FROM orders WHERE extra = 5 ORDER BY 1") == items
    assert schema_of(copy.target) == before


def test_a_value_that_does_not_fit_fails_the_stream_with_the_table_and_the_key(copy: Copy) -> None:
    existing_orders(copy, "id int PRIMARY KEY, item varchar(6), n int")
    copy.source.execute("UPDATE orders SET item = 'far too long' WHERE id = 2")
    copy.configure("load")
    failure = copy.failure()
    assert all(part in failure for part in ("value too long", "public.orders", "(id)=(2)"))


def test_skip_leaves_out_only_the_rows_that_are_refused(copy: Copy) -> None:
    copy.target.execute("CREATE TABLE known (n int PRIMARY KEY); INSERT INTO known VALUES (0)")
    deferred = "REFERENCES known DEFERRABLE INITIALLY DEFERRED"
    existing_orders(
        copy, f"id int PRIMARY KEY CHECK (id % 100 <> 2), item char(8), n int {deferred}"
    )
    copy.source.execute("INSERT INTO orders SELECT generate_series(4, 300)")
    copy.follow(on_bad_record="skip")
    copy.change(
        "UPDATE orders SET item = 'far too long' WHERE id = 1; UPDATE orders SET n = 1 WHERE id = 3"
    )
    keys = [row["key"] for row in copy.daemon.sql("SELECT key FROM rejected_records ORDER BY 1")]
    assert keys == [f"(id)=({n})" for n in (1, 102, 2, 202, 3)]
    assert copy.target.value("SELECT count(*) FROM orders WHERE n = 0") == 297
    assert copy.daemon.errors(copy.name) == []


def test_each_missing_right_comes_with_the_grant_that_mends_it(copy: Copy) -> None:
    copy.target.execute("CREATE SCHEMA app")
    role = copy.target.create_role("LOGIN")
    copy.configure("load", user=role, into={"table": "app.{table}"})
    assert "GRANT" in copy.check(status=1)
    copy.target.execute(copy.failure().split("Run: ")[1].split(";")[0])
    copy.load()
    assert contents(copy.target, "app.orders") == contents(copy.source, "orders")
    assert copy.target.value("SELECT count(*) FROM app._sinkd_progress") > 0

    copy.target.execute("TRUNCATE app.orders", f"REVOKE INSERT ON app.orders FROM {role}")
    copy.target.execute(copy.failure().split("Run: ")[1].split(";")[0])
    copy.load()


def test_foreign_keys_that_the_role_cannot_bypass_get_the_changes_in_order(copy: Copy) -> None:
    tables = """
        CREATE TABLE a (id int PRIMARY KEY);
        CREATE TABLE b (a int REFERENCES a ON UPDATE CASCADE ON DELETE CASCADE, n int,
                        large text, PRIMARY KEY (a, n));
        CREATE TABLE c (a int REFERENCES a ON UPDATE CASCADE ON DELETE SET NULL);
        ALTER TABLE b ALTER large SET STORAGE EXTERNAL; ALTER TABLE c REPLICA IDENTITY FULL
    """
    role = copy.target.create_role("LOGIN")
    copy.source.execute(tables)
    copy.target.execute(f"GRANT CREATE ON SCHEMA public TO {role}", f"SET ROLE {role}; {tables}")
    copy.follow(tables=["a", "b", "c"], user=role, into={"if_not_empty": "truncate"})
    assert "GRANT SET ON PARAMETER" in copy.check()
    copy.change_at_once(
        "INSERT INTO a VALUES (1), (2), (3); INSERT INTO c TABLE a UNION ALL TABLE a",
        "INSERT INTO b SELECT id, 1, repeat('x', 9000) FROM a",
        "UPDATE a SET id = 4 WHERE id = 1; UPDATE b SET a = 4, n = 2 WHERE a = 2",
        "DELETE FROM a WHERE id IN (2, 3)",
    )
    copy.assert_equal("a", "b", "c")
    copy.daemon.run("reset", copy.name, "--table", "public.a", "--yes", status=None)
    copy.stall("cannot truncate a table referenced")
    copy.assert_equal("a", "b", "c")


@pytest.mark.parametrize("successor", ["", "CREATE TABLE orders (id int, item text, n int)"])
def test_a_dropped_or_recreated_target_stalls_the_job_until_a_reset(
    copy: Copy, successor: str
) -> None:
    copy.follow()
    copy.target.execute(f"DROP TABLE orders; {successor}")
    copy.source.execute("INSERT INTO orders VALUES (4)")
    assert "sinkd reset" in copy.stall("dropped, renamed or recreated")
    assert not successor or contents(copy.target, "orders") == []
    copy.daemon.run("reset", copy.name, "--table", "public.orders", "--yes")
    copy.catch_up()
    copy.assert_equal()


def test_a_frozen_writer_neither_blocks_its_successor_nor_commits(
    copy: Copy, new_daemon: Callable[[], Daemon], folder: Path
) -> None:
    log = folder / "app.log"
    log.write_text("first\n")
    copy.follow(source={"files": str(log)}, commit_interval="1h")
    with log.open("a") as lines:
        lines.write("second\n")
    eventually(lambda: copy.target.value(STAGED), "a line to be staged")
    frozen, copy.daemon = copy.daemon, new_daemon()
    frozen.freeze()
    copy.configure(source={"files": str(log)}, into={"if_not_empty": "truncate"})
    copy.daemon.start()
    copy.daemon.run("reset", copy.name, "--yes")
    copy.catch_up()
    frozen.thaw()
    frozen.run("wait", copy.name, "--for", "caught-up", "--timeout", "1s", status=None)
    frozen.wait_for(copy.name, "stalled")
    assert copy.target.column(f"SELECT message FROM {copy.name} ORDER BY 1") == ["first", "second"]


def test_a_writer_whose_claim_has_been_taken_commits_nothing(copy: Copy) -> None:
    copy.follow()
    copy.target.execute("DELETE FROM _sinkd_progress")
    copy.source.execute("INSERT INTO orders VALUES (4)")
    copy.stall("is gone")
    assert len(contents(copy.target, "orders")) == 3


def test_a_locked_target_stalls_the_job_and_says_so(copy: Copy) -> None:
    copy.follow(stall_after="1s")
    with copy.target.connect() as holder, holder.transaction():
        holder.execute("LOCK orders")
        copy.source.execute("INSERT INTO orders VALUES (4)")
        copy.stall("lock timeout")
    copy.catch_up()
    copy.assert_equal()


@pytest.mark.parametrize(
    ("table", "refusal"),
    [
        ("{table}", "copied into itself"),
        ("{table}_copy", "read as well"),
        ("other.one", "would all go into other.one"),
        ("other." + "x" * 60 + "{table}", "more than 63 bytes"),
    ],
)
def test_targets_that_would_mix_up_rows_are_refused(copy: Copy, table: str, refusal: str) -> None:
    copy.target = copy.source
    copy.source.create_orders("second")
    copy.configure("load", into={"table": table, "if_not_empty": "truncate"})
    assert refusal in copy.failure()
    assert len(contents(copy.source, "orders")) == 3


def test_a_source_s_name_stays_one_name_and_appended_tables_may_share_a_target(copy: Copy) -> None:
    copy.source.create_orders('"a.b"";--"')
    copy.source.create_orders("orders_2")
    copy.target = copy.source
    overrides = {"orders*": {"table": 'other."all.orders"'}}
    copy.follow(into={"table": "other.{table}"}, overrides=overrides, envelope="append")
    assert len(contents(copy.target, 'other."a.b"";--"')) == 3
    assert len(contents(copy.target, 'other."all.orders"')) == 6


@pytest.mark.parametrize(
    ("keys", "refusal"),
    [
        ({"format": "json"}, "does not apply"),
        ({"envelope": "debezium"}, "upsert"),
        ({"overrides": {"*": {"topic": "t"}}}, "does not apply"),
        ({"into": {"table": "a.b.c"}}, "not a table's name"),
        ({"into": {"table": "{date}"}}, "expand"),
        ({"into": {"if_not_empty": "upsert"}, "envelope": "append"}, "cannot replace rows"),
    ],
)
def test_a_key_that_it_cannot_honour_is_refused(
    copy: Copy, keys: dict[str, Any], refusal: str
) -> None:
    copy.configure(**keys)
    assert refusal in copy.check(status=78)


def test_release_removes_only_the_job_s_progress(copy: Copy) -> None:
    copy.follow("cdc")
    copy.stream("finish")
    copy.daemon.run("release", copy.name, "--yes")
    assert copy.target.value("SELECT count(*) FROM _sinkd_progress") == 0
    copy.assert_equal()


def test_a_row_that_breaks_a_bypassed_foreign_key_fails_the_load(copy: Copy) -> None:
    copy.source.execute("CREATE TABLE items AS SELECT 7 AS parent")
    existing_orders(copy)
    copy.target.execute("CREATE TABLE items (parent int REFERENCES orders)")
    copy.configure("load")
    assert "(7) violates foreign key constraint items_parent_fkey" in copy.failure()


def test_the_progress_table_s_format_version_1_opens_and_a_newer_one_does_not(copy: Copy) -> None:
    copy.target.execute(Path(__file__).with_name("progress-table-v1.sql").read_text())
    copy.name = "released"
    copy.configure("load")
    assert "was edited from sales.copied to public.orders" in copy.check(status=1)
    copy.target.execute("UPDATE _sinkd_progress SET value = '2' WHERE key = '_format'")
    assert "format version 2" in copy.failure("--fresh")


def test_a_query_with_no_key_empties_its_target_only_together_with_all_its_rows(copy: Copy) -> None:
    copy.target.execute("CREATE TABLE report AS SELECT 7 AS n")

    def configure(query: str) -> None:
        source = {"connection": "source", "query": query, "name": "report"}
        copy.configure("load", source=source, into={"if_not_empty": "truncate"})

    configure("SELECT 1 / (id - 3) AS n FROM orders")
    assert "division by zero" in copy.failure()
    configure("SELECT 1e10 AS n")
    assert "integer" in copy.failure()
    assert contents(copy.target, "report") == ["(7)"]
    for query, rows in (("SELECT 1 AS n", ["(1)"]), ("SELECT 1 AS n LIMIT 0", [])):
        configure(query)
        copy.load()
        assert contents(copy.target, "report") == rows


def test_an_index_that_takes_longer_than_stall_after_is_waited_for(copy: Copy) -> None:
    function = """
        CREATE FUNCTION slow(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
        DECLARE done timestamptz = clock_timestamp() + '{}';
        BEGIN WHILE clock_timestamp() < done LOOP END LOOP; RETURN n; END $$"""
    copy.source.execute(function.format("0s"), "CREATE INDEX slowly ON orders (slow(id))")
    copy.target.execute(function.format("2.5s"))
    copy.configure("load", stall_after="5s", retry_for=0)

    copy.load()
    assert copy.target.value("SELECT to_regclass('slowly')::text") == "slowly"
