"""The fixtures of the end-to-end tests."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import pytest

from harness import Daemon, Database, Kafka, Sink, TableSink, unique_name
from harness.copy import Copy
from harness.load import Load
from harness.stream import Stream
from testbed import ConnectWorker, KafkaBroker, PostgresServer, Relay, temporary_postgres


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
def database(postgres: PostgresServer, databases_to_drop: list[Database]) -> Database:
    """An empty database on the shared server."""
    databases_to_drop.append(Database(postgres))
    return databases_to_drop[-1]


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
def load(daemon: Daemon, database: Database, kafka: Kafka) -> Load:
    return Load(daemon, database, kafka)


@pytest.fixture
def stream(daemon: Daemon, sink: Sink) -> Stream:
    return Stream(daemon, sink)


@pytest.fixture
def copy(daemon: Daemon, database: Database, databases_to_drop: list[Database]) -> Copy:
    """From `database` into another on its server."""
    databases_to_drop.append(Database(database.server))
    return Copy(daemon, database, databases_to_drop[-1])
