"""What the daemon tells systemd, heard on a socket of the test's own."""

import ctypes
import os
import signal
import socket
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness.checks import PATIENCE_S
from harness.parked import PARKED


class Manager:
    def __init__(self, listener):
        self._listener = listener
        self.heard = []

    def hear(self, start):
        """The next assignment that starts so."""
        while True:
            lines = self._listener.recv(4096).decode().split("\n")
            self.heard += lines
            for line in lines:
                if line.startswith(start):
                    return line

    def is_silent_for(self, seconds):
        """Once what was on its way has come."""
        self._listener.settimeout(seconds)
        try:
            for _ in range(20):
                self._listener.recv(4096)
        except TimeoutError:
            return True
        finally:
            self._listener.settimeout(PATIENCE_S)
        return False


@pytest.fixture
def manager(daemon):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        daemon.env["NOTIFY_SOCKET"] = str(daemon.folder / "notify")
        listener.bind(daemon.env["NOTIFY_SOCKET"])
        listener.settimeout(PATIENCE_S)
        yield Manager(listener)


@contextmanager
def only_the_loop_stopped(daemon):
    """The loop is the main thread. A signal would stop them all."""
    seize, interrupt, detach = 0x4206, 0x4207, 17
    ptrace = ctypes.CDLL(None).ptrace
    assert ptrace(seize, daemon.pid, None, None) == ptrace(interrupt, daemon.pid, None, None) == 0
    os.waitpid(daemon.pid, 0)
    try:
        yield
    finally:
        ptrace(detach, daemon.pid, None, None)


def test_it_is_ready_with_its_broker_down_and_then_names_the_stall(daemon, manager):
    sinks = {"app": {**PARKED["sinks"]["app"], "cluster": "live", "stall_after": "1s"}}
    clusters = {**PARKED["clusters"], "live": {"replicas": 1}}
    daemon.launch({**PARKED, "clusters": clusters, "sinks": PARKED["sinks"] | sinks})
    manager.hear("READY=1")
    assert len(daemon.http("GET", "/sinks").json()) == 2
    assert manager.hear("STATUS=2 sinks: 1 paused, 1 stalled; app: kafka: ")


def test_a_reload_ends_in_ready_whether_or_not_the_file_is_good(daemon, manager):
    daemon.launch(PARKED)
    manager.hear("READY=1")
    for text in ("sinks: [", "sinks: {}"):
        daemon.configure(text)
        daemon.signal(signal.SIGHUP)
        manager.hear("RELOADING=1")
        manager.hear("READY=1")
    assert manager.heard[-1] == "STATUS=0 sinks"
    daemon.stop()
    manager.hear("STOPPING=1")


def test_a_bad_file_is_the_status_and_it_is_never_ready(daemon, manager):
    daemon.launch("sinkz: {}")
    assert "sinkd.yaml:1" in manager.hear("STATUS=")
    assert daemon.wait_for_exit() == 78
    assert "READY=1" not in manager.heard


def test_the_watchdog_is_fed_only_while_the_loop_turns(daemon, manager):
    daemon.env["WATCHDOG_USEC"] = "300000"
    daemon.launch(PARKED)
    for _ in range(3):
        manager.hear("WATCHDOG=1")
    with only_the_loop_stopped(daemon):
        assert manager.is_silent_for(1)
    manager.hear("WATCHDOG=1")


def test_a_manager_that_does_not_read_holds_nothing_up(daemon, manager):
    daemon.start(PARKED)
    for _ in range(int(Path("/proc/sys/net/unix/max_dgram_qlen").read_text())):
        assert daemon.http("POST", "/reload").status == 200
    manager.hear("READY=1")
