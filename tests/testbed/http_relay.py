"""A network to an HTTP server, which can fail at a chosen request."""

import http.client
import json
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple, Self
from urllib.parse import parse_qsl, urlsplit

from testbed.process import HOST

_OF_ONE_HOP = {"connection", "content-length", "expect", "transfer-encoding"}


class Request(NamedTuple):
    method: str
    target: str
    headers: dict[str, str]  # Names are in lower case.
    body: bytes

    @property
    def path(self) -> str:
        return urlsplit(self.target).path

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


def json_reply(status: int, content: object) -> Reply:
    return Reply(status, {"content-type": "application/json"}, json.dumps(content).encode())


Choice = Callable[[Request], object]
Handling = Callable[[Request], Reply | None]  # None hangs up.


@dataclass
class Trap:
    """Waits for one request, which is in `caught` once it has been dealt with."""

    chooses: Choice
    handle: Handling
    caught: list[Request] = field(default_factory=list)


class HttpRelay:
    """While `away`, it hangs up on every request. `requests` has all others, without big bodies."""

    def __init__(self, port: int) -> None:
        self.away = False
        self.requests: list[Request] = []
        self._port = port
        self._traps: list[Trap] = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer((HOST, 0), _handler_for(self._receive))
        self.url = f"http://{HOST}:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.away = True
        self._server.shutdown()
        self._server.server_close()

    def lose_request(self, which: Choice, *, then: Callable[[], object] = lambda: None) -> Trap:
        """The server does not get it, unless a test later passes it to `answer`."""

        def lose(_: Request) -> None:
            then()

        return self._set_trap(which, lose)

    def lose_reply(
        self, which: Choice, *, then: Callable[[], object] = lambda: None, status: int | None = None
    ) -> Trap:
        """The server acts on it, `then` runs, and the client gets no answer, or only `status`."""

        def lose(request: Request) -> Reply | None:
            self.answer(request)
            then()
            return Reply(status, {}, b"") if status else None

        return self._set_trap(which, lose)

    def delay(self, which: Choice, *, meanwhile: Callable[[], object]) -> Trap:
        """It goes on to the server once `meanwhile` has returned."""

        def delay(request: Request) -> Reply:
            meanwhile()
            return self.answer(request)

        return self._set_trap(which, delay)

    def answer(self, request: Request) -> Reply:
        """The server's reply."""
        headers = {k: v for k, v in request.headers.items() if k not in _OF_ONE_HOP}
        with closing(http.client.HTTPConnection(HOST, self._port)) as connection:
            connection.request(request.method, request.target, request.body or None, headers)
            response = connection.getresponse()
            headers = {name.lower(): value for name, value in response.getheaders()}
            return Reply(response.status, headers, response.read())

    def _set_trap(self, which: Choice, handle: Handling) -> Trap:
        with self._lock:
            self._traps.append(Trap(which, handle))
            return self._traps[-1]

    def _receive(self, request: Request) -> Reply | None:
        if self.away:
            return None
        self.requests.append(request if len(request.body) < 1 << 20 else request._replace(body=b""))
        with self._lock:
            if trap := next((trap for trap in self._traps if trap.chooses(request)), None):
                self._traps.remove(trap)
        if not trap:
            return self.answer(request)
        reply = trap.handle(request)
        trap.caught.append(request)
        return reply


def _handler_for(receive: Handling) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle(self) -> None:
            with suppress(ConnectionError):  # Either side may have been killed.
                super().handle()

        def serve(self) -> None:
            size = int(self.headers.get("Content-Length", 0))
            body = self.rfile.read(size)
            headers = {name.lower(): value for name, value in self.headers.items()}
            request = Request(self.command, self.path, headers, body)
            if len(body) == size and (reply := receive(request)):
                self.send(reply)
            else:
                self.close_connection = True

        def send(self, reply: Reply) -> None:
            self.send_response_only(reply.status)
            for name, value in reply.headers.items():
                if name not in _OF_ONE_HOP:
                    self.send_header(name, value)
            size = reply.headers.get("content-length") if self.command == "HEAD" else None
            self.send_header("Content-Length", size or str(len(reply.body)))
            self.end_headers()
            self.wfile.write(reply.body)

        do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = serve  # noqa: N815

        def log_message(self, *_: Any) -> None:
            pass

    return Handler
