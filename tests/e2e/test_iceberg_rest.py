"""REST catalogs: prefixes and the ways to log in."""

import time

import pytest

from harness import eventually
from harness.iceberg import LakeTable, in_lakes
from testbed.catalog_relay import TOKEN_PATH
from testbed.signatures import Keys, Scope

pytestmark = in_lakes("rest")

SECRET = "s3cr3t+/&=9d41"


@pytest.fixture
def oauth2(catalog_relay):
    """Demands tokens that last two seconds, and returns the connection's `auth` for them."""
    catalog_relay.demand_oauth2("sinkd", SECRET, "PRINCIPAL_ROLE:ALL", lifetime=2)
    return {
        "type": "oauth2",
        "client_id": "sinkd",
        "client_secret": SECRET,
        "token_url": catalog_relay.token_url,
        "scope": "PRINCIPAL_ROLE:ALL",
    }


def assert_kept_secret(job, *secrets):
    daemon = job.daemon
    state = b"".join(path.read_bytes() for path in daemon.state_dir.glob("sinkd.db*"))
    shown = daemon.log + daemon.http("GET", "/sinks").text + state.decode(errors="replace")
    assert [secret for secret in secrets if secret in shown] == []


@pytest.mark.parametrize("prefix", ["main", "catalogs/7f3a", "arn%3Aaws%3As3tables%2Fmain"])
def test_the_prefix_of_the_warehouse_is_used(lines, catalog_relay, prefix):
    catalog_relay.prefix, catalog_relay.warehouse = prefix, "arn:aws:s3tables/main one"
    lines.start(connection={"warehouse": catalog_relay.warehouse})

    lines.assert_delivered()


def test_an_unknown_warehouse_is_reported(lines, catalog_relay):
    catalog_relay.warehouse = "main"
    lines.launch(connection={"warehouse": "mian"})

    assert "warehouse" in lines.stall()


def test_a_namespace_may_have_levels_and_a_name_odd_characters(lines, lake):
    lines.table = LakeTable(lake, f"{lake.namespace}.web.Access-Log_é")
    lines.start()

    lines.assert_delivered()


def test_a_bearer_token_that_is_refused_stalls_until_it_is_admitted(lines, catalog_relay):
    catalog_relay.demand_bearer("another")
    lines.launch(connection={"auth": {"type": "bearer", "token": SECRET}})
    assert "401" in lines.stall()
    assert SECRET not in lines.check(status=1)

    catalog_relay.demand_bearer(SECRET)
    lines.assert_delivered()
    assert_kept_secret(lines, SECRET)


def test_a_token_is_renewed_as_it_expires(lines, catalog_relay, oauth2):
    lines.start(connection={"auth": oauth2})
    every_token_so_far_expires = max(catalog_relay.tokens.values())
    with lines.log.writing(50):
        eventually(lambda: time.time() > every_token_so_far_expires)
    lines.commit()

    lines.assert_delivered()
    assert lines.errors() == []
    logins = [request for request in catalog_relay.requests if request.path == TOKEN_PATH]
    assert len(logins) < len(catalog_relay.requests) / 3, "a token serves many requests"
    assert_kept_secret(lines, SECRET, *catalog_relay.tokens)


def test_a_token_that_is_revoked_early_is_replaced(lines, catalog_relay, oauth2):
    catalog_relay.demand_oauth2("sinkd", SECRET, oauth2["scope"], lifetime=3600)
    lines.start(connection={"auth": oauth2})
    catalog_relay.tokens.clear()
    lines.commit()

    lines.assert_delivered()
    assert lines.errors() == []


def test_a_wrong_client_secret_is_reported_and_not_shown(lines, oauth2):
    lines.launch(connection={"auth": oauth2 | {"client_secret": "mistyped-51c7"}})

    assert "invalid_client" in lines.stall()
    assert_kept_secret(lines, "mistyped-51c7")


def test_requests_are_signed_with_sigv4(lines, daemon, lake, catalog_relay):
    keys = Keys.temporary()
    catalog_relay.demand_sigv4(keys, Scope("s3tables", "eu-west-1"))
    catalog_relay.prefix = "arn%3Aaws%3As3tables%3Aeu-west-1%3A1%3Abucket%2Fmain"
    daemon.env |= {
        "AWS_ACCESS_KEY_ID": keys.access_key_id,
        "AWS_SECRET_ACCESS_KEY": keys.secret_access_key,
        "AWS_SESSION_TOKEN": keys.session_token,
    }
    auth = {"type": "sigv4", "region": "eu-west-1", "service": "s3tables"}
    lines.start(connection={"auth": auth, "warehouse": "arn:aws:s3tables:eu-west-1:1:bucket/main"})

    lines.assert_delivered()
    assert_kept_secret(lines, keys.secret_access_key, keys.session_token)


def test_check_only_reads(lines, daemon, catalog_relay):
    daemon.configure(lines.config())

    lines.check(status=0)
    assert {request.method for request in catalog_relay.requests} <= {"GET", "HEAD"}
    catalog_relay.away = True
    assert "iceberg" in lines.check(status=1)
