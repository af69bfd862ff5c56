"""A table into a topic, its snapshot and then a backlog of changes: sinkd beside Debezium."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from bench import targets
from bench.measure import Figures, flowing_rate, print_comparison, turns, watch
from bench.servers import empty_database, tuned_connect
from bench.table_movers import Debezium, Mover, Sinkd, remove_job, topic_of
from bench.workload import ORDERS_AS_SENT, change_orders, create_orders, insert_orders
from harness import Daemon, Database, Kafka, eventually, unique_name

SNAPSHOT = "A snapshot into Kafka"
CHANGES = "Changes into Kafka"
MEMORY_LIMIT_MIB = 80
COMPARED_WHOLE_EVERY = 1000
TOMBSTONE = b""


class Work(NamedTuple):
    rows: int
    changes: int
    transaction: int = 1000
    columns: int = 10
    mixed: bool = False

    def records(self) -> Counter[bytes]:
        """By their `op`. A backlog always ends with an insert."""
        if not self.mixed:
            return Counter({b"r": self.rows, b"c": self.changes})
        tenth = self.changes // 10
        changes = {b"c": 5 * tenth + 1, b"u": 3 * tenth, b"d": 2 * tenth, TOMBSTONE: 2 * tenth}
        return Counter({b"r": self.rows, **changes})


WARM_UP = Work(300_000, 300_000)
# Each is named for its snapshot, if that is of interest, and for its changes.
SHAPES = {
    ("A snapshot of 100 columns", "Changes to 100 columns"): Work(100_000, 50_000, columns=100),
    ("", "One-row transactions"): Work(1000, 100_000, transaction=1),
    ("", "Inserts, updates and deletes"): Work(100_000, 200_000, mixed=True),
}


class Phases(NamedTuple):
    """Each mover's rounds."""

    snapshot: dict[str, list[Figures]]
    changes: dict[str, list[Figures]]

    def add(self, mover: str, snapshot: Figures, changes: Figures) -> None:
        self.snapshot[mover].append(snapshot)
        self.changes[mover].append(changes)
        rates = f"{snapshot.flowing_rate:9,.0f} rows/s, {changes.flowing_rate:9,.0f} changes/s"
        print(f"  {mover:8} {rates}", flush=True)


class Run:
    """One mover's turn, into a new topic with one partition. It leaves the table as it was."""

    def __init__(self, mover: Mover, kafka: Kafka, database: Database, work: Work) -> None:
        self._mover = mover
        self._kafka = kafka
        self._database = database
        self._work = work
        self._name = unique_name("bench")
        self._topic = topic_of(self._name)

    def perform(self) -> tuple[Figures, Figures]:
        work, records = self._work, self._work.records()
        last_id = work.rows + records[b"c"]
        self._kafka.create_topic(self._topic)
        snapshot = self._move(work.rows, work.rows)
        if work.mixed:
            change_orders(self._database, work.rows, work.changes)
        first_id = last_id if work.mixed else work.rows + 1
        insert_orders(self._database, first_id, last_id, work.transaction)
        backlog = self._move(records.total() - work.rows, last_id)
        self._verify()
        remove_job(self._name, self._kafka, self._database)
        if work.mixed:
            create_orders(self._database, work.rows)
        else:
            self._database.execute(f"DELETE FROM orders WHERE id > {work.rows}", "VACUUM orders")
        return snapshot, backlog

    def _move(self, records: int, last_id: int) -> Figures:
        start = self._kafka.end_offsets(self._topic)[0]
        figures = watch(self._kafka, self._topic, self._mover.launch(self._name), records, start)

        # Commit markers take offsets too, so the last few rows may still be on their way.
        def last_has_arrived() -> bool:
            tail = self._kafka.messages(self._topic, start=start + records - 1)
            return last_id in [id_in(message.key()) for message in tail]

        eventually(last_has_arrived, f"order {last_id:,}")
        self._mover.stop(self._name)
        self._database.wait_until_free(self._name)
        return figures

    def _verify(self) -> None:
        records: Counter[bytes] = Counter()
        replayed, newest = {}, 0
        for message in self._kafka.messages(self._topic):
            number, value = id_in(message.key()), message.value() or b""
            op = value.rpartition(b'"op":"')[2][:1]
            records[op] += 1
            if op in (b"r", b"c"):
                newest += 1
                assert number == newest, f"order {number:,} came in the place of {newest:,}"
            if value and number % COMPARED_WHOLE_EVERY == 1:
                replayed[number] = json.loads(value)["after"]
        assert records == self._work.records(), f"the topic has {records}"
        sample = self._database.column(f"{ORDERS_AS_SENT} WHERE id % {COMPARED_WHOLE_EVERY} = 1")
        table = {row["id"]: row for row in sample}
        for number in replayed | table:
            assert replayed.get(number) == table.get(number), f"order {number:,} differs"


def id_in(key: bytes | None) -> int:
    return int((key or b"")[len('{"id":') : -1])


def race(
    movers: Mapping[str, Mover], kafka: Kafka, database: Database, work: Work, rounds: int
) -> Phases:
    create_orders(database, work.rows, work.columns)
    results = Phases({name: [] for name in movers}, {name: [] for name in movers})
    for name in turns(movers, rounds):
        results.add(name, *Run(movers[name], kafka, database, work).perform())
    return results


@contextmanager
def _warm_movers(folder: Path, kafka: Kafka) -> Iterator[tuple[dict[str, Mover], Database]]:
    with (
        empty_database() as database,
        tuned_connect(folder, kafka) as worker,
        closing(Daemon(folder / unique_name("sinkd"))) as daemon,
    ):
        print(f"Warming up, with PostgreSQL {database.value('SHOW server_version')}")
        movers = {"sinkd": Sinkd(daemon, kafka, database), "Debezium": Debezium(worker, database)}
        try:
            race(movers, kafka, database, WARM_UP, 1)
            yield movers, database
        except AssertionError as failure:
            raise AssertionError(f"{failure}\n{daemon.log}") from failure


def compare(folder: Path, kafka: Kafka, work: Work, rounds: int) -> list[str]:
    with _warm_movers(folder, kafka) as (movers, database):
        print(f"\n{work.rows:,} rows, then {work.changes:,} inserts")
        snapshot, changes = race(movers, kafka, database, work, rounds)
    return (
        judge(SNAPSHOT, snapshot, 7)
        + judge(CHANGES, changes, 3)
        + targets.cpu_within(CHANGES, changes["sinkd"], changes["Debezium"], 0.1)
    )


def compare_shapes(folder: Path, kafka: Kafka, rounds: int) -> list[str]:
    misses = []
    with _warm_movers(folder, kafka) as (movers, database):
        for titles, work in SHAPES.items():
            print(f"\n{titles[1]}: {work.rows:,} rows, then {work.changes:,} changes")
            phases = race(movers, kafka, database, work, rounds)
            for title, results in zip(titles, phases, strict=True):
                misses += judge(title, results) if title else []
    return misses


def judge(work: str, results: dict[str, list[Figures]], target: float | None = None) -> list[str]:
    print(f"\n{work}. Each record arrived once. Median (least to most) of the rounds:\n")
    print_comparison(results, "record")
    ratios = targets.ratios(results["sinkd"], results["Debezium"], flowing_rate)
    misses = targets.beside(work, "Debezium", ratios, target)
    return misses + targets.memory_within(work, results["sinkd"], MEMORY_LIMIT_MIB)
