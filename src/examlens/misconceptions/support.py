"""Whether a misconception explains its errors better than ability alone does."""

from __future__ import annotations

import numpy as np
from scipy.special import stdtr

from examlens.arrays import Floats, Ints
from examlens.misconceptions.ability import AbilityAlone
from examlens.misconceptions.ascent import Covariance, maximise
from examlens.misconceptions.layout import Layout

LEVEL = 0.05


def p_values(layout: Layout, codes: Ints) -> Floats:
    return beyond_ability(layout, codes)


def beyond_ability(layout: Layout, codes: Ints) -> Floats:
    model = AbilityAlone(layout, codes)
    point, _ = maximise(model.evaluate, model.start(), 1e-3)
    chances, weights, posteriors, _ = model.infer(point.parameters)
    tests = [_clustering(model, k, chances, posteriors) for k in range(len(layout.names))]
    slopes = np.array([slope for _, slope in tests])
    drifts = Covariance(model.evaluate, point, slopes).times(slopes)
    found = []
    for (own, _), drift in zip(tests, drifts, strict=True):
        logits, shape = model.logits(drift)
        logits -= model.node_totals(chances * logits)
        scores = logits @ model.given.T + (shape - weights @ shape)[:, None]
        influence = own + (posteriors * scores).sum(axis=0)
        variance = len(own) * influence.var() + drift @ model.prior_pull(drift)
        found.append(stdtr(len(own) - 1, -own.sum() / np.sqrt(variance)) if variance > 0 else 1.0)
    return np.array(found)


def _clustering(
    model: AbilityAlone, k: int, chances: Floats, posteriors: Floats
) -> tuple[Floats, Floats]:
    """Each student's sum of residual products over pairs of questions, and its total's gradient."""
    layout = model.layout
    linked = np.zeros(len(model.node))
    linked[layout.cause_column[layout.cause_parent == k]] = 1
    nodes = np.unique(model.node[linked == 1])
    questions = np.array([layout.variables[v].question for v in nodes])
    apart = (questions[:, None] != questions) * 1.0
    within = (model.node[:, None] == nodes) * 1.0
    seen, made = model.given @ within, model.given @ (linked[:, None] * within)
    expected = chances @ (linked[:, None] * within)
    residuals = made - seen * expected[:, None, :]
    partners = residuals @ apart
    products = np.einsum("qiv,qiv->qi", residuals, partners) / 2
    own = (posteriors * products).sum(axis=0)

    leverage = posteriors * (products - own)
    counts = leverage @ model.given
    by_logit = counts - model.node_totals(counts) * chances
    by_expected = -np.einsum("qi,qiv->qv", posteriors, partners * seen)
    by_logit += by_expected @ within.T * chances * (linked - expected @ within.T)
    return own, model.gradient(by_logit, leverage.sum(axis=1))
