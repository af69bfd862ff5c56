"""What is moved: a log, with the configuration that moves it, and a table."""

import random
from pathlib import Path
from typing import Any

from harness import Database
from harness.postgres import Connection

_PAGES = ("api/v1/orders", "api/v1/items", "static/images", "account/settings", "search/results")
_AGENTS = (
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 14_5) AppleWebKit/605.1.15",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) Chrome/126.0.0.0 Safari",
)
# Far more than fit in a compressor's window, so that repeating them does not flatter lz4.
_DISTINCT_REQUESTS = 100_000

_FURTHER_COLUMNS = ("int DEFAULT random() * 1e6", "text DEFAULT left(md5(random()::text), 8)")

ORDERS_TABLE = """
CREATE TABLE orders (
  id bigint PRIMARY KEY, customer_id int, status text, total numeric(12, 2), currency char(3),
  items int, token uuid, note text, created_at timestamptz, gift boolean)
"""

# Each row as it should appear in `after`.
ORDERS_AS_SENT = """
SELECT to_jsonb(orders) || jsonb_build_object(
  'total', total::text,
  'created_at', to_char(created_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'))
FROM orders
"""

_INSERT_ORDERS = """
INSERT INTO orders
SELECT i, i * 7919 %% 100000, (ARRAY['new', 'paid', 'shipped', 'returned'])[i %% 4 + 1],
       i * 104729 %% 100000 / 100.0, (ARRAY['EUR', 'USD', 'GBP'])[i %% 3 + 1], i %% 9 + 1,
       md5(i::text)::uuid, 'Please leave parcel ' || i || ' at the door',
       timestamptz '2026-01-01 00:00+00' + i * interval '1.000123 s', i %% 10 = 0
FROM generate_series(%s::bigint, %s::bigint) i
"""

CHANGES_A_STEP = 100
_STEPS_A_TRANSACTION = 10
# 50 of the first orders, scattered over the table: no two steps share one.
_CHANGE_ORDERS = """
WITH picked AS (SELECT n, (n + %(step)s::bigint * 50) * 1000003 %% %(rows)s + 1 AS id
                FROM generate_series(0, 49) n),
     updated AS (UPDATE orders SET status = 'shipped', items = items + 1
                 WHERE id = ANY (ARRAY(SELECT id FROM picked WHERE n < 30)))
DELETE FROM orders WHERE id = ANY (ARRAY(SELECT id FROM picked WHERE n >= 30))
"""


def _request(rng: random.Random, second: int) -> str:
    client = f"10.{rng.randrange(256)}.{rng.randrange(256)}.{rng.randrange(256)}"
    time = f"11/Sep/2026:21:{second // 60:02}:{second % 60:02} +0000"
    target = f"/{rng.choice(_PAGES)}/{rng.randrange(100_000)}"
    outcome = f"{rng.choice((200, 200, 200, 304, 404))} {rng.randrange(50_000)}"
    return (
        f'{client} - - [{time}] "GET {target} HTTP/1.1" {outcome} '
        f'"https://example.com/" "{rng.choice(_AGENTS)}"'
    )


def write_access_log(path: Path, lines: int, width: int = 0) -> None:
    """Numbered web-server lines of about 196 bytes, each with six quotes; the same every time.

    With `width`, the same text is cut into lines of that many bytes.
    """
    rng = random.Random(1)
    requests = [_request(rng, n // 100) for n in range(min(lines, _DISTINCT_REQUESTS))]
    if width:
        text, size = " ".join(requests), width - len("000000000 \n")
        requests = [text[start : start + size] for start in range(0, len(text) - size, size)]
    with path.open("w") as log:
        log.writelines(f"{n:09} {requests[n % len(requests)]}\n" for n in range(lines))


def default_config(log: Path, address: str, name: str) -> dict[str, Any]:
    """One sink, whose topic has its name. Nothing is tuned, so it sends JSON with lz4."""
    sink = {"from": {"files": [str(log)]}, "into": {"connection": "kafka", "topic": name}}
    return {
        "connections": {"kafka": {"type": "kafka", "brokers": [address]}},
        "sinks": {name: sink},
    }


def create_orders(database: Database, rows: int, columns: int = 10) -> None:
    """In the place of any that there are."""
    further = [f"ALTER TABLE orders ADD c{n} {_FURTHER_COLUMNS[n % 2]}" for n in range(10, columns)]
    database.execute("DROP TABLE IF EXISTS orders", ORDERS_TABLE, *further)
    insert_orders(database, 1, rows, 1_000_000)
    database.execute("VACUUM (FREEZE, ANALYZE) orders", "CHECKPOINT")


def insert_order(connection: Connection, number: int) -> None:
    connection.execute(_INSERT_ORDERS, (number, number))


def insert_orders(database: Database, first: int, last: int, per_transaction: int) -> None:
    """Rows of about 140 bytes as text; the same every time."""
    with database.connect() as connection:
        for start in range(first, last + 1, per_transaction):
            connection.execute(_INSERT_ORDERS, (start, min(start + per_transaction - 1, last)))


def change_orders(database: Database, rows: int, changes: int) -> None:
    """To a table of `rows` orders, in steps of 50 inserts, 30 updates and 20 deletes."""
    steps = range(changes // CHANGES_A_STEP)
    with database.connect() as connection:
        for first in steps[::_STEPS_A_TRANSACTION]:
            with connection.transaction():
                for step in steps[first : first + _STEPS_A_TRANSACTION]:
                    take_step(connection, rows, step)


def take_step(connection: Connection, rows: int, step: int) -> None:
    """One of the steps of `change_orders`, which count from 0."""
    newest = rows + step * 50
    connection.execute(_INSERT_ORDERS, (newest + 1, newest + 50))
    connection.execute(_CHANGE_ORDERS, {"step": step, "rows": rows})
