"""Microsoft Forms: a quiz's workbook, with an answer, points and feedback for each question."""

from __future__ import annotations

import numpy as np

from examlens.errors import InputError
from examlens.readers.draft import Draft
from examlens.readers.options import Options
from examlens.readers.people import asked_identity, identify
from examlens.readers.table import Header, Table

LAYOUT = "Microsoft Forms quiz"

_EMAIL, _NAME, _TOTAL = 3, 4, 5


def recognises(header: Header) -> bool:
    return bool(_points_columns(header))


def read(table: Table, options: Options) -> Draft:
    places = _points_columns(table)
    asked = [j for j in places if table.at(j).filled.any()]
    unscored = [j - 1 for j in places if j not in asked]
    if not asked:
        raise InputError(f"{table.name} has no points. Give the questions points and export again.")
    answers = np.column_stack([table.at(j - 1).map(lambda x: x.removesuffix(";")) for j in asked])
    # The column called ID numbers the responses, not the students.
    who = asked_identity(table, unscored)
    lead = table.labels[: places[0] - 1]
    for role, label, usual in (("email", "email", _EMAIL), ("name", "name", _NAME)):
        j = lead.index(label) if label in lead else usual if len(lead) > _TOTAL else None
        if table.at(j).where(lambda text: text and not text.lower().startswith("an")).any():
            who["email" if role == "email" else "name"] = j
    total = table.find("total points") or (_TOTAL if len(lead) > _TOTAL else None)
    draft = Draft(
        LAYOUT,
        identify(table, options, columns=who, before=0),
        [table.header[j - 1] for j in asked],
        table.numbers(asked),
        blanks=table.empty(asked) & (answers == ""),
        answers=answers,
        reported=table.number(total, strict=False),
        sequence=table.number(table.find("id"), strict=False),
    )
    draft.note_columns((table.header[j] for j in unscored), "worth no points")
    return draft


def _points_columns(header: Header) -> list[int]:
    """`Points - <question>` follows its question. The word is translated; long titles are cut."""
    cells = [" ".join(cell.casefold().split()) for cell in (*header.header, "")]
    for j in range(1, len(cells) - 1):
        word, _, title = cells[j].partition(" - ")
        if title and title == cells[j - 1] and (word == "points" or cells[j + 1].endswith(title)):
            return [k for k in range(1, len(cells)) if cells[k].startswith(f"{word} - ")]
    return []
