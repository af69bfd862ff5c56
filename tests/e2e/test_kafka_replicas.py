"""Two brokers, of which one fails."""

import re

import pytest
from confluent_kafka.admin import NewTopic

from harness import Kafka, eventually
from testbed import KafkaBroker, reserve_port

TWO_COPIES = {"transaction.state.log.replication.factor": 2}


@pytest.fixture(scope="module")
def broker(new_broker):
    """Node 1, which is the controller too."""
    first = new_broker(settings=TWO_COPIES)
    yield first
    first.kill()


@pytest.fixture(scope="module")
def joined_broker(broker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("node-2")
    (folder / "data").mkdir()
    cluster = re.search(r"cluster\.id=.*", (broker.folder / "data/meta.properties").read_text())
    (folder / "data/meta.properties").write_text(f"version=1\nnode.id=2\n{cluster[0]}\n")
    listener = f"PLAIN://127.0.0.1:{reserve_port()}"
    settings = {
        "node.id": 2,
        "process.roles": "broker",
        "controller.quorum.voters": f"1@{broker.address_of('CONTROLLER')}",
        "listeners": listener,
        "advertised.listeners": listener,
    }
    with KafkaBroker(folder, settings=TWO_COPIES | settings) as node:
        yield node


@pytest.fixture
def second(joined_broker):
    joined_broker.start()
    return joined_broker


@pytest.fixture
def kafka(broker, second):
    return Kafka(broker.address)


def create_led_by_the_second(kafka, topic, config):
    layout = NewTopic(topic, 1, replica_assignment=[[2, 1]], config=config)
    kafka.admin.create_topics([layout])[topic].result()
    eventually(lambda: kafka.end_offsets(topic))


def test_a_change_of_leader_is_ridden_out_without_a_stall(second, kafka, daemon, sink):
    create_led_by_the_second(kafka, sink.topic, {})
    create_led_by_the_second(kafka, sink.progress_topic, {"cleanup.policy": "compact"})
    daemon.start(sink.config(connection={"properties": {"transaction.timeout.ms": 60_000}}))
    sink.log.write(100)
    sink.assert_delivered(daemon)

    second.kill()
    sink.log.write(100)

    sink.assert_delivered(daemon)
    assert "stalled" not in daemon.states(sink.name)


def test_too_few_replicas_are_named_until_they_are_back(second, kafka, daemon, sink):
    create_led_by_the_second(kafka, sink.topic, {"min.insync.replicas": "2"})
    daemon.start(sink.config(stall_after="3s"))
    daemon.wait_for(sink.name, "running")

    with sink.log.writing():
        second.kill()
        daemon.wait_for(sink.name, "stalled", error="too few replicas in sync")
        second.start()

    sink.assert_delivered(daemon)
