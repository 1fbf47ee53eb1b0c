"""Held-out accuracy of the item response models on the public exams.

Each model is trained on a random sample of students, with blanks as zero. Every question of the
other students is predicted from their other questions, and scores are scaled to [0, 1].
"""

import numpy as np
import pandas as pd
from timing import DATA

import examlens as el

DRAWS = 40
MOST_TESTED = 600
MODELS = ("lnm", "crm", "gpcm", "grm", "glnm")


def held_out_rmse(points, train):
    random, errors = np.random.default_rng(2019), []
    for _ in range(DRAWS):
        order = random.permutation(len(points))
        known, tested = points[order[:train]], points[order[train:][:MOST_TESTED]]
        guesses = [el.fit_irt(known, m).predict(tested, leave_out=True).to_numpy() for m in MODELS]
        errors.append(np.sqrt(np.mean(((guesses - tested) / np.ptp(points, axis=0)) ** 2, (1, 2))))
    return np.mean(errors, axis=0)


def main():
    files = sorted((DATA / "exams").glob("*.csv"))
    if not files:
        raise SystemExit(f"{DATA} is absent; set EXAMLENS_DATA.")
    exams = {path.stem: el.read(path, blanks="zero").points for path in files}
    print(f"| Trained on | Exams | {' | '.join(MODELS)} | glnm beats gpcm on | glnm under lnm by |")
    print("|---" * (len(MODELS) + 4) + "|")
    for train in (40, 150):
        rows = {name: held_out_rmse(x, train) for name, x in exams.items() if len(x) > train}
        table = pd.DataFrame(rows, MODELS).T
        means = " | ".join(f"{mean:.4f}" for mean in table.mean())
        wins, gain = (table["glnm"] < table["gpcm"]).sum(), 1 - table["glnm"] / table["lnm"]
        print(f"| {train} students | {len(table)} | {means} | {wins} | {gain.mean():.2%} |")


if __name__ == "__main__":
    main()
