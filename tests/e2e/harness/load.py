"""A load from a database into one topic, run with no daemon."""

from typing import Any

from harness.daemon import Daemon, Row
from harness.kafka import Kafka
from harness.postgres import PASSWORD, Database
from harness.sink import Keys
from harness.table_sink import TableSink

__tracebackhide__ = True


def as_streams(config: Keys, mode: str) -> dict[str, Any]:
    """The same configuration, with each sink made a stream."""
    streams = {name: {"mode": mode, **job} for name, job in config["sinks"].items()}
    return {**config, "sinks": {}, "streams": streams}


def run_stream(daemon: Daemon, name: str, *options: str) -> Row:
    """Returns the status that it ends with."""
    done = daemon.run("stream", "run", name, *options, status=None)
    (status,) = daemon.rows("stream", "status", name)
    assert (done.returncode == 0) == bool(status["success"]), f"{status}\n{done.stderr}"
    return status


class Load:
    """Appends the rows of `source` to a topic, as JSON. It retries for an hour, so a failure is
    one that came at once."""

    def __init__(self, daemon: Daemon, database: Database, kafka: Kafka) -> None:
        self.daemon = daemon
        self.sink = TableSink(database, kafka)
        self.name = self.sink.name

    def configure(
        self, source: Keys, *, user: str = "postgres", into: Keys | None = None, **keys: Any
    ) -> None:
        """`source` is its `from`, `into` stands in for the topic, and `keys` add to the stream."""
        login = {"url": self.sink.database.url(user), "password": PASSWORD}
        config = self.sink.config(
            postgres=login, **{"envelope": "append", "retry_for": "1h", **keys}
        )
        job = config["sinks"][self.name]
        job |= {"from": {"connection": "postgres", **source}, "into": into or job["into"]}
        self.daemon.configure(as_streams(config, "load"))

    def run(self, *options: str) -> Row:
        return run_stream(self.daemon, self.name, *options)

    def finish(self, *options: str) -> list[Row]:
        """Runs it to its end, and returns all that the topic has."""
        status = self.run(*options)
        assert status["state"] == "FINISHED", status
        return self.rows()

    def failure(self) -> str:
        """Runs it until it fails, and returns the error with its hints."""
        status = self.run()
        assert status["state"] == "FAILED", status
        return " ".join([status["error"], *status["details"]["hints"]])

    def rows(self) -> list[Row]:
        return [record.json() for record in self.sink.records()]
