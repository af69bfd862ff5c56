"""Each kind of destination: a job's keys for it, and how an outside client reads it."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from chaos.sources import COLUMNS, KEYLESS
from harness import Database, Kafka, replay
from harness.daemon import Row
from harness.files import rows_in
from harness.iceberg import Lake, LakeTable
from harness.mysql import Schema
from harness.sink import Keys


class Destination(ABC):
    """A job's tables are named `JOB_TABLE` in it, and that of a log `JOB_lines`."""

    @abstractmethod
    def keys(self, job: str, table: str) -> Keys:
        """`table` is `{table}` or `lines`."""

    @abstractmethod
    def rows(self, job: str, table: str) -> list[Row]: ...

    def lines(self, job: str) -> list[str]:
        """In their order, where it keeps one."""
        return sorted(row["message"] for row in self.rows(job, "lines"))


class Topics(Destination):
    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka

    def keys(self, job: str, table: str) -> Keys:
        into = {"connection": "kafka", "topic": f"{job}_{table}", "partitions": 2}
        return {"into": into, "commit_interval": "300ms"}

    def rows(self, job: str, table: str) -> list[Row]:
        events = (it.json() for it in self._kafka.read(f"{job}_{table}") if it.value is not None)
        return replay(events, () if table == KEYLESS else ("id",), whole_before=True)

    def lines(self, job: str) -> list[str]:
        return [record.json()["message"] for record in self._kafka.read(f"{job}_lines")]


class Tables(Destination):
    def __init__(self, connection: str, database: Database | Schema) -> None:
        self._connection = connection
        self._database = database

    def keys(self, job: str, table: str) -> Keys:
        into = {"connection": self._connection, "table": f"{job}_{table}"}
        return {"into": into, "commit_interval": "300ms"}

    def rows(self, job: str, table: str) -> list[Row]:
        return self._database.rows(f"SELECT * FROM {job}_{table}")


class LakeTables(Destination):
    def __init__(self, connection: str, lake: Lake) -> None:
        self._connection = connection
        self._lake = lake

    def keys(self, job: str, table: str) -> Keys:
        into = {"connection": self._connection, "table": f"copies.{job}_{table}"}
        return {"into": into | {"maintenance": {"keep_snapshots": 10}}, "commit_interval": "2s"}

    def rows(self, job: str, table: str) -> list[Row]:
        found = LakeTable(self._lake, f"copies.{job}_{table}")
        found.assert_sound()
        return found.rows()


class Files(Destination):
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keys(self, job: str, table: str) -> Keys:
        file_format = {"postgres": "parquet", "mysql": "csv"}.get(job.split("_")[0], "jsonl")
        into = {"directory": str(self._folder / job)}
        return {"into": into, "format": file_format, "commit_interval": "1s"}

    def rows(self, job: str, table: str) -> list[Row]:
        return _replay_changelog(rows_in(self._folder / job / table))

    def lines(self, job: str) -> list[str]:
        return [row["message"] for row in rows_in(self._folder / job)]


def _replay_changelog(changes: Iterable[Row]) -> list[Row]:
    """An update must follow the row as it was one update earlier."""
    rows: Counter[tuple[int, int, str]] = Counter()
    for change in changes:
        id, n, note, op = int(change["id"]), int(change["n"]), change["note"], change["_op"]
        if op in "ud":
            before = id, n - (op == "u"), note
            assert rows[before] > 0, f"no row is as {change} expects"
            rows[before] -= 1
        if op != "d":
            rows[id, n, note] += 1
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows.elements()]
