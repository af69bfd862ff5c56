"""The speed of `sinkd verify`, beside that of the load that it checks."""

import statistics
from pathlib import Path
from typing import Any

from bench.measure import Figures, print_table, rate, run_to_its_end, spread
from bench.servers import empty_database
from bench.targets import ratios
from bench.workload import create_orders, write_access_log
from harness import Daemon, Database, Kafka, unique_name

LEAST_RATIO = 0.5

_TABLE = {"connection": "shop", "table": "orders"}
_TOPIC = {"connection": "kafka"}
PAIRS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "A log with a topic": ({"files": "../access.log"}, _TOPIC),
    "A table with a topic": (_TABLE, _TOPIC),
    "A table with PostgreSQL": (_TABLE, {"connection": "copy"}),
    "A table with Iceberg": (_TABLE, {"connection": "lake"}),
    "A table with JSON Lines": (_TABLE, {"directory": "out"}),
}


def _round(folder: Path, kafka: Kafka, shop: Database, pair: str, records: int) -> list[Figures]:
    """The load, and then `verify`."""
    name, (source, into) = unique_name("load"), PAIRS[pair]
    copy = Database(shop.server)
    stream = {
        "mode": "load",
        "from": source,
        "into": into | ({"topic": name} if into is _TOPIC else {}),
    }
    connections = {
        "shop": {"type": "postgres", "url": shop.url()},
        "copy": {"type": "postgres", "url": copy.url()},
        "kafka": {"type": "kafka", "brokers": [kafka.address]},
        "lake": {"type": "iceberg", "catalog": "embedded", "warehouse": "lake"},
    }
    sinkd = Daemon(folder / name)
    sinkd.configure({"connections": connections, "streams": {name: stream}})
    commands = sinkd.command("stream", "run", name), sinkd.command("verify", name)
    figures = [run_to_its_end(command, records) for command in commands]
    copy.drop()
    return figures


def measure(folder: Path, kafka: Kafka, records: int, rounds: int) -> list[str]:
    write_access_log(folder / "access.log", records)
    table = [["", "records/s", "over the load's", "CPU µs a record", "peak MiB"]]
    misses = []
    with empty_database() as shop:
        create_orders(shop, records)
        for pair in PAIRS:
            results = [_round(folder, kafka, shop, pair, records) for _ in range(rounds)]
            loads, checks = zip(*results, strict=True)
            shares = ratios(checks, loads, rate)
            table.append(
                [
                    pair,
                    spread(map(rate, checks), 0),
                    spread(shares, 2),
                    spread((it.cpu_us for it in checks), 2),
                    spread((it.peak_mib for it in checks), 0),
                ]
            )
            if (share := statistics.median(shares)) < LEAST_RATIO:
                misses.append(f"{pair}: verify has {share:.2f} of the load's rate")
    print(f"\n`sinkd verify` of {records:,} records; median (least to most) of {rounds}:\n")
    print_table(table)
    return misses
