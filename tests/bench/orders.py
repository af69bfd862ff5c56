"""A table into a topic, its snapshot and then a backlog of inserts: sinkd beside Debezium."""

import json
from abc import ABC, abstractmethod
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from bench.measure import Figures, print_comparison, watch
from bench.workload import ORDERS_AS_SENT, ORDERS_TABLE, insert_orders
from harness import Daemon, Database, Kafka, eventually, unique_name
from testbed import ConnectWorker, temporary_postgres

WARM_UP_ROWS = 500_000
COMPARED_WHOLE_EVERY = 1000

# Without synchronized scans, Debezium's snapshot always begins at the first row.
SERVER_SETTINGS = {"max_wal_size": "4GB", "synchronize_seqscans": "off"}

CONNECT_JVM = ("-Xmx1g", "-XX:+UseParallelGC")
CONNECT_TUNING = {
    "exactly.once.source.support": "enabled",
    "offset.flush.interval.ms": None,
    "producer.compression.type": "lz4",
    "producer.batch.size": "1000000",
    "producer.linger.ms": "50",
}
DEBEZIUM_TUNING = {
    "exactly.once.support": "required",
    "decimal.handling.mode": "string",
    "max.batch.size": 16384,
    "max.queue.size": 65536,
    "poll.interval.ms": 5,
    "snapshot.fetch.size": 20000,
}


class Size(NamedTuple):
    rows: int
    changes: int
    transaction: int


def topic_of(name: str) -> str:
    return f"{name}.public.orders"


class Mover(ABC):
    """`name` is that of a job, and of its slot and publication."""

    @abstractmethod
    def launch(self, name: str) -> int:
        """Begins the job, or resumes it. Returns the id of the process that does the work."""

    @abstractmethod
    def stop(self, name: str) -> None: ...


class Sinkd(Mover):
    def __init__(self, daemon: Daemon, kafka: Kafka, database: Database) -> None:
        self._daemon = daemon
        self._connections = {
            "kafka": {"type": "kafka", "brokers": [kafka.address]},
            "shop": {"type": "postgres", "url": database.url(), "id_prefix": "bench_"},
        }

    def launch(self, name: str) -> int:
        sink = {
            "from": {"connection": "shop", "table": "orders"},
            "into": {"connection": "kafka", "topic": topic_of(name)},
        }
        sinks = {name.removeprefix("bench_"): sink}
        self._daemon.launch({"connections": self._connections, "sinks": sinks})
        return self._daemon.pid

    def stop(self, name: str) -> None:
        self._daemon.stop()


class Debezium(Mover):
    """One worker serves every round, so that Java has compiled it."""

    def __init__(self, worker: ConnectWorker, database: Database) -> None:
        self._worker = worker
        self._database = database

    def launch(self, name: str) -> int:
        self._worker.capture(name, self._database.server, self._database.name, DEBEZIUM_TUNING)
        assert self._worker.pid, self._worker.log.read_text()
        return self._worker.pid

    def stop(self, name: str) -> None:
        self._worker.remove(name)


class Run:
    """One mover's turn, into a new topic with one partition. It leaves the table as it was."""

    def __init__(self, mover: Mover, kafka: Kafka, database: Database, size: Size) -> None:
        self._mover = mover
        self._kafka = kafka
        self._database = database
        self._size = size
        self._name = unique_name("bench")
        self._topic = topic_of(self._name)

    def perform(self) -> dict[str, Figures]:
        rows, changes, transaction = self._size
        self._kafka.create_topic(self._topic)
        snapshot = self._move(rows, last_id=rows)
        insert_orders(self._database, rows + 1, rows + changes, transaction)
        backlog = self._move(changes, last_id=rows + changes)
        self._verify()
        self._clean_up()
        return {"snapshot": snapshot, "changes": backlog}

    def _move(self, records: int, last_id: int) -> Figures:
        start = self._kafka.end_offsets(self._topic)[0]
        figures = watch(self._kafka, self._topic, self._mover.launch(self._name), records, start)

        # Commit markers take offsets too, so the last few rows may still be on their way.
        def last_has_arrived() -> bool:
            tail = self._kafka.messages(self._topic, start=start + records - 1)
            return _key(last_id) in [message.key() for message in tail]

        eventually(last_has_arrived, f"order {last_id:,}")
        self._mover.stop(self._name)
        self._database.wait_until_free(self._name)
        return figures

    def _verify(self) -> None:
        sample = self._database.column(f"{ORDERS_AS_SENT} WHERE id % {COMPARED_WHOLE_EVERY} = 1")
        whole = {row["id"]: row for row in sample}
        number = 0
        for number, message in enumerate(self._kafka.messages(self._topic), start=1):
            value = message.value() or b""
            op = b'"op":"r"' if number <= self._size.rows else b'"op":"c"'
            assert message.key() == _key(number) and op in value, f"record {number:,} is {value!r}"
            if row := whole.get(number):
                assert json.loads(value)["after"] == row, f"{value!r} is not {row}"
        assert number == self._size.rows + self._size.changes, f"only {number:,} records arrived"

    def _clean_up(self) -> None:
        self._kafka.delete_topic(self._topic)
        self._database.execute(
            f"SELECT pg_drop_replication_slot('{self._name}')",
            f"DROP PUBLICATION {self._name}",
            f"DELETE FROM orders WHERE id > {self._size.rows}",
            "VACUUM orders",
        )


def _key(number: int) -> bytes:
    return b'{"id":%d}' % number


# By phase, then by mover.
Results = dict[str, dict[str, list[Figures]]]


def race(
    movers: dict[str, Mover], kafka: Kafka, database: Database, size: Size, rounds: int, label: str
) -> Results:
    database.execute("DROP TABLE IF EXISTS orders", ORDERS_TABLE)
    insert_orders(database, 1, size.rows, size.rows)
    database.execute("VACUUM (FREEZE, ANALYZE) orders", "CHECKPOINT")
    results: Results = {phase: {name: [] for name in movers} for phase in ("snapshot", "changes")}
    for number in range(1, rounds + 1):
        for name in sorted(movers, reverse=number % 2 == 0):
            for phase, figures in Run(movers[name], kafka, database, size).perform().items():
                results[phase][name].append(figures)
                rate = f"{figures.flowing_rate:9,.0f} rows/s"
                print(f"{label} {number}: {name:8} {phase:8} {rate}", flush=True)
    return results


def compare(folder: Path, kafka: Kafka, size: Size, rounds: int, *, alone: bool) -> None:
    with ExitStack() as cleanup:
        database = Database(cleanup.enter_context(temporary_postgres(settings=SERVER_SETTINGS)))
        print(f"PostgreSQL {database.value('SHOW server_version')}")
        movers: dict[str, Mover] = {}
        if not alone:
            worker = ConnectWorker(
                folder / "connect", kafka.address, settings=CONNECT_TUNING, jvm=CONNECT_JVM
            )
            movers["Debezium"] = Debezium(cleanup.enter_context(worker), database)
        daemon = cleanup.enter_context(closing(Daemon(folder / "sinkd")))
        movers["sinkd"] = Sinkd(daemon, kafka, database)

        warm_up = Size(*(min(number, WARM_UP_ROWS) for number in size))
        try:
            race(movers, kafka, database, warm_up, 1, "warm-up")
            results = race(movers, kafka, database, size, rounds, "round")
        except AssertionError as failure:
            raise AssertionError(f"{failure}\n{daemon.log}") from failure

    print(f"\nEach row arrived once, in order. Median (least to most) of {rounds} rounds.")
    print(f"\nA snapshot of {size.rows:,} rows:\n")
    print_comparison(results["snapshot"], "row")
    print(f"\nA backlog of {size.changes:,} inserts, {size.transaction:,} a transaction:\n")
    print_comparison(results["changes"], "row")
