"""An outside client of a broker: what a consumer of sinkd's topics would see."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any, NamedTuple

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec

from harness.checks import PATIENCE_S, eventually

__tracebackhide__ = True


class Record(NamedTuple):
    key: bytes | None
    value: bytes | None
    headers: dict[str, Any]
    partition: int | None
    offset: int | None

    @classmethod
    def of(cls, message: Message) -> "Record":
        headers = dict(message.headers() or ())
        return cls(message.key(), message.value(), headers, message.partition(), message.offset())

    @property
    def text(self) -> str:
        return (self.value or b"").decode()

    def json(self) -> Any:
        return json.loads(self.text)


class Kafka:
    """`admin` is confluent-kafka's AdminClient, for whatever has no method here."""

    def __init__(self, address: str) -> None:
        self.address = address
        self._settings: dict[str, Any] = {
            "bootstrap.servers": address,
            "allow.auto.create.topics": False,
            "reconnect.backoff.max.ms": 200,
            "log_level": 2,
        }
        self.admin = AdminClient(self._settings)

    def producer(self, settings: Mapping[str, Any] | None = None) -> Producer:
        return Producer({**self._settings, **(settings or {})})

    def topics(self) -> dict[str, list[int]]:
        """Each topic's partitions."""
        found = self.admin.list_topics(timeout=PATIENCE_S).topics
        return {name: sorted(topic.partitions) for name, topic in found.items()}

    def create_topic(
        self, topic: str, *, partitions: int = 1, config: Mapping[str, object] | None = None
    ) -> None:
        settings = {name: str(value) for name, value in (config or {}).items()}
        self.admin.create_topics([NewTopic(topic, partitions, config=settings)])[topic].result()
        eventually(lambda: self.end_offsets(topic), f"{topic} to appear")

    def delete_topic(self, topic: str) -> None:
        self.admin.delete_topics([topic])[topic].result()
        eventually(lambda: topic not in self.topics(), f"{topic} to go")

    def end_offsets(self, topic: str, *, stable: bool = False) -> dict[int, int]:
        """By partition; empty if there is no such topic. `stable` stops at an open transaction."""
        level = IsolationLevel.READ_COMMITTED if stable else IsolationLevel.READ_UNCOMMITTED
        wanted = {
            TopicPartition(topic, p): OffsetSpec.latest() for p in self.topics().get(topic, ())
        }
        if not wanted:
            return {}

        def ask() -> dict[int, int]:
            try:
                answers = self.admin.list_offsets(wanted, isolation_level=level)
                return {at.partition: answer.result().offset for at, answer in answers.items()}
            except KafkaException as error:  # A new or restarted partition has no leader at first.
                raise AssertionError(error) from error

        return eventually(ask, f"the end offsets of {topic}")

    def read(self, topic: str, *, settled: bool = True) -> list[Record]:
        """All committed records, by partition and then by offset.

        It waits for each transaction that is open now to end, since a commit shows a moment after
        it returns. With `settled=False` it returns what a consumer can see at once.
        """
        records = map(Record.of, self.messages(topic, settled=settled))
        return sorted(records, key=lambda record: (record.partition, record.offset))

    def messages(
        self, topic: str, *, settled: bool = True, start: int = OFFSET_BEGINNING
    ) -> Iterator[Message]:
        """Like `read`, in bounded memory, from the offset `start`."""
        ends = self.end_offsets(topic, stable=not settled)
        reader = {
            "group.id": "unused",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "isolation.level": "read_committed",
            "fetch.wait.max.ms": 20,
            "fetch.queue.backoff.ms": 10,
        }
        with closing(Consumer(self._settings | reader)) as consumer:
            consumer.assign([TopicPartition(topic, p, start) for p in ends])
            deadline = time.monotonic() + PATIENCE_S
            while ends:
                assert time.monotonic() < deadline, f"a transaction on {topic} stays open: {ends}"
                for message in consumer.consume(10_000, timeout=0.02):
                    deadline = time.monotonic() + PATIENCE_S
                    if not (error := message.error()):
                        yield message
                    elif error.code() != KafkaError._PARTITION_EOF:
                        raise KafkaException(error)
                    else:
                        ends = _unreached(ends, message)


def _unreached(ends: dict[int, int], end_of_partition: Message) -> dict[int, int]:
    """The end that a reader is told of is the last stable offset, which may still move."""
    partition, offset = end_of_partition.partition(), end_of_partition.offset() or 0
    return {p: end for p, end in ends.items() if p != partition or offset < end}
