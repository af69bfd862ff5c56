"""Random writes, kills and foreign upkeep. SINKD_SEED chooses other writes and other moments."""

import os
import random
import shutil
import threading
import time
from contextlib import contextmanager

from harness import eventually
from harness.background import in_background
from harness.iceberg import in_both_catalogs
from harness.workload import SHAPES, Workload
from testbed.catalog_relay import is_commit
from testbed.iceberg import JavaError

SEED = int(os.environ.get("SINKD_SEED", "1"))
KILLS = 8

# Each change of `n` or of a key moves its row to another partition.
TABLES = {"composite": ["truncate(2, n)"], "keyless": ["b", "n"], "uuid": ["bucket(2, k)"]}
# What a client must expect when another has committed, or expired its snapshot, meanwhile.
LOST_RACES = ("CommitFailedException", "ValidationException", "NotFoundException")


@contextmanager
def another_client(tables, chance):
    """Compacts and expires in the background, in a race that it may always lose.

    It rests while the lock that it yields is held.
    """
    turn = threading.Lock()

    def maintain(ended):
        while not ended.wait(chance.uniform(0.1, 0.5)):
            action = chance.choice(["compact", "compact", "rewrite-manifests", "expire"])
            try:
                with turn:
                    chance.choice(tables).java(action)
            except JavaError as error:
                if not any(race in str(error) for race in LOST_RACES):
                    raise

    with in_background(maintain):
        yield turn


def kill_at_a_random_moment(mirror, chance):
    daemon = mirror.daemon
    eventually(lambda: daemon.stats(mirror.name)["messages_committed"], "progress before a kill")
    time.sleep(chance.uniform(0, 0.3))  # The moment of the kill.
    daemon.kill()


def kill_at_a_request(mirror, relay, chance):
    """With a commit of rows, of a merge or of an expiry on its way, or carried out."""
    marker = chance.choice([b'"add-snapshot"', b'"replace"', b'"remove-snapshots"', b""])
    lose = chance.choice([relay.lose_request, relay.lose_reply])
    daemon = mirror.daemon
    eventually(lambda: daemon.stats(mirror.name)["messages_committed"], "progress before a kill")
    lost = lose(lambda request: is_commit(request) and marker in request.body, then=daemon.kill)
    eventually(lambda: lost.caught, f"a commit with {marker}")


@in_both_catalogs
def test_the_tables_equal_their_sources_whatever_happens(request, mirror, daemon, database, lake):
    print(f"SINKD_SEED={SEED}")
    chance = random.Random(SEED)
    workloads = [
        Workload(database, name, SHAPES[name], rows=200, width=20, seed=SEED) for name in TABLES
    ]
    relay = request.getfixturevalue("catalog_relay") if "uri" in lake.connection else None

    def write(connection):
        for workload in workloads:
            workload.step(connection)

    with database.writing(write, every=0.03):
        mirror.start(
            **mirror.every_table(maintenance={"keep_snapshots": 5}),
            overrides={f"public.{name}": {"partition_by": by} for name, by in TABLES.items()},
            commit_interval="50ms",
        )
        tables = [lake.table(name) for name in TABLES]
        with another_client(tables, random.Random(SEED)) as turn:
            for kill in range(KILLS):
                if relay:
                    kill_at_a_request(mirror, relay, chance)
                else:
                    kill_at_a_random_moment(mirror, chance)
                if kill < len(tables):
                    with turn:
                        tables[kill].java("compact")
                        tables[kill].java("expire")
                if chance.random() < 0.3:
                    shutil.rmtree(daemon.state_dir / "cache", ignore_errors=True)
                daemon.start()
    mirror.catch_up()
    daemon.stop()

    mirror.assert_tables_are_equal(*TABLES)
