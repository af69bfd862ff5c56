"""The fixtures of the end-to-end tests."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import pytest

from harness import Daemon, Database, Kafka, LogFile, Sink, TableSink, unique_name
from harness.cluster import Cluster
from harness.copy import Copy
from harness.iceberg import Lake
from harness.iceberg_sink import LogToIceberg, TablesToIceberg
from harness.load import Load
from harness.mysql import Move, MysqlSink, Schema, drop_every_database
from harness.pair import Pair
from harness.port import Port
from harness.stream import Stream
from testbed import (
    CatalogRelay,
    ConnectWorker,
    JavaClient,
    KafkaBroker,
    MysqlServer,
    PostgresServer,
    Relay,
    RestCatalogServer,
    S3Relay,
    S3Server,
    temporary_mysql,
    temporary_postgres,
)
from testbed.s3 import BUCKET, s3_properties


@pytest.fixture(scope="session")
def new_broker() -> Iterator[Callable[..., KafkaBroker]]:
    """Starts a broker with KafkaBroker's options. It lasts until the tests end, or it is killed."""
    with ExitStack() as cleanup:

        def start(**options: Any) -> KafkaBroker:
            data = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="sinkd-kafka-"))
            return cleanup.enter_context(KafkaBroker(Path(data), **options))

        yield start


@pytest.fixture(scope="session")
def shared_broker(new_broker: Callable[..., KafkaBroker]) -> KafkaBroker:
    return new_broker()


@pytest.fixture
def broker(shared_broker: KafkaBroker) -> KafkaBroker:
    """The broker that tests share. A test may leave it killed or frozen: the next revives it."""
    shared_broker.start()
    return shared_broker


@pytest.fixture
def relay(broker: KafkaBroker) -> Iterator[Relay]:
    """A network that can fail. Use it with `connection={"brokers": [relay.address]}`."""
    broker.relay.restore()
    broker.relay.requests.clear()
    yield broker.relay
    broker.relay.refuse()


@pytest.fixture
def kafka(broker: KafkaBroker) -> Kafka:
    return Kafka(broker.address)


@pytest.fixture(scope="session")
def shared_postgres() -> Iterator[PostgresServer]:
    with temporary_postgres() as server:
        yield server


@pytest.fixture
def postgres(shared_postgres: PostgresServer) -> PostgresServer:
    """The server that tests share. A test may leave it killed or frozen."""
    shared_postgres.start()
    return shared_postgres


@pytest.fixture
def new_postgres() -> Iterator[Callable[..., PostgresServer]]:
    """Starts a server with PostgresServer's options, for one test."""
    with ExitStack() as cleanup:
        yield lambda **options: cleanup.enter_context(temporary_postgres(**options))


@pytest.fixture
def databases_to_drop() -> Iterator[list[Database]]:
    """Outlasts every daemon, since a database cannot be dropped while its slot is read."""
    databases: list[Database] = []
    yield databases
    for database in databases:
        database.server.start()
        database.drop()


@pytest.fixture
def new_database(
    postgres: PostgresServer, databases_to_drop: list[Database]
) -> Callable[..., Database]:
    """Makes one on the shared server, with Database's options. It goes with the test."""

    def make(**options: Any) -> Database:
        databases_to_drop.append(Database(postgres, **options))
        return databases_to_drop[-1]

    return make


@pytest.fixture
def database(new_database: Callable[..., Database]) -> Database:
    """An empty database on the shared server."""
    return new_database()


@pytest.fixture(scope="session")
def shared_mysql() -> Iterator[MysqlServer]:
    with temporary_mysql() as server:
        yield server


@pytest.fixture
def mysql(shared_mysql: MysqlServer) -> MysqlServer:
    """The server that tests share, emptied. A test may leave it killed or frozen."""
    shared_mysql.start()
    drop_every_database(shared_mysql)
    return shared_mysql


@pytest.fixture
def new_mysql() -> Iterator[Callable[..., MysqlServer]]:
    """Starts a server with MysqlServer's options, for one test."""
    with ExitStack() as cleanup:
        yield lambda **options: cleanup.enter_context(temporary_mysql(**options))


@pytest.fixture
def schema(mysql: MysqlServer) -> Schema:
    """An empty database on the shared server."""
    return Schema(mysql)


@pytest.fixture
def mysql_sink(daemon: Daemon, schema: Schema, kafka: Kafka) -> MysqlSink:
    return MysqlSink(daemon, schema, kafka)


@pytest.fixture
def within_mysql(daemon: Daemon, schema: Schema) -> Move:
    """From `schema` into another on its server."""
    return Move(daemon, schema, Schema(schema.server))


@pytest.fixture
def out_of_mysql(daemon: Daemon, schema: Schema, database: Database) -> Move:
    return Move(daemon, schema, database)


@pytest.fixture
def into_mysql(daemon: Daemon, schema: Schema, database: Database) -> Move:
    return Move(daemon, database, schema)


@pytest.fixture(scope="module")
def connect(shared_broker: KafkaBroker) -> Iterator[ConnectWorker]:
    """Kafka Connect with Debezium. A test removes the connectors that it starts."""
    shared_broker.start()
    with (
        tempfile.TemporaryDirectory(prefix="sinkd-connect-") as path,
        ConnectWorker(Path(path), shared_broker.address) as worker,
    ):
        yield worker


@pytest.fixture
def folder() -> Iterator[Path]:
    """Like `tmp_path`, but short enough to hold a Unix socket."""
    with tempfile.TemporaryDirectory(prefix="sinkd-") as path:
        yield Path(path)


@pytest.fixture
def new_daemon(folder: Path, databases_to_drop: list[Database]) -> Iterator[Callable[[], Daemon]]:
    """Makes a daemon with a folder of its own. pytest shows its log if the test fails."""
    with ExitStack() as cleanup:

        def make() -> Daemon:
            daemon = Daemon(folder / unique_name("d"))
            cleanup.callback(lambda: print(f"Log of {daemon.folder}:\n{daemon.log[-20_000:]}"))
            return cleanup.enter_context(closing(daemon))

        yield make


@pytest.fixture
def daemon(new_daemon: Callable[[], Daemon]) -> Daemon:
    """Not started yet."""
    return new_daemon()


@pytest.fixture
def port() -> Port:
    """For `api.listen`."""
    return Port()


@pytest.fixture
def new_sink(folder: Path, kafka: Kafka) -> Iterator[Callable[[], Sink]]:
    with ExitStack() as cleanup:

        def make() -> Sink:
            sink = Sink(folder, kafka)
            cleanup.callback(sink.log.close)
            return sink

        yield make


@pytest.fixture
def sink(new_sink: Callable[[], Sink]) -> Sink:
    return new_sink()


@pytest.fixture
def orders(database: Database) -> None:
    """The table that a TableSink reads, with the ids 1 to 3."""
    database.create_orders()


@pytest.fixture
def table_sink(database: Database, kafka: Kafka) -> TableSink:
    return TableSink(database, kafka)


@pytest.fixture
def pair(daemon: Daemon) -> Pair:
    return Pair(daemon)


@pytest.fixture
def load(daemon: Daemon, database: Database, kafka: Kafka) -> Load:
    return Load(daemon, database, kafka)


@pytest.fixture
def stream(daemon: Daemon, sink: Sink) -> Stream:
    return Stream(daemon, sink)


@pytest.fixture
def copy(daemon: Daemon, database: Database, new_database: Callable[..., Database]) -> Copy:
    """From `database` into another on its server."""
    return Copy(daemon, database, new_database())


@pytest.fixture(scope="session")
def lake_servers() -> Iterator[Path]:
    """The folder of the next four, which start when a test first needs them."""
    with tempfile.TemporaryDirectory(prefix="sinkd-iceberg-") as path:
        yield Path(path)


@pytest.fixture(scope="session")
def java(lake_servers: Path) -> Iterator[JavaClient]:
    with JavaClient(lake_servers / "java") as client:
        yield client


@pytest.fixture(scope="session")
def s3(lake_servers: Path) -> Iterator[S3Server]:
    with S3Server(lake_servers / "s3") as server:
        yield server


@pytest.fixture(scope="session")
def catalog_on_disk(lake_servers: Path) -> Iterator[RestCatalogServer]:
    with RestCatalogServer(lake_servers / "catalog-on-disk") as server:
        yield server


@pytest.fixture(scope="session")
def catalog_in_s3(lake_servers: Path, s3: S3Server) -> Iterator[RestCatalogServer]:
    settings = {"warehouse": f"s3://{BUCKET}/warehouse", **s3_properties(s3.url)}
    with RestCatalogServer(lake_servers / "catalog-in-s3", settings=settings) as server:
        yield server


@pytest.fixture
def catalog(request: pytest.FixtureRequest) -> RestCatalogServer:
    """The REST catalog of `lake`. A test may leave it killed or frozen: the next revives it."""
    in_s3 = request.node.callspec.params.get("lake") == "s3"
    name = "catalog_in_s3" if in_s3 else "catalog_on_disk"
    server: RestCatalogServer = request.getfixturevalue(name)
    server.start()
    return server


@pytest.fixture
def catalog_relay(catalog: RestCatalogServer) -> Iterator[CatalogRelay]:
    """What sinkd reaches `catalog` through."""
    with CatalogRelay(catalog) as relay:
        yield relay


@pytest.fixture
def s3_relay(s3: S3Server) -> Iterator[S3Relay]:
    """What sinkd reaches `s3` through."""
    with S3Relay(s3) as relay:
        yield relay


@pytest.fixture
def lake(request: pytest.FixtureRequest, java: JavaClient, folder: Path) -> Lake:
    """An embedded catalog, unless the test is marked with `in_lakes`."""
    kind, fixture = getattr(request, "param", "embedded"), request.getfixturevalue
    if kind == "embedded":
        return Lake.embedded(java, folder / "lake")
    rest = Lake.rest(java, fixture("catalog"), fixture("catalog_relay"))
    return rest.in_s3(fixture("s3"), fixture("s3_relay")) if kind == "s3" else rest


@pytest.fixture
def lines(lake: Lake, daemon: Daemon, folder: Path) -> Iterator[LogToIceberg]:
    """A sink from a log of three lines into `lake`."""
    with closing(LogFile(folder / "logs" / "app.log")) as log:
        log.write(3)
        yield LogToIceberg(daemon, lake, log)


@pytest.fixture
def mirror(lake: Lake, daemon: Daemon, database: Database) -> TablesToIceberg:
    """A sink from `database` into `lake`."""
    return TablesToIceberg(daemon, lake, database)


@pytest.fixture
def cluster(
    new_daemon: Callable[[], Daemon],
    kafka: Kafka,
    database: Database,
    databases_to_drop: list[Database],
) -> Cluster:
    databases_to_drop.append(Database(database.server))
    return Cluster(new_daemon, kafka, database, databases_to_drop[-1])
