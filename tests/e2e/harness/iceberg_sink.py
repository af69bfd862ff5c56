"""Sinks into an Iceberg table: one from a log, and one from a database."""

from typing import Any

from harness.checks import assert_exactly_once, eventually
from harness.daemon import Daemon, Row, error_and_hints, hints
from harness.iceberg import Lake
from harness.iceberg_values import assert_same_rows
from harness.job import Job, as_streams, run_stream
from harness.logs import LogFile
from harness.postgres import Database
from harness.prometheus import scrape
from harness.sink import QUICK, Keys, unique_name

__tracebackhide__ = True

# An idle sink then probes, and so notices and maintains, every second.
WATCHFUL: Keys = {"stall_after": "3s"}
# A table that has been quiet for two intervals has its files merged, which a slow test would meet.
# Commits then come with `catch_up`.
NEVER_QUIET: Keys = {"commit_interval": "1h"}


class IcebergSink(Job):
    """Writes to `table`, unless told otherwise."""

    def __init__(self, daemon: Daemon, lake: Lake, table: str) -> None:
        super().__init__(daemon, unique_name("sink"))
        self.lake = lake
        self.table = lake.table(table)
        self._source: Keys = {}
        self._connections: Keys = {}

    def config(
        self,
        *,
        source: Keys | None = None,
        into: Keys | None = None,
        connection: Keys | None = None,
        **keys: Any,
    ) -> dict[str, Any]:
        """`source` stands in for `from`. The others add to `into`, the lake's entry and the job."""
        job = {
            "from": source or self._source,
            "into": {"connection": "lake", "table": self.table.name, **(into or {})},
            **QUICK,
            **keys,
        }
        connections = {"lake": {**self.lake.connection, **(connection or {})}, **self._connections}
        return {"node": "node-1", "connections": connections, "sinks": {self.name: job}}

    def launch(self, **keys: Any) -> None:
        """Starts the daemon with `config(**keys)`."""
        self.daemon.start(self.config(**keys))

    def start(self, **keys: Any) -> None:
        self.launch(**keys)
        self.catch_up()

    def run_as_load(self, *options: str, **keys: Any) -> Row:
        """With no daemon. Returns the status that it ends with."""
        self.daemon.configure(as_streams(self.config(**keys), "load"))
        return run_stream(self.daemon, self.name, *options)

    def stall(self, error: str = "") -> str:
        """Waits for a stall that Iceberg causes and that has a hint. Returns error and hints."""
        status = self.daemon.wait_for(self.name, "stalled", error=error)
        assert status["error"].startswith("iceberg: ") and hints(status), status
        return error_and_hints(status)

    def assert_stays_stalled(self, cause: str) -> None:
        """A new daemon tries afresh, and comes to the same end."""
        self.daemon.stop()
        self.daemon.start()
        assert "reset" in self.stall(cause)

    def maintenance(self, counter: str, step: str) -> float:
        """`counter` is runs, files or failures."""
        parts = f"sinkd_sink_maintenance_{counter}_total{{", f'"{self.name}"', f'step="{step}"'
        samples = scrape(self.daemon).items()
        return sum(value for series, value in samples if all(part in series for part in parts))

    def wait_for_maintenance(self, step: str) -> None:
        eventually(lambda: self.maintenance("runs", step), f"the maintenance step {step}")
        assert self.maintenance("failures", step) == 0


class LogToIceberg(IcebergSink):
    def __init__(self, daemon: Daemon, lake: Lake, log: LogFile) -> None:
        super().__init__(daemon, lake, "app")
        self.log = log
        self._source = {"files": str(log.path)}

    def commit(self, lines: int = 3, *, times: int = 1) -> None:
        for _ in range(times):
            self.log.write(lines)
            self.catch_up()

    def assert_delivered(self) -> None:
        self.catch_up()
        self.assert_table_is_the_log()

    def assert_table_is_the_log(self) -> None:
        assert_exactly_once(sorted(self.table.column("message")), sorted(self.log.lines))
        self.table.assert_sound()


class TablesToIceberg(IcebergSink):
    """Reads the table `orders`, unless told otherwise."""

    def __init__(self, daemon: Daemon, lake: Lake, database: Database) -> None:
        super().__init__(daemon, lake, "orders")
        self.database = database
        self._source = {"connection": "db", "table": "orders"}
        self._connections = {"db": {"type": "postgres", "url": database.url()}}

    def create(self, columns: str, rows: str = "", *, name: str = "orders") -> None:
        """A source table whose changes are whole rows. `rows` is a query, or VALUES."""
        self.database.execute(
            f"CREATE TABLE {name} ({columns}); ALTER TABLE {name} REPLICA IDENTITY FULL;"
            + (f"INSERT INTO {name} {rows}" if rows else "")
        )

    def create_orders(self, rows: int = 10, *, name: str = "orders") -> None:
        values = f"SELECT i, 'item ' || i FROM generate_series(1, {rows}) i"
        self.create("id int PRIMARY KEY, item text, n int DEFAULT 0", values, name=name)

    def every_table(self, **into: Any) -> dict[str, Any]:
        """Keys for `config`: each table goes into one of its name."""
        return {
            "source": {"connection": "db", "tables": ["public.*"]},
            "into": {"table": self.lake.namespace + ".{table}", **into},
        }

    def commit(self, *transactions: str) -> None:
        self.database.execute(*transactions)
        self.catch_up()

    def assert_mirrors(self, *names: str) -> None:
        self.catch_up()
        self.assert_tables_are_equal(*names)

    def assert_tables_are_equal(self, *names: str) -> None:
        for name in names or ("orders",):
            table = self.lake.table(name)
            source = self.database.rows(f"TABLE {name}")
            assert_same_rows({"Iceberg": table.rows(), "PostgreSQL": source})
            table.assert_sound()
