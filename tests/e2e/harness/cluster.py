"""Daemons that share one cluster, and copy tables between two databases."""

from collections.abc import Callable
from typing import Any

from harness.checks import eventually
from harness.copy import contents
from harness.daemon import Daemon, Row
from harness.kafka import Kafka
from harness.postgres import Database
from harness.sink import unique_name

__tracebackhide__ = True


class Cluster:
    """Kafka only coordinates, so a test can take it away without touching the data's way."""

    def __init__(
        self, new_daemon: Callable[[], Daemon], kafka: Kafka, source: Database, target: Database
    ) -> None:
        self.name = unique_name("cluster")
        self.topic = f"sinkd-cluster-{self.name}"
        self.kafka = kafka
        self.source = source
        self.target = target
        self.jobs: dict[str, Row] = {}
        self._new_daemon = new_daemon
        self._nodes: dict[str, Daemon] = {}

    def add_job(self, **keys: Any) -> str:
        """A sink, or with `mode` a stream, from a new table of its own name with three rows."""
        name = unique_name("job")
        self.source.execute(f"CREATE TABLE {name} (id serial PRIMARY KEY)")
        self.insert(name, 3)
        self.jobs[name] = {
            "cluster": self.name,
            "from": {"connection": "source", "table": name},
            "into": {"connection": "target"},
            "retry": {"initial": "50ms", "max": "500ms"},
            **keys,
        }
        return name

    def config(self, node: str, *, replicas: int = 1, broker: str = "") -> Row:
        coordination = {"connection": "kafka"}
        return {
            "node": node,
            "clusters": {self.name: {"replicas": replicas, "coordination": coordination}},
            "connections": {
                "kafka": {"type": "kafka", "brokers": [broker or self.kafka.address]},
                "source": {"type": "postgres", "url": self.source.url()},
                "target": {"type": "postgres", "url": self.target.url()},
            },
            "sinks": {name: job for name, job in self.jobs.items() if "mode" not in job},
            "streams": {name: job for name, job in self.jobs.items() if "mode" in job},
        }

    def join(self, node: str, **options: Any) -> Daemon:
        """Starts that node's daemon with `config`'s options, and waits until it is a member."""
        if node not in self._nodes:
            self._nodes[node] = self._new_daemon()
        daemon = self._nodes[node]
        daemon.start(self.config(node, **options))
        eventually(lambda: node in self.members(daemon), f"{node} to join")
        return daemon

    def members(self, daemon: Daemon) -> list[str]:
        (row,) = (it for it in daemon.http("GET", "/clusters").json() if it["name"] == self.name)
        return [member["node"] for member in row["members"]]

    def insert(self, job: str, rows: int) -> None:
        self.source.execute(f"INSERT INTO {job} SELECT FROM generate_series(1, {rows})")

    def assert_delivers(self, job: str, daemon: Daemon) -> None:
        """New rows arrive, and `daemon` can tell when."""
        self.insert(job, 3)
        daemon.catch_up(job)
        assert contents(self.target, job) == contents(self.source, job)


def shows(daemon: Daemon, job: str, state: str, replica: str | None = None) -> Row:
    """Waits until the daemon shows the sink or stream so."""

    def shown() -> Row:
        row: Row = daemon.http("GET", f"/{'streams' if state.isupper() else 'sinks'}/{job}").json()
        assert (row.get("status") or row["state"], row["replica_id"]) == (state, replica), row
        return row

    return eventually(shown, f"{job} to be {state} on {replica}")
