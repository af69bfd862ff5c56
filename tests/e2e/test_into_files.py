"""The files destination as a sink: what a reader of the directory sees, whatever happens."""

import random
import resource
import shutil
import time
from datetime import UTC, datetime

import pytest

from harness import UNAVAILABLE, LogFile, assert_exactly_once, eventually, hints, unique_name
from harness.files import FORMATS, rows_in, rows_of, staged_files, visible_files
from harness.sink import QUICK


@pytest.fixture
def out(folder):
    return folder / "out"


@pytest.fixture
def log(folder):
    log = LogFile(folder / "logs" / "app.log")
    yield log
    log.close()


def log_sink(log, directory, *, node="node-1", **keys):
    job = {"from": {"files": f"{log.path.parent}/**"}, "into": {"directory": str(directory)}}
    return {"node": node, "sinks": {"app": {**job, **QUICK, **keys}}}


def database_sink(database, name, source, directory, form="jsonl", **into):
    job = {"from": source, "into": {"directory": str(directory), **into}, "format": form}
    connection = {"type": "postgres", "url": database.url()}
    return {"connections": {"db": connection}, "sinks": {name: {**job, **QUICK}}}


def messages(folder):
    return [row["message"] for row in rows_in(folder)]


@pytest.mark.parametrize("form", FORMATS)
def test_kills_neither_lose_nor_repeat_what_a_consumer_takes_away(daemon, log, out, form):
    daemon.configure(log_sink(log, out, format=form, commit_interval="5ms"))
    taken = []

    def consume():
        for path in visible_files(out / "app"):
            taken.extend(row["message"] for row in rows_of(path))
            path.unlink()

    with log.writing(5000):
        for _ in range(6):
            daemon.start()
            eventually(lambda: visible_files(out / "app"), interval=0.005)
            time.sleep(random.uniform(0, 0.05))  # The moment of the kill.
            daemon.kill()
            consume()
    daemon.start()
    daemon.catch_up("app")
    consume()

    assert_exactly_once(taken, log.lines)
    assert staged_files(out) == []


@pytest.mark.parametrize("form", FORMATS)
def test_a_line_has_five_columns_and_is_valid_utf8(daemon, log, out, form):
    log.path.write_bytes(b'a,"b"\n\nbroken \xff\n')
    daemon.start(log_sink(log, out / "{date}", format=form))
    daemon.catch_up("app")

    (path,) = visible_files(out)
    day = datetime.strptime(path.name[:8], "%Y%m%d").replace(tzinfo=UTC)
    assert path.parent == out / f"{day:%F}" / "app"
    assert list(rows_of(path)[0]) == ["message", "path", "offset", "host", "timestamp"]
    assert messages(out) == ['a,"b"', "", "broken \ufffd"]
    assert daemon.status("app")["type"] == "files"


def test_staged_rows_stay_out_of_sight_until_their_commit(daemon, log, out):
    log.write(1)
    daemon.start(log_sink(log, out, commit_interval="1h"))
    daemon.catch_up("app")
    log.write(2000, width=1000)
    eventually(lambda: staged_files(out))

    assert len(list(out.rglob("*.jsonl"))) == 1
    daemon.stop()
    assert_exactly_once(messages(out), log.lines)


def test_hosts_share_a_folder(new_daemon, log, out):
    log.write(3)
    for node in ("web-1", "web-2"):
        daemon = new_daemon()
        daemon.start(log_sink(log, out, node=node))
        daemon.catch_up("app")

    assert [row["host"] for row in rows_in(out / "app")] == ["web-1"] * 3 + ["web-2"] * 3


@pytest.mark.parametrize("form", ["jsonl", "parquet"])
def test_a_write_that_fails_half_way_leaves_no_partial_file(daemon, log, out, form):
    daemon.start(log_sink(log, out, format=form, commit_interval="1h"))
    daemon.run("pause", "app")
    log.write(5000, width=1000)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (2 << 20, resource.RLIM_INFINITY))
    daemon.run("resume", "app")
    eventually(lambda: daemon.errors("app"))
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    daemon.catch_up("app")

    assert daemon.errors("app")[0].startswith(f"files: cannot write a file in '{out}/.sinkd/")
    assert_exactly_once(messages(out), log.lines)
    assert staged_files(out) == []


def test_a_sink_whose_progress_is_removed_stalls_until_it_is_reset(daemon, log, out):
    log.write(3)
    daemon.start(log_sink(log, out, stall_after="1s"))
    daemon.catch_up("app")
    shutil.rmtree(out)

    daemon.wait_for("app", "stalled", error="is gone, although it has committed before")
    daemon.run("reset", "app", "--yes")
    daemon.catch_up("app")
    assert messages(out) == log.lines


def test_a_release_removes_the_progress_and_keeps_the_files(daemon, log, out):
    log.write(3)
    daemon.start(log_sink(log, out))
    daemon.catch_up("app")
    daemon.configure({"node": "node-1"})
    daemon.run("reload")
    daemon.run("release", "app", "--yes")

    assert [path.name for path in out.iterdir()] == ["app"]
    assert messages(out) == log.lines


def test_a_sink_that_reaches_its_own_output_through_a_link_stalls(daemon, log, out):
    (log.path.parent / "inner").mkdir()
    out.symlink_to(log.path.parent / "inner")
    log.write(3)
    daemon.start(log_sink(log, out))

    assert "exclude" in hints(daemon.wait_for("app", "stalled", error="its own output"))
    assert messages(out / "app") == log.lines


def test_check_names_what_is_in_the_way_and_makes_nothing(daemon, log, out):
    daemon.configure(log_sink(log, out / "deeper"))
    daemon.run("check")
    assert not out.exists()

    out.touch()
    assert "Not a directory" in daemon.check(status=1)


@pytest.mark.parametrize("form", FORMATS)
def test_each_change_is_a_row_that_says_what_happened(daemon, database, out, form):
    name = unique_name()
    database.execute(
        "CREATE TABLE notes (id int PRIMARY KEY, body text NOT NULL);"
        "ALTER TABLE notes ALTER body SET STORAGE EXTERNAL; INSERT INTO notes VALUES (1, 'a')"
    )
    daemon.start(database_sink(database, name, {"connection": "db", "table": "notes"}, out, form))
    daemon.catch_up(name)
    database.execute(
        "INSERT INTO notes VALUES (2, repeat('x', 9000))",
        "UPDATE notes SET id = id WHERE id = 2",
        "UPDATE notes SET id = 3 WHERE id = 1",
        "TRUNCATE notes",
    )
    daemon.catch_up(name)

    rows = [(row["_op"], int(row["id"] or 0), row["body"] or None) for row in rows_in(out)]
    assert rows == [
        ("r", 1, "a"),
        ("c", 2, "x" * 9000),
        ("u", 2, UNAVAILABLE),
        ("d", 1, None),
        ("c", 3, "a"),
        ("t", 0, None),
    ]
    assert "REPLICA IDENTITY FULL" in daemon.check()


def test_a_sink_that_is_reset_replaces_its_files_and_then_appends_again(daemon, log, out):
    log.write(3)
    daemon.start(log_sink(log, out, into={"directory": str(out), "if_not_empty": "replace"}))
    daemon.catch_up("app")
    (earlier,) = visible_files(out)

    daemon.run("reset", "app", "--yes")
    daemon.catch_up("app")
    log.write(3)
    daemon.catch_up("app")

    assert not earlier.exists()
    assert_exactly_once(messages(out), log.lines)


def test_a_table_that_is_reset_is_the_only_one_replaced(daemon, database, out):
    name = unique_name()
    database.create_orders("a")
    database.create_orders("b")
    source = {"connection": "db", "tables": ["a", "b"]}
    daemon.start(database_sink(database, name, source, out, if_not_empty="replace"))
    daemon.catch_up(name)
    database.execute("DELETE FROM a WHERE id = 1; DELETE FROM b WHERE id = 1")
    daemon.catch_up(name)

    daemon.run("reset", name, "--table", "public.a", "--yes")
    daemon.catch_up(name)
    database.execute("INSERT INTO a VALUES (4)")
    daemon.catch_up(name)

    assert [(row["_op"], row["id"]) for row in rows_in(out / "a")] == [("r", 2), ("r", 3), ("c", 4)]
    assert [row["_op"] for row in rows_in(out / "b")] == ["r", "r", "r", "d"]
