"""The story that scripts/demo tells."""

import shlex
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from harness import Daemon, Database, Kafka, LogFile, assert_exactly_once, assert_same_rows, replay
from harness.postgres import Connection
from testbed import KafkaBroker, PostgresServer, reserve_port, temporary_postgres

LOG_SINK, TABLE_SINK = SINKS = "app_logs", "orders_sink"
ORDERS_AT_FIRST = 50_000
ORDER_EVERY_S = 0.01
LINES_A_SECOND = 2000
ROTATE_EVERY_S = 4
TIME_TO_READ_S = 3
# Gentle enough to leave running for hours.
KEPT_LINES_A_SECOND = 100
KEPT_ORDER_EVERY_S = 0.1

CONFIG = """\
api: {{listen: "{listen}"}}
connections:
  kafka: {{type: kafka, brokers: ["{address}"]}}
  shop: {{type: postgres, url: "{url}"}}
sinks:
  app_logs:
    from: {{files: ["logs/*.log"]}}
    into: {{connection: kafka, topic: app_logs}}
    stall_after: 5s                    # short, so that the demo need not wait
    retry: {{initial: 1s, max: 3s}}
  orders_sink:
    from: {{connection: shop, table: public.orders}}
    into: {{connection: kafka, topic: orders_sink}}
    format: json
    envelope: debezium
    stall_after: 5s
    retry: {{initial: 1s, max: 3s}}
"""

ORDERS = f"""
CREATE TABLE orders (id serial PRIMARY KEY, item text, status text DEFAULT 'new');
ALTER TABLE orders REPLICA IDENTITY FULL;
INSERT INTO orders (item) SELECT 'item ' || i FROM generate_series(1, {ORDERS_AT_FIRST}) i
"""


def trade(connection: Connection) -> None:
    connection.execute(
        "INSERT INTO orders (item) VALUES ('pear');"
        "UPDATE orders SET status = 'paid' WHERE id = currval('orders_id_seq') - 10;"
        "DELETE FROM orders WHERE id = (SELECT min(id) FROM orders)"
    )


def tell(text: str) -> None:
    print(f"\n\033[1m{text}\033[0m" if sys.stdout.isatty() else f"\n== {text}", flush=True)


def show(daemon: Daemon, *arguments: str) -> None:
    print(f"\n$ sinkd {' '.join(arguments)}", flush=True)
    subprocess.run(daemon.command(*arguments), env=daemon.env, check=True)


def show_status_when(daemon: Daemon, state: str, sinks: Sequence[str] = SINKS) -> None:
    for name in sinks:
        daemon.wait_for(name, state)
    show(daemon, "status")
    time.sleep(TIME_TO_READ_S)


def show_recovery(daemon: Daemon) -> None:
    for name in SINKS:
        daemon.catch_up(name)
    show_status_when(daemon, "running")


def take_away_the_replica(daemon: Daemon) -> None:
    tell("With no replica the sinks are paused, and say why. The application writes on.")
    show(daemon, "scale", "default", "0")
    show_status_when(daemon, "paused")
    tell("A replica is back, and the sinks resume by themselves.")
    show(daemon, "scale", "default", "1")
    show_recovery(daemon)


def crash_the_broker(daemon: Daemon, broker: KafkaBroker) -> None:
    tell("kill -9 the broker. The sinks stall, and keep retrying.")
    broker.kill()
    show_status_when(daemon, "stalled")
    tell("Start the broker again.")
    broker.start()
    show_recovery(daemon)


def crash_the_database(daemon: Daemon, server: PostgresServer) -> None:
    tell("kill -9 PostgreSQL. Only the sink that reads it stalls.")
    server.kill()
    show_status_when(daemon, "stalled", [TABLE_SINK])
    tell("Start PostgreSQL again.")
    server.start()
    show_recovery(daemon)


def crash_the_daemon(daemon: Daemon) -> None:
    tell("kill -9 the daemon. The status stays true, and the log rotates while nobody reads it.")
    daemon.kill()
    show(daemon, "status")
    time.sleep(ROTATE_EVERY_S + 1)
    tell("Start the daemon again. It finds its place in Kafka, and its lines in the rotated files.")
    daemon.start()
    show_recovery(daemon)


def count_lines(log: LogFile, kafka: Kafka) -> None:
    tell("Read the log's topic with an outside consumer, isolation.level=read_committed.")
    records = kafka.read(LOG_SINK)
    if records:
        print(f"first record  {records[0].text}")
    print(f"written       {len(log.lines):,} lines, through {log.rotations} rotations")
    print(f"received      {len(records):,} records")
    assert_exactly_once([record.json()["message"] for record in records], log.lines)
    tell("Every line arrived exactly once, in order.")


def replay_orders(database: Database, kafka: Kafka) -> None:
    tell("Rebuild the table from its topic. Each change must find its row as `before` has it.")
    records = [record for record in kafka.read(TABLE_SINK) if record.value]
    events = [record.json() for record in records]
    counts = Counter(event["op"] for event in events)
    rows = database.rows("TABLE orders")
    if records:
        print(f"last record   {records[-1].text}")
    print(
        f"received      {counts['r']:,} copied rows, {counts['c']:,} inserts, "
        f"{counts['u']:,} updates, {counts['d']:,} deletes"
    )
    assert_same_rows(replay(events, ["id"], whole_before=True), rows)
    tell(f"The topic replays to the table's {len(rows):,} rows exactly.")


def perform(
    daemon: Daemon, listen: str, broker: KafkaBroker, database: Database, log: LogFile
) -> None:
    config = CONFIG.format(listen=listen, address=broker.address, url=database.url())
    tell("Start sinkd with this configuration:")
    print(textwrap.indent(config, "    "), end="", flush=True)
    daemon.start(config)
    daemon.wait_for(LOG_SINK, "running")
    tell(f"Watch what follows on the status page: http://{listen}/")
    tell(
        f"Log {LINES_A_SECOND:,} lines a second, run logrotate every {ROTATE_EVERY_S} seconds, "
        "and keep changing the orders."
    )
    rotation = log.rotating("create", "compress", "delaycompress", every=ROTATE_EVERY_S)
    with log.writing(LINES_A_SECOND), rotation, database.writing(trade, every=ORDER_EVERY_S):
        time.sleep(TIME_TO_READ_S)
        show_status_when(daemon, "running")
        take_away_the_replica(daemon)
        crash_the_broker(daemon, broker)
        crash_the_database(daemon, database.server)
        crash_the_daemon(daemon)

    tell("The application stops. The history has kept every transition, through the crash.")
    for name in SINKS:
        show(daemon, "wait", name, "--for", "caught-up")
    show(daemon, "history")
    daemon.stop()
    kafka = Kafka(broker.address)
    count_lines(log, kafka)
    replay_orders(database, kafka)


def keep_running(daemon: Daemon, listen: str, database: Database, log: LogFile) -> None:
    daemon.start(under=["setsid"])  # Out of the reach of Ctrl-C, so that we stop it.
    trading = database.writing(trade, every=KEPT_ORDER_EVERY_S)
    with log.writing(KEPT_LINES_A_SECOND), trading, suppress(KeyboardInterrupt):
        tell(f"It all keeps running until Ctrl-C. The status page is at http://{listen}/")
        print(
            f"Steer it with   {shlex.join(daemon.command('pause', LOG_SINK))}\n"
            "For buttons on the page, add a `token` under `api` in that file, and `reload`.",
            flush=True,
        )
        while True:
            time.sleep(1)
    tell("Stop everything, and remove its files.")
    daemon.stop()


def main() -> int:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    listen = f"127.0.0.1:{reserve_port()}"
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="sinkd-demo-")))
        tell("Start Apache Kafka.")
        broker = cleanup.enter_context(KafkaBroker(folder / "kafka"))
        tell(f"Start PostgreSQL, with {ORDERS_AT_FIRST:,} rows in the table orders.")
        database = Database(cleanup.enter_context(temporary_postgres()), "shop")
        database.execute(ORDERS)
        log = cleanup.enter_context(closing(LogFile(folder / "logs/app.log")))
        daemon = cleanup.enter_context(closing(Daemon(folder)))
        try:
            perform(daemon, listen, broker, database, log)
            if "--keep" in sys.argv:
                keep_running(daemon, listen, database, log)
        except (AssertionError, subprocess.CalledProcessError) as failure:
            print(f"\nThe daemon's log:\n{daemon.log}\nFAILED: {failure}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
