"""What every destination promises. A new one adds a class here, and its name to `target`."""

import re
import signal
import subprocess
from contextlib import contextmanager

import pytest

from harness import Database, LogFile, assert_exactly_once, eventually, unique_name
from harness.files import rows_in
from harness.iceberg import Lake
from harness.job import as_streams, run_stream
from harness.sink import QUICK
from testbed import ApiKey, spawn, temporary_postgres
from testbed.catalog_relay import is_commit
from testbed.tcp_relay import TcpRelay

GARBAGE = "garbage"
GARBLE_PROGRESS = f"UPDATE _sinkd_progress p SET value = '{GARBAGE}' WHERE p.key LIKE '%/%'"


def after_changes(changes):
    """The rows that are left by pairs of an operation and a row."""
    rows = {}
    for op, row in changes:
        if op == "t":
            rows.clear()
        elif op == "d":
            del rows[row["id"]]
        else:
            assert (row["id"] in rows) == (op == "u"), (op, row)
            rows[row["id"]] = row
    return list(rows.values())


class IntoKafka:
    objection = "max.message.bytes"

    def __init__(self, request):
        self.kafka, self.relay = map(request.getfixturevalue, ("kafka", "relay"))
        self.topic = unique_name()
        self.connections = {
            "target": {
                "type": "kafka",
                "brokers": [self.relay.address],
                "progress_topic": unique_name(),
            }
        }
        self.keys = {"into": {"connection": "target", "topic": self.topic}}

    def rows(self):
        return [record.json() for record in self.kafka.read(self.topic)]

    def mirror(self):
        events = [record.json() for record in self.kafka.read(self.topic) if record.value]
        return after_changes((event["op"], event["after"] or event["before"]) for event in events)

    def make_strict(self):
        """A topic takes records of up to 1 MB as it is."""

    def progress(self):
        records = self.kafka.read(self.connections["target"]["progress_topic"])
        return {record.key: record.value for record in records}

    def garble_progress(self):
        producer = self.kafka.producer()
        for key in self.progress():
            producer.produce(self.connections["target"]["progress_topic"], key=key, value=GARBAGE)
        assert producer.flush() == 0

    @contextmanager
    def losing_an_answer(self, daemon, *, crash):
        lost = self.relay.lose_reply(ApiKey.END_TXN, then=daemon.kill if crash else lambda: None)
        yield
        eventually(lost.is_set)


class IntoPostgres:
    objection = "value too long"

    def __init__(self, request):
        self.database = Database(request.getfixturevalue("target_server"))
        self.connections = {"target": {"type": "postgres", "url": self.database.url()}}
        self.keys = {"into": {"connection": "target", "table": "public.copied"}}

    def rows(self):
        rows = self.database.column("SELECT to_jsonb(t.*) FROM copied t")
        return sorted(rows, key=lambda row: row.get("offset", row.get("id")))

    def mirror(self):
        return self.rows()

    def make_strict(self):
        self.database.execute("CREATE TABLE copied (id int, item varchar(20), due date, _op text)")

    def progress(self):
        return self.database.rows("SELECT * FROM _sinkd_progress WHERE key <> '_writer' ORDER BY 2")

    def garble_progress(self):
        self.database.execute(GARBLE_PROGRESS)

    @contextmanager
    def losing_an_answer(self, daemon, *, crash):
        """A commit that waits for a standby is durable, and not yet answered."""
        self._wait_for_standby("nobody")
        yield
        waiting = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
        (pid,) = eventually(lambda: self.database.column(waiting))
        if crash:
            daemon.kill()
        self.database.value("SELECT pg_terminate_backend(%s, 60000)", pid)
        self._wait_for_standby("")

    def _wait_for_standby(self, name):
        setting = "synchronous_standby_names"
        self.database.execute(f"ALTER SYSTEM SET {setting} = '{name}'", "SELECT pg_reload_conf()")
        eventually(lambda: self.database.value(f"SHOW {setting}") == name)
        self.database.execute("CHECKPOINT")  # It is the checkpointer that tells the others.


class IntoMysql:
    objection = "Data too long"

    def __init__(self, request):
        self.schema = request.getfixturevalue("schema")
        self.relay = TcpRelay(self.schema.server.port)
        self.relay.restore()
        request.addfinalizer(self.relay.refuse)
        url = self.schema.url().replace(str(self.schema.server.port), str(self.relay.port), 1)
        self.connections = {"target": {"type": "mysql", "url": url + "?ssl-mode=disabled"}}
        self.keys = {"into": {"connection": "target", "table": "copied"}}

    def rows(self):
        rows = self.schema.rows("SELECT * FROM copied")
        return sorted(rows, key=lambda row: row.get("offset", row.get("id")))

    def mirror(self):
        return self.rows()

    def make_strict(self):
        self.schema.execute("CREATE TABLE copied (id int, item varchar(20), due date, _op text)")

    def progress(self):
        return self.schema.rows("SELECT * FROM _sinkd_progress WHERE `key` <> '_writer' ORDER BY 2")

    def garble_progress(self):
        self.schema.execute(GARBLE_PROGRESS)

    @contextmanager
    def losing_an_answer(self, daemon, *, crash):
        lost = self.relay.lose_reply_to(
            lambda request: request[5:] == b"COMMIT", then=daemon.kill if crash else lambda: None
        )
        yield
        eventually(lost.is_set)


class IntoFiles:
    objection = "column 'due'"

    def __init__(self, request):
        self.out = request.getfixturevalue("folder") / "out"
        self.connections = {}
        self.keys = {"into": {"directory": str(self.out)}, "format": "parquet"}

    def rows(self):
        return rows_in(self.out)

    def mirror(self):
        return after_changes((row["_op"], row) for row in self.rows())

    def make_strict(self):
        """Parquet has no infinite date as it is."""

    def progress(self):
        return {path.name: path.read_text() for path in self.out.glob(".sinkd/**/commit-*")}

    def garble_progress(self):
        for path in self.out.glob(".sinkd/**/commit-*"):
            path.write_text(re.sub(r'(job/[^"]*"):"[^"]*"', rf'\1:"{GARBAGE}"', path.read_text()))

    @contextmanager
    def losing_an_answer(self, daemon, *, crash):
        """A commit syncs its folder twice: the second time with its record in place."""
        (workroom,) = self.out.glob(".sinkd/*/*")
        fault = "signal=KILL" if crash else "error=EIO"
        command = ["strace", "-f", "-o", "/dev/null", "-p", str(daemon.pid), "-P", str(workroom)]
        command += ["-e", "trace=fsync", "-e", f"inject=fsync:{fault}:when=2"]
        with spawn(command, stderr=subprocess.PIPE) as tracer:
            try:
                assert b"attached" in tracer.stderr.readline()
                yield
                if crash:
                    assert daemon.wait_for_exit() == -signal.SIGKILL
                else:
                    eventually(lambda: "Input/output error" in daemon.log)
            finally:
                tracer.terminate()


class IntoIceberg:
    objection = "column 'due'"

    def __init__(self, request):
        java, catalog = map(request.getfixturevalue, ("java", "catalog"))
        self.relay = request.getfixturevalue("catalog_relay")
        self.lake = Lake.rest(java, catalog, self.relay)
        self.table = self.lake.table("copied")
        self.namespace = unique_name()
        self.connections = {"target": self.lake.connection | {"progress_namespace": self.namespace}}
        self.keys = {"into": {"connection": "target", "table": self.table.name}}

    def rows(self):
        return self.table.rows()

    def mirror(self):
        return self.rows()

    def make_strict(self):
        """Iceberg has no infinite date as it is."""

    def progress(self):
        properties = self._control_table().properties
        return {key: properties[key] for key in properties if key.startswith("sinkd.progress.")}

    def garble_progress(self):
        with self._control_table().transaction() as change:
            change.set_properties(dict.fromkeys(self.progress(), GARBAGE))

    def _control_table(self):
        (identifier,) = self.lake.catalog.list_tables(self.namespace)
        return self.lake.catalog.load_table(identifier)

    @contextmanager
    def losing_an_answer(self, daemon, *, crash):
        lost = self.relay.lose_reply(is_commit, then=daemon.kill if crash else lambda: None)
        yield
        eventually(lambda: lost.caught)


@pytest.fixture(scope="module")
def target_server():
    with temporary_postgres() as server:
        yield server


@pytest.fixture(params=[IntoKafka, IntoPostgres, IntoMysql, IntoFiles, IntoIceberg])
def target(request):
    return request.param(request)


@pytest.fixture
def name():
    return unique_name()


@pytest.fixture
def log(folder):
    log = LogFile(folder / "app.log")
    log.write(10)
    yield log
    log.close()


def config(target, name, source, connections=None, **keys):
    """Everything is appended, so that a repeat would show. `envelope=None` gives the default."""
    job = {"from": source, "envelope": "append", **target.keys, **QUICK, **keys}
    job = {key: value for key, value in job.items() if value is not None}
    connections = target.connections | (connections or {})
    return {"node": "node-1", "connections": connections, "sinks": {name: job}}


def tail(daemon, target, name, log, **keys):
    daemon.start(config(target, name, {"files": str(log.path)}, **keys))
    daemon.catch_up(name)


def assert_delivered(daemon, target, name, log):
    daemon.catch_up(name)
    assert_exactly_once([row["message"] for row in target.rows()], log.lines)


def orders_config(target, name, database, **keys):
    connections = {"source": {"type": "postgres", "url": database.url()}}
    return config(target, name, {"connection": "source", "table": "orders"}, connections, **keys)


def capture(daemon, target, name, database, **keys):
    database.execute(
        "CREATE TABLE orders (id int PRIMARY KEY, item text, due date);"
        "INSERT INTO orders VALUES (1, 'first')"
    )
    if isinstance(target, IntoIceberg):  # Its upserts need whole rows.
        database.execute("ALTER TABLE orders REPLICA IDENTITY FULL")
    daemon.start(orders_config(target, name, database, **keys))
    daemon.catch_up(name)


def test_a_commit_just_before_a_crash_is_delivered_once(daemon, target, name, log):
    tail(daemon, target, name, log)
    with target.losing_an_answer(daemon, crash=True):
        log.write(10)

    daemon.start()
    assert_delivered(daemon, target, name, log)
    assert daemon.stats(name)["messages_staged"] == 0


def test_a_commit_whose_answer_is_lost_is_delivered_once(daemon, target, name, log):
    tail(daemon, target, name, log)
    with target.losing_an_answer(daemon, crash=False):
        log.write(10)
    eventually(lambda: daemon.errors(name))
    log.write(10)

    assert_delivered(daemon, target, name, log)


def test_a_frozen_writer_is_fenced_and_what_it_staged_never_shows(new_daemon, target, name, log):
    first, second = new_daemon(), new_daemon()
    tail(first, target, name, log, commit_interval="5m")
    log.write(1000, width=1000)
    eventually(lambda: first.stats(name)["messages_staged"] == 1010)
    first.freeze()

    tail(second, target, name, log)
    first.thaw()
    log.write(1000, width=1000)
    first.run("wait", name, "--for", "caught-up", "--timeout", "1s", status=None)  # A commit.

    first.wait_for(name, "stalled", error="another daemon")
    assert_delivered(second, target, name, log)
    assert second.errors(name) == []


def test_corrupt_progress_is_left_as_it_is_until_a_reset(daemon, target, name, log):
    if not isinstance(target, IntoKafka):
        target.keys["into"]["if_not_empty"] = "append"
    tail(daemon, target, name, log)
    daemon.stop()
    target.garble_progress()
    garbled = target.progress()
    log.write(10)

    daemon.start()
    status = daemon.wait_for(name, "stalled", error="is corrupt")
    assert f"sinkd reset {name} --yes" in str(status["details"])
    eventually(lambda: daemon.states(name).count("stalled") >= 2)
    assert GARBAGE in str(garbled)
    assert target.progress() == garbled
    assert len(target.rows()) == 10

    daemon.run("reset", name, "--yes")
    daemon.catch_up(name)
    assert sorted(row["message"] for row in target.rows()) == sorted(log.lines[:10] + log.lines)


def test_a_bad_record_holds_back_only_what_follows_it_until_it_is_skipped(
    daemon, target, name, database
):
    target.make_strict()
    capture(daemon, target, name, database)
    database.execute(
        "INSERT INTO orders VALUES (2, 'good', NULL), (3, repeat('bad', 700000), 'infinity'),"
        "(4, 'good', NULL)"
    )

    error = daemon.wait_for(name, "stalled")["error"]
    assert all(part in error for part in ("public.orders", "(id)=(3)", target.objection)), error
    assert [row["id"] for row in target.rows()] == [1, 2]
    daemon.run("skip", name, "--yes")
    daemon.catch_up(name)
    assert [row["id"] for row in target.rows()] == [1, 2, 4]
    assert daemon.sql("SELECT table_name FROM rejected_records") == [
        {"table_name": "public.orders"}
    ]


def test_a_new_column_arrives_with_the_rows_that_follow_it(daemon, target, name, database):
    capture(daemon, target, name, database)
    database.execute(
        "INSERT INTO orders VALUES (2, 'before'); ALTER TABLE orders ADD size int;"
        "INSERT INTO orders VALUES (3, 'after', NULL, 7)"
    )

    daemon.catch_up(name)
    assert [(row["id"], row.get("size")) for row in target.rows()] == [(1, None), (2, None), (3, 7)]
    assert daemon.errors(name) == []


def test_the_default_envelope_mirrors_every_kind_of_change_over_a_crash(
    daemon, target, name, database
):
    capture(daemon, target, name, database, envelope=None)
    with target.losing_an_answer(daemon, crash=True):
        database.execute(
            "TRUNCATE orders; INSERT INTO orders SELECT generate_series(2, 5), 'new';"
            "DELETE FROM orders WHERE id = 2; UPDATE orders SET id = 6 WHERE id = 3"
        )
    database.execute("UPDATE orders SET item = 'changed' WHERE id = 4")

    daemon.start()
    daemon.catch_up(name)
    mirrored = sorted((row["id"], row["item"]) for row in target.mirror())
    assert mirrored == [(4, "changed"), (5, "new"), (6, "new")]


def test_a_load_goes_on_exactly_where_its_limit_ended_it(daemon, target, name, database):
    database.create_orders(rows=5)
    limits = {"number_of_events": 3}
    daemon.configure(as_streams(orders_config(target, name, database, limits=limits), "load"))

    assert run_stream(daemon, name)["state"] == "EVENT_LIMIT_REACHED"
    assert [row["id"] for row in target.rows()] == [1, 2, 3]
    assert run_stream(daemon, name)["state"] == "FINISHED"
    assert target.rows() == [{"id": n, "item": f"item {n}", "n": 0} for n in range(1, 6)]
