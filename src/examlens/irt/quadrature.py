"""The E-step: integrate each student's ability out, on an even grid of nodes.

A student's posterior covers only a few nodes. So students are sorted by rough ability and cut into
blocks, and each block visits only its own window of the grid. Every posterior here is log-concave,
so a window whose edges carry no mass holds all of it.
"""

from typing import Any

import numpy as np

from examlens.arrays import Floats
from examlens.irt.levels import Codes
from examlens.irt.start import Answers

_EDGE_MASS = 2e-6
_UNDERFLOW = 1e-200
_DENSE_LEVELS_PER_ANSWER = 5
_DENSE_CELLS = 4_000_000


def normal_weights(nodes: Floats) -> Floats:
    """The standard normal distribution on evenly spaced nodes."""
    heights = np.exp(-0.5 * nodes * nodes)
    weights: Floats = heights / heights.sum()
    return weights


def indicators(codes: Codes, levels: int, *, dense: bool) -> Any:
    """A students x levels matrix with a 1 for each answer."""
    if dense:
        table = np.zeros((levels + 1, len(codes)))
        table[codes, np.arange(len(codes))[:, None]] = 1
        return table[:-1].T
    from scipy.sparse import csr_array

    seen = codes < levels
    bounds = np.zeros(len(codes) + 1, dtype=np.int32)
    np.cumsum(seen.sum(axis=1), out=bounds[1:])
    return csr_array((np.ones(bounds[-1]), codes[seen], bounds), shape=(len(codes), levels))


class _Block:
    """Distinct answer patterns of similar ability, and how many students gave each."""

    def __init__(self, codes: Codes, repeats: Floats, levels: int, dense: bool) -> None:
        self.answers = indicators(codes, levels, dense=dense)
        self.transposed = self.answers.T
        self.repeats = repeats
        self.students = float(repeats.sum())
        self.window = slice(0)
        self.underflows = False

    def integrate(self, log_table: Floats, prior: Floats) -> tuple[float, Floats]:
        """The log-likelihood within the window, and the expected count of each level there."""
        weights = prior[self.window]
        joint = self.answers @ log_table[:, self.window]
        loglik = 0.0
        if self.underflows:
            peaks = joint.max(axis=1)
            joint -= peaks[:, None]
            loglik = self.repeats @ peaks
        self.likelihood = np.exp(joint, out=joint)
        marginal = joint @ weights
        if not self.underflows and marginal.min() < _UNDERFLOW:
            self.underflows = True
            return self.integrate(log_table, prior)
        self.scale = self.repeats / marginal
        joint *= self.scale[:, None]
        return loglik + self.repeats @ np.log(marginal), (self.transposed @ joint) * weights

    def mass(self, prior: Floats) -> Floats:
        """The mean posterior of the block's students, after `integrate`."""
        mass: Floats = np.ones(len(self.repeats)) @ self.likelihood * prior[self.window]
        return mass / self.students


class Quadrature:
    """One exam's answers, arranged for repeated E-steps."""

    def __init__(self, answers: Answers) -> None:
        rough = answers.rough_abilities()
        order = rough.argsort()
        codes = np.ascontiguousarray(answers.codes).take(order, axis=0)
        rows = codes.view(f"V{codes.shape[1] * codes.itemsize}").ravel()
        first = np.append(True, rows[1:] != rows[:-1])
        self.pattern = np.empty(len(order), dtype=np.intp)
        self.pattern[order] = first.cumsum() - 1
        repeats = np.bincount(self.pattern).astype(float)
        codes = codes[first]
        levels = len(answers.levels)
        dense = (
            levels * len(order) <= _DENSE_LEVELS_PER_ANSWER * answers.answered.sum()
            or levels * len(codes) <= 30_000
        ) and levels * len(codes) <= _DENSE_CELLS
        count = max(1, round(max((codes.size / BLOCK) ** 0.6, len(codes) / 4000)))
        size = -(-len(codes) // count)
        self.blocks = [
            _Block(codes[i : i + size], repeats[i : i + size], levels, dense)
            for i in range(0, len(codes), size)
        ]

    def use(self, nodes: Floats) -> None:
        """Integrate on these nodes from now on."""
        self.nodes = nodes
        self.prior = normal_weights(nodes)
        self.placed = False

    def expect(self, log_table: Floats) -> tuple[float, Floats]:
        """The marginal log-likelihood, and the expected levels x nodes table of counts."""
        last = len(self.nodes)
        window = slice(0, last)
        if len(self.blocks) == 1:
            self.blocks[0].window = window
            return self.blocks[0].integrate(log_table, self.prior)
        loglik, counts = 0.0, np.zeros(log_table.shape)
        for block in self.blocks:
            if not self.placed:
                block.window = window
            reach = 1 if self.placed else 3
            while True:
                part, part_counts = block.integrate(log_table, self.prior)
                mass, window = block.mass(self.prior), block.window
                block.window = slice(
                    max(0, window.start - reach * int(mass[0] > _EDGE_MASS)),
                    min(last, window.stop + reach * int(mass[-1] > _EDGE_MASS)),
                )
                if block.window == window:
                    break
                reach *= 2
            loglik += part
            counts[:, window] += part_counts
            block.used = window
            if not self.placed:
                held = (mass > _EDGE_MASS / 10).nonzero()[0] + window.start
                block.window = slice(max(0, int(held[0]) - 1), min(last, int(held[-1]) + 2))
                window = slice(block.window.start, min(last, block.window.stop + 3))
        self.placed = True
        return loglik, counts

    def abilities(self) -> tuple[Floats, Floats]:
        """Each student's posterior mean and standard deviation at the last E-step."""
        powers = self.prior[:, None] * self.nodes[:, None] ** np.arange(3)
        moments = np.concatenate(
            [
                block.likelihood @ powers[getattr(block, "used", block.window)]
                for block in self.blocks
            ]
        )
        mean = moments[:, 1] / moments[:, 0]
        spread = np.sqrt(np.maximum(moments[:, 2] / moments[:, 0] - mean * mean, 0))
        return mean[self.pattern], spread[self.pattern]


BLOCK = 8000
