"""A log into a topic: sinkd beside kcat, which is the ceiling, Kafka Connect and rsyslog."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from bench import targets
from bench.log_movers import Mover, Run, by_connect, by_kcat, by_rsyslog, by_sinkd
from bench.measure import Figures, flowing_rate, print_comparison, turns
from bench.servers import tuned_connect
from bench.workload import write_access_log
from harness import Kafka

WORK = "A log into Kafka"
WARM_UP_LINES = 1_500_000
TARGETS = {"kcat": 0.7, "Kafka Connect": 2.5, "rsyslog": None}
MEMORY_LIMIT_MIB = 64

# The bytes of a line, and how many there are.
SHAPES = {"Lines of 20 bytes": (20, 3_000_000), "Lines of 16 KiB": (16 << 10, 40_000)}


def race(
    movers: Mapping[str, Mover], kafka: Kafka, log: Path, lines: int, rounds: int
) -> dict[str, list[Figures]]:
    results: dict[str, list[Figures]] = {name: [] for name in movers}
    for name in turns(movers, rounds):
        results[name].append(figures := movers[name](Run(kafka, log, lines)))
        print(f"  {name:14} {figures.flowing_rate:11,.0f} lines/s", flush=True)
    return results


def warm_up(movers: Mapping[str, Mover], kafka: Kafka, log: Path) -> None:
    print("Warming up")
    write_access_log(log, WARM_UP_LINES)
    race(movers, kafka, log, WARM_UP_LINES, 1)


def compare(folder: Path, kafka: Kafka, lines: int, rounds: int) -> list[str]:
    log = folder / "access.log"
    with tuned_connect(folder, kafka) as worker:
        connect = partial(by_connect, worker)
        warm_up({"kcat": by_kcat, "Kafka Connect": connect, "sinkd": by_sinkd}, kafka, log)
        movers: dict[str, Mover] = {
            "sinkd": by_sinkd,
            "kcat": by_kcat,
            "Kafka Connect": connect,
            "rsyslog": by_rsyslog,
        }
        results = _compare(movers, kafka, log, lines, rounds)
    ours = results["sinkd"]
    misses = targets.memory_within(WORK, ours, MEMORY_LIMIT_MIB)
    for peer, target in TARGETS.items():
        ratios = targets.ratios(ours, results[peer], flowing_rate)
        misses += targets.beside(WORK, peer, ratios, target)
    return misses + targets.cpu_within(WORK, ours, results["kcat"], 1)


def compare_shapes(folder: Path, kafka: Kafka, rounds: int) -> list[str]:
    log = folder / "access.log"
    movers = {"sinkd": by_sinkd, "kcat": by_kcat}
    warm_up(movers, kafka, log)
    misses = []
    for work, (width, lines) in SHAPES.items():
        results = _compare(movers, kafka, log, lines, rounds, width)
        ratios = targets.ratios(results["sinkd"], results["kcat"], flowing_rate)
        misses += targets.beside(work, "kcat", ratios)
        misses += targets.memory_within(work, results["sinkd"], MEMORY_LIMIT_MIB)
    return misses


def _compare(
    movers: Mapping[str, Mover], kafka: Kafka, log: Path, lines: int, rounds: int, width: int = 0
) -> dict[str, list[Figures]]:
    write_access_log(log, lines, width)
    print(f"\n{lines:,} lines of {log.stat().st_size / lines:,.0f} bytes")
    results = race(movers, kafka, log, lines, rounds)
    print(f"\nEach arrived once, in order. Median (least to most) of {rounds} rounds:\n")
    print_comparison(results, "line")
    return results
