import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from examlens.factor import LEAST_UNIQUENESS, _hessian, _profile, one_factor

ORDINARY = [
    [4, 1.5, 2, 0.8, 1.1],
    [1.5, 9, 3, 1, 2.5],
    [2, 3, 6, 1.2, 2],
    [0.8, 1, 1.2, 2, 0.4],
    [1.1, 2.5, 2, 0.4, 5],
]
HEYWOOD = [[1, 0.8, 0.7, 0.5], [0.8, 1, 0.4, 0.3], [0.7, 0.4, 1, 0.2], [0.5, 0.3, 0.2, 1]]


# R: factanal(covmat = S, factors = 1, control = list(opt = list(factr = 1)))$uniquenesses
@pytest.mark.parametrize(
    ("covariance", "expected"),
    [
        (ORDINARY, [0.72205174, 0.68606542, 0.43269667, 0.80867739, 0.75296848]),
        (HEYWOOD, [0.005, 0.35910577, 0.51076534, 0.75089555]),
    ],
)
def test_agrees_with_r(covariance, expected):
    _, uniquenesses, converged = one_factor(np.array(covariance))
    assert converged
    assert uniquenesses / np.diag(covariance) == pytest.approx(expected, abs=1e-6)


def test_recovers_an_exact_model_with_a_reversed_variable():
    loadings, uniquenesses = np.array([2, 1, -0.5, 3]), np.array([1, 2, 0.5, 4])
    found = one_factor(np.outer(loadings, loadings) + np.diag(uniquenesses))
    assert np.r_[found[0], found[1]] == pytest.approx(np.r_[loadings, uniquenesses], abs=1e-5)


def test_hessian_matches_finite_differences():
    correlation, at, steps = np.array(HEYWOOD), np.log([0.3, 0.5, 0.6, 0.9]), 1e-4 * np.eye(4)

    def second(a, b):
        corners = [(i * j, at + i * a + j * b) for i in (1, -1) for j in (1, -1)]
        return sum(sign * _profile(correlation, x)[0] for sign, x in corners) / 4e-8

    numerical = np.array([[second(a, b) for a in steps] for b in steps])
    assert _hessian(at, *_profile(correlation, at)[1:]) == pytest.approx(numerical, abs=1e-5)


@given(st.integers(3, 60), st.integers(1, 30), st.floats(0, 2), st.booleans())
def test_converges_on_singular_weak_and_duplicated_data(students, questions, strength, duplicate):
    rng = np.random.default_rng(students)
    x = strength * rng.normal(size=(students, 1)) + rng.normal(size=(students, questions))
    covariance = np.atleast_2d(np.cov(np.c_[x, x[:, :1]] if duplicate else x, rowvar=False))
    loadings, uniquenesses, converged = one_factor(covariance)
    assert converged
    assert (uniquenesses >= LEAST_UNIQUENESS * np.diag(covariance) * (1 - 1e-9)).all()
    inside = uniquenesses > 1.01 * LEAST_UNIQUENESS * np.diag(covariance)
    assert (loadings**2 + uniquenesses)[inside] == pytest.approx(np.diag(covariance)[inside], 1e-4)
