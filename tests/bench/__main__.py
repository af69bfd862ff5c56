"""The command line behind scripts/bench."""

import argparse
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench import history, idle_memory, load, logs, orders, resting
from bench.iceberg import commits, speed, upserts
from bench.measure import describe_machine
from harness import Kafka
from testbed.kafka import FULL_SPEED_JVM, KafkaBroker

ICEBERG_PARTS = ("load", "upserts", "partitions", "line-commits", "change-commits")


def count(text: str) -> int:
    if (number := int(text.replace(",", ""))) < 1:
        raise ValueError(text)
    return number


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    workloads = parser.add_subparsers(dest="workload", required=True)
    log = workloads.add_parser("logs")
    log.add_argument("--lines", type=count, default=3_000_000)
    log.add_argument("--rounds", type=count, default=5)
    log.add_argument("--idle", type=count, default=60)
    table = workloads.add_parser("postgres")
    table.add_argument("--rows", type=count, default=2_000_000)
    table.add_argument("--changes", type=count, default=1_000_000)
    table.add_argument("--transaction", type=count, default=1000)
    table.add_argument("--rounds", type=count, default=3)
    table.add_argument("--alone", action="store_true")
    copy = workloads.add_parser("load")
    copy.add_argument("--rows", type=count, default=2_000_000)
    copy.add_argument("--changes", type=count, default=1_000_000)
    copy.add_argument("--wide-rows", type=count, default=300)
    copy.add_argument("--rounds", type=count, default=3)
    service = workloads.add_parser("service")
    service.add_argument("--rows", type=count, default=1_000_000)
    service.add_argument("--rounds", type=count, default=3)
    service.add_argument("--backlog", type=count, default=500_000)
    service.add_argument("--idle", type=count, default=15)
    service.add_argument("--only", choices=("history", "memory"))
    lake = workloads.add_parser("iceberg")
    lake.add_argument("--rows", type=count, default=2_000_000)
    lake.add_argument("--rounds", type=count, default=3)
    lake.add_argument("--big-rows", type=count, default=20_000_000)
    lake.add_argument("--changes", type=count, default=1_000_000)
    lake.add_argument("--partitions", type=count, default=1000)
    lake.add_argument("--commits", type=count, default=5000)
    lake.add_argument("--only", choices=ICEBERG_PARTS, action="append")
    return parser.parse_args()


@contextmanager
def fast_kafka(folder: Path) -> Iterator[Kafka]:
    settings = {"log.segment.delete.delay.ms": 0}
    with KafkaBroker(folder / "kafka", settings=settings, jvm=FULL_SPEED_JVM) as broker:
        yield Kafka(broker.address)


def measure_logs(folder: Path, options: argparse.Namespace) -> None:
    with fast_kafka(folder) as kafka:
        logs.compare(folder, kafka, options.lines, options.rounds)
        resting.measure(folder, kafka, options.idle, options.rounds)


def measure_postgres(folder: Path, options: argparse.Namespace) -> None:
    size = orders.Size(options.rows, options.changes, options.transaction)
    with fast_kafka(folder) as kafka:
        orders.compare(folder, kafka, size, options.rounds, alone=options.alone)


def measure_load(folder: Path, options: argparse.Namespace) -> None:
    size = load.Size(options.rows, options.changes, options.wide_rows)
    load.compare(folder, size, options.rounds)


def measure_service(folder: Path, options: argparse.Namespace) -> None:
    misses = []
    if options.only != "memory":
        misses += history.measure(folder, options.rows, options.rounds)
    if options.only != "history":
        with fast_kafka(folder) as kafka:
            misses += idle_memory.measure(folder, kafka, options.backlog, options.idle)
    assert not misses, "\n".join(misses)


def measure_iceberg(folder: Path, options: argparse.Namespace) -> None:
    misses = []
    for part in options.only or ICEBERG_PARTS:
        match part:
            case "load":
                misses += speed.measure(folder, options.rows, options.rounds)
            case "upserts":
                misses += upserts.measure(folder, options.big_rows, options.changes)
            case "partitions":
                buckets = [f"bucket({options.partitions}, id)"]
                misses += upserts.measure(folder, options.rows, options.changes, buckets)
            case "line-commits":
                misses += commits.measure_lines(folder, options.commits)
            case "change-commits":
                misses += commits.measure_changes(folder, options.commits)
    assert not misses, "\n".join(misses)


WORKLOADS = {
    "logs": measure_logs,
    "postgres": measure_postgres,
    "load": measure_load,
    "service": measure_service,
    "iceberg": measure_iceberg,
}


def main() -> None:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(describe_machine())
    with tempfile.TemporaryDirectory(prefix="sinkd-bench-") as scratch:
        WORKLOADS[options.workload](Path(scratch), options)


try:
    main()
except AssertionError as failure:
    sys.exit(f"FAILED: {failure}")
except KeyboardInterrupt:
    sys.exit(130)
