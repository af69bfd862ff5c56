"""What a process costs, and how figures are printed."""

import os
import re
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path


def cpu_seconds(pid: int) -> float:
    """User and system time of all its threads. It can be read until the process is reaped."""
    after_the_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user, system = after_the_name[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_mib(pid: int) -> float:
    """The most that was ever resident; 0 once it has exited.

    getrusage would also count the Python process that it was forked from.
    """
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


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


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else os.uname().machine
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {processor}; load average {os.getloadavg()[0]:.1f} at the start"
