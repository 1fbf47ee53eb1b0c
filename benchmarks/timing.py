"""What every benchmark shares: the clock, R, the public data and the hardware line."""

import json
import os
import platform
import statistics
import subprocess
import time
from pathlib import Path

HERE = Path(__file__).parent
DATA = Path(os.environ.get("EXAMLENS_DATA", HERE.parent.parent / "shared" / "data"))
RSCRIPT = os.environ.get("RSCRIPT", "Rscript")


def timed(call, budget=1.0, most=25):
    """The median seconds of a call, repeated until `budget` seconds are spent, and its result."""
    seconds = []
    while not seconds or (sum(seconds) < budget and len(seconds) < most):
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def run_r(script, *arguments, timeout=None):
    """Run an R script of this folder and parse the JSON on its last line of output."""
    command = [RSCRIPT, str(HERE / script), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=timeout)
    return json.loads(done.stdout.splitlines()[-1])


def hardware():
    return f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
