"""A network before a MySQL server, on which one reply can be lost."""

import select
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from testbed.mysql import MysqlServer
from testbed.process import HOST


class MysqlRelay:
    """It reads the statements, so the client must not use TLS."""

    def __init__(self, server: MysqlServer) -> None:
        self._server = server
        self._listener = socket.create_server((HOST, 0))
        self.port: int = self._listener.getsockname()[1]
        self._trap: tuple[bytes, Callable[[], object], threading.Event] | None = None
        threading.Thread(target=self._accept, daemon=True).start()

    def lose_reply(self, statement: bytes, then: Callable[[], object]) -> threading.Event:
        """Once the server has answered it, calls `then` and cuts that connection."""
        self._trap = statement, then, (lost := threading.Event())
        return lost

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with suppress(OSError), client, socket.create_connection((HOST, self._server.port)) as far:
            for end in (client, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := (sender := select.select([client, far], [], [])[0][0]).recv(1 << 16):
                (far if sender is client else client).sendall(data)
                if (trap := self._trap) and sender is client and data[5:] == trap[0]:
                    self._trap = None
                    far.recv(1 << 16)
                    trap[1]()
                    trap[2].set()
                    return
