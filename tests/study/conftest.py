from concurrent.futures import BrokenExecutor, Future

import pytest

from examlens.study import run, tasks


class InlinePool:
    death = BrokenExecutor

    def __init__(self, *_):
        pass

    def slots(self):
        return 1

    def submit(self, function, *arguments):
        future = Future()
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future

    def close(self):
        pass


@pytest.fixture
def worked(monkeypatch):
    """Runs studies in this process, which is quicker, and lists the files that were worked on."""
    names, run_batch = [], tasks.run_batch

    def listed(files, settings):
        names.extend(file.name for file in files)
        return run_batch(files, settings)

    monkeypatch.setattr(run, "LocalPool", InlinePool)
    monkeypatch.setattr(tasks, "run_batch", listed)
    return names


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr(run.Study, "write", lambda study, folder: None)
