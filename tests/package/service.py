"""The installed sinkd.service."""

import json
from collections.abc import Mapping
from typing import Any

import yaml

from harness import eventually
from harness.daemon import Row
from harness.files import rows_in
from harness.sink import QUICK
from package.machine import Machine
from package.unit import Unit

__tracebackhide__ = True

CONFIG = "/etc/sinkd/sinkd.yaml"
LOG = "/var/log/app/app.log"
OUT = "/var/lib/sinkd/out"


def job(files: str = LOG, directory: str = OUT, **keys: Any) -> dict[str, Any]:
    """A sink or a stream from logs into files."""
    return {"from": {"files": files}, "into": {"directory": directory}, **QUICK, **keys}


class Service(Unit):
    def __init__(self, machine: Machine) -> None:
        super().__init__(machine, "sinkd.service")

    def configure(self, config: Mapping[str, Any]) -> None:
        self.machine.write(CONFIG, yaml.safe_dump({"state_dir": "/var/lib/sinkd", **config}))

    def restart(self, config: Mapping[str, Any], *, status: int = 0) -> None:
        self.configure(config)
        self.systemctl("restart", status=status)

    def reload(self, config: Mapping[str, Any], *, status: int = 0) -> None:
        self.configure(config)
        self.systemctl("reload", status=status)

    def rows(self, command: str) -> list[Row]:
        return list(json.loads(self.machine.run(f"sinkd --json {command} 2>/dev/null")))

    def status_once(self, name: str, state: str) -> Row:
        def reached() -> Row:
            (row,) = self.rows(f"status {name}")
            assert row["status"] == state, row
            return row

        return eventually(reached, f"{name} to be {state}")

    def append(self, *lines: str, log: str = LOG, group: str = "adm") -> None:
        """To a log that only root and the group may read, as Debian's are."""
        self.machine.run(
            f"mkdir -p $(dirname {log}); printf '%s\\n' {' '.join(lines)} >>{log};"
            f"chgrp {group} {log}; chmod 640 {log}"
        )

    def catch_up(self, name: str) -> None:
        self.machine.run(f"sinkd wait {name} --for caught-up")

    def written(self, directory: str = OUT) -> list[str]:
        return [row["message"] for row in rows_in(self.machine.path(directory))]

    def delivered(self, name: str, directory: str = OUT) -> list[str]:
        self.catch_up(name)
        return self.written(f"{directory}/{name}")
