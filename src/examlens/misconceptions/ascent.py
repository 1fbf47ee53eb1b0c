"""Maximising a marginal likelihood by accelerated EM, and the uncertainty at the maximum.

An EM step is the gradient scaled by the information that complete data would give. Using that
scale as the starting point of L-BFGS (Jamshidian and Jennrich's idea) needs tens of passes over
the class where EM needs hundreds.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from examlens.arrays import Floats

MOST_STEPS = 2000

_PLAIN_STEPS = 3
_MEMORY = 8
_LONGEST_MOVE = 2.0
_KRYLOV_DEPTH = 6
_LEAST_INFORMATION = 0.005
_PROBE = 1e-4


@dataclass(frozen=True)
class Information:
    """Complete-data information: single parameters first, then equal blocks of them."""

    diagonal: Floats
    blocks: Floats | None = None

    def solve(self, vector: Floats) -> Floats:
        if self.blocks is None:
            return vector / self.diagonal
        return self._apply(1 / self.diagonal, self._inverse, vector)

    def root(self, vectors: Floats, transpose: bool = False) -> Floats:
        """Multiply each vector by R, or its transpose, where R R' inverts the information."""
        if self.blocks is None:
            return vectors / np.sqrt(self.diagonal)
        root = self._root.swapaxes(1, 2) if transpose else self._root
        return self._apply(self.diagonal**-0.5, root, vectors)

    @cached_property
    def _inverse(self) -> Floats:
        assert self.blocks is not None
        return np.linalg.inv(self.blocks).astype(float, copy=False)

    @cached_property
    def _root(self) -> Floats:
        return np.linalg.cholesky(self._inverse).astype(float, copy=False)

    @staticmethod
    def _apply(diagonal: Floats, blocks: Floats, vectors: Floats) -> Floats:
        singles, rest = vectors[..., : len(diagonal)], vectors[..., len(diagonal) :]
        moved = blocks @ rest.reshape(*rest.shape[:-1], *blocks.shape[:2], 1)
        return np.concatenate([singles * diagonal, moved.reshape(rest.shape)], axis=-1)


class Point(NamedTuple):
    """An objective and its slope at some parameters."""

    parameters: Floats
    loglik: float
    objective: float
    """The log-likelihood plus the log-prior."""
    gradient: Floats
    information: Information


Objective = Callable[[Floats], Point]


def maximise(evaluate: Objective, start: Floats, tolerance: float) -> tuple[Point, bool]:
    """Climb until both the last gain and the gain still predicted are below the tolerance."""
    point, gain = evaluate(start), np.inf
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
    for iteration in range(MOST_STEPS):
        direction = _direction(point, history)
        predicted = float(point.gradient @ direction)
        if predicted < tolerance and gain < tolerance:
            return point, True
        trial = _search(evaluate, point, direction, predicted)
        if trial is None:
            if not history:
                return point, predicted < tolerance
            history.clear()
            continue
        move, change = trial.parameters - point.parameters, point.gradient - trial.gradient
        curvature = float(move @ change)
        # The first steps are EM's own, so that the climb enters the same basin as EM would.
        if iteration >= _PLAIN_STEPS - 1 and curvature > 0:
            history.append((move, change, curvature))
        point, gain = trial, trial.objective - point.objective
    return point, False


def _direction(point: Point, history: deque[tuple[Floats, Floats, float]]) -> Floats:
    direction, shares = point.gradient.copy(), []
    for move, change, curvature in reversed(history):
        shares.append(move.dot(direction) / curvature)
        direction -= shares[-1] * change
    direction = point.information.solve(direction)
    for move, change, curvature in history:
        direction += (shares.pop() - change.dot(direction) / curvature) * move
    return direction


def _search(evaluate: Objective, point: Point, direction: Floats, slope: float) -> Point | None:
    """A higher point along the direction, or None if there is none."""
    length = _LONGEST_MOVE / max(float(np.abs(direction).max()), _LONGEST_MOVE)
    for _ in range(12):
        trial = evaluate(point.parameters + length * direction)
        gain = trial.objective - point.objective
        if gain > 1e-4 * length * slope:
            break
        length /= 3
    else:
        return None
    # Where the slope has not begun to fall, EM would crawl: stride on.
    while trial.gradient @ direction > 0.9 * slope and length < 1000:
        length *= 4
        further = evaluate(point.parameters + length * direction)
        if not further.objective > trial.objective:
            break
        trial = further
    return trial


class Covariance:
    """The inverse of the observed information at a maximum.

    It differs from the complete-data covariance only in the few directions where not knowing
    the hidden states matters. Those are found by a Krylov search from the gradients of the
    quantities of interest, at one pass over the class for each direction.
    """

    def __init__(self, evaluate: Objective, point: Point, gradients: Floats) -> None:
        self._root = root = point.information.root
        basis: list[Floats] = []
        images: list[Floats] = []
        fresh = list(root(gradients, transpose=True))
        for _ in range(_KRYLOV_DEPTH):
            known = len(images)
            for vector in fresh:
                size = np.linalg.norm(vector)
                for other in basis:
                    vector = vector - (other @ vector) * other
                if np.linalg.norm(vector) > 1e-3 * size:
                    basis.append(vector / np.linalg.norm(vector))
                    moved = evaluate(point.parameters + _PROBE * root(basis[-1]))
                    images.append(root(point.gradient - moved.gradient, transpose=True) / _PROBE)
            fresh = images[known:]
        spanned = np.reshape(basis, (-1, len(point.parameters)))
        projected = spanned @ np.reshape(images, spanned.shape).T
        values, vectors = np.linalg.eigh((projected + projected.T) / 2)
        self._directions = vectors.T @ spanned
        self._stretches = np.maximum(values, _LEAST_INFORMATION) ** -0.5 - 1

    def deviation(self, noise: Floats) -> Floats:
        """Turn standard normal noise into a draw of the parameters' error."""
        return self._root(noise + (self._directions @ noise * self._stretches) @ self._directions)
