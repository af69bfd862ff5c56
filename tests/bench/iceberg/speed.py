"""A load of orders: sinkd beside COPY to nowhere, and beside a pyarrow and pyiceberg script."""

import sys
from pathlib import Path

from bench import targets
from bench.iceberg.warehouse import TABLE, Warehouse, memory_misses, orders
from bench.load import Command
from bench.measure import Figures, flowing_rate, print_comparison, run_to_its_end, turns
from harness import Database
from testbed.postgres import PROGRAMS

WORK = "A load into Iceberg"
TARGETS = {"COPY to nowhere": 0.5, "a pyiceberg script": None}

_SCRIPT = (sys.executable, "-P", str(Path(__file__).with_name("script.py")))


def by_sinkd(folder: Path, source: Database, rows: int) -> Figures:
    warehouse = Warehouse(folder)
    warehouse.configure("streams", source, mode="load")
    figures = run_to_its_end(warehouse.stream_command(), rows)
    warehouse.assert_mirrors(source)
    warehouse.remove()
    return figures._replace(flowing_rate=figures.rate)


def by_copy(_: Path, source: Database, rows: int) -> Figures:
    copy = ["-Xq", source.url(), "-o", "/dev/null", "-c", "COPY orders TO STDOUT"]
    figures = run_to_its_end([PROGRAMS / "psql", *copy], rows)
    return figures._replace(flowing_rate=figures.rate)


def by_script(folder: Path, source: Database, rows: int) -> Figures:
    """Only here is the start-up worth leaving out."""
    warehouse = Warehouse(folder)
    start_up_s = 1 / run_to_its_end(_SCRIPT, 1).rate
    command: Command = [*_SCRIPT, PROGRAMS / "psql", source.url(), warehouse.path, TABLE]
    figures = run_to_its_end(command, rows)
    warehouse.assert_mirrors(source)
    warehouse.remove()
    return figures._replace(flowing_rate=rows / (rows / figures.rate - start_up_s))


MOVERS = {"sinkd": by_sinkd, "COPY to nowhere": by_copy, "a pyiceberg script": by_script}


def measure(folder: Path, rows: int, rounds: int) -> list[str]:
    results: dict[str, list[Figures]] = {name: [] for name in MOVERS}
    with orders(rows) as source:
        by_copy(folder, source, rows)  # Warms the server up.
        for name in turns(MOVERS, rounds):
            results[name].append(figures := MOVERS[name](folder, source, rows))
            print(f"  {name:18} {figures.rate:9,.0f} rows/s", flush=True)

    print(f"\nA load of {rows:,} rows. Median (least to most) of {rounds} rounds:\n")
    print_comparison(results, "row")
    misses = memory_misses(WORK, max(figures.peak_mib for figures in results["sinkd"]))
    for peer, target in TARGETS.items():
        ratios = targets.ratios(results["sinkd"], results[peer], flowing_rate)
        misses += targets.beside(WORK, peer, ratios, target)
    return misses
