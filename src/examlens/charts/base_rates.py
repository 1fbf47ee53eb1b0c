"""How common each misconception is."""

from __future__ import annotations

import pandas as pd

from examlens.charts.chart import BLUE, INK, MUTED, Chart


def base_rates(table: pd.DataFrame) -> Chart:
    """A dot and an interval for each row of `Diagnosis.misconceptions`."""
    x = {
        "type": "quantitative",
        "title": "Share of the class, with 95% interval",
        "scale": {"domain": [0, 1]},
        "axis": {"format": ".0%", "grid": True, "tickCount": 5},
    }
    y = {"field": "misconception", "sort": None, "title": None, "axis": {"labelColor": INK}}
    interval = {"x": {"field": "base_rate_low", **x}, "x2": {"field": "base_rate_high"}}
    spec = {
        "data": {"values": table.sort_values("base_rate", ascending=False)},
        "height": {"step": 22},
        "layer": [
            {"mark": {"type": "rule", "color": MUTED}, "encoding": {"y": y, **interval}},
            {
                "mark": {"type": "circle", "size": 70, "opacity": 1, "color": BLUE},
                "encoding": {"y": y, "x": {"field": "base_rate", **x}},
            },
        ],
    }
    return Chart(spec, "The share of the class that holds each misconception")
