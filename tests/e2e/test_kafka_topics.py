"""Topics that are created, deleted, recreated or set up wrongly."""

import pytest
from confluent_kafka.admin import ConfigResource

from harness import assert_exactly_once, eventually, hints
from testbed import STOCK_TRANSACTION_LOG, reserve_port

SINGLE_BROKER_SETTINGS = (
    "transaction.state.log.replication.factor",
    "transaction.state.log.min.isr",
    "offsets.topic.replication.factor",
)


def settings_of(kafka, topic):
    (answer,) = kafka.admin.describe_configs([ConfigResource("topic", topic)]).values()
    return {name: entry.value for name, entry in answer.result().items()}


@pytest.fixture
def established(daemon, sink):
    """A running sink that has committed ten lines."""
    daemon.start(sink.config(stall_after="3s"))
    sink.log.write(10)
    daemon.catch_up(sink.name)
    return sink


def test_topics_are_created_as_configured_but_not_by_check(kafka, daemon, sink):
    into = {"partitions": 3, "replication_factor": 1, "topic_config": {"retention.ms": 7200000}}
    daemon.configure(sink.config(into=into))
    daemon.run("check")
    assert not {sink.topic, sink.progress_topic} & set(kafka.topics())

    daemon.start()
    sink.log.write(10)
    sink.assert_delivered(daemon)
    assert kafka.topics()[sink.topic] == [0, 1, 2]
    assert settings_of(kafka, sink.topic)["retention.ms"] == "7200000"
    assert kafka.topics()[sink.progress_topic] == [0]
    assert settings_of(kafka, sink.progress_topic)["cleanup.policy"] == "compact"


def test_without_create_topics_the_sink_says_what_to_create(kafka, daemon, sink):
    daemon.start(sink.config(connection={"create_topics": False}, into={"partitions": 2}))
    sink.log.write(10)
    assert "create_topics" in daemon.check(status=1)

    status = daemon.wait_for(sink.name, "stalled", error=sink.progress_topic)
    assert f"--create --topic {sink.progress_topic} --partitions 1" in hints(status)
    kafka.create_topic(sink.progress_topic, config={"cleanup.policy": "compact"})
    status = daemon.wait_for(sink.name, "stalled", error=sink.topic)
    assert f"--create --topic {sink.topic} --partitions 2" in hints(status)
    kafka.create_topic(sink.topic)
    sink.assert_delivered(daemon)


@pytest.mark.parametrize(
    ("into", "key"),
    [
        ({"replication_factor": 3}, "replication_factor"),
        ({"topic_config": {"x": 1}}, "topic_config"),
    ],
)
def test_check_finds_a_topic_that_cannot_be_created(daemon, sink, into, key):
    daemon.configure(sink.config(into=into))
    assert key in daemon.check(status=1)


def test_a_deleted_topic_stalls_an_idle_sink_until_a_reset(kafka, daemon, established):
    sink = established
    kafka.delete_topic(sink.topic)

    status = daemon.wait_for(sink.name, "stalled", error=f"'{sink.topic}' was deleted")
    assert f"sinkd reset {sink.name}" in hints(status)
    assert "was deleted" in daemon.check(status=1)
    sink.log.write(10)
    eventually(lambda: daemon.states(sink.name).count("stalled") >= 2)
    assert sink.topic not in kafka.topics()

    daemon.run("reset", sink.name, "--yes")
    sink.assert_delivered(daemon)


def test_a_busy_sink_notices_a_deleted_topic_without_waiting_for_a_time_out(kafka, daemon, sink):
    daemon.start(sink.config(stall_after="10m"))
    with sink.log.writing():
        eventually(lambda: daemon.stats(sink.name)["messages_committed"])
        kafka.delete_topic(sink.topic)
        daemon.wait_for(sink.name, "stalled")

    first_error = next(row["error"] for row in daemon.history(sink.name) if row["error"])
    assert "was deleted" in first_error
    assert sink.topic not in kafka.topics()


def test_nothing_is_committed_to_a_topic_that_was_recreated_unseen(kafka, daemon, sink):
    daemon.start(sink.config())
    sink.log.write(10)
    daemon.catch_up(sink.name)
    daemon.freeze()
    kafka.delete_topic(sink.topic)
    kafka.create_topic(sink.topic)
    sink.log.write(10)
    daemon.thaw()

    daemon.wait_for(sink.name, "stalled", error="recreated")
    assert sink.received() == []

    daemon.run("reset", sink.name, "--yes")
    sink.assert_delivered(daemon)


def test_a_progress_topic_deleted_while_the_daemon_is_down_stalls(kafka, daemon, established):
    sink = established
    daemon.stop()
    kafka.delete_topic(sink.progress_topic)
    sink.log.write(10)
    daemon.start()

    status = daemon.wait_for(sink.name, "stalled", error="progress")
    assert f"sinkd reset {sink.name}" in hints(status)
    assert_exactly_once(sink.received(), sink.log.lines[:10])


@pytest.mark.parametrize("recreated", [False, True])
def test_a_progress_topic_deleted_under_a_running_sink_stalls(
    kafka, daemon, established, recreated
):
    sink = established
    daemon.freeze()
    kafka.delete_topic(sink.progress_topic)
    if recreated:
        kafka.create_topic(sink.progress_topic, config={"cleanup.policy": "compact"})
    sink.log.write(10)
    daemon.thaw()

    eventually(lambda: daemon.states(sink.name).count("stalled") >= 2)
    status = daemon.wait_for(sink.name, "stalled", error="progress")
    assert f"sinkd reset {sink.name}" in hints(status)
    assert_exactly_once(sink.received(), sink.log.lines[:10])

    daemon.run("reset", sink.name, "--yes")
    daemon.catch_up(sink.name)
    assert sink.received() == sink.log.lines[:10] + sink.log.lines


@pytest.mark.parametrize(
    ("layout", "complaint"),
    [
        ({"partitions": 2, "config": {"cleanup.policy": "compact"}}, "exactly one"),
        ({"config": {"cleanup.policy": "delete"}}, "would delete progress"),
    ],
)
def test_a_progress_topic_that_would_lose_progress_is_refused(
    kafka, daemon, sink, layout, complaint
):
    kafka.create_topic(sink.progress_topic, **layout)
    sink.log.write(10)
    daemon.configure(sink.config())
    assert complaint in daemon.check(status=1)

    daemon.start()
    daemon.wait_for(sink.name, "stalled", error=complaint)
    assert sink.received() == []


def test_progress_from_a_newer_sinkd_is_refused(kafka, daemon, established):
    sink = established
    daemon.stop()
    producer = kafka.producer()
    producer.produce(sink.progress_topic, key=f"sinkd-{sink.name}.node-1/new", value="v2 x")
    producer.flush()

    daemon.start()
    assert "newer" in daemon.wait_for(sink.name, "stalled")["error"]


def test_release_leaves_a_tombstone_for_each_entry_of_the_progress(kafka, daemon, established):
    sink = established
    daemon.configure(sink.config() | {"sinks": {}})
    daemon.run("reload")
    daemon.run("release", sink.name, "--yes")

    latest = {record.key: record.value for record in kafka.read(sink.progress_topic)}
    assert set(latest.values()) == {None}
    assert_exactly_once(sink.received(), sink.log.lines)


def test_a_transaction_time_out_above_the_brokers_maximum_is_named(daemon, sink):
    daemon.start(sink.config(connection={"properties": {"transaction.timeout.ms": 3_600_000}}))
    assert "transaction.max.timeout.ms" in daemon.check(status=1)
    daemon.wait_for(sink.name, "stalled", error="transaction.max.timeout.ms")


def test_a_closed_port_is_named_without_waiting_out_stall_after(daemon, sink):
    address = f"127.0.0.1:{reserve_port()}"
    daemon.start(sink.config(connection={"brokers": [address]}, stall_after="10m"))

    status = daemon.wait_for(sink.name, "stalled", error="Connection refused")
    assert address in status["error"]
    assert not any(name in hints(status) for name in SINGLE_BROKER_SETTINGS)


def test_a_single_broker_that_cannot_create_its_transaction_log_gets_the_hint(
    new_broker, daemon, sink
):
    broker = new_broker(settings=STOCK_TRANSACTION_LOG)
    daemon.configure(sink.config(connection={"brokers": [broker.address]}, stall_after="10m"))
    report = daemon.check(status=1)
    daemon.start()
    status = daemon.wait_for(sink.name, "stalled", error="coordinator")
    broker.kill()

    for name in SINGLE_BROKER_SETTINGS:
        assert name in report
        assert name in hints(status)
