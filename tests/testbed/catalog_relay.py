"""What hosted REST catalogs have and Apache's reference lacks: prefixes, logins, vended keys."""

import base64
import json
import secrets
import time
from collections.abc import Callable
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl

from testbed.http_relay import Choice, HttpRelay, Reply, Request, json_reply
from testbed.iceberg import RestCatalogServer
from testbed.signatures import Keys, Scope, is_signed

TOKEN_PATH = "/login/token"


def is_commit(request: Request) -> bool:
    return request.method == "POST" and ("/tables/" in request.path or "/commit" in request.path)


def commit_to(table: str, *operations: str) -> Choice:
    """Chooses a commit that adds a snapshot to `namespace.name`, of any of these operations."""
    namespace, name = table.split(".")

    def chooses(request: Request) -> bool:
        if not (is_commit(request) and request.path.endswith(f"/{namespace}/tables/{name}")):
            return False
        return any(
            not operations or update["snapshot"]["summary"]["operation"] in operations
            for update in json.loads(request.body)["updates"]
            if update["action"] == "add-snapshot"
        )

    return chooses


class CatalogRelay(HttpRelay):
    """At first it only passes requests on.

    With a `prefix`, /v1/config announces it and every other route needs it. With a `warehouse`,
    /v1/config knows no other. With a `refusal`, that is the status of the answer to each commit.
    """

    def __init__(self, server: RestCatalogServer) -> None:
        super().__init__(server.port)
        self.prefix = ""
        self.warehouse = ""
        self.refusal: int | None = None
        self.token_url = self.url + TOKEN_PATH
        self.tokens: dict[str, float] = {}  # Each with the time at which it expires.
        self._admits: Choice = lambda _: True
        self._client: tuple[str, str, str] | None = None
        self._token_lifetime = 0
        self._vend: Callable[[], Keys] | None = None

    def demand_bearer(self, token: str) -> None:
        self._admits = lambda request: _bearer(request) == token

    def demand_oauth2(self, client_id: str, secret: str, scope: str, *, lifetime: int) -> None:
        """`token_url` gives that client tokens which last so many seconds."""
        self._client = client_id, secret, scope
        self._token_lifetime = lifetime
        self._admits = lambda request: self.tokens.get(_bearer(request), 0) > time.time()

    def demand_sigv4(self, keys: Keys, scope: Scope) -> None:
        self._admits = lambda request: is_signed(request, keys, scope)

    def vend(self, issue: Callable[[], Keys]) -> None:
        """A client that asks for them gets new keys with each table."""
        self._vend = issue

    def answer(self, request: Request) -> Reply:
        if request.path == TOKEN_PATH:
            return self._issue_token(request)
        if not self._admits(request):
            return _error(HTTPStatus.UNAUTHORIZED, "NotAuthorizedException", "Not authorized")
        if request.path == "/v1/config":
            return self._configure(request)
        start = f"/v1/{self.prefix}/" if self.prefix else "/v1/"
        if not request.path.startswith(start):
            return _error(HTTPStatus.BAD_REQUEST, "BadRequestException", "The prefix is missing")
        if self.refusal and is_commit(request):
            return _error(self.refusal, "RESTException", "The catalog is read-only today")
        request = request._replace(target="/v1/" + request.target.removeprefix(start))
        if self._vend and request.path.endswith("/credentials"):
            return json_reply(HTTPStatus.OK, _credentials(self._vend()))
        return self._with_credentials(request, self._forward(request))

    def _forward(self, request: Request) -> Reply:
        return super().answer(request._replace(headers={"content-type": "application/json"}))

    def _configure(self, request: Request) -> Reply:
        if self.warehouse not in ("", request.query.get("warehouse")):
            return _error(HTTPStatus.NOT_FOUND, "NoSuchWarehouseException", "No such warehouse")
        config = json.loads(self._forward(request).body)
        if self.prefix:
            config["overrides"]["prefix"] = self.prefix
        if self._vend:
            tables = "/v1/{prefix}/namespaces/{namespace}/tables"
            config["endpoints"].append(f"GET {tables}/{{table}}/credentials")
        return json_reply(HTTPStatus.OK, config)

    def _with_credentials(self, request: Request, reply: Reply) -> Reply:
        asked = "vended-credentials" in request.headers.get("x-iceberg-access-delegation", "")
        if self._vend and asked and b'"metadata"' in reply.body and not is_commit(request):
            return json_reply(reply.status, json.loads(reply.body) | _credentials(self._vend()))
        return reply

    def _issue_token(self, request: Request) -> Reply:
        form = dict(parse_qsl(request.body.decode()))
        if (basic := request.headers.get("authorization", "")).startswith("Basic "):
            login = base64.b64decode(basic.removeprefix("Basic ")).decode()
            form["client_id"], form["client_secret"] = login.split(":", 1)
        client = form.get("client_id"), form.get("client_secret"), form.get("scope")
        if form.get("grant_type") != "client_credentials" or client != self._client:
            return json_reply(HTTPStatus.UNAUTHORIZED, {"error": "invalid_client"})
        token = secrets.token_hex(16)
        self.tokens[token] = time.time() + self._token_lifetime
        grant = {"access_token": token, "token_type": "bearer", "expires_in": self._token_lifetime}
        return json_reply(HTTPStatus.OK, grant)


def _bearer(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token if scheme == "Bearer" else ""


def _credentials(keys: Keys) -> dict[str, Any]:
    config = {
        "s3.access-key-id": keys.access_key_id,
        "s3.secret-access-key": keys.secret_access_key,
        "s3.session-token": keys.session_token,
        "s3.session-token-expires-at-ms": str(int(keys.expires_at * 1000)),
    }
    return {"storage-credentials": [{"prefix": "s3://", "config": config}]}


def _error(status: int, kind: str, message: str) -> Reply:
    return json_reply(status, {"error": {"message": message, "type": kind, "code": status}})
