"""A sink from one log into one topic, with names that no other test uses."""

import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.checks import assert_exactly_once
from harness.daemon import Daemon
from harness.kafka import Kafka, Record
from harness.logs import LogFile

__tracebackhide__ = True

Keys = Mapping[str, Any]

# Short enough for quick tests. `stall_after` keeps its default, so that a loaded machine does not
# stall a sink: a test that waits for a stall sets its own.
QUICK: Keys = {"commit_interval": "100ms", "retry": {"initial": "100ms", "max": "500ms"}}
# Keys of `into` for a topic that refuses a line of 5,000 bytes.
SMALL_TOPIC: Keys = {"topic_config": {"max.message.bytes": 2000}, "compression": "none"}


def unique_name(prefix: str = "t") -> str:
    return f"{prefix}_{uuid.uuid4().hex[:8]}"


class Sink:
    """Reads `logs/*.log`, among them `log`, and writes text to `topic`.

    It has a progress topic of its own, so that a transaction that one test leaves open holds up
    no other.
    """

    def __init__(self, folder: Path, kafka: Kafka) -> None:
        self.name = unique_name("sink")
        self.topic = f"{self.name}_topic"
        self.progress_topic = f"{self.name}_progress"
        self.logs = folder / self.name / "logs"
        self.log = LogFile(self.logs / "app.log")
        self.kafka = kafka

    def definition(
        self, *, source: Keys | None = None, into: Keys | None = None, **keys: Any
    ) -> dict[str, Any]:
        """Its entry under `sinks`. `source` adds to `from`, `into` to `into`, the rest to it."""
        return {
            "from": {"files": [f"{self.logs}/*.log"], **(source or {})},
            "into": {"connection": "kafka", "topic": self.topic, **(into or {})},
            "format": "text",
            **QUICK,
            **keys,
        }

    def config(self, *, connection: Keys | None = None, **keys: Any) -> dict[str, Any]:
        """A whole configuration with this one sink. `keys` are those of `definition`."""
        return config_of(self, connection=connection, **keys)

    def records(self) -> list[Record]:
        return self.kafka.read(self.topic)

    def received(self) -> list[str]:
        return [record.text for record in self.records()]

    def assert_delivered(self, daemon: Daemon) -> None:
        """Once it has caught up, the topic has each line of `log` once and in order, as text."""
        daemon.catch_up(self.name)
        assert_exactly_once(self.received(), self.log.lines)


def config_of(*sinks: Sink, connection: Keys | None = None, **keys: Any) -> dict[str, Any]:
    """A configuration with these sinks on the first one's connection, which is named `kafka`."""
    kafka = {
        "type": "kafka",
        "brokers": [sinks[0].kafka.address],
        "progress_topic": sinks[0].progress_topic,
    }
    return {
        "node": "node-1",
        "connections": {"kafka": {**kafka, **(connection or {})}},
        "sinks": {sink.name: sink.definition(**keys) for sink in sinks},
    }
