"""Time and peak memory of each model on up to a million simulated students x 30 questions.

Each fit runs in a fresh process, whose peak includes Python, the libraries and the scores. In
brackets is processor time outside the kernel, which leaves out the cost of mapping new memory.
"""

import multiprocessing
import os
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from simulated import partial_credit
from timing import hardware

import examlens as el

SIZES = (100_000, 1_000_000)


def measure(points, model):
    el.fit_irt(points[:1000], model)
    start, own = time.perf_counter(), os.times().user
    fit = el.fit_irt(points.astype(float), model)
    assert fit.converged and np.isfinite(fit.students["ability"]).all()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return f"{time.perf_counter() - start:.2f} s ({os.times().user - own:.2f} s), {peak:.2f} GB |"


if __name__ == "__main__":
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        pool.submit(hardware).result()  # Starts the server before this process grows.
        points = partial_credit(SIZES[-1], 30, 11).astype(np.int8)
        print(hardware(), "\n\n| Model | 100,000 students | 1,000,000 students |\n|---|---|---|")
        for model in ("glnm", "gpcm", "grm", "crm", "lnm"):
            runs = [pool.submit(measure, points[:size], model).result() for size in SIZES]
            print(f"| `{model}` |", *runs)
