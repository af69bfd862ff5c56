"""A catalog or a disk that fails, and commits whose outcome is unknown."""

import resource
import shutil

import pytest

from harness import eventually
from harness.iceberg import in_lakes
from harness.iceberg_sink import WATCHFUL
from testbed.catalog_relay import commit_to, is_commit

in_rest = in_lakes("rest")


@pytest.fixture(params=["rows", "progress"])
def the_commit(request, lines):
    """Chooses the next commit to the table of `lines`, or to the one that holds its progress."""
    if request.param == "rows":
        return commit_to(lines.table.name)
    return lambda request: is_commit(request) and "/namespaces/sinkd/" in request.path


@in_rest
def test_a_catalog_that_is_down_stalls_even_an_idle_sink_until_it_is_back(lines, lake, catalog):
    lines.start(connection={"uri": catalog.url}, **WATCHFUL)
    catalog.kill()
    lines.stall()
    lines.log.write(3)

    catalog.start()
    lines.assert_delivered()


@in_rest
def test_a_catalog_that_is_away_at_first_only_stalls_its_sink(lines, catalog_relay):
    catalog_relay.away = True
    lines.launch()
    lines.stall()

    catalog_relay.away = False
    lines.assert_delivered()


@in_rest
def test_a_silent_catalog_stalls_the_sink_and_does_not_hold_up_a_stop(lines, daemon, catalog):
    lines.start(stall_after="2s")
    catalog.freeze()
    lines.log.write(3)
    lines.stall()
    daemon.stop()

    catalog.thaw()
    daemon.start()
    lines.assert_delivered()


@in_rest
@pytest.mark.parametrize("status", [400, 403, 409, 429, 503])
def test_a_catalog_that_refuses_commits_stalls_until_it_takes_them(lines, catalog_relay, status):
    lines.start(**WATCHFUL)
    catalog_relay.refusal = status
    lines.log.write(3)
    report = lines.stall()
    assert status == 409 or "read-only today" in report

    catalog_relay.refusal = None
    lines.assert_delivered()


@in_rest
@pytest.mark.parametrize("status", [None, 500, 504])
def test_a_commit_that_landed_unanswered_is_not_repeated(lines, catalog_relay, the_commit, status):
    lines.start()
    lost = catalog_relay.lose_reply(the_commit, status=status)
    lines.commit(times=2)

    lines.assert_delivered()
    assert lost.caught


@in_rest
@pytest.mark.parametrize("fate", ["lose_request", "lose_reply"])
def test_a_crash_on_either_side_of_a_commit_repeats_nothing(
    lines, daemon, catalog_relay, the_commit, fate
):
    lines.start()
    lost = getattr(catalog_relay, fate)(the_commit, then=daemon.kill)
    lines.log.write(3)
    eventually(lambda: lost.caught)
    lines.log.write(3)
    daemon.start()

    lines.assert_delivered()


@in_rest
@pytest.mark.parametrize("crash", [False, True], ids=["retry", "restart"])
def test_a_commit_that_arrives_after_its_repetition_is_refused(
    lines, daemon, catalog_relay, the_commit, crash
):
    lines.start()
    lost = catalog_relay.lose_request(the_commit, then=daemon.kill if crash else lambda: None)
    lines.log.write(3)
    (late,) = eventually(lambda: lost.caught)
    if crash:
        daemon.start()
    lines.catch_up()

    assert catalog_relay.answer(late).status in (400, 409)
    lines.commit()
    lines.assert_delivered()


@in_rest
def test_a_commit_that_arrives_just_before_its_repetition_counts_once(
    lines, catalog_relay, the_commit
):
    lines.start()
    lost = catalog_relay.lose_request(the_commit)
    repeated = catalog_relay.delay(the_commit, meanwhile=lambda: catalog_relay.answer(*lost.caught))
    lines.commit(times=2)

    lines.assert_delivered()
    assert repeated.caught


@in_rest
def test_an_unanswered_commit_is_not_repeated_after_its_snapshot_has_expired(
    lines, daemon, catalog_relay
):
    lines.start()
    lost = catalog_relay.lose_reply(commit_to(lines.table.name), then=daemon.kill)
    lines.log.write(3)
    eventually(lambda: lost.caught)
    lines.table.java("compact")
    lines.table.java("expire")
    daemon.start()

    lines.assert_delivered()


@in_rest
@pytest.mark.parametrize("victim", ["a", "b"])
def test_a_crash_between_the_tables_of_a_commit_leaves_none_behind(
    mirror, daemon, database, lake, catalog_relay, victim
):
    for name in "ab":
        mirror.create("id int", name=name)
    mirror.start(**mirror.every_table())
    lost = catalog_relay.lose_request(commit_to(lake.table(victim).name), then=daemon.kill)
    database.execute("INSERT INTO a VALUES (1); INSERT INTO b VALUES (2)")
    eventually(lambda: lost.caught)
    daemon.start()

    mirror.assert_mirrors("a", "b")


@in_rest
def test_an_upsert_that_a_crash_cut_short_follows_a_compaction_made_since(
    mirror, daemon, database, catalog_relay
):
    mirror.create_orders()
    mirror.start()
    lost = catalog_relay.lose_request(commit_to(mirror.table.name), then=daemon.kill)
    database.execute("UPDATE orders SET n = 1 WHERE id = 1; DELETE FROM orders WHERE id = 2")
    eventually(lambda: lost.caught)
    mirror.table.java("compact")
    mirror.table.java("expire")
    daemon.start()

    mirror.assert_mirrors()


@in_rest
def test_a_commit_of_a_writer_that_was_replaced_meanwhile_repeats_nothing(
    lines, daemon, new_daemon, catalog_relay, the_commit
):
    successor = new_daemon()

    def take_over():
        daemon.freeze()  # Or the successor would leave the job to it.
        successor.start(lines.config())
        successor.catch_up(lines.name)
        daemon.thaw()

    lines.start()
    delayed = catalog_relay.delay(the_commit, meanwhile=take_over)
    lines.log.write(3)
    eventually(lambda: delayed.caught)
    lines.log.write(3)

    daemon.wait_for(lines.name, "stalled", error="another daemon")
    successor.catch_up(lines.name)
    lines.assert_table_is_the_log()


def test_a_disk_that_takes_no_more_stalls_until_it_does(lines, daemon):
    lines.start(commit_interval="1h")
    daemon.run("pause", lines.name)
    lines.log.write_noise(mebibytes=4)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (2 << 20, resource.RLIM_INFINITY))
    daemon.run("resume", lines.name)
    assert eventually(lines.errors)[0].startswith("iceberg: ")

    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    lines.assert_delivered()


def test_a_reset_gets_past_data_files_that_are_gone(mirror, database):
    mirror.create_orders()
    mirror.start(into={"if_not_empty": "truncate"})
    shutil.rmtree(mirror.table.folder / "data")
    database.execute("DELETE FROM orders WHERE id = 1")
    assert "reset" in mirror.stall()

    mirror.reset()
    mirror.catch_up()
    assert mirror.table.column("id") == list(range(2, 11))


def test_a_file_in_the_place_of_the_warehouse_stalls_until_it_is_gone(lines, folder):
    (folder / "lake").touch()
    lines.launch()
    assert str(folder / "lake") in lines.stall()
    lines.check(status=1)

    (folder / "lake").unlink()
    lines.assert_delivered()
