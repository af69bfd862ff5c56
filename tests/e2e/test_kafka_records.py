"""What a consumer receives, and what becomes of a record that the topic cannot take."""

import json
import random
import string

import pytest
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from harness import LogFile, assert_exactly_once, eventually

LIMIT = 2000
SMALL_TOPIC = {"topic_config": {"max.message.bytes": LIMIT}}


def noise(size):
    """Text that compression does not shrink."""
    return "".join(random.Random(size).choices(string.ascii_letters, k=size))


def set_size_limit(kafka, topic, limit):
    entry = ConfigEntry(
        "max.message.bytes", str(limit), incremental_operation=AlterConfigOpType.SET
    )
    resource = ConfigResource("topic", topic, incremental_configs=[entry])
    kafka.admin.incremental_alter_configs([resource])[resource].result()

    def current():
        return kafka.admin.describe_configs([resource])[resource].result()["max.message.bytes"]

    eventually(lambda: current().value == str(limit))


def write_around_an_oversized_line(log):
    """Returns that line's offset, and the other lines."""
    before = log.write(5)
    offset = log.path.stat().st_size
    log.append(noise(LIMIT + 1000))
    return offset, before + log.write(5)


def test_json_has_the_line_and_where_it_came_from(daemon, sink):
    lines = [b'say "hi"\\\t\x01', "é€😀".encode(), b"", b"cut \xe2\x82 off \xff"]
    sink.log.path.write_bytes(b"\n".join(lines) + b"\n")
    daemon.start(sink.config(format="json"))
    daemon.catch_up(sink.name)

    rows = [record.json() for record in sink.records()]
    assert [row["message"] for row in rows] == [line.decode(errors="replace") for line in lines]
    assert list(rows[1]) == ["message", "path", "offset", "host", "timestamp"]
    assert (rows[1]["path"], rows[1]["offset"]) == (str(sink.log.path), len(lines[0]) + 1)


def test_text_is_each_line_byte_for_byte_and_an_empty_one_is_not_null(daemon, sink):
    lines = [b"", b"\xff\xfe not UTF-8", json.dumps({"a": 1}).encode()]
    sink.log.path.write_bytes(b"\n".join(lines) + b"\n")
    daemon.start(sink.config())
    daemon.catch_up(sink.name)

    assert [record.value for record in sink.records()] == lines


def test_a_file_keeps_the_partition_that_javas_producer_gives_its_key(kafka, daemon, sink):
    logs = [LogFile(sink.logs / f"{number}.log") for number in range(8)]
    for log in logs:
        log.write(300)
        log.close()
    daemon.start(sink.config(into={"partitions": 5}))
    daemon.catch_up(sink.name)
    records = sink.records()

    java = kafka.producer({"partitioner": "murmur2_random"})
    chosen = {}
    for log in logs:
        key = f"node-1:{log.path}".encode()
        java.produce(sink.topic, key=key, on_delivery=lambda _, sent: chosen.update(last=sent))
        java.flush()
        own = [record for record in records if record.key == key]
        assert {record.partition for record in own} == {chosen["last"].partition()}
        assert_exactly_once([record.text for record in own], log.lines)


def test_headers_are_on_every_record_and_count_as_bytes(daemon, sink):
    sink.log.write(1000)
    daemon.start(sink.config(into={"headers": {"team": "web", "empty": ""}}))
    sink.assert_delivered(daemon)

    records = sink.records()
    assert all(record.headers == {"team": b"web", "empty": b""} for record in records)
    total = sum(len(record.key) + len(record.value) + len("teamwebempty") for record in records)
    assert daemon.stats(sink.name)["bytes_committed"] == total


@pytest.mark.parametrize(
    ("compression", "codec"), [(None, 3), ("none", 0), ("gzip", 1), ("snappy", 2), ("zstd", 4)]
)
def test_the_broker_stores_batches_in_the_chosen_codec(broker, daemon, sink, compression, codec):
    sink.log.write(1000, width=500)
    daemon.start(sink.config(into={"compression": compression} if compression else {}))
    sink.assert_delivered(daemon)

    (segment,) = (broker.folder / "data" / f"{sink.topic}-0").glob("*.log")
    attributes_of_the_first_batch = segment.read_bytes()[22]
    assert attributes_of_the_first_batch & 0b111 == codec


@pytest.mark.parametrize("headers", [{}, {"team": "web"}])
def test_a_full_queue_in_librdkafka_loses_and_reorders_nothing(daemon, sink, headers):
    sink.log.write(2000)
    connection = {"properties": {"queue.buffering.max.messages": 70}}
    daemon.start(sink.config(connection=connection, into={"headers": headers}))

    sink.assert_delivered(daemon)
    assert "stalled" not in daemon.states(sink.name)


def test_batches_stay_under_a_small_limit_of_the_topic(daemon, sink):
    sink.log.append(*(noise(size) for size in range(300, 900)))
    daemon.start(sink.config(into=SMALL_TOPIC))

    sink.assert_delivered(daemon)
    assert "stalled" not in daemon.states(sink.name)


def test_an_oversized_record_stalls_the_sink_until_the_limit_is_raised(kafka, daemon, sink):
    offset, others = write_around_an_oversized_line(sink.log)
    daemon.start(sink.config(into=SMALL_TOPIC))

    status = daemon.wait_for(sink.name, "stalled", error="too large")
    for fact in (sink.log.path, offset, LIMIT + 1000, LIMIT):
        assert str(fact) in status["error"]
    assert not set(sink.received()) & set(others[5:])

    set_size_limit(kafka, sink.topic, 10 * LIMIT)
    sink.assert_delivered(daemon)


def test_on_bad_record_skip_notes_an_oversized_record_and_goes_on(daemon, sink):
    offset, others = write_around_an_oversized_line(sink.log)
    daemon.start(sink.config(into=SMALL_TOPIC, on_bad_record="skip"))
    daemon.catch_up(sink.name)

    assert_exactly_once(sink.received(), others)
    (rejected,) = daemon.sql("SELECT position, reason FROM rejected_records")
    assert str(offset) in rejected["position"]
    assert str(LIMIT) in rejected["reason"]


def test_the_skip_command_rejects_a_record_over_the_clients_limit(daemon, sink):
    _, others = write_around_an_oversized_line(sink.log)
    daemon.start(sink.config(connection={"properties": {"message.max.bytes": LIMIT}}))
    daemon.wait_for(sink.name, "stalled", error="message.max.bytes of the connection")

    daemon.run("skip", sink.name, "--yes")
    daemon.catch_up(sink.name)
    assert_exactly_once(sink.received(), others)


def test_sinkd_refuses_exactly_the_records_that_the_broker_would(kafka, daemon, sink):
    sink.log.append(*(noise(size) for size in range(LIMIT - 200, LIMIT)))
    into = {**SMALL_TOPIC, "compression": "none", "headers": {"team": "web"}}
    daemon.start(sink.config(into=into, on_bad_record="skip"))
    daemon.catch_up(sink.name)
    largest = sink.records()[-1]
    assert "stalled" not in daemon.states(sink.name)

    outcomes = []
    producer = kafka.producer()
    for value in (largest.value, largest.value + b"x"):
        producer.produce(
            sink.topic,
            value,
            largest.key,
            headers=largest.headers,
            on_delivery=lambda error, _: outcomes.append(error and error.name()),
        )
        producer.flush()
    assert outcomes == [None, "MSG_SIZE_TOO_LARGE"]


def test_a_topic_with_a_high_limit_takes_a_record_above_librdkafkas_default(daemon, sink):
    sink.log.append(noise(2_000_000))
    into = {"topic_config": {"max.message.bytes": 3_000_000}}
    daemon.start(sink.config(source={"max_line": "4MiB"}, into=into))
    sink.assert_delivered(daemon)


def test_a_record_is_not_skipped_for_a_limit_that_has_since_been_raised(kafka, daemon, sink):
    daemon.start(sink.config(into=SMALL_TOPIC, on_bad_record="skip"))
    daemon.wait_for(sink.name, "running")
    set_size_limit(kafka, sink.topic, 10 * LIMIT)
    write_around_an_oversized_line(sink.log)
    sink.assert_delivered(daemon)


def test_a_limit_that_is_lowered_under_a_running_sink_finds_the_record(kafka, daemon, sink):
    daemon.start(sink.config(on_bad_record="skip"))
    daemon.wait_for(sink.name, "running")
    set_size_limit(kafka, sink.topic, LIMIT)
    _, others = write_around_an_oversized_line(sink.log)
    daemon.catch_up(sink.name)
    assert_exactly_once(sink.received(), others)
