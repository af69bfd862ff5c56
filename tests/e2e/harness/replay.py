"""Rebuilds a table from Debezium's envelopes, and refuses a history that no table could have."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from harness.daemon import Row

__tracebackhide__ = True

# Stands for a long value that an update left alone.
UNAVAILABLE = "__debezium_unavailable_value"

Event = Mapping[str, Any]


def replay(events: Iterable[Event], key: Sequence[str], *, whole_before: bool) -> list[Row]:
    """The rows that remain. With no `key` they are a multiset.

    `whole_before` is for REPLICA IDENTITY FULL, where `before` must be the row as it stood.
    """
    table = _KeyedRows(key, whole_before) if key else _KeylessRows()
    for number, event in enumerate(events):
        try:
            _apply(table, event)
        except AssertionError as error:
            shown = {name: event.get(name) for name in ("op", "before", "after")}
            raise AssertionError(f"event {number} {error}: {shown!r:.600}") from None
    return table.rows()


def assert_same_rows(replayed: Iterable[Row], actual: Iterable[Row]) -> None:
    got, wanted = Counter(map(_text, replayed)), Counter(map(_text, actual))
    faults = {"only in the table": wanted - got, "only in the topic": got - wanted}
    report = [
        f"{rows.total()} rows {fault}: {', '.join(row[:200] for row in list(rows)[:3])}"
        for fault, rows in faults.items()
        if rows
    ]
    assert not report, "\n".join(report)


class _KeyedRows:
    def __init__(self, key: Sequence[str], whole_before: bool) -> None:
        self._key = key
        self._whole_before = whole_before
        self._rows: dict[tuple[Any, ...], Row] = {}

    def add(self, row: Row) -> None:
        assert self._key_of(row) not in self._rows, "creates a key that exists"
        self._rows[self._key_of(row)] = row

    def remove(self, before: Row) -> Row:
        row = self._rows.pop(self._key_of(before), None)
        assert row is not None, "changes a key that does not exist"
        assert not self._whole_before or before == row, f"has another `before` than {row!r:.200}"
        return row

    def clear(self) -> None:
        self._rows.clear()

    def rows(self) -> list[Row]:
        return list(self._rows.values())

    def _key_of(self, row: Row) -> tuple[Any, ...]:
        return tuple(row[column] for column in self._key)


class _KeylessRows:
    def __init__(self) -> None:
        self._rows: Counter[str] = Counter()

    def add(self, row: Row) -> None:
        self._rows[_text(row)] += 1

    def remove(self, before: Row) -> Row:
        assert self._rows[_text(before)] > 0, "changes a row that does not exist"
        self._rows[_text(before)] -= 1
        return before

    def clear(self) -> None:
        self._rows.clear()

    def rows(self) -> list[Row]:
        return list(map(json.loads, self._rows.elements()))


def _apply(table: _KeyedRows | _KeylessRows, event: Event) -> None:
    match event["op"]:
        case "r" | "c":
            table.add(event["after"])
        case "u":
            after = event["after"]
            old = table.remove(event["before"] or after)
            table.add(after | {name: old[name] for name in after if after[name] == UNAVAILABLE})
        case "d":
            table.remove(event["before"])
        case "t":
            table.clear()
        case _:
            raise AssertionError("has an unknown `op`")


def _text(row: Row) -> str:
    return json.dumps(row, sort_keys=True, ensure_ascii=False)
