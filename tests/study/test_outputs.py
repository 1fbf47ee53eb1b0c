import json

import numpy as np
import pandas as pd
import pytest
from study_support import simulated, write_exams
from support import run_command

import examlens as el
from examlens.study import charts
from examlens.study.outputs import FIGURES, OUTPUTS


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The command's result and its folder, which lies inside a corpus of awkward files."""
    folder = write_exams(tmp_path_factory.mktemp("corpus"), 5)
    simulated(7).rename(columns={"Q1": "=1+1"}).to_csv(folder / "@b & 'c'.csv")
    simulated(8, 20).to_csv(folder / "small.csv")
    shifted = simulated(9).astype(object)
    shifted.iloc[40, 2] = "pupil O'Hara"
    shifted.to_csv(folder / "shifted.csv")
    (folder / "roster.csv").write_text("pupil one,here\npupil two,away\npupil three,here\n")
    (folder / "noise.xlsx").write_bytes(bytes(range(256)))
    (folder / "index.json").write_text("[]")
    options = "--held-out", "--blanks", "zero", "--workers", "1", "--json"
    return run_command("study", folder, "-o", folder / "out", *options), folder / "out"


def test_broken_files_become_rows_and_the_command_succeeds(finished):
    done, out = finished
    assert done.returncode == 0
    assert "Traceback" not in done.stderr
    summary = json.loads(done.stdout)["summary"]
    assert [summary[s] for s in ("analysed", "excluded", "skipped", "failed")] == [6, 1, 1, 3]
    errors = pd.read_csv(out / "exams.csv", index_col="file")["error"].dropna()
    assert errors.index.tolist() == ["noise.xlsx", "roster.csv", "shifted.csv"]
    assert "row 42, column 'Q3'" in errors["shifted.csv"]


def test_every_output_is_written_and_none_names_a_student(finished):
    done, out = finished
    files = {p.relative_to(out).as_posix(): p.read_bytes() for p in out.rglob("*") if p.is_file()}
    assert set(files) == set(OUTPUTS)
    assert not [name for name, content in files.items() if b"pupil" in content]
    assert "pupil" not in done.stdout
    for name in FIGURES:
        assert files[f"figures/{name}.pdf"].startswith(b"%PDF")
        assert files[f"figures/{name}.png"].startswith(b"\x89PNG")
    assert b"'@b & 'c'.csv,'=1+1," in files["questions.csv"]


def test_the_page_works_offline_and_fits_a_phone(finished, browser):
    page, events = browser.new_page(viewport={"width": 380, "height": 700}), []
    page.on("pageerror", events.append)
    page.on("request", lambda request: request.url.startswith("file:") or events.append(request))
    page.goto((finished[1] / "index.html").as_uri())
    assert page.locator("figure svg").count() == len(FIGURES)
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    text = page.inner_text("main")
    assert all(part in text for part in ("paper 0.353", "Held-out scores", "@b & 'c'.csv"))
    assert "nan" not in text.split()
    links = page.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))")
    assert all((finished[1] / link).exists() for link in links if not link.startswith("#"))
    assert not events


def test_a_second_run_in_the_corpus_itself_reads_no_output_and_leaves_none_stale(tmp_path, worked):
    first = el.run_study(write_exams(tmp_path, 1), tmp_path)
    assert len(list((tmp_path / "figures").iterdir())) == 3 * len(FIGURES)
    second = el.run_study(tmp_path, tmp_path, min_students=500)
    assert second.exams.index.equals(first.exams.index)
    assert not list((tmp_path / "figures").iterdir())
    assert "No exam was analysed" in (tmp_path / "index.html").read_text(encoding="utf-8")


def test_totals_alone_give_the_parts_that_they_can(tmp_path, worked):
    (tmp_path / "in").mkdir()
    simulated(0).sum(axis=1).rename("total").to_csv(tmp_path / "in" / "a.csv")
    study = el.run_study(tmp_path / "in")
    assert set(FIGURES) - set(study.figures()) == {
        "figure2c_exam_lengths",
        "figure4_lnm_parameters",
    }
    page = study.write(tmp_path / "out").read_text(encoding="utf-8")
    assert "Table 1" in page
    assert "Table 2" not in page


def test_a_corpus_of_broken_files_still_gets_its_report(tmp_path, worked):
    (tmp_path / "a.csv").touch()
    assert el.run_study(tmp_path / "a.csv", tmp_path / "out").summary()["failed"] == 1
    assert "a.csv is empty" in (tmp_path / "out" / "index.html").read_text(encoding="utf-8")


def test_long_tables_are_written_in_slices_under_one_header(tmp_path, worked, monkeypatch):
    monkeypatch.setattr("examlens.study.page._ROWS_AT_ONCE", 4)
    monkeypatch.setattr("examlens.study.result.Study.figures", lambda study: {})
    study = el.run_study(write_exams(tmp_path / "in", 3), tmp_path)
    written = pd.read_csv(tmp_path / "questions.csv", index_col=["file", "question"])
    pd.testing.assert_frame_equal(written, study.questions)


def test_charts_of_many_exams_stay_small_and_lose_none():
    random = np.random.default_rng(0)
    x, y = np.rint(random.lognormal(3, 1, 200_000)) + 1, random.standard_t(2, 200_000)
    chart = charts.joint(charts.Axis(x, "x", log=True, whole=True), charts.Axis(y, "y"), "Exams")
    cells = chart.spec["data"]["values"]
    assert len(cells) <= 1600
    assert sum(cell["Exams"] for cell in cells) == 200_000
    bars = charts.skews(y, y).spec["layer"][0]["data"]["values"]
    assert len(bars) < 90
    assert sum(bar["exams"] for bar in bars) == 200_000
