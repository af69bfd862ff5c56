"""A copy that is interrupted while its table is being written."""

import time
from random import Random

import pytest

from harness import eventually
from harness.mysql import Schema, series
from testbed.mysql import IS_MARIADB

# Each key's type, and how a number becomes one. Only the server knows how most of them sort.
KEYS = {
    "int": "{} * 7 - 300",
    "varchar(20) COLLATE utf8mb4_general_ci": "concat(elt({0} % 4 + 1, 'a', 'B', 'é', '_'), {0})",
    "varchar(20) CHARACTER SET latin1": "concat(elt({0} % 3 + 1, 'å', 'Z', 'ü'), {0})",
    "decimal(8,2)": "{} / 4 - 20",
    "time(1)": "sec_to_time({} * 2000.5 - 90000)",
    "timestamp": "from_unixtime({} * 5000 + 1)",
    "varbinary(8)": "unhex(left(sha2({}, 256), 8))",
    "double": "{} / 3e0",
    **({"uuid": "insert(insert(md5({}), 13, 1, '1'), 17, 1, '8')"} if IS_MARIADB else {}),
}


@pytest.mark.parametrize("kind", KEYS)
def test_changes_on_both_sides_of_the_cursor(mysql_sink, schema, kind):
    """Each run stops after a few events, and every row changes before the next."""
    key = KEYS[kind].format
    schema.execute(
        f"CREATE TABLE orders (k {kind} NOT NULL, part int, id int, n int, PRIMARY KEY (k, part))",
        f"INSERT INTO orders SELECT {key('(i DIV 2)')}, i % 2, i, 0 FROM {series(100)}",
    )
    mysql_sink.configure("cdc", limits={"number_of_events": 35})
    mysql_sink.daemon.start()
    for moved in (1, 2):
        mysql_sink.command("stream", "start")
        mysql_sink.daemon.run("wait", mysql_sink.name, "--for", "EVENT_LIMIT_REACHED")
        schema.execute(
            f"UPDATE orders SET k = {key(f'(id + {moved * 100})')} WHERE id % 5 = {moved}",
            f"UPDATE orders SET n = n + 1 WHERE id % 4 = {moved}",
        )
    mysql_sink.configure("cdc")
    mysql_sink.daemon.run("reload")
    mysql_sink.command("stream", "start")
    mysql_sink.catch_up()

    rows = {}
    for event in mysql_sink.events():
        if event["before"]:
            assert rows.pop(event["before"]["id"]) == event["before"]
        if event["after"]:
            assert rows.setdefault(event["after"]["id"], event["after"]) is event["after"]
    expected = {row["id"]: row["n"] for row in schema.rows("SELECT id, n FROM orders")}
    assert {number: row["n"] for number, row in rows.items()} == expected


def test_an_open_transaction_does_not_hold_up_writers_for_long(mysql_sink, schema):
    schema.create_orders()
    with schema.connect() as writer:
        writer.execute("BEGIN", "UPDATE orders SET n = 1 WHERE id = 1")
        mysql_sink.configure(stall_after="3s")
        mysql_sink.daemon.start()
        if IS_MARIADB:
            mysql_sink.catch_up()
        else:
            assert "INNODB_TRX" in mysql_sink.stall("stays open")
        schema.execute("SET lock_wait_timeout = 3", "UPDATE orders SET n = 2 WHERE id = 2")
        writer.execute("COMMIT")

    mysql_sink.daemon.wait_for(mysql_sink.name, "running")
    mysql_sink.assert_mirrors()


@pytest.mark.parametrize("seed", [1, 2])
def test_through_crashes_every_commit_replays_to_a_state_that_the_tables_had(
    mysql_sink, new_mysql, seed
):
    random, fate = Random(seed), Random(-seed)
    schema = mysql_sink.schema = Schema(new_mysql())
    rows = series(20_000)
    schema.create_orders(rows=20_000)
    schema.execute(
        "CREATE TABLE named (id varchar(30) PRIMARY KEY, item text, n int)",
        f"INSERT INTO named SELECT concat(elt(i % 3 + 1, 'a', 'B', 'é'), i), '', 0 FROM {rows}",
        "CREATE TABLE alike (id int, item text, n int, INDEX (id))",
        f"INSERT INTO alike SELECT i % 2000, '', 0 FROM {rows}",
    )
    schema.create_orders("plain", rows=3000, options="ENGINE = MyISAM")

    def write(session, tables=("orders", "named", "alike")):
        session.execute("BEGIN")
        for _ in range(random.randint(1, 6)):
            table = random.choice(tables)
            most = 2000 if table in ("alike", "plain") else 30_000
            one, other = (random.randrange(most) for _ in range(2))
            if table == "named":
                one, other = (f"'{'aBé'[it % 3]}{it}'" for it in (one, other))
            statements = [
                f"INSERT IGNORE INTO {table} VALUES ({one}, 'new', 0)",
                f"UPDATE {table} SET n = n + 1 WHERE id = {one} LIMIT 3",
                f"UPDATE IGNORE {table} SET id = {other} WHERE id = {one} LIMIT 3",
                f"DELETE FROM {table} WHERE id = {one} LIMIT 3",
            ]
            session.execute(random.choice(statements))
        session.execute("ROLLBACK" if random.random() < 0.1 else "COMMIT")

    def moved():
        return mysql_sink.daemon.stats(mysql_sink.name)["messages_committed"]

    mysql_sink.configure(source={"tables": "*"}, commit_interval="20ms")
    with (
        schema.writing(write, every=0.002),
        schema.writing(lambda session: write(session, ["plain"]), every=0.01),
    ):
        for _ in range(12):
            mysql_sink.daemon.start()
            eventually(moved)
            time.sleep(fate.uniform(0, 0.05))
            mysql_sink.daemon.kill()
        mysql_sink.daemon.start()
        mysql_sink.catch_up()

    for table in ("orders", "named", "plain"):
        mysql_sink.assert_mirrors(table)
    mysql_sink.assert_mirrors("alike", key=())

    # Only now, since MyISAM does not survive a crash of the server.
    with schema.writing(write, every=0.002):
        before = moved()
        eventually(lambda: moved() > before + 100)
        schema.server.restart()
    mysql_sink.daemon.wait_for(mysql_sink.name, "running")
    mysql_sink.assert_mirrors("orders")
