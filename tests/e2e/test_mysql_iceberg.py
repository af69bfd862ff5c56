"""A table of MySQL, kept in Iceberg."""

import pytest

from harness.iceberg_sink import IcebergSink


@pytest.mark.parametrize("alterations", [[], ["ALTER TABLE orders ADD extra int"]])
def test_a_copy_and_its_changes_survive_a_crash(daemon, lake, schema, alterations):
    schema.create_orders()
    sink = IcebergSink(daemon, lake, "orders")
    config = sink.config(source={"connection": "mysql", "table": "orders"})
    config["connections"]["mysql"] = {"type": "mysql", "url": schema.url()}
    daemon.start(config)
    sink.catch_up()
    schema.execute("INSERT INTO orders VALUES (4, 'new', 0)", *alterations)
    daemon.kill()
    schema.execute(
        "UPDATE orders SET n = 7 WHERE id = 1",
        "UPDATE orders SET id = 9 WHERE id = 2",
        "DELETE FROM orders WHERE id = 3",
    )
    daemon.start()
    sink.catch_up()

    rows = lake.catalog.load_table((lake.namespace, "orders")).scan().to_arrow().to_pylist()
    assert sorted(row["id"] for row in rows) == [1, 4, 9]
    assert [row["n"] for row in rows if row["id"] == 1] == [7]
    assert all(("extra" in row) == bool(alterations) for row in rows)
