"""A class's analysis as one offline page."""

from __future__ import annotations

import pandas as pd

from examlens.charts.chart import BLUE, INK, MUTED, Chart
from examlens.formatting import number
from examlens.paths.analysis import PathAnalysis
from examlens.paths.meanings import MEANINGS
from examlens.report.pages import render_page


def report_page(analysis: PathAnalysis) -> str:
    """The report as HTML."""
    tables = analysis.tables()
    return render_page(
        "class.html",
        "examlens.paths",
        title=analysis.test.network.title,
        analysis=analysis,
        tables=tables,
        meanings=MEANINGS,
        p_value=lambda p: "<0.001" if p < 0.001 else number(p, 3),
        chart=_base_rates(tables["misconceptions"]) if "misconceptions" in tables else None,
    )


def _base_rates(table: pd.DataFrame) -> Chart:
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
