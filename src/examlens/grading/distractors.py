"""Who chose each answer, and whether the key looks wrong."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from examlens.arrays import Bools, Floats, Ints
from examlens.errors import NotEnoughDataError
from examlens.exam import Exam, as_exam
from examlens.formatting import listing
from examlens.grading.ability import Sheet, midranks, normal_scores, ratio, require_questions
from examlens.grading.check import Check
from examlens.results import Finding

BLANK, OTHER = "(blank)", "(other answers)"
_MOST_ANSWERS = 8
_FEWEST_STUDENTS = 10
_LEVEL = 0.05
_UNANIMOUS = 30
# In standard deviations of the score on the other questions.
_MATERIAL_LEAD = 0.3
_TOLERANCE = 0.1
_OPTIONS = ["question", "answer", "students", "share", "credited", "strength", "suggested"]
_GROUPS = ["question", "answer", "group", "group_size", "students", "share"]


@dataclass(frozen=True, eq=False, repr=False)
class Distractors(Check):
    """Each question's answers, set against how their choosers did on the other questions."""

    options: pd.DataFrame
    """By (question, answer): `students`, `share`, `credited` (it earned full marks), `strength`
    (its choosers' mean on the other questions, in standard deviations from the class's) and
    `suggested` (it looks like the true key)."""
    by_score_group: pd.DataFrame
    """By (question, answer, group), for the lower, middle and upper third on the other questions:
    `group_size`, `students` and `share`. Tied students stay together, so groups may merge."""


@dataclass(frozen=True)
class _Tally:
    """One question's answers. `chosen` and `ability` have an entry for each student."""

    names: list[str]
    chosen: Ints
    ability: Floats
    counts: Floats
    strength: Floats
    credited: Bools
    earned: Floats


def analyse_distractors(data: Any) -> Distractors:
    """Tabulate the answers to each question and look for a key that is probably wrong."""
    exam = as_exam(data)
    if exam.answers is None:
        raise NotEnoughDataError("This file holds scores but not the answers that students gave.")
    require_questions(exam, "Checking the key", questions=3, students=_FEWEST_STUDENTS)
    rest, answers = Sheet.of(exam.points).rest, exam.answers.to_numpy()
    tallies = {}
    for j in range(rest.shape[1]):
        rows = np.flatnonzero(~np.isnan(rest[:, j]) & pd.notna(answers[:, j]))
        if len(rows) >= _FEWEST_STUDENTS:
            tally = _tally(exam, j, rows, answers[rows, j], rest[rows, j])
            # An essay's answers are all different, and leave nothing to compare.
            if len(tally.names) > 2 or OTHER not in tally.names:
                tallies[j] = tally
    if not tallies:
        raise NotEnoughDataError(
            f"No question has repeated answers from {_FEWEST_STUDENTS} or more students."
        )

    findings, options, groups = [], [], []
    for j, tally in tallies.items():
        question = exam.scores.columns[j]
        suggested = _better_key(tally, _LEVEL / len(tallies))
        if suggested is not None:
            findings.append(_miskey(exam, question, tally, suggested))
        labels, table = _by_score_group(tally)
        sizes = table.sum(axis=0)
        for k, name in enumerate(tally.names):
            count = int(tally.counts[k])
            share, traits = count / len(tally.chosen), (tally.credited[k], tally.strength[k])
            options.append((question, name, count, share, *traits, k == suggested))
            groups += [
                (question, name, label, size, given, given / size)
                for label, size, given in zip(labels, sizes, table[k], strict=True)
            ]
    return Distractors(
        tuple(findings),
        (),
        pd.DataFrame(options, columns=_OPTIONS).set_index(_OPTIONS[:2]),
        pd.DataFrame(groups, columns=_GROUPS).set_index(_GROUPS[:3]),
    )


def _tally(exam: Exam, j: int, rows: Ints, answers: Any, rest: Floats) -> _Tally:
    codes, texts = pd.factorize(answers, sort=True)
    counts, points = np.bincount(codes), exam.points[rows, j]
    top = np.fmin(exam.full_marks.iloc[j], points.max()) if points.max() > 0 else np.inf
    credited = np.bincount(codes, points >= top) > counts / 2
    own_row = np.ones(len(texts), dtype=bool)
    if len(texts) > _MOST_ANSWERS:
        own_row[np.lexsort((-counts, ~(credited & (counts > 1))))[_MOST_ANSWERS:]] = False
        own_row = (own_row & (counts > 1)) | (texts == "")
    names = [str(text) or BLANK for text in texts[own_row]] + [OTHER] * (not own_row.all())
    chosen = np.where(own_row, np.cumsum(own_row) - 1, len(names) - 1)[codes]
    key = None if exam.key is None else exam.key.iloc[j]
    unchosen = isinstance(key, str) and not credited.any() and key not in names
    if unchosen:
        names.append(str(key))

    sizes = np.bincount(chosen, minlength=len(names)).astype(float)
    ability = normal_scores(rest)
    earned = ratio(np.bincount(chosen, points >= top, len(names)), sizes)
    strength = ratio(np.bincount(chosen, ability, len(names)), sizes)
    return _Tally(names, chosen, ability, sizes, strength, (earned > 0.5) | (sizes == 0), earned)


def _better_key(tally: _Tally, level: float) -> int | None:
    """The uncredited answer that behaves like a right one while the credited answers do not."""
    if not tally.credited.any():
        return None
    answered = np.array([name != BLANK for name in tally.names])
    counts, sums = tally.counts * answered, np.nan_to_num(tally.strength) * tally.counts * answered
    n, n_key = counts.sum(), counts[tally.credited].sum()
    eligible = (tally.earned == 0) & (counts >= max(4, 0.1 * n))
    eligible &= [name != OTHER for name in tally.names]
    if not eligible.any():
        return None
    lead = np.nan_to_num(tally.strength - ratio(sums.sum() - sums, n - counts))
    lead_z = (lead - _TOLERANCE) * np.sqrt(counts * (n - counts) / n)
    best = int(np.where(eligible, lead_z, -np.inf).argmax())
    leads = lead[best] >= _MATERIAL_LEAD and lead_z[best] > -ndtri(level)
    if n_key == 0:
        return best if leads or (n >= _UNANIMOUS and counts[best] >= 0.9 * n) else None
    over_key = tally.strength[best] - sums[tally.credited].sum() / n_key
    over_key_z = (over_key - _TOLERANCE) * np.sqrt(counts[best] * n_key / (counts[best] + n_key))
    # A sound key's choosers are well ahead, so a small deficit is evidence if the rival is popular.
    rival = leads and over_key_z > 0 and counts[best] > 1.5 * n_key
    return best if rival or over_key_z > -ndtri(level) else None


def _by_score_group(tally: _Tally) -> tuple[list[str], Ints]:
    """The names of the score groups, and answers x groups counts."""
    third = (3 * midranks(tally.ability)).astype(np.intp)
    table = np.bincount(3 * tally.chosen + third, minlength=3 * len(tally.names)).reshape(-1, 3)
    table = table[:, table.any(axis=0)]
    return [["all"], ["lower", "upper"], ["lower", "middle", "upper"]][table.shape[1] - 1], table


def _miskey(exam: Exam, question: Any, tally: _Tally, best: int) -> Finding:
    answer = tally.names[best]
    key = listing(f"“{name}”" for name in np.array(tally.names)[tally.credited])
    n_key = int(tally.counts[tally.credited].sum())
    percentile = 100 * midranks(tally.ability)
    evidence = (
        f"The {tally.counts[best]:,.0f} students who chose “{answer}” outscored "
        f"{percentile[tally.chosen == best].mean():.0f}% of the class on the other questions, on "
        "average. "
    )
    evidence += (
        f"The {n_key:,} who chose the key outscored "
        f"{percentile[tally.credited[tally.chosen]].mean():.0f}%."
        if n_key
        else "Nobody chose the key."
    )
    return Finding(
        "miskey",
        f"{question} may have the wrong key: “{answer}” looks right, not {key}",
        evidence,
        f"Work the question again. If “{answer}” is right, change the key or accept both answers.",
        float((tally.counts[best] + n_key) * np.fmax(exam.full_marks[question], 1e-9)) * 2,
        (question,),
    )
