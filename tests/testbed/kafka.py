"""One Apache Kafka node. It is its own controller, unless it is part of a KafkaCluster."""

import subprocess
import uuid
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from testbed.certificates import Authority
from testbed.process import CACHE, HOST, Server, reserve_port
from testbed.relay import Relay

# Broker settings by name. None leaves one at Kafka's default.
Settings = Mapping[str, str | int | None]

# ACLs bind every client that logs in. Those of the plain listener may do anything.
AUTHORIZER: Settings = {
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": "User:ANONYMOUS",
}

# Kafka's default of three replicas, with which one broker can never begin a transaction.
STOCK_TRANSACTION_LOG: Settings = {
    "transaction.state.log.replication.factor": None,
    "transaction.state.log.min.isr": None,
}

# After kill -9, a node coordinates transactions while it waits for its old session to run out, but
# cannot write their markers. One that times out in that wait counts as aborted, yet stays open in
# its partitions, and the producer's next commit takes its records along. These make that likely.
LOSES_ABORT_MARKERS: Settings = {
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
    "broker.session.timeout.ms": None,
    "broker.heartbeat.interval.ms": None,
}

_ONE_QUICK_NODE: Settings = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAIN",
    "log.dirs": "data",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    # Longer than the broker's session, as it is by default: see LOSES_ABORT_MARKERS.
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 4000,
    "group.initial.rebalance.delay.ms": 0,
    "log.cleaner.dedupe.buffer.size": 8 << 20,
    # A killed broker cannot register again until its session has run out.
    "broker.session.timeout.ms": 3000,
    "broker.heartbeat.interval.ms": 250,
    "controller.quorum.election.timeout.ms": 200,
}

QUICK_START_JVM = ("-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
FULL_SPEED_JVM = ("-Xms1g", "-Xmx1g", "-XX:+UseParallelGC")

_SECURITY = "org.apache.kafka.common.security"
_SCRAM_MECHANISMS = ("SCRAM-SHA-256", "SCRAM-SHA-512")


def java_command(jars: Sequence[str], folder: Path, jvm: Sequence[str]) -> list[str]:
    """For a server that lives in `folder`, with the jars in these folders of the cache."""
    # A killed JVM leaves its temporary files behind, so they go where its data is.
    temporary = ["-XX:-UsePerfData", f"-Djava.io.tmpdir={folder}"]
    timestamps = [
        "-Dorg.slf4j.simpleLogger.showDateTime=true",
        "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
    ]
    class_path = ":".join(f"{CACHE}/{name}/*" for name in jars)
    return ["java", *jvm, *temporary, *timestamps, "-cp", class_path]


def write_properties(path: Path, settings: Settings) -> None:
    path.write_text(
        "".join(f"{name}={value}\n" for name, value in settings.items() if value is not None)
    )


class KafkaBroker(Server):
    """Clients reach it at `address`, or through faults at `relay.address`.

    `relays` has one for each of so many `networks`, and `relay` is the first.
    `listeners` adds one listener for each security protocol named, at `address_of(protocol)`.
    SSL and SASL_SSL present a certificate from `authority`. SASL takes `users` (name to
    password) by PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512.
    """

    def __init__(
        self,
        folder: Path,
        *,
        settings: Settings | None = None,
        listeners: Sequence[str] = (),
        users: Mapping[str, str] | None = None,
        port: int = 0,
        networks: int = 1,
        jvm: Sequence[str] = QUICK_START_JVM,
    ) -> None:
        super().__init__(folder)
        relayed = [f"RELAYED{number}" for number in range(networks)]
        self._protocols = dict.fromkeys(("PLAIN", *relayed, "CONTROLLER"), "PLAINTEXT")
        self._protocols |= {protocol: protocol for protocol in map(str.upper, listeners)}
        self._ports = {
            name: reserve_port(port if name == "PLAIN" else 0) for name in self._protocols
        }
        self.settings = dict(settings or {})
        self.cluster_id = f"{uuid.uuid4().hex[:21]}A"  # 16 bytes in base64
        self._users = users or {}
        self._java = java_command(["kafka"], self.folder, jvm)
        self.address = self.address_of("PLAIN")
        self._relays = {name: Relay(self._ports[name]) for name in relayed}
        self.relays = list(self._relays.values())
        self.relay = self.relays[0]
        for relay in self.relays:
            relay.restore()

    def address_of(self, listener: str) -> str:
        return f"{HOST}:{self._ports[listener.upper()]}"

    @cached_property
    def authority(self) -> Authority:
        return Authority(self.folder / "tls")

    def _prepare(self) -> list[str]:
        settings = {
            **_ONE_QUICK_NODE,
            **self._listener_settings(),
            **self._tls_settings(),
            **self._sasl_settings(),
            **self.settings,
        }
        write_properties(self.folder / "server.properties", settings)
        if not (self.folder / "data/meta.properties").exists():
            self._format()
        return [*self._java, "kafka.Kafka", "server.properties"]

    def _is_ready(self, output: str) -> bool:
        return "Kafka Server started" in output

    def _format(self) -> None:
        command = [*self._java, "kafka.tools.StorageTool", "format", "--config=server.properties"]
        command.append(f"--cluster-id={self.cluster_id}")
        command += [
            f'--add-scram={mechanism}=[name="{name}",password="{password}"]'
            for name, password in self._users.items()
            for mechanism in _SCRAM_MECHANISMS
        ]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"Kafka cannot format {self.folder}:\n{done.stdout}{done.stderr}")

    def _listener_settings(self) -> Settings:
        bound = {name: self.address_of(name) for name in self._ports}
        advertised = bound | {name: relay.address for name, relay in self._relays.items()}
        return {
            "listeners": ",".join(f"{name}://{at}" for name, at in bound.items()),
            "advertised.listeners": ",".join(f"{name}://{at}" for name, at in advertised.items()),
            "listener.security.protocol.map": ",".join(map(":".join, self._protocols.items())),
            "controller.quorum.voters": f"1@{bound['CONTROLLER']}",
        }

    def _tls_settings(self) -> Settings:
        if not any(name.endswith("SSL") for name in self._protocols):
            return {}
        identity = self.authority.issue("broker")
        keystore = self.folder / "keystore.pem"
        keystore.write_text(identity.key.read_text() + identity.certificate.read_text())
        return {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": str(keystore),
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": str(self.authority.certificate),
        }

    def _sasl_settings(self) -> Settings:
        passwords = " ".join(f'user_{name}="{word}"' for name, word in self._users.items())
        logins = dict.fromkeys(_SCRAM_MECHANISMS, f"{_SECURITY}.scram.ScramLoginModule required;")
        logins["PLAIN"] = f"{_SECURITY}.plain.PlainLoginModule required {passwords};"
        return {"sasl.enabled.mechanisms": ",".join(logins)} | {
            f"listener.name.{listener}.{mechanism}.sasl.jaas.config".lower(): login
            for listener in self._protocols
            if listener.startswith("SASL")
            for mechanism, login in logins.items()
        }
