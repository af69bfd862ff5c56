"""A job from one database into another."""

import subprocess
from typing import Any

from harness.daemon import Daemon, Row, hints
from harness.load import run_stream
from harness.postgres import PASSWORD, Database
from harness.sink import unique_name
from testbed.postgres import PROGRAMS

__tracebackhide__ = True

_TABLES = """
SELECT c.oid::regclass::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p') AND nspname !~ '^(pg_|information)' AND relname <> '_sinkd_progress'
"""


def contents(database: Database, table: str) -> list[str]:
    """Every row as text, in one order."""
    return sorted(database.column(f"SELECT (whole.*)::text FROM {table} whole"))


def schema_of(database: Database) -> list[str]:
    """The lines of pg_dump, without what the job needs for itself."""
    options = ["--schema-only", "--no-publications", "--exclude-table=*._sinkd_progress"]
    dump = subprocess.check_output([PROGRAMS / "pg_dump", *options, database.url()], text=True)
    return [line for line in dump.splitlines() if line and not line.startswith(("--", "\\"))]


class Copy:
    """A stream retries for an hour, so a failure is one that came at once."""

    def __init__(self, daemon: Daemon, source: Database, target: Database) -> None:
        self.daemon = daemon
        self.source = source
        self.target = target
        self.name = unique_name("copy")

    def configure(
        self,
        mode: str = "sink",
        tables: Any = "public.*",
        *,
        source: Row | None = None,
        into: Row | None = None,
        user: str = "postgres",
        **keys: Any,
    ) -> None:
        """`source` stands in for `tables`, `into` and `keys` add to the job, and `user` writes."""
        job = {
            "from": source or {"connection": "source", "tables": tables},
            "into": {"connection": "target", **(into or {})},
            "retry": {"initial": "50ms", "max": "200ms"},
            **({} if mode == "sink" else {"mode": mode, "retry_for": "1h"}),
            **keys,
        }
        connections = {
            "source": {"type": "postgres", "url": self.source.url()},
            "target": {"type": "postgres", "url": self.target.url(user), "password": PASSWORD},
        }
        kind = "sinks" if mode == "sink" else "streams"
        self.daemon.configure({"connections": connections, kind: {self.name: job}})

    def follow(self, mode: str = "sink", tables: Any = "public.*", **keys: Any) -> None:
        """Starts the daemon and the job, and returns once it has caught up."""
        self.configure(mode, tables, **keys)
        self.daemon.start()
        if mode != "sink":
            self.stream("start")
        self.catch_up()

    def stream(self, command: str, *options: str) -> None:
        self.daemon.run("stream", command, self.name, *options)

    def catch_up(self) -> None:
        self.daemon.catch_up(self.name)

    def change(self, *statements: str) -> None:
        """Returns once the target has these transactions."""
        self.source.execute(*statements)
        self.catch_up()

    def change_at_once(self, *statements: str) -> None:
        """Like `change`, but as a backlog, so that one batch holds them all."""
        self.daemon.run("pause", self.name)
        self.source.execute(*statements)
        self.daemon.run("resume", self.name)
        self.catch_up()

    def load(self, *options: str) -> None:
        status = run_stream(self.daemon, self.name, *options)
        assert status["state"] == "FINISHED", status

    def failure(self, *options: str) -> str:
        """Runs the stream until it fails, and returns the error with its hints."""
        status = run_stream(self.daemon, self.name, *options)
        assert status["state"] == "FAILED", status
        return f"{status['error']} {hints(status)}"

    def stall(self, error: str) -> str:
        status = self.daemon.wait_for(self.name, "stalled", error=error)
        return f"{status['error']} {hints(status)}"

    def check(self, status: int = 0) -> str:
        done = self.daemon.run("check", status=status)
        return done.stdout + done.stderr

    def assert_equal(self, *tables: str) -> None:
        """These tables, or all, have the same rows on both sides."""
        for table in tables or self.source.column(_TABLES):
            assert contents(self.target, table) == contents(self.source, table), table

    def assert_same_schema(self) -> None:
        assert schema_of(self.target) == schema_of(self.source)
