"""A table from one PostgreSQL into another: a load, a backlog of changes, and rows of 1 MB."""

import shlex
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from bench import targets
from bench.measure import Figures, print_comparison, print_table, rate, run_to_its_end, turns
from bench.servers import POSTGRES_SETTINGS
from bench.workload import CHANGES_A_STEP, ORDERS_TABLE, change_orders, create_orders
from harness import Daemon, Database, unique_name
from testbed import PostgresServer, temporary_postgres
from testbed.postgres import PROGRAMS

WORK = "A load into PostgreSQL"
WARM_UP_ROWS = 200_000
TARGETS = {"COPY into COPY": 0.9, "pgcopydb": 1}

Command = Sequence[str | Path]


class Size(NamedTuple):
    rows: int
    changes: int
    wide_rows: int


def digest(database: Database, table: str) -> Any:
    """The same wherever the rows are."""
    query = f"SELECT count(*), sum(hashtextextended(t::text, 0)) FROM {table} t"
    return database.rows(query)


class Bench:
    def __init__(self, folder: Path, source: PostgresServer, target: PostgresServer) -> None:
        self._folder = folder
        self._source = source
        self._target = target

    def loads(self, rows: int, rounds: int, names: Sequence[str]) -> dict[str, list[Figures]]:
        source = self._orders(rows)
        expected = digest(source, "orders")
        movers: dict[str, Callable[[Database], Command]] = {
            "sinkd": lambda target: self._stream(source, target, "load"),
            "COPY into COPY": lambda target: piped_copy(source, target),
            "pgcopydb": lambda target: self._pgcopydb(source, target),
        }
        results: dict[str, list[Figures]] = {name: [] for name in names}
        for name in turns(names, rounds):
            target = Database(self._target)
            results[name].append(self._measure(movers[name](target), rows, name))
            assert digest(target, "orders") == expected, f"the copy by {name} differs"
            assert target.rows("SELECT FROM pg_constraint WHERE conname = 'orders_pkey'")
            target.drop()
        source.drop()
        return results

    def backlogs(self, changes: int, rounds: int) -> dict[str, list[Figures]]:
        """Every round reads the same changes, through slots that were made before them."""
        rows = changes // 2
        source = self._orders(rows)
        source.execute("CREATE PUBLICATION peer FOR TABLE orders")
        copies = [Database(self._target) for _ in range(rounds)]
        for target in copies:
            run_to_its_end(self._stream(source, target, "cdc", events=rows), rows)
            source.execute(
                f"SELECT pg_create_logical_replication_slot('{target.name}', 'pgoutput')"
            )
        change_orders(source, rows, changes)
        end = source.value("SELECT pg_current_wal_insert_lsn()::text")
        expected = digest(source, "orders")

        results: dict[str, list[Figures]] = {"sinkd": [], "pg_recvlogical": []}
        for number, target in enumerate(copies, start=1):
            commands = {
                "sinkd": self._stream(source, target, "cdc", events=changes),
                "pg_recvlogical": receive_logical(source, target.name, end),
            }
            for name in sorted(commands, reverse=number % 2 == 0):
                results[name].append(self._measure(commands[name], changes, name))
            assert digest(target, "orders") == expected, "the changed copy differs"
            target.drop()
        source.drop()
        return results

    def wide_rows(self, rows: int) -> dict[str, Figures]:
        source = Database(self._source)
        source.execute(
            "CREATE TABLE orders (id int PRIMARY KEY, body text);"
            "INSERT INTO orders SELECT i, repeat(md5(i::text), 31250)"
            f" FROM generate_series(1, {rows}) i"
        )
        results = {}

        def measure(label: str, target: Database, mode: str, **keys: Any) -> None:
            results[label] = run_to_its_end(self._stream(source, target, mode, **keys), rows)
            assert digest(target, "orders") == digest(source, "orders"), f"{label} differs"

        measure("a table", Database(self._target), "load")
        query = {"query": "TABLE orders", "name": "orders"}
        measure("a query with no key", Database(self._target), "load", selection=query)
        follower = Database(self._target)
        measure("the copy before changes", follower, "cdc", events=rows)
        source.execute("UPDATE orders SET body = repeat(md5(body), 31250)")
        measure("updates", follower, "cdc", events=rows)
        return results

    def _orders(self, rows: int) -> Database:
        database = Database(self._source)
        create_orders(database, rows)
        return database

    def _measure(self, command: Command, records: int, label: str) -> Figures:
        checkpoint: Command = [PROGRAMS / "psql", "-Xq", self._target.url(), "-c", "CHECKPOINT"]
        subprocess.run(checkpoint, check=True)
        figures = run_to_its_end(command, records)
        print(f"  {label:14} {figures.rate:9,.0f} rows/s", flush=True)
        return figures

    def _stream(
        self,
        source: Database,
        target: Database,
        mode: str,
        *,
        events: int = 0,
        selection: dict[str, str] | None = None,
    ) -> Command:
        """Nothing is tuned. Each target has one stream, which a later command goes on with."""
        stream = {
            "mode": mode,
            "from": {"connection": "source", **(selection or {"table": "orders"})},
            "into": {"connection": "target", "table": "public.orders"},
            "limits": {"number_of_events": events},
        }
        connections = {
            "source": {"type": "postgres", "url": source.url()},
            "target": {"type": "postgres", "url": target.url()},
        }
        sinkd = Daemon(self._folder / target.name)
        sinkd.configure({"connections": connections, "streams": {target.name: stream}})
        return sinkd.command("stream", "run", target.name)

    def _pgcopydb(self, source: Database, target: Database) -> Command:
        ends = ["--source", source.url(), "--target", target.url()]
        work = self._folder / unique_name("pgcopydb")
        return ["env", f"PATH={PROGRAMS}:/usr/bin", "pgcopydb", "clone", *ends, "--dir", work]


def piped_copy(source: Database, target: Database) -> Command:
    """Into a table that has its key already."""
    target.execute(ORDERS_TABLE)
    out, into = (
        shlex.join([str(PROGRAMS / "psql"), "-Xq", database.url(), "-c", f"COPY orders {way}"])
        for database, way in ((source, "TO STDOUT"), (target, "FROM STDIN"))
    )
    return ["sh", "-c", f"{out} | {into}"]


def receive_logical(source: Database, slot: str, end: str) -> Command:
    """It discards what it reads."""
    options = ["-o", "proto_version=1", "-o", "publication_names=peer"]
    until = ["--start", "--no-loop", "--endpos", end, "--fsync-interval=0", "-f", "/dev/null"]
    return [PROGRAMS / "pg_recvlogical", "-d", source.url(), "--slot", slot, *options, *until]


@contextmanager
def two_servers(folder: Path) -> Iterator[Bench]:
    with (
        temporary_postgres(settings=POSTGRES_SETTINGS) as source,
        temporary_postgres(settings=POSTGRES_SETTINGS) as target,
    ):
        print(f"Two servers of PostgreSQL {source.major_version}, with fsync off")
        yield Bench(folder, source, target)


def compare(folder: Path, size: Size, rounds: int) -> list[str]:
    changes = max(size.changes // CHANGES_A_STEP, 1) * CHANGES_A_STEP
    with two_servers(folder) as bench:
        print("Warming up")
        bench.loads(min(size.rows, WARM_UP_ROWS), 1, ["sinkd", *TARGETS])
        print("Loads")
        loads = bench.loads(size.rows, rounds, ["sinkd", *TARGETS])
        print("Changes")
        backlogs = bench.backlogs(changes, rounds)
        wide = bench.wide_rows(size.wide_rows)

    print(f"\nEach copy equals its source. Median (least to most) of {rounds} rounds.")
    print(f"\nA load of {size.rows:,} rows, with its primary key:\n")
    print_comparison(loads, "row")
    print(f"\nA backlog of {changes:,} changes: 50% inserts, 30% updates and 20% deletes:\n")
    print_comparison(backlogs, "change")
    print(f"\n{size.wide_rows:,} rows of 1 MB, once:\n")
    table = [[label, f"{it.rate:,.0f}", f"{it.peak_mib:.1f}"] for label, it in wide.items()]
    print_table([["", "rows/s", "peak MiB"], *table])

    misses = []
    for peer, target in TARGETS.items():
        ratios = targets.ratios(loads["sinkd"], loads[peer], rate)
        misses += targets.beside(WORK, peer, ratios, target)
    ratios = targets.ratios(backlogs["sinkd"], backlogs["pg_recvlogical"], rate)
    return misses + targets.beside("Changes into PostgreSQL", "pg_recvlogical", ratios)
