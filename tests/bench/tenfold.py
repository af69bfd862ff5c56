"""sinkd alone, on each workload and on ten times as much: the same rate, and the same memory."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from bench import load, logs, orders, targets
from bench.iceberg import speed, warehouse
from bench.log_movers import by_sinkd
from bench.measure import Figures, print_table
from bench.servers import empty_database, fast_kafka
from bench.table_movers import Sinkd
from bench.workload import write_access_log
from harness import Daemon, unique_name

FACTORS = (1, 10)
# These leave room for the difference between two runs of one size.
MOST_TIME_FACTOR = 14
MOST_MEMORY_FACTOR = 1.2


class Size(NamedTuple):
    lines: int
    rows: int
    changes: int


class Outcome(NamedTuple):
    work: str
    records: int
    figures: Figures


def _logs(folder: Path, size: Size) -> Iterator[Outcome]:
    log, movers = folder / "access.log", {"sinkd": by_sinkd}
    with fast_kafka(folder) as kafka:
        logs.warm_up(movers, kafka, log)
        for lines in (size.lines * factor for factor in FACTORS):
            write_access_log(log, lines)
            yield Outcome(logs.WORK, lines, logs.race(movers, kafka, log, lines, 1)["sinkd"][0])
    log.unlink()


def _postgres(folder: Path, size: Size) -> Iterator[Outcome]:
    with (
        fast_kafka(folder) as kafka,
        empty_database() as database,
        closing(Daemon(folder / unique_name("sinkd"))) as daemon,
    ):
        movers = {"sinkd": Sinkd(daemon, kafka, database)}
        orders.race(movers, kafka, database, orders.WARM_UP, 1)
        for factor in FACTORS:
            work = orders.Work(size.rows * factor, size.changes * factor)
            snapshot, changes = orders.race(movers, kafka, database, work, 1)
            yield Outcome(orders.SNAPSHOT, work.rows, snapshot["sinkd"][0])
            yield Outcome(orders.CHANGES, work.changes, changes["sinkd"][0])


def _load(folder: Path, size: Size) -> Iterator[Outcome]:
    with load.two_servers(folder) as bench:
        for rows in (size.rows * factor for factor in FACTORS):
            yield Outcome(load.WORK, rows, bench.loads(rows, 1, ["sinkd"])["sinkd"][0])


def _iceberg(folder: Path, size: Size) -> Iterator[Outcome]:
    for rows in (size.rows * factor for factor in FACTORS):
        with warehouse.orders(rows) as source:
            yield Outcome(speed.WORK, rows, speed.by_sinkd(folder, source, rows))


PARTS: dict[str, Callable[[Path, Size], Iterator[Outcome]]] = {
    "logs": _logs,
    "postgres": _postgres,
    "load": _load,
    "iceberg": _iceberg,
}


def measure(folder: Path, size: Size, parts: Sequence[str]) -> list[str]:
    by_work: dict[str, list[Outcome]] = {}
    for part in parts:
        for outcome in PARTS[part](folder, size):
            by_work.setdefault(outcome.work, []).append(outcome)

    table, misses = [["", "records", "records/s", "CPU µs a record", "peak MiB"]], []
    for work, outcomes in by_work.items():
        for _, records, it in outcomes:
            cells = f"{records:,}", f"{it.rate:,.0f}", f"{it.cpu_us:.2f}", f"{it.peak_mib:.1f}"
            table.append([work, *cells])
        small, large = (outcome.figures for outcome in outcomes)
        time, memory = 10 * small.rate / large.rate, large.peak_mib / small.peak_mib
        misses += targets.at_most(f"{work}: the growth of time", time, MOST_TIME_FACTOR)
        misses += targets.at_most(f"{work}: the growth of memory", memory, MOST_MEMORY_FACTOR)
    print("\nEach record arrived once. One round, with start-up:\n")
    print_table(table)
    return misses
