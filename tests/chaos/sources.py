"""The applications: one writes a log, and the other the tables of a database."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from harness import Database, LogFile
from harness.daemon import Row
from harness.mysql import Schema, Session
from harness.postgres import Connection

COLUMNS = ("id", "n", "note")
# A table with no key shows a row that was applied twice, which an upsert would hide.
KEYLESS = "ledger"

_LINES_A_SECOND = 20
_TRANSACTION_EVERY_S = 0.1
_FIRST_ROWS = 2000
_BULK_ROWS = 200


class Log:
    def __init__(self, folder: Path) -> None:
        self.file = LogFile(folder / "logs" / "app.log")
        self.file.write(_FIRST_ROWS)

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self.file.writing(_LINES_A_SECOND), self.file.rotating("create", every=20):
            yield


class Shop:
    """Each update adds one to a row's `n`, so that a changelog shows a gap or a repeat."""

    def __init__(self, database: Database | Schema, seed: int) -> None:
        self.database = database
        self.tables: list[str] = []
        self._random = random.Random(seed)
        self._ids = count()
        self._create(KEYLESS, "")
        self.add_table()

    def add_table(self) -> None:
        """Jobs that are running must copy it while it changes."""
        self._create(f"orders{len(self.tables)}", "PRIMARY KEY")

    def rows(self, table: str) -> list[Row]:
        return self.database.rows(f"SELECT * FROM {table}")

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self.database.writing(self._transact, every=_TRANSACTION_EVERY_S):
            yield

    def _create(self, table: str, key: str) -> None:
        """Under a name that no job matches, until it is full."""
        statements = [f"CREATE TABLE new_table (id int {key}, n int, note varchar(200))"]
        if isinstance(self.database, Database):
            statements.append("ALTER TABLE new_table REPLICA IDENTITY FULL")
        statements.append(self._insert("new_table", _FIRST_ROWS))
        self.database.execute(*statements, f"ALTER TABLE new_table RENAME TO {table}")
        self.tables.append(table)

    def _transact(self, session: Connection | Session) -> None:
        """A few changes. One transaction in ten is rolled back."""
        changes = [self._change() for _ in range(self._random.randint(1, 4))]
        for statement in ("BEGIN", *changes, "ROLLBACK" if self._chance(0.1) else "COMMIT"):
            session.execute(statement)

    def _change(self) -> str:
        table = self._random.choice([KEYLESS, self.tables[-1], self._random.choice(self.tables)])
        new = next(self._ids)
        # Most ids belong to another table, or are gone.
        some = f"id BETWEEN {(first := self._random.randrange(new))} AND {first + 3}"
        if self._chance(0.4):
            return self._insert(table, _BULK_ROWS if self._chance(0.005) else 1)
        if self._chance(0.3) or table == KEYLESS:
            return f"DELETE FROM {table} WHERE {some}"
        if self._chance(0.2):
            return f"UPDATE {table} SET id = {new} WHERE id = {first}"
        return f"UPDATE {table} SET n = n + 1 WHERE {some}"

    def _insert(self, table: str, rows: int) -> str:
        ids = [next(self._ids) for _ in range(rows)]
        twins = 2 if table == KEYLESS and rows == 1 else 1
        values = (f"({id}, 0, 'note {id:x>60}')" for id in ids * twins)
        return f"INSERT INTO {table} VALUES {', '.join(values)}"

    def _chance(self, share: float) -> bool:
        return self._random.random() < share
