"""Waits for any daemon's next commit, and holds it on the network."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from queue import Empty, SimpleQueue
from typing import NamedTuple

from chaos.world import Host, World
from testbed import ApiKey
from testbed.relay import api_key_of
from testbed.tcp_relay import Choice, Link, Trap

_PATIENCE_S = 5

# The requests whose outcome a daemon must never guess.
COMMITS: dict[str, Choice] = {
    "kafka": lambda request: api_key_of(request) == ApiKey.END_TXN,
    "postgres": lambda request: request.endswith(b"COMMIT\0") and b"_sinkd_progress" in request,
    "mysql": lambda request: request[5:] == b"COMMIT",
    "catalog": lambda request: b'"add-snapshot"' in request or b'"set-properties"' in request,
    "s3": lambda request: request.startswith(b"PUT "),
}


class MissedError(Exception):
    """The fault found nothing to land on."""


class Catch(NamedTuple):
    host: Host
    link: Link


@contextmanager
def commit_held(world: World, system: str, *, at_reply: bool) -> Iterator[Catch]:
    """The request waits during the block; or the server has acted on it, and the reply waits."""
    caught: SimpleQueue[Catch] = SimpleQueue()
    first = threading.Lock()
    released = threading.Event()

    def trap_for(host: Host) -> Trap:
        def hold(link: Link) -> None:
            if first.acquire(blocking=False):
                caught.put(Catch(host, link))
                released.wait()

        return Trap(COMMITS[system], **{"at_reply" if at_reply else "at_request": hold})

    with ExitStack() as cleanup:
        cleanup.callback(released.set)
        for host in world.hosts:
            for relay in host.relays[system]:
                relay.arm(trap := trap_for(host))
                cleanup.callback(relay.disarm, trap)
        try:
            catch = caught.get(timeout=_PATIENCE_S)
        except Empty:
            raise MissedError from None
        yield catch
