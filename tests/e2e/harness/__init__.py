"""Drives the built program from outside, as a user would. conftest.py has the fixtures."""

from harness.checks import assert_exactly_once, eventually
from harness.daemon import Daemon
from harness.kafka import Kafka, Record
from harness.logs import LogFile
from harness.sink import Sink, config_of, unique_name

__all__ = [
    "Daemon",
    "Kafka",
    "LogFile",
    "Record",
    "Sink",
    "assert_exactly_once",
    "config_of",
    "eventually",
    "unique_name",
]
