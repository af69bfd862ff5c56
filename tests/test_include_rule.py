"""Each part of the source includes only the parts beneath it. docs/architecture.md says why."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)
OURS = ("core/", "config/", "connectors/", "daemon/", "tests/", ".")

# What a folder may include besides itself. The first entry that it starts with applies.
PARTS = {
    "core/model/": (),
    "core/lifecycle/": ("core/model/",),
    "core/store/": ("core/model/", "core/lifecycle/"),
    "core/supervisor/": ("core/",),
    "core/verify/": ("core/model/", "core/lifecycle/"),
    "config/": ("core/model/",),
    "connectors/": ("core/model/", "config/", "connectors/formats/", "connectors/sql/"),
    "daemon/": ("core/", "config/", "connectors/"),
}

# The libraries that core may use, besides the standard one and fmt.
CORE_LIBRARIES = {
    "core/model/": (),
    "core/lifecycle/": (),
    "core/verify/": (),
    "core/store/": ("sqlite3.h", "boost/json", "boost/system/"),
    "core/supervisor/": ("boost/asio", "boost/json", "boost/system/"),
}
SYSTEM = re.compile(r"[a-z_]+|fmt/.*|sys/.*|(fcntl|grp|pthread|unistd)\.h")


def may_include(source, header):
    part = next(part for part in PARTS if source.startswith(part))
    if header.startswith(OURS):
        own = "/".join(source.split("/")[:2]) + "/" if part == "connectors/" else part
        return header.startswith((own, *PARTS[part])) and ".." not in header
    if part in CORE_LIBRARIES:
        return bool(SYSTEM.fullmatch(header)) or header.startswith(CORE_LIBRARIES[part])
    return part == "daemon/" or not header.startswith("boost/asio")


def test_every_source_file_keeps_the_rule():
    includes = [
        (str(path.relative_to(ROOT)), header)
        for folder in ("core", "config", "connectors", "daemon")
        for path in (ROOT / folder).rglob("*.[ch]pp")
        for header in INCLUDE.findall(path.read_text())
    ]
    assert includes
    assert [include for include in includes if not may_include(*include)] == []


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("core/model/batch.hpp", "core/store/store.hpp"),
        ("core/lifecycle/sink.cpp", "boost/asio/post.hpp"),
        ("core/supervisor/job.cpp", "librdkafka/rdkafka.h"),
        ("config/value.cpp", "connectors/file/options.hpp"),
        ("connectors/file/source.cpp", "connectors/kafka/options.hpp"),
        ("connectors/file/source.cpp", "../kafka/options.hpp"),
        ("connectors/kafka/producer.cpp", "boost/asio/post.hpp"),
    ],
)
def test_the_rule_refuses(source, header):
    assert not may_include(source, header)
