"""One sinkd: its folder, its process, its commands and its socket."""

import http.client
import json
import os
import re
import signal
import socket
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from harness.checks import PATIENCE_S, eventually
from testbed import spawn

__tracebackhide__ = True

ROOT = Path(__file__).resolve().parents[3]
SINKD = Path(os.environ.get("SINKD", ROOT / "build/debug/sinkd")).resolve()

_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")
_SETTINGS_OF_THE_CALLER = ("SINKD_CONFIG", "STATE_DIRECTORY", "NOTIFY_SOCKET")

Row = dict[str, Any]
Config = Mapping[str, Any] | str


class Response(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str

    def json(self) -> Any:
        return json.loads(self.text)


def hints(status: Row) -> str:
    return " ".join(status["details"]["hints"])


def error_and_hints(status: Row) -> str:
    return f"{status['error']} {hints(status)}"


def exchange(connection: http.client.HTTPConnection, *request: Any, **options: Any) -> Response:
    """Sends the request, reads the answer and hangs up."""
    with closing(connection):
        connection.request(*request, **options)
        response = connection.getresponse()
        return Response(response.status, response.headers, response.read().decode())


class Daemon:
    """Lives in `folder`, with `sinkd.yaml` and, unless that says otherwise, `state/`.

    `env` is the environment of the daemon and of its commands.
    """

    def __init__(self, folder: Path, program: Path = SINKD) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.program = program
        self.config_file = folder / "sinkd.yaml"
        self.state_dir = folder / "state"
        self.env = {k: v for k, v in os.environ.items() if k not in _SETTINGS_OF_THE_CALLER}
        self._log_file = folder / "sinkd.out"
        self._log_file.touch()
        self._process: subprocess.Popen[bytes] | None = None

    def configure(self, config: Config) -> None:
        text = config if isinstance(config, str) else yaml.safe_dump(config, sort_keys=False)
        self.config_file.write_text(text)

    # The process

    def start(self, config: Config | None = None, *, under: Sequence[str] = ()) -> None:
        """Returns once /health answers. `under` is a command that execs sinkd, such as prlimit."""
        self.launch(config, under=under)
        eventually(self.answers, "/health to answer")

    def launch(self, config: Config | None = None, *, under: Sequence[str] = ()) -> None:
        """Like `start`, without the wait."""
        assert not self._process, "the daemon is already running"
        if config is not None:
            self.configure(config)
        with self._log_file.open("ab") as log:
            command = [*under, *self.command("run")]
            self._process = spawn(
                command, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def answers(self) -> bool:
        """Whether /health answers. Raises if the process has ended."""
        if self._process and self._process.poll() is not None:
            raise RuntimeError(f"sinkd ended with {self.wait_for_exit()}:\n{self.log[-4000:]}")
        try:
            return bool(self.http("GET", "/health"))
        except OSError:
            return False

    @property
    def pid(self) -> int:
        assert self._process, "the daemon is not running"
        return self._process.pid

    @property
    def log(self) -> str:
        """Standard output and error, of all its runs."""
        return self._log_file.read_text(errors="replace")

    def signal(self, number: signal.Signals) -> None:
        os.kill(self.pid, number)

    def freeze(self) -> None:
        self.signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.signal(signal.SIGCONT)

    def stop(self) -> None:
        """SIGTERM, on which it must exit with 0."""
        self._end(signal.SIGTERM, expected_status=0)

    def kill(self) -> None:
        """kill -9. It must have been alive until then."""
        self._end(signal.SIGKILL, expected_status=-signal.SIGKILL)

    def wait_for_exit(self) -> int:
        assert self._process, "the daemon is not running"
        status = self._process.wait(PATIENCE_S)
        self._process = None
        return status

    def close(self) -> None:
        """Ends it, and fails if it had crashed or a sanitizer has spoken."""
        if self._process:
            self.kill()
        if report := _SANITIZER_REPORT.search(self.log):
            raise AssertionError(self.log[report.start() :][:8000])

    def _end(self, number: int, expected_status: int) -> None:
        os.kill(self.pid, number)
        status = self.wait_for_exit()
        assert status == expected_status, f"sinkd ended with {status}:\n{self.log[-4000:]}"

    # Commands

    def command(self, *arguments: object) -> list[str]:
        """The command line, for a test that runs it its own way."""
        return [str(self.program), "-c", str(self.config_file), *map(str, arguments)]

    def run(self, *arguments: object, status: int | None = 0) -> subprocess.CompletedProcess[str]:
        """Runs a command, which must exit with `status`; None allows any."""
        done = subprocess.run(
            self.command(*arguments),
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        outcome = f"sinkd {arguments} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
        if done.returncode < 0 or _SANITIZER_REPORT.search(done.stderr):
            raise RuntimeError(outcome)
        assert status in (None, done.returncode), outcome
        return done

    def check(self, status: int = 0) -> str:
        """All that `sinkd check` prints."""
        done = self.run("check", status=status)
        return done.stdout + done.stderr

    def rows(self, *arguments: object) -> list[Row]:
        """What a command prints with --json."""
        return list(json.loads(self.run(*arguments, "--json").stdout))

    def sql(self, query: str) -> list[Row]:
        return self.rows("sql", query)

    def status(self, name: str) -> Row:
        (row,) = self.rows("status", name)
        return row

    def stats(self, name: str) -> Row:
        (row,) = self.rows("stats", name)
        return row

    def history(self, name: str) -> list[Row]:
        return self.rows("history", name)

    def states(self, name: str) -> list[str]:
        """The statuses in a sink's history, oldest first."""
        return [row["status"] for row in self.history(name)]

    def errors(self, name: str) -> list[str]:
        """The errors in a sink's history, oldest first."""
        return [row["error"] for row in self.history(name) if row["error"]]

    def wait_for_warning(self, name: str, text: str) -> str:
        def warned() -> str:
            warnings: list[str] = self.status(name)["warnings"]
            assert any(text in warning for warning in warnings), warnings
            return next(warning for warning in warnings if text in warning)

        return eventually(warned, f"{name} to warn of {text}")

    def wait_for(self, name: str, state: str, *, error: str = "") -> Row:
        """Returns the sink's status once it is `state`, with `error` in its error."""

        def reached() -> Row:
            row: Row = self.http("GET", f"/sinks/{name}").json()
            assert row.get("status") == state and error in (row["error"] or ""), row
            return row

        return eventually(reached, f"{name} to be {state} {error}".strip())

    def catch_up(self, name: str, *, timeout: float = PATIENCE_S) -> None:
        """Returns once every whole line that exists now is committed."""
        self.run("wait", name, "--for", "caught-up", "--timeout", f"{timeout:.0f}s")

    # HTTP

    def connect(self) -> http.client.HTTPConnection:
        """A connection to the socket, for a test that streams or sends its own bytes."""
        connection = http.client.HTTPConnection("localhost")
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.settimeout(PATIENCE_S)
        try:
            connection.sock.connect(str(self.state_dir / "sinkd.sock"))
        except OSError:
            connection.close()
            raise
        return connection

    def http(self, method: str, path: str, body: object = None) -> Response:
        """A `body` of bytes goes as it is, and any other as JSON."""
        payload = body if body is None or isinstance(body, bytes) else json.dumps(body)
        return exchange(self.connect(), method, path, payload, {"Content-Type": "application/json"})
