"""`sinkd verify` of log files against each kind of destination."""

import json

import pytest

from harness import LogFile
from harness.files import FORMATS, visible_files
from testbed import SchemaRegistry

LINE = len("app.log line 0000000 .\n")


@pytest.fixture
def log(folder):
    file = LogFile(folder / "logs" / "app.log")
    yield file
    file.close()


def at(log, line):
    return f"{log.path} at offset {line * LINE}"


def write_three_generations(pair, log):
    """Each has lines that the others have too, and some that need repair."""
    for rotation in ("compress", "copytruncate", None):
        log.write(5)
        log.append("", "ok", "ok", '{"level": "é"}', "=1,\0")
        with log.path.open("ab") as file:
            file.write(b"\xff\r\n")
        pair.catch_up()
        if rotation:
            log.rotate(rotation)


def delete_oldest(log):
    max(log.path.parent.iterdir(), key=lambda path: path.name).unlink()


def send(kafka, topic, records):
    producer = kafka.producer()
    for key, value in records:
        producer.produce(topic, key=key, value=value)
    assert producer.flush(30) == 0


@pytest.mark.parametrize("form", ["text", "json", "avro"])
def test_rotated_and_deleted_logs_agree_with_their_topic(pair, log, kafka, form):
    with SchemaRegistry() as registry:
        pair.reads(log, parse="json").writes_topic(kafka, registry.url, partitions=2)
        pair.follow(format=form)
        write_three_generations(pair, log)
        pair.assert_agrees()

        delete_oldest(log)
        assert pair.uncompared("have since been deleted") == 11


@pytest.mark.parametrize("into", ["postgres", "mysql", "iceberg", *FORMATS])
def test_rotated_and_deleted_logs_agree_with_a_table_or_files(pair, log, request, into):
    pair.reads(log)
    if into == "iceberg":
        pair.writes_lake({"type": "iceberg", "catalog": "embedded", "warehouse": "lake"}, "logs")
    elif into in FORMATS:
        pair.writes_files(**({"csv": {"escape_formulas": True}} if into == "csv" else {}))
    else:
        pair.writes_tables(request.getfixturevalue("schema" if into == "mysql" else "database"))
    pair.follow(**({"format": into} if into in FORMATS else {}))
    write_three_generations(pair, log)
    pair.assert_agrees()

    delete_oldest(log)
    assert pair.uncompared("have since been deleted") == 11

    if into in FORMATS:
        visible_files(pair.folder)[-1].unlink()
        assert {kind for kind, _ in pair.differences()} <= {"missing", "different"}


@pytest.mark.parametrize("form", ["text", "json"])
def test_each_kind_of_difference_in_a_topic_is_caught(pair, log, kafka, form):
    log.write(6)
    pair.reads(log).writes_topic(kafka).load(format=form)
    records = [(record.key, record.value) for record in kafka.read(pair.topic)]
    key = records[0][0]
    forged = {"message": "forged", "path": str(log.path), "offset": 99 * LINE}
    records[2] = (key, records[2][1].replace(b"line", b"lane"))
    del records[4]
    kafka.delete_topic(pair.topic)
    kafka.create_topic(pair.topic)
    more = [records[0], (key, json.dumps(forged)), (f"node-2:{log.path}", "theirs")]
    send(kafka, pair.topic, [*records, *more])

    in_text = [
        ("missing", at(log, 2)),
        ("surplus", f"{log.path}: app.log lane 0000002 ."),
        ("surplus", f"{log.path}: {json.dumps(forged)[:100]}"),
    ]
    in_json = [("different", at(log, 2)), ("surplus", at(log, 99))]
    either = [("missing", at(log, 4)), ("repeated", at(log, 0))]
    assert pair.differences() == sorted(either + (in_text if form == "text" else in_json))


def test_each_kind_of_difference_in_a_table_is_caught(pair, log, database):
    log.write(6)
    pair.reads(log).writes_tables(database, table="logs").load()
    database.execute(
        'INSERT INTO logs SELECT * FROM logs WHERE "offset" = 0',
        f"""UPDATE logs SET message = 'x' WHERE "offset" = {2 * LINE}""",
        f'UPDATE logs SET "offset" = {99 * LINE} WHERE "offset" = {4 * LINE}',
        "INSERT INTO logs SELECT 'theirs', path, 0, 'node-2', timestamp FROM logs LIMIT 1",
    )
    assert pair.differences() == [
        ("different", at(log, 2)),
        ("missing", at(log, 4)),
        ("repeated", at(log, 0)),
        ("surplus", at(log, 99)),
    ]


def test_all_of_a_parsed_line_is_compared_whatever_its_members_are_called(pair, log):
    log.append(json.dumps({"message": "GET", "path": "/items", "offset": 20, "status": 200}))
    pair.reads(log, parse="json").writes_files().load()
    pair.assert_agrees()

    (file,) = visible_files(pair.folder)
    file.write_text(file.read_text().replace("200", "500"))
    assert pair.differences() == [("missing", at(log, 0))]


def test_a_deleted_log_hides_no_repeat_of_the_live_one(pair, log, kafka):
    log.write(3)
    pair.reads(log).writes_topic(kafka).follow()
    log.rotate("create")
    log.write(2)
    pair.catch_up()
    delete_oldest(log)
    assert pair.uncompared("have since been deleted") == 3

    send(kafka, pair.topic, [(it.key, it.value) for it in kafka.read(pair.topic)[3:]])
    assert pair.differences() == sorted([("repeated", at(log, 0)), ("repeated", at(log, 1))])


def test_lines_that_were_skipped_or_wait_are_said_to_be_left_out(pair, log, kafka):
    log.write(4)
    kafka.create_topic(pair.topic, config={"max.message.bytes": 20_000})
    pair.reads(log).writes_topic(kafka).follow(format="text", snapshot=False, on_bad_record="skip")
    log.write(2)
    assert pair.uncompared("`snapshot: false`") == 4

    pair.daemon.run("reset", pair.name, "--yes")
    log.write_noise(mebibytes=1)
    pair.catch_up()
    pair.daemon.stop()
    log.write(3)
    assert {row["detail"]: row["count"] for row in pair.verify(status=0)} == {
        "the destination has them from before the job began again": 2,
        "the job skipped them as bad records": 32,
        "the job has not yet committed them": 3,
    }


def test_live_writes_and_rotations_raise_no_alarm_and_hide_no_repeat(pair, log, kafka):
    log.write(10)
    pair.reads(log).writes_topic(kafka).follow(format="text")
    first, *_ = kafka.read(pair.topic)
    with log.writing(500), log.rotating("create", every=0.3):
        for _ in range(3):
            pair.uncompared("not yet committed")
        send(kafka, pair.topic, [(first.key, first.value)])
        assert pair.differences() == [("repeated", at(log, 0))]
