"""Simulated classes with known misconceptions, for the diagnosis tests and benchmarks."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

import examlens as el

KINDS = ("choices", "rubric", "points")
ABILITIES = ("normal", "skewed", "two groups", "heavy tails")
PICKS = ("any", "steepest", "middling")


def abilities(rng, n, shape):
    draws = {
        "normal": lambda: rng.normal(size=n),
        "skewed": lambda: (2 - rng.gamma(2, size=n)) / 2**0.5,
        "two groups": lambda: rng.choice([-0.9, 0.9], n) + 0.44 * rng.normal(size=n),
        "heavy tails": lambda: rng.standard_t(4, n) / 2**0.5,
        "none": lambda: np.zeros(n),
    }
    return draws[shape]()


def simulate(seed, n, kind, *, real=0, made_up=0, ability="normal", pick="any", questions=16):
    """An exam, its map, and who holds each real misconception.

    Every error has its own steepness in ability, and a third of distractors and rubric items
    peak among middling students. Each misconception has five links, to errors chosen by `pick`;
    the real ones come first, and a made-up one has no effect.
    """
    rng = np.random.default_rng(seed)
    theta = abilities(rng, n, ability)[:, None, None]
    shape = (questions, 1 if kind == "points" else 3)
    slopes = rng.uniform(0.4, 2.5, shape)
    middling = (rng.random(shape) < 1 / 3) & (kind != "points")
    level = rng.normal(-1.0 if kind == "points" else -1.9, 0.6, shape)
    peak = level + 0.8 - rng.uniform(0.4, 1.2, shape) * (theta - rng.normal(0, 0.3, shape)) ** 2
    logits = np.where(middling, peak, level - slopes * theta)
    if kind == "choices":
        chances = softmax(np.pad(logits, ((0, 0), (0, 0), (1, 0))), axis=2)
        chosen = (rng.random((n, questions, 1)) > chances.cumsum(axis=2)[..., :-1]).sum(axis=2)
        errors = chosen[..., None] == np.arange(1, 4)
    else:
        lucky = rng.choice([0, 0.2]) if kind == "points" else 0
        errors = rng.random(logits.shape) < (1 - lucky) * expit(logits)

    appeal = {"any": 0 * slopes, "steepest": slopes * ~middling, "middling": 1.0 * middling}[pick]
    appeal = appeal + 0.01 * rng.random(shape)
    held = rng.random((n, real)) < rng.uniform(0.2, 0.35, real)
    names = [f"Q{q + 1}" for q in range(questions)]
    labels = {"choices": "BCD", "rubric": ["item 1", "item 2", "item 3"], "points": [""]}[kind]
    links = []
    for k in range(real + made_up):
        for q in np.argsort(-appeal.max(axis=1))[:5]:
            j = appeal[q].argmax()
            appeal[q, j] -= 10
            links.append((f"M{k + 1}", names[q], labels[j]))
            if k < real:
                fired = held[:, k] & (rng.random(n) < rng.uniform(0.6, 0.85))
                errors[fired, q] &= kind == "rubric"
                errors[fired, q, j] = True
    table = pd.DataFrame(links, columns=["misconception", "question", "answer"])
    return as_exam(errors, kind, names, labels), table, held


def as_exam(errors, kind, names, labels):
    if kind == "rubric":
        items = pd.MultiIndex.from_product([names, labels], names=["question", "item"])
        ticks = pd.DataFrame(errors.reshape(len(errors), -1) * 1.0, columns=items)
        rubric = el.Rubric(ticks, pd.DataFrame({"points": -1.0, "method": "negative"}, items))
        return el.Exam(pd.DataFrame(3 - errors.sum(axis=2), columns=names), 3, rubric=rubric)
    scores = pd.DataFrame(1 - errors.sum(axis=2), columns=names)
    if kind == "points":
        return el.Exam(scores, 1)
    answers = pd.DataFrame(np.array(list("ABCD"))[errors @ [1, 2, 3]], columns=names, dtype=object)
    return el.Exam(scores, 1, answers=answers, right_answers=answers.map(lambda _: "A"))


def skills_class(seed, n, n_skills, n_questions, ability=0.0):
    """Right and wrong answers from a noisy-or network with one to three causes per question."""
    rng = np.random.default_rng(seed)
    q_matrix = np.zeros((n_questions, n_skills), dtype=int)
    for q, row in enumerate(q_matrix):
        row[q % n_skills] = 1
        if q >= n_skills:
            row[rng.choice(n_skills, rng.integers(0, 3))] = 1
    held = rng.random((n, n_skills)) < rng.uniform(0.15, 0.35, n_skills)
    spared = held @ (q_matrix * np.log(rng.uniform(0.15, 0.4, q_matrix.shape))).T
    careful = expit(rng.uniform(2, 3.5, n_questions) + ability * rng.normal(size=(n, 1)))
    right = rng.random((n, n_questions)) < careful * np.exp(spared)
    names = [f"Q{q + 1}" for q in range(n_questions)]
    links = [(f"M{k + 1}", names[q], "") for k, q in zip(*np.nonzero(q_matrix.T), strict=True)]
    table = pd.DataFrame(links, columns=["misconception", "question", "answer"])
    return el.Exam(pd.DataFrame(right * 1.0, columns=names), 1), table, held
