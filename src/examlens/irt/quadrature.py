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
_MOST_DENSE_CELLS, _ALWAYS_DENSE_CELLS = 4_000_000, 30_000
_BLOCK_CELLS, _BLOCK_PATTERNS = 15_000, 4000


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
        self.students = repeats.sum()
        self.underflows = False

    def integrate(self, log_table: Floats, prior: Floats, window: slice) -> tuple[float, Floats]:
        """The log-likelihood within the window, and the expected count of each level there."""
        joint = self.answers @ log_table[:, window]
        loglik = 0.0
        if self.underflows:
            peaks = joint.max(axis=1)
            joint -= peaks[:, None]
            loglik = self.repeats @ peaks
        marginal = np.exp(joint, out=joint) @ prior[window]
        if not self.underflows and marginal.min() < _UNDERFLOW:
            self.underflows = True
            return self.integrate(log_table, prior, window)
        joint *= (self.repeats / marginal)[:, None]
        self.likelihood, self.window = joint, window
        return loglik + self.repeats @ np.log(marginal), (self.transposed @ joint) * prior[window]

    def cover(self, log_table: Floats, prior: Floats, window: slice) -> tuple[float, Floats]:
        """Integrate, widening the window until its edges carry no mass."""
        reach = 1
        while True:
            result = self.integrate(log_table, prior, window)
            self.mass = np.ones(len(self.repeats)) @ self.likelihood * prior[window] / self.students
            wider = slice(
                max(0, window.start - reach * int(self.mass[0] > _EDGE_MASS)),
                min(len(prior), window.stop + reach * int(self.mass[-1] > _EDGE_MASS)),
            )
            if wider == window:
                return result
            window, reach = wider, 2 * reach

    def needed(self, nodes: int, spare: int) -> slice:
        """The nodes that held mass in `cover`, with one more below and `spare` more above."""
        held = np.flatnonzero(self.mass > _EDGE_MASS / 10) + self.window.start
        return slice(max(0, int(held[0]) - 1), min(nodes, int(held[-1]) + 1 + spare))


class Quadrature:
    """One exam's answers, arranged for repeated E-steps."""

    def __init__(self, answers: Answers, nodes: Floats) -> None:
        order = answers.rough_abilities().argsort()
        codes = np.ascontiguousarray(answers.codes).take(order, axis=0)
        rows = codes.view(f"V{codes.shape[1] * codes.itemsize}").ravel()
        first = np.append(True, rows[1:] != rows[:-1])
        self.pattern = np.empty(len(order), dtype=np.intp)
        self.pattern[order] = first.cumsum() - 1
        repeats, codes = np.bincount(self.pattern).astype(float), codes[first]
        levels = len(answers.levels)
        cells = levels * len(codes)
        well_filled = levels * len(order) <= _DENSE_LEVELS_PER_ANSWER * answers.answered.sum()
        dense = cells <= (_MOST_DENSE_CELLS if well_filled else _ALWAYS_DENSE_CELLS)
        # More blocks mean narrower windows, but each has a fixed cost.
        count = max(1, round((codes.size / _BLOCK_CELLS) ** 0.6), len(codes) // _BLOCK_PATTERNS)
        size = -(-len(codes) // count)
        self.blocks = [
            _Block(codes[i : i + size], repeats[i : i + size], levels, dense)
            for i in range(0, len(codes), size)
        ]
        self.use(nodes)

    def use(self, nodes: Floats) -> None:
        """Integrate on these nodes from now on."""
        self.nodes, self.prior = nodes, normal_weights(nodes)
        self.windows: list[slice] = []

    def expect(self, log_table: Floats) -> tuple[float, Floats]:
        """The marginal log-likelihood, and the expected levels x nodes table of counts."""
        guess = slice(0, len(self.nodes))
        if len(self.blocks) == 1:
            return self.blocks[0].integrate(log_table, self.prior, guess)
        loglik, counts = 0.0, np.zeros(log_table.shape)
        for i, block in enumerate(self.blocks):
            placed = i < len(self.windows)
            part, expected = block.cover(
                log_table, self.prior, self.windows[i] if placed else guess
            )
            loglik += part
            counts[:, block.window] += expected
            if placed:
                self.windows[i] = block.window  # Never narrowed again, so the objective is steady.
            else:
                self.windows.append(block.needed(len(self.nodes), spare=1))
                guess = block.needed(len(self.nodes), spare=4)
        return loglik, counts

    def abilities(self) -> tuple[Floats, Floats]:
        """Each student's posterior mean and standard deviation at the last E-step."""
        powers = self.prior[:, None] * self.nodes[:, None] ** np.arange(3)
        moments = np.concatenate([block.likelihood @ powers[block.window] for block in self.blocks])
        mean = moments[:, 1] / moments[:, 0]
        spread = np.sqrt(np.maximum(moments[:, 2] / moments[:, 0] - mean * mean, 0))
        return mean[self.pattern], spread[self.pattern]
