"""Counts what each job has committed, from the daemons' metrics, through their restarts."""

import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from http.client import HTTPException

from chaos.world import Host
from harness.background import in_background

_SCRAPE_EVERY_S = 0.5
_COMMITTED = re.compile(r'^sinkd_\w+_messages_committed_total\{\w+="(\w+)"\} (\d+)', re.MULTILINE)


class Progress:
    """It misses what a daemon commits between the last look and its death."""

    def __init__(self, hosts: list[Host]) -> None:
        self._hosts = hosts
        self._lock = threading.Lock()
        self._records: Counter[str] = Counter()
        self._last_host: dict[str, Host] = {}
        self.moves: Counter[str] = Counter()

    def records(self) -> Counter[str]:
        with self._lock:
            return self._records.copy()

    @contextmanager
    def watching(self) -> Iterator[None]:
        with ExitStack() as watchers:
            for host in self._hosts:
                watchers.enter_context(in_background(partial(self._watch, host)))
            yield

    def _watch(self, host: Host, ended: threading.Event) -> None:
        before: dict[str, int] = {}
        while not ended.wait(_SCRAPE_EVERY_S):
            with suppress(OSError, HTTPException):
                text = host.daemon.http("GET", "/metrics").text
                now = {job: int(total) for job, total in _COMMITTED.findall(text)}
                for job, total in now.items():
                    earlier = before.get(job, 0)
                    self._add(job, host, total - earlier if total >= earlier else total)
                before = now

    def _add(self, job: str, host: Host, records: int) -> None:
        with self._lock:
            if records:
                self._records[job] += records
                self.moves[job] += self._last_host.get(job, host) is not host
                self._last_host[job] = host
