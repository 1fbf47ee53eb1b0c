"""Simulated truth comes back, with honest uncertainty."""

import numpy as np
import pytest
from irt_cases import CATEGORICAL, graded
from numpy.testing import assert_allclose

import examlens as el


@pytest.mark.parametrize(("model", "noise"), [("glnm", "normal"), ("grm", "logistic")])
def test_slopes_and_abilities(model, noise):
    points, ability, slopes = graded(4000, 10, 6, noise=noise, missing=0.1)
    fit = el.fit_irt(points, model)
    errors = fit.standard_errors.xs("slope", level="parameter")
    assert (np.abs(errors["estimate"] - slopes) < 3.5 * errors["se"]).all()
    z = (fit.students["ability"] - ability) / fit.students["se"]
    assert z.std() == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize("model", CATEGORICAL)
def test_a_simulated_class_gives_the_model_back(model):
    fit = el.fit_irt(graded(500, 6, 4)[0] / 2, model)
    simulated = fit.simulate(20_000, seed=1)
    assert "Simulated" in simulated.title
    assert_allclose(el.fit_irt(simulated, model).items["slope"], fit.items["slope"], rtol=0.07)
    assert simulated.scores.equals(fit.simulate(20_000, seed=1).scores)


def test_glnm_keeps_the_scale_when_questions_outnumber_students():
    points, _, slopes = graded(30, 300, 3)
    fit = el.fit_irt(points)
    assert 0.8 < fit.students["ability"].std() < 1.15
    assert 0.7 < fit.items["slope"].mean() / slopes.mean() < 1.3


@pytest.mark.parametrize("level", [0.5, 0.9])
@pytest.mark.parametrize(("students", "exams"), [(40, 60), (2000, 2)])
def test_intervals_cover_the_total_on_a_similar_exam(level, students, exams):
    covered = []
    for seed in range(exams):
        random = np.random.default_rng(seed)
        signal = random.standard_normal((students, 1)) * random.uniform(0.6, 1.3, 10)
        # Lumps at zero and at full marks, and a different rubric for each question.
        latent = signal + random.normal(0.4, 0.5, 10) + random.standard_normal((2, students, 10))
        first, second = (np.clip(2 + 1.5 * latent, 0, 4).round() * random.uniform(1, 3, 10)).round(
            2
        )
        intervals = el.fit_irt(first).total_intervals(level)
        totals = second.sum(axis=1)
        covered.append(((intervals["low"] <= totals) & (totals <= intervals["high"])).mean())
    assert np.mean(covered) == pytest.approx(level, abs=0.03)


def test_fit_statistics_are_quiet_on_a_sound_exam():
    fit = el.fit_irt(graded(1000, 12, 5)[0])
    assert_allclose(fit.item_fit["mean_square"], 1, atol=0.06)
    assert fit.item_fit["p_adjusted"].min() > 0.05
    assert fit.person_fit["z"].std() == pytest.approx(1, abs=0.15)
    assert not fit.dependence["dependent"].any()


def test_fit_statistics_find_what_was_planted():
    points, ability, _ = graded(1000, 24, 5)
    points[:, 1] = np.where(np.arange(1000) % 2, points[:, 0], points[:, 1])
    points[:, 2] = np.clip(4 - 2.5 * np.abs(ability - 0.5), 0, 4).round()
    points[7] = np.tile([0, 4], 12)
    fit = el.fit_irt(points)
    assert fit.dependence.query("dependent").index.tolist() == [("Q1", "Q2")]
    assert fit.item_fit["curve_gap"].idxmax() == "Q3"
    assert fit.item_fit.loc["Q3", "p_adjusted"] < 1e-3
    assert fit.person_fit["z"].idxmax() == 7


def test_comparison_prefers_the_true_kind_of_model():
    table = el.compare_irt(graded(400, 8, 5, missing=0.05)[0])
    assert table.index.tolist() == ["baseline", "lnm", "crm", "gpcm", "grm", "glnm"]
    assert table["parameters"].tolist() == [0, 2, 3, 5, 5, 5]
    assert table.loc["glnm", "rmse_gap"] <= 2 * table.loc["glnm", "rmse_gap_se"]
    assert table.loc["baseline", "crps_gap"] > 4 * table.loc["baseline", "crps_gap_se"] > 0
    assert (table["heldout_rmse"] > table["rmse"]).all()
    assert_allclose(table.loc[CATEGORICAL, "coverage"], 0.9, atol=0.015)


def test_comparison_scores_equal_those_of_predict():
    points = graded(90, 5, 4)[0]
    order = np.random.default_rng(3).permutation(90)
    guesses = el.fit_irt(points[order[:40]]).predict(points[order[40:]], leave_out=True)
    errors = (guesses.to_numpy() - points[order[40:]]) * 0.9 / np.ptp(points, axis=0)
    table = el.compare_irt(points, ["glnm"], folds=1, train=40, seed=3)
    assert table.loc["glnm", "heldout_rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
