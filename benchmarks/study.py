"""`examlens study` on 4,115 simulated exams of the paper's sizes, against R mirt's GPCMs alone.

Each of our timings is a whole command, from its start to the written report. R is timed on a random
sample of the same files, and its total is extrapolated. Peak memory needs psutil.

    python benchmarks/study.py [--quick] [--exams N] [--sample N]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from timing import hardware, run_r

PAPER_EXAMS = 4115


def simulate_exam(random):
    """Points for one exam that passes the paper's filter.

    As in its Figure 2, most classes have 75 to 200 students and 20 to 80 distinct totals, a few
    are far larger, and longer exams have fewer scores per question.
    """
    students = min(75 + int(random.lognormal(np.log(60), 1.05)), 2000)
    questions = int(np.clip(random.lognormal(np.log(11), 0.6), 3, 60))
    worth = np.maximum(1, np.rint(random.lognormal(np.log(65 / questions), 0.45, questions)))
    step = random.choice([1, 0.5], questions) if random.random() < 0.25 else 1
    ease, slope = random.normal(1, 0.7, questions), random.lognormal(0, 0.3, questions)
    noise = 1.2 * random.standard_normal((students, questions))
    logit = ease + slope * random.standard_normal((students, 1)) + noise
    # Stretching before the clip leaves lumps at zero and at full marks, as real questions have.
    share = np.clip(1.25 / (1 + np.exp(-logit)) - 0.125, 0, 1)
    return np.rint(share * worth / step) * step


def write_corpus(folder, exams):
    folder.mkdir()
    for number in range(exams):
        points = simulate_exam(np.random.default_rng(number))
        header = ",".join(["student", *(f"Q{i + 1}" for i in range(points.shape[1]))])
        table = np.column_stack([np.arange(len(points)), points])
        row = "s%04d" + ",%g" * points.shape[1]
        np.savetxt(folder / f"exam{number:06}.csv", table, row, header=header, comments="")
    return sorted(folder.iterdir())


def run_command(corpus, output, *options):
    """Wall seconds, and the peak resident MB of the main process and of its largest worker."""
    command = [sys.executable, "-m", "examlens", "study", corpus, "-o", output, *options]
    start, main, worker = time.perf_counter(), 0, 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while True:
            with suppress(psutil.NoSuchProcess):
                main = max(main, process.memory_info().rss)
                worker = max([worker, *(child.memory_info().rss for child in process.children())])
            with suppress(psutil.TimeoutExpired):
                if process.wait(0.2):
                    sys.exit(f"This failed: {' '.join(map(str, command))}")
                return time.perf_counter() - start, main / 1e6, worker / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="200 exams, and 4 of them in R")
    parser.add_argument("--exams", type=int, default=PAPER_EXAMS)
    parser.add_argument("--sample", type=int, default=40, help="how many exams R fits")
    options = parser.parse_args()
    exams, sample = (200, 4) if options.quick else (options.exams, options.sample)
    tenth = exams // 10

    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        files = write_corpus(root / "all", exams)
        write_corpus(root / "tenth", tenth)
        write_corpus(root / "one", 1)
        everything = run_command(root / "all", root / "out")
        runs = {
            "one worker": (exams, run_command(root / "all", root / "serial", "--workers", "1")),
            f"default, {os.cpu_count()} workers": (exams, everything),
            "a tenth": (tenth, run_command(root / "tenth", root / "out-tenth")),
            "one exam": (1, run_command(root / "one", root / "out-one")),
            "resumed with nothing left to do": (exams, run_command(root / "all", root / "out")),
        }
        rows = pd.read_csv(root / "out" / "exams.csv", index_col="file")
        assert (rows["status"] == "analysed").all()
        chosen = np.random.default_rng(0).choice(files, sample, replace=False)
        in_r = pd.DataFrame(run_r("study.R", *chosen), [path.name for path in chosen])

    r_total, r_error = in_r["seconds"].mean() * exams, in_r["seconds"].sem() * exams
    print(f"{hardware()}\n")
    print("| Run | Exams | Seconds | R's time ÷ ours | Peak MB, main | Peak MB, a worker |")
    print("|---|---|---|---|---|---|")
    print(f"| R mirt, GPCMs alone, one core | {exams:,} | {r_total:,.0f} ± {r_error:,.0f} | | | |")
    for name, (size, (seconds, main_mb, worker_mb)) in runs.items():
        ratio = f"{r_total / seconds:.0f}x" if size == exams and "worker" in name else ""
        print(f"| {name} | {size:,} | {seconds:.1f} | {ratio} | {main_mb:.0f} | {worker_mb:.0f} |")

    whole, part, fixed = everything[0], runs["a tenth"][1][0], runs["one exam"][1][0]
    lead = (rows["loglik_gpcm"] - in_r["loglik"]).dropna()
    quartiles = rows[["students", "questions", "distinct_totals", "levels"]].quantile([0.25, 0.75])
    print(
        f"\nR's time is extrapolated from {sample} exams drawn at random (± one standard error). "
        f"On those, our GPCM log-likelihood less R's runs from {lead.min():.2f} to "
        f"{lead.max():.2f}."
        f"\n\n{exams / tenth:.1f}x the exams took {whole / part:.1f}x the time, or "
        f"{(whole - fixed) / (part - fixed):.1f}x after taking off the time of a one-exam study."
        "\n\nThe middle half of the exams: "
        + ", ".join(f"{name} {low:.0f} to {high:.0f}" for name, (low, high) in quartiles.items())
    )


if __name__ == "__main__":
    main()
