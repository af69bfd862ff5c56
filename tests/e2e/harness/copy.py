"""A job from one database into another."""

import subprocess
from typing import Any

from harness.daemon import Daemon, Row
from harness.job import Job, section_with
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


class Copy(Job):
    def __init__(self, daemon: Daemon, source: Database, target: Database) -> None:
        super().__init__(daemon, unique_name("copy"))
        self.source = source
        self.target = target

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
            **keys,
        }
        connections = {
            "source": {"type": "postgres", "url": self.source.url()},
            "target": {"type": "postgres", "url": self.target.url(user), "password": PASSWORD},
        }
        self.daemon.configure({"connections": connections, **section_with(self.name, job, mode)})

    def follow(self, mode: str = "sink", tables: Any = "public.*", **keys: Any) -> None:
        self.configure(mode, tables, **keys)
        self._follow(mode)

    def stream(self, command: str, *options: str) -> None:
        self.command("stream", command, *options)

    def change(self, *statements: str) -> None:
        """Returns once the target has these transactions."""
        self.source.execute(*statements)
        self.catch_up()

    def change_at_once(self, *statements: str) -> None:
        """Like `change`, but as a backlog, so that one batch holds them all."""
        self.command("pause")
        self.source.execute(*statements)
        self.command("resume")
        self.catch_up()

    def assert_equal(self, *tables: str) -> None:
        """These tables, or all, have the same rows on both sides."""
        for table in tables or self.source.column(_TABLES):
            assert contents(self.target, table) == contents(self.source, table), table

    def assert_same_schema(self) -> None:
        assert schema_of(self.target) == schema_of(self.source)
