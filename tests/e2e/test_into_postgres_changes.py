"""How changes and log lines become rows."""

import random
from pathlib import Path

import pytest

from harness import UNAVAILABLE
from harness.copy import Copy, contents
from harness.workload import SHAPES, Workload

LARGE = "(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 400) i)"


def test_any_order_of_changes_to_few_keys_gives_the_source_s_rows(copy: Copy) -> None:
    copy.source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, rank int UNIQUE, n int, large text)",
        "CREATE TABLE counted (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,"
        " second int GENERATED ALWAYS AS IDENTITY, n int, large text)",
        f"INSERT INTO counted (n, large) SELECT 0, {LARGE} FROM generate_series(1, 5)",
    )
    copy.follow()
    rng = random.Random(1)

    def change(n: int) -> str:
        one, other = rng.randrange(12), rng.randrange(12)
        counted = f"WHERE id = (SELECT id FROM counted ORDER BY id OFFSET {one % 5} LIMIT 1)"
        return rng.choice(
            [
                f"INSERT INTO t VALUES ({one}, {other}, {n}, {LARGE}||{n}) ON CONFLICT DO NOTHING",
                f"UPDATE t SET n = {n} WHERE id = {one}",
                f"UPDATE t SET id = {other} WHERE id = {one} AND {other} NOT IN (SELECT id FROM t)",
                f"UPDATE t SET rank = -1 WHERE rank = {one}; UPDATE t SET rank = {one} "
                f"WHERE rank = {other}; UPDATE t SET rank = {other} WHERE rank = -1",
                f"DELETE FROM t WHERE id = {one} AND {n} % 3 = 0",
                f"UPDATE counted SET {rng.choice(['id', 'second', 'n'])} = DEFAULT {counted}",
            ]
        )

    for _ in range(4):
        copy.change_at_once(*map(change, range(300)))
        copy.assert_equal()
    assert copy.daemon.errors(copy.name) == []


@pytest.mark.parametrize("shape", ["unusual", "keyless"])
def test_a_table_that_changes_during_its_copy_arrives_whole(copy: Copy, shape: str) -> None:
    workload = Workload(copy.source, "t", SHAPES[shape], rows=4000)
    with copy.source.writing(workload.step, every=0.001):
        copy.follow(commit_interval="5ms")
        copy.daemon.kill()
        copy.daemon.start()
        copy.catch_up()
    copy.catch_up()
    copy.assert_equal()


def test_a_change_without_a_key_touches_exactly_one_of_equal_rows(copy: Copy) -> None:
    copy.source.execute(
        "CREATE TABLE t (doc json, at point, n numeric); ALTER TABLE t REPLICA IDENTITY FULL",
        "INSERT INTO t SELECT '{}', NULL, n FROM unnest('{1,1,1,1,1.0}'::numeric[]) n",
    )
    copy.follow()
    one = "ctid = (SELECT min(ctid) FROM t WHERE n::text = '1' AND at IS NULL)"
    copy.change(f"DELETE FROM t WHERE {one}", f"UPDATE t SET at = '(1,2)' WHERE {one}")
    assert contents(copy.target, "t") == ['({},"(1,2)",1)', "({},,1)", "({},,1)", "({},,1.0)"]


def test_a_truncate_applies_in_its_place(copy: Copy) -> None:
    copy.source.create_orders()
    copy.follow()
    insert = "INSERT INTO orders VALUES ({})"
    copy.change_at_once(insert.format(4), "TRUNCATE orders", insert.format(1))
    assert contents(copy.target, "orders") == ["(1,,0)"]


def test_without_a_snapshot_an_update_brings_its_row_unless_it_lacks_a_value(copy: Copy) -> None:
    copy.source.create_orders()
    copy.source.execute(f"UPDATE orders SET item = {LARGE} WHERE id = 2")
    copy.follow(snapshot=False)
    copy.change("UPDATE orders SET n = 1 WHERE id = 1", "DELETE FROM orders WHERE id = 3")
    assert contents(copy.target, "orders") == ['(1,"item 1",1)']
    copy.source.execute("UPDATE orders SET n = 1 WHERE id = 2")
    assert "REPLICA IDENTITY FULL" in copy.stall("(id)=(2)")


def test_append_keeps_each_change_with_its_operation(copy: Copy) -> None:
    copy.source.create_orders(rows=1)
    copy.follow(envelope="append")
    copy.change(
        f"INSERT INTO orders VALUES (2, {LARGE}, 0)",
        "UPDATE orders SET n = 1 WHERE id = 2",
        "UPDATE orders SET id = 3 WHERE id = 1",
        "TRUNCATE orders",
    )
    rows = copy.target.rows("SELECT _op, id, left(item, 28) item FROM orders ORDER BY ctid")
    assert [tuple(row.values()) for row in rows] == [
        ("r", 1, "item 1"),
        ("c", 2, "c4ca4238a0b923820dcc509a6f75"),
        ("u", 2, UNAVAILABLE),
        ("d", 1, None),
        ("c", 3, "item 1"),
        ("t", None, None),
    ]


def test_log_lines_have_five_columns_and_their_fields(copy: Copy, folder: Path) -> None:
    log = folder / "app.log"
    log.write_bytes(b"tab\t\\N\nnul\0byte\nbroken \xff\n\n\\.\n")
    copy.follow(source={"files": str(log), "fields": {"app": "shop"}})
    rows = copy.target.rows(f'SELECT * FROM {copy.name} ORDER BY "offset"')
    assert list(rows[0]) == ["message", "path", "offset", "host", "timestamp", "app"]
    messages = [row["message"] for row in rows]
    assert messages == ["tab\t\\N", "nul\ufffdbyte", "broken \ufffd", "", "\\."]


def test_a_query_makes_a_table_of_its_own_types(copy: Copy) -> None:
    copy.source.execute("CREATE TYPE mood AS ENUM ('sad')")
    query = "SELECT 1 id, 'ab'::varchar(5) code, '{sad}'::mood[] moods"
    source = {"connection": "source", "query": query, "name": "report"}
    copy.configure("load", source=source, key="id", into={"if_not_empty": "upsert"})
    copy.load()
    copy.load()
    assert contents(copy.target, "public.report") == ["(1,ab,{sad})"]
    types = "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attnum > 0"
    found = copy.target.column(f"{types} AND attrelid = 'report'::regclass ORDER BY attnum")
    assert found == ["integer", "character varying(5)", "mood[]"]


def test_changes_from_before_a_column_came_or_was_renamed_still_apply(copy: Copy) -> None:
    copy.source.create_orders()
    copy.follow()
    copy.change_at_once(
        "INSERT INTO orders VALUES (4, 'old shape')",
        "ALTER TABLE orders ADD tags text[] NOT NULL DEFAULT '{a,\"b c\"}', ALTER n TYPE bigint",
        "UPDATE orders SET item = 'old name', n = 1e12 WHERE id = 1",
        "ALTER TABLE orders RENAME item TO name",
        "UPDATE orders SET name = 'new name' WHERE id = 2",
    )
    copy.assert_equal()
    assert copy.daemon.errors(copy.name) == []


def test_a_converted_column_stalls_the_job_until_the_hint_is_followed(copy: Copy) -> None:
    copy.source.create_orders()
    copy.follow()
    copy.source.execute("ALTER TABLE orders ALTER n TYPE text", "UPDATE orders SET n = 'x'")
    fix = copy.stall("from integer to text").split("run: ")[1].split(";")[0]
    copy.target.execute(fix)
    copy.catch_up()
    copy.assert_equal()


def test_a_column_whose_old_values_are_not_in_the_log_stalls_the_job(copy: Copy) -> None:
    copy.source.create_orders()
    copy.follow()
    copy.source.execute("ALTER TABLE orders ADD number serial", "INSERT INTO orders VALUES (4)")
    assert "sinkd reset" in copy.stall("has gained the column number")
    copy.target.execute("DROP TABLE orders")
    copy.daemon.run("reset", copy.name, "--table", "public.orders", "--yes")
    copy.catch_up()
    copy.assert_equal()
