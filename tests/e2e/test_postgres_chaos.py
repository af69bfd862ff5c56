"""Random writes while everything is killed. SINKD_SEED chooses other writes and another order."""

import os
import random

from harness import eventually, operations
from harness.workload import SHAPES, Workload
from testbed import ApiKey

SEED = int(os.environ.get("SINKD_SEED", "1"))
ROWS_A_TABLE = 7000
VICTIMS = ["sinkd", "sinkd", "sinkd", "postgres", "postgres", "kafka"]


def test_the_topic_replays_to_the_tables_whatever_is_killed(
    broker, relay, postgres, daemon, database, table_sink
):
    print(f"SINKD_SEED={SEED}")
    chance = random.Random(SEED)
    workloads = [
        Workload(database, f"{name}_rows", SHAPES[name], rows=ROWS_A_TABLE, full=full, seed=SEED)
        for name, full in {"composite": True, "keyless": True, "uuid": False}.items()
    ]
    victims = {"sinkd": daemon, "postgres": postgres, "kafka": broker}

    def write(connection):
        for workload in workloads:
            workload.step(connection)

    def kill_each_after(records):
        """Each dies with a commit, or a part of one, unanswered."""
        for name in chance.sample(VICTIMS, len(VICTIMS)):
            enough = table_sink.written() + chance.randint(1, records)
            request = chance.choice([ApiKey.PRODUCE, ApiKey.END_TXN])
            held = relay.silence_after(request, when=lambda n=enough: table_sink.written() > n)
            eventually(held.is_set, f"progress before {name} is killed")
            victims[name].kill()
            relay.restore()
            victims[name].start()

    config = table_sink.config(
        source={"tables": ["public.*"]},
        connection={"brokers": [relay.address]},
        commit_interval="1ms",
    )
    with database.writing(write, every=0.05):
        daemon.start(config)
        kill_each_after(records=1500)
        assert daemon.status(table_sink.name)["hydrated"] == 0, "the copy met too few kills"
        daemon.run("wait", table_sink.name, "--for", "hydrated")
        kill_each_after(records=50)

    events = table_sink.assert_mirrors(daemon, *(workload.table for workload in workloads))
    assert set(operations(events)) == set("rcud")
