"""The other tests prove nothing unless the harness sees what it claims to see."""

import gzip
import threading

import pytest
from confluent_kafka import KafkaException

from harness import LogFile, assert_exactly_once, assert_same_rows, eventually, replay, unique_name
from testbed import ApiKey


@pytest.fixture
def topic(kafka):
    name = unique_name()
    kafka.create_topic(name)
    return name


def begin(kafka, topic, value, **settings):
    producer = kafka.producer({"transactional.id": unique_name(), **settings})
    producer.init_transactions(60)
    producer.begin_transaction()
    producer.produce(topic, value)
    producer.flush()
    return producer


@pytest.mark.parametrize(
    ("received", "complaint"),
    [
        ("ac", "1 lost: 'b'"),
        ("abbc", "1 repeated: 'b'"),
        ("abcx", "1 never written: 'x'"),
        ("acb", "first difference, at 1"),
    ],
)
def test_the_comparison_names_what_went_wrong(received, complaint):
    with pytest.raises(AssertionError, match=complaint):
        assert_exactly_once(list(received), list("abc"))


def event(op, before=None, after=None):
    return {"op": op, "before": before, "after": after}


ONE, ONE_CHANGED, TWO = {"id": 1, "n": 0}, {"id": 1, "n": 1}, {"id": 2, "n": 0}


@pytest.mark.parametrize(
    ("key", "wrong", "complaint"),
    [
        (["id"], event("c", after=ONE_CHANGED), "creates a key that exists"),
        (["id"], event("u", TWO, TWO), "changes a key that does not exist"),
        (["id"], event("d", TWO), "changes a key that does not exist"),
        (["id"], event("u", ONE_CHANGED, ONE), "has another `before`"),
        ([], event("d", ONE_CHANGED), "changes a row that does not exist"),
    ],
)
def test_the_replay_refuses_an_impossible_history(key, wrong, complaint):
    with pytest.raises(AssertionError, match=f"event 1 {complaint}"):
        replay([event("r", after=ONE), wrong], key, whole_before=True)


def test_equal_rows_without_a_key_are_counted():
    rows = replay([event("r", after=ONE)] * 3 + [event("d", ONE)], [], whole_before=True)
    assert_same_rows(rows, [ONE, ONE])
    with pytest.raises(AssertionError, match="1 rows only in the topic"):
        assert_same_rows(rows, [ONE])


def test_the_reader_waits_for_an_open_transaction_and_skips_an_aborted_one(kafka, topic):
    begin(kafka, topic, "aborted").abort_transaction(60)
    producer = begin(kafka, topic, "late")
    assert kafka.read(topic, settled=False) == []

    commit = threading.Timer(0.5, producer.commit_transaction, [60])
    commit.start()
    assert [record.text for record in kafka.read(topic)] == ["late"]
    commit.join()


def test_a_commit_whose_reply_the_relay_loses_still_takes_effect(kafka, topic, relay):
    producer = begin(kafka, topic, "committed", **{"bootstrap.servers": relay.address})
    lost = relay.lose_reply(ApiKey.END_TXN, then=relay.refuse)

    with pytest.raises(KafkaException):
        producer.commit_transaction(1)

    assert lost.wait(60)
    assert [record.text for record in kafka.read(topic)] == ["committed"]


def test_a_silent_relay_delivers_nothing_until_it_is_restored(kafka, topic, relay):
    producer = begin(kafka, topic, "held", **{"bootstrap.servers": relay.address})
    relay.silence()
    with pytest.raises(KafkaException):
        producer.commit_transaction(0.5)
    assert kafka.read(topic, settled=False) == []

    relay.restore()
    assert [record.text for record in kafka.read(topic)] == ["held"]


@pytest.mark.parametrize("directives", [["create"], ["copytruncate"], ["create", "compress"]])
def test_rotation_leaves_every_written_line_on_disk(folder, directives):
    log = LogFile(folder / "logs/app.log")
    with log.writing(5000), log.rotating(*directives, every=0.05):
        eventually(lambda: log.rotations >= 3 and log.lines)
    log.close()

    generations = (f"{log.path.name}.{number}" for number in range(log.rotations, 0, -1))
    ending = ".gz" if "compress" in directives else ""
    oldest_first = [*(log.path.with_name(name + ending) for name in generations), log.path]
    contents = [
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for path in oldest_first
    ]
    assert_exactly_once(b"".join(contents).decode().splitlines(), log.lines)
