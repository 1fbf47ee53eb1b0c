"""Small simulated corpora for the study's tests."""

import numpy as np
import pandas as pd


def simulated(seed, students=90, questions=5):
    random = np.random.default_rng(seed)
    logit = 0.7 + random.normal(size=(students, 1)) + random.normal(size=(students, questions))
    index = pd.Index([f"pupil{i:04}" for i in range(students)], name="student")
    columns = [f"Q{i + 1}" for i in range(questions)]
    return pd.DataFrame(np.rint(8 / (1 + np.exp(-logit))), index, columns)


def write_exams(folder, count):
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(count):
        simulated(seed, 80 + seed % 7 * 10, 4 + seed % 5).to_csv(folder / f"exam{seed:03}.csv")
    return folder


def assert_same_rows(first, second):
    for name in ("exams", "questions", "subsamples"):
        pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)
