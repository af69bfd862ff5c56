"""A network between clients and a server, which fails on request."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from testbed.process import HOST, reserve_port

Choice = Callable[[bytes], object]


@dataclass(eq=False)
class Link:
    """One connection."""

    client: socket.socket
    server: socket.socket
    awaited: dict[bytes, "Trap"] = field(default_factory=dict)  # by the id of the request

    def cut(self) -> None:
        self.cut_client()
        with suppress(OSError):
            self.server.shutdown(socket.SHUT_RDWR)

    def cut_client(self) -> None:
        """A request that waits here can still reach the server."""
        with suppress(OSError):
            self.client.shutdown(socket.SHUT_RDWR)


@dataclass(eq=False)
class Trap:
    """Waits for one request. That request, and then its reply, wait while their function runs."""

    chooses: Choice
    at_request: Callable[[Link], object] = lambda _: None
    at_reply: Callable[[Link], object] = lambda _: None


def _in_background(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


class TcpRelay:
    """Refuses connections until `restore`. Traps read the requests, so those need plain text."""

    def __init__(self, server_port: int) -> None:
        self.port = reserve_port()
        self.address = f"{HOST}:{self.port}"
        self._server_port = server_port
        self._flowing = threading.Event()
        self._lock = threading.RLock()
        self._listener: socket.socket | None = None
        self._links: set[Link] = set()
        self._traps: list[Trap] = []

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

    def arm(self, trap: Trap) -> None:
        with self._lock:
            self._traps.append(trap)

    def disarm(self, trap: Trap) -> None:
        with self._lock, suppress(ValueError):
            self._traps.remove(trap)

    def lose_reply_to(self, which: Choice, *, then: Callable[[], object]) -> threading.Event:
        """Delivers the next such request, then cuts its connection in place of the reply.

        `then` runs once the server has answered and before the client can know: pass `refuse`,
        or a daemon's `kill`. The returned event is set when the reply has been lost.
        """
        lost = threading.Event()

        def lose(link: Link) -> None:
            then()
            lost.set()
            link.cut()

        self.arm(Trap(which, at_reply=lose))
        return lost

    # A protocol with several requests in flight overrides these three.

    def _messages(self, end: socket.socket) -> Iterator[bytes]:
        while data := end.recv(1 << 16):
            yield data

    def _note_request(self, request: bytes) -> bytes:
        """Returns its id."""
        return b""

    def _id_of_reply(self, reply: bytes) -> bytes:
        return b""

    def _listen(self) -> None:
        if not self._listener:
            self._listener = socket.create_server((HOST, self.port))
            _in_background(self._accept, self._listener)

    def _accept(self, listener: socket.socket) -> None:
        with listener, suppress(OSError):
            while True:
                _in_background(self._serve, listener.accept()[0])

    def _serve(self, client: socket.socket) -> None:
        with client, socket.socket() as server:
            link = Link(client, server)
            if server.connect_ex((HOST, self._server_port)) != 0:
                return
            with self._lock:
                if not self._listener:
                    return
                self._links.add(link)
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            replies = _in_background(self._pass_replies, link)
            self._pass_requests(link)
            replies.join()
            with self._lock:
                self._links.remove(link)

    def _pass_requests(self, link: Link) -> None:
        with suppress(OSError):
            for request in self._messages(link.client):
                self._flowing.wait()
                if trap := self._trap_for(request, link):
                    trap.at_request(link)
                link.server.sendall(request)
        self._flowing.wait()
        link.cut()

    def _trap_for(self, request: bytes, link: Link) -> Trap | None:
        with self._lock:
            request_id = self._note_request(request)
            if trap := next((trap for trap in self._traps if trap.chooses(request)), None):
                self._traps.remove(trap)
                link.awaited[request_id] = trap
            return trap

    def _pass_replies(self, link: Link) -> None:
        with suppress(OSError):
            for reply in self._messages(link.server):
                self._flowing.wait()
                if trap := link.awaited.pop(self._id_of_reply(reply), None):
                    trap.at_reply(link)
                link.client.sendall(reply)
        self._flowing.wait()
        link.cut()
