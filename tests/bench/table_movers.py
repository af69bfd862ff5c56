"""What can move the table `orders` into a topic, each with its tuning."""

from abc import ABC, abstractmethod
from typing import Any

from harness import Daemon, Database, Kafka
from testbed import ConnectWorker

DEBEZIUM_TUNING = {
    "exactly.once.support": "required",
    "decimal.handling.mode": "string",
    "max.batch.size": 16384,
    "max.queue.size": 65536,
    "poll.interval.ms": 5,
    "snapshot.fetch.size": 20000,
}


def topic_of(name: str) -> str:
    return f"{name}.public.orders"


class Mover(ABC):
    """`name` begins with `bench_`, and is that of a job, and of its slot and publication."""

    @abstractmethod
    def launch(self, name: str) -> int:
        """Begins the job, or resumes it. Returns the id of the process that does the work."""

    @abstractmethod
    def stop(self, name: str) -> None: ...

    @abstractmethod
    def kill(self) -> None: ...

    @abstractmethod
    def revive(self) -> None:
        """After `kill`, goes on with the job."""


class Sinkd(Mover):
    """`keys` are added to the sink, and `others` are further sinks."""

    def __init__(self, daemon: Daemon, kafka: Kafka, database: Database, **keys: str) -> None:
        self.daemon = daemon
        self.others: dict[str, Any] = {}
        self._keys = keys
        self._connections = {
            "kafka": {"type": "kafka", "brokers": [kafka.address]},
            "shop": {"type": "postgres", "url": database.url(), "id_prefix": "bench_"},
        }

    def launch(self, name: str) -> int:
        sink = {
            "from": {"connection": "shop", "table": "orders"},
            "into": {"connection": "kafka", "topic": topic_of(name)},
            **self._keys,
        }
        sinks = {name.removeprefix("bench_"): sink, **self.others}
        self.daemon.launch({"connections": self._connections, "sinks": sinks})
        return self.daemon.pid

    def stop(self, name: str) -> None:
        self.daemon.stop()

    def kill(self) -> None:
        self.daemon.kill()

    def revive(self) -> None:
        self.daemon.launch()


class Debezium(Mover):
    def __init__(self, worker: ConnectWorker, database: Database) -> None:
        self._worker = worker
        self._database = database

    def launch(self, name: str) -> int:
        self._worker.capture(name, self._database.server, self._database.name, DEBEZIUM_TUNING)
        assert self._worker.pid, self._worker.log.read_text()
        return self._worker.pid

    def stop(self, name: str) -> None:
        self._worker.remove(name)

    def kill(self) -> None:
        self._worker.kill()

    def revive(self) -> None:
        self._worker.start()


def remove_job(name: str, kafka: Kafka, database: Database) -> None:
    """What a stopped job leaves behind."""
    database.wait_until_free(name)
    database.execute(f"SELECT pg_drop_replication_slot('{name}')", f"DROP PUBLICATION {name}")
    kafka.delete_topic(topic_of(name))
