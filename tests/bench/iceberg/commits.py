"""Thousands of small commits with default settings: whether the table stays as good as new."""

import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from pyiceberg.manifest import clear_manifest_cache

from bench.iceberg.warehouse import Warehouse, memory_misses, orders
from bench.measure import peak_mib, print_table, spread
from bench.workload import CHANGES_A_STEP, take_step
from harness import Database, LogFile, assert_exactly_once
from harness.iceberg import local_path
from harness.iceberg_files import live_files

METADATA_LIMIT_KIB = 1024
SLOWEST_SCAN = 2.0  # Times that of a fresh copy.
MOST_GROWTH = 1.5  # From the second fifth of the commits to the last.
PERIODS = 5
COMMITS_A_LOOK = 23  # A prime, so that the looks do not keep step with the merges.
SCANS = 9


class Period(NamedTuple):
    commit_ms: list[float]
    metadata_kib: list[float]
    snapshots: list[float]
    live_files: list[float]
    manifests: list[float]


_HEADINGS = ("ms a commit", "metadata KiB", "snapshots", "live files", "manifests")


def measure_lines(folder: Path, commits: int) -> list[str]:
    warehouse = Warehouse(folder)
    with closing(LogFile(warehouse.daemon.folder / "app.log")) as log:
        what = f"{commits:,} commits of {CHANGES_A_STEP} lines"
        misses = _wear(
            warehouse, log.path, what, commits, lambda _: log.write(CHANGES_A_STEP, width=200)
        )
    rows = warehouse.table().scan().to_arrow().sort_by("offset")
    assert_exactly_once(rows["message"].to_pylist(), log.lines)
    return misses + _compare_scans(warehouse, log.path, what)


def measure_changes(folder: Path, commits: int) -> list[str]:
    """Over all the commits, each of the first rows is updated or deleted once."""
    warehouse = Warehouse(folder)
    rows = commits * CHANGES_A_STEP // 2
    with orders(rows) as source, source.connect() as connection:

        def change(step: int) -> None:
            with connection.transaction():
                take_step(connection, rows, step)

        what = f"{commits:,} commits of {CHANGES_A_STEP} changes to {rows:,} rows"
        misses = _wear(warehouse, source, what, commits, change)
        warehouse.assert_mirrors(source)
        return misses + _compare_scans(warehouse, source, what)


def _wear(
    warehouse: Warehouse,
    source: Database | Path,
    what: str,
    commits: int,
    write: Callable[[int], object],
) -> list[str]:
    size = max(commits // PERIODS, 1)
    warehouse.configure("sinks", source)
    with closing(warehouse.daemon) as daemon:
        daemon.start()
        daemon.catch_up(warehouse.job)
        starts = range(0, commits, size)
        periods = [_commit(warehouse, range(n, min(n + size, commits)), write) for n in starts]
        peak = peak_mib(daemon.pid)
        daemon.stop()

    print(f"\n{what}, each forced by `sinkd wait`, which is timed. Median (least to most):\n")
    rows = [
        [f"{start + 1:,}", *(spread(values, 0) for values in period)]
        for start, period in zip(starts, periods, strict=True)
    ]
    print_table([["from commit", *_HEADINGS], *rows])
    on_disk = sum(path.stat().st_size for path in warehouse.path.rglob("*")) / 2**20
    print(f"\nPeak memory {peak:.1f} MiB; the warehouse holds {on_disk:,.0f} MiB.")
    return memory_misses(what, peak) + _growth(periods, what)


def _commit(warehouse: Warehouse, steps: range, write: Callable[[int], object]) -> Period:
    period = Period([], [], [], [], [])
    for step in steps:
        write(step)
        began = time.monotonic()
        warehouse.daemon.catch_up(warehouse.job)
        period.commit_ms.append((time.monotonic() - began) * 1000)
        if (step - steps.start) % COMMITS_A_LOOK == 0:
            _look(warehouse, period)
    return period


def _look(warehouse: Warehouse, period: Period) -> None:
    table = warehouse.table()
    snapshot = table.current_snapshot()
    assert snapshot, "the table has no snapshot"
    period.metadata_kib.append(local_path(table.metadata_location).stat().st_size / 1024)
    period.snapshots.append(len(table.snapshots()))
    period.live_files.append(len(live_files(table)))
    period.manifests.append(len(snapshot.manifests(table.io)))


def _growth(periods: Sequence[Period], what: str) -> list[str]:
    misses = []
    if (largest := max(max(period.metadata_kib) for period in periods)) >= METADATA_LIMIT_KIB:
        misses.append(f"{what}: the metadata reaches {largest:,.0f} KiB")
    early, late = periods[min(1, len(periods) - 1)], periods[-1]
    for heading, *values in zip(_HEADINGS, early, late, strict=True):
        before, after = map(statistics.median, values)
        if after > MOST_GROWTH * before:
            misses.append(f"{what}: {heading} grew from {before:,.0f} to {after:,.0f}")
    return misses


def _compare_scans(worn: Warehouse, source: Database | Path, what: str) -> list[str]:
    fresh = Warehouse(worn.daemon.folder)
    fresh.configure("streams", source, mode="load")
    fresh.daemon.run("stream", "run", fresh.job)
    times: dict[str, list[tuple[float, float]]] = {"this table": [], "a fresh copy": []}
    for _ in range(SCANS):
        for name, warehouse in zip(times, (worn, fresh), strict=True):
            times[name].append(_open_and_scan_ms(warehouse))
    worn.remove()

    print(f"\npyiceberg, {SCANS} times:\n")
    rows = [[name, *(spread(ms, 1) for ms in zip(*it, strict=True))] for name, it in times.items()]
    print_table([["", "ms to load the metadata", "ms to plan and read every row"], *rows])
    ours, theirs = (statistics.median(scan for _, scan in it) for it in times.values())
    print(f"\nA scan takes {ours / theirs:.2f} times that of a fresh copy.")
    too_slow = f"{what}: a scan takes {ours / theirs:.2f} times that of a fresh copy"
    return [too_slow] if ours > SLOWEST_SCAN * theirs else []


def _open_and_scan_ms(warehouse: Warehouse) -> tuple[float, float]:
    clear_manifest_cache()
    began = time.monotonic()
    table = warehouse.table()
    opened = time.monotonic()
    table.scan().to_arrow()
    return (opened - began) * 1000, (time.monotonic() - opened) * 1000
