"""Real servers on loopback, for the tests, the demo, the benchmark and people by hand."""

from testbed.catalog_relay import CatalogRelay
from testbed.certificates import Authority
from testbed.connect import ConnectWorker
from testbed.iceberg import JavaClient, RestCatalogServer
from testbed.kafka import AUTHORIZER, LOSES_ABORT_MARKERS, STOCK_TRANSACTION_LOG, KafkaBroker
from testbed.mysql import MysqlServer, temporary_mysql
from testbed.postgres import PostgresServer, temporary_postgres
from testbed.process import reserve_port, spawn
from testbed.registry import SchemaRegistry
from testbed.relay import ApiKey, Relay
from testbed.s3 import S3Server, keep_away_from_aws
from testbed.s3_relay import S3Relay

keep_away_from_aws()

__all__ = [
    "AUTHORIZER",
    "LOSES_ABORT_MARKERS",
    "STOCK_TRANSACTION_LOG",
    "ApiKey",
    "Authority",
    "CatalogRelay",
    "ConnectWorker",
    "JavaClient",
    "KafkaBroker",
    "MysqlServer",
    "PostgresServer",
    "Relay",
    "RestCatalogServer",
    "S3Relay",
    "S3Server",
    "SchemaRegistry",
    "reserve_port",
    "spawn",
    "temporary_mysql",
    "temporary_postgres",
]
