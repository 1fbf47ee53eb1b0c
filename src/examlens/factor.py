"""One-factor analysis of a covariance matrix by maximum likelihood."""

from __future__ import annotations

import numpy as np

from examlens.arrays import Floats

LEAST_UNIQUENESS = 0.005
"""As a share of the variance. A variable that the factor would explain wholly stops here."""

_MOST_STEPS = 100
_TOLERANCE = 1e-6


def one_factor(covariance: Floats) -> tuple[Floats, Floats, bool]:
    """Fit `covariance ≈ outer(loadings, loadings) + diag(uniquenesses)`.

    Every variance must be positive; the matrix may be singular. The loadings that are best for
    given uniquenesses are an eigenvector, so projected Newton steps run on the log uniquenesses
    alone. Returns the loadings (with a positive sum), the uniquenesses and whether it converged.
    """
    scale = np.sqrt(np.diag(covariance))
    correlation = covariance / np.outer(scale, scale)
    floor = np.log(LEAST_UNIQUENESS)
    values, vectors = np.linalg.eigh(correlation)
    log_unique = np.log(np.maximum(1 - (values[-1] - 1) * vectors[:, -1] ** 2, 0.05))
    misfit, values, vectors = _profile(correlation, log_unique)
    converged = False
    for _ in range(_MOST_STEPS):
        gradient = 1 - np.exp(-log_unique) + (values[-1] - 1) * vectors[:, -1] ** 2
        free = (log_unique > floor) | (gradient < 0)
        if converged := bool(np.abs(gradient[free]).max(initial=0) < _TOLERANCE):
            break
        curvatures, axes = np.linalg.eigh(_hessian(log_unique, values, vectors)[np.ix_(free, free)])
        step = np.zeros_like(gradient)
        step[free] = -axes @ (gradient[free] @ axes / np.maximum(np.abs(curvatures), 1e-8))
        step /= max(1, np.abs(step).max() / 2)
        for length in 0.5 ** np.arange(30):
            trial = np.maximum(log_unique + length * step, floor)
            attempt = _profile(correlation, trial)
            if attempt[0] <= misfit + 1e-11:
                break
        log_unique, (misfit, values, vectors) = trial, attempt
    uniquenesses = np.exp(log_unique) * scale**2
    loadings = np.sqrt(uniquenesses * max(values[-1] - 1, 0)) * vectors[:, -1]
    return loadings if loadings.sum() >= 0 else -loadings, uniquenesses, converged


def _profile(correlation: Floats, log_unique: Floats) -> tuple[float, Floats, Floats]:
    """log|Σ| + tr(Σ⁻¹R) at the best loadings, and the eigensystem of Ψ^-½ R Ψ^-½."""
    weights = np.exp(-log_unique / 2)
    values, vectors = np.linalg.eigh(correlation * np.outer(weights, weights))
    top = max(values[-1], 1)
    return float(log_unique.sum() + weights @ weights + np.log(top) - top + 1), values, vectors


def _hessian(log_unique: Floats, values: Floats, vectors: Floats) -> Floats:
    top, first, others = values[-1], vectors[:, -1], vectors[:, :-1]
    turning = (others * ((top + values[:-1]) / np.maximum(top - values[:-1], 1e-9))) @ others.T
    pairs = np.outer(first, first)
    return np.asarray(np.diag(np.exp(-log_unique)) - pairs * (top * pairs + (top - 1) * turning))
