"""Whatever would lose a change stops the job, and says how to go on."""

import shutil

import pytest

from harness import eventually
from harness.mysql import Schema
from testbed.mysql import IS_MARIADB


@pytest.fixture
def sink(mysql_sink, schema):
    schema.create_orders()
    mysql_sink.start()
    return mysql_sink


@pytest.fixture
def own_sink(mysql_sink, new_mysql):
    """On a server of its own."""
    mysql_sink.schema = Schema(new_mysql())
    mysql_sink.schema.create_orders()
    mysql_sink.start()
    return mysql_sink


def purge(schema):
    """MariaDB keeps a file until its transactions are on disk, and either while it is read."""
    schema.execute("FLUSH BINARY LOGS")
    newest = schema.column("SHOW BINARY LOGS")[-1]

    def is_purged():
        schema.execute("FLUSH ENGINE LOGS", f"PURGE BINARY LOGS TO '{newest}'")
        return schema.column("SHOW BINARY LOGS") == [newest]

    eventually(is_purged)


@pytest.mark.parametrize(
    ("statements", "cause"),
    [
        (["SET binlog_format = STATEMENT", "UPDATE orders SET n = 1"], "as a statement"),
        (["SET binlog_row_image = MINIMAL", "UPDATE orders SET n = 1"], "a part of its row"),
        (["DROP TABLE orders", "CREATE TABLE orders (id int PRIMARY KEY)"], "dropped"),
        (
            [
                "CREATE TABLE _orders_new LIKE orders",
                "RENAME TABLE orders TO _orders_old, _orders_new TO orders",
            ],
            "another table",
        ),
        (
            [
                "SET binlog_format = STATEMENT",
                "CREATE TEMPORARY TABLE orders (n int)",
                "TRUNCATE orders",
            ],
            "as a statement",
        ),
        (["CREATE TABLE b LIKE orders", "RENAME TABLE orders TO c, b TO orders"], "another table"),
        (
            [
                "ALTER TABLE orders DROP PRIMARY KEY, ADD PRIMARY KEY (id, n)",
                "UPDATE orders SET n = 1",
            ],
            "the key of",
        ),
        (
            [
                "ALTER TABLE orders PARTITION BY HASH (id) PARTITIONS 2",
                "ALTER TABLE orders TRUNCATE PARTITION p1",
            ],
            "lost rows",
        ),
    ],
)
def test_a_change_that_cannot_be_followed_stalls_until_its_table_is_reset(
    sink, schema, statements, cause
):
    schema.execute(*statements)
    told = sink.stall(cause)
    assert f"--table {schema.name}.orders" in told
    assert len(sink.events()) == 3

    sink.reset("--table", f"{schema.name}.orders")
    sink.assert_mirrors(skip=3)


def test_a_reset_can_skip_to_the_present(sink, schema):
    schema.execute("SET binlog_format = STATEMENT", "DELETE FROM orders WHERE id = 1")
    assert "binlog." in sink.stall("as a statement")

    sink.reset("--table", f"{schema.name}.orders", "--from-now")
    sink.catch_up()
    assert [event["op"] for event in sink.after("DELETE FROM orders WHERE id = 2")] == ["d"]
    assert len(sink.events()) == 4


def test_a_statement_on_another_table_is_only_warned_of(sink, schema):
    schema.create_orders("others")
    sink.after("SET binlog_format = STATEMENT", "UPDATE others SET n = 1")

    assert "logged as a statement" in sink.daemon.log
    assert sink.daemon.errors(sink.name) == []


def test_a_purged_binlog_stalls_only_if_it_had_a_transaction_that_was_not_read(own_sink):
    schema = own_sink.schema
    own_sink.daemon.stop()
    purge(schema)
    own_sink.daemon.start()
    assert len(own_sink.after("DELETE FROM orders WHERE id = 1")) == 1

    own_sink.daemon.stop()
    schema.execute("DELETE FROM orders WHERE id = 2")
    purge(schema)
    own_sink.daemon.start()
    assert "sinkd reset" in own_sink.stall("purged")
    assert "purged" in own_sink.check(status=1)
    own_sink.reset()
    own_sink.assert_mirrors(skip=4)


def test_another_server_at_the_same_address_stalls_though_its_binlog_is_longer(own_sink):
    schema = own_sink.schema
    own_sink.daemon.stop()
    schema.server.wipe()
    schema.server.start()
    Schema(schema.server, schema.name).create_orders(rows=1000)
    schema.execute(*["UPDATE orders SET n = n + 1"] * 10)
    own_sink.daemon.start()

    assert "sinkd reset" in own_sink.stall("another server")
    assert len(own_sink.events()) == 3


def test_after_a_failover_the_job_goes_on_by_its_gtids(own_sink, new_mysql):
    old = own_sink.schema
    tagged = [] if IS_MARIADB else ["SET gtid_next = 'AUTOMATIC:batch'"]
    own_sink.after(*tagged, "UPDATE orders SET n = 1")
    replica = new_mysql(settings={"server-id": 2})
    new = Schema(replica, "mysql")
    address = f"HOST = '127.0.0.1', X_PORT = {old.server.port}, X_USER = 'root'"
    if IS_MARIADB:
        link = f"CHANGE MASTER TO X_{address}".replace("X_", "MASTER_")
    else:
        link = f"CHANGE REPLICATION SOURCE TO X_{address}, X_AUTO_POSITION = 1".replace(
            "X_", "SOURCE_"
        )
    word = "SLAVE" if IS_MARIADB else "REPLICA"
    new.execute("FLUSH BINARY LOGS", link, f"START {word}")
    own_sink.daemon.stop()
    old.execute("UPDATE orders SET n = 2")
    arrived = "SELECT count(*) FROM information_schema.TABLES WHERE TABLE_NAME = 'orders'"
    eventually(
        lambda: new.value(arrived) and new.column(f"SELECT n FROM {old.name}.orders") == [2] * 3
    )
    new.execute(f"STOP {word}")

    own_sink.schema = Schema(replica, old.name)
    own_sink.start()
    own_sink.after("UPDATE orders SET n = 3")
    own_sink.daemon.kill()
    own_sink.daemon.start()
    own_sink.assert_mirrors()
    assert len(own_sink.events()) == 12


@pytest.mark.parametrize(("spoilt", "cause"), [(4, "does not know"), (30, "checksum")])
def test_an_unknown_or_a_damaged_event_stalls(own_sink, spoilt, cause):
    """The file is altered on the disk, in the event that has the row."""
    schema = own_sink.schema
    if cause == "does not know":
        own_sink.after("SET GLOBAL binlog_checksum = NONE")
    own_sink.daemon.stop()
    schema.execute("DELETE FROM orders WHERE id = 1")
    name = schema.column("SHOW BINARY LOGS")[-1]
    events = schema.rows(f"SHOW BINLOG EVENTS IN '{name}'")
    start = next(it["Pos"] for it in events if it["Event_type"].startswith("Delete_rows"))
    path = schema.server.data / name
    shutil.copy(path, kept := path.with_name("kept"))
    with path.open("r+b") as log:
        log.seek(start + spoilt)
        log.write(b"\x63")
    own_sink.daemon.start()

    assert name in own_sink.stall(cause)
    with path.open("r+b") as log:
        log.write(kept.read_bytes())
    own_sink.daemon.wait_for(own_sink.name, "running")
    own_sink.assert_mirrors()


def test_a_frozen_server_stalls_the_sink_until_it_answers(mysql_sink, schema):
    schema.create_orders()
    mysql_sink.start(stall_after="2s")
    schema.server.freeze()
    assert mysql_sink.stall("mysql: ")

    schema.server.thaw()
    schema.execute("DELETE FROM orders WHERE id = 1")
    mysql_sink.daemon.wait_for(mysql_sink.name, "running")
    mysql_sink.assert_mirrors()
