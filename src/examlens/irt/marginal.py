"""Marginal maximum likelihood for any model that gives each score level a probability."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from examlens.arrays import Bools, Floats
from examlens.irt.ascent import Point, Solver, ascend
from examlens.irt.levels import Levels
from examlens.irt.quadrature import Quadrature
from examlens.irt.start import Answers

_WIDEST_SPACING = 0.6
_SPACING_IN_SDS = 1.25
_MOST_NODES = 1201
_STEEP_INFORMATION = 15.0


class Terms(NamedTuple):
    """A model's share of one step."""

    log_table: Floats
    """Levels x nodes: log probabilities."""
    derivatives: Callable[[Floats], tuple[Floats, Callable[[], Solver]]]
    """From expected counts to the objective's gradient and its complete-data curvature."""
    penalty: float = 0.0


class Categorical(Protocol):
    @property
    def levels(self) -> Levels: ...

    def terms(self, parameters: Floats, nodes: Floats) -> Terms | None: ...


class Likelihood:
    """One exam's marginal likelihood, on a grid kept fine enough for the current parameters."""

    def __init__(self, model: Categorical, answers: Answers, nodes: Floats) -> None:
        self.model, self.answers = model, answers
        self.quadrature = Quadrature(answers)
        self.quadrature.use(nodes)
        self.tolerance = TOL * max(1, len(answers.codes) / 5000)
        self.exposure = answers.answered / len(answers.codes)
        if not answers.complete:
            # The narrowest posterior belongs to the student who answered most.
            most = np.count_nonzero(answers.codes < len(answers.levels), axis=1).max()
            self.exposure = np.minimum(1, self.exposure * most / self.exposure.sum())
        self.evaluations = 0

    def __call__(self, parameters: Floats) -> Point | None:
        terms = self.model.terms(parameters, self.quadrature.nodes)
        if terms is None:
            return None
        self.evaluations += 1
        self.loglik, counts = self.quadrature.expect(terms.log_table)
        self.last, self.log_table = parameters, terms.log_table
        return Point(parameters, self.loglik - terms.penalty, *terms.derivatives(counts))

    def at(self, parameters: Floats) -> Point:
        """Evaluate at parameters that are known to be valid."""
        point = self(parameters)
        assert point is not None
        return point

    def maximise(self, start: Floats) -> tuple[Point, bool]:
        """Climb from `start`, and leave this object evaluated at the end point."""
        terms = self.model.terms(start, self.quadrature.nodes)
        assert terms is not None
        self._refine(terms.log_table, slack=1)
        point, converged = ascend(self, self.at(start), self.tolerance, self._revise)
        return (point if self.last is point.parameters else self.at(point.parameters)), converged

    def _revise(self, point: Point) -> Point:
        return self.at(point.parameters) if self._refine(self.log_table, slack=1.1) else point

    def _refine(self, log_table: Floats, slack: float) -> bool:
        """Space the nodes by the narrowest posterior, if they are too far apart."""
        nodes = self.quadrature.nodes
        spacing = nodes[1] - nodes[0]
        bend = log_table[:, 1:-1] * 2 - log_table[:, 2:] - log_table[:, :-2]
        information = self.model.levels.total(np.exp(log_table[:, 1:-1]) * bend) / spacing**2
        self.peaks = information.max(axis=1)
        if self.peaks.max() > 100:
            # A slope on its way to infinity would otherwise ask for ever more nodes.
            information = np.minimum(
                information, 100 + 4 * np.sort(self.peaks)[(len(self.peaks) - 1) // 2]
            )
        needed = _SPACING_IN_SDS / math.sqrt(1 + (self.exposure @ information).max())
        if spacing <= needed * slack or len(nodes) >= _MOST_NODES:
            return False
        self.quadrature.use(grid(len(self.answers.codes), needed * (1 if slack == 1 else 0.9)))
        return True

    def unbounded(self, point: Point, owners: Floats) -> Bools:
        """The questions that fit no worse when made twice as steep."""
        found = np.zeros(len(self.peaks), dtype=bool)
        steep = np.flatnonzero(self.peaks > _STEEP_INFORMATION)
        for question in steep:
            sharper = self.at(point.parameters * np.where(owners == question, 2, 1))
            found[question] = sharper.value > point.value - 0.01
        return found


TOL = 1e-4


def grid(students: int, spacing: float = _WIDEST_SPACING) -> Floats:
    """Even nodes that reach well past the most extreme of so many students."""
    reach = math.sqrt(2 * math.log(max(students, 100))) + 1.7
    half = min(math.ceil(reach / spacing), _MOST_NODES // 2)
    return np.arange(-half, half + 1) * max(spacing, reach / half)
