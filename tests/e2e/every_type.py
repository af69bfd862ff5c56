"""A column of each type that Debezium knows, with its edge values."""

SET_UP = """
CREATE EXTENSION citext; CREATE EXTENSION hstore; CREATE EXTENSION ltree;
CREATE TYPE mood AS ENUM ('sad', 'so so'); CREATE DOMAIN price AS numeric(5,2)
"""

MANY_PAIRS = ", ".join(f"key{n}=>{n}" for n in range(30))

VALUES = {
    "bool": ["t", "f"],
    "int2": ["-32768", "32767"],
    "int4": ["-2147483648", "0"],
    "int8": ["9223372036854775807", "-9223372036854775808"],
    "oid": ["4294967295"],
    "float4": ["1.1", "NaN", "Infinity", "-Infinity", "1e20", "-0", "1e-5", "3.4028235e38"],
    "float8": ["0.30000000000000004", "NaN", "-Infinity", "1e300", "5e-324", "100", "1e7"],
    "text": ["", 'é "😀" \\ \t\n\r\b\f\x1f\x7f', "\\N", "NULL"],
    "varchar(9)": ["short"],
    "char(5)": ["ab"],
    '"char"': ["a"],
    "citext": ["Ab"],
    "inet": ["10.0.0.1", "::1/64"],
    "cidr": ["10.0.0.0/8"],
    "macaddr": ["08:00:2b:01:02:03"],
    "macaddr8": ["08:00:2b:01:02:03:04:05"],
    "int4range": ["[1,5)", "empty"],
    "numrange": ["[1.5,2]"],
    "daterange": ["[2026-01-01,)"],
    "tstzrange": ["[2026-01-01 00:00+02,)"],
    "numeric(12,2)": ["12.34", "-0.01", "0", "-1.28", "1.28", "9999999999.99"],
    "numeric(40,0)": ["128", "-" + "9" * 40, str(2**64), str(-(2**63))],
    "numeric(3,5)": ["0.00123"],
    "numeric": ["1.500", "100", "0.000", "0.00000001", "-" + "123456789" * 9 + ".5"],
    "money": ["12.34", "-1234567.89"],
    "price": ["1.5"],
    "date": ["2026-01-02", "1969-12-31", "0044-03-15 BC", "12345-01-01", "infinity", "-infinity"],
    "time(0)": ["01:02:03"],
    "time(3)": ["01:02:03.4", "24:00:00"],
    "time": ["01:02:03.456789", "00:00", "24:00:00"],
    "timetz": ["01:02:03.45+02", "01:02+00", "24:00+00", "23:00-05:30"],
    "timestamp(0)": ["2026-01-02 03:04:05"],
    "timestamp(3)": ["1969-12-31 23:59:59.9", "infinity", "-infinity"],
    "timestamp": [
        *("1969-12-31 23:59:59.999999", "1500-03-01", "0044-03-15 01:00 BC", "294276-12-31"),
        *("infinity", "-infinity"),
    ],
    "timestamptz(0)": ["2026-01-01 00:00+00"],
    "timestamptz(3)": ["2026-01-01 00:00+00", "2026-01-01 00:00:00.1+00"],
    "timestamptz": [
        *("2026-01-01 00:00:00.12+02", "2026-01-01 00:00+00", "0044-03-15 01:00+00 BC"),
        *("12345-01-01 00:00+00", "infinity", "-infinity"),
    ],
    "interval": ["1 year -2 mons 3 days 04:05:06.789", "0", "-0.000001 sec", "178000000 years"],
    "bytea": ["\\x00ff", "", "abc"],
    "bit(1)": ["1", "0"],
    "bit(10)": ["1000000001", "0000000001", "0000000000"],
    "varbit": ["101", "", "0000000000101"],
    "varbit(20)": ["101"],
    "json": ['{"a":  1}', "null"],
    "jsonb": ['{"b":1,"a":["é"]}'],
    "hstore": ['b=>1, a=>NULL, "c\\"😀"=>"é\n", zz=>1, aaa=>2', "", MANY_PAIRS],
    "uuid": ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"],
    "xml": ["<a/>"],
    "ltree": ["a.b"],
    "tsvector": ["cat:3 fat:2 'a b':1A"],
    "mood": ["sad", "so so"],
    "point": ["(1.5,-2)"],
    "bool[]": ["{t,NULL}"],
    "int2[]": ["{1}"],
    "int4[]": ["{1,NULL}", "{}", "[0:1]={1,2}"],
    "int8[]": ["{1}"],
    "float4[]": ["{1.1,NaN}"],
    "float8[]": ["{1.1}"],
    "text[]": ['{"a b",NULL,"NULL","q\\"\\\\","","{,}"}'],
    "inet[]": ["{10.0.0.1}"],
    "numeric(5,2)[]": ["{1.5,NULL}"],
    "numeric[]": ["{1.50,-2}"],
    "date[]": ["{2026-01-02}"],
    "time[]": ["{01:02:03.456789}"],
    "time(2)[]": ["{01:02:03.45}"],
    "timetz[]": ["{01:02:03.45+02}"],
    "timestamp[]": ['{"2026-01-02 03:04:05.678901"}'],
    "timestamp(2)[]": ['{"2026-01-02 03:04:05.67"}'],
    "timestamptz[]": ['{"2026-01-02 03:04:05.67+00"}'],
    "bytea[]": ['{"\\\\x00"}'],
    "uuid[]": ["{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}"],
    "jsonb[]": ['{"{}"}'],
    "hstore[]": ['{"a=>1"}'],
    "ltree[]": ["{a.b}"],
    "mood[]": ['{sad,"so so"}'],
}

ROWS = max(map(len, VALUES.values())) + 1


def create(table: str, constraint: str = "") -> str:
    """Each column is named for its type."""
    columns = ", ".join(f'"{kind.strip(chr(34))}" {kind} {constraint}' for kind in VALUES)
    return f"CREATE TABLE {table} (id int PRIMARY KEY, {columns})"


def fill(table: str, first_id: int, rows: int = ROWS) -> str:
    """A column is NULL once its values have run out."""
    return ";".join(
        f"INSERT INTO {table} VALUES ({first_id + row}, "
        + ", ".join(f"$${each[row]}$$" if row < len(each) else "NULL" for each in VALUES.values())
        + ")"
        for row in range(rows)
    )
