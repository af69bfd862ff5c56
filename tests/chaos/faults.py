"""The kinds of fault. Each is a block that breaks something, names it, and mends it at the end."""

import random
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import NamedTuple

from confluent_kafka import ElectionType, KafkaException

from chaos.ambush import COMMITS, MissedError, commit_held
from chaos.world import World
from testbed.kafka_cluster import NODE_IDS

Chance = random.Random
Victims = Iterator[str]

# S3 is never killed, since moto keeps its objects in memory. Java is slow to start again.
_KILLS = {"postgres": 4, "mysql": 4, "kafka1": 1, "kafka2": 1, "kafka3": 1, "catalog": 1}
_ASKING_KAFKA_S = 3


class Kind(NamedTuple):
    name: str
    weight: int
    during: Callable[[World, Chance], AbstractContextManager[str]]


KINDS: list[Kind] = []


def _kind(name: str, weight: int) -> Callable[[Callable[[World, Chance], Victims]], None]:
    return lambda fault: KINDS.append(Kind(name, weight, contextmanager(fault)))


def _any_system(chance: Chance) -> str:
    return chance.choice(["kafka", *COMMITS])


@contextmanager
def _if_free(turn: threading.Lock) -> Iterator[None]:
    if not turn.acquire(blocking=False):
        raise MissedError
    try:
        yield
    finally:
        turn.release()


@_kind("kill -9 of a daemon", 4)
def _kill_daemon(world: World, chance: Chance) -> Victims:
    host = chance.choice(world.hosts)
    with _if_free(host.process_turn):
        host.daemon.kill()
        yield host.name
        host.start()


@_kind("kill -9 of a daemon in a commit", 7)
def _kill_daemon_in_commit(world: World, chance: Chance) -> Victims:
    system = _any_system(chance)
    with ExitStack() as turn:
        with commit_held(world, system, at_reply=chance.random() < 0.5) as (host, _):
            turn.enter_context(_if_free(host.process_turn))
            host.daemon.kill()
        yield f"{host.name}, to {system}"
        host.start()


@_kind("clean stop of a daemon", 3)
def _stop_daemon(world: World, chance: Chance) -> Victims:
    host = chance.choice(world.hosts)
    with _if_free(host.process_turn):
        host.daemon.stop()
        yield host.name
        host.start()


@_kind("freeze of a daemon", 4)
def _freeze_daemon(world: World, chance: Chance) -> Victims:
    host = chance.choice(world.hosts)
    with _if_free(host.process_turn):
        host.daemon.freeze()
        yield host.name
        host.daemon.thaw()


@_kind("freeze of a daemon in a commit", 5)
def _freeze_daemon_in_commit(world: World, chance: Chance) -> Victims:
    """The commit goes on when the daemon does, by when its job may have a successor."""
    system = _any_system(chance)
    with (
        commit_held(world, system, at_reply=chance.random() < 0.3) as (host, _),
        _if_free(host.process_turn),
    ):
        host.daemon.freeze()
        yield f"{host.name}, to {system}"
        host.daemon.thaw()


@_kind("full disk", 7)
def _fill_disk(world: World, chance: Chance) -> Victims:
    """Its state folder, the exports and the embedded lake. With some room, writes end half-way."""
    host, room = chance.choice(world.hosts), chance.choice([0, 0, 300, 3000])
    with _if_free(host.process_turn), host.files_limited_to(room):
        yield f"{host.name}, past {room} bytes"


@_kind("kill -9 of a server", 6)
def _kill_server(world: World, chance: Chance) -> Victims:
    (name,) = chance.choices(list(_KILLS), list(_KILLS.values()))
    server, turn = world.victims[name]
    with _if_free(turn):
        server.kill()
        yield name
        server.start()


@_kind("freeze of a server", 8)
def _freeze_server(world: World, chance: Chance) -> Victims:
    name = chance.choice(list(world.victims))
    server, turn = world.victims[name]
    with _if_free(turn):
        server.freeze()
        yield name
        server.thaw()


@_kind("partition", 10)
def _partition(world: World, chance: Chance) -> Victims:
    host, system = chance.choice(world.hosts), chance.choice(["all", "all", "kafka", *COMMITS])
    relays = host.all_relays() if system == "all" else host.relays[system]
    with _if_free(host.network_turn):
        for relay in relays:
            relay.silence()
        yield f"{host.name}, from {system}"
        for relay in relays:
            relay.restore()


@_kind("refused connections", 7)
def _refuse(world: World, chance: Chance) -> Victims:
    host, system = chance.choice(world.hosts), _any_system(chance)
    relay = chance.choice(host.relays[system])
    with _if_free(host.network_turn):
        relay.refuse()
        yield f"{host.name}, by {system}"
        relay.restore()


@_kind("lost reply to a commit", 14)
def _lose_reply(world: World, chance: Chance) -> Victims:
    system = _any_system(chance)
    with commit_held(world, system, at_reply=True) as (host, link):
        link.cut()
    yield f"{host.name}, from {system}"


@_kind("delayed reply to a commit", 8)
def _delay_reply(world: World, chance: Chance) -> Victims:
    system = _any_system(chance)
    with commit_held(world, system, at_reply=True) as (host, _):
        yield f"{host.name}, from {system}"


@_kind("commit that arrives late", 8)
def _deliver_late(world: World, chance: Chance) -> Victims:
    """The daemon sees its connection break and tries again, while the commit is still to come."""
    system = _any_system(chance)
    with commit_held(world, system, at_reply=False) as (host, link):
        link.cut_client()
        yield f"{host.name}, to {system}"


@_kind("change of Kafka's leaders", 9)
def _change_leaders(world: World, chance: Chance) -> Victims:
    """Kafka's own topics are among them, so coordinators move too."""
    order, admin = chance.sample(NODE_IDS, len(NODE_IDS)), world.kafka.admin
    try:
        topics = admin.list_topics(timeout=_ASKING_KAFKA_S).topics
        chosen = {name: list(topics[name].partitions) for name in topics if chance.random() < 0.7}
        world.cluster.prefer(order, chosen)
        election = admin.elect_leaders(ElectionType.PREFERRED)
        moved = sum(error is None for error in election.result(_ASKING_KAFKA_S).values())
    except (OSError, KafkaException):
        moved = 0
    if not moved:
        raise MissedError
    yield f"{moved} partitions"
