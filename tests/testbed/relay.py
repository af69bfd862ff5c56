"""A relay that knows Kafka's requests."""

import socket
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from enum import IntEnum

from testbed.tcp_relay import Link, TcpRelay, Trap


class ApiKey(IntEnum):
    """The kinds of request, as Kafka's protocol numbers them."""

    PRODUCE = 0
    FETCH = 1
    LIST_OFFSETS = 2
    METADATA = 3
    FIND_COORDINATOR = 10
    CREATE_TOPICS = 19
    INIT_PRODUCER_ID = 22
    ADD_PARTITIONS_TO_TXN = 24
    END_TXN = 26


def api_key_of(request: bytes) -> int:
    return int.from_bytes(request[4:6])


def frames(end: socket.socket) -> Iterator[bytes]:
    """Whole messages, each with its four bytes of length, until the stream ends."""
    with end.makefile("rb") as stream:
        while len(prefix := stream.read(4)) == 4:
            size = int.from_bytes(prefix)
            if len(body := stream.read(size)) < size:
                return
            yield prefix + body


class Relay(TcpRelay):
    """`requests` counts those delivered, by API key. `when` is asked while a request waits."""

    def __init__(self, broker_port: int) -> None:
        super().__init__(broker_port)
        self.requests: Counter[int] = Counter()

    def lose_reply(
        self,
        api_key: int,
        *,
        containing: bytes = b"",
        when: Callable[[], bool] = lambda: True,
        then: Callable[[], None] = lambda: None,
    ) -> threading.Event:
        return self.lose_reply_to(
            lambda request: api_key_of(request) == api_key and containing in request and when(),
            then=then,
        )

    def silence_after(self, api_key: int, *, when: Callable[[], bool]) -> threading.Event:
        """Delivers the next such request, then falls silent and sets the returned event."""
        silent = threading.Event()

        def fall_silent(_: Link) -> None:
            self._flowing.clear()
            silent.set()

        self.arm(Trap(lambda request: api_key_of(request) == api_key and when(), fall_silent))
        return silent

    def _messages(self, end: socket.socket) -> Iterator[bytes]:
        return frames(end)

    def _note_request(self, request: bytes) -> bytes:
        self.requests[api_key_of(request)] += 1
        return request[8:12]

    def _id_of_reply(self, reply: bytes) -> bytes:
        return reply[4:8]
