"""`sinkd stream run`, with a daemon and without."""

import os
import pty
import re
import signal

import pytest

from harness import config_of, eventually
from harness.checks import PATIENCE_S
from harness.stream import Stream
from testbed import spawn


def test_with_no_daemon_it_runs_that_stream_alone(daemon, stream, sink, new_sink):
    other = new_sink()
    daemon.start(config_of(other))
    daemon.wait_for(other.name, "running")
    daemon.run("pause", other.name)
    daemon.stop()
    before = daemon.history(other.name)
    daemon.configure(stream.config("load") | {"sinks": {other.name: other.definition()}})
    sink.log.write(3)
    assert stream.do("status")["state"] == "READY"

    assert stream.do("run")["state"] == "FINISHED"
    assert sink.received() == sink.log.lines
    assert stream.states() == ["READY", "RUNNING", "FINISHED"]
    assert daemon.history(other.name) == before
    daemon.start()
    assert daemon.status(other.name)["status"] == "paused"


@pytest.mark.parametrize("has_daemon", [False, True])
def test_sigint_stops_the_run_which_is_no_success(daemon, stream, sink, has_daemon):
    (daemon.start if has_daemon else daemon.configure)(stream.config(commit_interval="1h"))
    sink.log.write(3)
    process = stream.launch()
    stream.wait_for("hydrated")
    sink.log.write(2)
    eventually(lambda: stream.do("status")["events_staged"] == 5)
    process.send_signal(signal.SIGINT)

    assert process.wait(PATIENCE_S) == 1
    status = stream.do("status")
    assert (status["state"], status["details"]["by"], status["events"]) == ("STOPPED", "signal", 5)
    assert sink.received() == sink.log.lines


def test_after_kill_9_the_same_run_goes_on(daemon, stream, sink):
    daemon.configure(stream.config(limits={"number_of_events": 10}))
    sink.log.write(4)
    process = stream.launch()
    run_id = stream.wait_for("caught-up")["run_id"]
    daemon.run("reload", status=69)
    process.kill()
    process.wait()
    sink.log.write(20)

    assert stream.do("run")["run_id"] == run_id
    assert sink.received() == sink.log.lines[:10]


def test_a_second_one_waits_for_the_state_folder(daemon, stream, new_sink):
    second = Stream(daemon, new_sink())
    second.job.log.write(2)
    config = stream.config()
    daemon.configure(config | {"streams": config["streams"] | second.config("load")["streams"]})
    first = stream.launch()
    reader, writer = os.pipe()
    waiting = spawn(daemon.command("stream", "run", second.name), env=daemon.env, stderr=writer)
    assert f"waiting for the run of '{stream.name}'" in os.read(reader, 1000).decode()

    stream.do("finish")
    assert (first.wait(PATIENCE_S), waiting.wait(PATIENCE_S)) == (0, 0)
    assert second.job.received() == second.job.log.lines
    os.close(reader)
    os.close(writer)


def test_only_a_terminal_gets_a_progress_bar(daemon, stream, sink):
    daemon.configure(stream.config(limits={"number_of_events": 100}))
    sink.log.write(25)
    screen, terminal = pty.openpty()
    process = stream.launch(stdout=terminal, stderr=terminal)
    sink.log.write(25)
    shown = ""
    while not re.search(r"\[#{10}-{10}\]  50%  50 rows  \d+/s  \d+:\d\d left", shown):
        shown += os.read(screen, 1000).decode()
    sink.log.write(150)
    assert process.wait(PATIENCE_S) == 0
    os.close(screen)
    os.close(terminal)

    piped = daemon.run("stream", "run", stream.name)
    assert "\x1b" not in piped.stdout + piped.stderr


def test_a_name_that_is_no_stream_is_refused(daemon, stream):
    daemon.configure(stream.config())
    assert stream.name in daemon.run("stream", "run", stream.name[:-1], status=1).stderr
    assert not daemon.state_dir.exists()
