"""Overlapping faults, in waves. After each wave, every job must move again unaided."""

import random
import threading
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime

from chaos.ambush import MissedError
from chaos.faults import KINDS
from chaos.progress import Progress
from chaos.world import World
from harness import eventually

RECOVERY_S = 180

_MEAN_GAP_S = 0.8
_BRIEF_S = (0.2, 3)
# Long enough for a session, a transaction and `stall_after` to run out.
_LONG_S = (7, 15)
_SHARE_OF_LONG = 0.2


class Storm:
    """A seed fixes the faults that are tried. Whether each lands depends on the moment too."""

    def __init__(self, world: World, progress: Progress, seed: int) -> None:
        self.landed: Counter[str] = Counter()
        # For each job, after how many faults it committed records before the next one.
        self.moved_between: Counter[str] = Counter()
        self.faults_after_a_commit = 0
        self._world = world
        self._progress = progress
        self._seeds = random.Random(seed)
        self._lock = threading.Lock()
        self._records_at_last_fault = progress.records()

    def wave(self, faults: int, deadline: float) -> None:
        """Returns once so many more have landed, and all are mended."""
        wanted = self.landed.total() + faults
        tries: list[Future[None]] = []
        missed: list[None] = []
        with ThreadPoolExecutor(max_workers=64) as workers:
            while self.landed.total() < wanted and time.monotonic() < deadline:
                for done in filter(Future.done, tries):
                    done.result()
                if len(tries) - len(missed) == faults:
                    time.sleep(0.05)
                    continue
                chance = random.Random(self._seeds.random())
                gap = chance.uniform(0, 2 * _MEAN_GAP_S)
                tries.append(workers.submit(self._try, chance, missed))
                time.sleep(gap)
        for done in tries:
            done.result()

    def await_movement(self, jobs: Iterable[str]) -> None:
        """A later fault could hide that one is stuck, by restarting it."""
        before = self._progress.records()

        def all_have_moved() -> bool:
            for host in self._world.hosts:
                host.daemon.answers()
            moved = self._progress.records() - before
            still = [job for job in jobs if job not in moved]
            assert not still, f"{', '.join(still)} committed nothing"
            return True

        eventually(all_have_moved, "every job to move", timeout=RECOVERY_S, interval=0.5)

    def _try(self, chance: random.Random, missed: list[None]) -> None:
        (kind,) = chance.choices(KINDS, [kind.weight for kind in KINDS])
        seconds = chance.uniform(*(_LONG_S if chance.random() < _SHARE_OF_LONG else _BRIEF_S))
        try:
            with kind.during(self._world, chance) as victim:
                self._count(kind.name)
                self._note(f"{kind.name}, for {seconds:.1f} s: {victim}")
                time.sleep(seconds)
            self._note(f"    mended: {kind.name}: {victim}")
        except MissedError:
            missed.append(None)

    def _count(self, kind: str) -> None:
        with self._lock:
            self.landed[kind] += 1
            records = self._progress.records()
            moved = records - self._records_at_last_fault
            self.moved_between.update(moved.keys())
            self.faults_after_a_commit += bool(moved)
            self._records_at_last_fault = records

    def _note(self, text: str) -> None:
        with (self._world.folder / "faults.log").open("a") as log:
            log.write(f"{datetime.now(UTC):%H:%M:%S.%f} {text}\n")
