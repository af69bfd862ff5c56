"""Others who change the table: what the sink takes in its stride, and what it must not."""

import pytest
from pyiceberg.schema import Schema
from pyiceberg.types import NestedField, StringType

from harness import eventually
from harness.iceberg import in_both_catalogs, in_both_delete_modes, in_every_lake, in_lakes
from harness.iceberg_sink import NEVER_QUIET, WATCHFUL
from testbed.catalog_relay import commit_to

running_or_not = pytest.mark.parametrize("running", [True, False], ids=["running", "down"])

CHANGES = "UPDATE orders SET n = n + 1 WHERE id IN (1, 7); DELETE FROM orders WHERE id = 2"


def compact_and_expire(table):
    table.java("compact")
    table.java("expire")
    assert table.operations() == ["replace"]


def while_sinkd_is(running, job, act):
    if not running:
        job.daemon.stop()
    act()
    if not running:
        job.daemon.start()


@in_every_lake
@running_or_not
def test_progress_survives_the_expiry_of_every_snapshot_of_ours(lines, running):
    lines.start(**NEVER_QUIET)
    lines.commit()
    while_sinkd_is(running, lines, lambda: compact_and_expire(lines.table))
    lines.commit()

    lines.assert_delivered()
    assert lines.errors() == []


@in_both_catalogs
@running_or_not
@in_both_delete_modes
def test_upserts_find_the_rows_that_a_compaction_has_moved(mirror, running, deletes):
    mirror.create_orders(100)
    mirror.start(into={"partition_by": ["bucket(2, id)"], "deletes": deletes}, **NEVER_QUIET)
    mirror.commit("UPDATE orders SET n = 1 WHERE id < 5")
    while_sinkd_is(running, mirror, lambda: compact_and_expire(mirror.table))
    mirror.commit(CHANGES)

    mirror.assert_mirrors()
    assert mirror.errors() == []


@in_lakes("rest")
@in_both_delete_modes
@pytest.mark.parametrize("action", ["compact", "rewrite-manifests"])
def test_an_upsert_that_is_overtaken_is_made_to_fit(mirror, catalog_relay, action, deletes):
    mirror.create_orders(100)
    mirror.start(into={"deletes": deletes}, **NEVER_QUIET)
    mirror.commit("UPDATE orders SET n = 1 WHERE id < 5")
    overtaken = catalog_relay.delay(
        commit_to(mirror.table.name), meanwhile=lambda: mirror.table.java(action)
    )
    mirror.commit(CHANGES)

    mirror.assert_mirrors()
    assert overtaken.caught and mirror.errors() == []


def test_a_row_that_a_stranger_deleted_comes_back_with_its_next_change(mirror):
    mirror.create_orders()
    mirror.start()
    mirror.table.load().delete("id <= 2")
    mirror.commit(CHANGES)

    mirror.assert_mirrors()


@in_both_catalogs
@running_or_not
def test_a_dropped_table_stalls_until_a_reset(lines, lake, running):
    lines.start(**WATCHFUL)
    while_sinkd_is(running, lines, lines.table.drop)
    lines.stall("dropped")
    lines.assert_stays_stalled("dropped")
    assert lake.names_in(lake.namespace) == []

    lines.reset()
    lines.assert_delivered()


@in_both_catalogs
def test_a_recreated_table_stalls_until_a_reset(lines):
    lines.start()
    schema = lines.table.load().schema()
    lines.table.drop()
    lines.table.create(schema)
    lines.log.write(3)
    lines.stall("recreated")
    lines.assert_stays_stalled("recreated")
    assert lines.table.rows() == []

    lines.reset()
    lines.assert_delivered()


@in_both_catalogs
@running_or_not
def test_a_table_that_is_rolled_back_stalls_until_a_reset(lines, running):
    lines.start(into={"if_not_empty": "truncate"}, **WATCHFUL)
    earlier = lines.table.load().current_snapshot().snapshot_id
    lines.commit()
    while_sinkd_is(running, lines, lambda: lines.table.java("roll-back", to=earlier))
    lines.stall("rolled back")
    lines.log.write(3)
    lines.assert_stays_stalled("rolled back")
    assert len(lines.table.rows()) == 3

    lines.reset()
    lines.assert_delivered()


def test_a_rollback_is_noticed_after_others_have_covered_its_tracks(lines, daemon):
    lines.start()
    earlier = lines.table.load().current_snapshot().snapshot_id
    lines.commit()
    daemon.stop()
    lines.table.java("roll-back", to=earlier)
    lines.table.java("compact")
    daemon.start()

    lines.stall("rolled back")


def test_a_rollback_of_only_a_strangers_commit_is_harmless(lines):
    lines.start()
    ours = lines.table.load().current_snapshot().snapshot_id
    lines.table.java("compact")
    lines.table.java("roll-back", to=ours)
    lines.commit()

    lines.assert_delivered()
    assert lines.errors() == []


def test_a_sink_whose_progress_is_dropped_stalls_until_a_reset(lines, lake):
    lines.start(into={"if_not_empty": "truncate"}, **WATCHFUL)
    (progress,) = lake.names_in("sinkd")
    lake.catalog.drop_table(("sinkd", progress))
    lines.log.write(3)
    eventually(lambda: "reset" in lines.stall())
    assert len(lines.table.rows()) == 3

    lines.reset()
    lines.assert_delivered()


@in_both_catalogs
def test_a_table_of_format_version_1_is_refused(lines):
    schema = Schema(NestedField(1, "message", StringType()))
    lines.table.create(schema, properties={"format-version": "1"})
    lines.launch()

    lines.stall("format version 1")
    assert "format version 1" in lines.check(status=1)
    assert lines.table.operations() == []


@in_both_catalogs
def test_a_table_that_is_upgraded_to_format_version_3_is_left_alone(lines):
    lines.start()
    lines.table.java("upgrade")
    lines.log.write(3)

    lines.stall("format version 3")
    assert len(lines.table.java("scan", filter=True)) == 3


@in_both_catalogs
def test_equality_deletes_stall_upserts_until_a_compaction_removes_them(mirror, database):
    mirror.create_orders()
    mirror.start()
    mirror.table.java("delete-by-equality", column="id", value=2)
    database.execute(CHANGES)
    mirror.stall("equality deletes")

    mirror.table.java("compact")
    mirror.assert_mirrors()
