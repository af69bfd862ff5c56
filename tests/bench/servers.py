"""The servers, and the Java peers' worker, as every workload tunes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import Database, Kafka, unique_name
from testbed import ConnectWorker, temporary_postgres
from testbed.kafka import FULL_SPEED_JVM, KafkaBroker

# Without synchronized scans, Debezium's snapshot always begins at the first row.
POSTGRES_SETTINGS = {"max_wal_size": "8GB", "autovacuum": "off", "synchronize_seqscans": "off"}

_CONNECT_JVM = ("-Xmx1g", "-XX:+UseParallelGC")
_CONNECT_TUNING = {
    "exactly.once.source.support": "enabled",
    "offset.flush.interval.ms": None,
    "producer.compression.type": "lz4",
    "producer.batch.size": "1000000",
    "producer.linger.ms": "50",
}


@contextmanager
def fast_kafka(folder: Path) -> Iterator[Kafka]:
    settings = {"log.segment.delete.delay.ms": 0}
    with KafkaBroker(folder / unique_name("kafka"), settings=settings, jvm=FULL_SPEED_JVM) as it:
        yield Kafka(it.address)


@contextmanager
def empty_database() -> Iterator[Database]:
    """On a server of its own."""
    with temporary_postgres(settings=POSTGRES_SETTINGS) as server:
        yield Database(server)


def tuned_connect(folder: Path, kafka: Kafka) -> ConnectWorker:
    """One worker should serve every round, so that Java has compiled it."""
    return ConnectWorker(
        folder / unique_name("connect"), kafka.address, settings=_CONNECT_TUNING, jvm=_CONNECT_JVM
    )
