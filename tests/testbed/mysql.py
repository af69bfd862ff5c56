"""One MariaDB server, or the MySQL server that MYSQLD names, set up to be captured."""

import getpass
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from testbed.certificates import Authority
from testbed.process import HOST, Server, reserve_port

MYSQLD = os.environ.get("MYSQLD") or "/usr/sbin/mariadbd"
IS_MARIADB = "mariadb" in Path(MYSQLD).name

Settings = Mapping[str, str | int]

_FOR_CAPTURE: Settings = {
    "bind-address": HOST,
    "socket": "socket",
    "server-id": 1,
    "log-bin": "binlog",
    "binlog-format": "ROW",
    "binlog-row-metadata": "FULL",
    "log-slave-updates": "ON",
    "max-allowed-packet": "64M",
    "character-set-server": "utf8mb4",
    "performance-schema": "OFF",
    # Not UTC, so that a value which depends on it shows.
    "default-time-zone": "+05:30",
    # Killing the process loses no write; only a crash of the machine would.
    "innodb-flush-log-at-trx-commit": 2,
    "sync-binlog": 0,
    **({} if IS_MARIADB else {"gtid-mode": "ON", "enforce-gtid-consistency": "ON", "mysqlx": 0}),
}


class MysqlServer(Server):
    """`root` needs no password. With `tls` it presents a certificate from `authority`.

    `settings` may be changed between starts.
    """

    def __init__(
        self, folder: Path, *, settings: Settings | None = None, tls: bool = False, port: int = 0
    ) -> None:
        super().__init__(folder)
        self.settings = dict(settings or {})
        self.port = reserve_port(port)
        self.data = self.folder / "data"
        self._tls = tls

    @cached_property
    def authority(self) -> Authority:
        return Authority(self.folder / "tls")

    def wipe(self) -> None:
        """The next start is that of a new and empty server."""
        self.kill()
        shutil.rmtree(self.data)

    def _prepare(self) -> Sequence[str | Path]:
        common = ["--no-defaults", f"--user={getpass.getuser()}", f"--datadir={self.data}"]
        # A server that starts removes the temporary tables that it finds.
        common.append(f"--tmpdir={self.folder}")
        if not self.data.exists():
            self._create(common)
        (self.data / "socket.lock").unlink(missing_ok=True)
        settings = {**_FOR_CAPTURE, "port": self.port, **self.settings}
        if self._tls:
            certificate, key = self.authority.issue("mysql")
            settings |= {"ssl-cert": str(certificate), "ssl-key": str(key)}
        return [MYSQLD, *common, *(f"--{name}={value}" for name, value in settings.items())]

    def _is_ready(self, output: str) -> bool:
        return "ready for connections" in output

    def _create(self, options: Sequence[str]) -> None:
        command = [MYSQLD, *options, "--initialize-insecure"]
        if IS_MARIADB:
            plain = ["--auth-root-authentication-method=normal", "--skip-test-db", "--force"]
            command = ["mariadb-install-db", *options, *plain]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"cannot fill {self.data}:\n{done.stdout}{done.stderr}")


@contextmanager
def temporary_mysql(**options: Any) -> Iterator[MysqlServer]:
    """A running server with MysqlServer's options, in a folder that goes with it."""
    with (
        tempfile.TemporaryDirectory(prefix="sinkd-mysql-") as folder,
        MysqlServer(Path(folder), **options) as server,
    ):
        yield server
