"""Apache Iceberg's own Java code: the reference REST catalog, and a client. See java/."""

import http.client
import json
from collections.abc import Mapping
from contextlib import closing
from http import HTTPStatus
from pathlib import Path
from typing import Any

from testbed.kafka import QUICK_START_JVM, java_command
from testbed.process import HOST, Server, reserve_port
from testbed.s3 import s3_properties

USUAL_S3_PORT = 8333

Properties = Mapping[str, str]


class _JavaServer(Server):
    def __init__(self, folder: Path, port: int = 0) -> None:
        super().__init__(folder)
        self.port = reserve_port(port)

    def _command(self, main_class: str) -> list[str]:
        jvm = [*QUICK_START_JVM, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
        java = java_command(["iceberg", "iceberg-tools"], self.folder, jvm)
        return [*java, main_class, HOST, str(self.port)]

    def _is_ready(self, output: str) -> bool:
        return "Ready\n" in output


class RestCatalogServer(_JavaServer):
    """Its warehouse is in its folder, unless `settings` have another `warehouse`.

    One at `s3://` is in an S3Server: that of `s3.endpoint`, or the one on the usual port.
    """

    def __init__(self, folder: Path, *, settings: Properties | None = None, port: int = 0) -> None:
        super().__init__(folder, port)
        self.url = f"http://{HOST}:{self.port}"
        self._settings = {
            "type": "jdbc",
            "uri": f"jdbc:sqlite:{self.folder}/catalog.db?synchronous=off",
            "jdbc.schema-version": "V1",
            "clients": "1",
            "warehouse": f"file://{self.folder}/warehouse",
            **s3_properties(f"http://{HOST}:{USUAL_S3_PORT}"),
            **(settings or {}),
        }

    def _prepare(self) -> list[str]:
        return [*self._command("RestCatalog"), *map("=".join, self._settings.items())]


class JavaError(Exception):
    """Its text is the stack trace."""


class JavaClient(_JavaServer):
    """Reads tables, and changes them as another engine would. Client.java lists the actions."""

    def perform(self, action: str, catalog: Properties, table: str, **arguments: object) -> Any:
        request = {"action": action, "catalog": catalog, "table": table, **arguments}
        with closing(http.client.HTTPConnection(HOST, self.port)) as connection:
            connection.request("POST", "/", json.dumps(request).encode())
            response = connection.getresponse()
            result = json.load(response)
        if response.status != HTTPStatus.OK:
            raise JavaError(result)
        return result

    def _prepare(self) -> list[str]:
        return self._command("Client")
