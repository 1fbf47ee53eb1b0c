"""The default model: each misconception causes its errors by itself, and ability causes the rest.

A held misconception fires on a link with that link's strength. When none fires, the answer comes
from the leak, a multinomial logit in ability. When several fire, they compete.
"""

from __future__ import annotations

import numpy as np

from examlens.arrays import Floats, Ints
from examlens.misconceptions.ascent import Information, Point
from examlens.misconceptions.inference import Inference
from examlens.misconceptions.layout import Layout

LEVELS = np.linspace(-2.4, 2.4, 7)

_BASIS = np.column_stack([np.ones_like(LEVELS), LEVELS, LEVELS**2 - 1])
_PRODUCTS = (_BASIS[:, :, None] * _BASIS[:, None, :]).reshape(len(LEVELS), -1)

# Normal priors on the logit scale, as (mean, standard deviation) of level, slope and bend.
_LEAK_PRIOR = (-1.5, 2.0), (-1.0, 0.5), (0.0, 0.2)
_BASE_RATE_PRIOR = (-1.2, 1.3), (0.0, 0.5), (0.0, 0.01)
_SHARED_SLOPE_SD = 0.7
_STRENGTH_MEAN, _STRENGTH_SD, _SHARED_STRENGTH_SD = 0.5, 1.0, 0.5


class NoisyOr:
    """Parameters: each cause's logit strength, then three coefficients for each curve.

    There is a curve in ability for each error's leak and for each misconception's base rate.
    """

    level_weights = np.exp(-(LEVELS**2) / 2) / np.exp(-(LEVELS**2) / 2).sum()

    def __init__(self, layout: Layout, codes: Ints) -> None:
        self.layout = layout
        self.inference = Inference(layout, codes, self.level_weights)
        self._codes = codes
        self.curves = np.delete(np.arange(len(layout.column_node)), layout.first_column)
        self._n_causes, self._n_leaks = len(layout.cause_node), len(self.curves) - len(layout.names)
        # A base rate's bend is held at 0 by its prior, and is there only to keep the blocks equal.
        self.n_parameters = self._n_causes + 3 * self._n_leaks + 2 * len(layout.names)
        priors = np.array([_LEAK_PRIOR] * self._n_leaks + [_BASE_RATE_PRIOR] * len(layout.names))
        self._means = np.append(np.full(self._n_causes, _STRENGTH_MEAN), priors[..., 0])
        self._precisions = np.append(np.full(self._n_causes, _STRENGTH_SD), priors[..., 1]) ** -2
        self._prior_blocks = priors[..., 1, None] ** -2 * np.eye(3)
        self.leak_slopes = slice(self._n_causes + 1, self._n_causes + 3 * self._n_leaks, 3)
        self._flat_columns = (
            len(layout.column_node) * np.arange(len(LEVELS))[:, None] + layout.cell_column
        ).ravel()

    def start(self) -> Floats:
        """The priors' means, with leaks at the observed rates, less where a cause shares them."""
        layout = self.layout
        logits = layout.logits(self._codes)
        logits[layout.cause_column] -= 1
        start = self._means.copy()
        start[self._n_causes :: 3][: self._n_leaks] = logits[layout.error_columns]
        return start

    def tables(self, parameters: Floats) -> Floats:
        leaks, hazards = self._parts(parameters)
        return combine(self.layout, leaks, hazards)[0]

    def evaluate(self, parameters: Floats) -> Point:
        layout = self.layout
        leaks, hazards = self._parts(parameters)
        tables, leaked, total, own = combine(layout, leaks, hazards)
        loglik, counts = self.inference.expected_counts(tables)
        ratios = counts / (tables + 1e-300)

        from_leak = ratios * leaked
        by_column = np.bincount(self._flat_columns, from_leak.ravel()).reshape(leaks.shape)
        unfired = np.add.reduceat(by_column, layout.first_column, axis=1)[:, layout.column_node]
        curve_gradient = (by_column - unfired * leaks)[:, self.curves].T @ _BASIS
        spread = (unfired * leaks * (1 - leaks))[:, self.curves].T @ _PRODUCTS

        cause, row, cell, _ = layout.active
        share = _fired_share(total)
        summed = ratios.sum(axis=0)
        by_row = layout.row_totals(summed * own) * (np.exp(-total) - share) / total
        by_row -= layout.row_totals(from_leak.sum(axis=0))
        strengths = -np.expm1(-hazards)
        slope = np.bincount(cause, by_row[row] + share[row] * summed[cell], self._n_causes)
        exposed = np.bincount(cause, layout.row_totals(counts.sum(axis=0))[row], self._n_causes)

        pull = self._prior_pull(parameters)
        return Point(
            parameters,
            loglik,
            loglik - float(pull @ (parameters - self._means)) / 2,
            np.append(slope * strengths, curve_gradient) - pull,
            Information(
                exposed * strengths * (1 - strengths) + _STRENGTH_SD**-2,
                spread.reshape(-1, 3, 3) + self._prior_blocks,
            ),
        )

    def probes(self, parameters: Floats) -> Floats:
        """Directions that move each misconception's base rate, and its strengths."""
        n = len(self.layout.names)
        probes = np.zeros((2 * n, len(parameters)))
        probes[np.arange(n), self._n_causes + 3 * (self._n_leaks + np.arange(n))] = 1
        probes[n + self.layout.cause_parent, np.arange(self._n_causes)] = 1
        return probes

    def orient(self, parameters: Floats) -> Floats:
        """Strengths are positive, so a misconception can never come out inverted."""
        return parameters

    def _parts(self, parameters: Floats) -> tuple[Floats, Floats]:
        layout = self.layout
        logits = np.zeros((len(LEVELS), len(layout.column_node)))
        logits[:, self.curves] = _BASIS @ parameters[self._n_causes :].reshape(-1, 3).T
        odds = np.exp(logits.clip(-100, 100))
        leaks = odds / np.add.reduceat(odds, layout.first_column, axis=1)[:, layout.column_node]
        return leaks, np.logaddexp(0, parameters[: self._n_causes])

    def _prior_pull(self, parameters: Floats) -> Floats:
        """Minus the log-prior's gradient.

        The leaks' slopes are pooled, which keeps ability general: it cannot cheaply turn into
        one misconception. The strengths of a misconception's links are pooled too.
        """
        layout = self.layout
        offsets = parameters - self._means
        slopes, strengths = offsets[self.leak_slopes], offsets[: self._n_causes]
        slopes -= slopes.sum() / (self._n_leaks + (_LEAK_PRIOR[1][1] / _SHARED_SLOPE_SD) ** 2)
        sizes = np.bincount(layout.cause_parent) + (_STRENGTH_SD / _SHARED_STRENGTH_SD) ** 2
        strengths -= (np.bincount(layout.cause_parent, strengths) / sizes)[layout.cause_parent]
        return offsets * self._precisions


def combine(
    layout: Layout, leaks: Floats, hazards: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Tables from leaks (levels x columns) and each cause's hazard, -log(1 - strength).

    Also gives the leak's part of the tables, and the active hazard in each row and each cell.
    """
    cause, _, cell, _ = layout.active
    own = np.bincount(cell, hazards[cause], layout.n_cells).astype(float, copy=False)
    total = layout.row_totals(own) + 1e-300
    leaked = leaks[:, layout.cell_column] * np.exp(-total)[layout.cell_row]
    return leaked + own * _fired_share(total)[layout.cell_row], leaked, total, own


def _fired_share(total: Floats) -> Floats:
    """The chance that anything fires, per unit of hazard."""
    return -np.expm1(-total) / total
