"""One cluster over several daemons, as its users steer it."""

from collections import Counter

import pytest

from harness import eventually, hints
from harness.cluster import shows


def test_jobs_stay_when_others_join_and_spread_when_their_daemon_stops(cluster):
    jobs = [cluster.add_job() for _ in range(4)]
    a = cluster.join("a")
    for job in jobs:
        a.catch_up(job)
    b, c = cluster.join("b"), cluster.join("c")
    for job in jobs:
        cluster.assert_delivers(job, b)
        assert b.status(job)["replica_id"] == "a.r1"
        assert a.states(job) == ["starting", "running"]

    a.stop()

    for job in jobs:
        cluster.assert_delivers(job, c)
        shows(b, job, "running", c.status(job)["replica_id"])
        assert b.states(job) == ["running", "paused", "starting", "running"]
        assert hints(b.history(job)[1]) == "The daemon was stopped"
    placed = c.sql(
        "SELECT replica_id FROM sink_statuses JOIN hydration_statuses USING (replica_id)"
    )
    assert Counter(row["replica_id"] for row in placed) == {"b.r1": 4, "c.r1": 4}
    assert sorted(cluster.members(c)) == ["b", "c"]
    assert {row["status"] for row in a.rows("status")} == {"paused"}


def test_a_job_that_cannot_commit_holds_no_other_up_at_a_stop(cluster):
    blocked, free = cluster.add_job(), cluster.add_job()
    a = cluster.join("a")
    a.catch_up(blocked)
    a.catch_up(free)
    b = cluster.join("b")
    with cluster.target.connect() as session, session.transaction():
        session.execute(f"LOCK {blocked}")
        cluster.insert(blocked, 1)
        eventually(lambda: cluster.target.column("SELECT 1 FROM pg_locks WHERE NOT granted"))
        a.stop()

    cluster.assert_delivers(blocked, b)
    moves = [row["name"] for row in b.rows("history") if row["replica_id"] == "b.r1"]
    assert moves[:2] == [free, free]


def test_a_pause_holds_wherever_the_sink_goes(cluster):
    job = cluster.add_job()
    a = cluster.join("a")
    a.catch_up(job)
    b = cluster.join("b")

    (paused,) = b.rows("pause", job)

    assert (paused["status"], paused["id"]) == ("paused", b.status(job)["id"])
    assert hints(a.status(job)) == hints(b.status(job)) == "Paused by a user"
    a.stop()
    b.stop()
    c = cluster.join("c")
    eventually(lambda: c.status(job)["kept_here"])
    assert hints(c.status(job)) == "Paused by a user"
    c.run("resume", job)
    cluster.assert_delivers(job, c)


def test_with_no_replica_anywhere_jobs_are_paused(cluster):
    sink, stream = cluster.add_job(), cluster.add_job(mode="cdc", autostart=True)
    a = cluster.join("a")
    b = cluster.join("b", replicas=0)
    b.catch_up(sink)
    b.catch_up(stream)

    a.run("scale", cluster.name, 0)

    for daemon in (a, b):
        assert "replica" in hints(shows(daemon, sink, "paused"))
        assert shows(daemon, stream, "PAUSED")["details"]["by"] == "no_replica"
    b.run("scale", cluster.name, 1)
    shows(a, sink, "running", "b.r1")
    shows(a, stream, "RUNNING", "b.r1")
    cluster.assert_delivers(sink, a)
    cluster.assert_delivers(stream, a)


def test_any_member_steers_a_stream_and_its_run_goes_on_elsewhere(cluster):
    job = cluster.add_job(mode="cdc", limits={"number_of_events": 10})
    a = cluster.join("a")
    b = cluster.join("b", replicas=0)
    assert b.http("POST", f"/streams/{job}/pause").status == 409
    (run,) = b.rows("stream", "start", job)
    cluster.assert_delivers(job, b)
    b.run("stream", "pause", run["run_id"])

    a.stop()
    b.run("scale", cluster.name, 1)

    assert shows(b, job, "PAUSED")["details"]["by"] == "user"
    cluster.insert(job, 20)
    b.run("stream", "resume", job)
    b.run("wait", job, "--for", "EVENT_LIMIT_REACHED")
    assert cluster.target.column(f"SELECT count(*) FROM {job}") == [10]
    a = cluster.join("a")
    ended = shows(a, job, "EVENT_LIMIT_REACHED")
    assert (ended["run_id"], ended["events"]) == (run["run_id"], 10)
    a.run("stream", "start", job)
    a.run("wait", job, "--for", "ended")
    assert a.http("GET", f"/streams/{run['run_id']}").json()["events"] == 10
    a.run("release", job, "--yes")
    assert not cluster.source.column(
        f"SELECT 1 FROM pg_replication_slots WHERE slot_name ~ '{job}'"
    )


def test_members_whose_configurations_differ_say_so_and_harm_nothing(cluster):
    job = cluster.add_job()
    a = cluster.join("a")
    a.catch_up(job)
    cluster.jobs[job]["commit_interval"] = "20ms"
    b = cluster.join("b")
    a.wait_for_warning(job, "has other settings on node b")
    b.wait_for_warning(job, "has other settings on node a")

    a.configure({**cluster.config("a"), "sinks": {}})
    a.run("reload")

    cluster.assert_delivers(job, b)
    b.wait_for_warning(job, "is missing on node a")
    assert f"'{job}' is missing here, but not on node b" in a.run("status").stdout
    assert "node b still has" in a.run("release", job, "--yes", status=1).stderr
    assert "dropped" not in b.states(job)
    b.configure({**cluster.config("b"), "sinks": {}})
    b.run("reload")
    eventually(lambda: a.run("release", job, "--yes"))


def test_a_second_member_with_one_node_name_is_refused(cluster, new_daemon):
    job = cluster.add_job()
    first, second = cluster.join("a"), new_daemon()
    first.catch_up(job)

    second.start(cluster.config("a"))

    second.run("wait", job, "--for", "stalled")
    reason = second.run("status", "--check", status=1).stdout
    assert "another member has the node name 'a'" in reason
    assert str(first.state_dir) in reason
    assert "nothing was done" in second.run("pause", job, status=1).stderr
    assert second.http("GET", "/health").json()["status"] == "degraded"
    assert (
        f'sinkd_cluster_joined{{cluster="{cluster.name}"}} 0' in second.http("GET", "/metrics").text
    )
    assert first.states(job) == ["starting", "running"]
    first.stop()
    cluster.assert_delivers(job, second)


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda job, _: job.update({"from": {"files": "*.log"}}), "each node reads its own files"),
        (lambda _, it: it.update(connection="source"), "type postgres cannot coordinate"),
        (lambda _, it: it.update(connection="kafak"), "did you mean 'kafka'?"),
        (lambda _, it: it.pop("connection"), "coordination.connection: is missing"),
    ],
)
def test_what_cannot_be_coordinated_is_refused(cluster, daemon, edit, reason):
    job = cluster.add_job()
    config = cluster.config("a")
    edit(config["sinks"][job], config["clusters"][cluster.name]["coordination"])
    daemon.configure(config)

    assert reason in daemon.run("run", status=78).stderr


def test_check_names_the_rights_and_makes_nothing(cluster, daemon, kafka):
    job = cluster.add_job(mode="load")
    daemon.configure(cluster.config("a"))

    assert f"--operation Read --group {cluster.topic}" in daemon.run("check").stdout
    assert "cannot run alone" in daemon.run("stream", "run", job, status=69).stderr
    assert cluster.topic not in kafka.topics()


def test_a_job_starts_over_only_once_the_members_agree_on_where_it_writes(cluster, kafka):
    job = cluster.add_job()
    cluster.jobs[job]["into"] = {"connection": "kafka", "topic": job}
    a = cluster.join("a")
    a.catch_up(job)
    b = cluster.join("b")

    def edit(node, daemon):
        cluster.jobs[job]["into"]["topic"] = f"{job}_new"
        daemon.configure(cluster.config(node))
        daemon.run("reload", "--no-check")

    edit("a", a)
    assert "reload each" in a.run("reset", job, "--yes", status=1).stderr
    edit("b", b)
    eventually(lambda: not any("node a" in it for it in b.status(job)["warnings"]))
    b.run("reset", job, "--yes")
    b.catch_up(job)
    assert len(kafka.read(job)) == len(kafka.read(f"{job}_new")) == 3
