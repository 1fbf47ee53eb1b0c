"""An exam's observed errors, as categorical variables.

The answers to one question exclude each other, so they are one variable. Each option of a
select-all question and each rubric item is a binary variable of its own.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from examlens.arrays import Bools, Floats, Ints
from examlens.exam import Exam

MISSING = -1
LOST_POINTS = ""
"""The error that an empty `answer` names in a map."""

_POINTS_TOLERANCE = 1e-9


def normalise(text: str) -> str:
    return " ".join(text.split()).casefold()


def options(text: str) -> list[str]:
    return [part.strip() for part in text.replace(",", ";").split(";") if part.strip()]


@dataclass(frozen=True)
class Variable:
    """Errors on one question of which a student makes at most one.

    Code 0 is none of them, and code i is `errors[i - 1]`, written as in a map's `answer` column.
    In an "answer" variable, `LOST_POINTS` stands for losing points in any way not named.
    """

    question: str
    kind: Literal["answer", "option", "rubric"]
    errors: tuple[str, ...]
    omitted: bool = False
    """The error is to lack the tick: a right option left out, or a rubric item not earned."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """What each student did on each variable."""

    variables: tuple[Variable, ...]
    codes: Ints
    """Students x variables; `MISSING` where not shown, not graded or left blank."""

    def indicators(self) -> tuple[pd.DataFrame, Floats]:
        """One row per error (question, answer, variable), and students x errors of 1, 0 or NaN."""
        rows = [
            (variable.question, error, v, code)
            for v, variable in enumerate(self.variables)
            for code, error in enumerate(variable.errors, start=1)
        ]
        errors = pd.DataFrame(rows, columns=["question", "answer", "variable", "code"])
        codes = self.codes[:, errors["variable"].to_numpy(dtype=np.intp)]
        made = np.where(codes == MISSING, np.nan, codes == errors["code"].to_numpy())
        return errors.drop(columns="code"), made


def observed_errors(exam: Exam) -> Evidence:
    """Every error that the exam records, in the finest detail that each question offers."""
    variables = [v for question in questions_of(exam) for v in finest_variables(exam, question)]
    return encode(exam, variables)


def questions_of(exam: Exam) -> dict[str, int]:
    """Each question's column, by its name as a map writes it."""
    return {str(name): column for column, name in enumerate(exam.scores.columns.tolist())}


def points_variable(question: str) -> Variable:
    """Whether points were lost on a question."""
    return Variable(question, "answer", (LOST_POINTS,))


def finest_variables(exam: Exam, question: str) -> list[Variable]:
    """A question's rubric items, else its options, else its wrong answers, else lost points."""
    return (
        rubric_variables(exam, question)
        or option_variables(exam, question)
        or [Variable(question, "answer", wrong_answers(exam, question) or (LOST_POINTS,))]
    )


def wrong_answers(exam: Exam, question: str) -> tuple[str, ...]:
    """The distinct answers that lost points, the most common first."""
    if exam.answers is None:
        return ()
    column = questions_of(exam)[question]
    given, texts = _given(exam.answers, column)
    counts = np.bincount(given[(given >= 0) & _lost(exam)[:, column]], minlength=len(texts))
    distinct: dict[str, str] = {}
    for i in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]:
        distinct.setdefault(normalise(texts[i]), texts[i])
    return tuple(distinct.values())


def right_answers(exam: Exam, question: str) -> list[str]:
    """The keys that applied to a question, where the exam has them."""
    if exam.right_answers is None:
        return []
    return _given(exam.right_answers, questions_of(exam)[question])[1]


def option_variables(exam: Exam, question: str) -> list[Variable]:
    """A select-all question's options; none for any other question."""
    keys = right_answers(exam, question)
    if exam.answers is None or len(keys) != 1 or len(options(keys[0])) < 2:
        return []
    right = {normalise(option) for option in options(keys[0])}
    texts = [keys[0], *_given(exam.answers, questions_of(exam)[question])[1]]
    offered = {normalise(option): option for text in reversed(texts) for option in options(text)}
    return [Variable(question, "option", (offered[o],), o in right) for o in sorted(offered)]


def rubric_variables(exam: Exam, question: str) -> list[Variable]:
    """A question's rubric items. An item that adds points is an error where it is not earned."""
    variables = []
    for item, points, ticks in _rubric_items(exam, question):
        if points == 0 or np.isnan(points):
            lost = _lost(exam)[:, questions_of(exam)[question]]
            if _means_correct(ticks == 1, (ticks >= 0) & ~lost, lost):
                continue
        variables.append(Variable(question, "rubric", (item,), omitted=bool(points > 0)))
    return variables


def encode(exam: Exam, variables: Sequence[Variable]) -> Evidence:
    """Code an exam's students on the given variables, whose questions it must hold."""
    columns = questions_of(exam)
    own = [columns[variable.question] for variable in variables]
    codes = np.where(np.isnan(exam.points), MISSING, _lost(exam)).astype(np.intp)[:, own]
    for v, variable in enumerate(variables):
        if variable.kind == "rubric":
            codes[:, v] = _rubric_codes(exam, variable)
        elif exam.answers is not None:
            codes[:, v] = _answer_codes(variable, *_given(exam.answers, own[v]), codes[:, v])
        elif variable.errors != (LOST_POINTS,):
            codes[:, v] = MISSING
    return Evidence(tuple(variables), codes)


def _lost(exam: Exam) -> Bools:
    return np.asarray(exam.points < exam.full_marks.to_numpy() - _POINTS_TOLERANCE)


def _given(answers: pd.DataFrame, column: int) -> tuple[Ints, list[str]]:
    """Each student's position among the distinct texts; -1 if unrecorded and -2 if blank."""
    given, found = pd.factorize(answers.iloc[:, column])
    texts = [str(text).strip() for text in found.tolist()]
    filled = np.array([bool(text) for text in texts], dtype=bool)
    positions = np.append(np.where(filled, filled.cumsum() - 1, -2), -1)
    return positions[given], [text for text in texts if text]


def _answer_codes(variable: Variable, given: Ints, texts: list[str], lost: Ints) -> Ints:
    named = {normalise(error): code for code, error in enumerate(variable.errors, start=1)}
    if variable.kind == "option":
        ticked = [any(normalise(option) in named for option in options(text)) for text in texts]
        codes = np.array([*(t != variable.omitted for t in ticked), MISSING, MISSING])[given]
    else:
        unrecorded = 0 if variable.errors == (LOST_POINTS,) else MISSING
        codes = np.array([*(named.get(normalise(t), 0) for t in texts), MISSING, unrecorded])[given]
        codes[(codes == 0) & (lost == 1)] = named.get(LOST_POINTS, 0)
    return np.where(lost == MISSING, MISSING, codes)


def _rubric_items(exam: Exam, question: str) -> Iterator[tuple[str, float, Floats]]:
    if exam.rubric is None:
        return
    ticks, items = exam.rubric.ticks, exam.rubric.items
    for column, label in enumerate(ticks.columns.tolist()):
        if str(label[0]) == question:
            points = float(items["points"][label])
            yield str(label[1]), points, ticks.iloc[:, column].to_numpy(dtype=float)


def _rubric_codes(exam: Exam, variable: Variable) -> Ints:
    for item, _, ticks in _rubric_items(exam, variable.question):
        if normalise(item) == normalise(variable.errors[0]):
            return np.where(np.isnan(ticks), MISSING, (ticks == 1) != variable.omitted)
    return np.full(len(exam.points), MISSING)


def _means_correct(ticked: Bools, perfect: Bools, lost: Bools) -> bool:
    """An item worth nothing, such as "Correct", that marks out the students with full marks."""
    hits = np.count_nonzero(ticked & perfect)
    return bool(hits > 9 * np.count_nonzero(ticked & lost) and 2 * hits >= perfect.sum())
