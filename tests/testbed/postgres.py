"""One PostgreSQL cluster, set up for logical replication."""

import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from testbed.database import DatabaseServer, Settings
from testbed.process import HOST, children_of, end_process

PROGRAMS = Path(os.environ.get("POSTGRES_BIN") or "/usr/lib/postgresql/15/bin")
SUPERUSER = "postgres"

# PostgreSQL refuses to run as root.
_ACCOUNT = "nobody" if os.geteuid() == 0 else None
_AS_ACCOUNT = (
    ("setpriv", f"--reuid={_ACCOUNT}", "--regid=nogroup", "--clear-groups", "--pdeathsig=keep")
    if _ACCOUNT
    else ()
)

_FOR_CAPTURE: Settings = {
    "listen_addresses": HOST,
    "unix_socket_directories": "",
    "shared_buffers": "128MB",
    "wal_level": "logical",
    "max_replication_slots": 32,
    "max_wal_senders": 32,
    # Killing the processes loses no write; only a crash of the machine would.
    "fsync": "off",
    # In the data folder, so that kill -9 leaves nothing in /dev/shm.
    "dynamic_shared_memory_type": "mmap",
}


class PostgresServer(DatabaseServer):
    """The superuser needs no password, and every other role logs in by SCRAM.

    With `tls` it refuses those roles without TLS. Under root, others must be able to reach
    `folder`.
    """

    def url(self, database: str = "postgres", user: str = SUPERUSER) -> str:
        return f"postgresql://{user}@{HOST}:{self.port}/{database}"

    @property
    def major_version(self) -> int:
        return int((self.data / "PG_VERSION").read_text())

    def close(self) -> None:
        """An immediate shutdown: unlike kill -9, it frees the server's shared memory."""
        if pid := self.pid:
            self.thaw()
            end_process(pid, signal.SIGQUIT)
        self.kill()

    def stop(self, *, timeout: float | None = None) -> None:
        """A fast shutdown, which waits for replication clients. Raises TimeoutError."""
        if pid := self.pid:
            end_process(pid, signal.SIGINT, timeout=timeout)
        self.kill()

    def kill(self) -> None:
        """kill -9 of all its processes. The next start recovers from the WAL."""
        if pid := self.pid:
            os.kill(pid, signal.SIGSTOP)
            for child in children_of(pid):
                end_process(child, signal.SIGKILL)
        super().kill()

    def back_up(self, to: Path) -> None:
        """Copies the data folder, slots included. The server must be down."""
        assert not self.pid, "the server is running"
        shutil.copytree(self.data, to)

    def restore(self, backup: Path | None) -> None:
        """The next start has the data of `back_up`; with None, a new and empty cluster."""
        assert not self.pid, "the server is running"
        shutil.rmtree(self.data, ignore_errors=True)
        if backup:
            shutil.copytree(backup, self.data)
            _hand_over(self.data, *self.data.rglob("*"))

    def _signal(self, number: signal.Signals) -> None:
        super()._signal(number)
        if pid := self.pid:
            for child in children_of(pid):
                with suppress(ProcessLookupError):
                    os.kill(child, number)

    def _prepare(self) -> Sequence[str | Path]:
        if not self.data.exists():
            self._create_cluster()
        # The id in it may still belong to a killed server that nobody has reaped.
        (self.data / "postmaster.pid").unlink(missing_ok=True)
        (self.data / "pg_hba.conf").write_text(
            f"host all {SUPERUSER} {HOST}/32 trust\n"
            f"{'hostssl' if self._tls else 'host'} all all {HOST}/32 scram-sha-256\n"
        )
        settings = {**_FOR_CAPTURE, "port": self.port, **self._tls_settings(), **self.settings}
        (self.data / "postgresql.conf").write_text(
            "".join(f"{name} = '{value}'\n" for name, value in settings.items())
        )
        return [*_AS_ACCOUNT, PROGRAMS / "postgres", "-D", self.data]

    def _is_ready(self, output: str) -> bool:
        return "database system is ready to accept" in output

    def _create_cluster(self) -> None:
        _hand_over(self.folder)
        options = [f"--username={SUPERUSER}", "--encoding=UTF8", "--locale=C", "--no-sync"]
        command = [*_AS_ACCOUNT, str(PROGRAMS / "initdb"), *options, str(self.data)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"initdb cannot fill {self.data}:\n{done.stderr}")

    def _tls_settings(self) -> Settings:
        if not self._tls:
            return {}
        certificate, key = self.authority.issue("postgres")
        _hand_over(key)
        return {"ssl": "on", "ssl_cert_file": str(certificate), "ssl_key_file": str(key)}


temporary_postgres = PostgresServer.temporary


def _hand_over(*paths: Path) -> None:
    if _ACCOUNT:
        for path in paths:
            shutil.chown(path, _ACCOUNT)
