"""/openapi.json, against the route table and against real answers."""

import json
import re
from contextlib import closing
from urllib.parse import parse_qsl, urlsplit

import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import OpenAPIV31SpecValidator

from harness import eventually
from harness.daemon import ROOT
from harness.sink import SMALL_TOPIC

SERVICE = ROOT / "daemon/service"
PLACEHOLDER = re.compile(r"\{\w+\}")


def operations_in(description):
    return {
        (method.upper(), path): operation
        for path, methods in description["paths"].items()
        for method, operation in methods.items()
    }


def resolved(part, description):
    """With no reference left, and no object open to a field that it does not describe."""
    if isinstance(part, list):
        return [resolved(each, description) for each in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part:
        _, _, kind, name = part["$ref"].split("/")
        return resolved(description["components"][kind][name], description)
    shut = {"additionalProperties": False} if "properties" in part else {}
    return {key: resolved(value, description) for key, value in part.items()} | shut


class Client:
    """Holds each request and answer against the description."""

    def __init__(self, daemon):
        self.daemon = daemon
        description = daemon.http("GET", "/openapi.json").json()
        self.description = resolved(description, description)
        self.operations = operations_in(self.description)
        self.untried = set(self.operations)

    def call(self, method, target, body=None, *, status=200):
        operation = self._operation(method, target, status)
        if body is not None and status == 200:
            self._validate(body, operation["requestBody"]["content"]["application/json"]["schema"])
        response = self.daemon.http(method, target, body)
        assert response.status == status, response.text
        kind = response.headers.get_content_type()
        answer = response.json() if kind == "application/json" else response.text
        self._validate(answer, operation["responses"][str(status)]["content"][kind]["schema"])
        return answer

    def first_event(self, target, schema):
        operation = self._operation("GET", target, 200)
        with closing(self.daemon.connect()) as connection:
            connection.request("GET", target)
            with connection.getresponse() as response:
                assert response.headers["Content-Type"] in operation["responses"]["200"]["content"]
                event = json.loads(next(line[6:] for line in response if line.startswith(b"data:")))
        self._validate(event, self.description["components"]["schemas"][schema])

    def _operation(self, method, target, status):
        url = urlsplit(target)
        (key,) = (
            (its_method, path)
            for its_method, path in self.operations
            if its_method == method and re.fullmatch(PLACEHOLDER.sub("[^/]+", path), url.path)
        )
        described = {each["name"] for each in self.operations[key].get("parameters", [])}
        assert set(dict(parse_qsl(url.query))) <= described
        if status == 200:
            self.untried.discard(key)
        return self.operations[key]

    def _validate(self, value, schema):
        Draft202012Validator(schema).validate(value)


@pytest.fixture
def description(daemon):
    daemon.start("")
    return daemon.http("GET", "/openapi.json").json()


def test_it_is_valid_and_has_the_programs_version(daemon, description):
    OpenAPIV31SpecValidator(description).validate()
    assert description["info"]["version"] == daemon.http("GET", "/health").json()["version"]


def test_it_has_just_the_routes_of_the_table(description):
    (table,) = re.findall(r"<Route> all\{(.*?)\};", (SERVICE / "api.cpp").read_text(), re.DOTALL)
    rows = re.findall(r'\{"(\w+)", \{(.*?)\}, &Api::', table)
    assert len(rows) == table.count("&Api::")
    assert {
        (method, PLACEHOLDER.sub("*", path)) for method, path in operations_in(description)
    } == {(method, "/" + "/".join(json.loads(f"[{segments}]"))) for method, segments in rows}


def test_it_has_just_the_parameters_that_are_read(description):
    code = "".join(file.read_text() for file in SERVICE.glob("*.cpp"))
    read = re.findall(r'(?:\.parameter\(|\.flag\(|count_in\([\w.]+, )"(\w+)"', code)
    assert set(read) == {
        parameter["name"]
        for operation in operations_in(resolved(description, description)).values()
        for parameter in operation.get("parameters", [])
        if parameter["in"] == "query"
    }


def test_it_says_which_routes_need_the_token(daemon, port):
    daemon.start({"api": {"listen": port.address, "token": "a-token-of-some-length"}})
    for (method, path), operation in Client(daemon).operations.items():
        refused = port.http(method, PLACEHOLDER.sub("x", path)).status == 401
        assert refused == (operation.get("security") != []), path


@pytest.mark.usefixtures("orders")
def test_every_route_answers_as_described(daemon, sink, new_sink, table_sink):
    log = new_sink()
    log.log.write(10)
    sink.log.append("short", "x" * 5000)
    config = table_sink.config()
    config["sinks"]["app"] = sink.definition(into=SMALL_TOPIC)
    config["streams"] = {"run": log.definition(mode="cdc")}
    daemon.start(config)
    client = Client(daemon)

    use_a_sink(client)
    use_a_stream(client)
    drop_a_sink(client, config, table_sink.name)
    use_the_daemon(client)
    assert not client.untried


def use_a_sink(client):
    call = client.call
    eventually(lambda: call("GET", "/sinks/app")["blocked"], "the long line to block it")
    call("POST", "/sinks/app/wait?for=stalled")
    call("POST", "/sinks/app/wait?for=caught-up&timeout=10ms", status=504)
    call("POST", "/sinks/app/wait?for=godot", status=400)
    call("POST", "/sinks/app/skip")
    call("POST", "/sinks/app/wait?for=caught-up")
    call("POST", "/sinks/app/skip", status=409)
    call("POST", "/sinks/app/reset?from_now=true")
    call("POST", "/sinks/app/reset?table=missing", status=502)
    call("POST", "/sinks/app/restart")
    call("POST", "/sinks/app/pause")
    call("POST", "/sinks/app/restart", status=409)
    call("POST", "/sinks/app/resume")
    call("POST", "/sinks/app/release", status=409)
    for target in ("/sinks", "/stats", "/sinks/app/stats", "/sinks/app/history?limit=1000"):
        assert call("GET", target)
    call("GET", "/sinks/app/history?since=soon", status=400)
    client.first_event("/events?name=app&tail=1", "SinkTransition")


def use_a_stream(client):
    call = client.call
    assert call("GET", "/streams")
    for command in ("pause", "resume", "stop", "finish"):
        call("POST", f"/streams/run/{command}", status=409)
    call("POST", "/streams/run/start", {"fresh": "very"}, status=400)
    first = call("POST", "/streams/run/start")["run_id"]
    for command in ("wait?for=caught-up", "pause", "resume", "stop?signal=true"):
        call("POST", f"/streams/run/{command}")
    call("POST", "/streams/run/wait?for=FINISHED", status=409)
    call("POST", "/streams/run/start", {"fresh": True})
    for command in ("finish", "wait?for=ended", "reset", "release?dry_run=true"):
        call("POST", f"/streams/run/{command}")
    for part in ("", "/stats", "/history?all=true"):
        assert call("GET", f"/streams/{first}{part}")
    client.first_event("/events?name=run&tail=1", "StreamTransition")


def drop_a_sink(client, config, name):
    call = client.call
    call("POST", f"/sinks/{name}/wait?for=caught-up")
    client.daemon.configure("wrong: key")
    call("POST", "/reload", status=422)
    del config["sinks"][name]
    client.daemon.configure(config)
    assert call("POST", "/reload?no_check=true")["dropped"] == [name]
    call("POST", f"/sinks/{name}/wait?for=dropped")
    assert call("GET", "/leavings")
    call("POST", f"/sinks/{name}/release")


def use_the_daemon(client):
    call = client.call
    for path in ("health", "metrics", "clusters", "access", "logs/recent", "openapi.json", ""):
        assert call("GET", f"/{path}")
    for file in ("main.js", "style.css", "icon.svg"):
        call("GET", f"/page/{file}")
    call("PUT", "/clusters/default", {"replicas": 64})
    call("PUT", "/clusters/default", {"replicas": 65}, status=400)
    client.first_event("/logs?level=info", "LogLine")
    for method, path in client.operations:
        if PLACEHOLDER.search(path):
            call(method, PLACEHOLDER.sub("missing", path), status=404)
