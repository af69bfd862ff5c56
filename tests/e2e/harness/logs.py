"""An application that writes numbered lines, and the real logrotate."""

import base64
import os
import subprocess
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from harness.background import in_background

_WRITES_A_SECOND = 50


def _repeating(work: Callable[[], object], interval: float) -> AbstractContextManager[None]:
    def repeat(ended: threading.Event) -> None:
        while not ended.wait(interval):
            work()

    return in_background(repeat)


def _logrotate(path: Path, directives: Sequence[str]) -> None:
    with tempfile.NamedTemporaryFile("w") as rules:
        print(f'"{path}" {{', "rotate 1000", *directives, "}", sep="\n", file=rules, flush=True)
        subprocess.run(["/usr/sbin/logrotate", "-f", "-s", "/dev/null", rules.name], check=True)


class LogFile:
    """Like a real writer, it keeps its file open until a rotation. `lines` is all it wrote."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.lines: list[str] = []
        self.rotations = 0
        self._file = path.open("ab")
        self._lock = threading.RLock()

    def write(self, count: int = 1, *, width: int = 0) -> list[str]:
        """Appends numbered lines, padded to `width`, and returns them."""
        with self._lock:
            numbers = range(len(self.lines), len(self.lines) + count)
            lines = [f"{self.path.name} line {n:07} ".ljust(width - 1, ".") + "." for n in numbers]
            self.append(*lines)
            return lines

    def write_noise(self, *, mebibytes: int) -> None:
        """Appends lines that do not compress to less than that."""
        self.append(
            *(base64.b64encode(os.urandom(1 << 15)).decode() for _ in range(mebibytes * 32))
        )

    def append(self, *lines: str) -> None:
        with self._lock:
            self._file.write("".join(f"{line}\n" for line in lines).encode())
            self._file.flush()
            self.lines += lines

    def reopen(self) -> None:
        with self._lock:
            self._file.close()
            self._file = self.path.open("ab")

    def rotate(self, *directives: str) -> None:
        """Runs logrotate with these directives, `create` by default. It keeps every generation."""
        directives = directives or ("create",)
        # logrotate destroys what is written while it copies or compresses the live file. Through
        # a plain rename the writer goes on.
        compresses = "compress" in directives and "delaycompress" not in directives
        with self._lock if compresses or "copytruncate" in directives else nullcontext():
            _logrotate(self.path, directives)
            if "copytruncate" not in directives:
                self.reopen()
        self.rotations += 1

    def writing(self, rate: int = 1000, *, width: int = 0) -> AbstractContextManager[None]:
        """Writes about `rate` lines a second during a `with` block."""
        count = max(1, rate // _WRITES_A_SECOND)
        return _repeating(lambda: self.write(count, width=width), count / rate)

    def rotating(self, *directives: str, every: float = 0.5) -> AbstractContextManager[None]:
        """Rotates every so many seconds during a `with` block."""
        return _repeating(lambda: self.rotate(*directives), every)

    def close(self) -> None:
        self._file.close()
