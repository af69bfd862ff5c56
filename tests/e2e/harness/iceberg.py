"""An Iceberg catalog as outsiders see it: through pyiceberg, and through Apache's Java library."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import pytest
from pyiceberg import expressions
from pyiceberg.catalog import Catalog
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import NoSuchTableError
from pyiceberg.manifest import DataFile, DataFileContent
from pyiceberg.schema import Schema
from pyiceberg.table import Table

from harness.daemon import Row
from harness.iceberg_files import assert_sound, live_files
from harness.iceberg_values import as_literal, assert_same_rows, from_arrow, from_java
from harness.sink import Keys, unique_name
from testbed import CatalogRelay, JavaClient, RestCatalogServer, S3Relay, S3Server
from testbed.s3 import ACCESS_KEY_ID, REGION, SECRET_ACCESS_KEY, s3_properties

__tracebackhide__ = True

_PREDICATES: dict[str, Callable[..., expressions.BooleanExpression]] = {
    "eq": expressions.EqualTo,
    "lt": expressions.LessThan,
    "lt-eq": expressions.LessThanOrEqual,
    "gt": expressions.GreaterThan,
    "gt-eq": expressions.GreaterThanOrEqual,
    "starts-with": expressions.StartsWith,
    "is-null": expressions.IsNull,
    "not-null": expressions.NotNull,
    "is-nan": expressions.IsNaN,
}


def in_lakes(*kinds: str) -> pytest.MarkDecorator:
    """Runs a test with `lake` as each of these: embedded, rest (on disk), s3 (REST, in S3)."""
    return pytest.mark.parametrize("lake", kinds, indirect=True)


in_every_lake = in_lakes("embedded", "rest", "s3")
in_both_catalogs = in_lakes("embedded", "rest")
in_both_delete_modes = pytest.mark.parametrize("deletes", ["position", "copy_on_write"])


class Where(NamedTuple):
    """A filter, with the REST protocol's name for its test."""

    column: str
    test: str
    value: object = None

    def for_pyiceberg(self) -> expressions.BooleanExpression:
        operands = () if self.value is None else (self.value,)
        return _PREDICATES[self.test](self.column, *operands)

    def for_java(self) -> Keys:
        operands = {} if self.value is None else {"value": as_literal(self.value)}
        return {"type": self.test, "term": self.column, **operands}


class Lake:
    """`connection` is how sinkd reaches it. No other test uses `namespace`."""

    def __init__(self, java: JavaClient, connection: Keys, properties: dict[str, str]) -> None:
        self.java = java
        self.connection = {"type": "iceberg", **connection}
        self.properties = properties
        self.namespace = unique_name("ns")

    @classmethod
    def embedded(cls, java: JavaClient, warehouse: Path) -> Self:
        properties = {
            "name": "sinkd",
            "type": "jdbc",
            "uri": f"jdbc:sqlite:{warehouse}/catalog.db",
            "warehouse": f"file://{warehouse}",
            "jdbc.schema-version": "V1",
            "jdbc.init-catalog-tables": "false",
        }
        return cls(java, {"catalog": "embedded", "warehouse": str(warehouse)}, properties)

    @classmethod
    def rest(cls, java: JavaClient, server: RestCatalogServer, relay: CatalogRelay) -> Self:
        """Only sinkd goes through the relay."""
        properties = {"name": "rest", "type": "rest", "uri": server.url}
        return cls(java, {"catalog": "rest", "uri": relay.url}, properties)

    def in_s3(self, server: S3Server, relay: S3Relay) -> Self:
        self.properties |= s3_properties(server.url)
        self.connection["s3"] = {
            "endpoint": relay.url,
            "region": REGION,
            "path_style": True,
            "access_key_id": ACCESS_KEY_ID,
            "secret_access_key": SECRET_ACCESS_KEY,
        }
        return self

    @cached_property
    def catalog(self) -> Catalog:
        properties = dict(self.properties)
        name = properties.pop("name")
        if properties["type"] == "rest":
            return RestCatalog(name, **properties)
        warehouse = Path(properties["warehouse"].removeprefix("file://"))
        warehouse.mkdir(exist_ok=True)
        return SqlCatalog(name, **properties | {"uri": f"sqlite:///{warehouse}/catalog.db"})

    def table(self, name: str) -> "LakeTable":
        return LakeTable(self, f"{self.namespace}.{name}")

    def names_in(self, namespace: str) -> list[str]:
        if not self.catalog.namespace_exists(namespace):
            return []
        return sorted(name for *_, name in self.catalog.list_tables(namespace))


class LakeTable:
    """Each call looks at the table anew."""

    def __init__(self, lake: Lake, name: str) -> None:
        self.lake = lake
        self.name = name

    def load(self) -> Table:
        try:
            return self.lake.catalog.load_table(self.name)
        except NoSuchTableError as error:
            raise AssertionError(f"there is no table {self.name}") from error

    def create(self, schema: Schema, **options: Any) -> Table:
        self.lake.catalog.create_namespace_if_not_exists(self.lake.namespace)
        return self.lake.catalog.create_table(self.name, schema, **options)

    def drop(self) -> None:
        self.lake.catalog.drop_table(self.name)

    def java(self, action: str, **arguments: object) -> Any:
        """See Client.java."""
        return self.lake.java.perform(action, self.lake.properties, self.name, **arguments)

    def rows(self, where: Where | None = None) -> list[Row]:
        """What both readers find, which must be the same, in the order of `id` or `offset`."""
        table = self.load()
        scan = table.scan(where.for_pyiceberg()) if where else table.scan()
        rows = from_arrow(scan.to_arrow(), table.schema())
        in_java = self.java("scan", filter=where.for_java() if where else True)
        assert_same_rows({"pyiceberg": rows, "Java": from_java(in_java, table.schema())})
        return sorted(rows, key=lambda row: row.get("id") or row.get("offset") or 0)

    def column(self, name: str, where: Where | None = None) -> list[Any]:
        return [row[name] for row in self.rows(where)]

    def types(self) -> dict[str, str]:
        return {field.name: str(field.field_type) for field in self.load().schema().fields}

    def operations(self) -> list[str]:
        """Of its snapshots, oldest first."""
        snapshots = sorted(self.load().snapshots(), key=lambda each: each.sequence_number or 0)
        return [each.summary.operation.value for each in snapshots if each.summary]

    def data_files(self) -> list[DataFile]:
        return live_files(self.load(), DataFileContent.DATA)

    def delete_files(self) -> list[DataFile]:
        return live_files(self.load(), DataFileContent.POSITION_DELETES)

    def files_to_read(self, where: Where) -> int:
        """How many data files the bounds and partitions do not rule out."""
        return len(list(self.load().scan(where.for_pyiceberg()).plan_files()))

    @property
    def folder(self) -> Path:
        """Of a table on the local disk."""
        return local_path(self.load().location())

    def assert_sound(self) -> None:
        assert_sound(self.load())


def local_path(location: str) -> Path:
    return Path("/" + location.removeprefix("file:").lstrip("/"))
