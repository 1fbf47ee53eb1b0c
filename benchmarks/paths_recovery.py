"""How well the path test recovers simulated classes of 128 that have the published error rates."""

import argparse
import itertools

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from examlens import paths
from examlens.paths import published

STUDENTS, TOLERANCE = 128, 0.05
PAPER = paths.new_test()
NETWORK = paths.matched_network(PAPER)


def matching_seeds():
    """Seeds of the classes whose 42 observed error rates are all near the paper's."""
    targets = [published.RATE_BY_PATH[path] for path, _ in NETWORK.error_rates.index]
    for seed in itertools.count():
        errors, _ = NETWORK.simulate(STUDENTS, seed)
        if np.abs(errors.to_numpy().mean(axis=0) - targets).max() <= TOLERANCE:
            yield seed


def study(test, seeds):
    """A row for each class, fit and misconception; every posterior; and BIC's choices."""
    rates, people, choices = [], [], []
    for seed in seeds:
        sheet, held = paths.simulate(test, STUDENTS, seed)
        found = paths.analyse(sheet, test, keep_all=True)
        tables = found.tables()
        fits = {"noisy-or, both problems": found.diagnosis, "full, problem 1": found.by_problem[1]}
        for fit, dx in fits.items():
            table = dx.misconceptions.assign(truth=held.mean(), retest=tables["retest"]["r"])
            rates.append(table.assign(fit=fit).reset_index())
            pairs = {"chance": dx.posteriors.stack(), "held": held.stack()}
            people.append(pd.DataFrame(pairs).assign(fit=fit).reset_index())
        choices += tables["models"].query("best_bic")["misconceptions"].tolist()
    return pd.concat(rates), pd.concat(people), pd.Series(choices)


def show(title, rates, people, choices):
    print(f"\n{title}\n")
    print("| Fit | Misconception | Base-rate bias | Mean error | AUC | Found | Precision | "
          "Supported | Retest |")  # fmt: skip
    print("|---" * 9 + "|")
    for (fit, name), own in rates.groupby(["fit", "misconception"], sort=False):
        error = own["base_rate"] - own["truth"]
        cases = people[(people["fit"] == fit) & (people["misconception"] == name)]
        holders, others = cases["chance"][cases["held"]], cases["chance"][~cases["held"]]
        auc = mannwhitneyu(holders, others).statistic / len(holders) / len(others)
        precision = cases["held"][cases["chance"] > 0.5].mean()
        last = ("", f"{own['retest'].mean():.2f}")
        last = last if fit.startswith("full") else (f"{own['supported'].mean():.0%}", "")
        print(
            f"| {fit} | {name} | {error.mean():+.3f} | {error.abs().mean():.3f} | {auc:.3f} | "
            f"{(holders > 0.5).mean():.0%} | {precision:.0%} | {' | '.join(last)} |"
        )
    shares = ", ".join(f"{k} in {(choices == k).mean():.0%}" for k in (5, 4, 3))
    print(f"\nOf {len(choices)} single-problem fits, BIC prefers {shares}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="5 classes in place of 100")
    classes = 5 if parser.parse_args().quick else 100
    seeds = list(itertools.islice(matching_seeds(), classes))
    title = f"The paper's form: {classes} classes within {TOLERANCE}, of {seeds[-1] + 1:,} drawn"
    show(title, *study(PAPER, seeds))
    title = f"The 21 paths that examlens chooses on the same network: {classes} classes"
    show(title, *study(paths.new_test(length=21), range(classes)))


if __name__ == "__main__":
    main()
