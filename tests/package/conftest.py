"""One machine serves all the tests. Each gets the package newly installed on it."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import Database, Kafka
from package.machine import Machine
from package.service import Service
from testbed import KafkaBroker, temporary_postgres


@pytest.fixture(scope="session")
def machine() -> Iterator[Machine]:
    """With /root/sinkd.deb, and only what that says it depends on."""
    with (
        tempfile.TemporaryDirectory(prefix="sinkd-machine-") as folder,
        Machine(Path(folder)) as machine,
    ):
        shutil.copy(os.environ["SINKD_PACKAGE"], machine.path("/root/sinkd.deb"))
        machine.run("apt-get update; apt-get install -y --no-install-recommends /root/sinkd.deb")
        machine.run("dpkg --purge sinkd")
        yield machine


@pytest.fixture
def service(machine: Machine) -> Iterator[Service]:
    """As the installation has left it. pytest shows its journal if the test fails."""
    service = Service(machine)
    machine.run("dpkg --install /root/sinkd.deb")
    yield service
    print(service.log)
    machine.run(
        "dpkg --purge sinkd;"
        "rm -rf /etc/systemd/system/sinkd* /etc/credstore /srv/* /var/log/app /var/tmp/app;"
        "rm -rf /var/lib/sinkd;"
        "systemctl daemon-reload; systemctl reset-failed"
    )


@pytest.fixture
def kafka() -> Iterator[Kafka]:
    with (
        tempfile.TemporaryDirectory(prefix="sinkd-kafka-") as folder,
        KafkaBroker(Path(folder)) as broker,
    ):
        yield Kafka(broker.address)


@pytest.fixture
def database() -> Iterator[Database]:
    with temporary_postgres() as server:
        yield Database(server)
