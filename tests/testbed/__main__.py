"""The command line behind scripts/testbed."""

import argparse
import shutil
import sys
from pathlib import Path

from testbed.kafka import KafkaBroker
from testbed.process import CACHE, HOST, reserve_port

USUAL_PORT = 9092


def choose_port(wanted: int | None) -> int:
    try:
        return reserve_port(wanted or USUAL_PORT)
    except OSError as error:
        if wanted:
            sys.exit(f"cannot listen on port {wanted}: {error.strerror}")
        return reserve_port()


def start(folder: Path, port: int | None, settings: dict[str, str]) -> None:
    port_file = folder / "port"
    if not KafkaBroker(folder).pid:
        port = choose_port(port or (int(port_file.read_text()) if port_file.exists() else None))
        port_file.write_text(str(port))
        KafkaBroker(folder, port=port, settings=settings).start(detached=True)


def address(folder: Path) -> str:
    return f"{HOST}:{(folder / 'port').read_text()}"


def setting(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/testbed")
    parser.add_argument("command", choices=["start", "stop", "status", "kill", "freeze", "thaw"])
    parser.add_argument("--dir", type=Path, default=CACHE / "testbed")
    parser.add_argument("--port", type=int)
    parser.add_argument("--set", type=setting, action="append", default=[])
    options = parser.parse_args()
    folder = options.dir / "kafka"
    broker = KafkaBroker(folder)

    match options.command:
        case "start":
            start(folder, options.port, dict(options.set))
            print(address(folder))
        case "stop":
            broker.kill()
            shutil.rmtree(folder)
        case _ if not broker.pid:
            sys.exit("Kafka is not running. Start it with: scripts/testbed start")
        case "status":
            print(f"Kafka is at {address(folder)}, as process {broker.pid}. Log: {broker.log}")
        case "kill":
            broker.kill()
        case "freeze":
            broker.freeze()
        case "thaw":
            broker.thaw()


main()
