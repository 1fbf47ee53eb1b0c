"""Each model against its definition, written out slowly."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from irt_cases import ALL, CATEGORICAL, graded, squeezed
from numpy.testing import assert_allclose
from scipy import special, stats

import examlens as el

NODES = np.linspace(-8, 8, 801)
PRIOR = stats.norm.pdf(NODES) / stats.norm.pdf(NODES).sum()


def chances(fit, question):
    """A question's scores, and their probabilities at NODES, from the published tables alone."""
    slope, rows = fit.items.loc[question, "slope"], fit.levels.loc[question]
    scores = np.append(fit.items.loc[question, "lowest"], rows.index)
    if fit.model == "gpcm":
        logits = np.outer(np.arange(len(scores)), slope * NODES)
        return scores, special.softmax(logits + np.append(0, rows["intercept"])[:, None], axis=0)
    if fit.model == "grm":
        below = special.expit(-slope * NODES - rows[["intercept"]].to_numpy())
    else:
        cuts = special.ndtri(rows[["share_below"]].to_numpy()) * np.hypot(1, slope)
        below = special.ndtr(cuts - slope * NODES)
    return scores, np.diff(below, axis=0, prepend=0, append=1)


def joint(fit, points):
    weights = np.tile(PRIOR, (len(points), 1))
    for question, column in zip(fit.items.index, points.T, strict=True):
        scores, table = chances(fit, question)
        seen = ~np.isnan(column)
        weights[seen] *= table[scores.searchsorted(column[seen])]
    return weights


@pytest.mark.parametrize("model", CATEGORICAL)
@pytest.mark.parametrize("shape", [(80, 4, 3), (3000, 24, 9)], ids=["one block", "windows"])
def test_likelihood_abilities_and_rmse(model, shape):
    points = graded(*shape, missing=0.1)[0] / 2 - 1
    fit = el.fit_irt(points, model)
    weights = joint(fit, points)
    assert fit.loglik == pytest.approx(np.log(weights.sum(axis=1)).sum(), abs=5e-3)
    posterior = weights / weights.sum(axis=1, keepdims=True)
    mean = posterior @ NODES
    assert_allclose(fit.students["ability"], mean, atol=2e-3)
    assert_allclose(fit.students["se"], np.sqrt(posterior @ NODES**2 - mean**2), atol=2e-3)
    curves = [np.dot(*chances(fit, question)) for question in fit.items.index]
    expected = np.transpose([np.interp(mean, NODES, curve) for curve in curves])
    errors = (points - expected) * 0.9 / (np.nanmax(points, 0) - np.nanmin(points, 0))
    assert fit.rmse == pytest.approx(np.sqrt(np.nanmean(errors**2)), abs=1e-4)


@pytest.mark.parametrize("model", ALL)
def test_leaving_out_equals_hiding_the_cell(model):
    points = graded(120, 5, 5, missing=0.1)[0]
    fit, new = el.fit_irt(points[:90], model), points[90:]
    left_out = fit.predict(new, leave_out=True).to_numpy()
    for question in range(5):
        hidden = new.copy()
        hidden[:, question] = np.nan
        assert_allclose(fit.predict(hidden).iloc[:, question], left_out[:, question], atol=1e-6)


def test_distribution_of_a_total():
    points = graded(100, 3, 3, missing=0.2)[0] * [1, 0.5, 2]
    points = points[~np.isnan(points).all(axis=1)]
    fit = el.fit_irt(points)
    below, intervals = fit.total_below([2, 3.5]), fit.total_intervals(0.8)
    for student, weights in enumerate(joint(fit, points)[:15]):
        taken = [chances(fit, q) for q in fit.items.index[~np.isnan(points[student])]]
        papers = list(itertools.product(*(zip(*pair, strict=True) for pair in taken)))
        totals = np.array([sum(score for score, _ in paper) for paper in papers])
        odds = np.array([np.prod([row for _, row in paper], axis=0) @ weights for paper in papers])
        odds /= odds.sum()
        assert_allclose(
            below.iloc[student], [odds[totals < 2].sum(), odds[totals < 3.5].sum()], atol=1e-4
        )
        ends = np.quantile(totals, [0.1, 0.9], weights=odds, method="inverted_cdf")
        assert_allclose(intervals.iloc[student], [totals @ odds, *ends], atol=1e-3)


def test_crm_likelihood_with_gaps():
    points = graded(60, 4, 9, missing=0.15)[0]
    fit = el.fit_irt(points, "crm")
    mean, loading, uniqueness = fit.items[["mean", "loading", "uniqueness"]].to_numpy().T
    covariance = np.outer(loading, loading) + np.diag(uniqueness)
    loglik = 0
    for row in special.logit(squeezed(points)):
        seen = ~np.isnan(row)
        loglik += stats.multivariate_normal.logpdf(row[seen], mean[seen], covariance[seen][:, seen])
    assert fit.loglik == pytest.approx(loglik, abs=1e-8)


def test_baseline_is_the_squeezed_total():
    points = graded(50, 4, 6)[0] * [1, 2, 3, 4]
    fit, totals = el.fit_irt(points, "baseline"), squeezed(points.sum(axis=1))
    assert_allclose(fit.students["ability"], totals)
    assert fit.rmse == pytest.approx(np.sqrt(np.mean((squeezed(points) - totals[:, None]) ** 2)))


@given(st.integers(0, 10_000), st.integers(2, 6), st.sampled_from([0, 0.3]))
def test_lnm_abilities_are_the_global_optimum(seed, questions, missing):
    # Lopsided, unrelated questions give many students several local minima.
    random = np.random.default_rng(seed)
    points = random.beta(*random.choice([0.02, 0.3, 4], (2, questions)), (150, questions)).round(1)
    points[2:][random.random((148, questions)) < missing] = np.nan
    points[:2] = [[0], [1]]
    points = points[~np.isnan(points).all(axis=1)]
    fit, scores = el.fit_irt(points, "lnm"), squeezed(points)
    mu, sigma = np.nanmean(special.logit(scores), 0), np.nanstd(special.logit(scores), 0)
    assert_allclose(fit.items[["mu", "sigma"]].T, [mu, sigma], atol=1e-9)
    curves = special.expit(np.sinh(np.linspace(-4.5, 4.5, 4001))[:, None] * sigma + mu)
    least = np.nansum((scores[:, None] - curves) ** 2, axis=2).min(axis=1)
    errors = scores - special.expit(fit.students[["ability"]].to_numpy() * sigma + mu)
    assert (np.nansum(errors**2, axis=1) <= least + 1e-9).all()
    assert fit.rmse == pytest.approx(np.sqrt(np.nanmean(errors**2)))


def test_lnm_standard_errors():
    points = graded(60, 5, 8)[0]
    fit = el.fit_irt(points, "lnm")
    mu, sigma = fit.items[["mu", "sigma"]].to_numpy().T
    curves = special.expit(fit.students[["ability"]].to_numpy() * sigma + mu)
    noise = ((squeezed(points) - curves) ** 2).sum() / (300 - 60)
    steepness = ((curves * (1 - curves) * sigma) ** 2).sum(axis=1)
    assert_allclose(fit.students["se"], np.sqrt(noise / steepness), rtol=1e-5)
