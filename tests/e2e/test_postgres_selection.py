"""Which tables and columns are captured, under which key, and through whose slot."""

import itertools

import pytest

from harness import assert_same_rows, eventually, hints, operations

pytestmark = pytest.mark.usefixtures("orders")


def tables_in(events):
    return {f"{event['source']['schema']}.{event['source']['table']}" for event in events}


def keys_in(records):
    return [record.key.decode() for record in records]


def test_a_table_is_copied_and_then_followed(daemon, database, table_sink):
    database.create_orders("bystander")
    table_sink.start(daemon)
    database.execute(
        "INSERT INTO orders VALUES (4, 'pear', 1)",
        "UPDATE orders SET n = 5 WHERE id = 1",
        "DELETE FROM orders WHERE id = 2",
        "DELETE FROM bystander",
    )

    assert operations(table_sink.assert_mirrors(daemon)) == "rrrcud"
    assert list(database.slots()) == [table_sink.slot]
    assert database.published_tables(table_sink.publication) == ["orders"]
    assert daemon.stats(table_sink.name)["messages_committed"] >= 6
    assert daemon.states(table_sink.name) == ["starting", "running"]


def test_the_slot_and_publication_are_named_by_prefix_and_sink(daemon, database, table_sink):
    table_sink.name = "my-orders"
    daemon.start(table_sink.config(postgres={"id_prefix": "shop-"}))
    daemon.wait_for("my-orders", "running")

    assert "shop_my_orders" in database.slots()
    assert database.publications() == ["shop_my_orders"]


def test_without_a_snapshot_only_later_changes_are_sent(daemon, database, table_sink):
    table_sink.start(daemon, snapshot=False)
    database.execute("UPDATE orders SET n = 1 WHERE id = 2")
    daemon.catch_up(table_sink.name)

    assert operations(table_sink.events()) == "u"
    assert daemon.status(table_sink.name)["hydrated"] == 1


def test_globs_choose_tables_and_exclude_takes_some_away(daemon, database, table_sink):
    database.execute("CREATE SCHEMA sales", "CREATE VIEW a_view AS TABLE orders")
    for table in ("orders_tmp", "sales.eu", "sales.us", "sales.eu_tmp"):
        database.create_orders(table)
    table_sink.start(daemon, source={"tables": ["public.*", "sales.e*"], "exclude": ["*.*_tmp"]})

    events = table_sink.assert_mirrors(daemon, "orders", "sales.eu")
    assert tables_in(events) == {"public.orders", "sales.eu"}
    assert database.published_tables(table_sink.publication) == ["eu", "orders"]


def test_a_new_match_of_a_glob_is_copied_and_followed(daemon, database, table_sink):
    table_sink.start(daemon, source={"tables": ["public.*"]})
    database.create_orders("late")

    with database.writing(lambda db: db.execute("UPDATE late SET n = n + 1"), every=0.005):
        eventually(lambda: "u" in operations(table_sink.events()), "changes of the new table")

    events = table_sink.assert_mirrors(daemon, "orders", "late")
    assert operations(events).count("r") == 6
    assert daemon.errors(table_sink.name) == []


def test_catching_up_includes_a_table_made_just_before(daemon, database, table_sink):
    table_sink.start(daemon, source={"tables": ["public.*"]})
    database.create_orders("late")
    table_sink.assert_mirrors(daemon, "orders", "late")


def test_a_glob_may_match_nothing_yet(daemon, database, table_sink):
    table_sink.start(daemon, source={"tables": ["public.late*"]})
    database.create_orders("late")
    table_sink.assert_mirrors(daemon, "late")


def test_a_table_added_to_the_file_is_copied_even_without_a_snapshot(daemon, database, table_sink):
    database.create_orders("added")
    table_sink.start(daemon, source={"tables": ["orders"]}, snapshot=False)
    daemon.configure(table_sink.config(source={"tables": ["orders", "added"]}, snapshot=False))
    daemon.run("reload")

    assert tables_in(table_sink.assert_mirrors(daemon, "added")) == {"public.added"}


def test_a_table_taken_out_of_the_file_is_no_longer_published(daemon, database, table_sink):
    database.create_orders("removed")
    table_sink.start(daemon, source={"tables": ["orders", "removed"]})
    daemon.configure(table_sink.config(source={"tables": ["orders"]}))
    daemon.run("reload")
    database.execute("DELETE FROM removed", "DELETE FROM orders WHERE id = 1")

    assert operations(table_sink.assert_mirrors(daemon)) == "rrrrrrd"
    assert database.published_tables(table_sink.publication) == ["orders"]


@pytest.mark.parametrize("choice", [{"columns": ["id", "n"]}, {"exclude_columns": ["item"]}])
def test_a_column_that_is_left_out_never_reaches_the_topic(daemon, database, table_sink, choice):
    database.execute("ALTER TABLE orders REPLICA IDENTITY FULL")
    table_sink.start(daemon, source=choice)
    database.execute("UPDATE orders SET n = 7 WHERE id = 1", "DELETE FROM orders WHERE id = 2")
    daemon.catch_up(table_sink.name)

    events = table_sink.events()
    assert operations(events) == "rrrud"
    assert (events[3]["before"], events[3]["after"]) == ({"id": 1, "n": 0}, {"id": 1, "n": 7})
    assert not any("item" in record.text for record in table_sink.records())


def test_key_chooses_the_columns_of_the_kafka_key(daemon, database, table_sink):
    database.execute("ALTER TABLE orders REPLICA IDENTITY FULL")
    table_sink.start(daemon, key=["item"])
    database.execute("UPDATE orders SET id = 9 WHERE id = 1")

    assert operations(table_sink.assert_mirrors(daemon, key=["item"])) == "rrru"
    assert keys_in(table_sink.records()) == [f'{{"item":"item {n}"}}' for n in (1, 2, 3, 1)]


def test_a_table_with_an_identity_index_is_keyed_by_it(daemon, database, table_sink):
    database.execute(
        "ALTER TABLE orders DROP CONSTRAINT orders_pkey, ALTER item SET NOT NULL",
        "CREATE UNIQUE INDEX by_item ON orders (item)",
        "ALTER TABLE orders REPLICA IDENTITY USING INDEX by_item",
    )
    table_sink.start(daemon)
    database.execute("DELETE FROM orders WHERE id = 1")

    table_sink.assert_mirrors(daemon, key=["item"])
    assert keys_in(table_sink.records())[-1] == '{"item":"item 1"}'


def test_the_first_matching_override_wins(daemon, database, table_sink):
    database.create_orders("users", rows=1)
    database.create_orders("units", rows=1)
    database.execute("ALTER TABLE users REPLICA IDENTITY FULL")
    users_topic, others_topic = f"{table_sink.topic}_users", f"{table_sink.topic}_others"
    overrides = {
        "public.users": {"topic": users_topic, "key": ["item"], "exclude_columns": ["n"]},
        "public.u*": {"topic": others_topic, "columns": ["id"]},
    }
    table_sink.start(daemon, source={"tables": ["public.*"]}, overrides=overrides)

    (user,), (unit,) = table_sink.records(users_topic), table_sink.records(others_topic)
    assert (user.key, user.json()["after"]) == (b'{"item":"item 1"}', {"id": 1, "item": "item 1"})
    assert (unit.key, unit.json()["after"]) == (b'{"id":1}', {"id": 1})
    assert tables_in(table_sink.assert_mirrors(daemon)) == {"public.orders"}


def test_an_edited_key_stalls_until_a_reset(daemon, database, table_sink):
    database.execute("ALTER TABLE orders REPLICA IDENTITY FULL")
    table_sink.start(daemon)
    daemon.configure(table_sink.config(key=["item"]))
    assert "key" in daemon.run("check", status=1).stdout
    daemon.run("reload", "--no-check")
    assert "sinkd reset" in hints(daemon.wait_for(table_sink.name, "stalled", error="key"))

    daemon.run("reset", table_sink.name, "--yes")
    table_sink.assert_mirrors(daemon, key=["item"], skip=3)


def test_a_reset_of_one_table_copies_only_that_one_again(daemon, database, table_sink):
    database.create_orders("other")
    table_sink.start(daemon, source={"tables": ["public.*"]})
    assert "other" in daemon.run("reset", table_sink.name, "--table", "other", status=1).stdout
    daemon.run("reset", table_sink.name, "--table", "absent", "--yes", status=1)

    daemon.run("pause", table_sink.name)
    database.execute("DELETE FROM orders WHERE id = 1", "DELETE FROM other WHERE id = 1")
    daemon.run("reset", table_sink.name, "--table", "public.other", "--yes")
    daemon.run("resume", table_sink.name)

    assert operations(table_sink.assert_mirrors(daemon, "other", skip=6)) == "drr"
    assert "other" in daemon.run("history", table_sink.name).stdout


def test_a_reset_from_now_skips_what_was_waiting(daemon, database, table_sink):
    table_sink.start(daemon)
    daemon.run("pause", table_sink.name)
    database.execute("INSERT INTO orders VALUES (4)")
    daemon.run("reset", table_sink.name, "--from-now", "--yes")
    database.execute("INSERT INTO orders VALUES (5)")
    daemon.run("resume", table_sink.name)
    daemon.catch_up(table_sink.name)

    assert [event["after"]["id"] for event in table_sink.events()] == [1, 2, 3, 5]


def test_names_with_quotes_spaces_and_accents_work(daemon, database, table_sink):
    table = '"Año fiscal"."l\'été ""chaud"" \\ x"'
    database.execute(
        'CREATE SCHEMA "Año fiscal"',
        f'CREATE TABLE {table} ("clé ""1""" text PRIMARY KEY, "select" text, "a,b c" int)',
        f"INSERT INTO {table} VALUES ('it''s', E'tab\\t line\\n back\\\\ \\\\N', 1)",
        f"INSERT INTO {table} VALUES ('é', '', NULL)",
    )
    table_sink.start(daemon, source={"tables": ["Año fiscal.*"]})
    database.execute(f'UPDATE {table} SET "a,b c" = 2')
    table_sink.assert_mirrors(daemon, table)

    daemon.kill()
    database.execute(f"DELETE FROM {table} WHERE \"select\" = ''")
    daemon.start()
    assert operations(table_sink.assert_mirrors(daemon, table)) == "rruud"


def test_someone_elses_publication_is_used_as_it_is(daemon, database, table_sink):
    database.create_orders("unwanted")
    database.execute("CREATE PUBLICATION theirs FOR TABLE orders, unwanted")
    table_sink.start(daemon, source={"publication": "theirs"})
    database.execute("DELETE FROM unwanted", "DELETE FROM orders WHERE id = 1")

    assert operations(table_sink.assert_mirrors(daemon)) == "rrrd"
    assert list(database.slots()) == [table_sink.slot]
    assert database.publications() == ["theirs"]
    assert database.published_tables("theirs") == ["orders", "unwanted"]


def test_someone_elses_slot_is_read_from_its_position_and_never_dropped(
    daemon, database, table_sink
):
    slot = f"theirs_{database.name}"
    database.execute(
        "CREATE PUBLICATION theirs FOR TABLE orders",
        f"SELECT pg_create_logical_replication_slot('{slot}', 'pgoutput')",
        "INSERT INTO orders VALUES (4)",
        f"SELECT pg_replication_slot_advance('{slot}', pg_current_wal_lsn())",
        "INSERT INTO orders VALUES (5)",
    )
    config = table_sink.config(
        source={"slot": slot, "publication": "theirs"},
        debezium={"name": "shop", "decimals": "string", "schemas": False},
        on_truncate="ignore",
    )
    daemon.start(config)
    daemon.catch_up(table_sink.name)
    assert_same_rows(
        (event["after"] for event in table_sink.events()), database.rows("TABLE orders OFFSET 4")
    )

    daemon.configure(config | {"sinks": {}})
    daemon.run("reload")
    daemon.run("release", table_sink.name, "--yes")
    assert (list(database.slots()), database.publications()) == ([slot], ["theirs"])


def test_catching_up_does_not_wait_for_tables_made_later(daemon, database, table_sink):
    numbers = itertools.count()

    def make_one_and_drop_one(connection):
        number = next(numbers)
        connection.execute(f"CREATE TABLE t{number + 3} (id int PRIMARY KEY)")
        connection.execute(f"DROP TABLE IF EXISTS t{number}")

    table_sink.start(daemon, source={"tables": "*"})
    with database.writing(make_one_and_drop_one, every=0.02):
        database.execute("INSERT INTO orders VALUES (4)")
        assert operations(table_sink.assert_mirrors(daemon)) == "rrrc"
