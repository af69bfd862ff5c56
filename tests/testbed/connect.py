"""One Kafka Connect worker with Debezium: what sinkd is compared with."""

import http.client
import json
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import closing
from http import HTTPStatus
from pathlib import Path
from typing import Any

from testbed.kafka import QUICK_START_JVM, Settings, java_command, write_properties
from testbed.mysql import IS_MARIADB, MysqlServer
from testbed.postgres import SUPERUSER, PostgresServer
from testbed.process import HOST, START_TIMEOUT_S, Server, reserve_port

_JSON_CONVERTER = "org.apache.kafka.connect.json.JsonConverter"


class ConnectWorker(Server):
    """Writes JSON without schemas to the broker at `address`, unless a connector says otherwise."""

    def __init__(
        self,
        folder: Path,
        address: str,
        *,
        settings: Settings | None = None,
        jvm: Sequence[str] = QUICK_START_JVM,
    ) -> None:
        super().__init__(folder)
        self._port = reserve_port()
        self._java = java_command(["debezium"], self.folder, jvm)
        group = f"connect_{uuid.uuid4().hex[:8]}"
        self._settings: dict[str, str | int | None] = {
            "bootstrap.servers": address,
            "listeners": f"http://{HOST}:{self._port}",
            "group.id": group,
            "plugin.discovery": "service_load",
            "offset.flush.interval.ms": 200,
            "offset.storage.partitions": 1,
            "status.storage.partitions": 1,
        }
        for store in ("config", "offset", "status"):
            self._settings[f"{store}.storage.topic"] = f"{group}_{store}"
            self._settings[f"{store}.storage.replication.factor"] = 1
        for part in ("key", "value"):
            self._settings[f"{part}.converter"] = _JSON_CONVERTER
            self._settings[f"{part}.converter.schemas.enable"] = "false"
        self._settings |= settings or {}

    def capture(
        self, name: str, server: PostgresServer, database: str, settings: Mapping[str, object]
    ) -> None:
        """Starts a Debezium connector. `name` is also its slot, publication and topic prefix."""
        config = {
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "database.hostname": HOST,
            "database.port": server.port,
            "database.user": SUPERUSER,
            "database.dbname": database,
            "plugin.name": "pgoutput",
            "slot.name": name,
            "publication.name": name,
            "topic.prefix": name,
            **settings,
        }
        self.request("PUT", f"/connectors/{name}/config", config)

    def follow(
        self, name: str, server: MysqlServer, database: str, settings: Mapping[str, object]
    ) -> None:
        """Starts Debezium's connector for that kind of server. `name` is also its topic prefix."""
        kind = "mariadb.MariaDb" if IS_MARIADB else "mysql.MySql"
        config = {
            "connector.class": f"io.debezium.connector.{kind}Connector",
            "database.hostname": HOST,
            "database.port": server.port,
            "database.user": "root",
            "database.password": "",
            "database.server.id": 5400,
            "database.include.list": database,
            "topic.prefix": name,
            "include.schema.changes": False,
            "schema.history.internal.kafka.topic": f"{name}_history",
            "schema.history.internal.kafka.bootstrap.servers": self._settings["bootstrap.servers"],
            **settings,
        }
        self.request("PUT", f"/connectors/{name}/config", config)

    def tail(self, name: str, file: Path, settings: Mapping[str, object]) -> None:
        """Starts Kafka's own connector for a file. `name` is also its topic."""
        config = {"connector.class": "FileStreamSource", "file": str(file), "topic": name}
        self.request("PUT", f"/connectors/{name}/config", {**config, **settings})

    def remove(self, name: str) -> None:
        """Its slot and publication stay. It lets go of the slot a moment later."""
        self.request("DELETE", f"/connectors/{name}")

    def request(self, method: str, path: str, body: object = None) -> Any:
        """A call of Connect's REST API, which answers 409 while the worker rebalances."""
        deadline = time.monotonic() + START_TIMEOUT_S
        status, text = self._send(method, path, body)
        while status == HTTPStatus.CONFLICT and time.monotonic() < deadline:
            time.sleep(0.1)
            status, text = self._send(method, path, body)
        if status >= HTTPStatus.BAD_REQUEST:
            raise RuntimeError(f"Connect answered {method} {path} with {status}: {text}")
        return json.loads(text or "null")

    def _send(self, method: str, path: str, body: object) -> tuple[int, str]:
        payload = None if body is None else json.dumps(body)
        with closing(http.client.HTTPConnection(HOST, self._port)) as connection:
            connection.request(method, path, payload, {"Content-Type": "application/json"})
            response = connection.getresponse()
            return response.status, response.read().decode()

    def _prepare(self) -> list[str]:
        write_properties(self.folder / "worker.properties", self._settings)
        return [*self._java, "org.apache.kafka.connect.cli.ConnectDistributed", "worker.properties"]

    def _is_ready(self, output: str) -> bool:
        return "Kafka Connect started" in output and "Finished starting connectors" in output
