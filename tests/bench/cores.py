"""Several busy sinks in one daemon. They write Parquet, which needs no server and little disk."""

import os
import shutil
import time
from contextlib import closing
from pathlib import Path

from pyarrow.parquet import read_metadata

from bench.measure import cpu_seconds, peak_mib, print_table
from bench.workload import write_access_log
from harness import Daemon, unique_name


def _drain(log: Path, lines: int, sinks: int) -> list[str]:
    names = [f"copy_{number}" for number in range(sinks)]
    keys = {"from": {"files": str(log)}, "format": "parquet"}
    config = {name: {**keys, "into": {"directory": name}} for name in names}
    with closing(Daemon(log.parent / unique_name("sinkd"))) as daemon:
        began = time.monotonic()
        daemon.start({"sinks": config})
        for name in names:
            daemon.catch_up(name)
        seconds = time.monotonic() - began
        cores, peak = cpu_seconds(daemon.pid) / seconds, peak_mib(daemon.pid)
        daemon.stop()
    for name in names:
        files = (daemon.folder / name).rglob("*.parquet")
        written = sum(read_metadata(path).num_rows for path in files)
        assert written == lines, f"{name} wrote {written:,} lines"
    shutil.rmtree(daemon.folder)
    return [str(sinks), f"{sinks * lines / seconds:,.0f}", f"{cores:.2f}", f"{peak:.1f}"]


def measure(folder: Path, lines: int) -> None:
    log = folder / "access.log"
    write_access_log(log, lines)
    rows = [_drain(log, lines, sinks) for sinks in (1, 2 * len(os.sched_getaffinity(0)))]
    print(f"\nEach sink copies {lines:,} lines into Parquet:\n")
    print_table([["sinks", "lines/s", "cores busy", "peak MiB"], *rows])
