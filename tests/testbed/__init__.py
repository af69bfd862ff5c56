"""Real servers on loopback, for the tests, the demo, the benchmark and people by hand."""

from testbed.certificates import Authority
from testbed.connect import ConnectWorker
from testbed.kafka import AUTHORIZER, LOSES_ABORT_MARKERS, STOCK_TRANSACTION_LOG, KafkaBroker
from testbed.postgres import PostgresServer, temporary_postgres
from testbed.process import reserve_port, spawn
from testbed.registry import SchemaRegistry
from testbed.relay import ApiKey, Relay

__all__ = [
    "AUTHORIZER",
    "LOSES_ABORT_MARKERS",
    "STOCK_TRANSACTION_LOG",
    "ApiKey",
    "Authority",
    "ConnectWorker",
    "KafkaBroker",
    "PostgresServer",
    "Relay",
    "SchemaRegistry",
    "reserve_port",
    "spawn",
    "temporary_postgres",
]
