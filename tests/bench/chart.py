"""Draws the latest ratios: a bar for each, from the peer's speed, on a logarithmic scale."""

import math
import statistics
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

from bench.targets import Ratio

TICKS = (0.25, 0.5, 1, 2, 4, 8, 16)
WIDTH, ROW, TOP = 860, 24, 56
PEER_X, SCALE_X, SCALE_WIDTH = 250, 400, 390

_STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.paper { fill: #fff } .grid { stroke: #d1d9e0 } .mark { stroke: #1f2328 }
.ahead { fill: #4493f8 } .behind { fill: #e3a008 } .target { stroke: #cf222e; stroke-width: 3 }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .paper { fill: #0d1117 } .grid { stroke: #3d444d }
  .mark { stroke: #f0f6fc } .target { stroke: #ff7b72 }
}
"""
_LEGEND = "sinkd's speed over the peer's: the median, the least to the most, and in red the target"


def _x(ratio: float) -> int:
    share = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(SCALE_X + min(max(share, 0), 1) * SCALE_WIDTH)


def _text(x: int, y: int, text: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y + 4}" text-anchor="{anchor}">{escape(text)}</text>'


def _line(kind: str, start: tuple[int, int], end: tuple[int, int]) -> str:
    return f'<path class="{kind}" d="M{start[0]} {start[1]}L{end[0]} {end[1]}"/>'


def _row(ratio: Ratio, y: int) -> Iterator[str]:
    median = statistics.median(ratio.rounds)
    left, right = sorted((_x(1), _x(median)))
    kind = "ahead" if median >= 1 else "behind"
    yield _text(PEER_X, y, ratio.peer)
    yield f'<rect class="{kind}" x="{left}" y="{y - 7}" width="{right - left}" height="14"/>'
    yield _line("mark", (_x(min(ratio.rounds)), y), (_x(max(ratio.rounds)), y))
    if ratio.target:
        yield _line("target", (_x(ratio.target), y - 10), (_x(ratio.target), y + 10))
    yield _text(WIDTH - 12, y, f"{median:.2f}", "end")


def draw(ratios: Sequence[Ratio], path: Path) -> None:
    assert ratios, "there is nothing to draw: run a benchmark first"
    height = TOP + ROW * len(ratios)
    parts = [f'<rect class="paper" width="{WIDTH}" height="{height}"/>', _text(12, 14, _LEGEND)]
    for tick in TICKS:
        parts.append(_text(_x(tick), TOP - 20, f"{tick:g}", "middle"))
        parts.append(
            _line("mark" if tick == 1 else "grid", (_x(tick), TOP - 10), (_x(tick), height))
        )
    works = [ratio.work for ratio in ratios]
    labelled = set()
    for number, ratio in enumerate(sorted(ratios, key=lambda it: works.index(it.work))):
        y = TOP + number * ROW + 6
        parts += [] if ratio.work in labelled else [_text(12, y, ratio.work)]
        parts += _row(ratio, y)
        labelled.add(ratio.work)
    size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">'
    lines = [head, f"<title>{_LEGEND}</title>", f"<style>{_STYLE}</style>", *parts, "</svg>\n"]
    path.write_text("\n".join(lines))
