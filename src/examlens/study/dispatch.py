"""Feeding a pool: little work in flight, and no blame for the neighbours of a fatal item."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeVar

from examlens.errors import ExamlensError, InputError
from examlens.study.pools import Pool, lost_cluster

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_BATCH_SECONDS = 0.25
"""Long enough to hide the cost of a message; short enough that a kill loses next to nothing."""
_LARGEST_BATCH = 16
_RECOUNT_SECONDS = 2.0


def dispatch(
    pool: Pool,
    work: Callable[[Sequence[Item]], list[Outcome]],
    items: Sequence[Item],
    died: Callable[[Item], Outcome],
) -> Iterator[list[Outcome]]:
    """One outcome for each item, batch by batch as they finish.

    When a worker dies, every item that was lost with it is tried again, alone in the pool. One
    whose worker dies then too gets the outcome `died(item)`.
    """
    waiting = deque(items)
    suspects: deque[Item] = deque()
    running: dict[Future[tuple[float, list[Outcome]]], list[Item]] = {}
    alone, size = False, 1
    slots, counted = pool.slots(), time.monotonic()
    while waiting or suspects or running:
        if not running:
            alone = bool(suspects)
        if alone:
            batch = [suspects.popleft()]
            running[pool.submit(_timed, work, batch)] = batch
        while waiting and not (alone or suspects) and len(running) < 2 * slots:
            share = max(1, len(waiting) // (2 * slots))
            batch = [waiting.popleft() for _ in range(min(size, share))]
            running[pool.submit(_timed, work, batch)] = batch

        done, _ = wait(running, None if alone else _RECOUNT_SECONDS, FIRST_COMPLETED)
        for future in done:
            batch = running.pop(future)
            if _survived(future, pool):
                seconds, outcomes = future.result()
                fitting = int(_BATCH_SECONDS * len(batch) / max(seconds, 1e-6))
                size = max(1, min(fitting, 2 * size, _LARGEST_BATCH))
                yield outcomes
            elif alone:
                yield [died(batch[0])]
            else:
                suspects.extend(batch)
        if time.monotonic() - counted >= _RECOUNT_SECONDS:
            slots, counted = pool.slots(), time.monotonic()


def _survived(future: Future[Any], pool: Pool) -> bool:
    """Whether the worker lived to give a result. Any other failure is no item's fault."""
    if future.cancelled():
        raise lost_cluster()
    error = future.exception()
    if error is None or isinstance(error, pool.death):
        return error is None
    if isinstance(error, ExamlensError):
        raise error
    raise InputError(
        f"The workers cannot run the study ({error!r}). Install the same versions of Python and "
        "examlens on every worker and on the scheduler."
    ) from error


def _timed(
    work: Callable[[Sequence[Item]], list[Outcome]], batch: Sequence[Item]
) -> tuple[float, list[Outcome]]:
    start = time.perf_counter()
    outcomes = work(batch)
    return time.perf_counter() - start, outcomes
