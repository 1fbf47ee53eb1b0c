"""The paper's four figures, from whichever rows of a study can supply them."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
import pandas as pd

from examlens.charts.chart import Chart
from examlens.errors import ExamlensError
from examlens.scores.distributions import DistributionFits, fit_distributions
from examlens.study import charts, tasks
from examlens.study.charts import Axis
from examlens.study.outputs import FIGURES
from examlens.study.result import Study
from examlens.study.summaries import complete

_EXAMPLES = 4


def figures(study: Study) -> dict[str, Chart]:
    exams = study.exams[study.exams["status"] == "analysed"]
    if exams.empty:
        return {}
    examples = _examples(study, exams)
    students, distinct = complete(exams, ["students", "distinct_totals"])
    questions, levels = complete(exams, ["questions", "levels"])
    mu, sigma = complete(study.questions, ["lnm_mu", "lnm_sigma"])
    sizes = study.class_sizes.dropna(subset="loglik")
    drawn = [
        len(examples) and charts.example_fits(examples),
        charts.skews(*complete(exams, ["skew", "redrawn_skew"])),
        charts.joint(
            Axis(students, "Students", log=True, whole=True),
            Axis(distinct, "Distinct totals", log=True, whole=True),
            "Exams",
        ),
        len(questions)
        and charts.joint(
            Axis(questions, "Questions", log=True, whole=True),
            Axis(levels, "Distinct scores per question", log=True),
            "Exams",
        ),
        sizes.index.get_level_values("students").nunique() > 1 and charts.class_sizes(sizes),
        len(mu)
        and charts.joint(
            Axis(mu, "μ (mean of the logit score)"),
            Axis(sigma, "σ (its standard deviation)"),
            "Questions",
        ),
    ]
    return {
        name: chart for name, chart in zip(FIGURES, drawn, strict=True) if isinstance(chart, Chart)
    }


def _examples(study: Study, exams: pd.DataFrame) -> dict[str, DistributionFits]:
    """The middle exam of each quarter by skew, so that no example is chosen for its fit."""
    ordered = exams["skew"].sort_values(kind="stable").index
    places = (np.arange(_EXAMPLES) + 0.5) * len(ordered) // _EXAMPLES
    fits = {}
    for name in ordered[np.unique(places.astype(int))]:
        with suppress(ExamlensError):  # The file may have gone since the study ran.
            exam = tasks.read_exam(tasks.load_file(study.files[name]), study.settings)
            fits[name] = fit_distributions(exam)
    return fits
