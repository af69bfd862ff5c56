"""The command line behind scripts/bench."""

import argparse
import signal
import sys
import tempfile
from pathlib import Path

from bench import load, logs, orders, resting
from bench.measure import describe_machine
from harness import Kafka
from testbed.kafka import FULL_SPEED_JVM, KafkaBroker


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
    return parser.parse_args()


def into_kafka(folder: Path, options: argparse.Namespace) -> None:
    settings = {"log.segment.delete.delay.ms": 0}
    with KafkaBroker(folder / "kafka", settings=settings, jvm=FULL_SPEED_JVM) as broker:
        kafka = Kafka(broker.address)
        if options.workload == "logs":
            logs.compare(folder, kafka, options.lines, options.rounds)
            resting.measure(folder, kafka, options.idle, options.rounds)
        else:
            size = orders.Size(options.rows, options.changes, options.transaction)
            orders.compare(folder, kafka, size, options.rounds, alone=options.alone)


def main() -> None:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(describe_machine())
    with tempfile.TemporaryDirectory(prefix="sinkd-bench-") as scratch:
        if options.workload == "load":
            size = load.Size(options.rows, options.changes, options.wide_rows)
            load.compare(Path(scratch), size, options.rounds)
        else:
            into_kafka(Path(scratch), options)


try:
    main()
except AssertionError as failure:
    sys.exit(f"FAILED: {failure}")
except KeyboardInterrupt:
    sys.exit(130)
