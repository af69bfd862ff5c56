"""Which files are read, and from where."""

import os
import time

import pytest

from harness import assert_exactly_once, eventually


@pytest.mark.parametrize("descriptors", [256, 16384])
def test_ten_thousand_files_arrive_once_over_a_crash(daemon, sink, descriptors):
    paths = [sink.logs / f"{n % 20}/{n % 3}/{n}.log" for n in range(10_000)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"header\n{path.stem} first\n")
    limit = ["prlimit", f"--nofile={descriptors}"]
    daemon.start(sink.config(source={"files": f"{sink.logs}/**/*.log"}), under=limit)
    daemon.catch_up(sink.name)
    daemon.kill()
    for path in paths[::10]:
        path.rename(f"{path}.1")
        path.write_text(f"header\n{path.stem} second\n")
    daemon.start(under=limit)
    daemon.catch_up(sink.name)

    written = [f"{path.stem} first" for path in paths] + ["header"] * 11_000
    written += [f"{path.stem} second" for path in paths[::10]]
    assert_exactly_once(sorted(sink.received()), sorted(written))


def test_snapshot_false_skips_what_exists_at_the_first_start_only(daemon, sink):
    sink.log.write(10)
    sink.log.rotate("create", "compress")
    sink.log.write(10)
    daemon.start(sink.config(snapshot=False))
    daemon.wait_for(sink.name, "running")
    daemon.kill()
    new = sink.log.write(10)
    daemon.start()
    daemon.catch_up(sink.name)
    assert sink.received() == new


def test_an_ignored_old_file_sends_only_what_is_added(daemon, sink):
    sink.log.write(10)
    os.utime(sink.log.path, (0, time.time() - 7200))
    daemon.start(sink.config(source={"ignore_older": "1h"}))
    daemon.catch_up(sink.name)
    new = sink.log.write(10)
    daemon.catch_up(sink.name)
    assert sink.received() == new


def test_an_edited_glob_adds_files_and_repeats_none(daemon, sink):
    sink.log.append("log")
    (sink.logs / "other.txt").write_text("txt\n")
    (sink.logs / "debug.txt").write_text("debug\n")
    daemon.start(sink.config())
    daemon.catch_up(sink.name)
    daemon.configure(sink.config(source={"files": f"../{sink.name}/**", "exclude": "debug*"}))
    daemon.run("reload")
    daemon.catch_up(sink.name)
    assert sink.received() == ["log", "txt"]


def test_a_utf16_file_stalls_the_sink_by_name_while_the_others_flow(daemon, sink):
    wide = sink.logs / "wide.log"
    wide.write_text("hello\n", encoding="utf-16")
    daemon.start(sink.config())
    assert str(wide) in daemon.wait_for(sink.name, "stalled", error="UTF-16")["error"]
    assert "UTF-16" in daemon.run("check", status=1).stdout
    sink.log.write(10)
    eventually(lambda: sink.received() == sink.log.lines, "the other file's lines")
    wide.unlink()
    daemon.wait_for(sink.name, "running")


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ({"files": []}, "empty"),
        ({"max_line": 1}, "max_line"),
        ({"parse": "jsno"}, "json"),
        ({"multiline": {"start": "(?=x)"}}, "not a valid regular expression"),
        ({"fields": {"host": "x"}}, "built-in"),
        ({"parse": "cri", "fields": {"stream": "x"}}, "built-in"),
    ],
)
def test_a_mistake_in_from_is_refused_with_its_line(daemon, sink, source, complaint):
    daemon.configure(sink.config(source=source))
    refusal = daemon.run("check", "--offline", status=78).stderr
    assert "sinkd.yaml:" in refusal
    assert complaint in refusal
