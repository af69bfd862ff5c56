"""A daemon's TCP port, and its server-sent events."""

import http.client
import json
import socket
import ssl
from collections.abc import Iterator
from typing import Any

from harness.checks import PATIENCE_S
from harness.daemon import Response, Row, exchange
from testbed import reserve_port
from testbed.process import HOST


class Port:
    """Speaks TLS once `trust` is set."""

    def __init__(self) -> None:
        self.number = reserve_port()
        self.address = f"{HOST}:{self.number}"
        self.trust: ssl.SSLContext | None = None

    def open(self) -> socket.socket:
        return socket.create_connection((HOST, self.number), PATIENCE_S)

    def connect(self) -> http.client.HTTPConnection:
        if self.trust:
            return http.client.HTTPSConnection(self.address, timeout=PATIENCE_S, context=self.trust)
        return http.client.HTTPConnection(self.address, timeout=PATIENCE_S)

    def http(self, method: str, path: str, **headers: Any) -> Response:
        return exchange(self.connect(), method, path, headers=headers)


def follow(connection: http.client.HTTPConnection, path: str, **headers: Any) -> Iterator[Row]:
    """The events from now on, until the daemon hangs up."""
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    assert (response.status, response.headers["Content-Type"]) == (200, "text/event-stream")

    def events() -> Iterator[Row]:
        with response:
            # A reader that lags is hung up on, perhaps in the middle of an event.
            whole = (line for line in response if line.endswith(b"\n"))
            yield from (json.loads(line[6:]) for line in whole if line.startswith(b"data: "))

    return events()
