"""What sinkd costs with nothing to do, and how long it takes to start."""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from bench.measure import cpu_seconds, peak_mib, print_table, spread
from bench.workload import default_config, write_access_log
from harness import Daemon, Kafka, eventually

NAME = "resting"


def all_end_offsets(kafka: Kafka) -> dict[str, dict[int, int]]:
    """Kafka's own topics are among them, so even an empty transaction shows."""
    return {topic: kafka.end_offsets(topic) for topic in kafka.topics()}


def settled_end_offsets(kafka: Kafka) -> dict[str, dict[int, int]]:
    """The broker finishes a transaction a moment after it has answered the commit."""

    def unchanged_for_a_second() -> dict[str, dict[int, int]] | None:
        before = all_end_offsets(kafka)
        time.sleep(1)
        return before if all_end_offsets(kafka) == before else None

    return eventually(unchanged_for_a_second, "the idle daemon to stop writing")


def idle(daemon: Daemon, kafka: Kafka, seconds: int) -> list[list[str]]:
    daemon.start()
    daemon.catch_up(NAME)
    before = settled_end_offsets(kafka)
    cpu_before = cpu_seconds(daemon.pid)
    time.sleep(seconds)
    share = (cpu_seconds(daemon.pid) - cpu_before) / seconds
    after = all_end_offsets(kafka)
    assert after == before, f"the idle daemon wrote to Kafka: {before} became {after}"
    assert daemon.status(NAME)["status"] == "running", daemon.log
    memory = peak_mib(daemon.pid)
    daemon.stop()
    return [
        [f"idle for {seconds} s", f"{share:.2%} of a core, {memory:.1f} MiB"],
        ["written meanwhile", f"nothing, to {', '.join(sorted(after))}"],
    ]


def start_up(daemon: Daemon, rounds: int) -> list[list[str]]:
    stages: dict[str, Callable[[], bool]] = {
        "ms until /health answers": daemon.answers,
        "ms until the sink runs": lambda: (
            daemon.http("GET", f"/sinks/{NAME}").json()["status"] == "running"
        ),
    }
    times: dict[str, list[float]] = {stage: [] for stage in stages}
    for _ in range(rounds):
        launched = time.monotonic()
        daemon.launch()
        for stage, reached in stages.items():
            eventually(reached, stage, interval=0.005)
            times[stage].append((time.monotonic() - launched) * 1000)
        daemon.stop()
    return [[stage, spread(taken, 0)] for stage, taken in times.items()]


def measure(folder: Path, kafka: Kafka, idle_seconds: int, rounds: int) -> None:
    log = folder / f"{NAME}.log"
    write_access_log(log, 1000)
    with closing(Daemon(folder / NAME)) as daemon:
        daemon.configure(default_config(log, kafka.address, NAME))
        print()
        print_table(idle(daemon, kafka, idle_seconds) + start_up(daemon, rounds))
