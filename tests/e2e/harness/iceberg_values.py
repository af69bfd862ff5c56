"""The values of an Iceberg table, in one form whichever reader gave them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import pyarrow
from pyiceberg import types
from pyiceberg.schema import Schema

from harness.daemon import Row

__tracebackhide__ = True

_EPOCH = datetime(1970, 1, 1)


def from_java(rows: Iterable[Row], schema: Schema) -> list[Row]:
    """Scans.java says how they are written."""
    return [{f.name: _value(row[f.name], f.field_type) for f in schema.fields} for row in rows]


def from_arrow(table: pyarrow.Table, schema: Schema) -> list[Row]:
    columns = {name: as_stored(table[name]) for name in table.column_names}
    return from_java(pyarrow.table(columns).to_pylist(), schema)


def as_stored(column: pyarrow.ChunkedArray) -> pyarrow.ChunkedArray:
    """With dates and timestamps as Iceberg's numbers, since Python's end with the year 9999."""
    return column.cast(_stored_type(column.type))


def _stored_type(kind: pyarrow.DataType) -> pyarrow.DataType:
    if pyarrow.types.is_list(kind) or pyarrow.types.is_large_list(kind):
        return pyarrow.large_list(_stored_type(kind.value_type))
    if pyarrow.types.is_date32(kind):
        return pyarrow.int32()
    return pyarrow.int64() if pyarrow.types.is_timestamp(kind) else kind


def _value(plain: Any, kind: types.IcebergType) -> Any:
    """A date that Python cannot hold stays a number."""
    with suppress(OverflowError):
        match kind:
            case _ if plain is None:
                return None
            case types.ListType():
                return [_value(item, kind.element_type) for item in plain]
            case types.FloatType() | types.DoubleType():
                return float(plain)
            case types.DecimalType():
                return Decimal(plain)
            case types.BinaryType() if isinstance(plain, str):
                return bytes.fromhex(plain)
            case types.DateType():
                return _EPOCH.date() + timedelta(days=plain)
            case types.TimestampType():
                return _EPOCH + timedelta(microseconds=plain)
            case types.TimestamptzType():
                return _EPOCH.replace(tzinfo=UTC) + timedelta(microseconds=plain)
    return plain


def as_literal(value: object) -> object:
    """As a filter of the REST protocol has it."""
    match value:
        case date():
            return value.isoformat()
        case bytes():
            return value.hex()
        case Decimal():
            return f"{value:f}"
    return value


def _comparable(value: object) -> object:
    """NaN equals itself, the two zeros differ, and a UUID is its text."""
    match value:
        case list():
            return tuple(map(_comparable, value))
        case float():
            return repr(value)
        case UUID():
            return str(value)
    return value


def assert_same_rows(rows_by_reader: Mapping[str, Iterable[Row]]) -> None:
    """The two have the same rows, as often, in any order."""
    (first, ours), (second, theirs) = (
        (reader, Counter(tuple((k, _comparable(row[k])) for k in sorted(row)) for row in rows))
        for reader, rows in rows_by_reader.items()
    )
    report = [
        f"{rows.total()} rows only in {reader}: "
        + ", ".join(f"{dict(row)!r:.300}" for row in list(rows)[:3])
        for reader, rows in ((first, ours - theirs), (second, theirs - ours))
        if rows
    ]
    assert not report, "\n".join(report)
