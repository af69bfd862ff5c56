"""A broker with TLS, SASL and an authorizer, on which sinkd's user may do nothing at first."""

import re
import shlex
from itertools import pairwise

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

from harness import eventually, hints
from testbed import AUTHORIZER, Authority

PASSWORD = "correct-horse-7b1f"


@pytest.fixture(scope="module")
def broker(new_broker):
    guarded = new_broker(settings=AUTHORIZER, listeners=["SASL_SSL"], users={"app": PASSWORD})
    yield guarded
    guarded.kill()


@pytest.fixture
def configure(broker, daemon, sink):
    def write(changes=None):
        properties = {
            "security.protocol": "sasl_ssl",
            "ssl.ca.location": str(broker.authority.certificate),
            "sasl.mechanism": "SCRAM-SHA-512",
            "sasl.username": "app",
            "sasl.password": PASSWORD,
        }
        connection = {
            "brokers": [broker.address_of("SASL_SSL")],
            "properties": properties | (changes or {}),
        }
        daemon.configure(sink.config(connection=connection) | {"log": {"level": "debug"}})

    return write


def acls_in(text):
    """What the kafka-acls.sh commands in the text would add."""
    for command in re.findall(r"kafka-acls\.sh .*", text):
        words = shlex.split(command)
        after = list(pairwise(words))
        options = dict(after)
        kind = "topic" if "--topic" in options else "transactional-id"
        for operation in (value for name, value in after if name == "--operation"):
            yield AclBinding(
                ResourceType[kind.upper().replace("-", "_")],
                options[f"--{kind}"],
                ResourcePatternType[options.get("--resource-pattern-type", "literal").upper()],
                options["--allow-principal"],
                "*",
                AclOperation[re.sub(r"(?<=.)(?=[A-Z])", "_", operation).upper()],
                AclPermissionType.ALLOW,
            )


def needed_acls(daemon):
    """Those that `check` prints, without the right to create topics."""
    printed = acls_in(daemon.run("check", "--offline").stdout)
    return [acl for acl in printed if acl.operation != AclOperation.CREATE]


def grant(kafka, acls):
    for outcome in kafka.admin.create_acls(acls).values():
        outcome.result()
    everything = AclBindingFilter(
        ResourceType.ANY,
        None,
        ResourcePatternType.ANY,
        None,
        None,
        AclOperation.ANY,
        AclPermissionType.ANY,
    )
    eventually(lambda: set(acls) <= set(kafka.admin.describe_acls(everything).result()))


def create_topics(kafka, sink):
    kafka.create_topic(sink.topic)
    kafka.create_topic(sink.progress_topic, config={"cleanup.policy": "compact"})


def assert_never_shown(secret, daemon, sink):
    commands = (["check"], ["logs"], ["status"], ["history", sink.name])
    outputs = [daemon.run(*command, status=None) for command in commands]
    assert secret not in daemon.log + "".join(done.stdout + done.stderr for done in outputs)
    for stored in daemon.state_dir.glob("sinkd.db*"):
        assert secret.encode() not in stored.read_bytes()


@pytest.mark.parametrize("mechanism", ["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"])
def test_the_acls_that_check_prints_are_enough(configure, kafka, daemon, sink, mechanism):
    configure({"sasl.mechanism": mechanism, "debug": "security,conf"})
    create_topics(kafka, sink)
    grant(kafka, needed_acls(daemon))
    daemon.run("check")

    sink.log.write(100)
    daemon.start()
    daemon.catch_up(sink.name)
    daemon.kill()
    sink.log.write(100)
    daemon.start()

    sink.assert_delivered(daemon)
    assert "stalled" not in daemon.states(sink.name)
    assert_never_shown(PASSWORD, daemon, sink)


def test_each_missing_acl_is_named_with_the_command_that_grants_it(configure, kafka, daemon, sink):
    configure()
    sink.log.write(10)
    daemon.start()
    complaints = []

    # Their order depends on when a topic that sinkd has just created becomes known.
    def grant_what_is_asked_for():
        status = daemon.status(sink.name)
        if status["status"] == "stalled" and status["error"] not in complaints:
            complaints.append(status["error"])
            if acls := list(acls_in("\n".join(status["details"]["hints"]))):
                grant(kafka, acls)
        return status["status"] == "running"

    eventually(grant_what_is_asked_for, "the sink to run")

    for complaint in (
        f"on topic '{sink.progress_topic}'",
        f"'{sink.progress_topic}' does not exist, and cannot be created",
        f"Write on topic '{sink.topic}'",
        f"Write on the transactional id 'sinkd-{sink.name}.node-1'",
        f"'{sink.topic}' does not exist, and cannot be created",
    ):
        assert any(complaint in error for error in complaints), complaints
    sink.assert_delivered(daemon)
    assert "DescribeConfigs" in daemon.run("check").stdout


def test_a_right_that_is_taken_away_stalls_a_running_sink(configure, kafka, daemon, sink):
    configure()
    create_topics(kafka, sink)
    grant(kafka, needed_acls(daemon))
    daemon.start()
    daemon.wait_for(sink.name, "running")

    denial = (ResourceType.TOPIC, sink.topic, ResourcePatternType.LITERAL, "User:app", "*")
    denial += (AclOperation.WRITE, AclPermissionType.DENY)
    with sink.log.writing():
        grant(kafka, [AclBinding(*denial)])
        daemon.wait_for(sink.name, "stalled", error=f"Write on topic '{sink.topic}'")
        (removal,) = kafka.admin.delete_acls([AclBindingFilter(*denial)]).values()
        removal.result()

    sink.assert_delivered(daemon)


@pytest.mark.parametrize(
    ("changes", "cause", "hint"),
    [
        ({"sasl.password": "wrong-horse-90c2"}, "Authentication failed", "sasl.password"),
        ({"security.protocol": "plaintext"}, "", "security.protocol"),
        ({"security.protocol": "ssl"}, "", "security.protocol"),
        ({"ssl.ca.location": "stranger/ca.pem"}, "certificate verify failed", "ssl.ca.location"),
        ({"ssl.ca.location": "missing.pem"}, "ssl.ca.location", "properties"),
    ],
)
def test_a_connection_that_is_turned_away_says_why(configure, daemon, sink, changes, cause, hint):
    Authority(daemon.folder / "stranger")
    configure(changes)
    daemon.start()

    status = daemon.wait_for(sink.name, "stalled")
    assert cause in status["error"]
    assert "timed out" not in status["error"]
    assert hint in hints(status)
    assert_never_shown(changes.get("sasl.password", PASSWORD), daemon, sink)


def test_a_certificate_file_that_appears_later_is_picked_up(broker, configure, kafka, daemon, sink):
    configure({"ssl.ca.location": "late.pem"})
    create_topics(kafka, sink)
    grant(kafka, needed_acls(daemon))
    sink.log.write(10)
    daemon.start()
    eventually(lambda: daemon.states(sink.name).count("stalled") >= 3)

    (daemon.folder / "late.pem").write_bytes(broker.authority.certificate.read_bytes())
    sink.assert_delivered(daemon)


def test_tls_against_a_plain_listener_says_why(broker, daemon, sink):
    daemon.start(sink.config(connection={"properties": {"security.protocol": "ssl"}}))
    status = daemon.wait_for(sink.name, "stalled")
    assert "security.protocol" in hints(status)
