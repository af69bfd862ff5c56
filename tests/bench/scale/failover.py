"""How long a table's changes stop when the daemon that captures them goes."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from bench import targets
from bench.measure import print_table, spread
from bench.orders import id_in
from bench.stopwatch import Stopwatch, after, timing
from bench.workload import ORDERS_TABLE, insert_order
from harness import Daemon, Database, Kafka, eventually
from testbed import temporary_postgres

NAME = "failover"
NODES = ("a", "b", "c")
WRITING_S = 2


class Failure(NamedTuple):
    begin: Callable[[Daemon], None]
    end: Callable[[Daemon], None]
    limit_s: float


FAILURES = {
    "a clean stop": Failure(Daemon.stop, Daemon.start, 3),
    "kill -9": Failure(Daemon.kill, Daemon.start, 15),
    "a freeze": Failure(Daemon.freeze, Daemon.thaw, 45),
}


def _owner(daemons: dict[str, Daemon]) -> Daemon:
    """Once every member says the same."""

    def agreed() -> Daemon:
        rows = [daemon.status(NAME) for daemon in daemons.values()]
        views = {(row["status"], row["replica_id"]) for row in rows}
        assert len(views) == 1 and rows[0]["status"] == "running", views
        return daemons[rows[0]["replica_id"].split(".")[0]]

    return eventually(agreed, "the members to agree")


def _gap(stopwatch: Stopwatch, daemon: Daemon, failure: Failure) -> float:
    """Seconds from the failure, amid writes, until a consumer has a row written after it."""
    stopwatch.write_until(after(WRITING_S))
    began = time.monotonic()
    failure.begin(daemon)
    stopwatch.write_one()
    stopwatch.await_all()
    failure.end(daemon)
    return stopwatch.arrived_at[-1] - began


def measure(folder: Path, kafka: Kafka, rounds: int) -> list[str]:
    with ExitStack() as cleanup:
        database = Database(cleanup.enter_context(temporary_postgres()))
        database.execute(ORDERS_TABLE)
        connection = cleanup.enter_context(database.connect())
        stopwatch = cleanup.enter_context(
            timing(kafka, NAME, lambda n: insert_order(connection, n), lambda it: id_in(it.key()))
        )
        config = {
            "clusters": {"default": {"replicas": 1, "coordination": {"connection": "kafka"}}},
            "connections": {
                "kafka": {"type": "kafka", "brokers": [kafka.address]},
                "shop": {"type": "postgres", "url": database.url()},
            },
            "sinks": {
                NAME: {
                    "from": {"connection": "shop", "table": "orders"},
                    "into": {"connection": "kafka", "topic": NAME},
                }
            },
        }
        daemons = {node: cleanup.enter_context(closing(Daemon(folder / node))) for node in NODES}
        for node, daemon in daemons.items():
            daemon.start(config | {"node": node})
        gaps = {
            name: [_gap(stopwatch, _owner(daemons), failure) for _ in range(rounds)]
            for name, failure in FAILURES.items()
        }
    print(f"\nSeconds until rows flow again, as the median (least to most) of {rounds}:\n")
    print_table([[name, spread(seconds, 1)] for name, seconds in gaps.items()])
    return [
        miss
        for name, seconds in gaps.items()
        for miss in targets.at_most(f"seconds after {name}", max(seconds), FAILURES[name].limit_s)
    ]
