"""A load from a database into one topic, run with no daemon."""

from typing import Any

from harness.daemon import Daemon, Row
from harness.job import Job, as_streams, run_stream
from harness.kafka import Kafka
from harness.postgres import PASSWORD, Database
from harness.sink import Keys
from harness.table_sink import TableSink

__tracebackhide__ = True


class Load(Job):
    """Appends the rows of `source` to a topic, as JSON. It retries for an hour, so a failure is
    one that came at once."""

    def __init__(self, daemon: Daemon, database: Database, kafka: Kafka) -> None:
        self.sink = TableSink(database, kafka)
        super().__init__(daemon, self.sink.name)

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
        self.load(*options)
        return self.rows()

    def rows(self) -> list[Row]:
        return [record.json() for record in self.sink.records()]
