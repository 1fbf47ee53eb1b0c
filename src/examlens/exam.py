"""The one data record: an exam's scores, and whatever else its export offered."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from examlens.arrays import Floats


@dataclass(frozen=True)
class Note:
    """Something left out or assumed while reading, with the reason.

    `text` never holds a student's name or id; those go in `students`, so they can be removed.
    """

    kind: str
    text: str
    students: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.text} ({', '.join(self.students)})" if self.students else self.text


@dataclass(frozen=True, eq=False)
class Rubric:
    """Rubric items, and who was given each."""

    ticks: pd.DataFrame
    """Students x (question, item): 1 applied, 0 not applied, NaN not graded."""
    items: pd.DataFrame
    """Indexed by (question, item), with `points` (the signed change in score) and `method`
    ("positive" or "negative")."""


class Exam:
    """Points earned by each student on each question. Treat it as read-only.

    Parameters
    ----------
    scores
        Students x questions, from NumPy, pandas or Polars. NaN is not shown, not graded or excused.
    max_points
        One maximum for all questions, or one for each; NaN where unknown.
    totals_only
        The single column holds totals, not a question.
    versions_differ
        A column holds a different question for each `roster["version"]`.
    roster
        Indexed by student, with any of the text columns name, email, sid, section and version.
    reported_totals
        The file's own total for each student.
    blanks
        True where a cell was left empty, whether it now counts as missing or as 0.
    answers, right_answers
        Text, shaped like `scores`: what each student gave ("" for a blank, NaN where not shown or
        not recorded), and the key that applied to their paper.
    graders
        Shaped like `scores`: who graded each cell.
    """

    def __init__(
        self,
        scores: Any,
        max_points: Any = None,
        *,
        title: str = "Exam",
        layout: str = "table",
        notes: Iterable[Note] = (),
        totals_only: bool = False,
        versions_differ: bool = False,
        roster: pd.DataFrame | None = None,
        reported_totals: pd.Series | None = None,
        blanks: pd.DataFrame | None = None,
        answers: pd.DataFrame | None = None,
        right_answers: pd.DataFrame | None = None,
        graders: pd.DataFrame | None = None,
        rubric: Rubric | None = None,
    ) -> None:
        table = pd.DataFrame(scores).astype(float)
        if isinstance(table.columns, pd.RangeIndex):
            table.columns = pd.Index([f"Q{i + 1}" for i in range(table.shape[1])])
        self.scores: pd.DataFrame = table.rename_axis(index="student", columns="question")
        self.max_points: pd.Series = pd.Series(max_points, self.scores.columns, dtype=float)
        self.title = title
        self.layout = layout
        self.notes = tuple(notes)
        self.totals_only = totals_only
        self.versions_differ = versions_differ
        self.roster = pd.DataFrame(index=self.scores.index) if roster is None else roster
        self.reported_totals = reported_totals
        self.blanks = blanks
        self.answers = answers
        self.right_answers = right_answers
        self.graders = graders
        self.rubric = rubric

    def replace(self, **changes: Any) -> Exam:
        """A copy with some of the constructor's arguments changed."""
        current = {name: getattr(self, name) for name in signature(Exam).parameters}
        return Exam(**(current | changes))

    @cached_property
    def points(self) -> Floats:
        """The scores as a students x questions array."""
        return self.scores.to_numpy()

    @cached_property
    def totals(self) -> pd.Series:
        """The sum of each student's scores; NaN for a student who has none."""
        # Rounding keeps 0.1 + 0.2 tied with 0.3.
        return self.scores.sum(axis=1, min_count=1).round(9).rename("total")

    @cached_property
    def full_marks(self) -> pd.Series:
        """Each question's maximum or, where that is unknown, its highest observed score."""
        return self.max_points.fillna(self.scores.max())

    @cached_property
    def key(self) -> pd.Series | None:
        """Each question's right answer; NaN where there is none or it differs between papers."""
        if self.right_answers is None:
            return None
        keys = [column.dropna().unique() for _, column in self.right_answers.items()]
        agreed = [found[0] if len(found) == 1 else np.nan for found in keys]
        return pd.Series(agreed, self.scores.columns, dtype=object, name="key")


def as_exam(data: Any) -> Exam:
    """The exam that question-level analyses work on: each version's questions stand apart."""
    return data if isinstance(data, Exam) else Exam(data)
