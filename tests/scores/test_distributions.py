import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, special, stats
from support import public_data

import examlens as el
from examlens.scores.distributions import award_limits, mean_logliks
from examlens.scores.shape import describe

RNG = np.random.default_rng(0)
TOTALS = {
    "typical": np.round(100 * RNG.beta(5, 2, 300)),
    "hard": np.round(80 * RNG.beta(2, 6, 200)) / 2,
    "flat": np.arange(50.0),
    "u-shaped": np.round(42 * RNG.beta(0.4, 0.5, 250)),
    "ceiling": np.minimum(np.round(RNG.normal(100, 12, 400)), 100),
    "one low": np.r_[0, np.full(500, 20.0)],
    "narrow": np.r_[0, 100, RNG.normal(60, 0.5, 3000)],
    "negative": np.round(RNG.normal(3, 6, 80)),
    "three": np.array([1.0, 2, 7]),
}
each_shape = pytest.mark.parametrize("totals", TOTALS.values(), ids=TOTALS)


def squeezed(totals):
    return 0.9 * (totals - totals.min()) / np.ptp(totals) + 0.05


def truncated_loglik(x, mu, sigma):
    return stats.truncnorm.logpdf(x, -mu / sigma, (1 - mu) / sigma, mu, sigma).mean()


@each_shape
def test_likelihoods_agree_with_scipy(totals):
    x = squeezed(totals)
    logit = special.logit(x)
    loglik = el.fit_distributions(totals).table["loglik"]
    assert loglik["normal"] == pytest.approx(stats.norm.logpdf(x, *stats.norm.fit(x)).mean())
    beta = stats.beta.logpdf(x, *stats.beta.fit(x, floc=0, fscale=1)).mean()
    assert loglik["beta"] == pytest.approx(beta, abs=1e-8)
    density = stats.norm.logpdf(logit, *stats.norm.fit(logit)) - np.log(x * (1 - x))
    assert loglik["logit-normal"] == pytest.approx(density.mean(), abs=1e-9)


@pytest.mark.parametrize("name", ["typical", "hard", "narrow", "negative"])
def test_truncated_normal_reaches_scipys_optimum(name):
    x = squeezed(TOTALS[name])
    found = optimize.minimize(
        lambda p: -truncated_loglik(x, p[0], np.exp(p[1])),
        [x.mean(), np.log(x.std())],
        method="Nelder-Mead",
        options={"xatol": 1e-7, "fatol": 1e-12},
    )
    row = el.fit_distributions(TOTALS[name]).table.loc["truncated-normal"]
    assert row["loglik"] == pytest.approx(-found.fun, abs=1e-8)
    assert row["parameters"]["mu"] == pytest.approx(found.x[0], abs=1e-4)


@pytest.mark.parametrize("totals", [TOTALS["u-shaped"], np.r_[np.zeros(30), np.ones(8)]])
def test_truncated_normal_ends_at_its_exponential_limit(totals):
    x = squeezed(totals)
    found = optimize.minimize_scalar(lambda a: np.log(special.exprel(a)) - a * x.mean())
    row = el.fit_distributions(totals).table.loc["truncated-normal"]
    assert row["parameters"] == pytest.approx({"sigma": np.inf, "slope": found.x}, abs=1e-5)
    assert row["loglik"] == pytest.approx(-found.fun, abs=1e-9)


def test_imo_1987_has_no_finite_truncated_normal():
    scores = pd.read_csv(public_data("exams/imo_1987.csv"), index_col=0)
    assert el.fit_distributions(scores).table["parameters"]["truncated-normal"]["sigma"] == np.inf


@each_shape
def test_density_cdf_and_quantiles_are_one_distribution(totals):
    fits = el.fit_distributions(totals, mixture=True)
    shares = np.linspace(0.02, 0.98, 25)
    for curve in fits.distributions.values():
        low, high = curve.limits
        cuts = curve.quantile(shares)
        inside = (cuts > low) & (cuts < high)
        assert curve.cdf(cuts)[inside] == pytest.approx(shares[inside], abs=1e-7)
        slope = (curve.cdf(cuts + 1e-6) - curve.cdf(cuts - 1e-6)) / 2e-6
        assert curve.pdf(cuts)[inside] == pytest.approx(slope[inside], rel=1e-3)
        assert curve.cdf([low - 1, high]).tolist() == [0, 1]
        assert curve.pdf([low - 1, high + 1]).tolist() == [0, 0]
        drawn = np.r_[curve.sample(500), curve.quantile([0, 1])]
        assert low <= drawn.min() <= drawn.max() <= high


@pytest.mark.parametrize("name", ["typical", "u-shaped", "ceiling", "three"])
def test_earth_movers_distance_is_the_area_between_cdfs(name):
    fits = el.fit_distributions(TOTALS[name], mixture=True)
    grid = np.linspace(-2, 3, 200_001)
    observed = stats.ecdf(squeezed(TOTALS[name])).cdf.evaluate(grid)
    for family, curve in fits.distributions.items():
        fitted = curve.family.cdf(grid if family in ("normal", "mixture") else grid.clip(0, 1))
        area = integrate.trapezoid(np.abs(fitted - observed), grid)
        assert fits.table["emd"][family] == pytest.approx(area, rel=5e-3)


def test_mixture_recovers_two_groups():
    rng = np.random.default_rng(1)
    totals = np.r_[rng.normal(35, 6, 600), rng.normal(75, 8, 1400)]
    fits = el.fit_distributions(totals, mixture=True)
    assert (fits.best, fits.clear_lead) == ("mixture", True)
    assert fits.table["parameters"]["mixture"]["weight"] == pytest.approx(0.3, abs=0.02)
    assert fits["mixture"].quantile([0.15, 0.65]) == pytest.approx([35, 75], abs=1)


def test_mixture_does_not_win_by_its_extra_parameters():
    assert el.fit_distributions(TOTALS["hard"], mixture=True).best != "mixture"


def test_lead_is_clear_in_a_large_class_and_rarely_wrong_in_a_small_one():
    rng = np.random.default_rng(2)
    large = el.fit_distributions(special.expit(rng.normal(1, 1, 5000)))
    assert (large.best, large.clear_lead) == ("logit-normal", True)
    small = [el.fit_distributions(rng.normal(size=40)) for _ in range(200)]
    assert np.mean([fits.clear_lead for fits in small]) < 0.2


def test_curves_that_coincide_are_rivals():
    fits = el.fit_distributions(TOTALS["narrow"])
    assert {fits.best, *fits.rivals} == {"normal", "truncated-normal"}


@pytest.mark.parametrize("name", ["typical", "hard", "u-shaped", "ceiling", "negative"])
def test_shape_agrees_with_scipy(name):
    totals = TOTALS[name]
    shape = describe(totals)
    assert shape.skew == pytest.approx(stats.skew(totals))
    assert shape.skew_p == pytest.approx(stats.skewtest(totals).pvalue)
    assert shape.k2_p == pytest.approx(stats.normaltest(totals).pvalue)
    assert [shape.lower_quartile, shape.median] == pytest.approx(np.quantile(totals, [0.25, 0.5]))


def test_normal_skew_covers_redrawn_classes():
    skews = stats.skew(np.random.default_rng(3).normal(size=(80, 4000)))
    limit = describe(TOTALS["negative"]).normal_skew
    assert np.mean(np.abs(skews) < limit) == pytest.approx(0.95, abs=0.012)


def test_many_samples_at_once_equal_one_at_a_time():
    together = mean_logliks([*TOTALS.values(), [5, 5, 5], []])
    apart = [el.fit_distributions(totals).table["loglik"] for totals in TOTALS.values()]
    assert together[:-2] == pytest.approx(np.array(apart), abs=1e-9)
    assert np.isnan(together[-2:]).all()


@given(st.lists(st.integers(-20, 200), min_size=3, max_size=60).filter(lambda x: len(set(x)) > 1))
def test_fits_ignore_units_and_direction(totals):
    table = el.fit_distributions(totals).table
    mirrored = el.fit_distributions(7 - np.array(totals) / 4).table
    for column in ("loglik", "emd"):
        assert mirrored[column].tolist() == pytest.approx(table[column].tolist(), abs=1e-6)
    assert table["loglik"]["truncated-normal"] >= table["loglik"]["normal"] - 1e-12


def test_every_kind_of_input_gives_the_same_fit():
    scores = np.array([[1, 2], [3, 5], [np.nan, np.nan], [0, 1], [4, np.nan]])
    totals = [3, 8, None, 1, 4]
    kinds = el.Exam(scores), scores, pd.DataFrame(scores), pd.Series(totals), pl.Series(totals)
    for data in kinds:
        pd.testing.assert_frame_equal(
            el.fit_distributions(data).table, el.fit_distributions(totals).table
        )


def test_limits_follow_pools_penalties_and_extra_credit():
    pool = [[1, 2, np.nan], [np.nan, 4, 3], [-1, np.nan, 0]]
    assert award_limits(el.Exam(pool, max_points=5)) == (-1, 10)
    assert award_limits(el.Exam([[6, 6], [1, 2]], max_points=5)) == (0, 12)


@pytest.mark.parametrize(
    ("totals", "error", "words"),
    [
        ([], el.NotEnoughDataError, "3 or more students"),
        ([7], el.NotEnoughDataError, "3 or more students"),
        ([7, 7, 7], el.NotEnoughDataError, "same total, 7"),
        ([1, 2, np.inf], el.InputError, "finite"),
        ([1, 2, "absent"], el.InputError, "must be numbers"),
        ("midterm.csv", el.InputError, "el.read"),
    ],
)
def test_unusable_totals_are_explained(totals, error, words):
    with pytest.raises(error, match=words):
        el.fit_distributions(totals)
