"""A member dies, freezes or is cut off, or the coordinator goes. `scripts/bench scale` times it."""

from harness import eventually, hints
from harness.cluster import shows


def test_jobs_outlive_a_killed_daemon_and_do_not_move_back(cluster):
    sink, stream = cluster.add_job(), cluster.add_job(mode="cdc", autostart=True)
    a = cluster.join("a")
    a.catch_up(sink)
    a.catch_up(stream)
    b = cluster.join("b")
    run_id = shows(b, stream, "RUNNING", "a.r1")["run_id"]

    a.kill()

    b.run("stream", "pause", stream)
    cluster.assert_delivers(sink, b)
    assert [(row["status"], row["replica_id"]) for row in b.history(sink)] == [
        ("running", "a.r1"),
        ("paused", "a.r1"),
        ("starting", "b.r1"),
        ("running", "b.r1"),
    ]
    assert hints(b.history(sink)[1]) == "The replica running this sink has been dropped"
    a = cluster.join("a")
    shows(a, sink, "running", "b.r1")
    a.run("stream", "resume", stream)
    cluster.assert_delivers(stream, a)
    row = shows(a, stream, "RUNNING", "b.r1")
    assert (row["run_id"], row["events"]) == (run_id, 6)


def test_a_frozen_daemon_loses_its_slot_and_gives_way_when_it_thaws(cluster, table_sink):
    cluster.source.create_orders()
    job = table_sink.name
    source = {"connection": "source"}
    # The server would let it keep the slot for a minute.
    cluster.jobs[job] = table_sink.definition(source=source, cluster=cluster.name, stall_after="1h")
    a = cluster.join("a")
    a.catch_up(job)
    b = cluster.join("b")

    a.freeze()
    cluster.source.execute("DELETE FROM orders WHERE id = 1")

    table_sink.assert_mirrors(b)
    assert not b.errors(job)
    cluster.source.execute("DELETE FROM orders WHERE id = 2")
    a.thaw()
    shows(a, job, "running", "b.r1")
    table_sink.assert_mirrors(a)


def test_a_daemon_cut_off_from_the_coordinator_alone_gives_way_too(cluster, relay):
    job = cluster.add_job()
    a = cluster.join("a", broker=relay.address)
    a.catch_up(job)
    b = cluster.join("b")

    relay.silence()

    shows(b, job, "running", "b.r1")
    cluster.assert_delivers(job, b)
    a.wait_for(job, "stalled", error="has moved")
    relay.restore()
    shows(a, job, "running", "b.r1")


def test_losing_the_coordinator_stops_nothing_and_moves_nothing(cluster, relay):
    job = cluster.add_job()
    b = cluster.join("b", broker=relay.address, replicas=0)
    a = cluster.join("a", broker=relay.address)
    b.catch_up(job)
    b.run("scale", cluster.name, 1)
    before = a.history(job)

    relay.refuse()

    b.wait_for_warning(job, "this status may be out of date")
    a.wait_for_warning(job, "is out of reach")
    cluster.assert_delivers(job, a)
    assert "nothing was done" in a.run("pause", job, status=1).stderr
    relay.restore()
    eventually(lambda: not a.status(job)["warnings"] and not b.status(job)["warnings"])
    cluster.assert_delivers(job, b)
    assert a.history(job) == before


def test_a_deleted_control_topic_is_filled_again(cluster, kafka):
    going, paused = cluster.add_job(), cluster.add_job()
    a = cluster.join("a")
    a.catch_up(going)
    a.run("pause", paused)

    kafka.delete_topic(cluster.topic)

    b = cluster.join("b")
    assert hints(shows(b, paused, "paused")) == "Paused by a user"
    cluster.assert_delivers(going, b)
