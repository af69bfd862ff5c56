"""Many file sinks in one daemon: idle, all busy at once, and each with a trickle."""

import shutil
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from bench import targets
from bench.measure import cpu_seconds, peak_mib, print_table, resident_mib
from bench.workload import default_config, write_access_log
from harness import Daemon, Kafka, eventually

LIMIT_MIB = 400
IDLE_LIMIT_PERCENT = 10
BURST_LINES = 10_000
SETTLING_S = 10
TIMEOUT_S = 600


class Fleet:
    def __init__(self, daemon: Daemon, kafka: Kafka, sinks: int) -> None:
        self._daemon = daemon
        self._kafka = kafka
        self._logs = {f"app{n}": daemon.folder / f"app{n}" / "app.log" for n in range(sinks)}
        self._lines_each = 0

    def start(self) -> None:
        configs = []
        for name, log in self._logs.items():
            log.parent.mkdir()
            configs.append(default_config(log, self._kafka.address, name))
        sinks = {name: sink for config in configs for name, sink in config["sinks"].items()}
        self._daemon.start(configs[0] | {"sinks": sinks})
        self.deliver(10)

    def append(self, lines: int) -> None:
        text = self._daemon.folder / "text"
        write_access_log(text, lines)
        for log in self._logs.values():
            with text.open("rb") as source, log.open("ab") as target:
                shutil.copyfileobj(source, target)
        self._lines_each += lines

    def deliver(self, lines: int) -> None:
        """The daemon finds them all at once."""
        self._daemon.freeze()
        self.append(lines)
        self._daemon.thaw()
        eventually(self._all_are_committed, "every sink", timeout=TIMEOUT_S, interval=0.5)

    def trickle(self, seconds: int) -> None:
        for _ in range(seconds):
            self.append(10)
            time.sleep(1)

    def assert_delivered(self) -> None:
        eventually(self._all_are_committed, "every sink", timeout=TIMEOUT_S, interval=0.5)
        for name in self._logs:
            lines = sum(1 for _ in self._kafka.messages(name))
            assert lines == self._lines_each, f"{name} has {lines:,} of {self._lines_each:,} lines"

    def _all_are_committed(self) -> bool:
        """By the API, whose counters would restart if a sink had stalled."""
        counts = [row["messages_committed"] for row in self._daemon.rows("stats")]
        assert set(counts) == {self._lines_each}, f"from {min(counts)} to {max(counts)} lines"
        return True


def measure(folder: Path, kafka: Kafka, sinks: int, idle_seconds: int) -> list[str]:
    with closing(Daemon(folder / "sinks")) as daemon:
        fleet = Fleet(daemon, kafka, sinks)
        table = [["", "seconds", "% of a core", "MiB after", "peak MiB", "threads", "descriptors"]]

        def phase(name: str, work: Callable[[], None]) -> float:
            began, cpu_before = time.monotonic(), cpu_seconds(daemon.pid)
            work()
            seconds = time.monotonic() - began
            percent = (cpu_seconds(daemon.pid) - cpu_before) / seconds * 100
            figures = seconds, percent, resident_mib(daemon.pid), peak_mib(daemon.pid)
            held = (len(list(Path(f"/proc/{daemon.pid}/{it}").iterdir())) for it in ("task", "fd"))
            table.append([name, *(f"{it:.1f}" for it in figures), *map(str, held)])
            return percent

        def rest(name: str) -> float:
            time.sleep(SETTLING_S)
            return phase(name, lambda: time.sleep(idle_seconds))

        fleet.start()
        idle = rest("idle")
        phase(f"{BURST_LINES:,} lines for each at once", lambda: fleet.deliver(BURST_LINES))
        phase("10 lines a second for each", lambda: fleet.trickle(idle_seconds))
        idle = max(idle, rest("idle again"))
        peak = peak_mib(daemon.pid)
        print(f"\n{sinks} file sinks in one daemon:\n")
        print_table(table)
        fleet.assert_delivered()
    return [
        *targets.at_most(f"{sinks} sinks: peak MiB", peak, LIMIT_MIB),
        *targets.at_most(f"{sinks} idle sinks: % of a core", idle, IDLE_LIMIT_PERCENT),
    ]
