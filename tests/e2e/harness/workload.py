"""An application that changes a table at random."""

import random
from typing import NamedTuple

import psycopg

from harness.postgres import Connection, Database


class Shape(NamedTuple):
    """A table's first columns, their values in SQL for the number `i`, and what they need."""

    columns: str
    values: str
    key: str
    types: str = ""


# Keys are scattered, and the collation puts `a` before `B`, unlike the order of bytes.
_WORD = "(ARRAY['a', 'B', 'é', 'Z', '_z', 'ß'])[i % 6 + 1]"
_ODD = r"(ARRAY['it''s', 'A\b', 'N', '', 'NULL', E'é,\t\n', 'z'])[i / 3 % 7 + 1]"
_COLLATED = "text COLLATE english"
_ENGLISH = "SELECT min(collname) FROM pg_collation WHERE collname IN ('en-x-icu', 'en_US')"

SHAPES = {
    "integer": Shape("k int", "i * 7919 % 1000003 - 500000", "k"),
    "text": Shape(f"k {_COLLATED}", f"{_WORD} || md5(i::text)", "k"),
    "composite": Shape(f"k {_COLLATED}, j int", f"{_WORD}, i * 7919 % 1000003", "k, j"),
    "uuid": Shape("k uuid", "md5(i::text)::uuid", "k"),
    "unusual": Shape(
        "k size, c char(4), w citext",
        f"(enum_range(NULL::size))[i % 3 + 1], {_WORD}, {_ODD} || md5(i::text)",
        "k, c, w",
        "CREATE TYPE size AS ENUM ('small', 'medium', 'large'); CREATE EXTENSION citext",
    ),
    "keyless": Shape("k int, t text, b bool", f"i / 3, nullif({_ODD}, 'N'), i % 6 < 3", ""),
}


class Workload:
    """Creates the table, under REPLICA IDENTITY FULL unless `full` is false.

    Rows are `width` bytes wide, so that a few thousand of them take many commits.
    """

    def __init__(
        self,
        database: Database,
        table: str,
        shape: Shape,
        *,
        rows: int,
        width: int = 1000,
        full: bool = True,
        seed: int = 1,
    ) -> None:
        self.table = table
        self._shape = shape
        self._width = width
        self._random = random.Random(seed)
        self._last_number = rows
        key = f", PRIMARY KEY ({shape.key})" if shape.key else ""
        database.execute(
            f'CREATE COLLATION IF NOT EXISTS english FROM "{database.value(_ENGLISH)}"',
            shape.types,
            f"CREATE TABLE {table} ({shape.columns}, tag int, n int, filler text{key})",
            f"ALTER TABLE {table} REPLICA IDENTITY {'FULL' if full else 'DEFAULT'}",
            f"CREATE INDEX ON {table} (tag)",
            self._insert(1, rows),
        )

    def step(self, connection: Connection) -> None:
        """One transaction of a few changes. One in ten is rolled back."""
        changes = (self._add, self._update, self._update, self._move, self._delete)
        with connection.transaction():
            for change in self._random.choices(changes, k=self._random.randint(1, 4)):
                connection.execute(change())
            if self._random.random() < 0.1:
                raise psycopg.Rollback

    def _insert(self, first: int, last: int) -> str:
        return (
            f"INSERT INTO {self.table} SELECT {self._shape.values}, i / 3, 0, "
            f"repeat('x', {self._width}) FROM generate_series({first}, {last}) i"
        )

    def _new_number(self) -> int:
        self._last_number += 1
        return self._last_number

    def _one_row(self) -> str:
        """Three rows share a tag; without a key they are equal, and this picks one of them."""
        tag = self._random.randrange(self._last_number // 3)
        return f"ctid = (SELECT ctid FROM {self.table} WHERE tag = {tag} LIMIT 1)"

    def _add(self) -> str:
        number = self._new_number()
        return self._insert(number, number)

    def _update(self) -> str:
        return f"UPDATE {self.table} SET n = n + 1 WHERE {self._one_row()}"

    def _move(self) -> str:
        new_key = f"SELECT {self._shape.values} FROM (VALUES ({self._new_number()})) new (i)"
        columns = ", ".join(column.split()[0] for column in self._shape.columns.split(", "))
        return f"UPDATE {self.table} SET ({columns}) = ({new_key}) WHERE {self._one_row()}"

    def _delete(self) -> str:
        return f"DELETE FROM {self.table} WHERE {self._one_row()}"
