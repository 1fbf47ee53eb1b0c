import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import examlens as el
from examlens.charts.totals import bin_edges


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("PDF", b"%PDF"), ("svg", b"<svg")]
)
def test_a_chart_saves_by_its_extension(tmp_path, suffix, start):
    chart = el.fit_distributions(el.example()).chart()
    assert chart.save(tmp_path / f"totals.{suffix}").read_bytes().startswith(start)


def test_an_unknown_extension_writes_nothing(tmp_path):
    with pytest.raises(el.OutputError, match=r"\.png, \.svg or \.pdf"):
        el.dimensionality(el.example()).chart().save(tmp_path / "scree.bmp")
    assert not list(tmp_path.iterdir())


def test_results_show_a_chart_in_which_names_stay_text():
    names = pd.Index(["<b>&1</b>", "a.b[0]", "3"], name="question")
    exam = el.Exam(el.example().scores.iloc[:, :3].set_axis(names, axis=1))
    for result in (el.analyse_questions(exam), el.question_curves(el.fit_irt(exam))):
        json.dumps(result.chart().spec, allow_nan=False)
        assert set(names) <= set(ElementTree.fromstring(result.chart().svg()).itertext())
        assert result._repr_html_().startswith("<svg")


@given(
    st.integers(4, 400),
    st.sampled_from([1, 0.5, 0.25, 0.1, 5, 100 / 12]),
    st.integers(-30, 30),
    st.integers(1, 20),
)
def test_a_flat_class_gives_flat_bars(levels, step, first, repeats):
    totals = np.repeat((first + np.arange(levels)) * step, repeats).round(9)
    counts, _ = np.histogram(totals, bin_edges(totals, totals.max()))
    assert counts.sum() == len(totals)
    assert len(set(counts[1:])) <= 1
    assert len(counts) <= 70
