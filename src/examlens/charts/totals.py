"""The histogram of totals, with fitted curves."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from examlens.arrays import Floats
from examlens.charts.chart import BAR, BLUE, DASHES, GREEN, ORANGE, PURPLE, VERMILION, Chart
from examlens.formatting import count, points

if TYPE_CHECKING:
    from examlens.scores.distributions import Distribution

LINES = {
    "logit-normal": (BLUE, DASHES[0]),
    "normal": (VERMILION, DASHES[1]),
    "beta": (GREEN, DASHES[2]),
    "truncated-normal": (PURPLE, DASHES[3]),
    "mixture": (ORANGE, DASHES[4]),
}
"""Each family's colour and dashes, the same in every chart."""

_ROUND_WIDTHS = np.array([1, 2, 3, 4, 5, 10])


def bin_edges(totals: Floats) -> Floats:
    """Edges such that every bar spans equally many possible totals, so none is tall by accident."""
    distinct = np.unique(totals)
    low, span = distinct[0], distinct[-1] - distinct[0]
    wanted = span / np.clip(2.4 * math.sqrt(len(totals)) ** 0.8, 6, 40) or 1.0
    # The step that nearly all totals keep to: a few half points do not make a half-point scale.
    step = next(
        (s for s in (10, 5, 2, 1, 0.5, 0.25, 0.1) if np.mean(_on_grid(totals / s)) > 0.9), 0.01
    )
    gaps = np.diff(distinct)
    if len(gaps) > 2 and (np.abs(gaps / gaps.min() - np.round(gaps / gaps.min())) < 0.05).all():
        step = max(step, span / round(span / gaps.min()))
    steps = max(wanted / step, 1)
    widths = _ROUND_WIDTHS * 10 ** math.floor(math.log10(steps))
    width = step * widths[np.abs(np.log(widths / steps)).argmin()]
    # Counting down from the top keeps the bar that holds full marks as wide as the others.
    bars = math.floor((span + step / 2) / width) + 1
    return np.asarray(low + span + step / 2 - width * np.arange(bars, -1, -1))


def _on_grid(multiples: Floats) -> Any:
    return np.abs(multiples - multiples.round()) < 1e-6


def histogram(totals: Floats, curves: Sequence[Distribution] = (), legend: bool = True) -> Chart:
    """How many students had each total, under the counts that each fitted curve expects."""
    counts, edges = np.histogram(totals, bin_edges(totals))
    width = edges[1] - edges[0]
    low, high = curves[0].limits if curves else (min(0, totals.min()), totals.max())
    # Totals far above zero, such as scaled scores, would otherwise crowd into a corner.
    low = max(low, totals.min() - max(high - totals.min(), width))
    left, right = np.maximum(edges[:-1], low - width / 2), edges[1:]
    domain = [min(left[0], low), max(right[-1], high)]
    x = {
        "type": "quantitative",
        "title": "Total points",
        "scale": {"domain": domain, "nice": False, "zero": False},
        "axis": {"tickCount": 8, "labelFlush": False},
    }
    y = {
        "field": "students",
        "type": "quantitative",
        "title": "Students",
        "axis": {"tickCount": min(4, int(counts.max())), "tickMinStep": 1, "format": ",d"},
    }
    bars = pd.DataFrame({"from": left, "to": right, "students": counts})
    layers: list[dict[str, Any]] = [
        {
            "data": {"values": bars},
            "mark": {"type": "rect", "color": BAR, "stroke": "white", "strokeWidth": 0.6},
            "encoding": {
                "x": {"field": "from", **x},
                "x2": {"field": "to"},
                "y": y,
                "y2": {"datum": 0},
            },
        }
    ]
    if curves:
        grid = np.linspace(low, high, 161)
        heights = np.array([curve.pdf(grid) for curve in curves]) * len(totals) * width
        # A density that soars at an end would flatten the bars; its line stops short instead.
        heights[(heights > 1.3 * counts.max()) | (heights == 0)] = np.nan
        layers.append(_curves([curve.name for curve in curves], grid, heights, x, y, legend))
    described = (
        f"Histogram of the totals of {count(len(totals), 'student')}, "
        f"from {points(totals.min())} to {points(totals.max())} points"
    )
    return Chart({"layer": layers}, described)


def _curves(
    names: list[str],
    grid: Floats,
    heights: Floats,
    x: dict[str, Any],
    y: dict[str, Any],
    legend: bool,
) -> dict[str, Any]:
    rows = [
        {"family": name, "total": total, "students": height}
        for name, line in zip(names, heights.round(3).tolist(), strict=True)
        for total, height in zip(grid.round(4).tolist(), line, strict=True)
    ]
    colours, dashes = zip(*(LINES[name] for name in names), strict=True)
    key = {"title": None, "symbolType": "stroke", "symbolSize": 500, "columns": 2}
    by_family = {"field": "family", "type": "nominal", "legend": key if legend else None}
    return {
        "data": {"values": rows},
        "mark": {"type": "line", "strokeWidth": 1.6},
        "encoding": {
            "x": {"field": "total", **x},
            "y": y,
            "color": {**by_family, "scale": {"domain": names, "range": colours}},
            "strokeDash": {**by_family, "scale": {"domain": names, "range": dashes}},
        },
    }
