"""The command line behind scripts/testbed."""

import argparse
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from testbed.iceberg import USUAL_S3_PORT, RestCatalogServer
from testbed.kafka import KafkaBroker
from testbed.mysql import MysqlServer
from testbed.postgres import SUPERUSER, PostgresServer
from testbed.process import CACHE, HOST, Server, reserve_port
from testbed.s3 import S3Server


class Kind(NamedTuple):
    server: Callable[..., Server]
    usual_port: int
    usual_folder: Path
    address_before_port: str


# Under root, PostgreSQL runs as a user who cannot enter root's home.
_OPEN_TO_POSTGRES = Path("/var/lib/sinkd-testbed") if os.geteuid() == 0 else CACHE / "testbed"

KINDS = {
    "kafka": Kind(KafkaBroker, 9092, CACHE / "testbed", HOST),
    "postgres": Kind(PostgresServer, 5432, _OPEN_TO_POSTGRES, f"postgresql://{SUPERUSER}@{HOST}"),
    "mariadb": Kind(MysqlServer, 3306, CACHE / "testbed", f"mysql://root@{HOST}"),
    "iceberg": Kind(RestCatalogServer, 8181, CACHE / "testbed", f"http://{HOST}"),
    "s3": Kind(S3Server, USUAL_S3_PORT, CACHE / "testbed", f"http://{HOST}"),
}


def choose_port(wanted: int | None, usual: int) -> int:
    try:
        return reserve_port(wanted or usual)
    except OSError as error:
        if wanted:
            sys.exit(f"cannot listen on port {wanted}: {error.strerror}")
        return reserve_port()


def start(kind: Kind, folder: Path, port: int | None, settings: dict[str, str]) -> None:
    port_file = folder / "port"
    if not kind.server(folder).pid:
        earlier = int(port_file.read_text()) if port_file.exists() else None
        port = choose_port(port or earlier, kind.usual_port)
        port_file.write_text(str(port))
        kind.server(folder, port=port, settings=settings).start(detached=True)


def address(kind: Kind, folder: Path) -> str:
    return f"{kind.address_before_port}:{(folder / 'port').read_text()}"


def setting(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/testbed")
    parser.add_argument("command", choices=["start", "stop", "status", "kill", "freeze", "thaw"])
    parser.add_argument("server", choices=KINDS, nargs="?", default="kafka")
    parser.add_argument("--dir", type=Path)
    parser.add_argument("--port", type=int)
    parser.add_argument("--set", type=setting, action="append", default=[])
    options = parser.parse_intermixed_args()
    name = options.server
    kind = KINDS[name]
    folder = (options.dir or kind.usual_folder) / name
    server = kind.server(folder)

    match options.command:
        case "start":
            start(kind, folder, options.port, dict(options.set))
            print(address(kind, folder))
        case "stop":
            server.close()
            shutil.rmtree(folder)
        case _ if not server.pid:
            sys.exit(f"{name} is not running. Start it with: scripts/testbed start {name}")
        case "status":
            print(f"{name} is at {address(kind, folder)}, as process {server.pid}.")
            print(f"Log: {server.log}")
        case "kill":
            server.kill()
        case "freeze":
            server.freeze()
        case "thaw":
            server.thaw()


main()
