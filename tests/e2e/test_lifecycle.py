"""Each state of a sink, as the commands and the relations show it."""

from harness import assert_exactly_once, config_of, eventually

NO_REPLICA = "There is currently no replica running this sink"
REPLICA_DROPPED = "The replica running this sink has been dropped"


def test_a_sink_starts_runs_hydrates_and_counts(daemon, sink):
    sink.log.write(100)
    daemon.start(sink.config())
    daemon.run("wait", sink.name, "--for", "hydrated")
    sink.assert_delivered(daemon)

    status, stats = daemon.status(sink.name), daemon.stats(sink.name)
    assert (status["status"], status["type"], status["hydrated"]) == ("running", "kafka", 1)
    assert (status["replica_id"], status["error"], status["details"]) == ("node-1.r1", None, None)
    assert daemon.states(sink.name) == ["starting", "running"]
    size = sum(len(record.key) + len(record.value) for record in sink.records())
    assert (stats["messages_staged"], stats["messages_committed"]) == (100, 100)
    assert (stats["bytes_staged"], stats["bytes_committed"], stats["lag_bytes"]) == (size, size, 0)


def test_a_sink_is_paused_while_its_cluster_has_no_replica(daemon, sink):
    sink.log.write(10)
    daemon.start({**sink.config(cluster="export"), "clusters": {"export": {"replicas": 0}}})
    assert daemon.status(sink.name)["details"] == {"hints": [NO_REPLICA]}

    daemon.run("scale", "export", 2)
    sink.assert_delivered(daemon)
    daemon.run("scale", "export", 0)
    assert daemon.status(sink.name)["details"] == {"hints": [REPLICA_DROPPED]}
    sink.log.write(10)
    daemon.run("wait", sink.name, "--for", "caught-up", "--timeout", "500ms", status=124)
    assert len(sink.received()) == 10

    assert daemon.http("PUT", "/clusters/export", {"replicas": 1}).json()["replicas"] == 1
    sink.assert_delivered(daemon)
    assert daemon.states(sink.name) == ["paused", "starting", "running"] * 2


def test_a_sink_moves_when_its_replica_goes(daemon, new_sink):
    sinks = [new_sink(), new_sink()]
    daemon.start({**config_of(*sinks), "clusters": {"default": {"replicas": 2}}})
    assert sorted(row["replica_id"] for row in daemon.rows("status")) == ["node-1.r1", "node-1.r2"]
    with sinks[0].log.writing(), sinks[1].log.writing():
        for sink in sinks:
            daemon.catch_up(sink.name)
        daemon.run("scale", "default", 1)
    assert [row["replica_id"] for row in daemon.rows("status")] == ["node-1.r1"] * 2
    for sink in sinks:
        sink.assert_delivered(daemon)


def test_a_pause_holds_over_a_crash_until_a_resume(daemon, sink):
    daemon.start(sink.config())
    with sink.log.writing():
        daemon.catch_up(sink.name)
        daemon.run("pause", sink.name)
        delivered = sink.received()
        daemon.kill()
        daemon.start()
        assert daemon.status(sink.name)["details"] == {"hints": ["Paused by a user"]}
        daemon.run("restart", sink.name, status=1)
        assert sink.received() == delivered
        daemon.run("resume", sink.name)
    sink.assert_delivered(daemon)


def test_an_idle_sink_notices_an_outage_and_says_since_when(daemon, sink, relay):
    daemon.start(sink.config(connection={"brokers": [relay.address]}, stall_after="3s"))
    daemon.catch_up(sink.name)
    daemon.run("status", "--check")

    relay.refuse()
    first = daemon.wait_for(sink.name, "stalled")
    assert first["error"].startswith("kafka: ")
    assert first["details"]["hints"]
    assert first["next_retry_at"] > first["last_status_change_at"]
    eventually(lambda: daemon.states(sink.name).count("stalled") > 1, "a retry")
    assert daemon.status(sink.name)["failing_since"] == first["failing_since"]
    assert "kafka: " in daemon.run("status", "--check", status=1).stdout

    sink.log.write(10)
    relay.restore()
    sink.assert_delivered(daemon)
    status = daemon.status(sink.name)
    assert (status["status"], status["failing_since"], status["last_error"]) == (
        "running",
        None,
        None,
    )


def test_a_hung_sink_holds_up_no_command_and_no_other_sink(daemon, new_sink, relay):
    hung, healthy = new_sink(), new_sink()
    config = config_of(hung, healthy, stall_after="10m")
    kafka = config["connections"]["kafka"]
    config["connections"]["far"] = {
        **kafka,
        "brokers": [relay.address],
        "progress_topic": healthy.progress_topic,
    }
    config["sinks"][hung.name]["into"]["connection"] = "far"
    daemon.start(config)
    daemon.catch_up(hung.name)

    relay.silence()
    hung.log.write(10)
    eventually(lambda: daemon.stats(hung.name)["messages_staged"], "the write to begin")
    healthy.log.write(10)
    healthy.assert_delivered(daemon)
    assert daemon.rows("pause", hung.name)[0]["status"] == "paused"
    daemon.run("resume", hung.name)
    daemon.stop()

    relay.restore()
    daemon.start()
    hung.assert_delivered(daemon)


def test_a_stop_commits_what_was_read(daemon, sink):
    sink.log.write(1)
    daemon.start(sink.config(commit_interval="1h"))
    daemon.catch_up(sink.name)
    sink.log.write(10)
    eventually(lambda: daemon.stats(sink.name)["messages_staged"] == 11, "the lines to be staged")
    assert daemon.stats(sink.name)["messages_committed"] == 1
    daemon.stop()
    assert_exactly_once(sink.received(), sink.log.lines)
    assert daemon.status(sink.name)["details"] == {"hints": ["The daemon was stopped"]}


def test_a_second_daemon_names_the_first_and_takes_over_when_that_stops(new_daemon, sink):
    first, second = new_daemon(), new_daemon()
    first.start(sink.config())
    first.catch_up(sink.name)
    with sink.log.writing():
        second.start(sink.config())
        second.wait_for(sink.name, "stalled", error=f"process {first.pid}")
        eventually(lambda: second.states(sink.name).count("stalled") > 2, "more retries")
        assert first.states(sink.name) == ["starting", "running"]
        first.stop()
    sink.assert_delivered(second)


def test_a_frozen_daemon_is_fenced_and_does_not_fight_back(new_daemon, sink):
    first, second = new_daemon(), new_daemon()
    first.start(sink.config())
    with sink.log.writing():
        first.catch_up(sink.name)
        first.freeze()
        second.start(sink.config())
        second.wait_for(sink.name, "running")
        first.thaw()
        first.wait_for(sink.name, "stalled", error=f"process {second.pid}")

        first.configure({**sink.config(), "sinks": {}})
        first.run("reload")
        assert f"process {second.pid}" in first.run("release", sink.name, "--yes", status=1).stderr
    sink.assert_delivered(second)
    assert second.states(sink.name)[-1] == "running"


def test_reset_says_what_it_would_do_and_is_recorded(daemon, sink):
    old = sink.log.write(5)
    daemon.start(sink.config())
    daemon.catch_up(sink.name)
    assert "would repeat" in daemon.run("reset", sink.name, status=1).stdout
    daemon.run("reset", sink.name, "--yes")
    daemon.catch_up(sink.name)

    daemon.run("pause", sink.name)
    sink.log.write(5)
    assert "would be lost" in daemon.run("reset", sink.name, "--from-now", status=1).stdout
    daemon.run("reset", sink.name, "--from-now", "--yes")
    new = sink.log.write(5)
    daemon.run("resume", sink.name)
    daemon.catch_up(sink.name)
    assert sink.received() == old + old + new
    assert daemon.run("history", sink.name).stdout.count("A user reset it") == 2
