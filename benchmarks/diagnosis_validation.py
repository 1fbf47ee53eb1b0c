"""Simulation checks of `el.diagnose`: false support, power, calibration and interval coverage.

Run from the repository: python benchmarks/diagnosis_validation.py [--quick]
"""

import argparse
import sys
from itertools import count, pairwise, product

import numpy as np
import pandas as pd
from timing import HERE

import examlens as el

sys.path.insert(0, str(HERE.parent / "tests"))
from simulated_classes import ABILITIES, KINDS, PICKS, simulate

SEEDS = count(1_000_000)


def table(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def supported(n, kind, **design):
    exam, links, _ = simulate(next(SEEDS), n, kind, **design)
    return el.diagnose(exam, links).misconceptions["supported"].to_numpy()


def false_support(repeats):
    """Only ability acts; each exam has two made-up misconceptions."""
    sizes = {30: 3 * repeats, 120: 3 * repeats, 600: repeats, 5000: max(repeats // 3, 1)}

    def cell(kind, pick, n):
        shapes = ABILITIES * sizes[n]
        found = [supported(n, kind, made_up=2, ability=shape, pick=pick) for shape in shapes]
        return f"{np.sum(found)}/{np.size(found)}"

    designs = [design for design in product(KINDS, PICKS) if design != ("points", "middling")]
    rows = ([*design, *(cell(*design, n) for n in sizes)] for design in designs)
    table("Made-up misconceptions supported", ["Evidence", "Links", *map(str, sizes)], rows)


def power(repeats):
    """Three real misconceptions, and a made-up one among them."""
    sizes = (30, 120, 600)

    def cell(kind, n):
        design = {"real": 3, "made_up": 1, "questions": 20}
        found = np.array([supported(n, kind, ability=a, **design) for a in ABILITIES * repeats])
        return f"{found[:, :3].mean():.0%} ({found[:, 3].sum()}/{len(found)})"

    rows = ([kind, *(cell(kind, n) for n in sizes)] for kind in KINDS)
    table("Real misconceptions supported (and made-up ones)", ["Evidence", *map(str, sizes)], rows)


def calibration(repeats):
    edges = [0, 0.05, 0.3, 0.7, 0.95, 1]

    def row(n):
        chances, truths, covered = [], [], []
        for kind, shape in [*product(KINDS, ABILITIES)] * repeats:
            exam, links, held = simulate(next(SEEDS), n + 2000, kind, real=3, ability=shape)
            # The whole population gives the true base rates, and its first students the class.
            dx = el.diagnose(el.exclude_nominal(exam, pd.Series(2, range(n))), links)
            chances.append(dx.posteriors.to_numpy().ravel())
            truths.append(held[:n].ravel())
            _, low, high = dx._estimates.base_rates
            covered.append((low <= held.mean(axis=0)) & (held.mean(axis=0) <= high))
        both = pd.DataFrame({"chance": np.concatenate(chances), "held": np.concatenate(truths)})
        bins = both.groupby(pd.cut(both["chance"], edges, include_lowest=True), observed=False)
        cells = [f"{chance:.3f} / {held:.3f}" for chance, held in bins.mean().to_numpy()]
        return [str(n), *cells, f"{np.mean(covered):.0%}"]

    header = [f"{low} to {high}" for low, high in pairwise(edges)]
    title = "Mean posterior / share who hold it, by posterior; coverage of base rates' intervals"
    table(title, ["Students", *header, "Coverage"], map(row, (30, 120, 600)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a sixth of the repeats")
    repeats = 1 if parser.parse_args().quick else 6
    false_support(repeats)
    power(repeats)
    calibration(repeats)


if __name__ == "__main__":
    main()
