"""A daemon's metrics, and the real promtool."""

import shutil
import subprocess
from pathlib import Path

from harness.checks import eventually
from harness.daemon import Daemon
from testbed.process import CACHE

__tracebackhide__ = True

_PROMTOOL = shutil.which("promtool") or CACHE / "promtool/promtool"


def promtool(*arguments: str | Path, text: str = "") -> None:
    """It must have no complaint."""
    done = subprocess.run(
        [_PROMTOOL, *arguments], input=text, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


def scrape(daemon: Daemon) -> dict[str, float]:
    """Each series as it is written, like `a{b="c"}`, with its value."""
    response = daemon.http("GET", "/metrics")
    assert response.status == 200, response.text
    samples = [line.split(" ") for line in response.text.splitlines() if not line.startswith("#")]
    return {series: float(value) for series, value in samples}


class JobMetrics:
    """The metrics of one job, by what follows `sinkd_sink_` or `sinkd_stream_`. Each look is a
    new scrape."""

    def __init__(self, daemon: Daemon, name: str, kind: str = "sink") -> None:
        self.daemon = daemon
        self._prefix = f"sinkd_{kind}_"
        self._label = f'{kind}="{name}"'
        self._unreleased = f'sinkd_unreleased_wal_bytes{{name="{name}"}}'

    def __getitem__(self, metric: str) -> float:
        return self.all()[metric]

    def all(self) -> dict[str, float]:
        """Without the state."""
        suffix = f"{{{self._label}}}"
        return {
            series.removeprefix(self._prefix).removesuffix(suffix): value
            for series, value in scrape(self.daemon).items()
            if series.endswith(suffix)
        }

    def state(self) -> str:
        start = f'{self._prefix}state{{{self._label},state="'
        (series,) = (s for s, value in scrape(self.daemon).items() if s.startswith(start) and value)
        return series.removeprefix(start).removesuffix('"}')

    def unreleased_wal(self) -> float | None:
        return scrape(self.daemon).get(self._unreleased)

    def wait_until_above(self, metric: str, floor: float) -> None:
        eventually(lambda: self[metric] > floor, f"{metric} to pass {floor}")
