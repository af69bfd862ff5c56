"""What the binlog has, and what of it arrives."""

import pytest

from harness import eventually, operations
from harness.mysql import Schema, series
from testbed.mysql import IS_MARIADB


@pytest.fixture
def sink(mysql_sink, schema):
    """It has copied the orders 1 to 3."""
    schema.create_orders()
    mysql_sink.start()
    return mysql_sink


def ids(events):
    return [(event["after"] or event["before"])["id"] for event in events]


def test_a_copy_and_then_each_kind_of_change(sink, schema):
    events = sink.after(
        "INSERT INTO orders VALUES (4, 'new', 0)",
        "UPDATE orders SET n = 1 WHERE id = 1",
        "UPDATE orders SET id = 9 WHERE id = 2",
        "DELETE FROM orders WHERE id = 3",
        "/* emptied */ truncate `orders`",
    )

    assert operations(events) == "cudcdt"
    assert [it["source"]["snapshot"] for it in sink.events()[:4]] == [
        "first",
        "true",
        "last",
        "false",
    ]
    source = events[0]["source"]
    assert (source["connector"], source["db"], source["server_id"]) == ("mysql", schema.name, 1)
    assert source["gtid"]
    sink.assert_mirrors()


def test_a_transaction_larger_than_memory_resumes_in_its_middle(mysql_sink, schema):
    schema.create_orders(rows=0)
    schema.create_orders("others", rows=0)
    mysql_sink.configure("cdc", source={"tables": "o*"}, limits={"number_of_events": 9000})
    mysql_sink.daemon.start()
    mysql_sink.command("stream", "start")
    mysql_sink.catch_up()
    fill = f"SELECT i, repeat('x', 300), 0 FROM {series(7000)}"
    schema.execute("BEGIN", f"INSERT INTO orders {fill}", f"INSERT INTO others {fill}", "COMMIT")
    mysql_sink.daemon.run("wait", mysql_sink.name, "--for", "EVENT_LIMIT_REACHED")
    assert len(mysql_sink.events()) == 9000

    mysql_sink.command("stream", "start")
    mysql_sink.assert_mirrors("orders")
    mysql_sink.assert_mirrors("others")


def test_compressed_events_and_a_log_without_checksums(new_mysql, mysql_sink):
    compressed = "log-bin-compress" if IS_MARIADB else "binlog-transaction-compression"
    server = new_mysql(settings={compressed: "ON"})
    schema = mysql_sink.schema = Schema(server)
    schema.create_orders()
    mysql_sink.start()
    changes = (
        f"INSERT INTO orders SELECT i + 3, repeat('long ', 500), 0 FROM {series(2000)}",
        "UPDATE orders SET n = n + 1",
        "DELETE FROM orders WHERE id % 2 = 0",
        f"TRUNCATE orders /* {'long ' * 100} */",
    )
    mysql_sink.after(*changes, "SET GLOBAL binlog_checksum = NONE", *changes[:3])

    mysql_sink.assert_mirrors()


def test_a_row_of_20_megabytes(within_mysql, schema):
    schema.execute("CREATE TABLE orders (id int PRIMARY KEY, body longtext)")
    within_mysql.follow()
    within_mysql.change("INSERT INTO orders VALUES (1, repeat('abcde', 4000000))")

    assert within_mysql.target.value("SELECT length(body) FROM orders") == 20_000_000


@pytest.mark.parametrize("restarts", [False, True])
def test_xa_rows_arrive_when_they_commit_and_never_if_they_are_rolled_back(sink, schema, restarts):
    def prepare(number):
        xid = f"'{schema.name}{number}'"
        insert = f"INSERT INTO orders VALUES ({number}, 'xa', 0)"
        schema.execute(f"XA START {xid}", insert, f"XA END {xid}", f"XA PREPARE {xid}")
        return xid

    kept, undone = prepare(10), prepare(11)
    assert ids(sink.after("FLUSH BINARY LOGS", "INSERT INTO orders VALUES (12, '', 0)")) == [12]
    if restarts:
        sink.daemon.kill()
        sink.daemon.start()
    at_once = ("XA START 'x'", "DELETE FROM orders WHERE id = 1", "XA END 'x'")

    events = sink.after(
        f"XA ROLLBACK {undone}", f"XA COMMIT {kept}", *at_once, "XA COMMIT 'x' ONE PHASE"
    )
    assert ids(events) == [10, 1]


def test_rows_before_a_rollback_to_a_savepoint_never_arrive(mysql_sink, new_mysql):
    """They are logged if the transaction also writes to MyISAM, which MySQL's GTIDs forbid."""
    no_gtids = {} if IS_MARIADB else {"gtid-mode": "OFF", "enforce-gtid-consistency": "OFF"}
    sink = mysql_sink
    sink.schema = Schema(new_mysql(settings=no_gtids))
    sink.schema.create_orders()
    sink.schema.execute("CREATE TABLE notes (n int) ENGINE = MyISAM")
    sink.start()
    events = sink.after(
        "BEGIN",
        "INSERT INTO orders VALUES (4, 'kept', 0)",
        "SAVEPOINT Here",
        "INSERT INTO orders VALUES (5, 'undone', 0)",
        "INSERT INTO notes VALUES (1)",
        "ROLLBACK TO here",
        "INSERT INTO orders VALUES (6, 'kept', 0)",
        "COMMIT",
    )

    assert ids(events) == [4, 6]


def test_each_change_is_read_with_the_columns_that_it_was_made_with(sink):
    sink.command("pause")
    sink.schema.execute(
        "INSERT INTO orders VALUES (4, 'old', 0)",
        "ALTER TABLE orders ADD first varchar(5) FIRST, DROP n",
        "INSERT INTO orders VALUES ('f', 5, 'new')",
        "ALTER TABLE orders CHANGE id number bigint unsigned, DROP first",
        "INSERT INTO orders VALUES (6, 'renamed')",
    )
    sink.command("resume")
    sink.catch_up()

    assert [event["after"] for event in sink.events()[3:]] == [
        {"id": 4, "item": "old", "n": 0},
        {"first": "f", "id": 5, "item": "new"},
        {"number": "6", "item": "renamed"},
    ]


def test_a_session_with_a_temporary_table_can_truncate_a_real_one(sink):
    own = ("CREATE TEMPORARY TABLE notes (n int)", "INSERT INTO notes VALUES (1)")

    assert operations(sink.after(*own, "TRUNCATE orders")) == "t"


def test_a_change_of_columns_can_stall_the_sink(mysql_sink, schema):
    schema.create_orders()
    mysql_sink.start(on_schema_change="stall")
    schema.execute("ALTER TABLE orders ADD extra int", "DELETE FROM orders")

    assert "on_schema_change" in mysql_sink.stall("+extra int")


@pytest.mark.parametrize(
    "swap",
    [
        ["RENAME TABLE orders TO _orders_del, _orders_gho TO orders"],
        [
            "CREATE TRIGGER pt_osc_del AFTER DELETE ON orders FOR EACH ROW SET @deleted = 1",
            "RENAME TABLE _orders_gho TO _orders_new",
            "RENAME TABLE orders TO _orders_del, _orders_new TO orders",
        ],
        ["ALTER TABLE orders RENAME _orders_del", "ALTER TABLE _orders_gho RENAME TO orders"],
    ],
)
def test_the_swap_of_gh_ost_is_only_a_change_of_columns(out_of_mysql, schema, swap):
    schema.create_orders()
    out_of_mysql.follow()
    out_of_mysql.change(
        "CREATE TABLE _orders_gho LIKE orders",
        "ALTER TABLE _orders_gho CHANGE item thing text, ADD extra int NOT NULL DEFAULT 7",
        "INSERT INTO _orders_gho (id, thing, n) SELECT * FROM orders",
    )
    out_of_mysql.change(*swap, "DROP TABLE _orders_del", "UPDATE orders SET n = 1 WHERE id = 1")

    out_of_mysql.assert_equal()
    tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1"
    assert out_of_mysql.target.column(tables) == ["_sinkd_progress", "orders"]


def test_a_new_match_is_copied_and_a_dropped_one_is_warned_of(mysql_sink, schema):
    schema.create_orders()
    mysql_sink.start(source={"tables": "*", "exclude": "tmp_*"})
    schema.create_orders("later")
    schema.create_orders("tmp_1")
    mysql_sink.assert_mirrors("later")
    assert {event["source"]["table"] for event in mysql_sink.events()} == {"orders", "later"}

    schema.execute("DROP TABLE later")
    mysql_sink.daemon.wait_for_warning(mysql_sink.name, "later was dropped")
    schema.create_orders("later")
    assert "--table" in mysql_sink.stall("another table has its name")


def test_without_a_snapshot_only_changes_arrive(mysql_sink, schema):
    schema.create_orders()
    mysql_sink.start(snapshot=False, on_truncate="ignore", source={"exclude_columns": "item"})
    schema.execute("DELETE FROM orders WHERE id = 2", "TRUNCATE orders")
    mysql_sink.catch_up()

    assert [event["before"] for event in mysql_sink.events()] == [{"id": 2, "n": 0}]


def test_the_position_follows_the_binlog_while_the_tables_are_idle(sink, schema):
    schema.create_orders("others")
    schema.execute("FLUSH BINARY LOGS")
    newest = schema.column("SHOW BINARY LOGS")[-1].encode()

    eventually(
        lambda: any(newest in (it.value or b"") for it in sink.kafka.read(f"{sink.name}_progress"))
    )


def test_a_target_on_the_same_server_does_not_keep_the_job_committing(within_mysql, schema):
    schema.create_orders()
    within_mysql.follow()
    within_mysql.change("DELETE FROM orders WHERE id = 1")
    position = "SELECT value FROM _sinkd_progress WHERE `key` = 'source/position'"
    before = within_mysql.target.value(position)

    for _ in range(3):
        within_mysql.catch_up()
    assert within_mysql.target.value(position) == before
    eventually(lambda: within_mysql.daemon.stats(within_mysql.name)["lag_bytes"] == 0)
