"""MySQL's orders into a topic, beside Debezium; and into PostgreSQL, beside pgloader."""

import json
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path

from bench import load, targets
from bench.measure import Figures, print_comparison, rate, run_to_its_end, turns, watch
from bench.orders import COMPARED_WHOLE_EVERY, MEMORY_LIMIT_MIB, Phases, Work, id_in, judge
from bench.servers import empty_database, fast_kafka, tuned_connect
from bench.table_movers import DEBEZIUM_TUNING
from harness import Daemon, Database, Kafka, eventually, unique_name
from harness.mysql import Schema, series
from testbed import ConnectWorker, temporary_mysql

SNAPSHOT, CHANGES = "MySQL's snapshot into Kafka", "MySQL's changes into Kafka"
LOAD = "MySQL into PostgreSQL"
WARM_UP = Work(300_000, 300_000)
SETTINGS = {"innodb-buffer-pool-size": "1G", "default-time-zone": "+00:00"}

_TABLE = """
CREATE TABLE orders (
  id bigint PRIMARY KEY, customer_id int, status varchar(20), total decimal(12, 2),
  currency char(3), items int, token char(36), note text, created_at timestamp(6) NULL, gift bool)
"""
_INSERT = """
INSERT INTO orders
SELECT i, i * 7919 % 100000, elt(i % 4 + 1, 'new', 'paid', 'shipped', 'returned'),
  i * 104729 % 100000 / 100, elt(i % 3 + 1, 'EUR', 'USD', 'GBP'), i % 9 + 1, left(sha2(i, 256), 36),
  concat('Please leave parcel ', i, ' at the door'),
  TIMESTAMP '2026-01-01 00:00:00' + INTERVAL i * 1000123 MICROSECOND, i % 10 = 0
FROM (SELECT i + {before} i FROM numbers) n
"""
_COMPARED = "id, customer_id, status, CAST(total AS CHAR) total, currency, items, token, note"


def insert_orders(schema: Schema, after: int, count: int) -> None:
    """1,000 a transaction."""
    schema.execute(*(_INSERT.format(before=it) for it in range(after, after + count, 1000)))


def create_orders(schema: Schema, rows: int) -> None:
    numbers = f"CREATE TABLE numbers (PRIMARY KEY (i)) SELECT i FROM {series(1000)}"
    schema.execute("DROP TABLE IF EXISTS orders, numbers", _TABLE, numbers)
    insert_orders(schema, 0, rows)


# Each begins or resumes the job of that name. It returns the process's id, and how to stop it.
Mover = Callable[[str], tuple[int, Callable[[], None]]]


def by_sinkd(daemon: Daemon, kafka: Kafka, schema: Schema) -> Mover:
    def launch(name: str) -> tuple[int, Callable[[], None]]:
        connections = {
            "kafka": {"type": "kafka", "brokers": [kafka.address]},
            "shop": {"type": "mysql", "url": schema.url()},
        }
        into = {"connection": "kafka", "topic": f"{name}.{schema.name}.orders"}
        sink = {"from": {"connection": "shop", "table": "orders"}, "into": into}
        daemon.launch({"connections": connections, "sinks": {name: sink}})
        return daemon.pid, daemon.stop

    return launch


def by_debezium(worker: ConnectWorker, schema: Schema) -> Mover:
    # With a fetch size, its driver would hold the whole table.
    tuning = {key: value for key, value in DEBEZIUM_TUNING.items() if "fetch" not in key}
    tuning["table.include.list"] = f"{schema.name}.orders"

    def launch(name: str) -> tuple[int, Callable[[], None]]:
        worker.follow(name, schema.server, schema.name, tuning)
        assert worker.pid, worker.log.read_text()
        return worker.pid, lambda: worker.remove(name)

    return launch


def _turn(mover: Mover, kafka: Kafka, schema: Schema, work: Work) -> tuple[Figures, Figures]:
    name = unique_name("bench")
    kafka.create_topic(topic := f"{name}.{schema.name}.orders")

    def move(records: int, last_id: int) -> Figures:
        start = kafka.end_offsets(topic)[0]
        pid, stop = mover(name)
        figures = watch(kafka, topic, pid, records, start)
        tail = start + records - 1
        eventually(lambda: last_id in [id_in(it.key()) for it in kafka.messages(topic, start=tail)])
        stop()
        return figures

    snapshot = move(work.rows, work.rows)
    insert_orders(schema, work.rows, work.changes)
    changes = move(work.changes, work.rows + work.changes)

    sample = schema.rows(f"SELECT {_COMPARED} FROM orders WHERE id % {COMPARED_WHOLE_EVERY} = 1")
    expected, count = {row["id"]: row for row in sample}, 0
    for count, message in enumerate(kafka.messages(topic), start=1):
        assert id_in(message.key()) == count, f"{message.key()!r} came in the place of {count:,}"
        if row := expected.get(count):
            assert row.items() <= json.loads(message.value() or b"")["after"].items(), row
    assert count == work.rows + work.changes, f"the topic has {count:,} records"
    kafka.delete_topic(topic)
    schema.execute(f"DELETE FROM orders WHERE id > {work.rows}", "ALTER TABLE orders FORCE")
    return snapshot, changes


def _race(
    movers: Mapping[str, Mover], kafka: Kafka, schema: Schema, work: Work, rounds: int
) -> Phases:
    create_orders(schema, work.rows)
    results = Phases({name: [] for name in movers}, {name: [] for name in movers})
    for name in turns(movers, rounds):
        results.add(name, *_turn(movers[name], kafka, schema, work))
    return results


def into_kafka(folder: Path, work: Work, rounds: int) -> list[str]:
    with (
        fast_kafka(folder) as kafka,
        temporary_mysql(settings=SETTINGS) as server,
        tuned_connect(folder, kafka) as worker,
        closing(Daemon(folder / unique_name("sinkd"))) as daemon,
    ):
        schema = Schema(server)
        movers = {"sinkd": by_sinkd(daemon, kafka, schema), "Debezium": by_debezium(worker, schema)}
        print(f"Warming up, with {schema.value('SELECT version()')}")
        _race(movers, kafka, schema, WARM_UP, 1)
        print(f"\n{work.rows:,} rows, then {work.changes:,} inserts")
        snapshot, changes = _race(movers, kafka, schema, work, rounds)
    return judge(SNAPSHOT, snapshot, 5) + judge(CHANGES, changes, 3)


def _load_command(name: str, folder: Path, schema: Schema, target: Database) -> load.Command:
    if name == "pgloader":
        return ["pgloader", "--root-dir", folder / "pgloader", schema.url(), target.url()]
    stream = {
        "mode": "load",
        "from": {"connection": "source", "table": "orders"},
        "into": {"connection": "target"},
    }
    connections = {
        "source": {"type": "mysql", "url": schema.url()},
        "target": {"type": "postgres", "url": target.url()},
    }
    sinkd = Daemon(folder / target.name)
    sinkd.configure({"connections": connections, "streams": {"move": stream}})
    return sinkd.command("stream", "run", "move")


def into_postgres(folder: Path, rows: int, rounds: int) -> list[str]:
    results: dict[str, list[Figures]] = {"sinkd": [], "pgloader": []}
    sums = "SELECT count(*) n, sum(total) total, sum(length(note)) notes FROM {}.orders"
    with temporary_mysql(settings=SETTINGS) as server, empty_database() as first:
        create_orders(schema := Schema(server), rows)
        schema.execute("DROP TABLE numbers")
        for name in turns(results, rounds):
            target = Database(first.server)
            results[name].append(run_to_its_end(_load_command(name, folder, schema, target), rows))
            query = sums.format(schema.name)
            assert target.rows(query) == schema.rows(query), f"the copy by {name} differs"
            target.drop()
    print(f"\nA load of {rows:,} rows, with its primary key. Median (least to most):\n")
    print_comparison(results, "row")
    ratios = targets.ratios(results["sinkd"], results["pgloader"], rate)
    misses = targets.beside(LOAD, "pgloader", ratios, 2)
    return misses + targets.memory_within(LOAD, results["sinkd"], MEMORY_LIMIT_MIB)
