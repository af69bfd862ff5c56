"""The fixtures of the end-to-end tests."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import pytest

from harness import Daemon, Kafka, Sink, unique_name
from testbed import KafkaBroker, Relay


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


@pytest.fixture
def folder() -> Iterator[Path]:
    """Like `tmp_path`, but short enough to hold a Unix socket."""
    with tempfile.TemporaryDirectory(prefix="sinkd-") as path:
        yield Path(path)


@pytest.fixture
def new_daemon(folder: Path) -> Iterator[Callable[[], Daemon]]:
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
