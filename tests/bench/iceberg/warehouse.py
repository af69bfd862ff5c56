"""An embedded catalog with one job that fills it, and the checks that every part makes."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow.compute
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import Table

from bench import targets
from bench.servers import empty_database
from bench.workload import create_orders
from harness import Daemon, Database, unique_name

TABLE = "shop.orders"
MEMORY_LIMIT_MIB = 256

_SUMS = ("id", "customer_id", "items", "total")
_LENGTHS = ("status", "note", "token")


class Warehouse:
    """Nothing is tuned: a job has only the keys that it is given."""

    def __init__(self, parent: Path) -> None:
        self.job = unique_name("job")
        self.daemon = Daemon(parent / self.job)
        self.path = self.daemon.folder / "lake"

    def configure(
        self, kind: str, source: Database | Path, *, partition_by: Sequence[str] = (), **keys: Any
    ) -> None:
        """`kind` is sinks or streams. `source` has the table `orders`, or is a log."""
        connections = {"lake": {"type": "iceberg", "catalog": "embedded", "warehouse": "lake"}}
        if isinstance(source, Database):
            connections["shop"] = {"type": "postgres", "url": source.url()}
            keys["from"] = {"connection": "shop", "table": "orders"}
        else:
            keys["from"] = {"files": str(source)}
        keys["into"] = {"connection": "lake", "table": TABLE}
        if partition_by:
            keys["into"]["partition_by"] = list(partition_by)
        self.daemon.configure({"connections": connections, kind: {self.job: keys}})

    def stream_command(self) -> list[str]:
        return self.daemon.command("stream", "run", self.job)

    def catalog(self) -> SqlCatalog:
        return SqlCatalog("sinkd", uri=f"sqlite:///{self.path}/catalog.db")

    def table(self) -> Table:
        return self.catalog().load_table(TABLE)

    def assert_mirrors(self, source: Database) -> None:
        """By counts and sums, so that no reader must hold the table."""
        found: Counter[str] = Counter()
        for batch in self.table().scan(selected_fields=_SUMS + _LENGTHS).to_arrow_batch_reader():
            found["rows"] += batch.num_rows
            columns = {name: batch[name] for name in _SUMS}
            columns |= {name: pyarrow.compute.utf8_length(batch[name]) for name in _LENGTHS}
            found.update(
                {k: pyarrow.compute.sum(v, min_count=0).as_py() for k, v in columns.items()}
            )
        sums = [f"sum({name}) {name}" for name in _SUMS]
        sums += [f"sum(length({name}::text)) {name}" for name in _LENGTHS]
        (expected,) = source.rows(f'SELECT count(*) "rows", {", ".join(sums)} FROM orders')
        assert dict(found) == expected, f"the table has {dict(found)}, and its source {expected}"

    def remove(self) -> None:
        shutil.rmtree(self.daemon.folder)


@contextmanager
def orders(rows: int) -> Iterator[Database]:
    """On a server of their own, and fit for upserts."""
    with empty_database() as database:
        create_orders(database, rows)
        database.execute("ALTER TABLE orders REPLICA IDENTITY FULL")
        yield database


def memory_misses(what: str, peak_mib: float) -> list[str]:
    return targets.at_most(f"{what}: peak MiB", peak_mib, MEMORY_LIMIT_MIB)
