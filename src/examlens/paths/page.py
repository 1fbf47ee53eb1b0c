"""A class's analysis as one offline page."""

from __future__ import annotations

from examlens.paths.analysis import PathAnalysis
from examlens.paths.meanings import MEANINGS
from examlens.report.pages import render_page
from examlens.report.wording import p_cell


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
        p_value=p_cell,
        chart=analysis.chart() if "misconceptions" in tables else None,
    )
