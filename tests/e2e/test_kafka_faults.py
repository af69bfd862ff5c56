"""Whatever happens to the broker, the network or the daemon, each line arrives once, in order."""

import pytest

from harness import Kafka, assert_exactly_once, config_of, eventually, hints, unique_name
from testbed import LOSES_ABORT_MARKERS, ApiKey


def start_through(relay, daemon, sink, *, properties=None, **keys):
    connection = {"brokers": [relay.address], "properties": properties or {}}
    daemon.start(sink.config(connection=connection, **keys))
    sink.log.write(10)
    daemon.catch_up(sink.name)


def test_a_broker_crash_stalls_the_sink_until_it_is_back(broker, daemon, sink):
    daemon.start(sink.config())
    with sink.log.writing():
        eventually(lambda: daemon.stats(sink.name)["messages_committed"])
        broker.kill()
        status = daemon.wait_for(sink.name, "stalled", error="Connection refused")
        broker.start()
        daemon.wait_for(sink.name, "running")

    assert status["error"].startswith("kafka: ")
    assert "transaction.state.log" not in hints(status)
    sink.assert_delivered(daemon)


def test_records_whose_abort_the_broker_forgot_are_not_published(new_broker, daemon, sink):
    broker = new_broker(settings=LOSES_ABORT_MARKERS)
    kafka = sink.kafka = Kafka(broker.address)
    connection = {"properties": {"transaction.timeout.ms": 4000}}
    sink.log.write(1)
    daemon.start(sink.config(connection=connection, commit_interval="2s", into={"partitions": 3}))
    daemon.catch_up(sink.name)

    def committed():
        return daemon.stats(sink.name)["messages_committed"]

    def is_open():
        return kafka.end_offsets(sink.topic, stable=True) != kafka.end_offsets(sink.topic)

    def is_open_when_frozen():
        daemon.thaw()
        eventually(lambda: daemon.stats(sink.name)["messages_staged"] > committed())
        daemon.freeze()
        return is_open()

    with sink.log.writing():
        eventually(lambda: committed() > 1)  # The next transaction lasts a whole interval.
        eventually(is_open_when_frozen)
    broker.kill()
    daemon.kill()
    broker.start()
    assert is_open(), "this broker no longer loses the marker"

    daemon.start()
    sink.assert_delivered(daemon)
    broker.kill()


def test_a_silent_network_stalls_the_sink_until_it_speaks_again(relay, daemon, sink):
    start_through(relay, daemon, sink, stall_after="2s")
    with sink.log.writing():
        relay.silence()
        status = daemon.wait_for(sink.name, "stalled", error="does not answer")
        relay.restore()

    assert "transaction.state.log" not in hints(status)
    sink.assert_delivered(daemon)


def test_an_idle_sink_notices_a_silent_network(relay, daemon, sink):
    start_through(relay, daemon, sink, stall_after="2s")
    relay.silence()
    daemon.wait_for(sink.name, "stalled", error="does not answer")
    relay.restore()
    daemon.wait_for(sink.name, "running")
    sink.assert_delivered(daemon)


def test_a_pause_does_not_wait_for_a_silent_broker(relay, daemon, sink):
    start_through(relay, daemon, sink, stall_after="10m")
    relay.silence()
    sink.log.write(10)
    eventually(lambda: daemon.stats(sink.name)["messages_staged"] == 20)

    daemon.run("pause", sink.name)
    assert daemon.status(sink.name)["status"] == "paused"

    relay.restore()
    daemon.run("resume", sink.name)
    sink.assert_delivered(daemon)


def test_a_brief_cut_is_ridden_out_without_a_stall(relay, daemon, sink):
    start_through(relay, daemon, sink)
    relay.refuse()
    sink.log.write(100)
    stats = f"/sinks/{sink.name}/stats"  # A command could take as long as a cut may last.
    eventually(lambda: daemon.http("GET", stats).json()["messages_staged"] == 110, interval=0.005)
    relay.restore()

    sink.assert_delivered(daemon)
    assert daemon.errors(sink.name) == []


@pytest.mark.parametrize("topic", ["topic", "progress_topic"])
def test_a_produce_whose_reply_is_lost_is_not_written_twice(relay, daemon, sink, topic):
    start_through(relay, daemon, sink)
    lost = relay.lose_reply(ApiKey.PRODUCE, containing=getattr(sink, topic).encode())
    sink.log.write(1000)

    sink.assert_delivered(daemon)
    assert lost.is_set()


def test_a_commit_whose_reply_is_lost_makes_the_sink_fence_again(relay, daemon, sink):
    start_through(relay, daemon, sink)
    fencings = relay.requests[ApiKey.INIT_PRODUCER_ID]
    lost = relay.lose_reply(ApiKey.END_TXN)
    sink.log.write(1000)
    eventually(lost.is_set)
    sink.log.write(1000)

    sink.assert_delivered(daemon)
    assert relay.requests[ApiKey.INIT_PRODUCER_ID] > fencings
    assert "reply to a commit was lost" in daemon.errors(sink.name)[0]


def test_a_commit_that_the_daemon_never_heard_of_is_not_written_twice(relay, daemon, sink):
    start_through(relay, daemon, sink)
    lost = relay.lose_reply(ApiKey.END_TXN, then=daemon.kill)
    sink.log.write(1000)
    eventually(lost.is_set)

    daemon.start()
    sink.log.write(10)
    sink.assert_delivered(daemon)


def test_a_transaction_that_a_killed_daemon_left_open_is_rolled_back(relay, daemon, sink):
    start_through(relay, daemon, sink)
    progress = sink.progress_topic.encode()
    lost = relay.lose_reply(ApiKey.PRODUCE, containing=progress, then=daemon.kill)
    sink.log.write(1000)
    eventually(lost.is_set)

    daemon.start()
    sink.assert_delivered(daemon)


def test_a_daemon_frozen_past_its_transaction_time_out_sends_it_again(relay, kafka, daemon, sink):
    start_through(relay, daemon, sink, properties={"transaction.timeout.ms": 3000})
    frozen = relay.lose_reply(ApiKey.PRODUCE, containing=sink.topic.encode(), then=daemon.freeze)
    sink.log.write(1000)
    eventually(frozen.is_set)
    assert len(kafka.read(sink.topic)) == 10  # Returns once the broker has aborted it.

    daemon.thaw()
    sink.assert_delivered(daemon)
    assert "timed out" in daemon.errors(sink.name)[0]


def test_a_strangers_open_transaction_does_not_hide_newer_progress(kafka, daemon, sink):
    daemon.start(sink.config(stall_after="2s"))
    sink.log.write(10)
    daemon.catch_up(sink.name)
    stranger = kafka.producer({"transactional.id": unique_name()})
    stranger.init_transactions(60)
    stranger.begin_transaction()
    stranger.produce(sink.progress_topic, key="someone else", value="open")
    stranger.flush()
    sink.log.write(10)
    daemon.catch_up(sink.name)

    daemon.kill()
    sink.log.write(10)
    daemon.start()
    status = daemon.wait_for(sink.name, "stalled", error="open transaction")
    assert sink.progress_topic in status["error"]
    assert_exactly_once(sink.received(), sink.log.lines[:20])

    stranger.commit_transaction(60)
    sink.assert_delivered(daemon)


def test_a_writer_that_is_fenced_says_so_and_repeats_nothing(kafka, daemon, sink):
    daemon.start(sink.config())
    sink.log.write(10)
    daemon.catch_up(sink.name)

    kafka.producer({"transactional.id": f"sinkd-{sink.name}.node-1"}).init_transactions(60)
    sink.log.write(10)

    sink.assert_delivered(daemon)
    assert "fenced" in daemon.errors(sink.name)[0]


def test_an_idle_sink_writes_nothing(relay, kafka, daemon, sink):
    def offsets():
        return [kafka.end_offsets(topic) for topic in (sink.topic, sink.progress_topic)]

    start_through(relay, daemon, sink, stall_after="6s")
    sink.assert_delivered(daemon)
    kafka.read(sink.progress_topic)  # Waits for the last commit's marker.
    asked, written = relay.requests.copy(), offsets()

    eventually(lambda: relay.requests[ApiKey.METADATA] >= asked[ApiKey.METADATA] + 3, "probes")
    assert set(relay.requests - asked) <= {ApiKey.METADATA, ApiKey.FIND_COORDINATOR}
    daemon.catch_up(sink.name)
    assert offsets() == written


def test_sinks_that_share_a_progress_topic_each_resume_from_their_own(daemon, new_sink):
    sinks = [new_sink() for _ in range(12)]
    daemon.start(config_of(*sinks))
    for count, sink in enumerate(sinks, start=1):
        sink.log.write(count)
        daemon.catch_up(sink.name)

    daemon.kill()
    assert daemon.log.count(f"created topic '{sinks[0].progress_topic}'") == 1
    for sink in sinks:
        sink.log.write(5)
    daemon.start()
    for sink in sinks:
        sink.assert_delivered(daemon)
