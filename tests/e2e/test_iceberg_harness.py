"""The Iceberg tests prove nothing unless their readers and relays see what they claim to see."""

from datetime import UTC, date, datetime
from decimal import Decimal

import botocore.exceptions
import botocore.session
import pyarrow
import pytest
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.exceptions import UnauthorizedError

from harness.iceberg import Where, in_every_lake, in_lakes, local_path
from testbed.s3 import BUCKET, REGION

ROWS = [
    {
        "id": n,
        "word": f"é{n}",
        "price": Decimal(f"-{n}.50"),
        "weight": n / 3,
        "day": date(1969, 12, 20 + n),
        "moment": datetime(2026, 1, n, tzinfo=UTC),
        "bytes": bytes([n, 255]),
        "days": [date(2026, 1, n), None],
    }
    for n in (1, 2, 3)
]


@pytest.fixture
def table(lake):
    """Written by pyiceberg, with a partition for each row."""
    rows = pyarrow.Table.from_pylist(ROWS)
    table = lake.table("written")
    created = table.create(rows.schema)
    created.update_spec().add_identity("word").commit()
    created.append(rows)
    return table


@in_every_lake
def test_both_readers_read_what_pyiceberg_wrote_and_java_compacted(table):
    table.java("compact")
    table.java("expire")

    assert table.operations() == ["replace"]
    assert table.rows() == ROWS
    for column in ("id", "word", "price", "weight", "day", "moment", "bytes"):
        assert table.column("id", Where(column, "eq", ROWS[1][column])) == [2]
    table.assert_sound()


def test_a_missing_file_is_noticed(table):
    local_path(table.data_files()[0].file_path).unlink()

    with pytest.raises(AssertionError, match="missing"):
        table.assert_sound()


def test_false_bounds_and_partitions_are_noticed(table):
    first, *others = (local_path(file.file_path) for file in table.data_files())
    first.write_bytes(
        next(p for p in others if p.stat().st_size == first.stat().st_size).read_bytes()
    )

    with pytest.raises(AssertionError, match=r"id has values beyond its bound.*its word is"):
        table.assert_sound()


@in_lakes("rest")
def test_pyiceberg_logs_in_at_the_relay_and_follows_its_prefix(table, catalog_relay):
    catalog_relay.prefix = "main"
    catalog_relay.demand_oauth2("reader", "secret", "catalog", lifetime=60)
    login = {"credential": "reader:secret", "oauth2-server-uri": catalog_relay.token_url}

    assert RestCatalog("relayed", uri=catalog_relay.url, **login).load_table(table.name)
    with pytest.raises(UnauthorizedError):
        RestCatalog("relayed", uri=catalog_relay.url)


def test_the_s3_relay_admits_only_right_signatures_by_fresh_keys(s3_relay):
    def write_and_list(keys):
        client = botocore.session.Session().create_client(
            "s3",
            REGION,
            endpoint_url=s3_relay.url,
            aws_access_key_id=keys.access_key_id,
            aws_secret_access_key=keys.secret_access_key,
            aws_session_token=keys.session_token,
        )
        client.put_object(Bucket=BUCKET, Key="a b/c=é", Body=b"content")
        return client.list_objects_v2(Bucket=BUCKET, Prefix="a b/")["KeyCount"]

    assert write_and_list(s3_relay.issue_keys()) == 1
    with pytest.raises(botocore.exceptions.ClientError, match="SignatureDoesNotMatch"):
        write_and_list(s3_relay.issue_keys()._replace(secret_access_key="wrong"))
    with pytest.raises(botocore.exceptions.ClientError, match="ExpiredToken"):
        write_and_list(s3_relay.issue_keys(seconds=0))
