"""Question statistics, reliability and dimensionality, which share their data."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import examlens as el

X = np.array(
    [
        [3, 2, 4, 1],
        [5, 4, 4, 3],
        [1, 0, 2, 2],
        [4, 4.5, 5, 2],
        [2, 3, 1, 0],
        [0, 1, 2, 1],
        [5, 3, 3, 4],
        [3, 2.5, 5, 3],
    ]
)


def twin_exams(students, questions, seed=0):
    """Two sittings by the same students, with one ability behind both."""
    rng = np.random.default_rng(seed)
    true = np.linspace(2, 9, questions) + 0.7 * rng.normal(size=(students, 1))
    return true + rng.normal(size=(2, students, questions))


def drawn(scores, each, seed=0):
    order = np.random.default_rng(seed).random(scores.shape).argsort(axis=1)
    return np.where(order < each, scores, np.nan)


def test_agrees_with_r():
    # cor.test(x[, 1], rowSums(x[, -1]))
    first = el.analyse_questions(X).table.iloc[0]
    interval = first[["correlation", "correlation_low", "correlation_high"]].tolist()
    assert interval == pytest.approx([0.8707645344, 0.4298483667, 0.9763469061])
    # 4/3 * (1 - sum(diag(cov(x))) / sum(cov(x))); omega from factanal(x, 1) in raw units
    found = el.reliability(X)
    assert (found.alpha, found.omega) == pytest.approx((0.8381489312, 0.875782498), abs=1e-6)
    assert found.sem == pytest.approx(X.sum(axis=1).std(ddof=1) * (1 - found.alpha) ** 0.5)
    # p <- prcomp(x); p$sdev^2 / sum(p$sdev^2); cor(p$x[, 1], rowSums(x))
    structure = el.dimensionality(X)
    assert structure.shares == pytest.approx([0.70857813, 0.15635906, 0.11422146, 0.02084135])
    assert (structure.dimensions, structure.first_correlation) == (2, pytest.approx(0.9974352922))


def test_question_table_by_brute_force():
    table = el.analyse_questions(el.Exam(X, max_points=[5, 5, 5, 3])).table
    frame, total = pd.DataFrame(X), pd.Series(X.sum(axis=1))
    expected = {
        "mean": frame.mean(),
        "sd": frame.std(),
        "at_zero": [1 / 8, 1 / 8, 0, 1 / 8],
        "at_full": [2 / 8, 0, 2 / 8, 3 / 8],
        "correlation": [frame[i].corr(total - frame[i]) for i in frame],
        "intended_weight": np.array([5, 5, 5, 3]) / 18,
        "effective_weight": [frame[i].cov(total) / total.var() for i in frame],
    }
    for column, values in expected.items():
        assert table[column].tolist() == pytest.approx(list(values)), column


def test_constant_questions_and_absent_students_change_nothing():
    padded = np.vstack([np.c_[X, np.full(8, 0.1), np.full(8, np.nan)], np.full(6, np.nan)])
    assert el.reliability(padded).summary() == pytest.approx(el.reliability(X).summary())
    assert el.dimensionality(padded).summary() == pytest.approx(el.dimensionality(X).summary())
    table = el.analyse_questions(padded).table
    assert table["correlation"].tolist()[:4] == pytest.approx(
        el.analyse_questions(X).table["correlation"].tolist()
    )
    assert table.iloc[4][["sd", "effective_weight"]].tolist() == [0, 0]
    assert table["correlation"].iloc[4:].isna().all()


def test_intervals_cover_the_truth():
    exams = [twin_exams(60, 6, seed)[0] for seed in range(300)]
    alpha = 6 * 0.49 / (6 * 0.49 + 1)
    covered = [r.alpha_low < alpha < r.alpha_high for r in map(el.reliability, exams)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)
    rest = 5 * 0.49 / np.sqrt(1.49 * (25 * 0.49 + 5))
    rows = pd.concat([el.analyse_questions(scores).table for scores in exams])
    covered = (rows["correlation_low"] < rest) & (rest < rows["correlation_high"])
    assert covered.mean() == pytest.approx(0.95, abs=0.02)


def test_a_pool_is_judged_as_the_exam_that_each_student_sat():
    pool = drawn(twin_exams(4000, 30)[0], each=6)
    found = el.reliability(pool)
    truth = 6 * 0.49 / (6 * 0.49 + 1)
    assert (found.alpha, found.omega) == pytest.approx((truth, truth), abs=0.02)
    assert found.sem == pytest.approx(6**0.5, rel=0.04)
    table = el.analyse_questions(pool).table
    assert table["correlation"].mean() == pytest.approx(0.483, abs=0.02)
    assert table[["intended_weight", "effective_weight"]].sum().tolist() == pytest.approx([1, 1])
    assert el.dimensionality(pool).first_share == pytest.approx(15.7 / 44.7, abs=0.03)


def test_versions_that_share_no_student_are_not_a_second_dimension():
    scores = twin_exams(2000, 10)[0]
    scores[:1000, :5] = scores[1000:, 5:] = np.nan
    found = el.reliability(scores)
    assert (found.alpha, found.omega) == pytest.approx((0.71, 0.71), abs=0.03)
    assert el.dimensionality(scores).shares[1] < 0.09


def test_two_questions_have_an_alpha_but_no_omega():
    found = el.reliability(X[:, :2])
    assert 0 < found.alpha < 1
    assert np.isnan(found.omega)


@pytest.mark.parametrize("analysis", [el.reliability, el.dimensionality])
@pytest.mark.parametrize(
    ("data", "words"),
    [
        (X[:2], "3 or more students"),
        (X[:, :1], "two or more questions"),
        (np.ones((9, 3)), "two or more questions"),
        (el.Exam(X[:, :1], totals_only=True), "has totals"),
    ],
)
def test_too_little_data_is_explained(analysis, data, words):
    with pytest.raises(el.NotEnoughDataError, match=words):
        analysis(data)


@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=9),
        elements=st.sampled_from([np.nan, -1, 0, 0.1, 0.5, 2, 7]),
        fill=st.nothing(),
    ).filter(lambda scores: not np.isnan(scores).all())
)
def test_any_small_exam_gives_sane_numbers_or_a_reason(scores):
    table = el.analyse_questions(scores).table
    assert not (table["correlation"].abs() > 1).any()
    assert not (table["correlation_low"] > table["correlation_high"]).any()
    with contextlib.suppress(el.NotEnoughDataError):
        assert el.dimensionality(scores).shares.sum() == pytest.approx(1)
        found = el.reliability(scores)
        assert found.alpha_low <= found.alpha_high <= 1
        assert found.sem >= 0
