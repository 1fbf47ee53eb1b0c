"""Simulated exams with known parameters, for the tests of the item response models."""

import numpy as np

ALL = ["baseline", "lnm", "crm", "gpcm", "grm", "glnm"]
CATEGORICAL = ["gpcm", "grm", "glnm"]


def graded(students, questions, levels, seed=0, missing=0.0, noise="normal"):
    """Ranks cut from slope·ability + noise. Gives the ranks, the abilities and the slopes."""
    random = np.random.default_rng(seed)
    ability, slopes = random.standard_normal(students), random.uniform(0.7, 1.4, questions)
    latent = ability[:, None] * slopes + getattr(random, noise)(size=(students, questions))
    cuts = random.normal(0, 0.5, (questions, 1)) + np.linspace(-2, 2, levels + 1)[1:-1]
    ranks = (latent[:, :, None] > cuts).sum(axis=2).astype(float)
    ranks[random.random(ranks.shape) < missing] = np.nan
    return ranks, ability, slopes


def squeezed(points):
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    return 0.9 * (points - low) / (high - low) + 0.05
