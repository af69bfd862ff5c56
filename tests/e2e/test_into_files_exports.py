"""Loads into files: the values in each format, and an export that replaces the last."""

import math
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyarrow.parquet
import pytest

import every_type
from harness import unique_name
from harness.files import FORMATS, rows_in, staged_files, visible_files
from harness.job import run_stream


class Export:
    def __init__(self, daemon, database):
        self.daemon = daemon
        self.database = database
        self.name = unique_name()
        self.out = daemon.folder / "out"

    def run(self, source, *options, into=None, state="FINISHED", **keys):
        job = {
            "mode": "load",
            "from": {"connection": "db", **source},
            "into": {"directory": "out", **(into or {})},
            "retry_for": "1h",
        }
        connection = {"type": "postgres", "url": self.database.url()}
        self.daemon.configure(
            {"connections": {"db": connection}, "streams": {self.name: job | keys}}
        )
        status = run_stream(self.daemon, self.name, *options)
        assert status["state"] == state, status["error"]
        return status

    def query(self, text, **keys):
        return self.run({"query": text, "name": "result"}, **keys)

    def ids(self, folder):
        return [int(row["id"]) for row in rows_in(self.out / folder)]


@pytest.fixture
def export(daemon, database):
    return Export(daemon, database)


def test_postgres_reads_every_type_back_from_csv(export, database):
    database.execute(every_type.SET_UP, every_type.create("t"), every_type.fill("t", 1))
    database.execute("CREATE TABLE back (LIKE t)")
    export.run({"table": "t"}, format="csv")

    (path,) = visible_files(export.out)
    statement = "COPY back FROM STDIN (FORMAT csv, HEADER)"
    with database.connect() as connection, connection.cursor().copy(statement) as copy:
        copy.write(path.read_bytes())
    as_text = "SELECT x::text FROM {} x ORDER BY id"
    assert database.column(as_text.format("back")) == database.column(as_text.format("t"))


@pytest.mark.parametrize(
    ("escape", "texts"),
    [(False, b'=1+1,-2,@a,"+""b"""'), (True, b'"\'=1+1","\'-2","\'@a","\'+""b"""')],
)
def test_csv_tells_null_from_empty_and_escapes_formulas_only_on_request(export, escape, texts):
    export.query(
        """SELECT '=1+1' a, '-2' b, '@a' c, '+"b"' d, NULL e, '' f,
                  -2 g, -1.5 h, E'x\\ny' "i,j" """,
        format="csv",
        csv={"escape_formulas": escape},
    )

    (path,) = visible_files(export.out / "result")
    assert path.read_bytes() == b'a,b,c,d,e,f,g,h,"i,j"\r\n' + texts + b',,"",-2,-1.5,"x\ny"\r\n'


A_UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
MOMENT = datetime(1969, 12, 31, 23, 59, 59, 999999)
# An expression, its type in Arrow, its value there, and its value in JSON.
TYPED = [
    ("true", "bool", True, True),
    ("(-32768)::int2", "int16", -32768, -32768),
    ("7", "int32", 7, 7),
    ("9223372036854775807", "int64", 2**63 - 1, 2**63 - 1),
    ("1.5::float4", "float", 1.5, 1.5),
    ("'-Infinity'::float8", "double", -math.inf, "-Infinity"),
    ("5e-324::float8", "double", 5e-324, 5e-324),
    ("(-1.28)::numeric(12,2)", "decimal128(12, 2)", Decimal("-1.28"), "-1.28"),
    (f"{'9' * 38}::numeric(38)", "decimal128(38, 0)", Decimal("9" * 38), "9" * 38),
    ("1200::numeric(2,-2)", "decimal128(4, 0)", Decimal(1200), "1200"),
    ("0.00123::numeric(3,5)", "decimal128(5, 5)", Decimal("0.00123"), "0.00123"),
    ("12.34::money", "decimal128(19, 2)", Decimal("12.34"), "12.34"),
    ("1::numeric(39)", "string", "1", "1"),
    ("'NaN'::numeric", "string", "NaN", "NaN"),
    ("date '1969-12-31'", "date32[day]", MOMENT.date(), "1969-12-31"),
    ("time '01:02:03.4'", "time64[us]", time(1, 2, 3, 400000), "01:02:03.4"),
    (f"timestamp '{MOMENT}'", "timestamp[us]", MOMENT, str(MOMENT)),
    (
        f"timestamptz '{MOMENT}+00'",
        "timestamp[us, tz=UTC]",
        MOMENT.replace(tzinfo=UTC),
        f"{MOMENT.isoformat()}Z",
    ),
    ("interval '1 mon 2 days'", "string", "P1M2D", "P1M2D"),
    ("'\\x00ff'::bytea", "binary", b"\0\xff", "AP8="),
    (f"'{A_UUID}'::uuid", "extension<arrow.uuid>", UUID(A_UUID), A_UUID),
    ("'{\"a\": 1}'::jsonb", "string", '{"a": 1}', '{"a": 1}'),
    ("B'001'", "string", "001", "001"),
    ("ARRAY['a\"b', NULL, '']", "list<element: string>", ['a"b', None, ""], ['a"b', None, ""]),
    ("'{}'::int[]", "list<element: int32>", [], []),
    ("'{2026-01-02}'::date[]", "list<element: date32[day]>", [date(2026, 1, 2)], ["2026-01-02"]),
]


@pytest.mark.parametrize("form", ["parquet", "jsonl"])
def test_values_keep_their_types(export, database, form):
    columns = ", ".join(f"{case[0]} c{n}" for n, case in enumerate(TYPED))
    database.execute(f"CREATE TABLE t AS SELECT {columns}; INSERT INTO t DEFAULT VALUES")
    export.query("SELECT * FROM t ORDER BY c0", format=form)

    values, nulls = rows_in(export.out)
    assert list(values.values()) == [case[2 if form == "parquet" else 3] for case in TYPED]
    assert set(nulls.values()) == {None}
    if form == "parquet":
        schema = pyarrow.parquet.read_schema(*visible_files(export.out))
        assert list(map(str, schema.types)) == [case[1] for case in TYPED]


def test_parquet_refuses_each_value_that_it_would_change(export, database):
    bad = {
        "numeric(5,2)": ["NaN"],
        "date": ["infinity", "-infinity"],
        "time": ["24:00"],
        "timestamp": ["infinity", "294276-12-31"],
        "timestamptz": ["-infinity"],
        "int[]": ["{{1},{2}}"],
    }
    columns = ", ".join(f'"{kind}" {kind}' for kind in bad)
    database.execute(
        f"CREATE TABLE t (id serial PRIMARY KEY, {columns})",
        *(f"""INSERT INTO t ("{k}") VALUES ('{v}')""" for k in bad for v in bad[k]),
        "INSERT INTO t DEFAULT VALUES",
    )

    failed = export.run({"table": "t"}, format="parquet", state="FAILED")
    assert "column 'numeric(5,2)' is NaN" in failed["error"]
    export.run({"table": "t"}, format="parquet", on_bad_record="skip")
    assert export.ids("t") == [9]


def test_parquet_holds_rows_and_lists_larger_than_its_groups_and_pages(export):
    sizes = [3 << 20, 9 << 20, 1, 3 << 20, 3 << 20]
    export.query(
        "SELECT repeat('x', size) body, ARRAY(SELECT generate_series(1, size / 50)) numbers "
        f"FROM unnest(ARRAY{sizes}) size",
        format="parquet",
    )

    rows = rows_in(export.out)
    assert [len(row["body"]) for row in rows] == sizes
    assert all(row["numbers"] == list(range(1, len(row["body"]) // 50 + 1)) for row in rows)


@pytest.mark.parametrize("form", FORMATS)
def test_an_export_replaces_the_last_only_once_it_is_whole(export, database, orders, form):
    keys = {"format": form, "into": {"if_not_empty": "replace"}}
    export.run({"table": "orders"}, **keys)
    strangers = export.out / "orders" / "20200101T000000000000Z-sinkd-other.jsonl"
    strangers.write_text('{"id": 0}\n')
    database.execute("UPDATE orders SET id = id + 10")

    limits = {"number_of_events": 2}
    export.run({"table": "orders"}, limits=limits, state="EVENT_LIMIT_REACHED", **keys)
    assert export.ids("orders") == [0, 1, 2, 3]
    export.run({"table": "orders"}, **keys)
    assert export.ids("orders") == [0, 11, 12, 13]

    database.execute("TRUNCATE orders")
    export.run({"table": "orders"}, **keys)
    assert export.ids("orders") == [0]
    assert len(visible_files(export.out)) == (1 if form == "jsonl" else 2)
    assert staged_files(export.out) == []


def test_a_query_that_fails_late_keeps_the_last_export(export):
    query = "SELECT id, 1 / (id - {}) ratio FROM generate_series(1, {}) id"
    into = {"if_not_empty": "replace"}
    export.query(query.format(0, 3), into=into)
    failed = export.query(query.format(100_000, 100_000), into=into, state="FAILED")

    assert "division by zero" in failed["error"]
    assert export.ids("result") == [1, 2, 3]
    assert staged_files(export.out) == []


def test_each_run_and_each_table_has_a_folder_inside_the_directory(export, database):
    database.execute('CREATE SCHEMA ".."')
    for table in ('".."."../../up"', '"..".orders', "orders"):
        database.create_orders(table)

    failed = export.run({"tables": ["*.*"]}, state="FAILED")
    assert "would share the folder 'orders'" in failed["error"]
    run = export.run({"tables": ["*.*"]}, "--fresh", into={"directory": "out/{run_id}/{schema}"})

    runs_folder = export.out / run["run_id"]
    folders = [str(path.parent.relative_to(runs_folder)) for path in visible_files(export.out)]
    assert folders == ["%2E./%2E.%2F..%2Fup", "%2E./orders", "public/orders"]
