"""A sink from a database's tables into one topic, with names that no other test uses."""

from collections.abc import Sequence
from typing import Any

from harness.daemon import Daemon, Row
from harness.kafka import Kafka, Record
from harness.postgres import Database
from harness.replay import Event, assert_same_rows, replay
from harness.sink import QUICK, Keys, unique_name

__tracebackhide__ = True

_DESCRIPTION = """
SELECT relname, nspname, relreplident = 'f' AS whole_before,
       ARRAY(SELECT attname::text FROM pg_index JOIN pg_attribute
               ON attrelid = indrelid AND attnum = ANY (indkey)
             WHERE indrelid = c.oid AND indisprimary) AS key
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = %s::regclass
"""


class TableSink:
    """Reads the table `orders`, unless told otherwise, and writes Debezium's JSON to `topic`."""

    def __init__(self, database: Database, kafka: Kafka) -> None:
        self.name = unique_name("sink")
        self.topic = f"{self.name}_topic"
        self.progress_topic = f"{self.name}_progress"
        self.slot = self.publication = f"sinkd_{self.name}"
        self.database = database
        self.kafka = kafka

    def definition(
        self, *, source: Keys | None = None, into: Keys | None = None, **keys: Any
    ) -> dict[str, Any]:
        """Its entry under `sinks`. `source` adds to `from`, `into` to `into`, the rest to it."""
        source = source or {}
        selection = {} if "tables" in source else {"table": "orders"}
        return {
            "from": {"connection": "postgres", **selection, **source},
            "into": {"connection": "kafka", "topic": self.topic, **(into or {})},
            **QUICK,
            **keys,
        }

    def config(
        self, *, connection: Keys | None = None, postgres: Keys | None = None, **keys: Any
    ) -> dict[str, Any]:
        """A whole configuration with this one sink.

        `connection` adds to Kafka's and `postgres` to the database's. `keys` are `definition`'s.
        """
        kafka = {"brokers": [self.kafka.address], "progress_topic": self.progress_topic}
        return {
            "node": "node-1",
            "connections": {
                "kafka": {"type": "kafka", **kafka, **(connection or {})},
                "postgres": {"type": "postgres", "url": self.database.url(), **(postgres or {})},
            },
            "sinks": {self.name: self.definition(**keys)},
        }

    def start(self, daemon: Daemon, **keys: Any) -> None:
        """Starts the daemon with `config(**keys)`, and returns once the sink has caught up."""
        daemon.start(self.config(**keys))
        daemon.catch_up(self.name)

    def written(self) -> int:
        """The offsets that `topic` has used up, by uncommitted records and markers too."""
        return sum(self.kafka.end_offsets(self.topic).values())

    def records(self, topic: str = "") -> list[Record]:
        return self.kafka.read(topic or self.topic)

    def events(self, topic: str = "") -> list[Event]:
        """The envelopes, without the tombstones."""
        return [record.json() for record in self.records(topic) if record.value is not None]

    def assert_mirrors(
        self,
        daemon: Daemon,
        *tables: str,
        topic: str = "",
        key: Sequence[str] | None = None,
        skip: int = 0,
    ) -> list[Event]:
        """Once it has caught up, a strict replay of the topic equals each table.

        Names are as in SQL, and default to `orders`; `key` defaults to the primary key. Columns
        must be of types that Debezium writes as `to_jsonb` does: integers, text, uuid, boolean.
        Returns the events, less the first `skip`, which are not replayed either.
        """
        daemon.catch_up(self.name)
        events = self.events(topic)[skip:]
        for table in tables or ("orders",):
            (about,) = self.database.rows(_DESCRIPTION, table)
            replayed = replay(
                (event for event in events if _is_about(event, about)),
                about["key"] if key is None else key,
                whole_before=about["whole_before"],
            )
            assert_same_rows(replayed, self.database.column(f"SELECT to_jsonb(t.*) FROM {table} t"))
        return events


def operations(events: Sequence[Event]) -> str:
    """Each event's `op`, as in "rrcud"."""
    return "".join(event["op"] for event in events)


def _is_about(event: Event, table: Row) -> bool:
    source = event["source"]
    return (source["schema"], source["table"]) == (table["nspname"], table["relname"])
