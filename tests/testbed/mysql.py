"""One MariaDB server, or the MySQL server that MYSQLD names, set up to be captured."""

import getpass
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from testbed.database import DatabaseServer, Settings
from testbed.process import HOST

MYSQLD = os.environ.get("MYSQLD") or "/usr/sbin/mariadbd"
IS_MARIADB = "mariadb" in Path(MYSQLD).name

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


class MysqlServer(DatabaseServer):
    """`root` needs no password."""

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


temporary_mysql = MysqlServer.temporary
