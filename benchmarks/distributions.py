"""Time `el.fit_distributions` beside the same four fits through scipy.stats.

Run `python benchmarks/distributions.py [--quick]`. Ours is timed twice: the public call, which
fits as SciPy's side does, and the call with `.table`, which adds the earth mover's distances and
the test of the lead.
"""

import argparse
import statistics
from functools import partial

import numpy as np
import pandas as pd
from scipy import optimize, special, stats
from timing import DATA, hardware, timed

import examlens as el
from examlens.scores.distributions import mean_logliks

PUBLIC = ("exams/imo_1987", "exams/ioi_2019", "exams/examtime_mid", "totals/marden_midterm1")


def with_scipy(totals):
    """The four mean log-likelihoods. `truncnorm.fit` cannot hold both ends, so it is minimised."""
    x = 0.9 * (totals - totals.min()) / np.ptp(totals) + 0.05
    logit = special.logit(x)

    def truncated(parameters):
        mu, sigma = parameters[0], np.exp(parameters[1])
        return -stats.truncnorm.logpdf(x, -mu / sigma, (1 - mu) / sigma, mu, sigma).mean()

    return [
        stats.norm.logpdf(x, *stats.norm.fit(x)).mean(),
        -optimize.minimize(truncated, [x.mean(), np.log(x.std())], method="L-BFGS-B").fun,
        stats.beta.logpdf(x, *stats.beta.fit(x, floc=0, fscale=1)).mean(),
        (stats.norm.logpdf(logit, *stats.norm.fit(logit)) - np.log(x * (1 - x))).mean(),
    ]


def simulated(students, seed=0):
    return np.round(200 * special.expit(np.random.default_rng(seed).normal(1, 0.9, students))) / 2


def cases(quick):
    for students in (30, 400) if quick else (30, 150, 400, 2_000, 20_000):
        yield f"simulated, {students:,} students", simulated(students)
    for name in () if quick else PUBLIC:
        if (DATA / f"{name}.csv").exists():
            yield name, pd.read_csv(DATA / f"{name}.csv", index_col=0).sum(axis=1).to_numpy(float)


def with_table(totals):
    return el.fit_distributions(totals).table


def row(name, theirs, ours, tabled, gain):
    cells = [f"{s * 1e3:.2f} ({theirs / s:.0f}x)" if s else "" for s in (ours, tabled)]
    gains = f"{gain.min():.0e} to {gain.max():.0e}"
    print("|", " | ".join([name, f"{theirs * 1e3:.1f}", *cells, gains]), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    quick = parser.parse_args().quick
    print(f"{hardware()}\n")
    print("| Totals | SciPy, ms | Fit, ms | With table, ms | Log-likelihood above SciPy's |")
    print("|---|---|---|---|---|")
    ratios = []
    for name, totals in cases(quick):
        theirs, logliks = timed(partial(with_scipy, totals))
        ours, _ = timed(partial(el.fit_distributions, totals), most=200)
        tabled, table = timed(partial(with_table, totals), most=200)
        row(name, theirs, ours, tabled, table["loglik"].to_numpy() - logliks)
        ratios.append((theirs / ours, theirs / tabled))
    samples = [simulated(150, seed) for seed in range(50 if quick else 1_000)]
    ours, together = timed(partial(mean_logliks, samples))
    theirs, apart = timed(lambda: [with_scipy(sample) for sample in samples])
    row(f"{len(samples):,} classes of 150, `mean_logliks`", theirs, ours, None, together - apart)
    for what, found in zip(("Fit", "With table"), zip(*ratios, strict=True), strict=True):
        mean = statistics.geometric_mean(found)
        print(f"\n{what}: {mean:.0f}x in geometric mean, {min(found):.0f}x at worst.")


if __name__ == "__main__":
    main()
