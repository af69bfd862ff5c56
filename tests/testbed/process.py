"""Ports and processes: what every server of the testbed needs."""

import os
import select
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

HOST = "127.0.0.1"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sinkd"
START_TIMEOUT_S = 180

_reservations: list[socket.socket] = []
# The kernel ties a child to the thread that forked it, so one lasting thread forks them all.
_launcher = ThreadPoolExecutor(max_workers=1)


def reserve_port(port: int = 0) -> int:
    """Returns a free loopback port, or the given one, which refuses connections for now.

    It stays bound here, so the kernel gives it to nobody else even while its server is down.
    Any server that sets SO_REUSEADDR can still listen on it.
    """
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind((HOST, port))
    _reservations.append(reservation)
    return int(reservation.getsockname()[1])


def spawn(command: Sequence[str | Path], **options: Any) -> subprocess.Popen[bytes]:
    """Like Popen, but the child dies with this process, however that ends."""
    tied = ["setpriv", "--pdeathsig=KILL", *command]
    return _launcher.submit(lambda: subprocess.Popen(tied, **options)).result()


def end_process(pid: int, number: signal.Signals, *, timeout: float | None = None) -> None:
    """Sends the signal, and returns once the process is gone."""
    with suppress(ProcessLookupError), open(os.pidfd_open(pid), "rb") as handle:
        os.kill(pid, number)
        if not select.select([handle], [], [], timeout)[0]:
            raise TimeoutError(f"process {pid} still runs {timeout} s after {number.name}")


def children_of(pid: int) -> list[int]:
    children = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if f"\nPPid:\t{pid}\n".encode() in status.read_bytes():
                children.append(int(status.parent.name))
    return children


class Server(ABC):
    """A server that keeps its data, log and process id in one folder."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder.resolve()
        self.log = self.folder / "server.log"
        self._pid_file = self.folder / "pid"
        self._child: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def _prepare(self) -> Sequence[str | Path]:
        """Makes the folder ready for a start, and returns the command."""

    @abstractmethod
    def _is_ready(self, output: str) -> bool:
        """Whether clients can use it; `output` is what it has logged since this start."""

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pid(self) -> int | None:
        """None unless it is alive. Its working folder tells it from a later owner of the id."""
        try:
            pid = int(self._pid_file.read_text())
            return pid if Path(f"/proc/{pid}/cwd").readlink().is_relative_to(self.folder) else None
        except (OSError, ValueError):
            return None

    def start(self, *, detached: bool = False) -> None:
        """Returns once it serves, with the data it had. Only a detached one outlives us."""
        if self.pid:
            self.thaw()
            return
        launch = subprocess.Popen if detached else spawn
        with self.log.open("ab") as log, self.log.open(errors="replace") as written:
            written.seek(0, os.SEEK_END)
            self._child = launch(
                self._prepare(),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            self._pid_file.write_text(str(self._child.pid))
            output = ""
            deadline = time.monotonic() + START_TIMEOUT_S
            while not self._is_ready(output := output + written.read()):
                if self._child.poll() is not None or time.monotonic() > deadline:
                    self.kill()
                    raise RuntimeError(f"the server did not start; {self.log}:\n{output[-4000:]}")
                time.sleep(0.05)

    def kill(self) -> None:
        """kill -9. Returns once it is gone; its data stays."""
        if pid := self.pid:
            end_process(pid, signal.SIGKILL)
        if self._child:
            self._child.wait()

    def close(self) -> None:
        """Ends it for good."""
        self.kill()

    def restart(self) -> None:
        self.kill()
        self.start()

    def freeze(self) -> None:
        """Its connections stay open, and nothing is answered until `thaw`."""
        self._signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._signal(signal.SIGCONT)

    def _signal(self, number: signal.Signals) -> None:
        if not (pid := self.pid):
            raise RuntimeError(f"the server in {self.folder} is not running")
        os.kill(pid, number)
