"""The command line behind scripts/bench."""

import argparse
import signal
import sys
import tempfile
from pathlib import Path

from bench import logs, resting
from bench.measure import describe_machine
from harness import Kafka
from testbed.kafka import FULL_SPEED_JVM, KafkaBroker


def count(text: str) -> int:
    if (number := int(text.replace(",", ""))) < 1:
        raise ValueError(text)
    return number


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("workload", choices=["logs"])
    parser.add_argument("--lines", type=count, default=3_000_000)
    parser.add_argument("--rounds", type=count, default=5)
    parser.add_argument("--idle", type=count, default=60)
    options = parser.parse_args()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(describe_machine())
    with tempfile.TemporaryDirectory(prefix="sinkd-bench-") as scratch:
        folder = Path(scratch)
        settings = {"log.segment.delete.delay.ms": 0}
        with KafkaBroker(folder / "kafka", settings=settings, jvm=FULL_SPEED_JVM) as broker:
            kafka = Kafka(broker.address)
            logs.compare(folder, kafka, options.lines, options.rounds)
            resting.measure(folder, kafka, options.idle, options.rounds)


try:
    main()
except AssertionError as failure:
    sys.exit(f"FAILED: {failure}")
except KeyboardInterrupt:
    sys.exit(130)
