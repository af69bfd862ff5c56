"""AWS Signature Version 4, as Amazon's own botocore computes it."""

import hashlib
import math
import re
import secrets
import time
from typing import NamedTuple, Self

from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from testbed.http_relay import Request

_AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(?P<key>[^/]+)/\S+, ?"
    r"SignedHeaders=(?P<headers>\S+), ?Signature=(?P<signature>\w+)"
)


class Keys(NamedTuple):
    access_key_id: str
    secret_access_key: str
    session_token: str | None = None
    expires_at: float = math.inf

    @classmethod
    def temporary(cls, seconds: float = math.inf) -> Self:
        key, secret, token = (secrets.token_hex(10) for _ in range(3))
        return cls(f"ASIA{key}", secret, token, time.time() + seconds)


class Scope(NamedTuple):
    service: str
    region: str


def _signer(keys: Keys, scope: Scope) -> SigV4Auth:
    kind = S3SigV4Auth if scope.service == "s3" else SigV4Auth
    credentials = Credentials(keys.access_key_id, keys.secret_access_key, keys.session_token)
    return kind(credentials, scope.service, scope.region)


def _for_botocore(request: Request, headers: dict[str, str]) -> AWSRequest:
    url = f"http://{request.headers['host']}{request.path}"
    return AWSRequest(request.method, url, headers, data=request.body, params=request.query)


def is_signed(request: Request, keys: Keys, scope: Scope) -> bool:
    claim = _AUTHORIZATION.fullmatch(request.headers.get("authorization", ""))
    if not claim or claim["key"] != keys.access_key_id:
        return False
    if request.headers.get("x-amz-security-token") != keys.session_token:
        return False
    digest = hashlib.sha256(request.body).hexdigest()
    allowed_digests = {digest, "UNSIGNED-PAYLOAD"} if scope.service == "s3" else {digest}
    if request.headers.get("x-amz-content-sha256", digest) not in allowed_digests:
        return False
    names = claim["headers"].split(";")
    signed = _for_botocore(request, {name: request.headers[name] for name in names})
    signed.context["timestamp"] = request.headers["x-amz-date"]
    signer = _signer(keys, scope)
    text = signer.string_to_sign(signed, signer.canonical_request(signed))
    return bool(signer.signature(text, signed) == claim["signature"])


def signed_anew(request: Request, keys: Keys, scope: Scope) -> Request:
    dropped = ("authorization", "x-amz-security-token", "content-length", "expect")
    signed = _for_botocore(request, {k: v for k, v in request.headers.items() if k not in dropped})
    _signer(keys, scope).add_auth(signed)
    return request._replace(headers={k.lower(): v for k, v in signed.headers.items()})
