"""Drives the built program from outside, as a user would. conftest.py has the fixtures."""

from harness.checks import assert_exactly_once, eventually
from harness.daemon import Daemon, hints
from harness.kafka import Kafka, Record
from harness.logs import LogFile
from harness.postgres import PASSWORD, Database
from harness.replay import UNAVAILABLE, assert_same_rows, replay
from harness.sink import Sink, config_of, unique_name
from harness.table_sink import TableSink, operations

__all__ = [
    "PASSWORD",
    "UNAVAILABLE",
    "Daemon",
    "Database",
    "Kafka",
    "LogFile",
    "Record",
    "Sink",
    "TableSink",
    "assert_exactly_once",
    "assert_same_rows",
    "config_of",
    "eventually",
    "hints",
    "operations",
    "replay",
    "unique_name",
]
