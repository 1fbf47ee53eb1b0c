"""A class's ticks, from a filled response sheet or from the export of an imported quiz."""

from __future__ import annotations

import html
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from examlens.errors import InputError
from examlens.exam import Exam, Note
from examlens.formatting import count, listing
from examlens.paths import published
from examlens.paths.instrument import TICKED, UNTICKED, PathTest, Problem
from examlens.paths.topology import spelling
from examlens.readers import Source, read, read_table
from examlens.readers.source import load

CRITERION = "criterion"
_TICKS = ("yes", "y", "x", "1", "1.0", "true", "t", "✓", "✔", "☑", "☒", "√", "×", "ticked")
_NOT_TICKS = ("no", "n", "0", "0.0", "false", "f", "☐", "unticked")
_CHOICES = {
    **{letter: letter for letter in published.CRITERION_CHOICES},
    **{spelling(path): letter for letter, path in published.CRITERION_CHOICES.items()},
}


@dataclass(frozen=True, eq=False)
class Responses:
    test: PathTest
    ticks: pd.DataFrame
    """Students x every offered path: 1 ticked, 0 not ticked, NaN not recorded."""
    choices: pd.Series
    """The letter that each student chose on the criterion question, or ""."""
    notes: tuple[Note, ...] = ()

    def sheet(self) -> pd.DataFrame:
        """The response sheet, filled in with yes and no."""
        words = np.select([self.ticks == 1, self.ticks == 0], [TICKED, UNTICKED], "")
        sheet = pd.DataFrame(words, self.ticks.index, list(self.ticks.columns), dtype=object)
        return sheet.assign(**{CRITERION: self.choices})

    def exam(self, *problems: Problem) -> Exam:
        """Problems as an exam with a point for each path, for the students who took any."""
        valid = pd.Series({name: v for problem in problems for name, v in problem.key.items()})
        ticks = self.ticks[valid.index].dropna(how="all")
        return Exam((ticks == valid).astype(float).mask(ticks.isna()), 1)


def read_responses(source: Any, test: PathTest) -> Responses:
    """Read a response sheet or a quiz export; a DataFrame is taken for a sheet."""
    names = list(test.key["question"])
    if isinstance(source, pd.DataFrame):
        source = Source("The table", source.to_csv(index=any(source.index.names)).encode())
    source = load(source)
    table = read_table(source, [*names, CRITERION])
    place = table.attrs["name"]
    offered = [problem for problem in test.problems if set(problem.key) & set(table.columns)]
    if not offered:
        return _from_quiz(source, test, place)
    present = [name for problem in offered for name in problem.key]
    if absent := [name for name in present if name not in table]:
        raise InputError(
            f"{place} has no column for {listing(absent)}. Restore it, or if this is the sheet of "
            "another test, name that test's folder with --test."
        )
    # The general reader finds who is who. This key accepts any mark; they are interpreted below.
    key = dict.fromkeys(present, "|".join(_TICKS + _NOT_TICKS))
    if CRITERION in table:
        key[CRITERION] = published.CRITERION_KEY
    exam = read(source, key=key)
    assert exam.answers is not None
    marks = exam.answers.set_axis([n for n in table.columns if n in key], axis=1)
    marks = marks.fillna("").map(spelling)
    notes = [note for note in exam.notes if note.kind != "answers"]
    ticks = pd.concat([_ticks(marks[list(p.key)], place, notes) for p in offered], axis=1)
    choices = marks.get(CRITERION, pd.Series("", marks.index))
    return Responses(test, ticks.reindex(columns=names), _letters(choices, place), tuple(notes))


def _ticks(marks: pd.DataFrame, place: str, notes: list[Note]) -> pd.DataFrame:
    """One problem's marks as 1 and 0; all NaN for a student who left it empty."""
    ticked, unticked, empty = marks.isin(_TICKS), marks.isin(_NOT_TICKS), marks == ""
    for row, column in np.argwhere(~(ticked | unticked | empty))[:1]:
        raise InputError(
            f"{place}, student {marks.index[row]}, column {marks.columns[column]}: "
            f"{marks.iat[row, column]!r} is not a mark. Write x, 1 or yes for a ticked path, and "
            "0, no or nothing for the others."
        )
    crosses = marks.isin(["x", "×"])
    for student in marks.index[crosses.any(axis=1) & (ticked & ~crosses).any(axis=1)][:1]:
        raise InputError(
            f"{place}, student {student}: x stands beside other ticks, so it could mean ticked or "
            "not ticked. Use yes and no, or x and empty cells."
        )
    # Where the unticked paths are written out, a stray empty cell is a gap in the record.
    gaps = empty.mul(unticked.sum(axis=1) > empty.sum(axis=1), axis=0)
    if gaps.any(axis=None):
        text = f"{count(int(gaps.to_numpy().sum()), 'empty cell')} among yes and no marks"
        students = tuple(marks.index[gaps.any(axis=1)])
        notes.append(Note("blanks", f"{text} counted as not recorded.", students))
    return ticked.astype(float).mask(gaps).mask(empty.all(axis=1), axis=0)


def _letters(choices: pd.Series, place: str) -> pd.Series:
    letters = choices.str.strip("().").map({"": "", **_CHOICES})
    for student in letters.index[letters.isna()][:1]:
        raise InputError(
            f"{place}, student {student}, column {CRITERION}: {choices[student]!r} is not a "
            "choice. Write a, b or c, or leave the cell empty."
        )
    return letters


def _from_quiz(source: Source, test: PathTest, place: str) -> Responses:
    """Answers name their paths, so neither the order of the questions nor their text matters."""
    remedy = (
        "Give the response sheet, Moodle's Responses report or Canvas's Student Analysis, and "
        "name the test's folder with --test."
    )
    exam = read(source)
    if exam.answers is None:
        raise InputError(f"{place} has no columns for this test's paths. {remedy}")
    known = {spelling(name): name for name in test.key["question"]}
    ticks = pd.DataFrame(0.0, exam.answers.index, list(known.values()))
    choices = pd.Series("", ticks.index)
    for _, cells in exam.answers.fillna("").items():
        chosen = cells.map(_paths_in)
        named = set().union(*chosen)
        if (
            named
            and named <= _CHOICES.keys() - published.CRITERION_CHOICES.keys()
            and (chosen.map(len).max() == 1)
        ):
            choices = _letters(chosen.map("".join), place)
        elif named & known.keys():
            if foreign := sorted(named - known.keys()):
                raise InputError(
                    f"{place} has the answer {foreign[0].upper()}, which this test does not "
                    f"offer. {remedy}"
                )
            for path in named:
                ticks[known[path]] = chosen.map(lambda paths, path=path: float(path in paths))
    if not ticks.any(axis=None):
        raise InputError(f"{place} holds none of this test's paths. {remedy}")
    for problem in test.problems:
        columns = list(problem.key)
        ticks.loc[~ticks[columns].any(axis=1), columns] = np.nan
    notes = tuple(note for note in exam.notes if note.kind in ("left-out", "ids"))
    return Responses(test, ticks, choices, notes)


def _paths_in(answer: str) -> set[str]:
    return set(map(spelling, re.split("[;,]", html.unescape(answer)))) - {"", "-"}
