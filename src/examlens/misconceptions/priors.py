"""The noisy-or model's weak priors, all normal on the logit scale.

They keep a small class's probabilities off 0 and 1, and keep ability from turning into a
misconception. Parameters are in the order that `NoisyOr` describes.
"""

from __future__ import annotations

import numpy as np

from examlens.arrays import Floats, Ints
from examlens.misconceptions.layout import Layout

# Means and standard deviations of a curve's level, slope and bend.
_LEAK = np.array([[-1.5, -1.0, 0.0], [1.4, 0.5, 0.25]])
_BASE_RATE = np.array([[-1.2, 0.0, 0.0], [1.2, 0.35, 0.01]])
_STRENGTH, _SLIP, _STRENGTH_SD = 0.5, -2.5, 0.75
# Standard deviations of what all leaks' slopes share, and what one misconception's strengths do.
_SHARED_SLOPE_SD, _SHARED_STRENGTH_SD = 0.7, 0.5
# Without its misconception, a linked answer is about as likely as any other wrong answer. Written
# distractors differ more in appeal than do the answers that students stumble on.
_LIKE_OTHERS_IF_CHOSEN, _LIKE_OTHERS_IF_FREE = (1.0, 0.7, 0.3), (0.5, 0.4, 0.1)
_MOST_DISTRACTORS, _MOST_RIVALS = 4, 20


class Priors:
    def __init__(self, layout: Layout, slip_parents: Ints, error_logits: Floats) -> None:
        n_links, n_leaks, n = len(layout.cause_node), len(layout.error_columns), len(layout.names)
        self._n_causes = n_causes = n_links + len(slip_parents)
        curves = np.repeat([_LEAK, _BASE_RATE], [n_leaks, n], axis=0)
        # That nearly everyone loses points on a hard question is no sign of a misconception.
        curves[:n_leaks, 0, 0] = np.maximum(_LEAK[0, 0], error_logits - 1)
        strengths = np.repeat([_STRENGTH, _SLIP], [n_links, len(slip_parents)])
        self.means = np.append(strengths, curves[:, 0])
        self._precisions = np.append(np.full(n_causes, _STRENGTH_SD), curves[:, 1]) ** -2

        self._slopes = slice(n_causes + 1, n_causes + 3 * n_leaks, 3)
        self._slope_pool = n_leaks + (_LEAK[1, 1] / _SHARED_SLOPE_SD) ** 2
        self._pools = np.append(layout.cause_parent, n + slip_parents)
        self._pool_sizes = np.bincount(self._pools) + (_STRENGTH_SD / _SHARED_STRENGTH_SD) ** 2

        ties, first = [], n_causes
        for variable in layout.variables:
            others = first + 3 * (len(variable.errors) - 1)
            free = variable.n_unnamed > _MOST_DISTRACTORS
            gaps = (-np.log(min(max(variable.n_unnamed, 1), _MOST_RIVALS)), 0, 0)
            for linked in range(first, others, 3):
                sds = _LIKE_OTHERS_IF_FREE if free else _LIKE_OTHERS_IF_CHOSEN
                ties += [(linked + j, others + j, gaps[j], sds[j] ** -2) for j in range(3)]
            first = others + 3
        tied, anchors, self._gaps, self._ties = np.reshape(ties, (-1, 4)).T
        self._tied, self._anchors = tied.astype(np.intp), anchors.astype(np.intp)
        self.information = self._precisions + self._spread(self._ties, self._ties)

    def evaluate(self, parameters: Floats) -> tuple[float, Floats]:
        """The log-prior, up to a constant, and its gradient."""
        offsets = parameters - self.means
        pull = offsets.copy()
        slopes, strengths = pull[self._slopes], pull[: self._n_causes]
        slopes -= slopes.sum() / self._slope_pool
        strengths -= (np.bincount(self._pools, strengths) / self._pool_sizes)[self._pools]
        pull *= self._precisions
        penalty = pull @ offsets
        if len(self._ties):
            gaps = parameters[self._tied] - parameters[self._anchors] - self._gaps
            penalty += self._ties @ gaps**2
            pull += self._spread(self._ties * gaps, -self._ties * gaps)
        return -float(penalty) / 2, -pull

    def _spread(self, on_tied: Floats, on_anchors: Floats) -> Floats:
        size = len(self.means)
        total = np.bincount(self._tied, on_tied, size) + np.bincount(
            self._anchors, on_anchors, size
        )
        return total.astype(float)
