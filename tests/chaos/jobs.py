"""A job from each source into each destination, and the daemons' configurations."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle
from typing import Any, NamedTuple

from chaos.destinations import Destination, Files, LakeTables, Tables, Topics
from chaos.sources import KEYLESS, Log, Shop
from chaos.world import Host, World
from harness import Database, assert_exactly_once
from harness.iceberg import Lake
from harness.iceberg_values import assert_same_rows
from harness.mysql import Schema
from harness.sink import Keys
from testbed.s3 import ACCESS_KEY_ID, REGION, SECRET_ACCESS_KEY, s3_properties

_IMPATIENT: Keys = {"stall_after": "10s", "retry": {"initial": "200ms", "max": "1s"}}
_AS_STREAM: Keys = {"mode": "cdc", "autostart": True, "retry_for": "1d"}
_STREAMS = ("postgres_to_mysql", "mysql_to_postgres", "mysql_to_kafka", "postgres_to_files")


class Job(NamedTuple):
    """A log's job runs on `host`. Any other runs anywhere, and `host` is asked about it."""

    name: str
    source: Log | Shop
    destination: Destination
    host: Host

    def definition(self) -> Keys:
        if isinstance(self.source, Log):
            ends = {"from": {"files": str(self.source.file.path)}}
            return {**ends, **self.destination.keys(self.name, "lines"), **_IMPATIENT}
        return {
            "cluster": "shared",
            "from": {"connection": self.name.split("_")[0], "tables": ["orders*", KEYLESS]},
            **self.destination.keys(self.name, "{table}"),
            **_IMPATIENT,
            **(_AS_STREAM if self.name in _STREAMS else {}),
        }

    def compare(self) -> int:
        """Returns how many lines or rows both ends have."""
        if isinstance(self.source, Log):
            assert_exactly_once(self.destination.lines(self.name), self.source.file.lines)
            return len(self.source.file.lines)
        tables = {table: self.source.rows(table) for table in self.source.tables}
        for table, rows in tables.items():
            assert_same_rows({table: rows, "its copy": self.destination.rows(self.name, table)})
        return sum(map(len, tables.values()))


class Jobs:
    def __init__(self, world: World, seed: int) -> None:
        self._world = world
        self._embedded = Lake.embedded(world.java, world.folder / "lake")
        self._logs = {host: Log(host.daemon.folder) for host in world.hosts}
        self.shops = {
            "postgres": Shop(Database(world.postgres, "shop"), seed),
            "mysql": Shop(Schema(world.mysql, "shop"), seed + 1),
        }
        self.all: list[Job] = []
        hosts = cycle(world.hosts)
        for kind, destination in self._destinations().items():
            host = next(hosts)
            sources: dict[str, Log | Shop] = {"log": self._logs[host], **self.shops}
            for name, source in sources.items():
                self.all.append(Job(f"{name}_to_{kind}", source, destination, host))

    @contextmanager
    def writing(self) -> Iterator[None]:
        with ExitStack() as writers:
            for source in dict.fromkeys(job.source for job in self.all):
                writers.enter_context(source.writing())
            yield

    def config(self, host: Host) -> dict[str, Any]:
        jobs = [job for job in self.all if job.host is host or isinstance(job.source, Shop)]
        return {
            "node": host.name,
            "clusters": {"shared": {"replicas": 1, "coordination": {"connection": "kafka"}}},
            "connections": self._connections(host),
            "sinks": {job.name: job.definition() for job in jobs if job.name not in _STREAMS},
            "streams": {job.name: job.definition() for job in jobs if job.name in _STREAMS},
        }

    def _destinations(self) -> dict[str, Destination]:
        world = self._world
        rest = {"name": "rest", "type": "rest", "uri": world.catalog.url}
        return {
            "kafka": Topics(world.kafka),
            "postgres": Tables("postgres_copies", Database(world.postgres, "copies")),
            "mysql": Tables("mysql_copies", Schema(world.mysql, "copies")),
            "rest": LakeTables("rest", Lake(world.java, {}, rest | s3_properties(world.s3.url))),
            "embedded": LakeTables("embedded", self._embedded),
            "files": Files(world.folder / "exports"),
        }

    def _connections(self, host: Host) -> Keys:
        def postgres(database: str) -> Keys:
            url = f"postgresql://postgres@{host.address_of('postgres')}/{database}"
            return {"type": "postgres", "url": url}

        def mysql(database: str) -> Keys:
            url = f"mysql://root@{host.address_of('mysql')}/{database}?ssl-mode=disabled"
            return {"type": "mysql", "url": url}

        return {
            "kafka": {"type": "kafka", "brokers": host.address_of("kafka")},
            "postgres": postgres("shop"),
            "postgres_copies": postgres("copies"),
            "mysql": mysql("shop"),
            "mysql_copies": mysql("copies"),
            "embedded": self._embedded.connection,
            "rest": {
                "type": "iceberg",
                "catalog": "rest",
                "uri": f"http://{host.address_of('catalog')}",
                "s3": {
                    "endpoint": f"http://{host.address_of('s3')}",
                    "region": REGION,
                    "path_style": True,
                    "access_key_id": ACCESS_KEY_ID,
                    "secret_access_key": SECRET_ACCESS_KEY,
                },
            },
        }
