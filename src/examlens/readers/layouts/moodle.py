"""What Moodle's quiz reports share, found by position because headers are translated."""

from __future__ import annotations

import re

import numpy as np

from examlens.columns import IDENTITY, Role, header_role
from examlens.exam import Note
from examlens.readers.draft import Draft, drop_rows
from examlens.readers.numbers import is_number
from examlens.readers.options import Options
from examlens.readers.people import identify
from examlens.readers.table import Header, Table

_TOTAL = re.compile(r"(?:.*\S)/([\d.,]+)", re.DOTALL)
_DATE = re.compile(
    r"(\d\d?)\.? (?:de )?([^\W\d]+)\.? (?:de )?(\d{4}),? +(\d\d?):(\d\d)(?::\d\d)? ?([ap]m)?"
)
_MONTHS = (
    "ja|ene|gen f mar|mär|maa ap|ab|av may|mai|mag|mei jun|juin|giu jul|juil|lug au|ag|ao s o n d"
)


def total_column(header: Header) -> int | None:
    """`Grade/10.00`, which follows the names, the state and three columns of times."""
    for j, cell in enumerate(header.header):
        if j >= 5 and (found := _TOTAL.fullmatch(cell)) and is_number(found[1]):
            roles = set(map(header_role, header.header[j - 4 : j]))
            return None if roles & {*IDENTITY, "section"} else j
    return None


def attempts(table: Table, options: Options, layout: str) -> tuple[Table, int, Draft]:
    """The rows of attempts, the total's column, and a draft that still lacks its questions."""
    total = total_column(table)
    assert total is not None
    notes: list[Note] = []
    footer = ~np.any([table.at(j).filled for j in range(1, total)], axis=0)
    table = drop_rows(table, footer, "an average, not a student", notes)
    places: dict[Role, int | None] = {}
    if not {"first", "last", "name"} & set(map(header_role, table.header[:2])):
        places = {"last": 0, "first": 1}
    for j in range(total - 4):
        if table.at(j).where(lambda text: "@" in text).sum() > len(table) / 2:
            places["email"] = j
    draft = Draft(
        layout,
        identify(table, options, columns=places, before=total - 4),
        [],
        np.empty((len(table), 0)),
        reported=table.number(total, strict=False),
        started=table.at(total - 3).map(lambda text: " ".join(text.split())),
        notes=notes,
    )
    moments = table.at(total - 3).map(_moment, float)
    begun, ended = (table.at(j).where(re.compile(r"\d").search) for j in (total - 3, total - 2))
    draft.sequence = None if np.isnan(moments[ended]).any() else moments
    draft.leave_out(~begun & ~ended, "no attempt")
    draft.leave_out(~ended, "attempt not finished")
    return table, total, draft


def _moment(text: str) -> float:
    """A number that rises with the date; NaN for an unknown language, where file order decides."""
    if found := _DATE.search(text.lower()):
        day, name, year, hour, minute, half = found.groups()
        hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
        for month, prefixes in enumerate(_MONTHS.split()):
            if re.match(prefixes, name):
                return (((int(year) * 12 + month) * 31 + int(day)) * 24 + hours) * 60 + int(minute)
    if re.match(r"\d{4}-\d\d-\d\d \d\d:\d\d", text):
        return float(re.sub(r"\D", "", text[:16]))
    return np.nan
