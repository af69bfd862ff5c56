"""The command line and the socket: exit codes, output, and bad input."""

import json
import os
import pty
import re
import subprocess

import pytest

from harness import eventually
from harness.parked import PARKED


@pytest.fixture
def parked(daemon):
    daemon.start(PARKED)
    return daemon


def bare(daemon, *arguments, **options):
    return subprocess.run(
        [daemon.program, *arguments], capture_output=True, text=True, check=False, **options
    )


def test_help_and_version(daemon):
    assert re.fullmatch(r"sinkd \d+\.\d+\.\d+\n", daemon.run("--version").stdout)
    listed = set(re.findall(r"^  ([a-z]+) ", daemon.run("--help").stdout, re.MULTILINE))
    assert {"run", "check", "reload", "status", "sql", "wait", "skip", "release"} <= listed
    assert "--from-now" in daemon.run("reset", "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "give a command"),
        (["stauts"], 2, "Did you mean `sinkd status`?"),
        (["pause"], 2, "NAME"),
        (["pause", "apq"], 1, "Did you mean 'app'?"),
        (["pause", "../reload?x\x1b[2J"], 1, r"no sink named '../reload?x\x1b[2J'"),
        (["history", "nothing"], 1, "no sink named"),
        (["history", "--since", "then"], 2, "not a time"),
        (["logs", "--level", "loud"], 2, "warning or error"),
        (["wait", "app", "--for", "godot"], 2, "caught-up"),
        (["wait", "app", "--for", "paused", "--timeout", "soon"], 2, "not a duration"),
        (["wait", "app", "--for", "Running", "--timeout", "50ms"], 124, "'app' is paused"),
        (["scale", "default", "1000000"], 2, "from 0 to"),
        (["scale", "defualt", "1"], 1, "Did you mean 'default'?"),
        (["skip", "app", "--yes"], 1, "no record is blocking"),
        (["sql", "DELETE FROM sink_status_history"], 1, "read-only"),
        (["sql", "SELECT * FROM absent"], 1, "no such table"),
    ],
)
def test_a_wrong_command_says_why(parked, arguments, status, message):
    assert message in parked.run(*arguments, status=status).stderr


def test_commands_that_need_the_daemon_exit_69_without_it(daemon):
    daemon.configure(PARKED)
    for command in (
        "reload",
        "stats",
        "logs",
        "pause app",
        "scale default 1",
        "wait app --for running",
    ):
        assert "not running" in daemon.run(*command.split(), status=69).stderr
    assert daemon.rows("status") == daemon.rows("history") == []


def test_the_daemon_is_found_by_any_route_and_with_a_broken_file(parked):
    parked.configure("sinks: {app: ${UNSET}\n")
    for done in (
        bare(parked, "status", "-c", parked.config_file),
        bare(parked, "--state-dir", parked.state_dir, "status"),
        bare(parked, "status", cwd=parked.folder),
        bare(parked, "status", env={"SINKD_CONFIG": str(parked.config_file)}),
    ):
        assert (done.returncode, done.stderr) == (0, "")
        assert "a_longer_name" in done.stdout


def test_a_state_folder_may_have_a_long_path(daemon):
    daemon.launch({"state_dir": "x" * 200})
    eventually(lambda: daemon.run("stats", status=None).returncode == 0, "the daemon to answer")
    daemon.stop()


def test_tables_line_up_and_have_colour_only_on_a_terminal(parked):
    heading, *rows = parked.run("status").stdout.splitlines()[:3]
    assert [row.index("paused") for row in rows] == [heading.index("status")] * 2

    query = "SELECT '日本' AS a, char(27) || '[2J' AS b UNION ALL SELECT 'abcde', NULL"
    assert parked.run("sql", query).stdout == "a      b\n日本   \\x1b[2J\nabcde\n"

    ours, theirs = pty.openpty()
    subprocess.run(parked.command("status"), stdout=theirs, env={}, check=True)
    assert b"\x1b[33mpaused" in os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)


def test_history_and_logs_can_be_narrowed(parked):
    parked.run("pause", "app")
    paused_at = parked.history("app")[-1]["occurred_at"]
    assert [row["occurred_at"] for row in parked.rows("history", "app", "--since", paused_at)] == [
        paused_at
    ]
    assert len(parked.rows("history", "--since", "1h")) == 3
    assert parked.http("GET", "/sinks/app/history").json() == parked.history("app")
    assert {row["name"] for row in parked.rows("logs", "app")} == {"app"}
    assert "Paused by a user" in parked.run("logs").stdout
    assert "Paused by a user" not in parked.run("logs", "--level", "ERROR").stdout


def test_the_log_can_be_json_in_a_file(daemon):
    daemon.start({**PARKED, "log": {"format": "json", "file": "sinkd.log"}})
    daemon.stop()
    lines = [json.loads(line) for line in (daemon.folder / "sinkd.log").read_text().splitlines()]
    assert lines[-1]["message"] == "stopped"
    assert {"app", None} <= {line["name"] for line in lines}


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("GET", "/nothing", None, 404),
        ("GET", "/sinks/%ff%00", None, 404),
        ("GET", "/sinks/%zz", None, 400),
        ("GET", "/sinks/app/pause", None, 405),
        ("POST", "/sinks/app/restart", None, 409),
        ("PUT", "/clusters/default", {"replicas": -1}, 400),
        ("PUT", "/clusters/default", {"replicas": 1.5}, 400),
        ("PUT", "/clusters/default", b"[" * 10_000, 400),
        ("PUT", "/clusters/default", b" " * 70_000, 413),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wrong_request_gets_an_error_with_hints(parked, method, path, body, status):
    response = parked.http(method, path, body)
    assert (response.status, set(response.json())) == (status, {"error", "hints"})


def test_a_silent_client_holds_up_no_other(parked):
    connection = parked.connect()
    connection.sock.sendall(b"GET /hea")
    assert parked.http("GET", "/health").json()["status"] == "ok"
    connection.close()


def test_the_installed_program_runs_and_the_unit_is_there(daemon, folder):
    prefix = folder / "prefix"
    subprocess.run(["cmake", "--install", daemon.program.parent, "--prefix", prefix], check=True)
    daemon.program = prefix / "bin/sinkd"
    daemon.start(PARKED)
    assert (prefix / "share/doc/sinkd/sinkd.yaml").exists()
    assert "ExecStart=sinkd run" in (prefix / "lib/systemd/system/sinkd.service").read_text()
