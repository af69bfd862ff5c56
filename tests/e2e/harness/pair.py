"""A job from any source into any destination, for `sinkd verify` to look at."""

import json
from typing import Any

from harness.daemon import Daemon, Row
from harness.job import run_stream
from harness.kafka import Kafka
from harness.logs import LogFile
from harness.mysql import Schema
from harness.postgres import Database
from harness.sink import QUICK, Keys, unique_name

__tracebackhide__ = True

_NOTES = ("not compared", "note")


class Pair:
    """Call `reads` and one of the `writes` methods, then `follow` or `load`."""

    def __init__(self, daemon: Daemon) -> None:
        self.daemon = daemon
        self.name = self.topic = unique_name("job")
        self.folder = daemon.folder / "out"
        self.connections: dict[str, Keys] = {}
        self.ends: dict[str, Keys] = {}
        self.others: dict[str, Keys] = {}

    def _connect(self, name: str, end: Database | Schema) -> None:
        kind = "mysql" if isinstance(end, Schema) else "postgres"
        self.connections[name] = {"type": kind, "url": end.url()}

    def reads(self, source: Database | Schema | LogFile, **keys: Any) -> "Pair":
        """All the tables of a database, unless `keys` has a query; or a log's whole folder."""
        if isinstance(source, LogFile):
            self.ends["from"] = {"files": f"{source.path.parent}/*.log", **keys}
        else:
            self._connect("source", source)
            selection = {} if "query" in keys else {"tables": "*"}
            self.ends["from"] = {"connection": "source", **selection, **keys}
        return self

    def writes_topic(self, kafka: Kafka, registry: str = "", **keys: Any) -> "Pair":
        self.connections["kafka"] = {
            "type": "kafka",
            "brokers": [kafka.address],
            "progress_topic": f"{self.name}_progress",
            **({"schema_registry": {"url": registry}} if registry else {}),
        }
        self.ends["into"] = {"connection": "kafka", "topic": self.topic, **keys}
        return self

    def writes_tables(self, target: Database | Schema, **keys: Any) -> "Pair":
        self._connect("target", target)
        self.ends["into"] = {"connection": "target", "table": "{table}", **keys}
        return self

    def writes_lake(self, connection: Keys, namespace: str, **keys: Any) -> "Pair":
        self.connections["lake"] = connection
        self.ends["into"] = {"connection": "lake", "table": namespace + ".{table}", **keys}
        return self

    def writes_files(self, **keys: Any) -> "Pair":
        self.ends["into"] = {"directory": str(self.folder), **keys}
        return self

    def _config(self, kind: str, keys: Keys) -> dict[str, Any]:
        jobs = {self.name: {**self.ends, **QUICK, **keys}, **self.others}
        return {"node": "node-1", "connections": self.connections, kind: jobs}

    def follow(self, **keys: Any) -> None:
        """Starts the daemon with it as a sink, and returns once it has caught up."""
        self.daemon.start(self._config("sinks", keys))
        self.catch_up()

    def catch_up(self) -> None:
        self.daemon.catch_up(self.name)

    def load(self, *options: str, state: str = "FINISHED", **keys: Any) -> None:
        """Runs it as a load, with no daemon."""
        self.daemon.configure(self._config("streams", {"mode": "load", **keys}))
        status = run_stream(self.daemon, self.name, *options)
        assert status["state"] == state, status

    def verify(self, *options: str, status: int) -> list[Row]:
        done = self.daemon.run("verify", self.name, "--json", *options, status=status)
        rows: list[Row] = json.loads(done.stdout or f"[{json.dumps(done.stderr)}]")
        return rows

    def assert_agrees(self) -> None:
        """With nothing left out."""
        rows = self.verify(status=0)
        assert rows == [], rows

    def uncompared(self, why: str) -> int:
        """It finds no difference, and gives this reason, if any, for so many records."""
        rows = [row for row in self.verify(status=0) if row["kind"] == "not compared"]
        assert all(why in row["detail"] for row in rows), rows
        return sum(row["count"] or 0 for row in rows)

    def differences(self) -> list[tuple[str, str]]:
        """Each one's kind and record, sorted."""
        rows = self.verify(status=1)
        return sorted((row["kind"], row["record"]) for row in rows if row["kind"] not in _NOTES)
