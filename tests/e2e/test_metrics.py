"""/metrics: its names, and that each figure is true."""

import re
import resource
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from harness import PASSWORD, config_of, eventually
from harness.daemon import ROOT
from harness.job import as_streams
from harness.prometheus import JobMetrics, promtool, scrape
from harness.sink import SMALL_TOPIC
from testbed import ApiKey

CAUGHT_UP = "caught_up_timestamp_seconds"
FAILING_SINCE = "failing_since_timestamp_seconds"
RELOADED = "sinkd_config_last_reload_successful"
RELOADED_AT = "sinkd_config_last_reload_success_timestamp_seconds"
MEGABYTE = 1_000_000


@pytest.fixture
def metrics(daemon, sink):
    return JobMetrics(daemon, sink.name)


def counters(metrics):
    return {name: value for name, value in metrics.all().items() if name.endswith("_total")}


def start_behind(relay, daemon, sink, **keys):
    sink.log.write(10)
    daemon.start(sink.config(connection={"brokers": [relay.address]}, **keys))
    daemon.catch_up(sink.name)


def write_a_megabyte(database):
    database.execute(
        "INSERT INTO orders SELECT i + (SELECT max(id) FROM orders), repeat('x', 1000)"
        " FROM generate_series(1, 1000) i"
    )


# The text


@pytest.mark.parametrize("jobs", [False, True])
def test_promtool_has_no_complaint(daemon, sink, stream, new_sink, jobs):
    daemon.start(stream.config() | {"sinks": {"a-1": new_sink().definition()}} if jobs else "")
    response = daemon.http("GET", "/metrics")
    assert response.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    promtool("check", "metrics", text=response.text)


def test_the_manual_lists_just_the_metrics_that_there_are(daemon):
    daemon.start("")
    served = set(re.findall(r"# TYPE (\w+)", daemon.http("GET", "/metrics").text))
    manual = (ROOT / "docs/operating.md").read_text()
    cells = " ".join(re.findall(r"^\| (`(?:sinkd_|process_).*?) \|", manual, re.MULTILINE))
    listed = re.findall(r"`(\w+)", cells)
    assert served == {name.replace("KIND", kind) for name in listed for kind in ("sink", "stream")}


def test_every_series_is_there_at_zero_before_the_job_has_run(daemon, sink, stream):
    jobs = {"sinks": {"idle": sink.definition()}, "clusters": {"default": {"replicas": 0}}}
    daemon.start(stream.config() | jobs)
    zeros = {
        "messages_staged_total": 0,
        "messages_committed_total": 0,
        "bytes_staged_total": 0,
        "bytes_committed_total": 0,
        "errors_total": 0,
        "records_rejected_total": 0,
        "lost_bytes_total": 0,
        "lag_bytes": 0,
        "held_deleted_bytes": 0,
        "warnings": 0,
        "held_wal_bytes": 0,
        "hydrated": 0,
        "last_commit_timestamp_seconds": 0,
        CAUGHT_UP: 0,
        FAILING_SINCE: 0,
        "commit_interval_seconds": 0.1,
    }
    of_a_run = {"run_events": 0, "run_start_timestamp_seconds": 0, "run_end_timestamp_seconds": 0}
    assert JobMetrics(daemon, "idle").all() == zeros
    assert JobMetrics(daemon, stream.name, "stream").all() == zeros | of_a_run

    text = daemon.http("GET", "/metrics").text
    assert re.findall(r'sinkd_sink_state\{sink="idle",state="(\w+)"\} (.)', text) == [
        (state, "1" if state == "paused" else "0")
        for state in ("created", "starting", "running", "paused", "stalled", "dropped")
    ]
    assert text.count("sinkd_stream_state{") == 8


def test_no_secret_path_table_or_error_shows(daemon, sink, table_sink):
    config = table_sink.config(postgres={"password": PASSWORD}, source={"table": "missing"})
    config["sinks"][sink.name] = sink.definition()
    daemon.start(config)
    daemon.wait_for(table_sink.name, "stalled", error="missing")

    text = daemon.http("GET", "/metrics").text
    states = {"created", "starting", "running", "paused", "stalled", "dropped"}
    version = daemon.http("GET", "/health").json()["version"]
    assert set(re.findall(r'="(.*?)"', text)) == {sink.name, table_sink.name, version, *states}
    assert PASSWORD not in text and "/" not in text


def test_a_scrape_needs_no_history(daemon, sink, metrics):
    sink.log.write(10)
    daemon.start(sink.config())
    daemon.catch_up(sink.name)
    with closing(sqlite3.connect(daemon.state_dir / "sinkd.db")) as database:
        database.executescript("DROP TABLE sink_status_history; DROP TABLE stream_status_history")

    assert daemon.http("GET", f"/sinks/{sink.name}/history").status == 500
    assert (metrics.state(), metrics["messages_committed_total"]) == ("running", 10)


def test_the_process_is_described(daemon):
    before = time.time()
    daemon.start("")
    now = scrape(daemon)
    assert before - 0.001 <= now["process_start_time_seconds"] <= time.time()
    assert now["process_max_fds"] == resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE)[0]
    assert 3 < now["process_open_fds"] < 100
    assert MEGABYTE < now["process_resident_memory_bytes"] < now["process_virtual_memory_bytes"]


# Counters


def test_counters_outlive_a_restart_a_pause_and_a_reload(daemon, sink, metrics):
    def edit():
        daemon.configure(sink.config(commit_interval="50ms"))
        daemon.run("reload")

    daemon.start(sink.config())
    for upset in (
        lambda: daemon.run("restart", sink.name),
        lambda: (daemon.run("pause", sink.name), daemon.run("resume", sink.name)),
        edit,
    ):
        sink.log.write(10)
        daemon.catch_up(sink.name)
        upset()
        assert daemon.stats(sink.name)["messages_committed"] == 0
        assert metrics["messages_committed_total"] == len(sink.log.lines)

    size = sum(len(record.key) + len(record.value) for record in sink.records())
    assert counters(metrics) == {
        "messages_staged_total": 30,
        "messages_committed_total": 30,
        "bytes_staged_total": size,
        "bytes_committed_total": size,
        "errors_total": 0,
        "records_rejected_total": 0,
        "lost_bytes_total": 0,
    }


def test_an_outage_counts_each_error_and_each_record_once(relay, daemon, sink, metrics):
    start_behind(relay, daemon, sink, stall_after="2s")
    committed_at = metrics["last_commit_timestamp_seconds"]
    relay.refuse()
    sink.log.write(10)
    metrics.wait_until_above(FAILING_SINCE, 0)
    since = metrics[FAILING_SINCE]
    metrics.wait_until_above("errors_total", 2)
    now = metrics.all()
    assert now[FAILING_SINCE] == since
    assert now["last_commit_timestamp_seconds"] == committed_at
    assert now["lag_bytes"] == sink.log.path.stat().st_size / 2

    relay.restore()
    sink.assert_delivered(daemon)
    now = metrics.all()
    assert now["messages_staged_total"] == now["messages_committed_total"] == 20
    assert now["errors_total"] == len(daemon.errors(sink.name))
    assert now[FAILING_SINCE] == now["lag_bytes"] == 0
    assert now["last_commit_timestamp_seconds"] > since


def test_a_commit_whose_reply_is_lost_counts_once(relay, daemon, sink, metrics):
    start_behind(relay, daemon, sink)
    lost = relay.lose_reply(ApiKey.END_TXN)
    sink.log.write(10)
    assert lost.wait(60)
    sink.assert_delivered(daemon)
    assert metrics["messages_staged_total"] == metrics["messages_committed_total"] == 20


def test_a_skipped_record_is_counted(daemon, sink, metrics):
    sink.log.append("short", "x" * 5000, "short")
    daemon.start(sink.config(into=SMALL_TOPIC, on_bad_record="skip"))
    daemon.catch_up(sink.name)
    assert (metrics["records_rejected_total"], metrics["messages_committed_total"]) == (1, 2)


def test_deleted_logs_that_are_held_or_lost_are_measured(relay, daemon, sink, metrics):
    start_behind(relay, daemon, sink, stall_after="2s", source={"max_held": "15KB"})
    first_file = sink.log.path.stat().st_size + 10_100
    relay.refuse()
    daemon.wait_for(sink.name, "stalled")

    def write_and_delete():
        lag = metrics["lag_bytes"]
        sink.log.write(100, width=100)
        metrics.wait_until_above("lag_bytes", lag)
        sink.log.path.unlink()
        sink.log.reopen()

    write_and_delete()
    metrics.wait_until_above("held_deleted_bytes", 0)
    assert (metrics["held_deleted_bytes"], metrics["lost_bytes_total"]) == (first_file, 0)
    write_and_delete()
    metrics.wait_until_above("lost_bytes_total", 0)
    assert (metrics["held_deleted_bytes"], metrics["lost_bytes_total"]) == (10_100, 10_100)

    relay.restore()
    daemon.catch_up(sink.name)
    eventually(lambda: metrics["held_deleted_bytes"] == 0, "the file to be let go")
    assert metrics["lost_bytes_total"] == daemon.stats(sink.name)["lost_bytes"] == 10_100


# Being caught up


def test_an_idle_or_busy_log_stays_caught_up(daemon, sink, metrics):
    daemon.start(sink.config())
    for _ in range(2):
        metrics.wait_until_above(CAUGHT_UP, time.time())
    with sink.log.writing():
        metrics.wait_until_above(CAUGHT_UP, time.time() + 1)


@pytest.mark.usefixtures("orders")
def test_an_idle_or_busy_table_stays_caught_up(daemon, database, table_sink):
    table_sink.start(daemon)
    metrics = JobMetrics(daemon, table_sink.name)
    metrics.wait_until_above(CAUGHT_UP, time.time())
    database.execute("CREATE TABLE other AS SELECT repeat('x', 1000) FROM generate_series(1, 9999)")
    metrics.wait_until_above(CAUGHT_UP, time.time())
    insert = "INSERT INTO orders SELECT max(id) + 1 FROM orders"
    with database.writing(lambda connection: connection.execute(insert), every=0.01):
        metrics.wait_until_above(CAUGHT_UP, time.time() + 1)


def test_it_is_not_caught_up_past_a_line_that_is_stuck(relay, daemon, sink, metrics):
    start_behind(relay, daemon, sink, stall_after="2s")
    relay.silence()
    sink.log.write()
    written_at = time.time()
    metrics.wait_until_above("errors_total", 1)
    assert 0 < metrics[CAUGHT_UP] < written_at

    relay.restore()
    metrics.wait_until_above(CAUGHT_UP, written_at)
    assert sink.received() == sink.log.lines


def test_it_is_not_caught_up_past_a_line_that_waits_for_its_commit(daemon, sink, metrics):
    sink.log.write()
    daemon.start(sink.config(commit_interval="5m"))
    daemon.catch_up(sink.name)
    sink.log.write()
    written_at = time.time()
    metrics.wait_until_above("messages_staged_total", 1)
    metrics.wait_until_above("lag_bytes", 0)
    assert metrics[CAUGHT_UP] < written_at

    daemon.catch_up(sink.name)
    assert metrics[CAUGHT_UP] > written_at


# Commands


def test_a_command_shows_as_soon_as_it_returns(daemon, sink, new_sink, metrics):
    daemon.start(sink.config())
    daemon.catch_up(sink.name)
    assert (metrics.state(), metrics["hydrated"]) == ("running", 1)
    for command, states in [
        (("pause", sink.name), {"paused"}),
        (("resume", sink.name), {"starting", "running"}),
        (("scale", "default", 0), {"paused"}),
    ]:
        daemon.run(*command)
        assert metrics.state() in states

    other = new_sink()
    daemon.configure(config_of(other))
    daemon.run("reload")
    assert JobMetrics(daemon, other.name).state() == "paused"
    assert sink.name not in daemon.http("GET", "/metrics").text


@pytest.mark.parametrize("by", ["command", "signal"])
def test_a_reload_tells_whether_and_when_it_succeeded(daemon, by):
    def reload(config, succeeds):
        daemon.configure(config)
        if by == "command":
            daemon.run("reload", status=0 if succeeds else 78)
        else:
            daemon.signal(signal.SIGHUP)
            eventually(lambda: scrape(daemon)[RELOADED] == succeeds, "the reload")
        assert scrape(daemon)[RELOADED] == succeeds
        return scrape(daemon)[RELOADED_AT]

    daemon.start("")
    started_at = scrape(daemon)[RELOADED_AT]
    daemon.configure("wrong: key")
    daemon.run("reload", "--dry-run", status=78)
    assert scrape(daemon)[RELOADED] == 1

    assert reload("wrong: key", succeeds=False) == started_at
    assert 0 < started_at < reload("", succeeds=True) <= time.time()


def test_a_state_database_that_cannot_be_written_shows(daemon):
    daemon.start("")
    unlimited = resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (0, unlimited[1]))
    daemon.run("scale", "default", 2)
    assert scrape(daemon)["sinkd_state_database_writable"] == 0

    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, unlimited)
    eventually(lambda: scrape(daemon)["sinkd_state_database_writable"], "the next write")


def test_a_stream_counts_over_its_runs_and_tells_of_the_latest(daemon, sink, stream):
    sink.log.write(10)
    daemon.start(stream.config("load"))
    metrics = JobMetrics(daemon, stream.name, "stream")
    assert metrics.state() == "READY"
    for total in (10, 20):
        before = time.time()
        daemon.run("stream", "run", stream.name)
        now = metrics.all()
        assert metrics.state() == "FINISHED"
        assert (now["messages_committed_total"], now["run_events"]) == (total, 10)
        assert before < now["run_start_timestamp_seconds"] < now["run_end_timestamp_seconds"]


# WAL


@pytest.mark.usefixtures("orders")
def test_a_sinks_wal_is_measured_until_it_is_released(daemon, database, table_sink):
    table_sink.start(daemon)
    metrics = JobMetrics(daemon, table_sink.name)
    eventually(lambda: metrics["held_wal_bytes"], "the WAL of a running sink")
    daemon.run("pause", table_sink.name)
    write_a_megabyte(database)
    metrics.wait_until_above("held_wal_bytes", MEGABYTE)
    assert metrics.unreleased_wal() is None

    daemon.configure(table_sink.config() | {"sinks": {}})
    daemon.run("reload")
    assert metrics.all() == {} and metrics.unreleased_wal() > MEGABYTE

    daemon.stop()
    daemon.start()
    write_a_megabyte(database)
    eventually(lambda: metrics.unreleased_wal() > 2 * MEGABYTE, "the WAL to grow")
    held = (
        "SELECT pg_current_wal_lsn() - restart_lsn FROM pg_replication_slots WHERE slot_name = %s"
    )
    assert metrics.unreleased_wal() <= database.value(held, table_sink.slot)

    daemon.run("release", table_sink.name, "--yes")
    assert metrics.unreleased_wal() is None


@pytest.mark.usefixtures("orders")
def test_an_ended_streams_wal_is_measured_until_it_is_released(daemon, database, table_sink):
    name = table_sink.name
    daemon.start(as_streams(table_sink.config(), "cdc"))
    metrics = JobMetrics(daemon, name, "stream")
    daemon.run("stream", "start", name)
    daemon.catch_up(name)
    daemon.run("stream", "pause", name)
    write_a_megabyte(database)
    metrics.wait_until_above("held_wal_bytes", MEGABYTE)

    daemon.run("stream", "stop", name)
    assert metrics["held_wal_bytes"] == 0 and metrics.unreleased_wal() > MEGABYTE
    write_a_megabyte(database)
    eventually(lambda: metrics.unreleased_wal() > 2 * MEGABYTE, "the WAL to grow")

    daemon.run("release", name, "--yes")
    assert metrics.unreleased_wal() is None


@pytest.mark.usefixtures("orders")
def test_the_last_measure_stands_while_the_server_is_down(postgres, daemon, database, table_sink):
    table_sink.start(daemon)
    metrics = JobMetrics(daemon, table_sink.name)
    daemon.configure(table_sink.config() | {"sinks": {}})
    daemon.run("reload")
    write_a_megabyte(database)
    eventually(lambda: metrics.unreleased_wal() > MEGABYTE, "the WAL to grow")

    postgres.kill()
    eventually(lambda: "may still hold" in daemon.http("GET", "/leavings").text, "a failed look")
    assert metrics.unreleased_wal() > MEGABYTE


@pytest.mark.usefixtures("orders")
def test_a_load_leaves_no_wal(daemon, load):
    load.configure({"table": "orders"})
    daemon.start()
    load.finish()
    assert not JobMetrics(daemon, load.name, "stream").unreleased_wal()
