"""Reloading: what restarts, what is refused, and what a dropped sink leaves."""

import signal

from harness import config_of, eventually
from testbed import reserve_port


def changes(daemon, *flags):
    return {row["name"]: row["change"] for row in daemon.rows("reload", *flags)}


def test_a_reload_touches_only_what_changed(daemon, new_sink):
    same, edited, gone, new = (new_sink() for _ in range(4))
    daemon.start(config_of(same, edited, gone))
    for sink in (same, edited, gone):
        daemon.catch_up(sink.name)

    config = config_of(same, edited, new)
    config["sinks"][edited.name]["commit_interval"] = "200ms"
    daemon.configure(config)
    expected = {new.name: "created", edited.name: "changed", gone.name: "dropped"}
    assert changes(daemon, "--dry-run") == expected
    with edited.log.writing():
        assert changes(daemon) == expected
    assert changes(daemon) == {}

    edited.assert_delivered(daemon)
    assert daemon.states(same.name) == ["starting", "running"]
    assert daemon.states(edited.name) == ["starting", "running"] * 2
    assert daemon.states(gone.name) == ["starting", "running", "dropped"]
    assert {row["name"] for row in daemon.sql("SELECT name FROM objects")} == set(config["sinks"])


def test_nothing_is_applied_if_the_file_is_wrong_or_a_new_sink_fails_its_check(daemon, new_sink):
    old, new = new_sink(), new_sink()
    daemon.start(old.config())
    daemon.catch_up(old.name)

    daemon.configure("sinkz: {}\n")
    assert "sinkd.yaml:1" in daemon.run("reload", status=78).stderr
    daemon.signal(signal.SIGHUP)
    eventually(lambda: daemon.log.count("the reload failed") == 2, "the failure to be logged")
    daemon.configure({**old.config(), "node": "node-2"})
    assert "`node` cannot change" in daemon.run("reload", status=78).stderr
    daemon.configure(new.config(connection={"brokers": [f"127.0.0.1:{reserve_port()}"]}))
    assert f"{new.name}: kafka: " in daemon.run("reload", status=1).stderr
    assert daemon.states(old.name) == ["starting", "running"]

    assert changes(daemon, "--no-check") == {new.name: "created", old.name: "dropped"}
    daemon.wait_for(new.name, "stalled")


def test_a_deleted_log_is_still_delivered_after_a_reload(daemon, sink):
    daemon.start(sink.config())
    daemon.catch_up(sink.name)
    daemon.run("pause", sink.name)
    sink.log.write(10)
    sink.log.path.unlink()
    daemon.configure(sink.config(source={"max_line": "64KiB"}))
    daemon.signal(signal.SIGHUP)
    eventually(lambda: "reloaded" in daemon.log, "the reload")
    daemon.run("resume", sink.name)
    sink.assert_delivered(daemon)


def test_an_edited_format_needs_a_reset(daemon, sink):
    (line,) = sink.log.write(1)
    daemon.start(sink.config())
    daemon.catch_up(sink.name)
    daemon.configure(sink.config(format="json"))
    assert "`format`" in daemon.run("check", status=1).stdout
    daemon.run("reload", status=1)
    daemon.run("reload", "--no-check")
    daemon.wait_for(sink.name, "stalled", error="from 'text' to 'json'")

    daemon.run("reset", sink.name, "--yes")
    daemon.catch_up(sink.name)
    first, second = sink.records()
    assert (first.text, second.json()["message"]) == (line, line)


def test_a_dropped_sink_resumes_when_it_is_put_back_unless_it_was_released(daemon, sink):
    def drop():
        daemon.configure({**sink.config(), "sinks": {}})
        daemon.run("reload")
        daemon.run("wait", sink.name, "--for", "dropped")
        daemon.run("wait", sink.name, "--for", "running", status=1)

    def put_back():
        daemon.configure(sink.config())
        daemon.run("reload")
        daemon.catch_up(sink.name)

    sink.log.write(5)
    daemon.start(sink.config())
    daemon.catch_up(sink.name)
    first_id = daemon.status(sink.name)["id"]
    daemon.run("release", sink.name, "--yes", status=1)
    drop()
    sink.log.write(5)
    daemon.run("release", sink.name, status=1)
    put_back()
    assert daemon.status(sink.name)["id"] != first_id
    assert sink.received() == sink.log.lines

    drop()
    daemon.run("release", sink.name, "--yes")
    put_back()
    assert sink.received() == sink.log.lines * 2


def test_check_tries_a_connection_that_no_sink_uses(daemon):
    spare = {"type": "kafka", "brokers": f"127.0.0.1:{reserve_port()}"}
    daemon.configure({"connections": {"spare": spare}})
    assert "connection spare: problem: kafka: " in daemon.run("check", status=1).stdout
    daemon.configure({"connections": {"spare": {**spare, "id_prefix": "team/"}}})
    assert "id_prefix" in daemon.run("check", status=78).stderr
