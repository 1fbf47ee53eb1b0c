"""The marks with which people fill in a sheet of tick boxes."""

from __future__ import annotations

from examlens.errors import InputError
from examlens.exam import Exam

TICKS = ("yes", "y", "x", "1", "1.0", "true", "t", "✓", "✔", "☑", "☒", "√", "×", "ticked")
NOT_TICKS = ("no", "n", "0", "0.0", "false", "f", "☐", "unticked")
_WORDS = {"yes", "no"}


def refuse_ticks(exam: Exam) -> None:
    """Refuse ticks that were scored against a key of yes and no, where each x or gap is wrong."""
    if exam.layout != "answers" or exam.key is None or exam.answers is None:
        return
    if {str(answer).casefold() for answer in exam.key.dropna()} != _WORDS:
        return
    given = exam.answers.map(lambda answer: str(answer).strip().casefold())
    other_marks = given.isin({*TICKS, *NOT_TICKS} - _WORDS).sum(axis=1) > 1
    only_ticks = (given == "").any(axis=1) & (given != "no").all(axis=1)
    # A few who never write no may simply have given up early.
    ticking = other_marks | (only_ticks & (only_ticks.sum() > max(1, len(given) / 5)))
    if ticking.any():
        raise InputError(
            f"{exam.title}, student {ticking.idxmax()}: the key has yes and no, but this row has "
            "ticks or gaps, which would score as wrong. Write yes or no in every cell. For a path "
            "test, `examlens paths analyse` reads the sheet as it is."
        )
