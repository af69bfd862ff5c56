"""What a consumer gets for each kind of line."""

import json
from datetime import UTC, datetime, timedelta


def records_of(daemon, sink, content, **source):
    sink.log.path.write_bytes(content)
    daemon.start(sink.config(format="json", source=source))
    daemon.catch_up(sink.name)
    return [record.json() for record in sink.records()]


def test_a_line_says_where_and_when_it_was_read(daemon, sink):
    _, record = records_of(daemon, sink, b"a\nb\n", fields={"from": "{host}:{path}"})
    age = datetime.now(UTC) - datetime.fromisoformat(record.pop("timestamp"))
    assert timedelta(0) <= age < timedelta(minutes=5)
    assert record == {
        "message": "b",
        "path": str(sink.log.path),
        "offset": 2,
        "host": "node-1",
        "from": f"node-1:{sink.log.path}",
    }


def test_odd_bytes_are_dropped_or_repaired_and_a_half_line_waits(daemon, sink):
    records = records_of(daemon, sink, b"\xef\xbb\xbfbom\r\n\n\0\0nul\nbad \xff\nha")
    assert [record["message"] for record in records] == ["bom", "", "nul", "bad \ufffd"]
    sink.log.append("lf")
    daemon.catch_up(sink.name)
    assert [record.json()["message"] for record in sink.records()[4:]] == ["half"]


def test_a_huge_line_arrives_in_pieces_that_join_up(daemon, sink):
    line = "x" + "\u20ac" * 2_000_000
    *pieces, last = records_of(daemon, sink, f"{line}\n".encode())
    assert "".join(piece["message"] for piece in [*pieces, last]) == line
    assert all(piece["partial"] is True for piece in pieces)
    assert "partial" not in last


def test_parse_json_sends_the_lines_own_object(daemon, sink):
    content = b'{"n": 1}\n{"env": "own"}\n{broken\n'
    first, second, third = records_of(daemon, sink, content, parse="json", fields={"env": "prod"})
    assert (first, second) == ({"n": 1, "env": "prod"}, {"env": "own"})
    assert (third["message"], third["env"]) == ("{broken", "prod")


def test_a_stack_trace_is_one_record(daemon, sink):
    multiline = {"start": r"^\d", "timeout": "200ms"}
    records = records_of(daemon, sink, b"1 up\n2 failed\n\tat a\n\tat b\n", multiline=multiline)
    assert [record["message"] for record in records] == ["1 up", "2 failed\n\tat a\n\tat b"]


def test_cri_pieces_are_joined_over_a_crash(daemon, sink):
    time = "2026-09-11T21:25:14.123456789Z"
    records_of(daemon, sink, f"{time} stdout P a\n{time} stderr F x\n".encode(), parse="cri")
    daemon.kill()
    sink.log.append(f"{time} stdout F b")
    daemon.start()
    daemon.catch_up(sink.name)
    records = [record.json() for record in sink.records()]
    assert [(record["message"], record["stream"], record["time"]) for record in records] == [
        ("x", "stderr", time),
        ("ab", "stdout", time),
    ]


def test_docker_pieces_are_joined(daemon, sink):
    lines = [{"log": text, "stream": "stdout", "time": "T"} for text in ('say "', 'hi"\n')]
    content = "".join(json.dumps(line) + "\n" for line in lines).encode()
    (record,) = records_of(daemon, sink, content, parse="docker")
    assert (record["message"], record["stream"]) == ('say "hi"', "stdout")
