"""A stand-in for Confluent's Schema Registry, which no package offers: the calls that we use."""

import base64
import json
import ssl
import threading
from collections import defaultdict
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import unquote, urlsplit

import fastavro

from testbed.certificates import Authority
from testbed.process import HOST

Reply = tuple[int, Any]


class SchemaRegistry:
    """Holds each subject to BACKWARD compatibility, until its `/config` says NONE.

    With `login`, as `USER:PASSWORD`, it admits nobody else. With `authority` it speaks TLS, and
    wants a client certificate. While `read_only`, it refuses new schemas.
    """

    def __init__(self, *, login: str = "", authority: Authority | None = None) -> None:
        self.read_only = False
        self.subjects: dict[str, list[int]] = defaultdict(list)
        self._schemas: list[Any] = []
        self._unchecked: set[str] = set()
        self._authorization = (
            f"Basic {base64.b64encode(login.encode()).decode()}" if login else None
        )
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer((HOST, 0), _handler_for(self))
        if authority:
            tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=authority.certificate)
            tls.verify_mode = ssl.CERT_REQUIRED
            tls.load_cert_chain(*authority.issue("registry"))
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if authority else 'http'}://{HOST}:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def answer(self, method: str, path: list[str], body: Any, authorization: str | None) -> Reply:
        if self._authorization not in (None, authorization):
            return _error(401, "Unauthorized")
        with self._lock:
            match method, path:
                case "GET", ["schemas", "ids", number]:
                    return HTTPStatus.OK, {"schema": json.dumps(self._schemas[int(number) - 1])}
                case "PUT", ["config", subject] if body == {"compatibility": "NONE"}:
                    self._unchecked.add(subject)
                    return HTTPStatus.OK, body
                case "POST", ["subjects", subject]:
                    return self._look_up(subject, json.loads(body["schema"]))
                case "POST", ["subjects", subject, "versions"]:
                    return self._register(subject, json.loads(body["schema"]))
                case "POST", ["compatibility", "subjects", subject, "versions", "latest"]:
                    return self._test(subject, json.loads(body["schema"]))
        return _error(404, "HTTP 404 Not Found")

    def _look_up(self, subject: str, schema: Any) -> Reply:
        if subject not in self.subjects:
            return _error(40401, f"Subject '{subject}' not found.")
        for number in self.subjects[subject]:
            if self._schemas[number - 1] == schema:
                return HTTPStatus.OK, {"subject": subject, "id": number}
        return _error(40403, "Schema not found")

    def _register(self, subject: str, schema: Any) -> Reply:
        if self.read_only:
            return _error(40301, "User is denied operation Write on Subject")
        if not self._is_compatible(subject, schema):
            return _error(409, "Schema being registered is incompatible with an earlier schema")
        if schema not in self._schemas:
            self._schemas.append(schema)
        number = self._schemas.index(schema) + 1
        if number not in self.subjects[subject]:
            self.subjects[subject].append(number)
        return HTTPStatus.OK, {"id": number}

    def _test(self, subject: str, schema: Any) -> Reply:
        if subject not in self.subjects:
            return _error(40401, f"Subject '{subject}' not found.")
        return HTTPStatus.OK, {"is_compatible": self._is_compatible(subject, schema)}

    def _is_compatible(self, subject: str, schema: Any) -> bool:
        reader = fastavro.parse_schema(schema)
        if subject not in self.subjects or subject in self._unchecked:
            return True
        return _reads(reader, fastavro.parse_schema(self._schemas[self.subjects[subject][-1] - 1]))


def _error(code: int, message: str) -> Reply:
    return int(str(code)[:3]), {"error_code": code, "message": message}


def _reads(reader: Any, writer: Any) -> bool:
    """Avro's rules of resolution, with only the promotion of int to long."""
    if isinstance(writer, list):
        return all(_reads(reader, branch) for branch in writer)
    if isinstance(reader, list):
        return any(_reads(branch, writer) for branch in reader)
    kinds = [schema["type"] if isinstance(schema, dict) else schema for schema in (reader, writer)]
    if kinds == ["array", "array"]:
        return _reads(reader["items"], writer["items"])
    if kinds != ["record", "record"]:
        return kinds[0] == kinds[1] or kinds == ["long", "int"]
    written = {field["name"]: field["type"] for field in writer["fields"]}
    return reader["name"] == writer["name"] and all(
        _reads(field["type"], written[field["name"]])
        if field["name"] in written
        else "default" in field
        for field in reader["fields"]
    )


def _handler_for(registry: SchemaRegistry) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def serve(self) -> None:
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path = [unquote(part) for part in urlsplit(self.path).path.split("/")[1:]]
            body = json.loads(sent or "null")
            status, reply = registry.answer(self.command, path, body, self.headers["Authorization"])
            text = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text)

        do_GET = do_POST = do_PUT = serve  # noqa: N815

        def log_message(self, *_: Any) -> None:
            pass

    return Handler
