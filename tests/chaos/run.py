"""One run: start, break, mend, catch up, compare."""

import time
from pathlib import Path

from bench.measure import print_table
from chaos.jobs import Job, Jobs
from chaos.progress import Progress
from chaos.storm import RECOVERY_S, Storm
from chaos.world import Host, World, at_once

FAULTS_A_WAVE = 50
MOST_TABLES = 6


def run(folder: Path, seed: int, faults: int, minutes: float) -> None:
    """Raises AssertionError if sinkd has broken its promise."""
    world = World(folder)
    with world.running():
        jobs = Jobs(world, seed)
        for host in world.hosts:
            host.daemon.configure(jobs.config(host))
        at_once(Host.start, world.hosts)
        try:
            _weather(world, jobs, seed, faults, time.monotonic() + minutes * 60)
            at_once(lambda job: job.host.daemon.catch_up(job.name, timeout=RECOVERY_S), jobs.all)
            at_once(lambda job: job.host.daemon.run("verify", job.name), jobs.all)
        except AssertionError as failure:
            raise AssertionError(f"{failure}\n{_statuses(world)}") from failure
        # Maintenance goes on in an idle job, and would remove files under the outside reader.
        at_once(lambda host: host.daemon.stop(), world.hosts)
        _compare(jobs.all)


def _weather(world: World, jobs: Jobs, seed: int, faults: int, deadline: float) -> None:
    names = [job.name for job in jobs.all]
    progress = Progress(world.hosts)
    with progress.watching(), jobs.writing():
        storm = Storm(world, progress, seed)
        storm.await_movement(names)
        try:
            while (left := faults - storm.landed.total()) > 0 and time.monotonic() < deadline:
                for shop in jobs.shops.values():
                    if len(shop.tables) < MOST_TABLES:
                        shop.add_table()
                storm.wave(min(left, FAULTS_A_WAVE), deadline)
                mended = time.monotonic()
                storm.await_movement(names)
                recovery = f"every job moved within {time.monotonic() - mended:.0f} s"
                print(f"{storm.landed.total():,} faults; {recovery}", flush=True)
        finally:
            _report(storm, progress, names)


def _report(storm: Storm, progress: Progress, jobs: list[str]) -> None:
    print()
    counts = [*storm.landed.most_common(), ("all faults", storm.landed.total())]
    counts.append(("with records committed since the one before", storm.faults_after_a_commit))
    print_table([[kind, f"{count:,}"] for kind, count in counts])
    print()
    columns = {
        "records committed": progress.records(),
        "gaps between faults with a commit": storm.moved_between,
        "moves to another daemon": progress.moves,
    }
    rows = ([job, *(f"{column[job]:,}" for column in columns.values())] for job in jobs)
    print_table([["", *columns], *rows])


def _statuses(world: World) -> str:
    answers = (
        host.daemon.run(*command, status=None)
        for host in world.hosts
        for command in (["status"], ["stream", "list"])
    )
    return "\n".join(answer.stdout + answer.stderr for answer in answers)


def _compare(jobs: list[Job]) -> None:
    records, differences = 0, []
    for job in jobs:
        try:
            records += job.compare()
        except AssertionError as difference:
            differences.append(f"{job.name}: {difference}")
    assert not differences, "\n".join(differences)
    print(f"\nEach of {len(jobs)} destinations equals its source: {records:,} lines and rows.")
