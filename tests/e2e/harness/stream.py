"""A stream from one log into one topic, and the commands that steer it."""

import subprocess
from typing import Any

from harness.checks import eventually
from harness.daemon import Daemon, Row
from harness.job import as_streams
from harness.sink import Sink
from testbed import spawn

__tracebackhide__ = True


class Stream:
    """`job` has its log and its topic."""

    def __init__(self, daemon: Daemon, job: Sink) -> None:
        self.daemon = daemon
        self.job = job
        self.name = job.name

    def config(self, mode: str = "cdc", **keys: Any) -> dict[str, Any]:
        """`keys` are those of Sink.config."""
        return as_streams(self.job.config(**keys), mode)

    def do(self, command: str, *options: str) -> Row:
        """`sinkd stream COMMAND`, which must succeed."""
        (row,) = self.daemon.rows("stream", command, self.name, *options)
        return row

    def states(self) -> list[str]:
        return [row["state"] for row in self.daemon.rows("stream", "history", self.name)]

    def wait_for(self, state: str) -> Row:
        (row,) = self.daemon.rows("wait", self.name, "--for", state)
        return row

    def launch(self, *options: str, **streams: Any) -> subprocess.Popen[bytes]:
        """`sinkd stream run` in the background. Returns once the run is under way."""
        command = self.daemon.command("stream", "run", self.name, *options)
        process = spawn(command, env=self.daemon.env, **streams)
        eventually(lambda: self.do("status")["state"] == "RUNNING", "the run to begin")
        return process
