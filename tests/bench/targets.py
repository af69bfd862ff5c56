"""What the figures should be. Each function returns the misses, as sentences."""

import json
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bench.measure import Figures
from harness.daemon import ROOT

# Parts can be run apart, and each replaces only its own ratios.
_LATEST_RATIOS = ROOT / "build/bench/ratios.json"


class Ratio(NamedTuple):
    """How many times as fast as the peer sinkd was, in each round."""

    work: str
    peer: str
    rounds: list[float]
    target: float | None


def latest_ratios() -> list[Ratio]:
    text = _LATEST_RATIOS.read_text() if _LATEST_RATIOS.exists() else "[]"
    return [Ratio(*fields) for fields in json.loads(text)]


def ratios(
    ours: Sequence[Figures], theirs: Sequence[Figures], figure: Callable[[Figures], float]
) -> list[float]:
    return [figure(one) / figure(other) for one, other in zip(ours, theirs, strict=True)]


def beside(work: str, peer: str, rounds: list[float], target: float | None = None) -> list[str]:
    """Also keeps the ratio for the chart."""
    kept = {(ratio.work, ratio.peer): ratio for ratio in latest_ratios()}
    kept[work, peer] = Ratio(work, peer, rounds, target)
    _LATEST_RATIOS.parent.mkdir(parents=True, exist_ok=True)
    _LATEST_RATIOS.write_text(json.dumps(list(kept.values())))
    median = statistics.median(rounds)
    return [f"{work}: {median:.2f} of {peer}, under {target}"] if median < (target or 0) else []


def at_most(what: str, value: float, limit: float) -> list[str]:
    return [f"{what} is {value:,.2f}, over {limit:g}"] if value > limit else []


def memory_within(work: str, rounds: Sequence[Figures], limit_mib: float) -> list[str]:
    return at_most(f"{work}: peak MiB", max(figures.peak_mib for figures in rounds), limit_mib)


def cpu_within(
    work: str, ours: Sequence[Figures], theirs: Sequence[Figures], share: float
) -> list[str]:
    median = statistics.median(ratios(ours, theirs, lambda figures: figures.cpu_us))
    return at_most(f"{work}: the share of the peer's CPU", median, share)
