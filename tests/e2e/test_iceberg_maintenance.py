"""The upkeep that a sink does between its commits."""

import re

import pytest

from harness import eventually
from harness.iceberg import (
    in_both_catalogs,
    in_every_lake,
    in_lakes,
    local_path,
)
from harness.iceberg_files import referenced_files
from harness.iceberg_sink import NEVER_QUIET, WATCHFUL
from testbed.catalog_relay import commit_to

FEW_SNAPSHOTS = {"maintenance": {"keep_snapshots": 3}}


def assert_reported(job, step, word):
    """In the metrics and in the log."""
    job.wait_for_maintenance(step)
    assert job.maintenance("files", step) > 0
    eventually(lambda: re.search(rf"{job.name}\W+{word} ", job.daemon.log), f"a line '{word} ...'")


def unreferenced_files(table):
    """Of a table on the local disk. Its metadata files are the catalog's business."""
    present = {path for path in table.folder.rglob("*") if path.suffix in (".parquet", ".avro")}
    return present - set(map(local_path, referenced_files(table.load())))


def manifests(table):
    loaded = table.load()
    return loaded.current_snapshot().manifests(loaded.io)


@in_every_lake
def test_small_files_are_merged(lines):
    lines.start()
    lines.commit(times=5)

    assert_reported(lines, "compaction", "compacted")
    assert len(lines.table.data_files()) <= 2
    assert "replace" in lines.table.operations()
    lines.assert_delivered()


def test_merging_keeps_partitions_apart_and_deleted_rows_out(mirror):
    mirror.create_orders(0)
    mirror.start(into={"partition_by": ["n"]})
    for first in range(0, 120, 20):
        mirror.commit(
            f"INSERT INTO orders SELECT {first} + i, 'new', i % 2 FROM generate_series(0, 19) i;"
            f"DELETE FROM orders WHERE id = {first - 1}"
        )
    eventually(lambda: len(mirror.table.data_files()) <= 4, "both partitions to be merged")
    mirror.commit("UPDATE orders SET n = 1 - n WHERE id % 25 = 0")

    mirror.assert_mirrors()


def test_a_data_file_has_one_delete_file_however_often_it_changes(mirror):
    mirror.create_orders(100)
    mirror.start(**NEVER_QUIET)
    for number in range(1, 5):
        mirror.commit(f"DELETE FROM orders WHERE id = {number}")

    mirror.assert_mirrors()
    assert [file.record_count for file in mirror.table.delete_files()] == [4]


@in_lakes("embedded", "s3")
def test_a_file_is_rewritten_once_many_of_its_rows_are_deleted(mirror):
    mirror.create_orders(100)
    mirror.start()
    mirror.commit("DELETE FROM orders WHERE id % 5 < 2")

    assert_reported(mirror, "deletes", "folded")
    assert [file.record_count for file in mirror.table.data_files()] == [60]
    assert mirror.table.delete_files() == []
    mirror.commit("UPDATE orders SET n = 1 WHERE id = 99")
    mirror.assert_mirrors()


def test_files_of_earlier_schemas_are_merged_into_the_present_one(mirror):
    mirror.create_orders(1)
    mirror.start()
    alterations = ["ADD size int", "ALTER n TYPE bigint", "RENAME item TO name", "ADD tags int[]"]
    for number, alteration in enumerate(alterations, start=2):
        mirror.commit(
            f"ALTER TABLE orders {alteration}; INSERT INTO orders VALUES ({number}, 'a', 7)"
        )

    mirror.wait_for_maintenance("compaction")
    mirror.assert_mirrors()


def test_manifests_are_merged(mirror):
    mirror.create_orders(0)
    mirror.start(into={"partition_by": ["id"]})  # So that no data files can be merged.
    for number in range(12):
        mirror.commit(f"INSERT INTO orders VALUES ({number})")

    assert_reported(mirror, "manifests", "merged")
    assert len(manifests(mirror.table)) < 8
    mirror.commit("DELETE FROM orders WHERE id = 1")
    mirror.assert_mirrors()


@in_both_catalogs
def test_old_snapshots_expire_with_the_files_that_only_they_reach(lines, daemon):
    lines.start(into=FEW_SNAPSHOTS, **WATCHFUL)
    (first,) = lines.table.data_files()
    lines.commit(times=12)

    assert_reported(lines, "expiry", "expired")
    eventually(lambda: len(lines.table.operations()) <= 3, "only three snapshots to be left")
    eventually(lambda: not local_path(first.file_path).exists(), "the first file to go")
    daemon.stop()
    assert unreferenced_files(lines.table) == set()
    lines.assert_table_is_the_log()


def test_snapshots_expire_by_age_in_an_idle_table_but_never_the_last(lines, daemon):
    lines.start(into={"maintenance": {"keep_for": "1s"}}, **WATCHFUL)
    lines.commit(times=2)
    eventually(lambda: len(lines.table.operations()) == 1, "one snapshot to be left")
    daemon.kill()
    daemon.start()
    lines.commit()
    daemon.stop()

    lines.assert_table_is_the_log()


def test_a_tagged_snapshot_stays_readable(lines, daemon):
    lines.start(into=FEW_SNAPSHOTS)
    table = lines.table.load()
    tagged = table.current_snapshot().snapshot_id
    table.manage_snapshots().create_tag(tagged, "audit").commit()
    lines.commit(times=12)
    lines.wait_for_maintenance("expiry")
    daemon.stop()

    assert lines.table.load().scan(snapshot_id=tagged).to_arrow().num_rows == 3
    lines.assert_table_is_the_log()


def test_no_file_is_deleted_from_a_table_that_forbids_it(lines, daemon):
    lines.start(into=FEW_SNAPSHOTS)
    lines.table.load().transaction().set_properties({"gc.enabled": "false"}).commit_transaction()
    before = referenced_files(lines.table.load())
    lines.commit(times=12)
    daemon.stop()

    assert all(local_path(location).exists() for location in before)


def test_the_embedded_catalog_keeps_a_bounded_number_of_metadata_files(lines, daemon):
    lines.start(into=FEW_SNAPSHOTS)
    bound = {"write.metadata.previous-versions-max": "2"}
    lines.table.load().transaction().set_properties(bound).commit_transaction()
    earlier = set(lines.table.folder.glob("metadata/*.json"))
    lines.commit(times=6)
    daemon.stop()

    assert len(set(lines.table.folder.glob("metadata/*.json")) - earlier) <= 3


def test_maintenance_can_be_left_to_someone_else(lines, daemon):
    lines.start(into={"maintenance": False})
    lines.commit(times=9)
    daemon.stop()

    assert len(lines.table.data_files()) == 10
    assert set(lines.table.operations()) == {"append"}


@in_lakes("rest")
def test_only_the_sinks_own_orphans_are_removed(lines, daemon, catalog_relay):
    lines.start(**WATCHFUL)
    strangers = lines.table.folder / "data" / "00000-0-of-a-commit-to-come.parquet"
    strangers.touch()
    lost = catalog_relay.lose_request(commit_to(lines.table.name, "replace"), then=daemon.kill)
    with lines.log.writing(50):
        eventually(lambda: lost.caught, "a compaction")
    assert unreferenced_files(lines.table) > {strangers}
    daemon.start()

    assert_reported(lines, "orphans", "removed")
    lines.catch_up()
    daemon.stop()
    assert unreferenced_files(lines.table) == {strangers}
    lines.assert_table_is_the_log()


@in_lakes("rest")
@pytest.mark.parametrize("fate", ["lose_request", "lose_reply"])
@pytest.mark.parametrize("marker", [b'"replace"', b'"remove-snapshots"'], ids=["merge", "expiry"])
def test_maintenance_whose_outcome_is_unknown_deletes_nothing_that_is_needed(
    lines, daemon, catalog_relay, marker, fate
):
    lines.start(into=FEW_SNAPSHOTS)
    lost = getattr(catalog_relay, fate)(
        lambda request: lines.lake.namespace in request.path and marker in request.body
    )
    with lines.log.writing(50):
        eventually(lambda: lost.caught, "that step")
    lines.commit()
    daemon.stop()

    lines.assert_table_is_the_log()


@in_lakes("rest")
def test_a_merge_that_a_strangers_overtakes_repeats_no_row(lines, catalog_relay):
    lines.start()
    overtaken = catalog_relay.delay(
        commit_to(lines.table.name, "replace"), meanwhile=lambda: lines.table.java("compact")
    )
    with lines.log.writing(50):
        eventually(lambda: overtaken.caught, "a compaction")
    lines.commit()

    lines.assert_delivered()
    assert lines.errors() == []


def test_a_step_that_fails_is_counted_and_holds_up_no_rows(lines):
    lines.start()
    (damaged,) = lines.table.data_files()
    path = local_path(damaged.file_path)
    content = path.read_bytes()
    path.write_bytes(b"\0" * len(content))
    lines.commit(times=6)
    eventually(lambda: lines.maintenance("failures", "compaction"), "the merge to fail")

    path.write_bytes(content)
    lines.assert_delivered()
    assert lines.errors() == []
