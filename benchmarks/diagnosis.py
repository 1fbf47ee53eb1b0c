"""Speed of `el.diagnose` against R CDM's gdina and pyAgrum's EM, and its memory on a large class.

All classes are simulated. Run from the repository: python benchmarks/diagnosis.py [--quick]
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import HERE, hardware, run_r, timed

import examlens as el

sys.path.insert(0, str(HERE.parent / "tests"))
from simulated_classes import skills_class

SIZES = [(128, 5, 21), (2000, 8, 40)]
PYAGRUM_SECONDS = 60


def ours(scores, links, model, tables=False):
    """From a DataFrame of scores to the posteriors or, with `tables`, to every table."""
    dx = el.diagnose(scores, links, model)
    assert dx.converged
    return dx.loglik, dx.tables() if tables else dx.posteriors


def gdina(scores, links):
    q_matrix = pd.crosstab(links["question"], links["misconception"]).loc[scores.columns]
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "scores.csv"), Path(folder, "q.csv")
        scores.astype(int).to_csv(paths[0], index=False)
        q_matrix.to_csv(paths[1], index=False)
        return run_r("diagnosis.R", *paths)


def pyagrum_em(scores, links, results):
    """EM from the tables that examlens starts from; sends a signal as its clock starts."""
    import pyagrum as gum

    fitted = el.diagnose(scores, links, "full")._fit.model
    layout, start = fitted.layout, fitted.tables(fitted.start())
    with tempfile.TemporaryDirectory() as folder:
        path = el.Network("full", layout, np.ones(1), start).export(Path(folder, "start.bif"))
        network = gum.loadBN(str(path))
    data = scores.replace({1: "no", 0: "yes"}).add_prefix("e_")
    data = data.assign(**{f"m_{name}": "?" for name in layout.names})
    results.put(None)
    began = time.perf_counter()
    learner = gum.BNLearner(data, network, ["?"])
    learner.useSmoothingPrior(1e-6)
    learner.useEMWithRateCriterion(1e-5, 0.0)
    learned = learner.learnParameters(network)
    seconds = time.perf_counter() - began

    engine, loglik = gum.LazyPropagation(learned), 0.0
    for row in data.filter(regex="^e_").to_dict("records"):
        engine.setEvidence(row)
        loglik += np.log(engine.evidenceProbability())
    results.put((seconds, loglik))


def capped(scores, links, cap):
    """pyAgrum's seconds and log-likelihood, or None if it is still running after `cap` seconds."""
    context = multiprocessing.get_context("spawn")
    results = context.SimpleQueue()
    process = context.Process(target=pyagrum_em, args=(scores, links, results))
    process.start()
    results.get()
    process.join(cap)
    if process.is_alive():
        process.terminate()
        return None
    if process.exitcode:
        raise RuntimeError("pyAgrum failed")
    return results.get()


def speed(size, cap):
    exam, links, _ = skills_class(0, *size)
    scores, label = exam.scores, " × ".join(f"{n:,}" for n in size)
    seconds = {}
    for model in ("full", "noisy-or"):
        seconds[model], (loglik, _) = timed(lambda model=model: ours(scores, links, model))
        print(f"| {label} | examlens `{model}` | {seconds[model]:.4f} | {loglik:,.2f} | | |")
        whole, _ = timed(lambda model=model: ours(scores, links, model, tables=True))
        print(f"| {label} | with intervals and `supported` | {whole:.4f} | | | |")

    def rival(name, spent, loglik, bound=""):
        ratios = " | ".join(f"{bound}{spent / own:,.0f}×" for own in seconds.values())
        print(f"| {label} | {name} | {bound}{spent:.3f} | {loglik} | {ratios} |", flush=True)

    found = gdina(scores, links)
    for setting, name in [("independent", "the same model"), ("default", "correlated skills")]:
        rival(f"CDM `gdina`, {name}", found[setting]["seconds"], f"{found[setting]['loglik']:,.2f}")
    if (finished := capped(scores, links, cap)) is None:
        rival("pyAgrum EM, stopped unfinished", cap, "", "over ")
    else:
        rival("pyAgrum EM", finished[0], f"{finished[1]:,.2f}")


def memory(model, n_students):
    """Run in a fresh process, so that the peak is this fit's own."""
    exam, links, _ = skills_class(0, n_students, 12, 48, ability=1.0)
    began = time.perf_counter()
    ours(exam, links, model)
    seconds = time.perf_counter() - began
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    return f"| {n_students:,} × 12 × 48 | `{model}` | {seconds:.1f} | {peak:.2f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="the small sizes only")
    quick = parser.parse_args().quick
    print(f"{hardware()}. Sizes are students × misconceptions × errors.\n")
    print("| Size | Fit | Seconds | Log-likelihood | `full` is faster | `noisy-or` is faster |")
    print("|---|---|---|---|---|---|")
    for size in SIZES[: 1 if quick else None]:
        speed(size, 5 if quick else PYAGRUM_SECONDS)
    print("\n| Size | Model | Seconds | Peak memory, GB |\n|---|---|---|---|")
    for model in ("full", "noisy-or"):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(pool.apply(memory, (model, 5000 if quick else 100_000)), flush=True)


if __name__ == "__main__":
    main()
