"""A TCP relay between Kafka's clients and a broker, which fails on request."""

import socket
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum

from testbed.process import HOST, reserve_port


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


@dataclass
class _Trap:
    api_key: int
    containing: bytes
    when: Callable[[], bool]
    then: Callable[[], None] | None  # None holds the reply back, in place of losing it.
    sprung: threading.Event = field(default_factory=threading.Event)


@dataclass(eq=False)
class _Link:
    client: socket.socket
    broker: socket.socket
    doomed: dict[bytes, _Trap] = field(default_factory=dict)  # by correlation id

    def cut(self) -> None:
        for end in (self.client, self.broker):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


def _frames(end: socket.socket) -> Iterator[bytes]:
    """Whole messages, each with its four bytes of length, until the stream ends."""
    with end.makefile("rb") as stream:
        while len(prefix := stream.read(4)) == 4:
            size = int.from_bytes(prefix)
            if len(body := stream.read(size)) < size:
                return
            yield prefix + body


def _in_background(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


class Relay:
    """Refuses connections until `restore`. `requests` counts those delivered, by API key."""

    def __init__(self, broker_port: int) -> None:
        self.port = reserve_port()
        self.address = f"{HOST}:{self.port}"
        self.requests: Counter[int] = Counter()
        self._broker_port = broker_port
        self._flowing = threading.Event()
        self._lock = threading.RLock()
        self._listener: socket.socket | None = None
        self._links: set[_Link] = set()
        self._traps: list[_Trap] = []

    def restore(self) -> None:
        """Ends every fault. What a silence held back arrives late, as on a real network."""
        with self._lock:
            self._traps.clear()
            self._listen()
            self._flowing.set()

    def silence(self) -> None:
        """Connections stay open and new ones are accepted, but nothing passes either way."""
        with self._lock:
            self._flowing.clear()
            self._listen()

    def refuse(self) -> None:
        """Cuts every connection, and refuses new ones."""
        with self._lock:
            if self._listener:
                self._listener.shutdown(socket.SHUT_RDWR)
                self._listener = None
            for link in self._links:
                link.cut()
            self._flowing.set()

    def lose_reply(
        self,
        api_key: int,
        *,
        containing: bytes = b"",
        when: Callable[[], bool] = lambda: True,
        then: Callable[[], None] = lambda: None,
    ) -> threading.Event:
        """Delivers the next such request, then cuts its connection in place of the reply.

        `when` is asked while the request waits. `then` runs once the broker has answered and
        before the client can know: pass `refuse`, or a daemon's `kill`. The returned event is
        set when the reply has been lost.
        """
        return self._set(_Trap(api_key, containing, when, then))

    def silence_after(self, api_key: int, *, when: Callable[[], bool]) -> threading.Event:
        """Delivers the next such request, then falls silent and sets the returned event."""
        return self._set(_Trap(api_key, b"", when, None))

    def _set(self, trap: _Trap) -> threading.Event:
        with self._lock:
            self._traps.append(trap)
        return trap.sprung

    def _listen(self) -> None:
        if not self._listener:
            self._listener = socket.create_server((HOST, self.port))
            _in_background(self._accept, self._listener)

    def _accept(self, listener: socket.socket) -> None:
        with listener, suppress(OSError):
            while True:
                _in_background(self._serve, listener.accept()[0])

    def _serve(self, client: socket.socket) -> None:
        with client, socket.socket() as broker:
            link = _Link(client, broker)
            with self._lock:
                if not self._listener or broker.connect_ex((HOST, self._broker_port)) != 0:
                    return
                self._links.add(link)
            for end in (client, broker):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            replies = _in_background(self._pass_replies, link)
            self._pass_requests(link)
            replies.join()
            with self._lock:
                self._links.remove(link)

    def _pass_requests(self, link: _Link) -> None:
        with suppress(OSError):
            for request in _frames(link.client):
                self._flowing.wait()
                self._note(link, request)
                link.broker.sendall(request)
        link.cut()

    def _note(self, link: _Link, request: bytes) -> None:
        api_key, correlation_id = int.from_bytes(request[4:6]), request[8:12]
        with self._lock:
            self.requests[api_key] += 1
            for trap in self._traps:
                if trap.api_key == api_key and trap.containing in request and trap.when():
                    self._traps.remove(trap)
                    if trap.then:
                        link.doomed[correlation_id] = trap
                    else:
                        self._flowing.clear()
                        trap.sprung.set()
                    return

    def _pass_replies(self, link: _Link) -> None:
        with suppress(OSError):
            for reply in _frames(link.broker):
                self._flowing.wait()
                if (trap := link.doomed.get(reply[4:8])) and trap.then:
                    trap.then()
                    trap.sprung.set()
                    break
                link.client.sendall(reply)
        self._flowing.wait()
        link.cut()
