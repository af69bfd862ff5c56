"""How fast a mover is, what it costs, and how figures are printed."""

import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from harness import Kafka
from harness.checks import PATIENCE_S
from testbed import spawn

POLL_INTERVAL_S = 0.02


class Figures(NamedTuple):
    rate: float
    flowing_rate: float  # 0 if it was not measured.
    cpu_us: float
    peak_mib: float


# The heading and the decimal places of each of the figures.
_FIGURES = (("{}s/s", 0), ("{}s/s without start-up", 0), ("CPU µs a {}", 2), ("peak MiB", 1))


def rate(figures: Figures) -> float:
    return figures.rate


def flowing_rate(figures: Figures) -> float:
    return figures.flowing_rate


def turns(movers: Collection[str], rounds: int) -> Iterator[str]:
    """Each mover once a round, and every second round in reverse."""
    for number in range(rounds):
        yield from sorted(movers, reverse=number % 2 == 1)


def cpu_seconds(pid: int) -> float:
    """User and system time of all its threads. It can be read until the process is reaped."""
    after_the_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user, system = after_the_name[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _status_mib(pid: int, field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def resident_mib(pid: int) -> float:
    return _status_mib(pid, "VmRSS")


def peak_mib(pid: int) -> float:
    """The most that was ever resident; 0 once it has exited.

    getrusage would also count the Python process that it was forked from.
    """
    return _status_mib(pid, "VmHWM")


def watch(kafka: Kafka, topic: str, pid: int, records: int, start: int = 0) -> Figures:
    """Follows a mover that has just been launched, until `records` past `start` are committed."""

    def count(*, stable: bool) -> int:
        return kafka.end_offsets(topic, stable=stable)[0] - start

    launched = flowing = moved = time.monotonic()
    cpu_before = cpu_seconds(pid)
    written, peak = 0, 0.0
    while written < records or count(stable=True) < records:
        time.sleep(POLL_INTERVAL_S)
        now = time.monotonic()
        peak = max(peak, peak_mib(pid))
        if (end := count(stable=False)) > written:
            written, moved = end, now
        if not written:
            flowing = now
        assert now - moved < PATIENCE_S, f"the topic stays at {written:,} records"
    ended = time.monotonic()
    return Figures(
        rate=records / (ended - launched),
        flowing_rate=records / (ended - flowing),
        cpu_us=(cpu_seconds(pid) - cpu_before) * 1e6 / records,
        peak_mib=max(peak, peak_mib(pid)),
    )


def _peak_mib_with_children(pid: int) -> float:
    with suppress(OSError):
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return peak_mib(pid) + sum(_peak_mib_with_children(int(child)) for child in children)
    return 0


def run_to_its_end(command: Sequence[str | Path], records: int) -> Figures:
    """Measures a command that must succeed, from its launch to its exit, with its children."""
    with tempfile.TemporaryFile("w+") as output:
        before, launched, peak = os.times(), time.monotonic(), 0.0
        process = spawn(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        while process.poll() is None:
            peak = max(peak, _peak_mib_with_children(process.pid))
            time.sleep(POLL_INTERVAL_S)
        seconds, after = time.monotonic() - launched, os.times()
        output.seek(0)
        assert process.returncode == 0, f"{command} failed:\n{output.read()[-4000:]}"
    cpu = (after.children_user + after.children_system) - (
        before.children_user + before.children_system
    )
    return Figures(records / seconds, flowing_rate=0, cpu_us=cpu * 1e6 / records, peak_mib=peak)


def spread(values: Iterable[float], digits: int) -> str:
    """`median (least to most)`"""
    ordered = sorted(values)
    median, least, most = (
        f"{value:,.{digits}f}" for value in (statistics.median(ordered), ordered[0], ordered[-1])
    )
    return f"{median} ({least} to {most})"


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("   ".join(map(str.ljust, row, widths)).rstrip(), flush=True)


def print_comparison(rounds_by_mover: Mapping[str, Sequence[Figures]], unit: str) -> None:
    """A line for each mover, then for sinkd's ratio to each of the others within a round."""
    peers = [name for name in rounds_by_mover if name != "sinkd"]
    columns = [["", *rounds_by_mover, *(f"sinkd / {peer}" for peer in peers)]]
    for index, (heading, digits) in enumerate(_FIGURES):
        values = {name: [one[index] for one in rounds] for name, rounds in rounds_by_mover.items()}
        if not any(values["sinkd"]):
            continue
        column = [heading.format(unit), *(spread(it, digits) for it in values.values())]
        for peer in peers:
            pairs = zip(values["sinkd"], values[peer], strict=True)
            ratios = [ours / theirs for ours, theirs in pairs if theirs]
            column.append(spread(ratios, 2) if ratios else "-")
        columns.append(column)
    print_table(list(zip(*columns, strict=True)))


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else os.uname().machine
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {processor}; load average {os.getloadavg()[0]:.1f} at the start"
