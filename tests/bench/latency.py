"""How soon a record arrives: beside Debezium, beside a busy sink, and after kill -9."""

import json
import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from bench import targets
from bench.measure import print_table, spread, turns
from bench.orders import id_in
from bench.servers import empty_database, tuned_connect
from bench.stopwatch import Stopwatch, after, timing
from bench.table_movers import Debezium, Mover, Sinkd, remove_job, topic_of
from bench.workload import create_orders, default_config, insert_order, write_access_log
from harness import Daemon, Database, Kafka, unique_name
from testbed import spawn

WARM_UP_S = 20
BACKLOG_LINES = 5_000_000
KILLS = 7
MOST_OF_DEBEZIUMS_MEDIAN = 0.6
SLOWEST_RESTART_S = 1.5
# Beside a backlog, a record should still come within the default `commit_interval`.
SLOWEST_MEDIAN_BESIDE_A_BACKLOG_MS = 100

# Each round's delays.
Rounds = Sequence[Sequence[float]]


def _percentiles(rounds: Rounds, percent: int) -> list[float]:
    return [statistics.quantiles(delays, n=100)[percent - 1] for delays in rounds]


@contextmanager
def _following(mover: Mover, kafka: Kafka, database: Database) -> Iterator[Stopwatch]:
    """Once its snapshot is over, and inserts flow."""
    name = unique_name("bench")
    create_orders(database, 0)
    with (
        database.connect() as connection,
        timing(
            kafka, topic_of(name), lambda n: insert_order(connection, n), lambda m: id_in(m.key())
        ) as stopwatch,
    ):
        stopwatch.write_one()
        mover.launch(name)
        stopwatch.await_all()
        stopwatch.delays_ms(after(1))
        yield stopwatch
        mover.stop(name)
    remove_job(name, kafka, database)


def _race(
    movers: Mapping[str, Mover], kafka: Kafka, database: Database, seconds: int, rounds: int
) -> dict[str, Rounds]:
    results: dict[str, list[list[float]]] = {name: [] for name in movers}
    for name in turns(movers, rounds):
        with _following(movers[name], kafka, database) as stopwatch:
            results[name].append(delays := stopwatch.delays_ms(after(seconds)))
        print(f"  {name:8} {statistics.median(delays):5.1f} ms", flush=True)
    return dict(results)


def _beside_a_backlog(sinkd: Sinkd, kafka: Kafka, database: Database) -> list[float]:
    name = unique_name("backlog")
    log = sinkd.daemon.folder / f"{name}.log"
    write_access_log(hidden := log.with_name("hidden"), BACKLOG_LINES)
    sinkd.others = default_config(log, kafka.address, name)["sinks"]
    with _following(sinkd, kafka, database) as stopwatch:
        hidden.rename(log)
        waiter = spawn(sinkd.daemon.command("wait", name, "--for", "caught-up"))
        delays = stopwatch.delays_ms(lambda: waiter.poll() is not None)
        assert sinkd.daemon.stats(name)["messages_committed"] == BACKLOG_LINES, sinkd.daemon.log
    sinkd.others = {}
    kafka.delete_topic(name)
    log.unlink()
    return delays


def _restart_s(stopwatch: Stopwatch, kill: Callable[[], None], revive: Callable[[], None]) -> float:
    """It is killed while records flow, and must deliver one that was written after that."""
    stopwatch.write_until(after(0.5))
    kill()
    stopwatch.write_one()
    revived_at = time.monotonic()
    revive()
    stopwatch.await_all()
    return stopwatch.arrived_at[-1] - revived_at


def _table_restarts_s(mover: Mover, kafka: Kafka, database: Database, kills: int) -> list[float]:
    with _following(mover, kafka, database) as stopwatch:
        return [_restart_s(stopwatch, mover.kill, mover.revive) for _ in range(kills)]


def _log_restarts_s(daemon: Daemon, kafka: Kafka) -> list[float]:
    name = unique_name("bench")
    path = daemon.folder / f"{name}.log"
    with (
        path.open("wb", buffering=0) as log,
        timing(
            kafka,
            name,
            lambda number: log.write(b"%d\n" % number),
            lambda message: int(json.loads(message.value() or b"")["message"]),
        ) as stopwatch,
    ):
        daemon.start(default_config(path, kafka.address, name))
        times = [_restart_s(stopwatch, daemon.kill, daemon.launch) for _ in range(KILLS)]
        daemon.stop()
    return times


def compare(folder: Path, kafka: Kafka, seconds: int, rounds: int) -> list[str]:
    with (
        empty_database() as database,
        tuned_connect(folder, kafka) as worker,
        closing(Daemon(folder / unique_name("sinkd"))) as daemon,
    ):
        sinkd = Sinkd(daemon, kafka, database, commit_interval="5ms")
        debezium = Debezium(worker, database)
        movers = {"sinkd": sinkd, "Debezium": debezium}
        print("Warming up")
        _race(movers, kafka, database, WARM_UP_S, 1)
        print(f"\nAn insert about every 10 ms, for {seconds} s")
        delays = _race(movers, kafka, database, seconds, rounds)
        delays["sinkd, beside a backlog"] = [_beside_a_backlog(sinkd, kafka, database)]
        restarts = {
            "sinkd, a log": _log_restarts_s(daemon, kafka),
            "sinkd, a table": _table_restarts_s(
                Sinkd(daemon, kafka, database), kafka, database, KILLS
            ),
            "Debezium": _table_restarts_s(debezium, kafka, database, 1),
        }
    return _judge_delays(delays) + _judge_restarts(restarts)


def _judge_delays(delays: Mapping[str, Rounds]) -> list[str]:
    print(
        "\nFrom before an INSERT until a consumer has it. Median (least to most) of the rounds:\n"
    )
    rows = [
        [name, *(spread(_percentiles(rounds, percent), 1) for percent in (50, 99))]
        for name, rounds in delays.items()
    ]
    print_table([["", "median ms", "99th percentile ms"], *rows])
    ours, theirs, crowded = delays.values()
    misses = targets.at_most(
        "the median ms beside a backlog",
        statistics.median(crowded[0]),
        SLOWEST_MEDIAN_BESIDE_A_BACKLOG_MS,
    )
    for work, percent, target in (
        ("Insert to consumer, median", 50, round(1 / MOST_OF_DEBEZIUMS_MEDIAN, 2)),
        ("Insert to consumer, 99th percentile", 99, 1),
    ):
        pairs = zip(_percentiles(ours, percent), _percentiles(theirs, percent), strict=True)
        misses += targets.beside(work, "Debezium", [other / one for one, other in pairs], target)
    return misses


def _judge_restarts(restarts: Mapping[str, Sequence[float]]) -> list[str]:
    print("\nFrom the launch after kill -9 until a new record arrives:\n")
    print_table([["", "seconds"], *([name, spread(it, 2)] for name, it in restarts.items())])
    log, table, _ = restarts.values()
    return targets.at_most("the slowest restart in seconds", max(*log, *table), SLOWEST_RESTART_S)
