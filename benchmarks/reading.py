"""`examlens.read` beside `pandas.read_csv` on simulated plain tables, and how it grows."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import hardware, timed

import examlens as el

QUESTIONS = 40
ROUNDS = 11


def simulated_table(students, kind):
    random = np.random.default_rng(0)
    points = random.random((students, QUESTIONS)) * 10
    points = points.round(6) if kind == "six decimals" else (points * 2).round() / 2
    if kind == "half points, 5% blank":
        points[random.random(points.shape) < 0.05] = np.nan
    ids = pd.Index([f"s{i:06}" for i in range(students)], name="student")
    return pd.DataFrame(points, ids, [f"Q{j + 1}" for j in range(QUESTIONS)])


def compare(path, students, kind):
    table = simulated_table(students, kind)
    marks = {"sep": ";", "decimal": ","} if kind == "decimal commas" else {}
    table.to_csv(path, **marks)
    np.testing.assert_allclose(el.read(path).points, table)
    contestants = lambda: el.read(path), lambda: pd.read_csv(path, **marks)
    # Taking turns makes a drift in the machine's speed fall on both alike.
    rounds = np.array([[timed(call, most=1)[0] for call in contestants] for _ in range(ROUNDS)])
    ours, theirs = np.median(rounds, axis=0)
    ratio = np.median(rounds[:, 0] / rounds[:, 1])
    print(f"| {students:,} | {kind} | {ours:.3f} | {theirs:.3f} | {ratio:.1f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the students")
    students = 10_000 if parser.parse_args().quick else 100_000
    print(f"Simulated tables of {QUESTIONS} questions; median seconds of {ROUNDS} turns each;")
    print(f"{hardware()}.\n")
    print("| Students | Scores | examlens.read | pandas.read_csv | Ratio |")
    print("|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "exam.csv"
        for kind in ("half points", "half points, 5% blank", "six decimals", "decimal commas"):
            compare(path, students, kind)
        for size in (students // 4, students * 4):
            compare(path, size, "half points")


if __name__ == "__main__":
    main()
