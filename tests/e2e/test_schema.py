"""config/sinkd.schema.json says what the parser takes.

The parser is asked through its mistakes: given nonsense for a key, it says what it expected there.
"""

import json
import re

import pytest
import yaml
from jsonschema import Draft7Validator

from harness.daemon import ROOT
from harness.published import published_configurations

SCHEMA = json.loads((ROOT / "config/sinkd.schema.json").read_text())
VALIDATOR = Draft7Validator(SCHEMA)
NONSENSE = "qqqqqqqqqq"

CONNECTIONS = {
    "iceberg": {"type": "iceberg", "catalog": "embedded", "warehouse": "lake"},
    "kafka": {"type": "kafka", "brokers": "127.0.0.1:1"},
    "mysql": {"type": "mysql", "url": "mysql://127.0.0.1:1/shop"},
    "postgres": {"type": "postgres", "url": "postgresql://127.0.0.1:1/shop"},
}
FILES = {"files": "app.log"}
TABLE = {"connection": "postgres", "table": "orders"}
QUERY = {"connection": "postgres", "query": "SELECT 1", "name": "one"}
TOPIC = {"connection": "kafka", "topic": "app"}
DIRECTORY = {"directory": "out"}
LISTEN = {"listen": "127.0.0.1:7470"}
TLS = {"cert": "a.pem", "key": "a.key"}
# Between them, these have each kind of source and of destination read each of its keys.
JOBS = [
    {"from": TABLE, "into": TOPIC},
    {"from": QUERY, "into": {"connection": "postgres"}},
    {"from": TABLE, "into": {"connection": "iceberg"}},
    {"from": FILES, "into": DIRECTORY},
    {"from": TABLE | {"connection": "mysql"}, "into": {"connection": "mysql"}},
    {"from": QUERY | {"connection": "mysql"}, "into": DIRECTORY},
    {"from": {"connection": "mysql", "tables": "*"}, "into": DIRECTORY},
    {"from": {"connection": "postgres", "tables": "*"}, "into": DIRECTORY},
]


def with_job(job, section="sinks", name="a"):
    mode = {"mode": "cdc"} if section == "streams" else {}
    return {"connections": CONNECTIONS, section: {name: mode | job}}


def with_value(config, path, value):
    config = place = json.loads(json.dumps(config))  # A deep copy would keep what is shared.
    for key in path[:-1]:
        place = place.setdefault(key, {})
    place[path[-1]] = value
    return config


def mistakes(daemon, config):
    daemon.configure(config)
    return daemon.run("check", "--offline", status=None).stderr


def valid_here(mistake):
    names = mistake.partition("valid here: ")[2].split(", ")
    assert "..." not in names, "the message is cut short: raise `most_listed` in config/place.cpp"
    return names


class ParserFacts:
    """Gathers pairs such as ("sinks.*.into(kafka).compression", "word lz4")."""

    def __init__(self, daemon):
        self.daemon = daemon
        self.facts = set()
        self.keys = set()

    def answer(self, config, path, value, *below):
        where = re.escape(".".join((*path, *below)))
        changed = with_value(config, path, value) if path else value
        return "\n".join(re.findall(rf":\d+: {where}: (.*)", mistakes(self.daemon, changed)))

    def explore(self, config, path=(), place=""):
        if any(at == place and not kind.startswith(("mapping", "word")) for at, kind in self.facts):
            return  # Only keys and words differ from job to job.
        present = config
        for key in path:
            present = present.get(key, {})
        if path[-1:] in (("from",), ("into",)) or path[:-1] == ("connections",):
            place += f"({present.get('type') or present.get('connection') or 'files'})"
        extended = (present if isinstance(present, dict) else {}) | {NONSENSE: "a"}
        if "unknown key" in (answer := self.answer(config, path, extended, NONSENSE)):
            self.facts.add((place, "mapping"))
            if path and "true or false" in self.answer(config, path, NONSENSE):
                self.facts.add((place, "true or false"))
            for key in valid_here(answer):
                self.keys.add(f"{place}.{key}")
                self.explore(config, (*path, key), f"{place}.{key}")
        elif "expected a mapping" in (answer := self.answer(config, path, NONSENSE)):
            self.facts.add((place, "mapping"))
            for name in present or "a":
                self.explore(config, (*path, name), f"{place}.*")
        else:
            self.facts |= {(place, kind) for kind in self.kinds(config, path, answer)}

    def kinds(self, config, path, answer):
        if "unknown value" in answer:
            return [f"word {word}" for word in valid_here(answer)]
        if kind := re.search(r"expected (?:a )?(duration|size|true or false|whole[^,]*)", answer):
            return [kind[1]]
        if "expected a single value" in self.answer(config, path, [NONSENSE, "a"]):
            return ["text"]
        if "expected a single value" in self.answer(config, path, {NONSENSE: "a"}):
            return ["list"]
        return []  # This job does not read the key.


KINDS = {
    "#/definitions/text": "text",
    "#/definitions/list": "list",
    "#/definitions/filled_list": "list",
    "#/definitions/duration": "duration",
    "#/definitions/size": "size",
    "#/definitions/boolean": "true or false",
}


def resolved(reference):
    node = SCHEMA
    for key in reference.split("/")[1:]:
        node = node[key]
    return node


def schema_nodes(node=SCHEMA, place=""):
    """Each part of the schema that applies at each place."""
    if place and "title" in node:
        place += f"({node['title']})"
    yield place, node
    if "$ref" in node and node["$ref"] not in KINDS:
        yield from schema_nodes(resolved(node["$ref"]), place)
    for alternative in node.get("anyOf", ()):
        yield from schema_nodes(alternative, place)
    for key, child in node.get("properties", {}).items():
        yield from schema_nodes(child, f"{place}.{key}")
    if entry := node.get("additionalProperties"):
        yield from schema_nodes(entry, f"{place}.*")


def schema_facts():
    for place, node in schema_nodes():
        yield from ((place, f"word {word}") for word in node.get("enum", ()))
        if node.get("$ref") in KINDS:
            yield place, KINDS[node["$ref"]]
        elif "additionalProperties" in node:
            yield place, "mapping"
        elif node.get("type") == "integer":
            yield place, f"whole number from {node['minimum']} to {node.get('maximum', 2**63 - 1)}"


def test_the_schema_has_the_parsers_keys_and_keywords_and_no_others(daemon):
    parser = ParserFacts(daemon)
    parser.explore(with_job(JOBS[0]) | with_job(JOBS[0], "streams", "b"))
    for section in ("sinks", "streams"):
        for job in JOBS[1:]:
            parser.explore(with_job(job, section), (section, "a"), f".{section}.*")

    def comparable(facts):
        """The type chooses a connection's alternative, so it belongs to none."""
        return {(re.sub(r"\(\w+\)\.type$", ".type", place), kind) for place, kind in facts}

    ours, theirs = comparable(schema_facts()), comparable(parser.facts)
    assert not theirs - ours, f"the schema lacks {sorted(theirs - ours)}"
    assert not ours - theirs, f"the parser lacks {sorted(ours - theirs)}"
    read = {re.sub(r"\(\w+\)$", "", place) for place, _ in parser.facts}
    assert parser.keys - read == {
        *(f".sinks.*.{key}" for key in ("mode", "limits", "retry_for", "autostart")),
        *(f".{section}.*.into(files).connection" for section in ("sinks", "streams")),
    }, "a key that no job in JOBS reads has not been compared"


@pytest.mark.parametrize("end", ["from", "into"])
def test_every_kind_of_source_and_destination_is_compared(daemon, end):
    unknown_type = mistakes(daemon, {"connections": {"a": {"type": NONSENSE}}})
    assert valid_here(unknown_type.strip()) == sorted(CONNECTIONS)
    for name in CONNECTIONS.keys() - {job[end].get("connection") for job in JOBS}:
        assert "cannot be a" in mistakes(daemon, with_job(JOBS[0] | {end: {"connection": name}}))


def test_each_key_is_described_and_each_default_is_valid():
    Draft7Validator.check_schema(SCHEMA)
    for place, node in schema_nodes():
        for key, child in node.get("properties", {}).items():
            assert any("description" in part for _, part in schema_nodes(child)), (place, key)
        if "default" in node:
            VALIDATOR.evolve(schema=node).validate(node["default"])


def test_a_keyword_may_be_in_any_letter_case_or_a_variable():
    keywords = [node for _, node in schema_nodes() if "enum" in node.get("anyOf", [{}])[0]]
    assert keywords
    for node in keywords:
        listed, in_any_case, variable = node["anyOf"]
        words = re.sub("[a-z]", lambda it: f"[{it[0]}{it[0].upper()}]", "|".join(listed["enum"]))
        assert in_any_case == {"type": "string", "pattern": f"^({words})$"}
        assert variable == {"$ref": "#/definitions/variable"}


@pytest.mark.parametrize(
    ("key", "good", "bad"),
    [
        ("sinks.a.stall_after", [30, 1.5, "30", "250MS", "1h 30m", ".5 s"], ["1M", "1w", -1, None]),
        ("sinks.a.from.max_line", [4096, "64kb", "1.5 MiB", "99B"], ["1K", "big", 4096.5]),
        ("sinks.a.snapshot", [False, "Yes", "OFF"], [0, "y", [True]]),
        ("sinks.a.into.partitions", [3, "010", "+3"], [0, 1.5, "many", True]),
        ("sinks.a.into.topic", ["a", 1.10, False], [None, ["a"], {}]),
        ("sinks.a.into.headers", [None, {"a": 1}], ["a", {"a": None}]),
        ("sinks.a.from.files", ["a.log", ["a.log", 1]], [[], None, [["a.log"]]]),
        ("sinks.a.from.exclude", ["a.log", [], None], [{"a": 1}]),
        ("sinks.a.from.multiline", [{"start": "^a"}], [None, {"timeout": 1}]),
        ("sinks.a.from", [TABLE], [{}, FILES | TABLE, TABLE | {"tables": "a"}]),
        ("sinks.a.into", [DIRECTORY], [{"topic": "a"}, TOPIC | DIRECTORY, TOPIC | {"table": "a"}]),
        ("sinks.a.format", ["TEXT"], ["csv", "xml"]),
        ("sinks.a.retry", [None, {}], [{"first": "1s"}]),
        ("sinks.a.mode", [], ["load"]),
        ("sinks", [None, {}], [[], {"a": None}, {"A": JOBS[0]}]),
        ("connections.kafka.type", ["Kafka"], ["postgres", "oracle"]),
        ("clusters.spare", [None, {"replicas": 0}], [{"replicas": 65}]),
        ("api", [None, {}, LISTEN, LISTEN | {"token": 1}], [{"token": "a"}, {"listen": None}]),
        ("api", [LISTEN | {"tls": TLS}], [{"tls": TLS}, LISTEN | {"tls": {"cert": "a.pem"}}]),
        ("api", [], [LISTEN | {"tls": None}, LISTEN | {"tls": {}}, LISTEN | {"token": None}]),
        ("x-anything", [None, [{"a": 1}]], []),
    ],
)
def test_the_schema_and_the_parser_agree_on_how_a_value_is_written(daemon, key, good, bad):
    for value, valid in [(value, True) for value in good] + [(value, False) for value in bad]:
        config = with_value(with_job({"from": FILES, "into": TOPIC}), key.split("."), value)
        daemon.configure(config)
        daemon.run("check", "--offline", status=0 if valid else 78)
        assert VALIDATOR.is_valid(config) == valid, value


def test_a_variable_may_stand_for_any_single_value(daemon):
    job = {
        "mode": "${MODE}",
        "from": {"files": "${LOGS}", "max_line": "${KIB:-64}KiB", "parse": "${PARSE}"},
        "into": TOPIC | {"partitions": "${file:partitions}"},
        "format": "${FORMAT}",
        "retry_for": "${PATIENCE}",
        "autostart": "${AUTOSTART}",
    }
    config = with_value(with_job(job, "streams"), ("connections", "kafka", "type"), "${T:-kafka}")
    daemon.configure(config)
    daemon.run("check", "--offline")
    VALIDATOR.validate(config)


@pytest.mark.parametrize("text", [pytest.param("", id="empty"), *published_configurations()])
def test_every_published_configuration_fits_the_schema(text):
    VALIDATOR.validate(yaml.safe_load(text))
