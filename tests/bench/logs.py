"""A log into a topic: sinkd beside kcat, which sends raw lines and keeps no progress."""

import json
from collections.abc import Callable
from contextlib import closing
from itertools import zip_longest
from pathlib import Path

from bench.measure import Figures, print_comparison, watch
from bench.workload import default_config, write_access_log
from harness import Daemon, Kafka, unique_name
from testbed import spawn

WARM_UP_LINES = 3_000_000
KCAT_TUNING = ("linger.ms=50", "enable.idempotence=true", "queue.buffering.max.messages=1000000")


class Run:
    """One mover's turn: `log` into a new topic with one partition."""

    def __init__(self, kafka: Kafka, log: Path, lines: int) -> None:
        self.kafka = kafka
        self.log = log
        self.lines = lines
        self.topic = unique_name("bench")
        kafka.create_topic(self.topic)

    def watch(self, pid: int) -> Figures:
        return watch(self.kafka, self.topic, pid, self.lines)

    def verify(self, line_of: Callable[[bytes], bytes]) -> None:
        """Compares the topic with the log, line by line, then deletes it."""
        received = (line_of(message.value() or b"") for message in self.kafka.messages(self.topic))
        with self.log.open("rb") as log:
            for number, (got, wanted) in enumerate(zip_longest(received, map(bytes.rstrip, log))):
                assert got == wanted, f"record {number:,} is {got!r}, not {wanted!r}"
        self.kafka.delete_topic(self.topic)


def move_with_kcat(run: Run) -> Figures:
    command = ["kcat", "-P", "-b", run.kafka.address, "-t", run.topic, "-z", "lz4"]
    command += [f"-X{setting}" for setting in KCAT_TUNING]
    kcat = spawn([*command, "-l", run.log])
    figures = run.watch(kcat.pid)
    assert kcat.wait() == 0, "kcat failed"
    run.verify(lambda value: value)
    return figures


def move_with_sinkd(run: Run) -> Figures:
    with closing(Daemon(run.log.parent / run.topic)) as daemon:
        daemon.launch(default_config(run.log, run.kafka.address, run.topic))
        try:
            figures = run.watch(daemon.pid)
        except AssertionError as failure:
            raise AssertionError(f"{failure}\n{daemon.log}") from failure
        # Commit markers take offsets too, so the last few lines may still be on their way.
        daemon.catch_up(run.topic)
        daemon.stop()
    run.verify(lambda value: json.loads(value)["message"].encode())
    return figures


MOVERS = {"kcat": move_with_kcat, "sinkd": move_with_sinkd}


def race(kafka: Kafka, log: Path, lines: int, rounds: int, label: str) -> dict[str, list[Figures]]:
    write_access_log(log, lines)
    results: dict[str, list[Figures]] = {name: [] for name in MOVERS}
    for number in range(1, rounds + 1):
        for name in sorted(MOVERS, reverse=number % 2 == 0):
            figures = MOVERS[name](Run(kafka, log, lines))
            results[name].append(figures)
            print(f"{label} {number}: {name:5} {figures.rate:11,.0f} lines/s", flush=True)
    return results


def compare(folder: Path, kafka: Kafka, lines: int, rounds: int) -> None:
    log = folder / "access.log"
    race(kafka, log, min(lines, WARM_UP_LINES), 1, "warm-up")
    results = race(kafka, log, lines, rounds, "round")

    print(
        f"\n{lines:,} lines of {log.stat().st_size / lines:.0f} bytes; each arrived once, in order"
    )
    print(f"Median (least to most) of {rounds} rounds:\n")
    print_comparison(results, "line")
