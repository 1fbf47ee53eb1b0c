"""Samejima's continuous response model: one-factor analysis of the logits of squeezed scores."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from examlens.arrays import Floats, squeeze, unsqueeze
from examlens.irt.ascent import Point, Solver, ascend, standard_errors, with_expansion
from examlens.irt.continuous import ContinuousModel, logits, without_gaps
from examlens.irt.model import Abilities, Errors, Estimate, Forecast, Scores, chunks
from examlens.irt.quadrature import normal_weights
from examlens.irt.start import SAMPLE, rough_loadings

LEAST_UNIQUENESS = 0.005
"""Of a question's variance. Without a floor the likelihood may have no maximum."""
_NODES = np.linspace(-4.8, 4.8, 21)
_WEIGHTS = normal_weights(_NODES)


@dataclass(frozen=True, eq=False)
class Crm(ContinuousModel):
    """logit score | θ ~ N(mean + loading·θ, uniqueness)."""

    name = "crm"

    mean: Floats
    loading: Floats
    uniqueness: Floats

    @classmethod
    def fit(cls, scores: Scores) -> Estimate:
        likelihood = FactorLikelihood(*without_gaps(logits(scores.points, scores.low, scores.high)))
        point, converged = ascend(likelihood, likelihood(likelihood.start()), 1e-7)
        mean, loading, root = point.parameters.reshape(3, -1)
        uniqueness = likelihood.floor + root**2
        loading = loading * math.copysign(1, loading.sum())
        model = cls(scores.low, scores.high, mean + likelihood.centre, loading, uniqueness)
        abilities = _posterior(*likelihood.evidence(mean, loading, uniqueness))
        stuck = uniqueness < 1.01 * likelihood.floor
        return Estimate(model, abilities, point.value, converged, dominant=stuck)

    def describe(self) -> dict[str, Floats]:
        return {
            "slope": self.loading / np.sqrt(self.uniqueness),
            "difficulty": -self.mean / self.loading,
            "mean": self.mean,
            "loading": self.loading,
            "uniqueness": self.uniqueness,
        }

    def count_parameters(self) -> int:
        return 3 * len(self.mean)

    def standard_errors(self, points: Floats) -> Errors:
        likelihood = FactorLikelihood(*without_gaps(logits(points, self.low, self.high)))
        root = np.sqrt(np.maximum(self.uniqueness - likelihood.floor, 0))
        parameters = np.concatenate([self.mean - likelihood.centre, self.loading, root])
        se = standard_errors(likelihood, parameters, np.arange(len(parameters)))
        se[-len(root) :] *= 2 * root
        names = [name for name in ("mean", "loading", "uniqueness") for _ in root]
        estimates = np.concatenate([self.mean, self.loading, self.uniqueness])
        return Errors(
            np.tile(np.arange(len(root)), 3), names, np.full(len(se), np.nan), estimates, se
        )

    def _evidence(self, points: Floats) -> tuple[Floats, Floats]:
        """Each cell's addition to the posterior's precision-weighted mean, and to its precision."""
        weight = self.loading / self.uniqueness
        pull = np.nan_to_num((logits(points, self.low, self.high) - self.mean) * weight)
        return pull, ~np.isnan(points) * (weight * self.loading)

    def abilities(self, points: Floats) -> Abilities:
        pull, precision = self._evidence(points)
        return _posterior(pull.sum(axis=1), 1 + precision.sum(axis=1))

    def expected(self, abilities: Floats) -> Floats:
        spread = np.sqrt(self.uniqueness)
        means = [
            _logistic_mean(self.mean + abilities[part, None] * self.loading, spread)
            for part in chunks(len(abilities), len(spread) * len(_NODES))
        ]
        return unsqueeze(np.concatenate(means), self.low, self.high)

    def information(self, abilities: Floats) -> Floats:
        return np.tile(self.loading**2 / self.uniqueness, (len(abilities), 1))

    def forecasts(self, points: Floats, cuts: Sequence[Floats]) -> Iterator[Forecast]:
        pull, precision = self._evidence(points)
        all_pull, all_precision = pull.sum(axis=1), 1 + precision.sum(axis=1)
        for i, at in enumerate(cuts):
            ability, se = _posterior(all_pull - pull[:, i], all_precision - precision[:, i])
            centre = self.mean[i] + self.loading[i] * ability
            spread = np.sqrt(self.uniqueness[i] + (self.loading[i] * se) ** 2)
            squeezed = np.clip(squeeze(at, self.low[i], self.high[i]), 1e-12, 1 - 1e-12)
            below = ndtr((np.log(squeezed / (1 - squeezed)) - centre[:, None]) / spread[:, None])
            yield Forecast(
                unsqueeze(_logistic_mean(centre, spread), self.low[i], self.high[i]), below
            )


def _posterior(pull: Floats, precision: Floats) -> Abilities:
    return Abilities(pull / precision, precision**-0.5)


def _logistic_mean(centre: Floats, spread: Floats) -> Floats:
    """E σ(z) for normal z."""
    return 0.5 + np.tanh(centre[..., None] / 2 + spread[..., None] * (_NODES / 2)) @ _WEIGHTS / 2


class FactorLikelihood:
    """The one-factor likelihood of a table with gaps, in means, loadings and √(excess uniqueness).

    The root makes a uniqueness at its floor an ordinary maximum, which is reached quickly.
    """

    def __init__(self, table: Floats, seen: Floats | None) -> None:
        self.count = (
            np.full(table.shape[1], float(len(table))) if seen is None else seen.sum(axis=0)
        )
        self.centre = table.sum(axis=0) / self.count
        table -= self.centre
        if seen is not None:
            table *= seen
        self.table, self.seen = table, seen
        self.squares = np.einsum("ji,ji->i", table, table)
        self.floor = LEAST_UNIQUENESS * self.squares / self.count

    def start(self) -> Floats:
        spread = np.sqrt(self.squares / self.count)
        rows = slice(None, None, 1 + len(self.table) // SAMPLE)
        seen = None if self.seen is None else self.seen[rows]
        loadings = rough_loadings(self.table[rows] / spread, seen)
        return np.concatenate([0 * spread, loadings * spread, np.sqrt(1 - loadings**2) * spread])

    def evidence(self, mean: Floats, loading: Floats, uniqueness: Floats) -> tuple[Floats, Floats]:
        """Each student's posterior precision-weighted mean, and precision."""
        weight = loading / uniqueness
        terms = np.array([mean, loading]) * weight
        offset, precision = terms.sum(axis=1) if self.seen is None else terms @ self.seen.T
        pull = self.table @ weight - offset
        return pull, precision + np.ones(len(pull))

    def __call__(self, parameters: Floats) -> Point:
        mean, loading, root = parameters.reshape(3, -1)
        uniqueness, count = self.floor + root * root, self.count
        pull, precision = self.evidence(mean, loading, uniqueness)
        ability = pull / precision
        moments = np.array([ability, ability * ability + 1 / precision])
        first, second = moments.sum(axis=1) if self.seen is None else moments @ self.seen
        squares = self.squares + count * mean * mean
        cross = ability @ self.table - mean * first
        value = pull @ ability - np.log(precision).sum()
        value -= count @ np.log(2 * np.pi * uniqueness) + (squares / uniqueness).sum()
        residual = squares - loading * (2 * cross - loading * second)
        by_root = root * (residual / uniqueness - count)
        gradient = np.array([-count * mean - loading * first, cross - loading * second, by_root])

        def curvature() -> Solver:
            scale = (uniqueness / count * np.array([[1], [1], [0.5]])).ravel()
            none = np.zeros(len(count))
            shift = np.concatenate([loading, none, none])
            stretch = np.concatenate([none, loading, none])
            return with_expansion(lambda gradient: gradient * scale, shift, stretch, len(pull))

        return Point(parameters, value / 2, (gradient / uniqueness).ravel(), curvature)
