"""Simulated partial-credit exams for the benchmarks."""

import numpy as np


def partial_credit(students, questions, levels, missing=0.0, seed=2019):
    """Ranks from a generalised partial credit model, with a share of cells missing at random."""
    random = np.random.default_rng(seed)
    ability = random.standard_normal((students, 1))
    points = np.empty((students, questions))
    for column in points.T:
        slope = random.lognormal(0, 0.25) * 1.3 / (levels - 1) ** 0.5
        steps = np.sort(random.normal(random.normal(0, 0.6), 1, levels - 1))
        logits = slope * (np.arange(levels) * ability - np.append(0, steps.cumsum()))
        column[:] = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
        column[random.random(students) < missing] = np.nan
    return points
