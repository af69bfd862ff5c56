"""TLS and SCRAM are set by the URL, and the password stays a secret."""

import pytest

from harness import PASSWORD, Database, TableSink
from testbed import Authority, temporary_postgres


@pytest.fixture(scope="module")
def server():
    with temporary_postgres(tls=True) as server:
        yield server


@pytest.fixture
def sink(server, kafka):
    database = Database(server)
    database.create_orders()
    return TableSink(database, kafka)


@pytest.fixture
def url(sink):
    """Without a password or options."""
    return sink.database.url(sink.database.create_role("LOGIN SUPERUSER"))


def with_password(url, password):
    return url.replace("@", f":{password}@")


def everything_shown(daemon, name):
    commands = [("check",), ("status",), ("history",), ("logs",), ("reload",), ("reset", name)]
    outputs = [daemon.run(*command, status=None) for command in commands]
    routes = ["/sinks", f"/sinks/{name}/history", "/stats", "/logs/recent", "/health"]
    return "\n".join(
        [
            daemon.log,
            *(done.stdout + done.stderr for done in outputs),
            *(daemon.http("GET", route).text for route in routes),
            *(path.read_text("latin-1") for path in daemon.state_dir.glob("sinkd.db*")),
        ]
    )


def test_every_connection_uses_tls_and_scram(server, daemon, sink, url):
    options = f"sslmode=verify-full&sslrootcert={server.authority.certificate}"
    daemon.env["SHOP_PASSWORD"] = PASSWORD
    login = {"url": f"{url}?{options}&channel_binding=require", "password": "${SHOP_PASSWORD}"}
    sink.start(daemon, postgres=login)
    sink.database.execute("DELETE FROM orders WHERE id = 1")

    sink.assert_mirrors(daemon)
    assert PASSWORD not in everything_shown(daemon, sink.name)
    progress = sink.records(sink.progress_topic)
    assert not any(PASSWORD.encode() in (record.value or b"") for record in progress)


def test_the_password_may_be_in_the_url_and_may_change(daemon, sink, url):
    sink.start(daemon, postgres={"url": with_password(url, PASSWORD)})
    assert PASSWORD not in everything_shown(daemon, sink.name)

    another_url = sink.database.url(sink.database.create_role("LOGIN SUPERUSER"))
    daemon.configure(sink.config(postgres={"url": another_url, "password": PASSWORD}))
    daemon.run("reload")
    sink.database.execute("DELETE FROM orders WHERE id = 1")
    sink.assert_mirrors(daemon)


@pytest.mark.parametrize("place", ["key", "url", "option"])
def test_a_wrong_password_stalls_and_is_shown_nowhere(daemon, sink, url, place):
    logins = {
        "key": {"url": url, "password": "wrong-zq8x"},
        "url": {"url": with_password(url, "wrong%2Dzq8x")},
        "option": {"url": f"{url}?password=wrong-zq8x"},
    }
    daemon.start(sink.config(postgres=logins[place]) | {"log": {"level": "debug"}})

    daemon.wait_for(sink.name, "stalled", error="password authentication failed")
    assert "zq8x" not in everything_shown(daemon, sink.name)


@pytest.mark.parametrize("password", ["broken%zzzq8x", "broken/zq8x", "broken@zq8x"])
def test_a_malformed_url_does_not_show_its_password(daemon, sink, url, password):
    # hostaddr keeps libpq on loopback, whichever part of the URL it takes for the host.
    malformed = (
        f"{with_password(url, password)}?hostaddr=127.0.0.1&port={sink.database.server.port}"
    )
    daemon.configure(sink.config(postgres={"url": malformed}))

    done = daemon.run("check", status=None)
    assert done.returncode != 0
    assert "zq8x" not in done.stdout + done.stderr


def test_a_server_that_is_not_trusted_is_refused(folder, daemon, sink, url):
    options = f"sslmode=verify-full&sslrootcert={Authority(folder / 'stranger').certificate}"
    daemon.start(sink.config(postgres={"url": f"{url}?{options}", "password": PASSWORD}))

    daemon.wait_for(sink.name, "stalled", error="certificate")


def test_a_login_that_pg_hba_refuses_is_named(daemon, sink, url):
    daemon.configure(sink.config(postgres={"url": f"{url}?sslmode=disable", "password": PASSWORD}))

    assert "pg_hba.conf" in daemon.run("check", status=1).stdout
