"""The configuration file, as `check --offline` and `run` see it."""

import os
import re

import pytest
import yaml

from harness.daemon import ROOT
from harness.published import published_configurations

WRONG_CONFIGURATION = 78

VALID = """\
connections:
  kafka:
    type: kafka
    brokers: 127.0.0.1:1
sinks:
  app:
    from: {files: app.log}
    into: {connection: kafka, topic: app}
"""


def refusal(daemon, command=("check", "--offline")):
    done = daemon.run(*command, status=WRONG_CONFIGURATION)
    return done.stdout + done.stderr


@pytest.mark.parametrize("text", list(published_configurations()))
def test_every_published_configuration_is_valid(daemon, text):
    daemon.configure(text)
    daemon.run("check", "--offline", status=0)
    assert not daemon.state_dir.exists()


def test_the_starters_commented_settings_are_valid(daemon):
    text = re.sub(r"(?m)^#(?=\w|  )", "", (ROOT / "config/sinkd.yaml").read_text())
    assert yaml.safe_load(text).keys() >= {"state_dir", "node", "connections", "sinks"}
    daemon.configure(text)
    daemon.run("check", "--offline", status=0)


@pytest.mark.parametrize("command", [("check", "--offline"), ("check",), ("run",)], ids=" ".join)
def test_every_mistake_is_named_with_its_line_and_the_nearest_name(daemon, command):
    daemon.configure(
        VALID
        + "    comit_interval: 1s\n"
        + "    format: jsno\n"
        + "  other:\n"
        + "    from: {file: other.log}\n"
        + "    into: {connection: kafak, topic: other}\n"
    )
    found = re.findall(r"sinkd\.yaml:(\d+): (?:.*did you mean '(\w+)')?", refusal(daemon, command))
    assert found == [("9", "commit_interval"), ("10", "json"), ("12", "files"), ("13", "kafka")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("\tformat: text", "tab"),
        ('    format: "text', "quote"),
        ("    from: {files: other.log}", "duplicate key"),
        ("    stall_after: 99999999999999999999d", "duration"),
        ("    envelope: upsert", "append"),
    ],
)
def test_one_slip_gives_one_message(daemon, line, cause):
    daemon.configure(f"{VALID}{line}\n")
    (message,) = re.findall(r"sinkd\.yaml:.*", refusal(daemon))
    assert message.startswith("sinkd.yaml:9: ")
    assert cause in message


def test_a_sink_given_in_two_files_names_both(daemon):
    daemon.configure(VALID)
    (daemon.folder / "sinkd.d").mkdir()
    (daemon.folder / "sinkd.d/app.yaml").write_text(VALID[VALID.index("sinks:") :])
    assert re.search(r"sinkd\.d/app\.yaml:2: .*sinkd\.yaml:6", refusal(daemon))


def test_only_an_offline_check_does_without_variables(daemon):
    daemon.configure(VALID.replace("127.0.0.1:1", "${SINKD_TEST_UNSET}"))
    daemon.run("check", "--offline", status=0)
    assert re.search(r"sinkd\.yaml:4: .*SINKD_TEST_UNSET is not set", refusal(daemon, ["run"]))


@pytest.mark.parametrize("value", ["${SINKD_TEST_SECRET}", "${file:secret}"])
@pytest.mark.parametrize("replaced", ["127.0.0.1:1", "topic: app"])
def test_a_connectors_complaint_does_not_show_what_a_variable_holds(daemon, replaced, value):
    daemon.env["SINKD_TEST_SECRET"] = "hunter2 :/x"
    (daemon.folder / "secret").write_text("hunter2 :/x\n")
    daemon.configure(
        VALID.replace(replaced, replaced.removesuffix(replaced.split()[-1]) + f'"{value}"')
    )
    assert "hunter2" not in refusal(daemon)


def test_an_alias_bomb_is_refused(daemon):
    levels = [f"x-{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 20)]
    daemon.configure("\n".join(["x-0: &a0 x", *levels, "sinks: *a19"]))
    assert re.search(r"sinkd\.yaml:\d+: .*aliases.*too large", refusal(daemon))


def test_an_oversized_file_is_refused_without_being_read_whole(daemon):
    daemon.configure(VALID)
    os.truncate(daemon.config_file, 2**40)
    assert re.search(r"sinkd\.yaml.*too large.*1\.0 MiB", refusal(daemon))


def test_commands_reach_the_daemon_while_its_file_is_broken(daemon):
    daemon.start("state_dir: state\n" + VALID)
    daemon.configure("sinks: [\n\t'\nstate_dir: state\n")
    assert daemon.status("app")["name"] == "app"
    assert "sinkd.yaml:2: " in refusal(daemon, ["reload"])
