"""Waiting and comparing, with failures that explain themselves."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar

__tracebackhide__ = True

# Only a failing test waits this long, so it is generous enough for a loaded machine.
PATIENCE_S = 60.0

T = TypeVar("T")


def eventually(
    probe: Callable[[], T | None],
    what: str = "the condition",
    *,
    timeout: float = PATIENCE_S,
    interval: float = 0.05,
) -> T:
    """Returns the first true value of `probe`. An AssertionError from it means "not yet"."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            if value := probe():
                return value
            last = repr(value)
        except AssertionError as error:
            last = str(error)
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout:g} s for {what}; last seen: {last}")
        time.sleep(interval)


def _sample(lines: Sequence[object]) -> str:
    shown = [f"{line!r:.80}" for line in lines[:3]]
    return ", ".join(shown) + (f", ... {lines[-1]!r:.80}" if len(lines) > 3 else "")


def assert_exactly_once(received: Sequence[str | bytes], written: Sequence[str | bytes]) -> None:
    """Every line that was written arrived once, in order, and nothing else did."""
    if list(received) == list(written):
        return
    got, wanted = Counter(received), Counter(written)
    surplus = list((got - wanted).elements())
    faults = {
        "lost": list((wanted - got).elements()),
        "repeated": [line for line in surplus if line in wanted],
        "never written": [line for line in surplus if line not in wanted],
    }
    report = [f"{len(written)} lines were written and {len(received)} received"]
    report += [
        f"{len(lines)} {fault}: {_sample(lines)}" for fault, lines in faults.items() if lines
    ]
    for index, (actual, expected) in enumerate(zip(received, written, strict=False)):
        if actual != expected:
            report.append(f"first difference, at {index}: {actual!r:.200}, not {expected!r:.200}")
            break
    raise AssertionError("\n".join(report))
