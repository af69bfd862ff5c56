"""The commands that every job takes, whatever its source and destination."""

from typing import Any

from harness.daemon import Daemon, Row, error_and_hints
from harness.sink import Keys

__tracebackhide__ = True


def as_streams(config: Keys, mode: str) -> dict[str, Any]:
    """The same configuration, with each sink made a stream."""
    streams = {name: {"mode": mode, **job} for name, job in config["sinks"].items()}
    return {**config, "sinks": {}, "streams": streams}


def section_with(name: str, job: Keys, mode: str) -> Keys:
    """`sinks` or `streams`. A stream retries for an hour, so a failure is one that came at once."""
    if mode == "sink":
        return {"sinks": {name: job}}
    return {"streams": {name: {"mode": mode, "retry_for": "1h", **job}}}


def run_stream(daemon: Daemon, name: str, *options: str) -> Row:
    """Returns the status that it ends with."""
    done = daemon.run("stream", "run", name, *options, status=None)
    (status,) = daemon.rows("stream", "status", name)
    assert (done.returncode == 0) == bool(status["success"]), f"{status}\n{done.stderr}"
    return status


class Job:
    def __init__(self, daemon: Daemon, name: str) -> None:
        self.daemon = daemon
        self.name = name

    def command(self, *words: str) -> None:
        self.daemon.run(*words, self.name)

    def catch_up(self) -> None:
        self.daemon.catch_up(self.name)

    def reset(self, *options: str) -> None:
        self.command("reset", "--yes", *options)

    def check(self, status: int = 0) -> str:
        return self.daemon.check(status)

    def errors(self) -> list[str]:
        return self.daemon.errors(self.name)

    def stall(self, error: str) -> str:
        """Waits for it, and returns the error with its hints."""
        return error_and_hints(self.daemon.wait_for(self.name, "stalled", error=error))

    def load(self, *options: str, state: str = "FINISHED") -> str:
        """Runs the stream until it ends in this state. Returns any error with its hints."""
        status = run_stream(self.daemon, self.name, *options)
        assert status["state"] == state, status
        return error_and_hints(status) if status["error"] else ""

    def failure(self, *options: str) -> str:
        return self.load(*options, state="FAILED")

    def _follow(self, mode: str) -> None:
        """Starts the daemon and the job, and returns once it has caught up."""
        self.daemon.start()
        if mode != "sink":
            self.command("stream", "start")
        self.catch_up()
