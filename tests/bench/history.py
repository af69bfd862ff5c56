"""How soon a daemon with a long history starts and answers, beside one with none."""

import sqlite3
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from bench.measure import print_table, spread
from harness import Daemon, eventually

START_LIMIT_MS = 1000
ANSWER_LIMIT_MS = 50
ANSWERS_A_ROUND = 20
PRUNING_TIMEOUT_S = 600
NUMBERS = "WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT :rows)"
# A row a second, up to `days` ago.
TIME = "strftime('%Y-%m-%d %H:%M:%f+00', 'now', -:days || ' days', (i - :rows) || ' seconds')"

SINK_HISTORY = f"""{NUMBERS} INSERT INTO sink_status_history
SELECT {TIME}, id, 'stalled', 'kafka: no broker answers at 127.0.0.1:9092',
       '{{"hints":["Check that the brokers are up."]}}', 'node.r1', name, NULL
FROM n CROSS JOIN sink_records ON number = i % :sinks + 1 ORDER BY i"""

# Two rows for each run, as from a timer. The stream's own record stays its last.
STREAM_HISTORY = f"""{NUMBERS} INSERT INTO stream_status_history
SELECT {TIME}, 'export', 'run-' || (i / 2), iif(i % 2, 'FINISHED', 'RUNNING'), NULL, NULL, NULL
FROM n"""
MAKE_ROOM_FOR_RUNS = "UPDATE stream_runs SET number = :rows + 1"
RUNS = f"""{NUMBERS} INSERT INTO stream_runs
SELECT i + 1, 'export', 'run-' || (i / 2), 0, 'files', 'default', 'sinkd-export', NULL, NULL, NULL,
       'load', 0, 0, NULL, 0, 'FINISHED', {TIME}, NULL, NULL, NULL, NULL, NULL, NULL,
       0, 1, 0, 1, 1, 0
FROM n WHERE i % 2"""
OF_STREAMS = (STREAM_HISTORY, MAKE_ROOM_FOR_RUNS, RUNS)


class Case(NamedTuple):
    sinks: int
    statements: tuple[str, ...]
    days_old: int = 0


CASES = {
    "one sink, no history": Case(1, ()),
    "one sink": Case(1, (SINK_HISTORY,)),
    "one stream": Case(1, OF_STREAMS),
    "one sink, all too old": Case(1, (SINK_HISTORY,), days_old=100),
    "one stream, all too old": Case(1, OF_STREAMS, days_old=100),
    "100 sinks, no history": Case(100, ()),
    "100 sinks": Case(100, (SINK_HISTORY,)),
    "100 sinks, all too old": Case(100, (SINK_HISTORY,), days_old=100),
}


def config_with(sinks: int) -> dict[str, Any]:
    job = {"from": {"files": "app.log"}, "into": {"directory": "out"}}
    return {
        "sinks": {f"app{number}": job for number in range(sinks)},
        "streams": {"export": {"mode": "load", **job}},
    }


def fill(daemon: Daemon, case: Case, rows: int) -> None:
    daemon.start(config_with(case.sinks))
    daemon.stop()
    with closing(sqlite3.connect(daemon.state_dir / "sinkd.db")) as database, database:
        for statement in case.statements:
            database.execute(statement, {"rows": rows, "sinks": case.sinks, "days": case.days_old})


def milliseconds(action: Callable[[], object]) -> float:
    began = time.monotonic()
    action()
    return (time.monotonic() - began) * 1000


def has_old_rows(daemon: Daemon, case: Case) -> bool:
    """More than the one that each job may keep."""
    counts = (
        f"SELECT count(*) AS rows FROM (SELECT 1 FROM {kind}_status_history"
        f" WHERE occurred_at < date('now', '-90 days') LIMIT {case.sinks + 1})"
        for kind in ("sink", "stream")
    )
    return any(daemon.sql(count)[0]["rows"] > case.sinks for count in counts)


def measure_case(daemon: Daemon, case: Case, rounds: int) -> dict[str, list[float]]:
    def request(method: str, path: str) -> None:
        response = daemon.http(method, path)
        assert response.status == 200, f"{path}: {response.text}"

    def start() -> None:
        daemon.launch()
        eventually(daemon.answers, "/health to answer", interval=0.002)

    questions: dict[str, Callable[[], object]] = {
        "status": lambda: daemon.run("status"),
        "status NAME": lambda: daemon.run("status", "app0"),
        "/metrics": lambda: request("GET", "/metrics"),
        "history?limit=100": lambda: request("GET", "/sinks/app0/history?limit=100"),
    }
    times = defaultdict(list)
    for number in range(1, rounds + 1):
        times["start-up"].append(milliseconds(start))
        for _ in range(ANSWERS_A_ROUND):
            for name, ask in questions.items():
                times[name].append(milliseconds(ask))
        if number < rounds:
            daemon.stop()

    deadline = time.monotonic() + PRUNING_TIMEOUT_S
    while has_old_rows(daemon, case):
        assert time.monotonic() < deadline, "the old rows stay"
        for name, ask in questions.items():
            times[name].append(milliseconds(ask))
    daemon.stop()
    return times


def measure(folder: Path, rows: int, rounds: int) -> list[str]:
    """Returns the medians that miss their limit."""
    table, misses = [], []
    for number, (name, case) in enumerate(CASES.items()):
        with closing(Daemon(folder / f"history{number}")) as daemon:
            fill(daemon, case, rows)
            times = measure_case(daemon, case, rounds)
        table.append([name, *(spread(taken, 1) for taken in times.values())])
        for what, taken in times.items():
            limit = START_LIMIT_MS if what == "start-up" else ANSWER_LIMIT_MS
            if (median := statistics.median(taken)) >= limit:
                misses.append(f"{name}: {what} takes {median:.0f} ms, not under {limit}")
    print(f"\nMilliseconds with {rows:,} rows of history, as median (least to most):\n")
    print_table([["", *times], *table])
    return misses
