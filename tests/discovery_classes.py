"""Simulated classes with and without misconceptions, for testing and measuring discovery."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri, softmax

import examlens as el


@dataclass(frozen=True)
class Design:
    students: int = 120
    questions: int = 20
    kind: str = "choice"  # choice, free, negative or positive (rubrics)
    options: int = 3  # wrong answers, or rubric items, in each question
    ability: str = "normal"  # normal, skewed or bimodal
    slope: float = 1.2
    ease: float = 0.6
    lures: str = "even"  # even, weak, weakest or middling: whom each wrong answer attracts
    guessing: float = 0.0
    dependence: float = 0.0  # the SD of a student's form on one question
    carried: float = 0.0  # the share whose answer to Q2 follows from their answer to Q1
    blanks: float = 0.0
    hurried: float = 0.0  # the share who run out of time
    missing: float = 0.0
    pools: bool = False
    misconceptions: int = 0
    indicators: int = 5
    base_rate: tuple[float, float] = (0.15, 0.35)
    strength: tuple[float, float] = (0.5, 0.8)
    with_ability: float = 0.0  # the fall in the log-odds of holding one, per SD of ability
    overlap: bool = False  # every misconception shows in the same questions


NULLS = {
    "Multiple choice, 20 questions": Design(),
    "Distractors that attract weak students": Design(lures="weak"),
    "One distractor a question for the weakest quarter": Design(questions=10, lures="weakest"),
    "Distractors for middling students, 6 questions": Design(questions=6, lures="middling"),
    "Guessing, sharp questions": Design(questions=12, lures="weak", guessing=0.25, slope=2),
    "5 dull questions, skewed ability": Design(
        questions=5, lures="weak", slope=0.7, ability="skewed"
    ),
    "8 questions, bimodal ability": Design(questions=8, lures="weak", ability="bimodal"),
    "Free answers, many rare": Design(questions=12, kind="free", lures="weak"),
    "Blanks and running out of time": Design(questions=12, lures="weak", blanks=0.1, hurried=0.25),
    "Question pools and missing cells": Design(
        questions=16, lures="weak", pools=True, missing=0.05
    ),
    "One answer carried into the next": Design(questions=12, carried=0.7),
    "Deductions, dependent within questions": Design(
        questions=10, kind="negative", options=4, lures="weak", dependence=0.8
    ),
    "Deductions, one a question for the weakest quarter": Design(
        questions=8, kind="negative", lures="weakest"
    ),
    "Deductions, 5 questions, bimodal ability": Design(
        questions=5, kind="negative", options=6, lures="middling", dependence=1, ability="bimodal"
    ),
    "Earned steps, blanks and running out of time": Design(
        questions=8, kind="positive", options=4, dependence=0.6, blanks=0.08, hurried=0.25
    ),
}
PLANTED = {
    name: replace(design, misconceptions=3)
    for name, design in {
        "Multiple choice, 20 questions": Design(),
        "15 questions, every one an indicator": Design(questions=15),
        "30 questions": Design(questions=30),
        "Free answers": Design(kind="free"),
        "Harder exam": Design(ease=0),
        "Held by weak students, as are the distractors": Design(with_ability=0.8, lures="weak"),
        "10 questions, shared, 5 choices": Design(questions=10, options=4),
        "All three in the same 5 of 12 questions": Design(questions=12, overlap=True),
        "All three in the exam's only 5 questions": Design(questions=5),
        "Deductions, otherwise made by about 12%": Design(
            questions=12, kind="negative", options=4, ease=1.3
        ),
        "Deductions, otherwise made by about 20%": Design(
            questions=12, kind="negative", options=4, dependence=0.6
        ),
        "Earned steps": Design(questions=15, kind="positive"),
        "All at base rate 0.15 and strength 0.5": Design(
            base_rate=(0.15, 0.15), strength=(0.5, 0.5)
        ),
        "60 students": Design(students=60),
        "300 students, base rate 0.15, strength 0.5": Design(
            students=300, base_rate=(0.15, 0.15), strength=(0.5, 0.5)
        ),
    }.items()
}


def simulate(design, seed):
    """An exam, and for each planted misconception the set of its (question, answer) pairs."""
    rng = np.random.default_rng(seed)
    n, count = design.students, design.questions
    names = [f"Q{q + 1}" for q in range(count)]
    ability = _abilities(design.ability, n, rng)
    form = ability[:, None] + design.dependence * rng.standard_normal((n, count))

    caused = np.zeros((n, count, design.options), bool)
    planted, order = [], rng.permutation(count)
    for k in range(design.misconceptions):
        start = 0 if design.overlap else k * design.indicators
        shown = order[(start + np.arange(design.indicators)) % count]
        odds = logit(rng.uniform(*design.base_rate)) - design.with_ability * ability
        holds = rng.random(n) < expit(odds)
        fires = rng.random((n, len(shown))) < rng.uniform(*design.strength, len(shown))
        caused[:, shown, k % design.options] |= holds[:, None] & fires
        planted.append({(names[q], f"e{k % design.options}") for q in shown})

    last = np.where(rng.random(n) < design.hurried, rng.integers(count // 2, count, n), count)
    skipping = design.blanks * 2 * expit(-ability + rng.standard_normal(n))
    blank = (np.arange(count) >= last[:, None]) | (rng.random((n, count)) < skipping[:, None])
    unseen = rng.random((n, count)) < design.missing
    if design.pools:
        unseen |= np.arange(count) % 2 == rng.integers(2, size=(n, count))[:, np.arange(count) // 2]
    build = _answers if design.kind in ("choice", "free") else _rubrics
    return build(design, names, form, caused, blank, unseen, rng), planted


def _abilities(shape, n, rng):
    if shape == "skewed":
        return (2 - rng.gamma(2, size=n)) / np.sqrt(2)
    if shape == "bimodal":
        return (np.where(rng.random(n) < 0.35, -1.3, 0.7) + 0.4 * rng.standard_normal(n)) / 1.03
    return ndtri(rng.random(n))


def _answers(design, names, form, caused, blank, unseen, rng):
    n, count = form.shape
    options = 12 if design.kind == "free" else design.options
    slopes = design.slope * rng.lognormal(0, 0.3, count)
    right = expit(slopes * form + rng.normal(design.ease, 0.8, count))
    appeal = rng.normal(0, 0.6, (count, options)) + np.zeros((n, 1, 1))
    if design.kind == "free":
        appeal += np.sort(-1.2 * np.log(np.arange(1, options + 1)))[::-1]
    if design.lures == "weak":
        appeal -= rng.uniform(0, 2, (count, options)) * form[..., None]
    if design.lures == "middling":
        appeal -= 0.7 * (form[..., None] - rng.uniform(-2, 1, (count, options))) ** 2
    if design.lures == "weakest":
        appeal[..., 0] += np.where(form < -0.7, 2.0, -1.5)
    wrong = (softmax(appeal, axis=2).cumsum(axis=2) < rng.random((n, count, 1))).sum(axis=2)
    correct = rng.random((n, count)) < design.guessing + (1 - design.guessing) * right
    chosen = np.where(correct, -1, wrong)
    chosen = np.where(
        caused.any(axis=2), (caused * rng.random(caused.shape)).argmax(axis=2), chosen
    )
    chosen[:, 1] = np.where(rng.random(n) < design.carried, chosen[:, 0], chosen[:, 1])
    texts = np.array([f"e{option}" for option in range(options)] + ["", "key"], object)
    answers = pd.DataFrame(texts[np.where(blank, -2, chosen)], columns=names)
    keys = pd.DataFrame("key", answers.index, names)
    scores = (answers == keys).astype(float).mask(unseen)
    return el.Exam(scores, 1, answers=answers.mask(unseen), right_answers=keys.mask(unseen))


def _rubrics(design, names, form, caused, blank, unseen, rng):
    n, count = form.shape
    shape = (count, design.options)
    slopes = design.slope * rng.lognormal(0, 0.3, shape)
    odds = rng.normal(-design.ease - 1.3, 0.7, shape) - slopes * form[..., None]
    if design.lures == "weak":
        odds -= (rng.random(shape) < 0.3) * (1.5 * form[..., None] + 1)
    if design.lures == "middling":
        odds -= (rng.random(shape) < 0.4) * (0.8 * form[..., None] ** 2 - 0.8)
    if design.lures == "weakest":
        odds[..., 0] = np.where(form < -0.7, 0.4, -3.0)
    made = (rng.random(odds.shape) < expit(odds)) | caused
    worth = rng.integers(1, 4, shape).astype(float)
    full = worth.sum(axis=1)
    scores = np.where(blank, 0, full - (made * worth).sum(axis=2))
    texts = [f"e{option}" for option in range(design.options)]
    ticks = (made if design.kind == "negative" else ~made) & ~blank[..., None]
    if design.kind == "negative":
        ticks = np.dstack([ticks, blank])
        worth, texts = -np.column_stack([worth, full]), [*texts, "Blank"]
    labels = pd.MultiIndex.from_product([names, texts], names=["question", "item"])
    rubric = el.Rubric(
        pd.DataFrame(np.where(unseen[..., None], np.nan, ticks).reshape(n, -1), columns=labels),
        pd.DataFrame({"points": worth.ravel(), "method": design.kind}, labels),
    )
    return el.Exam(pd.DataFrame(scores, columns=names).mask(unseen), full, rubric=rubric)


def groups_of(links):
    """Each suggestion as a set of (question, answer) pairs."""
    return [
        set(zip(rows["question"], rows["answer"], strict=True))
        for _, rows in links.groupby("misconception", sort=False)
    ]


def matches(group, planted):
    """Whether a suggestion has 3 or more of a misconception's errors, and at most one other."""
    return len(group & planted) >= 3 and len(group - planted) <= 1
