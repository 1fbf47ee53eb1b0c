"""The generative logit-normal model: score = F⁻¹(Φ((a·θ + ε) / √(1 + a²))).

F is a question's observed distribution, shrunk toward its fitted logit-normal. It is fixed before
the slopes are fitted, so a question has one iterated parameter however many levels it has.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import logit, ndtr, ndtri

from examlens.arrays import Floats, squeeze
from examlens.irt.categorical import CategoricalModel
from examlens.irt.levels import Levels
from examlens.irt.marginal import Terms
from examlens.irt.model import Estimate, Scores
from examlens.irt.start import Answers

P = dict(w=4.0, sd=0.35, m=0.8, msd=1.0, flat=0.1)
_MOST_OBSERVED_LEVELS = 400
_MOST_UNSEEN_LEVELS = 20
_FAR = 37.0
"""A normal deviate whose tail is still above the smallest float."""


@dataclass(frozen=True, eq=False)
class Glnm(CategoricalModel):
    """An intercept is Φ⁻¹ of the share of scores below its level; a lowest level's stays 0."""

    name = "glnm"
    can_diverge = False

    @classmethod
    def fit(cls, scores: Scores) -> Estimate:
        levels = _support(scores)
        answers = Answers(levels, levels.encode(scores.points))
        below = _shrunk_distribution(answers, scores)
        thresholds = np.zeros(len(levels))
        thresholds[levels.upper] = ndtri(below)
        slopes = answers.probit_slopes(below)
        weight = answers.answered / (answers.answered + 30)
        slopes = weight * slopes + (1 - weight) * slopes.sum() / len(slopes)
        return cls.climb(answers, slopes, thresholds)

    @property
    def parameters(self) -> Floats:
        return self.slopes

    def count_parameters(self) -> int:
        return len(self.slopes)

    def describe(self) -> dict[str, Floats]:
        loadings = self.slopes / np.sqrt(1 + self.slopes**2)
        middle = self.values > ((self.low + self.high) / 2)[self.levels.question]
        first_above = self.levels.ends - self.levels.total(middle * 1.0).astype(int)
        difficulty = self.intercepts[first_above] / loadings
        return {"slope": self.slopes, "difficulty": difficulty, "loading": loadings}

    def describe_levels(self) -> dict[str, Floats]:
        upper = self.levels.upper
        loadings = self.describe()["loading"][self.levels.question[upper]]
        deviates = self.intercepts[upper]
        return {"share_below": ndtr(deviates), "threshold": deviates / loadings}

    def terms(self, parameters: Floats, nodes: Floats) -> Terms:
        levels = self.levels
        slopes = parameters[levels.question]
        scale = np.sqrt(1 + slopes * slopes)
        basis = np.array([np.ones(len(nodes)), nodes])
        upper = levels.upper
        deviates = np.array([self.intercepts * scale, -slopes]).T[upper] @ basis
        # Working with the nearer tail keeps small probabilities exact on both sides.
        distance = np.minimum(np.abs(deviates), _FAR)
        tails = np.zeros((len(levels) + 1, len(nodes)))
        tails[upper] = np.copysign(ndtr(-distance), -deviates)
        sides = np.zeros(tails.shape)
        sides[upper] = ~np.signbit(deviates)
        table = sides[1:] - sides[:-1]
        table[levels.ends - 1] += 1
        table += tails[1:] - tails[:-1]
        np.maximum(table, 1e-300, out=table)

        count = len(parameters)
        pooled = (parameters.sum() / P["sd"] ** 2 + P["m"] / P["msd"] ** 2) / (
            count / P["sd"] ** 2 + 1 / P["msd"] ** 2
        )
        pull = (parameters - pooled) / P["sd"] ** 2
        penalty = (pull @ (parameters - pooled) + ((pooled - P["m"]) / P["msd"]) ** 2) / 2

        def derivatives(counts: Floats):  # type: ignore[no-untyped-def]
            speed = (self.intercepts * slopes / scale)[upper, None] - nodes
            tails[upper] = np.exp(-0.5 * distance * distance) * speed
            score = (tails[1:] - tails[:-1]) / table
            weighted = counts * score
            gradient = levels.total(weighted @ basis[0]) / (2 * np.pi) ** 0.5 - pull

            def curvature():  # type: ignore[no-untyped-def]
                information = (
                    levels.total(np.vecdot(weighted, score)) / (2 * np.pi) + 1 / P["sd"] ** 2
                )
                return lambda gradient: gradient / information

            return gradient, curvature

        return Terms(np.log(table), derivatives, penalty)


def _support(scores: Scores) -> Levels:
    """The observed scores, and those that the question's own step of marking makes plausible."""
    rows = scores.points.T
    observed = Levels.of(rows)
    known = scores.max_points > 0
    low = np.where(known, np.minimum(scores.low, 0), scores.low)
    high = np.fmax(scores.high, scores.max_points)
    # Whole millionths, so that steps such as 0.1 add up exactly.
    offsets = np.rint((observed.values - low[observed.question]) * 1e6).astype(np.int64)
    ranges = np.rint((high - low) * 1e6).astype(np.int64)
    steps = np.maximum(np.gcd(np.gcd.reduceat(offsets, observed.starts), ranges), 1)
    if (ranges // steps < observed.sizes).all() and observed.sizes.max() <= _MOST_OBSERVED_LEVELS:
        return observed
    fractions = np.arange(_MOST_UNSEEN_LEVELS + 1) / _MOST_UNSEEN_LEVELS
    unseen = low[:, None] + np.rint((ranges // steps)[:, None] * fractions) * (steps[:, None] / 1e6)
    kept = np.full((len(rows), min(observed.sizes.max(), _MOST_OBSERVED_LEVELS)), np.nan)
    for row, column, span in zip(kept, rows, observed.spans, strict=True):
        values = observed.values[span]
        if len(values) > _MOST_OBSERVED_LEVELS:
            values = np.nanquantile(column, np.linspace(0, 1, len(row)), method="nearest")
        row[: len(values)] = values
    unseen[(np.abs(unseen[:, :, None] - kept[:, None, :]) < 2e-6).any(axis=2)] = np.nan
    return Levels.of(np.hstack([kept, unseen.round(6)]))


def _shrunk_distribution(answers: Answers, scores: Scores) -> Floats:
    """The share of scores under each boundary, with a few imaginary logit-normal students."""
    levels = answers.levels
    question, upper = levels.question, levels.upper
    squeezed = np.clip(
        squeeze(levels.values, scores.low[question], scores.high[question]), 1e-9, 1 - 1e-9
    )
    logits = logit(squeezed)
    mean = levels.total(answers.shares * logits)
    spread = np.sqrt(levels.total(answers.shares * (logits - mean[question]) ** 2))
    owner = question[upper]
    cuts = logit((squeezed[upper] + squeezed[upper - 1]) / 2)
    smooth = ndtr((cuts - mean[owner]) / spread[owner])
    # A flat part reaches the scores beyond the squeeze, where the logit-normal has no mass.
    smooth += P["flat"] * (levels.ranks[upper] / levels.sizes[owner] - smooth)
    weight = P["w"] / (P["w"] + answers.answered[owner])
    below: Floats = weight * smooth + (1 - weight) * levels.share_below(answers.shares)
    return below
