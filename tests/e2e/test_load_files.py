"""`mode: load` from log files. tests/unit/file/load_test.cpp has the finer cases."""

import gzip
import random

import pytest

from harness import assert_exactly_once, eventually
from harness.job import as_streams, run_stream


def test_files_are_read_to_their_very_end_with_their_rotations(daemon, sink):
    (sink.logs / "app.log.2.gz").write_bytes(gzip.compress(b"first\n more\n"))
    (sink.logs / "app.log.1").write_text("second\n")
    (sink.logs / "app.log").write_text("third\n unterminated")
    source = {"multiline": {"start": r"^\S", "timeout": "1h"}}
    daemon.configure(as_streams(sink.config(source=source), "load"))

    status = run_stream(daemon, sink.name)

    assert (status["state"], status["events"]) == ("FINISHED", 3)
    assert sink.received() == ["first\n more", "second", "third\n unterminated"]


def test_a_log_that_is_still_written_does_not_keep_a_load_from_ending(daemon, sink):
    daemon.configure(as_streams(sink.config(), "load"))

    with sink.log.writing():
        before = eventually(lambda: len(sink.log.lines), "a line")
        assert run_stream(daemon, sink.name)["state"] == "FINISHED"

    received = sink.received()
    assert len(received) >= before
    assert_exactly_once(received, sink.log.lines[: len(received)])


def test_kill_9_at_random_moments_loses_and_repeats_no_line(daemon, sink, kafka):
    lines = [f"line {number}" for number in range(150_000)]
    (sink.logs / "app.log").write_text("\n".join(lines))
    daemon.configure(as_streams(sink.config(autostart=True, commit_interval="20ms"), "load"))
    moments = sorted(random.sample(range(1, 140_000), 3))
    print("killed at the offsets", moments)

    for moment in moments:
        daemon.start()
        eventually(
            lambda at=moment: sum(kafka.end_offsets(sink.topic).values()) >= at, interval=0.005
        )
        daemon.kill()
    daemon.start()
    daemon.run("wait", sink.name, "--for", "FINISHED")

    assert_exactly_once(sink.received(), lines)


@pytest.mark.parametrize(
    ("name", "error"), [("*.missing", "matches no file"), ("*.log", "it is encoded as UTF-16")]
)
def test_files_that_cannot_be_loaded_fail_at_once_and_in_check(daemon, sink, name, error):
    (sink.logs / "wide.log").write_text("text\n", encoding="utf-16")
    source = {"files": [f"{sink.logs}/{name}"]}
    daemon.configure(as_streams(sink.config(source=source, retry_for="1h"), "load"))

    assert error in daemon.run("check", status=1).stdout
    status = run_stream(daemon, sink.name)
    assert status["state"] == "FAILED" and error in status["error"]
