"""An S3 server with one bucket: SeaweedFS, or moto where scripts/setup could not install that."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import botocore.config
import botocore.exceptions
import botocore.session

from testbed.process import CACHE, HOST, Server, reserve_port

BUCKET = "lake"
REGION = "us-east-1"
ACCESS_KEY_ID = "testbed"
SECRET_ACCESS_KEY = "s3-secret-4f7a2c"

_WEED = CACHE / "seaweedfs/bin/weed"
_MOTO = CACHE / "moto/bin/moto_server"


def keep_away_from_aws() -> None:
    """Neither this process nor its children use the caller's AWS account, or a metadata service."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    os.environ["AWS_CONFIG_FILE"] = os.environ["AWS_SHARED_CREDENTIALS_FILE"] = os.devnull


def s3_properties(endpoint: str) -> dict[str, str]:
    """How Iceberg's libraries reach it. Without a region, pyiceberg would ask Amazon for one."""
    return {
        "s3.endpoint": endpoint,
        "s3.path-style-access": "true",
        "s3.access-key-id": ACCESS_KEY_ID,
        "s3.secret-access-key": SECRET_ACCESS_KEY,
        "s3.region": REGION,
        "client.region": REGION,
    }


class S3Server(Server):
    """moto checks no signature, and keeps its objects in memory. `settings` are SeaweedFS's."""

    def __init__(
        self, folder: Path, *, settings: Mapping[str, str] | None = None, port: int = 0
    ) -> None:
        super().__init__(folder)
        self.port = reserve_port(port)
        self.url = f"http://{HOST}:{self.port}"
        self._settings = settings or {}

    @cached_property
    def client(self) -> Any:
        return botocore.session.Session().create_client(
            "s3",
            REGION,
            endpoint_url=self.url,
            aws_access_key_id=ACCESS_KEY_ID,
            aws_secret_access_key=SECRET_ACCESS_KEY,
            config=botocore.config.Config(retries={"total_max_attempts": 1}),
        )

    def kill(self) -> None:
        """SeaweedFS has a socket in /tmp for each of its gRPC ports, and no option to move them."""
        command = Path(f"/proc/{self.pid}/cmdline").read_text() if self.pid else ""
        super().kill()
        for part, port in re.findall(r"-(\w+)\.port\.grpc=(\d+)", command):
            Path(f"/tmp/seaweedfs-{part}-grpc-{port}.sock").unlink(missing_ok=True)

    def _prepare(self) -> Sequence[str | Path]:
        if _WEED.exists() and os.environ.get("S3_SERVER") != "moto":
            return [_WEED, "server", *(f"-{k}={v}" for k, v in self._seaweed_options().items())]
        return [_MOTO, "--host", HOST, "--port", str(self.port)]

    def _seaweed_options(self) -> dict[str, object]:
        keys = {"accessKey": ACCESS_KEY_ID, "secretKey": SECRET_ACCESS_KEY}
        identity = {"name": "admin", "credentials": [keys], "actions": ["Admin"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        # A new master takes ten seconds to make a second volume, and holds up writes meanwhile.
        (self.folder / "master.toml").write_text("[master.volume_growth]\ncopy_1 = 1\n")
        ports = product(("master", "volume", "filer", "s3"), ("port", "port.grpc"))
        return {
            **{f"{part}.{port}": reserve_port() for part, port in ports},
            "dir": ".",
            "ip": HOST,
            "ip.bind": HOST,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 64,
            "volume.minFreeSpace": "64MiB",
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.config": "s3.json",
            "s3.localSocket": "s3.sock",
            "s3.port": self.port,
            "s3.port.iceberg": 0,
            **self._settings,
        }

    def _is_ready(self, output: str) -> bool:
        """It answers a moment before it can store anything."""
        try:
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket=BUCKET)
            self.client.put_object(Bucket=BUCKET, Key="ready", Body=b"yes")
            self.client.delete_object(Bucket=BUCKET, Key="ready")
        except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
            return False
        return True
