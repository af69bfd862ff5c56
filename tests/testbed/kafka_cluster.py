"""Three Kafka nodes, each a broker and a controller, with three replicas of everything."""

import socket
import struct
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

from testbed.kafka import KafkaBroker, Settings
from testbed.relay import frames

NODE_IDS = (1, 2, 3)

_REPLICATED: Settings = {
    "default.replication.factor": 3,
    "min.insync.replicas": 2,
    "offsets.topic.replication.factor": 3,
    "transaction.state.log.replication.factor": 3,
    "transaction.state.log.min.isr": 2,
    "transaction.state.log.num.partitions": 3,
    "controller.quorum.election.timeout.ms": None,
}
_ALTER_PARTITION_REASSIGNMENTS = 45
_TIMEOUT_S = 5
_NO_TAGS = b"\0"


class KafkaCluster:
    def __init__(self, folder: Path, *, networks: int = 1) -> None:
        self.nodes = [KafkaBroker(folder / f"kafka{id}", networks=networks) for id in NODE_IDS]
        self.address = ",".join(node.address for node in self.nodes)
        by_id = dict(zip(NODE_IDS, self.nodes, strict=True))
        voters = ",".join(f"{id}@{node.address_of('CONTROLLER')}" for id, node in by_id.items())
        for id, node in by_id.items():
            node.cluster_id = self.nodes[0].cluster_id
            node.settings |= {**_REPLICATED, "node.id": id, "controller.quorum.voters": voters}

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Together, since no node is ready without a majority."""
        with ThreadPoolExecutor(len(self.nodes)) as starters:
            list(starters.map(KafkaBroker.start, self.nodes))

    def close(self) -> None:
        for node in self.nodes:
            node.close()

    def prefer(self, order: Sequence[int], partitions: Mapping[str, Sequence[int]]) -> None:
        """Asks that these partitions' replicas be in this order, for a preferred election.

        confluent-kafka has no call for it. Raises OSError if the first of them does not answer.
        """
        replicas = _array([struct.pack(">i", id) for id in order])
        topics = [
            _text(topic)
            + _array([struct.pack(">i", number) + replicas + _NO_TAGS for number in numbers])
            + _NO_TAGS
            for topic, numbers in partitions.items()
        ]
        header = struct.pack(">hhih", _ALTER_PARTITION_REASSIGNMENTS, 0, 1, 0) + _NO_TAGS
        request = header + struct.pack(">i", _TIMEOUT_S * 1000) + _array(topics) + _NO_TAGS
        host, port = self.nodes[NODE_IDS.index(order[0])].address.split(":")
        with socket.create_connection((host, int(port)), _TIMEOUT_S) as connection:
            connection.sendall(len(request).to_bytes(4) + request)
            next(frames(connection), None)


def _length(size: int) -> bytes:
    """As the protocol's compact types begin: one more, as a varint."""
    number = size + 1
    return bytes([number] if number < 0x80 else [number & 0x7F | 0x80, number >> 7])


def _array(items: Sequence[bytes]) -> bytes:
    return _length(len(items)) + b"".join(items)


def _text(text: str) -> bytes:
    return _length(len(text)) + text.encode()
