"""The servers, the three daemons, and each daemon's own network to each server."""

import resource
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from harness import Daemon, Kafka
from testbed import JavaClient, MysqlServer, PostgresServer, RestCatalogServer, S3Server
from testbed.kafka_cluster import KafkaCluster
from testbed.process import Server
from testbed.s3 import BUCKET, s3_properties
from testbed.tcp_relay import TcpRelay

NODES = ("a", "b", "c")

# A full disk is a limit on the size of the daemon's files, which must not cut its log short.
_LOGGING_THROUGH_A_PIPE = ("bash", "-c", 'exec "$@" > >(exec cat) 2>&1', "-")

T = TypeVar("T")
U = TypeVar("U")


def at_once(work: Callable[[T], U], items: Iterable[T]) -> list[U]:
    with ThreadPoolExecutor(max_workers=32) as workers:
        return list(workers.map(work, items))


class Victim(NamedTuple):
    """A server's process, which suffers one fault at a time."""

    server: Server
    turn: threading.Lock


class Host:
    """A daemon. Its process suffers one fault at a time, and so does its network."""

    def __init__(self, folder: Path, relays: dict[str, list[TcpRelay]]) -> None:
        self.name = folder.name
        self.daemon = Daemon(folder)
        self.relays = relays
        self.process_turn = threading.Lock()
        self.network_turn = threading.Lock()

    def address_of(self, system: str) -> str:
        return ",".join(relay.address for relay in self.relays[system])

    def all_relays(self) -> list[TcpRelay]:
        return [relay for relays in self.relays.values() for relay in relays]

    def start(self) -> None:
        self.daemon.start(under=_LOGGING_THROUGH_A_PIPE)

    @contextmanager
    def files_limited_to(self, size: int) -> Iterator[None]:
        limits = resource.prlimit(self.daemon.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(self.daemon.pid, resource.RLIMIT_FSIZE, (size, limits[1]))
        yield
        resource.prlimit(self.daemon.pid, resource.RLIMIT_FSIZE, limits)


class World:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.cluster = KafkaCluster(folder, networks=len(NODES))
        self.kafka = Kafka(self.cluster.address)
        self.postgres = PostgresServer(folder / "postgres", settings={"max_connections": 300})
        self.mysql = MysqlServer(folder / "mysql", settings={"max-connections": 300})
        self.s3 = S3Server(folder / "s3")
        warehouse = {"warehouse": f"s3://{BUCKET}/warehouse", **s3_properties(self.s3.url)}
        self.catalog = RestCatalogServer(folder / "catalog", settings=warehouse)
        self.java = JavaClient(folder / "java")
        self.hosts = [Host(folder / node, self._network(n)) for n, node in enumerate(NODES)]
        self._servers = {
            server.folder.name: server
            for server in (*self.cluster.nodes, self.postgres, self.mysql, self.s3, self.catalog)
        }
        self.victims = {name: Victim(it, threading.Lock()) for name, it in self._servers.items()}

    @contextmanager
    def running(self) -> Iterator[None]:
        """Starts the servers. Its end is that of the daemons too."""
        servers = [*self._servers.values(), self.java]
        with ExitStack() as cleanup:
            for server in servers:
                cleanup.callback(server.close)
            for host in self.hosts:
                cleanup.callback(host.daemon.close)
            at_once(lambda server: server.start(), servers)
            yield

    def _network(self, number: int) -> dict[str, list[TcpRelay]]:
        ports = {
            "postgres": self.postgres.port,
            "mysql": self.mysql.port,
            "catalog": self.catalog.port,
            "s3": self.s3.port,
        }
        relays = {system: [TcpRelay(port)] for system, port in ports.items()}
        for (relay,) in relays.values():
            relay.restore()
        return relays | {"kafka": [node.relays[number] for node in self.cluster.nodes]}
