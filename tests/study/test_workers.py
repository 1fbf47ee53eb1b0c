"""Real processes: local pools, a killed command, and a Dask cluster on the loopback address."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import psutil
import pytest
from study_support import assert_same_rows, write_exams

import examlens as el
from examlens.study import pools, run, tasks
from examlens.study.corpus import ExamFile
from examlens.study.dispatch import dispatch
from examlens.study.outputs import CHECKPOINT
from examlens.study.settings import Settings

EXAMS = 60


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = write_exams(tmp_path_factory.mktemp("corpus"), EXAMS)
    (folder / "empty.csv").touch()
    return folder


@pytest.fixture(scope="module")
def serial(corpus):
    return el.run_study(corpus, workers=1)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_an_item_that_kills_its_worker_is_the_only_one_blamed():
    def work(batch):
        import numpy  # noqa: F401 - loads BLAS
        from threadpoolctl import threadpool_info

        if 17 in batch:
            os._exit(9)
        return [(item, max(pool["num_threads"] for pool in threadpool_info())) for item in batch]

    with closing(pools.LocalPool(2, 40)) as pool:
        outcomes = dispatch(pool, work, range(40), lambda item: (item, "died"))
        found = sorted(outcome for batch in outcomes for outcome in batch)
    assert found == [(item, "died" if item == 17 else 1) for item in range(40)]


def test_work_in_flight_is_bounded(worked):
    started, finished = [], 0
    for batch in dispatch(run.LocalPool(), lambda b: started.extend(b) or b, range(5000), str):
        assert len(started) - finished <= 2 * 16
        finished += len(batch)
    assert finished == 5000


def test_a_killed_script_without_a_main_guard_resumes(corpus, serial, tmp_path, no_report):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, time, examlens as el\n"
        "def stall(finished, total):\n"
        "    if finished >= 10:\n"
        "        print(finished, flush=True)\n"
        "        time.sleep(600)\n"
        "el.run_study(sys.argv[1], sys.argv[2], workers=2, progress=stall)\n"
    )
    command = [sys.executable, script, corpus, tmp_path / "out"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            finished = int(process.stdout.readline())
        finally:
            process.kill()
        # The workers hold these pipes too, so this returns only once they have followed it.
        process.communicate(timeout=60)
    assert (tmp_path / "out" / CHECKPOINT).read_bytes().count(b"\n") == finished

    resumed = el.run_study(corpus, tmp_path / "out", workers=2)
    assert resumed.resumed == finished
    assert_same_rows(resumed, serial)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address and its two workers' processes, started as the manual says."""
    distributed = pytest.importorskip("distributed")
    contact = tmp_path / "scheduler.json"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *loopback]
            process = stack.enter_context(
                subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0", "--scheduler-file", contact)
        wait_until(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_dask_gives_the_local_results_though_a_worker_is_killed(corpus, serial, cluster):
    address, workers = cluster
    killed_at = []

    def kill_one(finished, total):
        if finished >= 10 and not killed_at:
            killed_at.append(finished)
            workers[0].kill()

    study = el.run_study(corpus, scheduler=address, progress=kill_one)
    assert killed_at[0] < EXAMS
    assert workers[0].wait(10) != 0
    assert_same_rows(study, serial)


def test_a_scheduler_that_does_not_answer_gets_one_message(corpus, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(pools, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(el.InputError, match="Cannot reach a Dask scheduler"):
            el.run_study(corpus, scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}")


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda batch: tasks.run_batch(batch, Settings(version="0.0")), "this machine has 0.0"),
        (lambda batch: __import__("not_installed_here"), "cannot run the study.*not_installed"),
    ],
)
def test_a_worker_with_the_wrong_installation_stops_the_run(worked, work, message):
    with pytest.raises(el.InputError, match=message):
        list(dispatch(run.LocalPool(), work, [ExamFile("a", "a")], str))
