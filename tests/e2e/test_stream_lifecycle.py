"""A stream's states, limits and routes, under a daemon."""

import random

from harness import assert_exactly_once, eventually, hints
from harness.files import rows_in
from harness.job import as_streams

ACTIONS = ("start", "pause", "resume", "stop", "finish")


def test_each_state_answers_409_to_what_it_forbids(daemon, stream):
    daemon.start(stream.config())

    def post(action):
        return daemon.http("POST", f"/streams/{stream.name}/{action}")

    def go(action, state, allowed):
        assert post(action).json()["state"] == state
        for forbidden in set(ACTIONS) - allowed:
            answer = post(forbidden)
            assert answer.status == 409
            assert state in answer.json()["error"]

    assert daemon.http("POST", "/streams//start").status == 404
    assert [post(action).status for action in ACTIONS[1:]] == [409] * 4
    go("start", "RUNNING", {"pause", "stop", "finish"})
    go("pause", "PAUSED", {"resume", "stop"})
    go("resume", "RUNNING", {"pause", "stop", "finish"})
    go("stop", "STOPPED", {"start"})

    assert stream.states() == ["READY", "RUNNING", "PAUSED", "RUNNING", "STOPPED"]
    (row,) = daemon.sql("SELECT * FROM stream_statuses")
    assert (row["terminal"], row["success"], row["details"]["by"]) == (1, 0, "user")
    assert row.items() <= stream.do("status").items()
    assert "STOPPED" in daemon.run("stream", "pause", stream.name, status=1).stderr


def test_runs_go_on_from_each_other_and_answer_to_their_ids(daemon, stream, sink):
    sink.log.write(25)
    daemon.start(stream.config(limits={"numberOfEvents": 10}))
    first = stream.do("run")
    second = stream.do("run")
    assert_exactly_once(sink.received(), sink.log.lines[:20])

    assert (first["state"], first["events"], first["success"]) == ("EVENT_LIMIT_REACHED", 10, 1)
    old = f"/streams/{first['run_id']}"
    assert daemon.http("GET", old).json()["ended_at"] == first["ended_at"]
    assert [row["rows"] for row in daemon.http("GET", f"{old}/stats").json()] == [10]
    assert daemon.http("POST", f"{old}/stop").status == 409
    latest = daemon.http("GET", f"/streams/{stream.name}/history").json()
    assert {row["run_id"] for row in latest} == {second["run_id"]}
    assert [row["run_id"] for row in daemon.rows("stats", stream.name)] == [second["run_id"]]
    assert daemon.http("GET", "/streams/nothing").status == 404

    stream.do("run", "--fresh")
    assert sink.received()[20:] == sink.log.lines[:10]


def test_the_event_limit_is_exact_over_crashes(daemon, stream, sink):
    chance = random.Random(5)
    daemon.start(stream.config(autostart=True, limits={"number_of_events": 5000}))
    run_id = stream.do("status")["run_id"]
    for _ in range(4):
        sink.log.write(chance.randrange(500, 1200))
        eventually(lambda: stream.do("status")["events_staged"] == len(sink.log.lines))
        daemon.kill()
        status = stream.do("status")
        assert (status["state"], status["details"]["by"]) == ("PAUSED", "crash")
        daemon.start()
    sink.log.write(5000)

    status = stream.wait_for("EVENT_LIMIT_REACHED")
    assert (status["run_id"], status["events"]) == (run_id, 5000)
    assert_exactly_once(sink.received(), sink.log.lines[:5000])


def test_a_time_limit_commits_what_was_read(daemon, stream, sink):
    """Into files, since a busy broker could take the whole limit to make the topics."""
    sink.log.write(3)
    config = stream.config(limits={"elapsedTime": 6}, commit_interval="1h", format="jsonl")
    config["streams"][stream.name]["into"] = {"directory": "out"}
    daemon.start(config)
    stream.do("start")
    stream.wait_for("hydrated")
    sink.log.write(2)

    assert stream.wait_for("TIME_LIMIT_REACHED")["events"] == 5
    assert [row["message"] for row in rows_in(daemon.folder / "out")] == sink.log.lines
    assert "TIME_LIMIT" in daemon.run("wait", stream.name, "--for", "finished", status=1).stderr


def test_a_run_says_what_paused_it_and_resumes_unaided(daemon, stream, sink):
    daemon.start(stream.config(autostart=True))
    daemon.run("scale", "default", 0)
    assert "no replica" in hints(stream.wait_for("PAUSED"))
    daemon.run("scale", "default", 1)
    stream.wait_for("RUNNING")
    daemon.stop()
    assert stream.do("status")["details"]["by"] == "signal"

    sink.log.write(3)
    daemon.start()
    assert stream.do("finish")["state"] == "FINISHED"
    assert sink.received() == sink.log.lines


def test_a_run_keeps_its_configuration_over_a_reload_and_a_restart(daemon, stream, sink):
    daemon.start(stream.config(autostart=True, into={"headers": {"edition": "1"}}))
    daemon.configure(stream.config(into={"headers": {"edition": "2"}}))
    daemon.run("reload")
    sink.log.write()
    daemon.catch_up(stream.name)
    daemon.kill()
    daemon.start()
    sink.log.write()
    stream.do("finish")
    sink.log.write()
    stream.do("start")
    stream.do("finish")

    assert [record.headers["edition"] for record in sink.records()] == [b"1", b"1", b"2"]


def test_a_short_outage_is_ridden_out_and_a_long_one_fails_it(daemon, stream, sink, relay):
    keys = {"connection": {"brokers": [relay.address]}, "stall_after": "3s"}
    daemon.start(stream.config(retry_for="1h", autostart=True, **keys))
    daemon.catch_up(stream.name)
    relay.refuse()
    sink.log.write(3)
    status = eventually(lambda: (row := stream.do("status"))["error"] and row)
    assert status["state"] == "RUNNING"
    assert status["error"].startswith("kafka: ")
    relay.restore()
    assert stream.do("finish")["error"] is None
    assert sink.received() == sink.log.lines

    daemon.configure(stream.config(retry_for="1s", **keys))
    daemon.run("reload")
    relay.refuse()
    assert "FAILED: kafka: " in daemon.run("stream", "run", stream.name, status=1).stderr


def test_an_ended_stream_warns_of_its_slot_until_it_is_released(
    daemon, database, orders, table_sink
):
    name = table_sink.name
    daemon.start(as_streams(table_sink.config(), "cdc"))
    daemon.run("stream", "start", name)
    daemon.catch_up(name)
    assert "has not ended" in daemon.run("release", name, "--yes", status=1).stderr
    daemon.run("stream", "finish", name)
    (slot,) = database.slots()

    assert slot in daemon.run("stream", "status", name).stdout
    daemon.run("release", name, "--yes")
    assert (database.slots(), database.publications()) == ({}, [])
    assert "warning" not in daemon.run("status").stdout


def test_a_cutover_under_writes_ends_between_two_transactions(daemon, table_sink, database):
    database.execute("CREATE TABLE orders (id serial PRIMARY KEY)")
    daemon.start(as_streams(table_sink.config(autostart=True), "cdc"))
    daemon.run("wait", table_sink.name, "--for", "hydrated")
    insert = "INSERT INTO orders SELECT FROM generate_series(1, 7001)"

    with database.writing(lambda connection: connection.execute(insert), every=0.1):
        eventually(lambda: table_sink.written() > 7001, "a transaction")
        held = database.value("SELECT count(*) FROM orders")
        daemon.run("stream", "finish", table_sink.name)

    delivered = len(table_sink.records())
    assert delivered >= held and delivered % 7001 == 0


def test_releasing_a_stream_that_has_ended_drops_its_slot(daemon, table_sink, database, orders):
    daemon.start(as_streams(table_sink.config(autostart=True), "cdc"))
    daemon.run("stream", "finish", table_sink.name)

    daemon.run("release", table_sink.name, "--yes")

    assert database.slots() == {} and database.publications() == []
