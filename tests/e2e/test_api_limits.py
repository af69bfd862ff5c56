"""Clients that send too much, too slowly, or never read."""

import os
from contextlib import ExitStack

import pytest

from harness import eventually
from harness.parked import PARKED
from harness.port import follow


@pytest.fixture
def parked(daemon, port):
    daemon.start({**PARKED, "api": {"listen": port.address}})
    return daemon


def status_of(port, request):
    with port.open() as client, client.makefile("rb") as answer:
        client.sendall(request)
        return int(answer.readline().split()[1])


@pytest.mark.usefixtures("parked")
def test_a_request_past_a_limit_is_refused_before_its_end(port):
    head = b"GET /health HTTP/1.1\r\n"
    assert status_of(port, head + b"X: " + b"a" * 8000 + b"\r\n\r\n") == 200
    assert status_of(port, head + b"X: " + b"a" * 8200) == 413
    assert status_of(port, head + b"X: a\r\n" * 2000) == 413
    assert status_of(port, b"GET /" + b"a" * 8200) == 413
    assert status_of(port, head + b"Content-Length: 1000000000\r\n\r\n") == 413
    assert (
        status_of(port, head + b"Transfer-Encoding: chunked\r\n\r\n" + b"1\r\na\r\n" * 20_000)
        == 413
    )
    assert status_of(port, b"\x16\x03\x01\x02\x00\r\n\r\n") == 400


@pytest.mark.usefixtures("parked")
def test_a_client_that_never_finishes_its_request_is_hung_up_on(port):
    with port.open() as silent, port.open() as slow:
        slow.sendall(b"GET /health HTTP/1.1\r\n")
        assert (silent.recv(1), slow.recv(1)) == (b"", b"")


def test_hundreds_of_idle_clients_keep_out_neither_another_nor_a_delivery(daemon, sink, port):
    daemon.start({**sink.config(), "api": {"listen": port.address}})
    with ExitStack() as crowd:
        for _ in range(700):
            crowd.enter_context(port.open()).sendall(b"GET /sinks HT")
        assert port.http("GET", "/health").status == 200
        assert len(os.listdir(f"/proc/{daemon.pid}/fd")) < 600
        sink.log.write(100)
        sink.assert_delivered(daemon)


def test_followers_are_counted_and_one_that_leaves_frees_its_place(parked, port):
    with ExitStack() as crowd:
        for _ in range(384):
            client = crowd.enter_context(port.open())
            client.sendall(b"GET /events HTTP/1.1\r\n\r\n")
            assert client.recv(12) == b"HTTP/1.1 200"
        assert port.http("GET", "/events").status == 429
        assert port.http("GET", "/metrics").status == 200
        follow(parked.connect(), "/logs").close()
        parked.run("pause", "app")
    eventually(lambda: status_of(port, b"GET /events HTTP/1.1\r\n\r\n") == 200)


def test_waits_whose_clients_have_left_keep_nobody_out(daemon, port):
    daemon.start({**PARKED, "api": {"listen": port.address, "token": "correct-horse-battery"}})
    for _ in range(600):
        with port.open() as client:
            client.sendall(
                b"POST /sinks/app/wait?for=stalled&timeout=7d HTTP/1.1\r\n"
                b"Authorization: Bearer correct-horse-battery\r\n\r\n"
            )
    assert port.http("GET", "/health").status == 200


def test_a_follower_that_does_not_read_holds_nothing_up_and_is_never_misled(parked, port):
    events = follow(port.connect(), "/events")
    rounds = 2500
    for _ in range(rounds):
        for action in ("pause", "resume"):
            assert parked.http("POST", f"/sinks/app/{action}").status == 200
    parked.http("POST", "/sinks/a_longer_name/pause")

    accounted = 0
    for event in events:
        if event.get("name") == "a_longer_name":
            assert accounted == 2 * rounds
            break
        accounted += event.get("missed", 1)
    else:
        assert accounted < 2 * rounds, "it was hung up on, so it knows that it missed the rest"
    events.close()

    history = parked.http("GET", "/sinks/app/history").json()
    assert history == parked.history("app")
    assert len(history) > 2 * rounds
    assert parked.http("GET", "/sinks/app/history?limit=3").json() == history[-3:]
