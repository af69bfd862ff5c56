"""`partition_by`. `assert_mirrors` holds each file's partition against pyiceberg's transforms."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from harness.iceberg import Where, in_both_delete_modes, in_every_lake, local_path

COLUMNS = (
    "id int PRIMARY KEY, big bigint, word text, price numeric(9,2), day date, "
    "local timestamp, moment timestamptz, bytes bytea, flag bool"
)
# Values lie on both sides of zero and of 1970, and the last row is all NULL.
ROWS = """
SELECT i, i * 3000000007, (ARRAY['iceberg', 'icicle', 'é😀ü', 'é😀ö!', ''])[i + 3], i * 10.65,
       date '1970-01-01' + i * 200, timestamp '1970-01-01' + i * interval '200 days 1 us',
       timestamptz '1970-01-01 00:00+00' + i * interval '4800:00:00.000001',
       decode(repeat('ff', i + 2), 'hex'), i > 0
FROM generate_series(-2, 2) i;
INSERT INTO orders VALUES (3)
"""
# The values of the row whose id is -1.
PROBES = {
    "id": -1,
    "big": -3000000007,
    "word": "icicle",
    "price": Decimal("-10.65"),
    "day": date(1969, 6, 15),
    "local": datetime(1969, 6, 14, 23, 59, 59, 999999),
    "moment": datetime(1969, 6, 14, 23, 59, 59, 999999, UTC),
    "bytes": b"\xff",
    "flag": False,
}
TRANSFORMS = {
    "{}": list(PROBES),
    "bucket(16, {})": [column for column in PROBES if column != "flag"],
    "truncate(3, {})": ["id", "big", "word", "price", "bytes"],
    "year({})": ["day", "local", "moment"],
    "month({})": ["day", "local", "moment"],
    "day({})": ["day", "local", "moment"],
    "hour({})": ["local", "moment"],
}
ODD_VALUES = ["a/b", "../up", "é ü", "a=b&c%20?#", "", "null", "x" * 300, None]


@pytest.mark.parametrize("transform", TRANSFORMS, ids=lambda text: text.format("column"))
def test_a_transform_agrees_with_both_readers_on_each_type(mirror, transform):
    columns = TRANSFORMS[transform]
    mirror.create(COLUMNS, ROWS)
    mirror.start(into={"partition_by": [transform.format(column) for column in columns]})

    mirror.assert_mirrors()
    assert len(mirror.table.load().spec().fields) == len(columns)
    for column in columns:
        assert -1 in mirror.table.column("id", Where(column, "eq", PROBES[column])), column
    assert mirror.table.column("id", Where(columns[-1], "is-null")) == [3]


@in_every_lake
def test_a_value_may_have_slashes_or_accents_or_be_null(mirror, database):
    mirror.create("id int PRIMARY KEY, region text")
    with database.connect() as connection:
        connection.cursor().executemany("INSERT INTO orders VALUES (%s, %s)", enumerate(ODD_VALUES))
    mirror.start(into={"partition_by": ["region"]})

    mirror.assert_mirrors()
    for number, value in enumerate(ODD_VALUES):
        where = Where("region", "is-null") if value is None else Where("region", "eq", value)
        assert mirror.table.column("id", where) == [number]
    folders = {file.file_path.rpartition("/")[0] for file in mirror.table.data_files()}
    assert folders == {mirror.table.load().location() + "/data"}


@in_both_delete_modes
def test_a_row_that_moves_leaves_its_old_partition(mirror, deletes):
    mirror.create_orders(40)
    mirror.start(into={"partition_by": ["n", "bucket(2, id)"], "deletes": deletes})
    mirror.commit("UPDATE orders SET n = 1 WHERE id <= 4")
    mirror.commit("UPDATE orders SET n = NULL WHERE id IN (1, 5); DELETE FROM orders WHERE id = 2")

    mirror.assert_mirrors()
    assert mirror.table.column("id", Where("n", "eq", 1)) == [3, 4]
    assert mirror.table.column("id", Where("n", "is-null")) == [1, 5]


def test_one_commit_fills_hundreds_of_partitions_with_one_file_each(mirror, database):
    database.create_orders(rows=3000)
    database.execute("UPDATE orders SET n = id % 300")

    assert mirror.run_as_load(into={"partition_by": "n"}, commit_interval="1h")["success"]
    files = mirror.table.data_files()
    assert sorted(file.partition[0] for file in files) == list(range(300))
    assert all(local_path(file.file_path).exists() and file.record_count == 10 for file in files)
    assert mirror.table.column("id", Where("n", "eq", 7)) == list(range(7, 3000, 300))


def test_log_lines_are_partitioned_by_their_own_columns(lines):
    lines.start(into={"partition_by": ["host", "day(timestamp)"]})

    lines.assert_delivered()
    assert lines.table.column("message", Where("host", "eq", "node-1")) == lines.log.lines


def test_rows_of_an_earlier_partitioning_are_still_changed_in_place(mirror):
    mirror.create_orders(40)
    mirror.start(into={"partition_by": ["bucket(2, id)"]})
    mirror.table.load().update_spec().add_identity("n").commit()
    mirror.commit("UPDATE orders SET n = id WHERE id < 4; DELETE FROM orders WHERE id = 9")

    mirror.assert_mirrors()


@pytest.mark.parametrize(("field", "named"), [("region", "region"), ("day(item)", "item")])
def test_a_field_that_does_not_fit_the_source_is_named(mirror, lake, field, named):
    mirror.create_orders()
    mirror.launch(into={"partition_by": [field]})

    assert named in mirror.stall()
    assert named in mirror.check(status=1)
    assert lake.names_in(lake.namespace) == []
