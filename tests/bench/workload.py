"""The log that is moved, and the configuration that moves it."""

import random
from pathlib import Path
from typing import Any

_PAGES = ("api/v1/orders", "api/v1/items", "static/images", "account/settings", "search/results")
_AGENTS = (
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 14_5) AppleWebKit/605.1.15",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) Chrome/126.0.0.0 Safari",
)
# Far more than fit in a compressor's window, so that repeating them does not flatter lz4.
_DISTINCT_REQUESTS = 100_000


def _request(rng: random.Random, second: int) -> str:
    client = f"10.{rng.randrange(256)}.{rng.randrange(256)}.{rng.randrange(256)}"
    time = f"11/Sep/2026:21:{second // 60:02}:{second % 60:02} +0000"
    target = f"/{rng.choice(_PAGES)}/{rng.randrange(100_000)}"
    outcome = f"{rng.choice((200, 200, 200, 304, 404))} {rng.randrange(50_000)}"
    return (
        f'{client} - - [{time}] "GET {target} HTTP/1.1" {outcome} '
        f'"https://example.com/" "{rng.choice(_AGENTS)}"'
    )


def write_access_log(path: Path, lines: int) -> None:
    """Numbered web-server lines of about 196 bytes, each with six quotes; the same every time."""
    rng = random.Random(1)
    requests = [_request(rng, n // 100) for n in range(min(lines, _DISTINCT_REQUESTS))]
    with path.open("w") as log:
        log.writelines(f"{n:09} {requests[n % len(requests)]}\n" for n in range(lines))


def default_config(log: Path, address: str, name: str) -> dict[str, Any]:
    """One sink, whose topic has its name. Nothing is tuned, so it sends JSON with lz4."""
    sink = {"from": {"files": [str(log)]}, "into": {"connection": "kafka", "topic": name}}
    return {
        "connections": {"kafka": {"type": "kafka", "brokers": [address]}},
        "sinks": {name: sink},
    }
