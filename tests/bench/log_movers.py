"""What can move a log into a topic, each with its tuning."""

import json
from collections.abc import Callable
from contextlib import closing
from itertools import zip_longest
from pathlib import Path

from bench.measure import Figures, watch
from bench.workload import default_config
from harness import Daemon, Kafka, eventually, unique_name
from testbed import ConnectWorker, spawn
from testbed.process import CACHE

KCAT_TUNING = ("linger.ms=50", "enable.idempotence=true", "queue.buffering.max.messages=1000000")
FILE_STREAM_TUNING = {"exactly.once.support": "required", "batch.size": 20000}

# The record has the same fields as sinkd's.
_RSYSLOG_CONFIG = """
global(workDirectory="%(folder)s" maxMessageSize="128k")
module(load="imfile")
module(load="omkafka")
template(name="line" type="list" option.jsonf="on") {
  property(outname="message" name="msg" format="jsonf")
  property(outname="path" name="$!metadata!filename" format="jsonf")
  property(outname="offset" name="$!metadata!fileoffset" format="jsonf")
  property(outname="host" name="hostname" format="jsonf")
  property(outname="timestamp" name="timereported" dateFormat="rfc3339" format="jsonf")
}
ruleset(name="out" queue.type="FixedArray" queue.size="200000" queue.dequeueBatchSize="4096") {
  action(type="omkafka" broker=["%(broker)s"] topic="%(topic)s" template="line" confParam=[
    "compression.codec=lz4", "linger.ms=50", "queue.buffering.max.messages=1000000"])
}
input(type="imfile" file="%(log)s" tag="app" ruleset="out" addMetadata="on")
"""


class Run:
    """One mover's turn: `log` into a new topic with one partition."""

    def __init__(self, kafka: Kafka, log: Path, lines: int) -> None:
        self.kafka = kafka
        self.log = log
        self.lines = lines
        self.topic = unique_name("bench")
        self.folder = log.parent / self.topic
        self.folder.mkdir()
        kafka.create_topic(self.topic)

    def watch(self, pid: int) -> Figures:
        figures = watch(self.kafka, self.topic, pid, self.lines)

        # Commit markers take offsets too, so the last few lines may still be on their way.
        def last_has_arrived() -> bool:
            tail = self.kafka.messages(self.topic, start=self.lines - 1)
            return any(b"%09d " % (self.lines - 1) in (it.value() or b"") for it in tail)

        eventually(last_has_arrived, "the last line")
        return figures

    def verify(self, line_of: Callable[[bytes], bytes]) -> None:
        """Compares the topic with the log, line by line, then deletes it."""
        received = (line_of(message.value() or b"") for message in self.kafka.messages(self.topic))
        with self.log.open("rb") as log:
            for number, (got, line) in enumerate(zip_longest(received, log, fillvalue=b"")):
                assert got + b"\n" == line, f"record {number:,} is {got!r}, not {line!r}"
        self.kafka.delete_topic(self.topic)


Mover = Callable[[Run], Figures]


def _message_in(value: bytes) -> bytes:
    return str.encode(json.loads(value.decode())["message"])


def by_sinkd(run: Run) -> Figures:
    with closing(Daemon(run.folder)) as daemon:
        daemon.launch(default_config(run.log, run.kafka.address, run.topic))
        try:
            figures = run.watch(daemon.pid)
        except AssertionError as failure:
            raise AssertionError(f"{failure}\n{daemon.log}") from failure
        daemon.stop()
    run.verify(_message_in)
    return figures


def by_kcat(run: Run) -> Figures:
    command = ["kcat", "-P", "-b", run.kafka.address, "-t", run.topic, "-z", "lz4"]
    command += [f"-X{setting}" for setting in KCAT_TUNING]
    kcat = spawn([*command, "-l", run.log])
    figures = run.watch(kcat.pid)
    assert kcat.wait() == 0, "kcat failed"
    run.verify(lambda value: value)
    return figures


def by_rsyslog(run: Run) -> Figures:
    config = run.folder / "rsyslog.conf"
    names = {"folder": run.folder, "broker": run.kafka.address, "topic": run.topic, "log": run.log}
    config.write_text(_RSYSLOG_CONFIG % names)
    home = CACHE / "rsyslog"
    rsyslog = spawn([home / "rsyslogd", "-n", "-iNONE", f"-M{home}/modules", "-f", config])
    figures = run.watch(rsyslog.pid)
    rsyslog.kill()
    rsyslog.wait()
    run.verify(_message_in)
    return figures


def by_connect(worker: ConnectWorker, run: Run) -> Figures:
    worker.tail(run.topic, run.log, FILE_STREAM_TUNING)
    assert worker.pid, worker.log.read_text()
    figures = run.watch(worker.pid)
    worker.remove(run.topic)
    run.verify(lambda value: str.encode(json.loads(value.decode())))
    return figures
