"""Times single records, from before they are written until a consumer has them."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from confluent_kafka import OFFSET_BEGINNING, Consumer, Message, TopicPartition

from harness import Kafka, eventually
from harness.background import in_background

MEAN_GAP_S = 0.01


class Stopwatch:
    """Records are numbered from 1, and each must arrive once and in order."""

    def __init__(self, write: Callable[[int], object]) -> None:
        self._write = write
        self._random = random.Random(1)
        self.written_at: list[float] = []
        self.arrived_at: list[float] = []

    def write_one(self) -> None:
        self.written_at.append(time.monotonic())
        self._write(len(self.written_at))

    def write_until(self, done: Callable[[], object]) -> None:
        """At uneven gaps, so as not to keep step with anyone's polling."""
        while not done():
            self.write_one()
            time.sleep(MEAN_GAP_S * self._random.uniform(0.5, 1.5))

    def await_all(self) -> None:
        eventually(lambda: len(self.arrived_at) == len(self.written_at), "every record to arrive")

    def delays_ms(self, done: Callable[[], object]) -> list[float]:
        """Of the records that it writes until `done`."""
        first = len(self.written_at)
        self.write_until(done)
        self.await_all()
        times = zip(self.written_at[first:], self.arrived_at[first:], strict=True)
        return [(arrived - written) * 1000 for written, arrived in times]


def after(seconds: float) -> Callable[[], bool]:
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() >= deadline


@contextmanager
def timing(
    kafka: Kafka, topic: str, write: Callable[[int], object], number_in: Callable[[Message], int]
) -> Iterator[Stopwatch]:
    stopwatch = Stopwatch(write)
    settings = {
        "bootstrap.servers": kafka.address,
        "group.id": "unused",
        "enable.auto.commit": False,
        "isolation.level": "read_committed",
        "fetch.wait.max.ms": 10,
    }

    def listen(done: threading.Event) -> None:
        with closing(Consumer(settings)) as consumer:
            consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
            while not done.is_set():
                if (message := consumer.poll(0.1)) is not None:
                    stopwatch.arrived_at.append(time.monotonic())
                    expected = len(stopwatch.arrived_at)
                    assert number_in(message) == expected, f"{message.value()!r} is not {expected}"

    kafka.create_topic(topic)
    with in_background(listen):
        yield stopwatch
