"""An outside client of one database: the application, and its administrator."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import psycopg
from psycopg.rows import dict_row

from harness.background import in_background
from harness.checks import eventually
from harness.daemon import Row
from harness.sink import unique_name
from testbed import PostgresServer

__tracebackhide__ = True

Connection = psycopg.Connection[Row]

PASSWORD = "pw-7c1e5b9a"


class Database:
    """A new database on `server`. Each call connects anew, so the server may have restarted."""

    def __init__(self, server: PostgresServer, name: str = "", *, options: str = "") -> None:
        self.server = server
        self.name = name or unique_name("db")
        self._administer(f"CREATE DATABASE {self.name} {options}")

    def url(self, user: str = "postgres") -> str:
        return self.server.url(self.name, user)

    def connect(self, user: str = "postgres") -> Connection:
        """Commits each statement, outside `with connection.transaction()`."""
        return psycopg.connect(
            self.url(user),
            password=PASSWORD,
            client_encoding="UTF8",
            autocommit=True,
            row_factory=dict_row,
        )

    def execute(self, *statements: str) -> None:
        """Each argument is one transaction, and may hold several statements."""
        with self.connect() as connection:
            for statement in statements:
                connection.execute(statement)

    def rows(self, query: str, *parameters: object) -> list[Row]:
        with self.connect() as connection:
            return connection.execute(query, parameters or None).fetchall()

    def column(self, query: str, *parameters: object) -> list[Any]:
        return [next(iter(row.values())) for row in self.rows(query, *parameters)]

    def value(self, query: str, *parameters: object) -> Any:
        (value,) = self.column(query, *parameters)
        return value

    def create_orders(self, name: str = "orders", *, rows: int = 3) -> None:
        """A small table, whose ids count from 1. `name` is as in SQL."""
        self.execute(
            f"CREATE TABLE {name} (id int PRIMARY KEY, item text, n int DEFAULT 0);"
            f"INSERT INTO {name} SELECT i, 'item ' || i FROM generate_series(1, {rows}) i"
        )

    def create_role(self, attributes: str = "LOGIN REPLICATION") -> str:
        """Returns its name. Its password is PASSWORD."""
        name = unique_name("role")
        self.execute(f"CREATE ROLE {name} {attributes} PASSWORD '{PASSWORD}'")
        return name

    def slots(self) -> dict[str, Row]:
        """This database's rows of pg_replication_slots, by name."""
        found = self.rows("SELECT * FROM pg_replication_slots WHERE database = current_database()")
        return {row["slot_name"]: row for row in found}

    def wait_until_free(self, slot: str) -> None:
        """The server notices a moment late that a slot's reader has gone."""
        eventually(lambda: not self.slots()[slot]["active"], f"{slot} to be free")

    def publications(self) -> list[str]:
        return self.column("SELECT pubname FROM pg_publication ORDER BY 1")

    def published_tables(self, publication: str) -> list[str]:
        query = "SELECT tablename FROM pg_publication_tables WHERE pubname = %s ORDER BY 1"
        return self.column(query, publication)

    def writing(
        self, step: Callable[[Connection], object], *, every: float
    ) -> AbstractContextManager[None]:
        """Repeats `step` in the background, as an application that rides out a server's crash."""

        def write(done: threading.Event) -> None:
            while not done.wait(every):
                try:
                    with self.connect() as connection:
                        while not done.wait(every):
                            step(connection)
                except psycopg.Rollback:
                    pass  # It leaves its block only if the connection was lost just then.
                except psycopg.OperationalError as error:
                    if not _is_lost_connection(error):
                        raise

        return in_background(write)

    def drop(self) -> None:
        """Its slots go with it."""

        def dropped() -> bool:
            try:
                self._administer(f"DROP DATABASE IF EXISTS {self.name} WITH (FORCE)")
            except psycopg.errors.ObjectInUse as error:  # A slot's reader has only just gone.
                raise AssertionError(error) from error
            return True

        eventually(dropped, f"{self.name} to be dropped")

    def _administer(self, statement: str) -> None:
        with psycopg.connect(self.server.url(), autocommit=True) as connection:
            connection.execute(statement)


def _is_lost_connection(error: psycopg.OperationalError) -> bool:
    return error.sqlstate is None or error.sqlstate.startswith(("08", "57P"))
