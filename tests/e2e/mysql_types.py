"""A column of each of MySQL's types, with its edge values, and random ones."""

import json
import math
import struct
from base64 import b64encode
from datetime import date, datetime, timedelta
from decimal import Decimal

from testbed.mysql import IS_MARIADB

EPOCH = datetime(1970, 1, 1)


def ranged(least, most):
    return lambda random: random.choice([least, most, 0, random.randint(least, most)])


def integers():
    for name, bits in (("tiny", 8), ("small", 16), ("medium", 24), ("", 32), ("big", 64)):
        yield f"{name}int", ranged(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        yield f"{name}int unsigned", ranged(0, 2**bits - 1)


def decimal(digits, scale):
    def make(random):
        most = 10 ** random.randint(1, digits) - 1
        return Decimal(f"{ranged(-most, most)(random)}e-{scale}")

    return make


def real(code):
    def make(random):
        (bits,) = struct.unpack(code, random.randbytes(struct.calcsize(code)))
        usual = round(random.uniform(-1, 1) * 10 ** random.randint(-18, 18), random.randint(0, 20))
        return random.choice([bits, usual]) if math.isfinite(bits) else 0.0

    return make


def fraction(random, digits):
    return f".{random.randrange(10**digits):0{digits}}" if digits else ""


def moment(least, most, digits):
    def make(random):
        seconds = random.choice([least, most, random.randint(least, most)])
        return (EPOCH + timedelta(seconds=seconds)).isoformat(" ") + fraction(random, digits)

    return make


def duration(digits):
    def make(random):
        clock = (random.choice([0, random.randrange(838)]), *random.choices([0, 1, 59], k=2))
        return (
            random.choice("- ").strip() + "{}:{:02}:{:02}".format(*clock) + fraction(random, digits)
        )

    return make


def text(letters, longest):
    return lambda random: "".join(random.choices(letters, k=random.randint(0, longest)))


def binary(longest):
    return lambda random: bytes(random.choices(b"\0\1 \xff'\\", k=random.randint(0, longest)))


def document(random, depth=0):
    kind = random.randrange(8 if depth < 3 else 6)
    if kind > 5:
        items = [document(random, depth + 1) for _ in range(random.randrange(4))]
        return items if kind == 6 else {text(UNICODE, 3)(random): item for item in items}
    whole = random.choice([1, -1]) * 2 ** random.randrange(64) - random.randrange(2)
    long = "x" * random.choice([0, 200, 70_000 if depth == 1 else 1])
    simple = [random.choice([None, True, False]), whole, real("d")(random), long]
    return [*simple, text(UNICODE, 9)(random), random.randrange(9)][kind]


UNICODE = "ab \"\\'é€😀\n\t\x01"
LABELS = ["a", "B b", "é", "it's", "7"]
LISTED = "('a', 'B b', 'é', 'it''s', '7')"
YEARS_1_TO_9999 = (-62135596800, 253402300799)

RANDOM = {
    **dict(integers()),
    "bool": ranged(-128, 127),
    "int(7) zerofill": ranged(0, 99999),
    "year": lambda random: random.choice([0, 1901, 2155, random.randint(1901, 2155)]),
    **{
        f"decimal({digits},{scale})": decimal(digits, scale)
        for digits, scale in ((1, 0), (5, 5), (9, 0), (12, 2), (18, 9), (38, 10), (65, 30), (65, 0))
    },
    "float": real("f"),
    "double": real("d"),
    "double(9,3)": decimal(9, 3),
    **{f"bit({bits})": ranged(0, 2**bits - 1) for bits in (1, 7, 8, 13, 64)},
    "date": lambda random: date.fromordinal(random.randint(1, 3652059)),
    **{f"time({digits})": duration(digits) for digits in range(7)},
    **{f"datetime({digits})": moment(*YEARS_1_TO_9999, digits) for digits in range(7)},
    **{f"timestamp({digits}) NULL": moment(1, 2**31 - 1, digits) for digits in (0, 1, 3, 6)},
    "char(10)": text(UNICODE, 10),
    "char(255)": text(UNICODE, 255),
    "varchar(20)": text(UNICODE, 20),
    "varchar(300)": text(UNICODE, 300),
    **{f"{size}text": text(UNICODE, 50) for size in ("tiny", "", "medium", "long")},
    **{
        f"varchar(9) CHARACTER SET {charset}": text(letters, 9)
        for charset, letters in {
            "latin1": "aé€\x81?",
            "cp1251": "aЖя",
            "sjis": "aあ漢表",
            "gbk": "a汉字?",
            "ujis": "aあ丂",
            "ucs2": "aé€?",
            "utf16": "a😀",
            "utf16le": "a😀",
            "utf32": "a😀",
            "utf8mb3": "aé€",
        }.items()
    },
    "char(5) CHARACTER SET ucs2": text("a é", 5),
    "binary(6)": binary(6),
    "varbinary(300)": binary(300),
    **{f"{size}blob": binary(50) for size in ("tiny", "", "medium", "long")},
    **{
        f"{kind}{LISTED} CHARACTER SET {charset}": make
        for charset in ("utf8mb4", "latin1", "utf16")
        for kind, make in (
            ("enum", lambda random: random.choice(LABELS)),
            ("set", lambda random: ",".join(random.sample(LABELS, random.randrange(4)))),
        )
    },
    "json": lambda random: json.dumps(document(random)),
    "geometry": lambda random: struct.pack("<IBIdd", 0, 1, 1, random.random(), 2),
    # After the types that have no sign and no collation, to show that those are counted right.
    "smallint unsigned COMMENT 'last'": ranged(0, 65535),
    "tinytext CHARACTER SET latin2": text("ač", 4),
}

if IS_MARIADB:
    RANDOM |= {
        "uuid": lambda random: "{}-{}-{}{}-8{}-{}".format(
            *(random.randbytes(size).hex() for size in (4, 2)),
            random.choice("147"),
            *(random.randbytes(2).hex()[:3] for _ in range(2)),
            random.choice(["0" * 12, random.randbytes(6).hex()]),
        ),
        "inet4": lambda random: ".".join(map(str, random.choices([0, 7, 255], k=4))),
        "inet6": lambda random: ":".join(random.choices(["0", "0", "1", "ffff"], k=8)),
    }

NAMES = {kind: f"c{number}" for number, kind in enumerate(RANDOM)}


def create(table, key="PRIMARY KEY"):
    columns = ", ".join(f"{name} {kind}" for kind, name in NAMES.items())
    return f"CREATE TABLE {table} (id int {key}, {columns})"


def fill(schema, table, random, ids):
    """A tenth of the values are NULL."""
    insert = f"INSERT INTO {table} VALUES (%s{', %s' * len(RANDOM)})"
    with schema.connect() as session:
        for number in ids:
            values = [make(random) if random.random() > 0.1 else None for make in RANDOM.values()]
            session.rows(insert, number, *values)


def as_sent(kind, value):
    """From what PyMySQL gives for a SELECT, to Debezium's JSON."""
    micro = timedelta(microseconds=1)
    if value is None:
        return None
    if kind.startswith("bit"):
        return value == b"\1" if kind == "bit(1)" else b64encode(value[::-1]).decode()
    if kind.startswith("timestamp"):
        digits = int(kind[10])
        return value.isoformat(timespec="microseconds")[: 20 + digits].rstrip(".") + "Z"
    if isinstance(value, datetime):
        return (value - EPOCH) // (micro * (1000 if int(kind[9]) <= 3 else 1))
    conversions = {
        date: lambda: (value - EPOCH.date()).days,
        timedelta: lambda: value // micro,
        bytes: lambda: b64encode(value).decode(),
        Decimal: lambda: format(value, "f"),
        int: lambda: str(value) if kind == "bigint unsigned" else value,
    }
    return conversions.get(type(value), lambda: value)()


def selected(schema, table):
    """Each row as it should be in `after`, by its id."""
    exact = (
        f"{name}{' * 1e0' * kind.startswith(('float', 'double'))} {name}"
        for kind, name in NAMES.items()
    )
    return {
        row["id"]: {kind: as_sent(kind, row[name]) for kind, name in NAMES.items()}
        for row in schema.rows(f"SELECT id, {', '.join(exact)} FROM {table}")
    }


def received(after):
    """With a FLOAT's few digits as the number that they stand for."""
    row = {kind: after[name] for kind, name in NAMES.items()}
    if row["float"] is not None:
        (row["float"],) = struct.unpack("f", struct.pack("f", row["float"]))
    return row
