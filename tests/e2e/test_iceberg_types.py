"""Types and bounds: each value arrives as it was, and no filter misses it."""

import math
import operator
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow.parquet

import every_type
from harness.files import visible_files
from harness.iceberg import Where, in_both_delete_modes
from harness.iceberg_values import assert_same_rows, from_arrow
from harness.job import as_streams, run_stream

A_UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
MOMENT = datetime(1969, 12, 31, 23, 59, 59, 999999)
# An expression, its type in Iceberg, and its value there.
TYPED = [
    ("true", "boolean", True),
    ("(-32768)::int2", "int", -32768),
    ("7", "int", 7),
    ("9223372036854775807", "long", 2**63 - 1),
    ("1.5::float4", "float", 1.5),
    ("'-Infinity'::float8", "double", -math.inf),
    ("5e-324::float8", "double", 5e-324),
    ("(-1.28)::numeric(5,2)", "decimal(5, 2)", Decimal("-1.28")),
    ("(-1.28)::numeric(12,2)", "decimal(12, 2)", Decimal("-1.28")),
    (f"{'9' * 38}::numeric(38)", "decimal(38, 0)", Decimal("9" * 38)),
    ("1200::numeric(2,-2)", "decimal(4, 0)", Decimal(1200)),
    ("0.00123::numeric(3,5)", "decimal(5, 5)", Decimal("0.00123")),
    ("12.34::money", "decimal(19, 2)", Decimal("12.34")),
    ("1::numeric(39)", "string", "1"),
    ("'NaN'::numeric", "string", "NaN"),
    ("date '1969-12-31'", "date", MOMENT.date()),
    ("time '01:02:03.4'", "string", "01:02:03.4"),
    (f"timestamp '{MOMENT}'", "timestamp", MOMENT),
    (f"timestamptz '{MOMENT}+00'", "timestamptz", MOMENT.replace(tzinfo=UTC)),
    ("interval '1 mon 2 days'", "string", "P1M2D"),
    ("'\\x00ff'::bytea", "binary", b"\0\xff"),
    (f"'{A_UUID}'::uuid", "string", A_UUID),
    ("'{\"a\": 1}'::jsonb", "string", '{"a": 1}'),
    ("ARRAY['a\"b', NULL, '']", "list<string>", ['a"b', None, ""]),
    ("'{}'::int[]", "list<int>", []),
    ("'{1.5,NULL}'::numeric(5,2)[]", "list<decimal(5, 2)>", [Decimal("1.50"), None]),
    ("'{2026-01-02}'::date[]", "list<date>", [date(2026, 1, 2)]),
]

LAST_CHARACTER = "\U0010ffff"
# For each type, three values in their order. Long ones differ only past a bound's 16 characters.
ORDERED = {
    "bool": [False, False, True],
    "int2": [-32768, -1, 256],
    "int8": [-(2**63), 255, 2**63 - 1],
    "float4": [-1e10, -0.5, 2.0**100],
    "float8": [-1e300, 5e-324, 1e300],
    "numeric(5,2)": [Decimal("-1.29"), Decimal("1.27"), Decimal("1.28")],
    "numeric(12,2)": [Decimal("-9999999999.99"), Decimal("-0.01"), Decimal("327.68")],
    "numeric(38,0)": [Decimal(-(10**37)), Decimal(0), Decimal(2**64)],
    "date": [date(1500, 3, 1), date(1969, 12, 31), date(2026, 1, 2)],
    "timestamp": [MOMENT + timedelta(microseconds=n) for n in range(3)],
    "timestamptz": [MOMENT.replace(tzinfo=UTC) + timedelta(microseconds=n) for n in range(3)],
    "text": ["Z", "a" + "é" * 30, "a" + "é" * 30 + "😀"],
    "varchar": ["x" * 15 + "\x7f!", "x" * 15 + "\ud7ff!", LAST_CHARACTER * 20],
    "bytea": [b"\x00", b"\x7f" + b"\xff" * 20, b"\xff" * 20],
}
COMPARISONS = {"eq": operator.eq, "lt-eq": operator.le, "gt-eq": operator.ge}


def test_values_keep_their_types_when_copied_captured_and_rewritten(mirror, database):
    expressions = ", ".join(f"{case[0]} c{n}" for n, case in enumerate(TYPED))
    database.execute(
        f"CREATE TABLE orders AS SELECT 1 id, {expressions}",
        "ALTER TABLE orders ADD PRIMARY KEY (id), REPLICA IDENTITY FULL",
        "INSERT INTO orders VALUES (3), (4)",
    )
    mirror.start(into={"deletes": "copy_on_write"})
    mirror.commit(f"INSERT INTO orders SELECT 2, {expressions}; DELETE FROM orders WHERE id = 4")

    values = [case[2] for case in TYPED]
    rows = [list(row.values()) for row in mirror.table.rows()]
    assert rows == [[1, *values], [2, *values], [3, *[None] * len(TYPED)]]
    assert list(mirror.table.types().values()) == ["int", *(case[1] for case in TYPED)]
    mirror.table.assert_sound()


def test_every_type_has_the_values_of_a_parquet_export(mirror, daemon, database, folder):
    database.execute(every_type.SET_UP, every_type.create("orders"), every_type.fill("orders", 1))
    for column in ("date", "timestamp(3)", "timestamp", "timestamptz"):
        finite = f"""isfinite("{column}") AND "{column}" < '200000-01-01'"""
        database.execute(f'UPDATE orders SET "{column}" = NULL WHERE NOT ({finite})')
    # In Iceberg these are text.
    unlike = [
        kind for kind in every_type.VALUES if kind.split("(")[0].strip("[]") in ("time", "uuid")
    ]
    source = {"connection": "db", "table": "orders", "exclude_columns": unlike}
    export = mirror.config(source=source, format="parquet")
    export["sinks"] = {"export": export["sinks"][mirror.name] | {"into": {"directory": "out"}}}
    daemon.configure(as_streams(export, "load"))
    assert run_stream(daemon, "export")["state"] == "FINISHED"
    assert mirror.run_as_load()["state"] == "FINISHED"

    exported = pyarrow.parquet.read_table(*visible_files(daemon.folder / "out"))
    schema = mirror.table.load().schema().select(*exported.column_names)
    rows = [{name: row[name] for name in exported.column_names} for row in mirror.table.rows()]
    assert_same_rows({"Iceberg": rows, "Parquet": from_arrow(exported, schema)})
    assert mirror.table.column("time")[:3] == ["01:02:03.456789", "00:00:00", "24:00:00"]
    mirror.table.assert_sound()


def test_each_value_that_iceberg_would_change_is_a_bad_record(mirror, daemon, database):
    bad = {
        "numeric(5,2)": ["NaN"],
        "date": ["infinity", "-infinity"],
        "timestamp": ["infinity", "294276-12-31"],
        "timestamptz": ["-infinity"],
        "int[]": ["{{1},{2}}"],
    }
    mirror.create("id serial PRIMARY KEY, " + ", ".join(f'"{kind}" {kind}' for kind in bad))
    mirror.start(on_bad_record="skip")
    mirror.commit(
        *(f"""INSERT INTO orders ("{k}") VALUES ('{v}')""" for k in bad for v in bad[k]),
        "INSERT INTO orders DEFAULT VALUES",
    )

    assert mirror.table.column("id") == [8]
    assert len(daemon.sql("SELECT reason FROM rejected_records")) == 7


def test_no_filter_misses_a_row_and_each_rules_out_files(mirror, database):
    """Each row has a file of its own, so each bound decides whether it is read."""
    columns = {f"c{n}": values for n, values in enumerate(ORDERED.values())}
    mirror.create("id int PRIMARY KEY, " + ", ".join(map("{} {}".format, columns, ORDERED)))
    mirror.start(into={"maintenance": False})
    with database.connect() as connection:
        for row in zip(range(3), *columns.values(), strict=True):
            connection.execute(f"INSERT INTO orders VALUES ({', '.join(['%s'] * len(row))})", row)
            mirror.catch_up()
    mirror.commit("INSERT INTO orders VALUES (3)")

    for column, values in columns.items():
        for (test, holds), value in zip(
            COMPARISONS.items(), (values[1], values[0], values[2]), strict=True
        ):
            expected = [n for n in range(3) if holds(values[n], value)]
            assert mirror.table.column("id", Where(column, test, value)) == expected, column
        assert mirror.table.files_to_read(Where(column, "eq", values[0])) <= 2, column
        assert mirror.table.files_to_read(Where(column, "is-null")) == 1, column
    mirror.table.assert_sound()


def test_nan_hides_no_number_from_a_filter(mirror):
    mirror.create("id int PRIMARY KEY, x float8", "VALUES (1, 'NaN'), (2, -1), (3, '-0'), (4, 2)")
    mirror.start()
    mirror.commit("INSERT INTO orders VALUES (5, 'NaN')")

    mirror.assert_mirrors()
    assert mirror.table.column("id", Where("x", "is-nan")) == [1, 5]
    assert mirror.table.column("id", Where("x", "lt", -0.5)) == [2]
    assert mirror.table.column("id", Where("x", "eq", 2.0)) == [4]


@in_both_delete_modes
def test_a_key_of_any_type_finds_its_row(mirror, database, deletes):
    keys = [case[0] for case in TYPED if "::float" not in case[0] and "list" not in case[1]]
    columns = ", ".join(f"{key} c{n}" for n, key in enumerate(keys))
    database.execute(
        f"CREATE TABLE orders AS SELECT id, 0 n, {columns} FROM generate_series(1, 5) id",
        "ALTER TABLE orders REPLICA IDENTITY FULL, ADD PRIMARY KEY "
        f"(id, {', '.join(f'c{n}' for n in range(len(keys)))})",
    )
    mirror.start(into={"deletes": deletes})
    mirror.commit("UPDATE orders SET n = 1 WHERE id = 1; DELETE FROM orders WHERE id = 2")

    assert [(row["id"], row["n"]) for row in mirror.table.rows()] == [
        (1, 1),
        (3, 0),
        (4, 0),
        (5, 0),
    ]
