"""Whether a table's metadata tells the truth about its files."""

import math
from collections.abc import Iterator
from typing import Any

import pyarrow.parquet
from pyiceberg.conversions import from_bytes
from pyiceberg.manifest import DataFile, DataFileContent
from pyiceberg.table import Table

from harness.iceberg_values import as_stored

__tracebackhide__ = True


def live_files(table: Table, content: DataFileContent | None = None) -> list[DataFile]:
    snapshot = table.current_snapshot()
    return [
        entry.data_file
        for manifest in (snapshot.manifests(table.io) if snapshot else ())
        for entry in manifest.fetch_manifest_entry(table.io)
        if content in (None, entry.data_file.content)
    ]


def referenced_files(table: Table) -> set[str]:
    """What a reader of any of its snapshots may open."""
    manifests = {
        manifest.manifest_path: manifest
        for snapshot in table.snapshots()
        for manifest in snapshot.manifests(table.io)
    }
    entries = (
        e for manifest in manifests.values() for e in manifest.fetch_manifest_entry(table.io)
    )
    lists = (snapshot.manifest_list for snapshot in table.snapshots())
    return {*lists, *manifests, *(entry.data_file.file_path for entry in entries)}


def assert_sound(table: Table) -> None:
    """Every referenced file exists, and each live one is as its manifest says."""
    assert table.format_version == 2
    missing = [path for path in referenced_files(table) if not table.io.new_input(path).exists()]
    assert not missing, f"{len(missing)} referenced files are missing, such as {missing[0]}"
    files = live_files(table)
    assert len({file.file_path for file in files}) == len(files), "a file is live twice"
    for file in files:
        assert file.content != DataFileContent.EQUALITY_DELETES, file.file_path
        _assert_described(table, file)


def _assert_described(table: Table, file: DataFile) -> None:
    with table.io.new_input(file.file_path).open() as stream:
        content = stream.read()
    rows = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content)).read(use_threads=False)
    assert (file.file_size_in_bytes, file.record_count) == (len(content), rows.num_rows), file
    if file.content == DataFileContent.POSITION_DELETES:
        positions = [(row["file_path"], row["pos"]) for row in rows.to_pylist()]
        assert positions == sorted(positions), f"{file.file_path} is not sorted"
        return
    columns = {
        int(field.metadata[b"PARQUET:field_id"]): as_stored(rows[field.name]).to_pylist()
        for field in rows.schema
    }
    faults = [*_false_statistics(table, file, columns), *_false_partitions(table, file, columns)]
    assert not faults, f"{file.file_path}: {'; '.join(faults)}"


def _false_statistics(table: Table, file: DataFile, columns: dict[int, list[Any]]) -> Iterator[str]:
    for field in table.schema().fields:
        if (values := columns.get(field.field_id)) is None:
            continue
        nulls = (file.null_value_counts or {}).get(field.field_id)
        if nulls not in (None, values.count(None)):
            yield f"{field.name} does not have {nulls} NULLs"
        ordered = [v for v in values if not (v is None or (isinstance(v, float) and math.isnan(v)))]
        for bounds, extreme in ((file.lower_bounds, min), (file.upper_bounds, max)):
            if bounds and field.field_id in bounds:
                bound = from_bytes(field.field_type, bounds[field.field_id])  # type: ignore[arg-type]
                if extreme([bound, *ordered]) != bound:
                    yield f"{field.name} has values beyond its bound {bound!r}"


def _false_partitions(table: Table, file: DataFile, columns: dict[int, list[Any]]) -> Iterator[str]:
    for place, field in enumerate(table.specs()[file.spec_id].fields):
        transform = field.transform.transform(table.schema().find_type(field.source_id))
        values = {transform(value) for value in columns[field.source_id]}
        if values - {file.partition[place]}:
            yield f"its {field.name} is {file.partition[place]!r}, and its rows' {values}"
