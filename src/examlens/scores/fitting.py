"""Maximum-likelihood fits of the four families, for many samples at once.

Each is an exponential family, so after one pass for four sufficient statistics the cost no longer
depends on the number of students. Arrays here have one entry per sample.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy import special

from examlens.arrays import Floats, Ints
from examlens.scores.families import (
    Beta,
    Family,
    LogitNormal,
    Normal,
    TruncatedExponential,
    TruncatedNormal,
)

FAMILIES = ("normal", "truncated-normal", "beta", "logit-normal")

_MOST_STEPS = 60
_DECREMENT = 1e-13
# 96 nodes integrate a normal, or an exponential, over 25 standard deviations each way to 1e-11.
_NODES, _WEIGHTS = leggauss(96)
_REACH = 25.0


@dataclass(frozen=True)
class Estimates:
    """The fitted parameters of every sample."""

    loglik: Floats
    """Samples x `FAMILIES`: the mean log-likelihood per student."""
    normal: tuple[Floats, Floats]
    truncated: tuple[Floats, Floats]
    """The coefficients of x and x² in the log density."""
    beta: tuple[Floats, Floats]
    logit_normal: tuple[Floats, Floats]

    def families(self, sample: int) -> dict[str, Family]:
        """One sample's four distributions."""

        def of(pair: tuple[Floats, Floats]) -> tuple[float, float]:
            return float(pair[0][sample]), float(pair[1][sample])

        linear, square = of(self.truncated)
        # Nearer to 0 than this, the limit is the more accurate way to compute the same curve.
        truncated: Family = (
            TruncatedNormal(-linear / (2 * square), math.sqrt(-0.5 / square))
            if square < -1e-6
            else TruncatedExponential(linear)
        )
        fitted = Normal(*of(self.normal)), truncated, Beta(*of(self.beta))
        return dict(zip(FAMILIES, [*fitted, LogitNormal(*of(self.logit_normal))], strict=True))


def estimate(x: Floats, sizes: Ints) -> Estimates:
    """Fit samples of squeezed totals, laid end to end in `x`. Each must vary."""
    starts = np.cumsum(sizes) - sizes
    log_x, log_rest = np.log(x), np.log1p(-x)
    statistics = np.array([x, x * x, log_x, log_rest, (log_x - log_rest) ** 2])
    mean, square, mean_log, mean_log_rest, logit_square = (
        np.add.reduceat(statistics, starts, axis=1) / sizes
    )
    sd = np.sqrt(square - mean**2)
    logit_mean = mean_log - mean_log_rest
    logit_sd = np.sqrt(logit_square - logit_mean**2)
    linear, quadratic, truncated_loglik = _truncated_normal(mean, sd)
    alpha, beta = _beta(mean_log, mean_log_rest)
    entropy = 0.5 * math.log(2 * math.pi * math.e)
    loglik = [
        -np.log(sd) - entropy,
        truncated_loglik,
        (alpha - 1) * mean_log + (beta - 1) * mean_log_rest - special.betaln(alpha, beta),
        -np.log(logit_sd) - entropy - mean_log - mean_log_rest,
    ]
    return Estimates(
        np.array(loglik).T, (mean, sd), (linear, quadratic), (alpha, beta), (logit_mean, logit_sd)
    )


def _truncated_normal(mean: Floats, sd: Floats) -> tuple[Floats, Floats, Floats]:
    """The coefficients of x and x², and the mean log-likelihood.

    Newton steps on exp(a·z + b·z²) with b ≤ 0, where z is standardised so that the moments to
    match are 0 and 1. Quadrature keeps them exact at b = 0, where the closed forms break down.
    """
    low, high = np.maximum(-mean / sd, -_REACH), np.minimum((1 - mean) / sd, _REACH)
    half = (high - low)[:, None] / 2
    z = low[:, None] + half * (_NODES + 1)
    z2, weights = z * z, half * _WEIGHTS
    powers = np.array([weights, weights * z, weights * z2, weights * z2 * z, weights * z2 * z2])
    a, b = np.zeros_like(mean), np.full_like(mean, -0.5)
    for _ in range(_MOST_STEPS):
        moments = np.vecdot(powers, np.exp(a[:, None] * z + b[:, None] * z2))
        m1, m2, m3, m4 = moments[1:] / moments[0]
        variance = m2 - m1 * m1
        lean = (m3 - m1 * m2) / variance
        curvature, pull = m4 - m2 * m2 - lean * lean * variance, 1 - m2 + lean * m1
        step_b = np.minimum(pull / curvature, -b)
        decrement = m1 * m1 / variance + curvature * step_b * step_b
        if decrement.max() < _DECREMENT:
            break
        damping = 1 / np.maximum(1, 2 * np.sqrt(decrement))
        a, b = a - damping * (m1 / variance + lean * step_b), b + damping * step_b
    return a / sd - 2 * b * mean / sd**2, b / sd**2, b - np.log(moments[0] * sd)


def _beta(mean_log: Floats, mean_log_rest: Floats) -> tuple[Floats, Floats]:
    """Newton steps from the estimate that takes ψ(t) for log(t − ½)."""
    targets = np.array([mean_log, mean_log_rest])
    geometric = np.exp(targets)
    shapes = 0.5 + geometric / (2 * (1 - geometric.sum(axis=0)))
    for _ in range(_MOST_STEPS):
        total = shapes[0] + shapes[1]
        gradient = targets - special.psi(shapes) + special.psi(total)
        # The Hessian is a diagonal plus a constant, so it inverts in closed form.
        inverse = 1 / special.zeta(2, shapes)
        step = gradient * inverse
        step += inverse * (step[0] + step[1]) / (1 / special.zeta(2, total) - inverse.sum(axis=0))
        shapes = np.maximum(shapes + step, shapes / 2)
        if (step * gradient).sum(axis=0).max() < _DECREMENT**0.75:
            break
    return shapes[0], shapes[1]
