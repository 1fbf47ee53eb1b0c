"""The generalised partial credit model: P(rank k | θ) ∝ exp(k·a·θ + d_k)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from examlens.arrays import Floats
from examlens.ascent import Derivatives, Solver, with_expansion
from examlens.irt.categorical import CategoricalModel
from examlens.irt.marginal import Terms
from examlens.irt.model import Estimate, Scores

_SAFE_EXPONENT = 600
_DEGREE = 5


@dataclass(frozen=True, eq=False)
class Gpcm(CategoricalModel):
    name = "gpcm"

    @classmethod
    def fit(cls, scores: Scores) -> Estimate:
        answers = cls.observe(scores)
        question = answers.levels.question
        # The model is exact if ability is normal within each level, with evenly spaced means.
        within = 1 - answers.loadings**2
        means = answers.loadings[question] * answers.standard_ranks
        slopes = answers.loadings / (answers.rank_spread * within)
        return cls.climb(
            answers, slopes, np.log(answers.shares) - means**2 / (2 * within[question])
        )

    def describe(self) -> dict[str, Floats]:
        rise = self.intercepts[self.levels.ends - 1]
        return {"slope": self.slopes, "difficulty": -rise / ((self.sizes - 1) * self.slopes)}

    def describe_levels(self) -> dict[str, Floats]:
        upper = self.levels.upper
        steps = self.intercepts[upper - 1] - self.intercepts[upper]
        return {
            "intercept": self.intercepts[upper],
            "threshold": steps / self.slopes[self.levels.question[upper]],
        }

    @cached_property
    def _ranks(self) -> Floats:
        """Ranks counted from the middle, which halves the largest exponent."""
        return self.levels.ranks - (self.sizes[self.levels.question] - 1) / 2

    def terms(self, parameters: Floats, nodes: Floats) -> Terms:
        levels, count = self.levels, len(self.sizes)
        slopes, intercepts = parameters[:count], parameters[count:]
        lines = np.array([slopes[levels.question] * self._ranks, intercepts])
        basis = np.array([nodes, np.ones(len(nodes))])
        logits = lines.T @ basis
        if np.abs(lines).max() * (1 + np.abs(nodes).max()) > _SAFE_EXPONENT:
            logits -= np.maximum.reduceat(logits, levels.starts).repeat(self.sizes, axis=0)
        odds = np.exp(logits)
        sums = levels.total(odds)
        logits -= np.log(sums).repeat(self.sizes, axis=0)

        def derivatives(counts: Floats) -> Derivatives:
            present = levels.total(counts)
            fitted = odds * (present / sums).repeat(self.sizes, axis=0)
            by_ability, by_level = basis @ (counts - fitted).T
            gradient = np.concatenate([levels.total(by_ability * self._ranks), by_level])

            def curvature() -> Solver:
                shift = np.concatenate([np.zeros(count), lines[0]])
                stretch = np.concatenate([slopes, np.zeros(len(levels))])
                solve = self._solver(fitted, present, nodes, basis[1] @ counts.T)
                return with_expansion(solve, shift, stretch, present.sum(axis=1).max())

            return gradient, curvature

        return Terms(logits, derivatives)

    def _solver(self, fitted: Floats, present: Floats, nodes: Floats, observed: Floats) -> Solver:
        """Invert the complete-data information in time linear in the number of levels.

        Read as a Poisson model of counts by level and node, a question has a diagonal block for its
        intercepts. Its per-node normalisers vary smoothly, so a few basis functions stand for them.
        """
        levels, count, ranks = self.levels, len(self.sizes), self._ranks
        basis = np.empty((len(nodes), _DEGREE + 1))
        basis[:, 0] = nodes
        basis[:, 1:] = np.tanh(nodes / 3)[:, None] ** np.arange(1, _DEGREE + 1)
        # A level expected far less often than it occurs would otherwise leap past its optimum.
        totals = np.maximum(fitted.sum(axis=1), observed)
        sums = fitted @ basis
        sums[:, 0] *= ranks
        means = sums / totals[:, None]
        products = (basis[:, :, None] * basis[:, None, :]).reshape(len(nodes), -1)
        scatter = (present @ products).reshape(count, _DEGREE + 1, -1)
        cross = fitted @ (basis * nodes[:, None]) * ranks[:, None]
        cross[:, 0] *= ranks
        scatter[:, 0] = scatter[:, :, 0] = levels.total(cross)
        between = (sums[:, :, None] * means[:, None, :]).reshape(len(levels), -1)
        scatter -= levels.total(between).reshape(scatter.shape)
        inverse = np.linalg.inv(scatter + 1e-6 * np.eye(_DEGREE + 1))

        def solve(gradient: Floats) -> Floats:
            by_level = gradient[count:]
            reduced = -levels.total(means * by_level[:, None])
            reduced[:, 0] += gradient[:count]
            step = (inverse @ reduced[:, :, None])[:, :, 0]
            shifts = by_level / totals - np.vecdot(means, step.repeat(self.sizes, axis=0))
            return np.concatenate([step[:, 0], shifts])

        return solve
