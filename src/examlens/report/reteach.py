"""The report's section on what to reteach: a diagnosis, from a map or from what was discovered."""

from __future__ import annotations

from base64 import b64encode
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from examlens.charts.chart import Chart
from examlens.charts.network import network
from examlens.formatting import percent
from examlens.misconceptions.diagnosis import Diagnosis, diagnose
from examlens.misconceptions.discovery import Discovery

if TYPE_CHECKING:
    from examlens.report.analysis import Analysis

_MOST_DRAWN_LINKS = 150


def diagnosis_for(exam: Any, links: Any, found: Discovery | None) -> Diagnosis | None:
    """Diagnose with the instructor's map or, failing that, with the suggestions."""
    if links is None:
        if found is None or found.links.empty:
            return None
        links = found.links
    diagnosis = diagnose(exam, links)
    diagnosis.tables()  # These are lazy; a failure must come here, not while the page is filled.
    return diagnosis


def misconception_tables(analysis: Analysis) -> dict[str, pd.DataFrame]:
    """The section's tables, for JSON and workbooks."""
    if analysis.diagnosis is None:
        return {}
    table = analysis.diagnosis.misconceptions
    if analysis.discovery is not None:
        # Errors that were picked for going together are bound to pass a test of going together.
        table = table.drop(columns=["supported", "p_value"])
        table = table.join(analysis.discovery.suggestions["evidence"])
    return {
        "misconceptions": table,
        "misconception_links": analysis.diagnosis.links,
        "misconception_holders": analysis.diagnosis.evidence,
    }


@dataclass(frozen=True)
class Reteach:
    """What the section shows. Misconceptions come in order of the points they cost."""

    ranking: pd.DataFrame
    errors: dict[Any, pd.DataFrame]
    students: dict[Any, pd.DataFrame]
    drawing: Chart | None
    download: str | None
    """The suggested map, as a data URL."""

    @staticmethod
    def chance(probability: float) -> str:
        """No diagnosis is certain, even where rounding makes its probability 1."""
        return percent(min(probability, 0.999))


def section(analysis: Analysis) -> Reteach | None:
    diagnosis, found = analysis.diagnosis, analysis.discovery
    if diagnosis is None:
        return None
    ranking = diagnosis.misconceptions.sort_values("points_lost", ascending=False, kind="stable")
    links = diagnosis.links.set_index("misconception").loc[ranking.index].reset_index()
    links["answer"] = _in_words(links, diagnosis)
    clearest = links.loc[(links["rate_with"] - links["rate_without"]).argsort(kind="stable")]
    typical = clearest.groupby("misconception").last()
    ranking["typical"] = "“" + typical["answer"] + "” (" + typical["question"] + ")"

    holders = diagnosis.evidence.sort_values("probability", ascending=False, kind="stable")
    holders = holders.join(analysis.exam.roster.filter(["name", "section"]))
    holders["shown"] = holders["errors_made"].astype(str) + " of " + holders["out_of"].astype(str)
    return Reteach(
        ranking,
        dict(iter(links.groupby("misconception"))),
        dict(iter(holders.groupby("misconception"))),
        network(links) if len(links) <= _MOST_DRAWN_LINKS else None,
        None if found is None else _data_url(found.links_csv()),
    )


def _in_words(links: pd.DataFrame, diagnosis: Diagnosis) -> list[str]:
    """Each link's error. A step that earns points would read as praise, unless marked as missed."""
    variables = diagnosis.network.layout.variables
    omitted = {(v.question, error) for v in variables if v.omitted for error in v.errors}
    return [
        f"Missed: {answer}" if (question, answer) in omitted else answer or "lost points"
        for question, answer in zip(links["question"], links["answer"], strict=True)
    ]


def _data_url(csv: str) -> str:
    # Excel reads a CSV as UTF-8 only if it starts with a byte order mark.
    return f"data:text/csv;base64,{b64encode(csv.encode('utf-8-sig')).decode()}"
