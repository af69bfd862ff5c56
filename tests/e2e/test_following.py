"""/events and /logs, and the commands that go on printing."""

import json
import os
import pty
import subprocess
from contextlib import ExitStack

import pytest

from harness import eventually
from harness.parked import PARKED
from harness.port import follow
from testbed import spawn


class Command:
    """Runs beside the test."""

    def __init__(self, daemon, arguments, cleanup):
        self._out, self._err = daemon.folder / "follower.out", daemon.folder / "follower.err"
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = spawn(daemon.command(*arguments), env=daemon.env, stdout=out, stderr=err)
        cleanup.enter_context(self.process)
        cleanup.callback(self.process.kill)

    def lines(self):
        return self._out.read_text().split("\n")[:-1]

    def rows(self):
        return [json.loads(line) for line in self.lines()]

    def remarks(self):
        return self._err.read_text()


@pytest.fixture
def launch(daemon):
    with ExitStack() as cleanup:
        yield lambda *arguments: Command(daemon, arguments, cleanup)


def test_an_event_is_the_row_that_the_history_has_by_then(daemon):
    daemon.start(PARKED)
    events = follow(daemon.connect(), "/events?name=app")
    daemon.run("pause", "a_longer_name")
    daemon.run("pause", "app")
    event, row = next(events), daemon.history("app")[-1]
    events.close()
    assert event.pop("kind") == "sink"
    assert event | {"seq": row["seq"]} == row


def test_a_stream_has_events_and_a_history_to_follow(daemon, stream, launch):
    daemon.start(stream.config())
    events = follow(daemon.connect(), "/events")
    history = launch("stream", "history", stream.name, "--follow", "--json")
    run = stream.do("start")
    stream.do("stop")
    seen = [(e["kind"], e["run_id"], e["state"]) for e in (next(events), next(events))]
    events.close()
    assert seen == [("stream", run["run_id"], "RUNNING"), ("stream", run["run_id"], "STOPPED")]
    eventually(lambda: history.rows() == daemon.rows("stream", "history", stream.name))


def test_logs_follow_shows_the_past_then_the_news_and_ends_with_the_daemon(daemon, launch):
    daemon.start(PARKED)
    logs = launch("logs", "app", "--follow")
    eventually(logs.lines)
    daemon.run("pause", "a_longer_name")
    daemon.run("pause", "app")
    eventually(lambda: logs.lines() == daemon.run("logs", "app").stdout.splitlines())
    assert "Paused by a user" in logs.lines()[-1]
    assert "no sink named" in daemon.run("logs", "nothing", "-f", status=1).stderr
    daemon.stop()
    assert logs.process.wait() == 69
    assert "the daemon is not running" in logs.remarks()
    daemon.run("logs", "-f", status=69)


def test_history_follow_shows_each_transition_once_through_a_crash(daemon, sink, launch):
    daemon.start(sink.config())
    daemon.wait_for(sink.name, "running")
    history = launch("history", "--follow", "--json")
    eventually(history.rows)
    daemon.kill()
    eventually(lambda: "ended unexpectedly" in str(history.rows()[-1]))
    assert "the daemon is not running" in history.remarks()
    daemon.start()
    daemon.wait_for(sink.name, "running")
    daemon.run("pause", sink.name)
    eventually(lambda: "Paused by a user" in str(history.rows()[-1]))
    shown, recorded = history.rows(), daemon.history(sink.name)
    assert [(r["seq"], r["status"]) for r in shown] == [(r["seq"], r["status"]) for r in recorded]


def test_a_followed_table_has_one_heading(daemon, launch):
    daemon.start(PARKED)
    history = launch("history", "app", "-f")
    eventually(history.lines)
    daemon.run("pause", "app")
    eventually(lambda: history.lines() == daemon.run("history", "app").stdout.splitlines())


def test_a_watch_outlasts_the_daemon_and_then_never_shows_running(daemon, sink, launch):
    daemon.start(sink.config())
    watch = launch("status", "--watch", "--json")

    def shown():
        return [row["status"] for picture in watch.rows()[-1:] for row in picture]

    eventually(lambda: shown() == ["running"])
    daemon.kill()
    eventually(lambda: shown() == ["paused"])
    assert "the daemon is not running" in watch.remarks()
    daemon.start()
    eventually(lambda: shown() == ["running"])


def test_on_a_terminal_each_picture_replaces_the_last(daemon):
    daemon.start(PARKED)
    ours, theirs = pty.openpty()
    with spawn(daemon.command("status", "-w"), stdout=theirs, stderr=subprocess.DEVNULL) as watch:
        os.close(theirs)
        screen = b""
        while screen.count(b"\x1b[H\x1b[J") < 2:
            screen += os.read(ours, 4096)
        watch.kill()
    os.close(ours)
    assert b"a_longer_name" in screen.split(b"\x1b[H\x1b[J")[1]


def test_a_sink_that_keeps_failing_in_one_way_is_logged_once(daemon):
    sink = {**PARKED["sinks"]["app"], "retry": {"initial": "50ms", "max": "50ms"}}
    daemon.start({**PARKED, "clusters": {}, "sinks": {"app": {**sink, "stall_after": "1s"}}})
    eventually(lambda: daemon.states("app").count("stalled") >= 4)
    lines = daemon.rows("logs", "app")
    assert [line["state"] for line in lines if line["state"]] == ["starting", "stalled"]
    assert len({line["message"] for line in lines}) == len(lines)


def test_markup_and_escapes_in_an_error_stay_text(daemon, launch):
    directory = daemon.folder / "<b>\x1b]0;title\x07\x1b[2J\u009b\n"
    directory.touch()
    sink = {"from": {"files": "logs/*.log"}, "into": {"directory": str(directory)}}
    daemon.start({"sinks": {"app": sink}})
    daemon.wait_for("app", "stalled", error="<b>")
    for arguments in (["logs", "-f"], ["history", "-f"], ["status", "-w"]):
        for options in ([], ["--json"]):
            command = launch(*arguments, *options)
            eventually(lambda command=command: any("<b>" in line for line in command.lines()))
            command.process.kill()
            assert all(line.isprintable() for line in command.lines())
    assert all(line.isprintable() for line in daemon.log.split("\n"))
