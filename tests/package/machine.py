"""A fresh Debian 12, booted by systemd-nspawn."""

import json
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from harness.daemon import Row
from testbed.process import CACHE, Server, children_of, end_process

__tracebackhide__ = True

_ENVIRONMENT = {
    "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
    "LANG": "C.UTF-8",
    "HOME": "/root",
    "DEBIAN_FRONTEND": "noninteractive",
}


class Machine(Server):
    """It shares the host's network, for apt and the tests' servers, and none of its files."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._root = self.folder / "root"
        self._init = 0

    def path(self, inside: str) -> Path:
        """Where the host finds a file. Not for /run and /tmp, which the machine mounts."""
        return self._root / inside.lstrip("/")

    def write(self, inside: str, text: str) -> None:
        self.path(inside).parent.mkdir(parents=True, exist_ok=True)
        self.path(inside).write_text(text)

    def run(self, script: str, *, status: int | None = 0) -> str:
        """As root. Returns both outputs. It must exit with `status`; None allows any."""
        done = subprocess.run(
            ["nsenter", f"--target={self._init}", "--all", "sh", "-ec", script],
            env=_ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert status in (None, done.returncode), f"{script}: {done.returncode}\n{done.stdout}"
        return done.stdout

    def journal(self, arguments: str) -> list[Row]:
        output = self.run(f"journalctl --sync; journalctl --all --output=json {arguments}")
        return [json.loads(line) for line in output.splitlines()]

    def kill(self) -> None:
        """Shuts it down in order, since it would outlive a systemd-nspawn that is killed."""
        if pid := self.pid:
            end_process(pid, signal.SIGTERM)
        super().kill()

    def _prepare(self) -> Sequence[str | Path]:
        if not self._root.exists():
            subprocess.run(["cp", "--archive", CACHE / "debian/root", self._root], check=True)
            self.write("/etc/hosts", Path("/etc/hosts").read_text())
        # The host need not run systemd itself.
        options = ["--register=no", "--keep-unit", "--link-journal=no", "--console=pipe"]
        boot = ["systemd-nspawn", "--boot", f"--directory={self._root}", *options]
        return ["setpriv", "--pdeathsig=TERM", *boot]

    def _is_ready(self, output: str) -> bool:
        # Until it has become systemd, the child may still be in the host's namespaces.
        children = children_of(pid) if (pid := self.pid) else []
        self._init = next((child for child in children if _name_of(child) == "systemd"), 0)
        if not self._init:
            return False
        state = self.run("systemctl is-system-running --wait", status=None)
        return state.strip() in ("running", "degraded")


def _name_of(pid: int) -> str:
    with suppress(OSError):
        return Path(f"/proc/{pid}/comm").read_text().strip()
    return ""
