"""What Amazon's S3 has and the testbed's lacks: temporary keys, which expire."""

import math
import time
from http import HTTPStatus

from testbed.http_relay import HttpRelay, Reply, Request
from testbed.s3 import ACCESS_KEY_ID, REGION, SECRET_ACCESS_KEY, S3Server
from testbed.signatures import Keys, Scope, is_signed, signed_anew

_SCOPE = Scope("s3", REGION)
_SERVER_KEYS = Keys(ACCESS_KEY_ID, SECRET_ACCESS_KEY)


class S3Relay(HttpRelay):
    """Admits only requests that are signed with one of `keys`; at first, the server's own."""

    def __init__(self, server: S3Server) -> None:
        super().__init__(server.port)
        self.keys = [_SERVER_KEYS]

    def issue_keys(self, seconds: float = math.inf) -> Keys:
        keys = Keys.temporary(seconds)
        self.keys.append(keys)
        return keys

    def answer(self, request: Request) -> Reply:
        keys = next((keys for keys in self.keys if is_signed(request, keys, _SCOPE)), None)
        if not keys:
            return _error(HTTPStatus.FORBIDDEN, "SignatureDoesNotMatch")
        if keys.expires_at < time.time():
            return _error(HTTPStatus.BAD_REQUEST, "ExpiredToken")
        return super().answer(signed_anew(request, _SERVER_KEYS, _SCOPE))


def _error(status: int, code: str) -> Reply:
    body = f"<Error><Code>{code}</Code><Message>The relay refuses these keys.</Message></Error>"
    return Reply(status, {"content-type": "application/xml"}, body.encode())
