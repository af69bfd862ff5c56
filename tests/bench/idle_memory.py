"""The memory of a daemon with one sink and nothing to do."""

import http.client
import ssl
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from bench.measure import peak_mib, print_table, resident_mib
from bench.workload import ORDERS_TABLE, default_config, insert_orders, write_access_log
from harness import Daemon, Database, Kafka, unique_name
from testbed import Authority, reserve_port, temporary_postgres
from testbed.process import HOST

LIMIT_MIB = 30
FEW = 10
BACKLOG_TIMEOUT_S = 600
TOKEN = "for-the-benchmark"
VISITED = ("/", "/sinks", "/metrics")


class Memory(NamedTuple):
    fresh: float
    peak: float
    after_backlog: float


class Port:
    """The daemon's `api`, and a visitor to it."""

    def __init__(self, authority: Authority | None = None) -> None:
        self.number = reserve_port()
        self.authority = authority

    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {"listen": f"{HOST}:{self.number}", "token": TOKEN}
        if self.authority:
            identity = self.authority.issue("sinkd")
            settings["tls"] = {"cert": str(identity.certificate), "key": str(identity.key)}
        return settings

    def connect(self) -> http.client.HTTPConnection:
        if not self.authority:
            return http.client.HTTPConnection(HOST, self.number)
        trust = ssl.create_default_context(cafile=self.authority.certificate)
        return http.client.HTTPSConnection(HOST, self.number, context=trust)

    def visit(self) -> None:
        for path in VISITED:
            with closing(self.connect()) as connection:
                connection.request("GET", path, headers={"Authorization": f"Bearer {TOKEN}"})
                response = connection.getresponse()
                text = response.read().decode()
                assert response.status == http.HTTPStatus.OK, f"{path}: {text}"


class Trial:
    """The daemon delivers a few records and rests, then delivers a backlog and rests again."""

    def __init__(self, folder: Path, kafka: Kafka, backlog: int, rest_seconds: int) -> None:
        self.folder = folder
        self.kafka = kafka
        self.backlog = backlog
        self.rest_seconds = rest_seconds

    def run(self, config: dict[str, Any], port: Port, make: Callable[[int, int], None]) -> Memory:
        """`make` writes the records from the first to the last."""
        (name,) = config["sinks"]
        with closing(Daemon(self.folder / name)) as daemon:

            def resident_after(first: int, last: int) -> float:
                daemon.run("pause", name)
                make(first, last)
                daemon.run("resume", name)
                daemon.catch_up(name, timeout=BACKLOG_TIMEOUT_S)
                port.visit()
                time.sleep(self.rest_seconds)
                resident = resident_mib(daemon.pid)
                stats = daemon.stats(name)
                assert stats["messages_committed"] == last - first + 1, stats
                return resident

            daemon.start(config | {"api": port.settings()})
            daemon.catch_up(name)
            fresh = resident_after(1, FEW)
            after_backlog = resident_after(FEW + 1, FEW + self.backlog)
            return Memory(fresh, peak_mib(daemon.pid), after_backlog)

    def from_log(self, port: Port, sink_keys: dict[str, Any]) -> Memory:
        name = unique_name("idle")
        log = self.folder / f"{name}.log"
        config = default_config(log, self.kafka.address, name)
        config["sinks"][name] |= sink_keys
        return self.run(config, port, lambda first, last: append_lines(log, last - first + 1))

    def log_into_kafka(self, port: Port) -> Memory:
        return self.from_log(port, {})

    def log_into_files(self, file_format: str) -> Memory:
        return self.from_log(Port(), {"into": {"directory": "out"}, "format": file_format})

    def table_into_kafka(self) -> Memory:
        name = unique_name("idle")
        with temporary_postgres() as server:
            database = Database(server)
            database.execute(ORDERS_TABLE)
            config = default_config(Path(), self.kafka.address, name)
            config["connections"]["shop"] = {"type": "postgres", "url": database.url()}
            config["sinks"][name]["from"] = {"connection": "shop", "table": "orders"}
            return self.run(
                config, Port(), lambda first, last: insert_orders(database, first, last, 1000)
            )


def append_lines(log: Path, lines: int) -> None:
    more = log.with_suffix(".more")
    write_access_log(more, lines)
    with log.open("ab") as file:
        file.write(more.read_bytes())
    more.unlink()


def measure(folder: Path, kafka: Kafka, backlog: int, rest_seconds: int) -> list[str]:
    """Returns the figures that miss their limit."""
    trial = Trial(folder, kafka, backlog, rest_seconds)
    memories = {
        "a log into Kafka": trial.log_into_kafka(Port()),
        "the same, with api.tls": trial.log_into_kafka(Port(Authority(folder / "authority"))),
        "a table into Kafka": trial.table_into_kafka(),
        "a log into JSON Lines": trial.log_into_files("jsonl"),
        "a log into Parquet": trial.log_into_files("parquet"),
    }
    print(f"\nMiB resident, with rests of {rest_seconds} s:\n")
    print_table(
        [
            ["", f"idle after {FEW} records", "peak", f"idle after {backlog:,} more"],
            *([name, *(f"{mib:.1f}" for mib in memory)] for name, memory in memories.items()),
        ]
    )
    return [
        f"{name}: {idle:.1f} MiB when idle, not under {LIMIT_MIB}"
        for name, memory in memories.items()
        if (idle := max(memory.fresh, memory.after_backlog)) >= LIMIT_MIB
    ]
