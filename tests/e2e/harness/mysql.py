"""An outside client of one MySQL database, and jobs that read or write it."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any

import pymysql
from pymysql.cursors import DictCursor

from harness.background import in_background
from harness.daemon import Daemon, Row
from harness.job import Job, section_with
from harness.kafka import Kafka
from harness.postgres import PASSWORD, Database
from harness.replay import Event, assert_same_rows, replay
from harness.sink import QUICK, Keys, unique_name
from testbed import MysqlServer
from testbed.process import HOST

__tracebackhide__ = True

# A lost connection, a server that is away or going, a deadlock, and a lock's time-out.
_PASSING = {2003, 2006, 2013, 1053, 1213, 1205}
_OWN_DATABASES = {"information_schema", "mysql", "performance_schema", "sys"}


class Session:
    """One connection, in UTC. It commits each statement, outside BEGIN."""

    def __init__(self, server: MysqlServer, database: str | None) -> None:
        self._connection = pymysql.connect(
            host=HOST,
            port=server.port,
            user="root",
            database=database,
            autocommit=True,
            ssl_disabled=True,
            cursorclass=DictCursor,
            init_command="SET time_zone = '+00:00'",
        )

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(pymysql.Error):
            self._connection.close()

    def rows(self, query: str, *parameters: object) -> list[Row]:
        with self._connection.cursor() as cursor:
            cursor.execute(query, parameters or None)
            return list(cursor.fetchall())

    def execute(self, *statements: str) -> None:
        for statement in statements:
            self.rows(statement)


class Schema:
    """A new database on `server`. Each call connects anew, so the server may have restarted."""

    def __init__(self, server: MysqlServer, name: str = "") -> None:
        self.server = server
        self.name = name or unique_name("db")
        with Session(server, None) as session:
            session.execute(f"CREATE DATABASE IF NOT EXISTS {self.name}")

    def url(self, user: str = "root") -> str:
        return f"mysql://{user}@{HOST}:{self.server.port}/{self.name}"

    def connect(self) -> Session:
        return Session(self.server, self.name)

    def execute(self, *statements: str) -> None:
        """On one connection."""
        with self.connect() as session:
            session.execute(*statements)

    def rows(self, query: str, *parameters: object) -> list[Row]:
        with self.connect() as session:
            return session.rows(query, *parameters)

    def column(self, query: str, *parameters: object) -> list[Any]:
        return [next(iter(row.values())) for row in self.rows(query, *parameters)]

    def value(self, query: str, *parameters: object) -> Any:
        (value,) = self.column(query, *parameters)
        return value

    def create_orders(self, name: str = "orders", *, rows: int = 3, options: str = "") -> None:
        """A small table, whose ids count from 1."""
        self.execute(
            f"CREATE TABLE {name} (id int PRIMARY KEY, item text, n int DEFAULT 0) {options}",
            f"INSERT INTO {name} SELECT i, concat('item ', i), 0 FROM {series(rows)}",
        )

    def create_user(self, *grants: str) -> str:
        """Returns its name. Its password is PASSWORD."""
        name = unique_name("user")
        self.execute(
            f"CREATE USER {name} IDENTIFIED BY '{PASSWORD}'",
            *(f"GRANT {grant} TO {name}" for grant in grants),
        )
        return name

    def writing(
        self, step: Callable[[Session], object], *, every: float
    ) -> AbstractContextManager[None]:
        """Repeats `step` in the background, as an application that rides out a server's crash."""

        def write(done: threading.Event) -> None:
            while not done.wait(every):
                try:
                    with self.connect() as session:
                        while not done.wait(every):
                            step(session)
                except pymysql.OperationalError as error:
                    if error.args[0] not in _PASSING:
                        raise

        return in_background(write)


def drop_every_database(server: MysqlServer) -> None:
    """But the server's own. A prepared XA transaction outlasts its client, and would block that."""
    with Session(server, None) as session:
        for prepared in session.rows("XA RECOVER"):
            session.rows("XA ROLLBACK %s", prepared["data"])
        session.execute("SET foreign_key_checks = 0")
        for name in {row["Database"] for row in session.rows("SHOW DATABASES")} - _OWN_DATABASES:
            session.execute(f"DROP DATABASE `{name}`")


def series(count: int) -> str:
    """SQL for a table whose column `i` counts from 1."""
    digits = " UNION ALL ".join(f"SELECT {digit} d" for digit in range(10))
    places = range(len(str(max(count - 1, 0))))
    number = " + ".join(f"t{place}.d * {10**place}" for place in places)
    tables = ", ".join(f"({digits}) t{place}" for place in places)
    return f"(SELECT 1 + {number} i FROM {tables} WHERE {number} < {count}) series"


class _Job(Job):
    def __init__(self, daemon: Daemon) -> None:
        super().__init__(daemon, unique_name("job"))

    def _configure(self, mode: str, job: Keys, connections: Keys) -> None:
        section = section_with(self.name, {**QUICK, **job}, mode)
        self.daemon.configure({"node": "node-1", "connections": connections, **section})


class MysqlSink(_Job):
    """Reads the table `orders`, unless told otherwise, and writes Debezium's JSON to one topic."""

    def __init__(self, daemon: Daemon, schema: Schema, kafka: Kafka) -> None:
        super().__init__(daemon)
        self.schema = schema
        self.kafka = kafka

    def configure(
        self,
        mode: str = "sink",
        *,
        source: Keys | None = None,
        connection: Keys | None = None,
        **keys: Any,
    ) -> None:
        """`source` adds to `from`, `connection` to MySQL's, and `keys` to the job."""
        source = source or {}
        selection = {} if {"tables", "query"} & source.keys() else {"table": "orders"}
        ends = {
            "from": {"connection": "mysql", **selection, **source},
            "into": {"connection": "kafka", "topic": self.name},
        }
        kafka = {"brokers": [self.kafka.address], "progress_topic": f"{self.name}_progress"}
        connections = {
            "mysql": {"type": "mysql", "url": self.schema.url(), **(connection or {})},
            "kafka": {"type": "kafka", **kafka},
        }
        self._configure(mode, ends | keys, connections)

    def start(self, **keys: Any) -> None:
        """Starts the daemon, and returns once the sink has caught up."""
        self.configure(**keys)
        self.daemon.start()
        self.catch_up()

    def events(self) -> list[Event]:
        """The envelopes, without the tombstones."""
        return [record.json() for record in self.kafka.read(self.name) if record.value is not None]

    def after(self, *statements: str) -> list[Event]:
        """The events that these statements give."""
        before = len(self.events())
        self.schema.execute(*statements)
        self.catch_up()
        return self.events()[before:]

    def assert_mirrors(
        self, table: str = "orders", key: Sequence[str] = ("id",), skip: int = 0
    ) -> None:
        """Once it has caught up, a strict replay equals the table, of integers and texts."""
        self.catch_up()
        events = [event for event in self.events()[skip:] if event["source"]["table"] == table]
        rows = self.schema.rows(f"SELECT * FROM `{table}`")
        assert_same_rows(replay(events, key, whole_before=True), rows)


class Move(_Job):
    """All the tables of one database into another, where either or both are MySQL's."""

    def __init__(
        self, daemon: Daemon, source: Schema | Database, target: Schema | Database
    ) -> None:
        super().__init__(daemon)
        self.source = source
        self.target = target

    def configure(
        self,
        mode: str = "sink",
        *,
        source: Keys | None = None,
        into: Keys | None = None,
        user: str = "",
        **keys: Any,
    ) -> None:
        """`source` adds to `from`, `into` and `keys` to the job, and `user` writes into MySQL."""
        selection = {} if "query" in (source or {}) else {"tables": "*"}
        ends = {
            "from": {"connection": "source", **selection, **(source or {})},
            "into": {"connection": "target", "table": "{table}", **(into or {})},
        }
        connections = {
            name: {"type": "mysql" if isinstance(end, Schema) else "postgres", "url": end.url()}
            for name, end in (("source", self.source), ("target", self.target))
        }
        if user:
            connections["target"] |= {"url": self.target.url(user), "password": PASSWORD}
        self._configure(mode, ends | keys, connections)

    def follow(self, mode: str = "sink", **keys: Any) -> None:
        self.configure(mode, **keys)
        self._follow(mode)

    def change(self, *statements: str) -> None:
        """Returns once the target has them."""
        self.source.execute(*statements)
        self.catch_up()

    def assert_equal(self, *tables: str) -> None:
        """As each side's Python client gives their values."""
        for table in tables or ("orders",):
            ours, theirs = (
                sorted(repr(sorted(row.items())) for row in end.rows(f"SELECT * FROM {table}"))
                for end in (self.target, self.source)
            )
            assert ours == theirs
