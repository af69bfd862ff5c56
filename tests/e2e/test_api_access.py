"""Who may use the TCP port: with no token, with one, and over TLS."""

import os
import socket
import ssl

import pytest

from harness.parked import PARKED
from harness.port import Port, follow
from testbed import Authority

TOKEN = "correct-horse-battery"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def with_api(port, **keys):
    return {**PARKED, "api": {"listen": port.address, **keys}}


def tls_of(identity):
    return {"cert": str(identity.certificate), "key": str(identity.key)}


def test_with_no_token_the_port_answers_only_get(daemon, port):
    daemon.start(with_api(port))
    assert port.http("GET", "/sinks").json() == daemon.http("GET", "/sinks").json()
    assert port.http("GET", "/access").json() == {"may_act": False}
    for method, path in [("POST", "/sinks/app/pause"), ("POST", "/reload"), ("PUT", "/clusters/a")]:
        refused = port.http(method, path)
        assert (refused.status, set(refused.json())) == (403, {"error", "hints"})
    assert "Paused by a user" not in str(daemon.status("app"))


def test_with_no_token_the_host_must_be_local(daemon, port):
    daemon.start(with_api(port))
    for host in ("localhost", f"LocalHost:{port.number}", "127.0.0.1", "[::1]:80"):
        assert port.http("GET", "/sinks", Host=host).status == 200, host
    for host in ("example.com", "localhost.example.com", "127.0.0.1.example.com", "192.0.2.1:80"):
        for path in ("/sinks", "/health", "/"):
            assert port.http("GET", path, Host=host).status == 403, (host, path)


def test_with_a_token_only_health_and_the_page_are_public(daemon, port):
    daemon.start(with_api(port, token=TOKEN))
    for path in ("/health", "/", "/page/main.js"):
        assert port.http("GET", path, Host="example.com").status == 200
    for path in ("/sinks", "/metrics", "/openapi.json", "/events", "/logs", "/page/../sinks", "/x"):
        refused = port.http("GET", path)
        assert (refused.status, refused.headers["WWW-Authenticate"]) == (401, "Bearer"), path
    for wrong in (TOKEN, f"Basic {TOKEN}", f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}", "Bearer"):
        assert port.http("POST", "/sinks/app/pause", Authorization=wrong).status == 401, wrong
    assert "Paused by a user" not in str(daemon.status("app"))

    assert port.http("POST", "/sinks/app/pause", Authorization=f"bearer {TOKEN}").status == 200
    assert "Paused by a user" in str(daemon.status("app"))
    assert port.http("GET", "/access", **BEARER).json() == {"may_act": True}
    assert TOKEN not in daemon.log


@pytest.mark.parametrize("saved", ["{}\n", "{}\r\n", "\ufeff{}\r\n\r\n", " {} "])
def test_a_token_file_may_be_saved_in_any_usual_way(daemon, port, saved):
    (daemon.folder / "token").write_bytes(saved.format(TOKEN).encode())
    daemon.start(with_api(port, token="${file:token}"))
    assert port.http("GET", "/sinks", **BEARER).status == 200


def test_a_reload_changes_the_token_and_dismisses_those_who_had_the_old_one(daemon, port):
    daemon.start(with_api(port, token=TOKEN))
    events = follow(port.connect(), "/events", **BEARER)
    daemon.configure(with_api(port, token="another-token"))
    daemon.run("reload")
    daemon.run("pause", "app")
    assert list(events) == []
    assert port.http("GET", "/sinks", **BEARER).status == 401
    assert port.http("GET", "/sinks", Authorization="Bearer another-token").status == 200


def test_a_reload_opens_moves_and_closes_the_port(daemon, port):
    daemon.start(PARKED)
    daemon.configure(with_api(port))
    daemon.run("reload")
    assert port.http("GET", "/health").status == 200

    moved = Port()
    daemon.configure(with_api(moved))
    daemon.run("reload")
    assert moved.http("GET", "/health").status == 200
    with pytest.raises(ConnectionRefusedError):
        port.open()

    daemon.configure(PARKED)
    daemon.run("reload")
    with pytest.raises(ConnectionRefusedError):
        moved.open()


def test_a_port_that_is_taken_fails_a_start_and_a_reload_which_keeps_the_old(daemon, port):
    taken = Port()
    with socket.create_server(("127.0.0.1", taken.number)):
        daemon.configure(with_api(taken))
        assert f"cannot listen on {taken.address}" in daemon.run("run", status=1).stderr

        daemon.start(with_api(port))
        daemon.configure({**with_api(taken), "sinks": {}})
        assert "Choose another port" in daemon.run("reload", status=78).stderr
    assert len(port.http("GET", "/sinks").json()) == 2


def test_tls_serves_the_certificate_and_a_reload_renews_it(daemon, port, folder):
    first, second = Authority(folder / "first"), Authority(folder / "second")
    identity = first.issue("sinkd")
    daemon.start(with_api(port, token=TOKEN, tls=tls_of(identity)))
    with pytest.raises(ConnectionError):
        port.http("GET", "/health")
    port.trust = ssl.create_default_context(cafile=first.certificate)
    events = follow(port.connect(), "/events", **BEARER)
    assert port.http("POST", "/sinks/app/pause", **BEARER).status == 200
    assert next(events)["name"] == "app"
    events.close()

    for renewed, old in zip(second.issue("sinkd"), identity, strict=True):
        old.write_bytes(renewed.read_bytes())
    daemon.run("reload")
    port.trust = ssl.create_default_context(cafile=second.certificate)
    assert port.http("GET", "/sinks", **BEARER).status == 200


def test_a_certificate_that_cannot_be_used_is_named(daemon, port, folder):
    authority = Authority(folder / "ca")
    good = tls_of(authority.issue("sinkd"))
    for wrong, message in [
        ({"cert": "absent.pem"}, "absent.pem: No such file"),
        ({"cert": good["key"]}, "must be a PEM certificate"),
        ({"key": str(authority.issue("other").key)}, "is not the key of"),
    ]:
        daemon.configure(with_api(port, tls=good | wrong))
        assert message in daemon.run("run", status=78).stderr
    assert "is not the key of" in daemon.run("check", status=1).stdout


def test_head_is_answered_like_get(daemon, port):
    daemon.start(with_api(port, token=TOKEN))
    with port.open() as client, client.makefile("rb") as answer:
        client.sendall(b"HEAD /health HTTP/1.1\r\n\r\n")
        assert answer.readline().startswith(b"HTTP/1.1 200")
        assert answer.read().endswith(b"\r\n\r\n")


def test_a_flag_is_never_taken_for_its_opposite(daemon):
    daemon.start(PARKED)
    daemon.configure({})
    assert daemon.http("POST", "/reload?dry_run=True").json()["dropped"]
    assert daemon.http("POST", "/reload?dry_run=yes").status == 400
    assert len(daemon.http("GET", "/sinks").json()) == 2


def test_a_dry_run_refuses_the_port_and_the_log_that_a_reload_would(daemon, port, folder):
    daemon.start(PARKED)
    os.mkfifo(folder / "fifo")
    with socket.create_server(("127.0.0.1", port.number)):
        for config, cause in [
            (with_api(port), "cannot listen"),
            (with_api(Port(), tls={"cert": "/dev/null", "key": "/dev/null"}), "api.tls"),
            ({**PARKED, "log": {"file": str(folder / "fifo")}}, "log.file"),
        ]:
            daemon.configure(config)
            for options in (["--dry-run"], []):
                assert cause in daemon.run("reload", *options, status=78).stderr
