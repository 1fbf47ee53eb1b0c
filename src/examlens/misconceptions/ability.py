"""The rival explanation to every misconception: one ability, and nothing else.

It is made as supple as one dimension allows. Each error has a smooth curve of its own, which may
peak among middling students, and the distribution of ability is estimated too.
"""

from __future__ import annotations

import numpy as np
from scipy.special import ndtr

from examlens.arrays import Floats, Ints
from examlens.misconceptions.ascent import Information, Point
from examlens.misconceptions.layout import Layout

_LEVELS = np.linspace(-3.3, 3.3, 23)
_LOG_NORMAL = -(_LEVELS**2) / 2

# Prior standard deviations of a curve's level, slope and ever finer bends: for one error, shared
# by a misconception's errors, and shared by all errors.
_OWN = np.array([2.0, 0.5, 0.25, 0.12, 0.08, 0.05])
_SHARED_BY_LINKS = np.array([0.0, 0.4, 0.25, 0.1, 0.05, 0.03])
_SHARED_BY_ALL = np.array([1.0, 0.7, 0.3, 0.2, 0.1, 0.05])
_MEANS = np.array([-1.5, -1.0, 0, 0, 0, 0])
_SHAPE = np.array([0.01, 0.1, 0.2, 0.3, 0.3, 0.3])
"""The same for the logarithm of ability's density."""


def _basis() -> Floats:
    """A constant, a line and waves, made orthonormal over a normal class."""
    waves = np.cos(np.pi * np.outer(ndtr(_LEVELS / 1.6), np.arange(2, len(_OWN))))
    root = np.sqrt(np.exp(_LOG_NORMAL) / np.exp(_LOG_NORMAL).sum())[:, None]
    q, r = np.linalg.qr(root * np.column_stack([np.ones_like(_LEVELS), _LEVELS, waves]))
    return np.asarray(q * np.sign(r.diagonal()) / root)


BASIS = _basis()
_PRODUCTS = (BASIS[:, :, None] * BASIS[:, None, :]).reshape(len(BASIS), -1)


class AbilityAlone:
    """Parameters: a row of basis coefficients for each error, then one for ability's density."""

    def __init__(self, layout: Layout, codes: Ints) -> None:
        self.layout = layout
        n_variables = len(layout.variables)
        self.starts = layout.first_column[:n_variables]
        self.node = layout.column_node[: layout.sizes[:n_variables].sum()]
        self.given = (
            codes[:, self.node] == np.arange(len(self.node)) - self.starts[self.node]
        ) * 1.0
        self._errors = layout.error_columns
        linked = np.zeros((len(layout.names), len(self.node)))
        linked[layout.cause_parent, layout.cause_column] = 1
        linked = linked[:, self._errors]
        self._precisions = np.linalg.inv(
            np.multiply.outer(_OWN**2, np.eye(len(self._errors)))
            + np.multiply.outer(_SHARED_BY_LINKS**2, linked.T @ linked)
            + _SHARED_BY_ALL[:, None, None] ** 2
        )
        self._means = np.vstack([np.tile(_MEANS, (len(self._errors), 1)), 0 * _MEANS]).ravel()
        spreads = np.vstack([np.tile(_OWN, (len(self._errors), 1)), _SHAPE])
        self._prior_blocks = spreads[:, :, None] ** -2 * np.eye(len(_OWN))
        self._start = self._means.copy()
        self._start[: -len(_OWN) : len(_OWN)] = layout.logits(codes)[self._errors]

    def start(self) -> Floats:
        return self._start

    def logits(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Levels x columns, and the levels' own; both are linear in the parameters."""
        curves = BASIS @ parameters.reshape(-1, len(_OWN)).T
        logits = np.zeros((len(BASIS), len(self.node)))
        logits[:, self._errors] = curves[:, :-1]
        return logits, curves[:, -1]

    def node_totals(self, values: Floats) -> Floats:
        """For each column, the sum over its variable's columns."""
        return np.add.reduceat(values, self.starts, axis=-1)[..., self.node]

    def infer(self, parameters: Floats) -> tuple[Floats, Floats, Floats, float]:
        """Levels x columns of chances, the levels' weights, posteriors and the log-likelihood."""
        logits, shape = self.logits(parameters)
        odds = np.exp(logits.clip(-100, 100))
        chances = odds / self.node_totals(odds)
        logs = _LOG_NORMAL + shape
        logs -= np.logaddexp.reduce(logs)
        joint = np.log(chances) @ self.given.T + logs[:, None]
        peak = joint.max(axis=0)
        joint = np.exp(joint - peak, out=joint)
        total = joint.sum(axis=0)
        return chances, np.exp(logs), joint / total, float(np.sum(np.log(total) + peak))

    def gradient(self, by_logit: Floats, by_level: Floats) -> Floats:
        """Carry slopes in the two results of `logits` back to the parameters."""
        return (np.vstack([by_logit[:, self._errors].T, by_level]) @ BASIS).ravel()

    def prior_pull(self, offsets: Floats) -> Floats:
        """The prior's precision matrix times a vector."""
        rows = offsets.reshape(-1, len(_OWN))
        pulled = (self._precisions @ rows[:-1].T[:, :, None])[:, :, 0].T
        return np.append(pulled, rows[-1] / _SHAPE**2)

    def evaluate(self, parameters: Floats) -> Point:
        chances, weights, posteriors, loglik = self.infer(parameters)
        counts = posteriors @ self.given
        expected = self.node_totals(counts) * chances
        students = len(self.given) * weights
        pull = self.prior_pull(parameters - self._means)
        spread = np.vstack([(expected * (1 - chances))[:, self._errors].T, students]) @ _PRODUCTS
        return Point(
            parameters,
            loglik,
            loglik - float(pull @ (parameters - self._means)) / 2,
            self.gradient(counts - expected, posteriors.sum(axis=1) - students) - pull,
            Information(np.empty(0), spread.reshape(self._prior_blocks.shape) + self._prior_blocks),
        )
