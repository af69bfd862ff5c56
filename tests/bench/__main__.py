"""The command line behind scripts/bench. Each workload returns the figures that miss their aims."""

import argparse
import signal
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from bench import (
    chart,
    cores,
    history,
    idle_memory,
    latency,
    load,
    logs,
    mysql,
    orders,
    resting,
    tenfold,
)
from bench.iceberg import commits, speed, upserts
from bench.measure import describe_machine
from bench.scale import failover, sinks, tables, verify
from bench.servers import fast_kafka
from bench.targets import latest_ratios
from harness.daemon import ROOT

LINES, ROWS, CHANGES, ROUNDS = 3_000_000, 2_000_000, 1_000_000, 3


def measure_logs(folder: Path, options: Namespace) -> list[str]:
    with fast_kafka(folder) as kafka:
        # First, since the broker itself writes when Kafka Connect has gone.
        resting.measure(folder, kafka, options.idle, options.rounds)
        return logs.compare(folder, kafka, options.lines, options.rounds)


def measure_postgres(folder: Path, options: Namespace) -> list[str]:
    work = orders.Work(options.rows, options.changes, options.transaction)
    with fast_kafka(folder) as kafka:
        return orders.compare(folder, kafka, work, options.rounds)


def measure_latency(folder: Path, options: Namespace) -> list[str]:
    with fast_kafka(folder) as kafka:
        return latency.compare(folder, kafka, options.seconds, options.rounds)


def measure_load(folder: Path, options: Namespace) -> list[str]:
    size = load.Size(options.rows, options.changes, options.wide_rows)
    return load.compare(folder, size, options.rounds)


def measure_mysql(folder: Path, options: Namespace) -> list[str]:
    misses = []
    if "kafka" in options.only:
        misses += mysql.into_kafka(
            folder, orders.Work(options.rows, options.changes), options.rounds
        )
    if "postgres" in options.only:
        misses += mysql.into_postgres(folder, options.rows, options.rounds)
    return misses


def measure_iceberg(folder: Path, options: Namespace) -> list[str]:
    misses = []
    for part in options.only:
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
    return misses


def measure_shapes(folder: Path, options: Namespace) -> list[str]:
    misses = []
    if "sinks" in options.only:
        cores.measure(folder, LINES)
    with fast_kafka(folder) as kafka:
        if "logs" in options.only:
            misses += logs.compare_shapes(folder, kafka, options.rounds)
        if "postgres" in options.only:
            misses += orders.compare_shapes(folder, kafka, options.rounds)
    return misses


def measure_tenfold(folder: Path, options: Namespace) -> list[str]:
    size = tenfold.Size(options.lines, options.rows, options.changes)
    return tenfold.measure(folder, size, options.only)


def measure_service(folder: Path, options: Namespace) -> list[str]:
    misses = []
    if "history" in options.only:
        misses += history.measure(folder, options.rows, options.rounds)
    if "memory" in options.only:
        with fast_kafka(folder) as kafka:
            misses += idle_memory.measure(folder, kafka, options.backlog, options.idle)
    return misses


def measure_scale(folder: Path, options: Namespace) -> list[str]:
    misses = []
    for part in options.only:
        with fast_kafka(folder) as kafka:
            match part:
                case "sinks":
                    misses += sinks.measure(folder, kafka, options.sinks, options.idle)
                case "tables":
                    tables.measure(folder, kafka, options.tables, options.idle)
                case "failover":
                    misses += failover.measure(folder, kafka, options.rounds)
                case "verify":
                    misses += verify.measure(folder, kafka, options.rows, options.rounds)
    return misses


def draw_chart(_folder: Path, _options: Namespace) -> list[str]:
    chart.draw(latest_ratios(), ROOT / "docs/performance.svg")
    return []


def count(text: str) -> int:
    if (number := int(text.replace(",", ""))) < 1:
        raise ValueError(text)
    return number


def parse_workloads() -> list[Namespace]:
    """The one that the command line names, or else all."""
    parser = argparse.ArgumentParser(prog="scripts/bench")
    workloads = parser.add_subparsers(dest="workload", required=True)

    def add(
        name: str, run: Callable[[Path, Namespace], list[str]], *parts: str, **defaults: int
    ) -> None:
        workload = workloads.add_parser(name)
        workload.set_defaults(run=run, parts=parts, only=None)
        if parts:
            workload.add_argument("--only", choices=parts, action="append")
        for key, default in defaults.items():
            workload.add_argument("--" + key.replace("_", "-"), type=count, default=default)

    table = {"rows": ROWS, "changes": CHANGES, "rounds": ROUNDS}
    add("logs", measure_logs, lines=LINES, rounds=ROUNDS, idle=60)
    add("postgres", measure_postgres, **table, transaction=1000)
    add("latency", measure_latency, seconds=10, rounds=ROUNDS)
    add("load", measure_load, **table, wide_rows=300)
    add("mysql", measure_mysql, "kafka", "postgres", **table)
    lake_parts = ("load", "upserts", "partitions", "line-commits", "change-commits")
    lake = {"big_rows": 20_000_000, "partitions": 1000, "commits": 5000}
    add("iceberg", measure_iceberg, *lake_parts, **table, **lake)
    add("shapes", measure_shapes, "sinks", "logs", "postgres", rounds=ROUNDS)
    add("tenfold", measure_tenfold, *tenfold.PARTS, lines=LINES, rows=ROWS, changes=CHANGES)
    service = {"rows": 1_000_000, "rounds": ROUNDS, "backlog": 500_000, "idle": 15}
    add("service", measure_service, "history", "memory", **service)
    scale = {"sinks": 200, "tables": 1000, "rows": 1_000_000, "rounds": ROUNDS, "idle": 20}
    add("scale", measure_scale, "sinks", "tables", "failover", "verify", **scale)
    add("chart", draw_chart)
    commands = [sys.argv[1:]] if sys.argv[1:] else [[name] for name in workloads.choices]
    return [parser.parse_args(command) for command in commands]


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    misses = []
    for options in parse_workloads():
        options.only = options.only or options.parts
        print(f"\n== {options.workload}, on {describe_machine()}\n")
        with tempfile.TemporaryDirectory(prefix="sinkd-bench-") as scratch:
            misses += options.run(Path(scratch), options)
    assert not misses, "\n".join(misses)


try:
    main()
except AssertionError as failure:
    sys.exit(f"FAILED: {failure}")
except KeyboardInterrupt:
    sys.exit(130)
