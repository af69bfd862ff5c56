"""An outside reader of a directory that sinkd writes files into."""

import csv
import json
from pathlib import Path

import pyarrow.parquet

from harness.daemon import Row

FORMATS = ("jsonl", "csv", "parquet")

csv.field_size_limit(1 << 30)


def visible_files(folder: Path) -> list[Path]:
    """In and below the folder, in the order of their names."""
    found = (path for path in folder.rglob("*") if ".sinkd" not in path.parts)
    return sorted(path for path in found if path.is_file())


def staged_files(directory: Path) -> list[Path]:
    return list(directory.glob(".sinkd/*/*/staged-*"))


def rows_of(path: Path) -> list[Row]:
    if path.suffix == ".parquet":
        return list(pyarrow.parquet.ParquetFile(path).read().to_pylist())
    with path.open(newline="", encoding="utf-8") as file:
        if path.suffix == ".csv":
            return list(csv.DictReader(file, strict=True))
        assert path.suffix == ".jsonl", path
        return [json.loads(line) for line in file]


def rows_in(folder: Path) -> list[Row]:
    return [row for path in visible_files(folder) for row in rows_of(path)]
