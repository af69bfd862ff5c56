"""Memory for a copy and then for scattered changes: into a big table, or into many partitions."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from bench.iceberg.warehouse import Warehouse, memory_misses, orders
from bench.measure import Figures, print_table, run_to_its_end
from bench.workload import CHANGES_A_STEP, change_orders


def measure(folder: Path, rows: int, changes: int, partition_by: Sequence[str] = ()) -> list[str]:
    """Half of the changes find the key index in place, and the other half find it deleted."""
    half = max(min(changes, rows) // 2 // CHANGES_A_STEP, 1) * CHANGES_A_STEP
    warehouse = Warehouse(folder)
    results: dict[str, Figures] = {}
    with orders(rows) as source:

        def run(label: str, events: int) -> None:
            limits = {"number_of_events": events}
            warehouse.configure(
                "streams", source, partition_by=partition_by, mode="cdc", limits=limits
            )
            results[label] = run_to_its_end(warehouse.stream_command(), events)

        run("the copy", rows)
        change_orders(source, rows, 2 * half)
        run(f"{half:,} changes", half)
        shutil.rmtree(warehouse.daemon.state_dir / "cache", ignore_errors=True)
        run("as many, with no key index", half)
        warehouse.assert_mirrors(source)
    warehouse.remove()

    what = " by ".join([f"{rows:,} rows", *partition_by])
    print(f"\nUpserts into {what}: 50% inserts, 30% updates and 20% deletes, once:\n")
    table = [
        [label, f"{it.rate:,.0f}", f"{it.cpu_us:.2f}", f"{it.peak_mib:.1f}"]
        for label, it in results.items()
    ]
    print_table([["", "records/s", "CPU µs a record", "peak MiB"], *table])
    return memory_misses(what, max(figures.peak_mib for figures in results.values()))
