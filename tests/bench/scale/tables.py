"""One sink over many tables, from PostgreSQL into each kind of destination."""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from bench.measure import cpu_seconds, peak_mib, print_table
from harness import Daemon, Database, Kafka, unique_name
from testbed import temporary_postgres

ROWS_A_TABLE = 100
TIMEOUT_S = 900

DESTINATIONS: dict[str, dict[str, Any]] = {
    "one topic": {"connection": "kafka", "topic": "all_tables"},
    "a topic each": {"connection": "kafka", "topic": "shop.{table}"},
    "PostgreSQL": {"connection": "copy"},
    "Iceberg": {"connection": "lake"},
    "files": {"directory": "out"},
}


def _trial(daemon: Daemon, source: Database, tables: int, idle_seconds: int) -> list[str]:
    """Seconds, and in brackets those of sinkd's CPU."""
    name = daemon.folder.name

    def timed(work: Callable[[], object], records: int) -> str:
        began, cpu_before = time.monotonic(), cpu_seconds(daemon.pid)
        work()
        daemon.catch_up(name, timeout=TIMEOUT_S)
        assert daemon.stats(name)["messages_committed"] == records, daemon.history(name)
        return f"{time.monotonic() - began:.1f} ({cpu_seconds(daemon.pid) - cpu_before:.1f})"

    def change(count: int) -> None:
        source.execute(*(f"UPDATE t{n} SET n = n + 1 WHERE id = 1" for n in range(count)))

    rows = tables * ROWS_A_TABLE
    daemon.start()
    figures = [
        timed(lambda: None, rows),
        timed(lambda: change(tables), rows + tables),
        timed(lambda: change(1), rows + tables + 1),
    ]
    cpu_before = cpu_seconds(daemon.pid)
    time.sleep(idle_seconds)
    idle = (cpu_seconds(daemon.pid) - cpu_before) / idle_seconds
    figures += [f"{idle * 100:.1f}", f"{peak_mib(daemon.pid):.0f}"]
    daemon.stop()
    daemon.start()
    return [*figures, timed(lambda: change(1), 1)]


def measure(folder: Path, kafka: Kafka, tables: int, idle_seconds: int) -> None:
    headings = ["the copy", "a change in each", "one change", "idle % of a core", "peak MiB"]
    table = [["Into", *headings, "a restart"]]
    with temporary_postgres(settings={"max_locks_per_transaction": 256}) as server:
        source = Database(server)
        source.execute(
            *(
                f"CREATE TABLE t{n} (id int PRIMARY KEY, n int, code uuid); INSERT INTO t{n} "
                f"SELECT i, 0, md5(i::text)::uuid FROM generate_series(1, {ROWS_A_TABLE}) i"
                for n in range(tables)
            )
        )
        connections = {
            "shop": {"type": "postgres", "url": source.url()},
            "copy": {"type": "postgres", "url": Database(server).url()},
            "kafka": {"type": "kafka", "brokers": [kafka.address]},
            "lake": {"type": "iceberg", "catalog": "embedded", "warehouse": "lake"},
        }
        for title, into in DESTINATIONS.items():
            name = unique_name("tables")
            sink = {"from": {"connection": "shop", "tables": "public.*"}, "into": into}
            with closing(Daemon(folder / name)) as daemon:
                daemon.configure({"connections": connections, "sinks": {name: sink}})
                table.append([title, *_trial(daemon, source, tables, idle_seconds)])
                print("  " + "   ".join(table[-1]), flush=True)
    print(f"\nOne sink over {tables:,} tables of {ROWS_A_TABLE} rows. Seconds (of sinkd's CPU):\n")
    print_table(table)
