import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from irt_cases import ALL, graded
from numpy.testing import assert_allclose
from support import run_command

import examlens as el

HERE = Path(__file__).parent


@pytest.mark.parametrize("model", ALL)
def test_a_saved_model_scores_alike_and_holds_no_student(model, tmp_path):
    points = np.column_stack([graded(80, 4, 5, missing=0.1)[0], np.ones(80)])
    scores = pd.DataFrame(points, [f"pupil{i}" for i in range(80)], list("abcde"))
    fit = el.fit_irt(scores, model)
    path = fit.save(tmp_path / "model.json")
    saved = el.load_irt(path)
    assert "pupil" not in path.read_text(encoding="utf-8")
    assert saved.items.equals(fit.items)
    assert saved.predict(scores).equals(fit.predict())
    assert_allclose(saved.score(scores[list("edcba")][:1]), fit.students[:1], atol=1e-4)


@pytest.mark.parametrize("model", ALL)
def test_format_version_1_opens(model, tmp_path):
    stored = json.loads((HERE / "saved_version_1.json").read_text(encoding="utf-8"))[model]
    (tmp_path / "model.json").write_text(json.dumps(stored["file"]), encoding="utf-8")
    scored = el.load_irt(tmp_path / "model.json").score(np.array([stored["student"]]))
    assert scored["ability"].item() == pytest.approx(stored["ability"], abs=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "Upgrade"),
        ({"format": "other"}, "not an examlens"),
        ({"varying": [0, 9]}, "damaged"),
        ({"parameters": {}}, "damaged"),
    ],
)
def test_bad_files(change, message, tmp_path):
    path = el.fit_irt(graded(40, 3, 3)[0]).save(tmp_path / "model.json")
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change), encoding="utf-8")
    with pytest.raises(el.InputError, match=message):
        el.load_irt(path)


def test_an_unknown_question_is_refused():
    with pytest.raises(el.InputError, match="'Q9'"):
        el.fit_irt(graded(40, 3, 3)[0]).score(pd.DataFrame({"Q1": [1], "Q9": [2]}))


def test_command(tmp_path):
    exam, model = HERE / "simulated_ranks.csv", tmp_path / "model.json"
    fitted = json.loads(run_command("irt", exam, "--details", "--save", model, "--json").stdout)
    assert fitted["summary"]["model"] == "glnm"
    assert len(fitted["tables"]["person_fit"]) == 300
    scored = json.loads(run_command("irt", exam, "--load", model, "--json").stdout)
    abilities = [[row["ability"] for row in out["tables"]["students"]] for out in (fitted, scored)]
    assert_allclose(*abilities, atol=1e-4)
    assert "gpcm" in run_command("irt", exam, "--compare").stdout
