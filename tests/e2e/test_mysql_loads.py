"""Loads from MySQL, and what `check` says of a server and a user."""

import json

import pytest

from harness import PASSWORD
from harness.files import rows_in
from harness.mysql import Schema
from testbed.mysql import IS_MARIADB


def test_a_load_needs_only_select_and_resumes_after_its_last_row(mysql_sink, schema):
    schema.create_orders(rows=50)
    user = schema.create_user(f"SELECT ON {schema.name}.orders")
    login = {"url": schema.url(user), "password": PASSWORD}
    mysql_sink.configure("load", connection=login, limits={"number_of_events": 30})
    mysql_sink.check()
    mysql_sink.load(state="EVENT_LIMIT_REACHED")
    schema.execute("DELETE FROM orders WHERE id IN (1, 50)")
    mysql_sink.load()

    assert [event["after"]["id"] for event in mysql_sink.events()] == list(range(1, 50))


def test_a_query_with_no_key_keeps_its_order(mysql_sink, schema, daemon):
    schema.create_orders()
    query = "WITH t AS (SELECT id, id / 2 half FROM orders) SELECT * FROM t ORDER BY id DESC -- !"
    mysql_sink.configure("load", source={"query": query, "name": "q"}, into={"directory": "out"})
    mysql_sink.load()

    (path,) = (daemon.folder / "out/q").glob("*.jsonl")
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    assert [(row["id"], row["half"]) for row in rows] == [
        (3, "1.5000"),
        (2, "1.0000"),
        (1, "0.5000"),
    ]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELECT n id FROM orders", "not unique at the row id=0"),
        ("SELECT nullif(id, 2) id FROM orders", "is NULL"),
        ("SELECT nothing id FROM orders", "Unknown column"),
        ("SELECT id FROM orders; DROP TABLE orders", "syntax"),
    ],
)
def test_a_bad_query_fails_at_once(mysql_sink, schema, query, cause):
    schema.create_orders()
    mysql_sink.configure("load", source={"query": query, "name": "q"}, key="id")

    assert cause in mysql_sink.load(state="FAILED")
    assert schema.value("SELECT count(*) FROM orders") == 3


def test_a_slow_query_is_waited_for_while_the_server_works(mysql_sink, schema, daemon):
    """Into files, since making a topic on a busy broker can outlast `stall_after` too."""
    schema.create_orders(rows=1)
    source = {"query": "SELECT id, sleep(5) slept FROM orders", "name": "q"}
    keys = {"into": {"directory": "out"}, "stall_after": "3s", "retry_for": "1ms"}
    mysql_sink.configure("load", source=source, key="id", **keys)
    mysql_sink.load()
    assert rows_in(daemon.folder / "out") == [{"id": 1, "slept": 0}]


def follow_the_hints(job, schema):
    """Runs what `check` says to, until it passes. Returns those statements."""
    done = []
    while (checked := job.daemon.run("check", status=None)).returncode:
        said = checked.stdout + checked.stderr
        fixes = [line.partition("Run: ")[2] for line in said.splitlines() if "Run: " in line]
        assert set(fixes) - set(done), said
        schema.execute(*fixes)
        done += fixes
    return "\n".join(done)


def test_the_fixes_that_check_prints_are_enough_to_capture(mysql_sink, new_mysql):
    wrong = {
        "binlog-format": "MIXED",
        "binlog-row-image": "NOBLOB",
        "binlog-row-metadata": "MINIMAL",
    }
    schema = mysql_sink.schema = Schema(new_mysql(settings=wrong))
    schema.create_orders()
    user = schema.create_user(f"SELECT (id) ON {schema.name}.orders")
    login = {"url": schema.url(user), "password": PASSWORD}
    mysql_sink.configure(connection=login)

    fixes = follow_the_hints(mysql_sink, schema)
    assert all(it in fixes for it in ("binlog_format", "row_image", "row_metadata", "SLAVE"))
    assert ("LOCK TABLES" in fixes) != IS_MARIADB
    mysql_sink.start(connection=login)
    mysql_sink.after("DELETE FROM orders WHERE id = 1")
    mysql_sink.assert_mirrors()


def test_the_fixes_that_check_prints_are_enough_to_write(within_mysql, schema):
    schema.create_orders()
    schema.execute("CREATE INDEX by_n ON orders (n)")
    user = schema.create_user(f"SHOW VIEW ON {within_mysql.target.name}.*")
    within_mysql.configure(user=user)

    assert "CREATE" in follow_the_hints(within_mysql, schema)
    within_mysql.follow(user=user)
    within_mysql.change("UPDATE orders SET n = id")
    within_mysql.assert_equal()


def test_check_warns_where_a_cascade_is_not_logged(mysql_sink, schema):
    schema.create_orders()
    schema.execute(
        "CREATE TABLE items (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES orders (id)"
        " ON DELETE CASCADE)",
        "INSERT INTO items VALUES (1)",
    )
    mysql_sink.start(source={"tables": "*"})
    is_logged = len(mysql_sink.after("DELETE FROM orders WHERE id = 1")) == 2

    assert ("cascades" in mysql_sink.check()) != is_logged


def test_tls_is_verified_and_the_password_is_never_shown(mysql_sink, new_mysql, tmp_path):
    schema = mysql_sink.schema = Schema(new_mysql(tls=True))
    schema.create_orders()
    user = schema.create_user("ALL ON *.*")
    schema.execute(f"ALTER USER {user} REQUIRE SSL")
    url = schema.url(f"{user}:{PASSWORD}")
    stranger = type(schema.server.authority)(tmp_path)

    for connection, cause in (
        ({"url": url + "?ssl-mode=DISABLED"}, "denied"),
        ({"url": url, "tls": {"ca": str(stranger.certificate)}}, "TLS"),
    ):
        mysql_sink.configure(connection=connection)
        told = mysql_sink.check(status=1)
        assert cause in told
        assert PASSWORD not in told
    mysql_sink.start(
        connection={"url": url, "tls": {"ca": str(schema.server.authority.certificate)}}
    )
    mysql_sink.after("UPDATE orders SET item = repeat('x', 60000)")
    mysql_sink.assert_mirrors()


def test_a_password_works_without_tls(mysql_sink, schema):
    """MySQL's caching_sha2_password then needs the server's public key."""
    schema.create_orders()
    url = schema.url(schema.create_user("ALL ON *.*")) + "?ssl-mode=disabled"
    mysql_sink.start(connection={"url": url, "password": PASSWORD})

    mysql_sink.assert_mirrors()


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"connection": {"url": "mysql://app@127.0.0.1:1"}}, "no database"),
        ({"connection": {"url": "mysql://app:p@ss/w@127.0.0.1:1/a"}}, "percent-encoded"),
        ({"connection": {"url": "mysql://127.0.0.1:1/a?useSSL=1"}}, "ssl-mode"),
        ({"source": {"zero_dates": "epoch"}}, "null"),
        ({"source": {"slot": "a"}}, "slot"),
    ],
)
def test_a_mistake_in_the_configuration_is_named(mysql_sink, keys, named):
    mysql_sink.configure(**keys)

    assert named in mysql_sink.check(status=78)
