"""The configurations that users are shown."""

import re
from collections.abc import Iterator

import pytest

from harness.daemon import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TOP_LEVEL_KEYS = {"state_dir", "node", "log", "history", "api", "clusters", "connections", "sinks"}


def published_configurations() -> Iterator[object]:
    """The text of each example file, and of each whole file in the manual, as a test's parameter.

    A block that shows sinks without their connections is a fragment.
    """
    for path in sorted((ROOT / "config").rglob("*.yaml")):
        yield pytest.param(path.read_text(), id=path.name)
    for page in PAGES:
        blocks = re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
        for number, block in enumerate(blocks, 1):
            keys = set(re.findall(r"^(\w+):", block, re.MULTILINE))
            if keys & TOP_LEVEL_KEYS and ("sinks" not in keys or "connections" in keys):
                yield pytest.param(block, id=f"{page.name}-{number}")
