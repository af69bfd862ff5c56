"""Tables in S3: uploads, where the keys come from, and a store that fails."""

import time

import pytest

from harness import eventually
from harness.iceberg import in_lakes
from harness.iceberg_sink import WATCHFUL
from testbed.s3 import BUCKET

pytestmark = in_lakes("s3")


@pytest.fixture
def keyless(lake, s3_relay):
    """The configuration has no keys, and the store admits only those that a test issues."""
    del lake.connection["s3"]["access_key_id"], lake.connection["s3"]["secret_access_key"]
    s3_relay.keys.clear()


def uploads_data(request):
    return request.method == "PUT" and request.path.endswith(".parquet")


def test_the_server_itself_accepts_the_signatures_of_small_and_large_uploads(lines, lake, s3):
    lake.connection["s3"]["endpoint"] = s3.url
    lines.start(commit_interval="1h")
    lines.log.write_noise(mebibytes=20)

    lines.assert_delivered()
    largest = max(lines.table.data_files(), key=lambda file: file.file_size_in_bytes)
    key = largest.file_path.removeprefix(f"s3://{BUCKET}/")
    assert "-" in s3.client.head_object(Bucket=BUCKET, Key=key)["ETag"], "it came in parts"


def test_an_upload_that_loses_a_part_leaves_the_table_whole(lines, s3_relay):
    lines.start(commit_interval="1h")
    lost = s3_relay.lose_request(lambda request: request.query.get("partNumber") == "2")
    lines.log.write_noise(mebibytes=20)

    lines.assert_delivered()
    assert lost.caught


@pytest.mark.parametrize("status", [None, 500, 503])
def test_an_upload_whose_answer_is_lost_repeats_nothing(lines, s3_relay, status):
    lines.start()
    lost = s3_relay.lose_reply(uploads_data, status=status)
    lines.commit()

    lines.assert_delivered()
    assert lost.caught


def test_a_store_that_is_away_stalls_until_it_is_back(mirror, database, s3_relay):
    mirror.create_orders()
    mirror.start(**WATCHFUL)
    s3_relay.away = True
    database.execute("UPDATE orders SET n = 1 WHERE id = 1")
    mirror.stall()

    s3_relay.away = False
    mirror.assert_mirrors()


def test_keys_that_are_refused_stall_until_they_are_admitted(lines, daemon, lake, s3_relay):
    admitted, s3_relay.keys = s3_relay.keys, []
    lines.launch()
    assert "SignatureDoesNotMatch" in lines.stall()

    s3_relay.keys = admitted
    lines.assert_delivered()
    assert lake.connection["s3"]["secret_access_key"] not in daemon.log


def test_keys_come_from_the_environment(lines, daemon, s3_relay, keyless):
    keys = s3_relay.issue_keys()
    daemon.env |= {
        "AWS_ACCESS_KEY_ID": keys.access_key_id,
        "AWS_SECRET_ACCESS_KEY": keys.secret_access_key,
        "AWS_SESSION_TOKEN": keys.session_token,
    }
    lines.start()

    lines.assert_delivered()


def test_a_sink_with_no_keys_stalls_until_its_profile_has_some(
    lines, daemon, folder, s3_relay, keyless
):
    credentials = folder / "credentials"
    daemon.env |= {"AWS_SHARED_CREDENTIALS_FILE": str(credentials), "AWS_PROFILE": "lake"}
    lines.launch()
    assert "credentials" in lines.stall()

    keys = s3_relay.issue_keys()
    credentials.write_text(
        "[default]\naws_access_key_id = other\naws_secret_access_key = other\n"
        f"[lake]\naws_access_key_id = {keys.access_key_id}\n"
        f"aws_secret_access_key = {keys.secret_access_key}\n"
        f"aws_session_token = {keys.session_token}\n"
    )
    lines.assert_delivered()


def test_keys_that_the_catalog_vends_are_renewed_as_they_expire(
    lines, daemon, catalog_relay, s3_relay, keyless
):
    catalog_relay.vend(lambda: s3_relay.issue_keys(seconds=3))
    lines.start()
    every_key_so_far_expires = s3_relay.keys[-1].expires_at
    with lines.log.writing(50):
        eventually(lambda: time.time() > every_key_so_far_expires)
    lines.commit()

    lines.assert_delivered()
    assert lines.errors() == []
    assert not any(keys.secret_access_key in daemon.log for keys in s3_relay.keys)
