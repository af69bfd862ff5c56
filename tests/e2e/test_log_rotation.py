"""Logs under the real logrotate, while the daemon or the broker comes and goes."""

import os
import random
import time
from pathlib import Path

import pytest

from harness import assert_exactly_once, eventually

SCHEMES = [
    "create",
    "create compress",
    "create compress delaycompress",
    "copytruncate",
    "copytruncate compress",
    "copytruncate compress delaycompress",
]


def deleted_files_held(daemon, folder):
    names = [os.path.realpath(fd) for fd in Path(f"/proc/{daemon.pid}/fd").iterdir()]
    return [name for name in names if name.startswith(str(folder)) and name.endswith("(deleted)")]


def losses(daemon):
    return daemon.sql("select position, reason from rejected_records")


def start_and_deliver(daemon, sink, **keys):
    sink.log.write(100)
    daemon.start(sink.config(**keys))
    daemon.catch_up(sink.name)


def cut_off(daemon, sink, relay, **source):
    """Delivers some lines, and leaves the sink stalled with its broker out of reach."""
    connection = {"brokers": [relay.address]}
    start_and_deliver(daemon, sink, connection=connection, source=source, stall_after="2s")
    relay.refuse()
    daemon.wait_for(sink.name, "stalled")


def write_and_delete(daemon, sink, count):
    """Leaves a generation that only the daemon's descriptor keeps."""
    before = daemon.stats(sink.name)["lag_bytes"]
    lines = sink.log.write(count, width=100)
    eventually(lambda: daemon.stats(sink.name)["lag_bytes"] > before, "the lines to be seen")
    sink.log.path.unlink()
    sink.log.reopen()
    return lines


@pytest.mark.parametrize("scheme", SCHEMES)
def test_kill_9_at_random_moments_under_rotation_loses_and_repeats_nothing(daemon, sink, scheme):
    moments = random.Random(scheme)
    daemon.configure(sink.config())
    with sink.log.writing(2000, width=100), sink.log.rotating(*scheme.split(), every=0.3):
        for _ in range(6):
            daemon.launch()
            time.sleep(moments.uniform(0.05, 1.5))
            daemon.kill()
        eventually(lambda: sink.log.rotations > 3, "the rotations")
        daemon.start()
    sink.assert_delivered(daemon)
    assert losses(daemon) == []


@pytest.mark.parametrize("scheme", [*SCHEMES, "create dateext olddir", "renamecopy create"])
def test_generations_made_while_the_daemon_is_down_arrive_in_order(daemon, sink, scheme):
    archive = sink.logs / "old"
    archive.mkdir()
    start_and_deliver(daemon, sink, source={"rotated": f"{archive}/*"})
    daemon.kill()
    for day in range(1, 13):
        sink.log.write(50)
        spelt_out = {
            "olddir": f"olddir {archive}",
            "dateext": f"dateext\ndateformat -202609{day:02}",
        }
        sink.log.rotate(*(spelt_out.get(word, word) for word in scheme.split()))
    sink.log.write(50)
    daemon.start()
    sink.assert_delivered(daemon)
    assert {record.key for record in sink.records()} == {f"node-1:{sink.log.path}".encode()}


@pytest.mark.parametrize("scheme", ["create compress", "copytruncate compress delaycompress"])
def test_generations_made_while_the_broker_is_down_arrive_in_order(daemon, sink, relay, scheme):
    cut_off(daemon, sink, relay)
    with sink.log.writing(), sink.log.rotating(*scheme.split(), every=0.2):
        eventually(lambda: sink.log.rotations >= 12, "the rotations")
    relay.restore()
    sink.assert_delivered(daemon)


def test_logs_deleted_in_an_outage_are_held_until_they_are_delivered(daemon, sink, relay):
    cut_off(daemon, sink, relay)
    for _ in range(3):
        write_and_delete(daemon, sink, 100)
    assert len(deleted_files_held(daemon, sink.logs)) == 3

    relay.restore()
    sink.assert_delivered(daemon)
    eventually(lambda: not deleted_files_held(daemon, sink.logs), "the files to be let go")
    assert losses(daemon) == []


def test_past_max_held_the_oldest_log_is_given_up_and_reported(daemon, sink, relay):
    cut_off(daemon, sink, relay, max_held="25KB")
    delivered = list(sink.log.lines)
    write_and_delete(daemon, sink, 100)
    held = write_and_delete(daemon, sink, 100) + write_and_delete(daemon, sink, 100)
    (loss,) = eventually(lambda: losses(daemon), "the loss")
    start = sum(len(line) + 1 for line in delivered)
    assert loss["position"] == f"{sink.log.path}, bytes {start} to {start + 10_100}"
    assert "max_held" in loss["reason"]

    relay.restore()
    daemon.catch_up(sink.name)
    assert_exactly_once(sink.received(), delivered + held)
    assert losses(daemon) == [loss]
