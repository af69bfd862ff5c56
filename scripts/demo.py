"""The story that scripts/demo tells."""

import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from contextlib import ExitStack, closing
from pathlib import Path

from harness import Daemon, Kafka, LogFile, assert_exactly_once
from testbed import KafkaBroker

NAME = "app_logs"
LINES_A_SECOND = 2000
ROTATE_EVERY_S = 4
TIME_TO_READ_S = 3

CONFIG = """\
connections:
  kafka: {{type: kafka, brokers: ["{address}"]}}
sinks:
  app_logs:
    from: {{files: ["logs/*.log"]}}
    into: {{connection: kafka, topic: app_logs}}
    stall_after: 5s                    # short, so that the demo need not wait
    retry: {{initial: 1s, max: 3s}}
"""


def tell(text: str) -> None:
    print(f"\n\033[1m{text}\033[0m" if sys.stdout.isatty() else f"\n== {text}", flush=True)


def show(daemon: Daemon, *arguments: str) -> None:
    print(f"\n$ sinkd {' '.join(arguments)}", flush=True)
    subprocess.run(daemon.command(*arguments), env=daemon.env, check=True)


def show_status_when(daemon: Daemon, state: str) -> None:
    daemon.wait_for(NAME, state)
    show(daemon, "status")
    time.sleep(TIME_TO_READ_S)


def show_recovery(daemon: Daemon) -> None:
    daemon.wait_for(NAME, "running")
    daemon.catch_up(NAME)
    show_status_when(daemon, "running")


def take_away_the_replica(daemon: Daemon) -> None:
    tell("With no replica the sink is paused, and says why. The application writes on.")
    show(daemon, "scale", "default", "0")
    show_status_when(daemon, "paused")
    tell("A replica is back, and the sink resumes by itself.")
    show(daemon, "scale", "default", "1")
    show_recovery(daemon)


def crash_the_broker(daemon: Daemon, broker: KafkaBroker) -> None:
    tell("kill -9 the broker. The sink stalls, and keeps retrying.")
    broker.kill()
    show_status_when(daemon, "stalled")
    tell("Start the broker again.")
    broker.start()
    show_recovery(daemon)


def crash_the_daemon(daemon: Daemon) -> None:
    tell("kill -9 the daemon. The status stays true, and the log rotates while nobody reads it.")
    daemon.kill()
    show(daemon, "status")
    time.sleep(ROTATE_EVERY_S + 1)
    tell("Start the daemon again. It finds its place in Kafka, and its lines in the rotated files.")
    daemon.start()
    show_recovery(daemon)


def count(log: LogFile, kafka: Kafka) -> None:
    tell("Read the topic with an outside consumer, isolation.level=read_committed.")
    records = kafka.read(NAME)
    if records:
        print(f"first record  {records[0].text}")
    print(f"written       {len(log.lines):,} lines, through {log.rotations} rotations")
    print(f"received      {len(records):,} records")
    assert_exactly_once([record.json()["message"] for record in records], log.lines)
    tell("Every line arrived exactly once, in order.")


def perform(daemon: Daemon, broker: KafkaBroker, log: LogFile) -> None:
    config = CONFIG.format(address=broker.address)
    tell("Start sinkd with this configuration:")
    print(textwrap.indent(config, "    "), end="", flush=True)
    daemon.start(config)
    daemon.wait_for(NAME, "running")
    tell(
        f"Log {LINES_A_SECOND:,} lines a second, and run logrotate every {ROTATE_EVERY_S} seconds."
    )
    rotation = log.rotating("create", "compress", "delaycompress", every=ROTATE_EVERY_S)
    with log.writing(LINES_A_SECOND), rotation:
        time.sleep(TIME_TO_READ_S)
        show_status_when(daemon, "running")
        take_away_the_replica(daemon)
        crash_the_broker(daemon, broker)
        crash_the_daemon(daemon)

    tell("The application stops. The history has kept every transition, through the crash.")
    show(daemon, "wait", NAME, "--for", "caught-up")
    show(daemon, "history")
    daemon.stop()
    count(log, Kafka(broker.address))


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="sinkd-demo-")))
        tell("Start Apache Kafka.")
        broker = cleanup.enter_context(KafkaBroker(folder / "kafka"))
        log = cleanup.enter_context(closing(LogFile(folder / "logs/app.log")))
        daemon = cleanup.enter_context(closing(Daemon(folder)))
        try:
            perform(daemon, broker, log)
        except (AssertionError, subprocess.CalledProcessError) as failure:
            print(f"\nThe daemon's log:\n{daemon.log}\nFAILED: {failure}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
