"""What one would write in sinkd's place: COPY through pyarrow into pyiceberg, in one commit.

Usage: script.py PSQL DATABASE_URL WAREHOUSE TABLE. With no arguments it only starts up.
"""

import subprocess
import sys
from pathlib import Path

import pyarrow.csv
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.io import pyarrow as _  # noqa: F401  # Its import belongs to the start-up.

ORDERS = pyarrow.schema(
    {
        "id": pyarrow.int64(),
        "customer_id": pyarrow.int32(),
        "status": pyarrow.string(),
        "total": pyarrow.decimal128(12, 2),
        "currency": pyarrow.string(),
        "items": pyarrow.int32(),
        "token": pyarrow.string(),
        "note": pyarrow.string(),
        "created_at": pyarrow.timestamp("us", "UTC"),
        "gift": pyarrow.bool_(),
    }
)


def load(psql: str, url: str, warehouse: str, name: str) -> None:
    Path(warehouse).mkdir()
    catalog = SqlCatalog(
        "sinkd", uri=f"sqlite:///{warehouse}/catalog.db", warehouse=f"file://{warehouse}"
    )
    catalog.create_namespace(name.partition(".")[0])
    table = catalog.create_table(name, ORDERS)
    types = pyarrow.csv.ConvertOptions(column_types=ORDERS, true_values=["t"], false_values=["f"])
    copy = [psql, "-Xq", url, "-c", "COPY orders TO STDOUT (FORMAT csv, HEADER)"]
    with subprocess.Popen(copy, stdout=subprocess.PIPE) as process:
        table.append(pyarrow.csv.open_csv(process.stdout, convert_options=types))


if __name__ == "__main__" and sys.argv[1:]:
    load(*sys.argv[1:])
