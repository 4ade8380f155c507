"""Worker processes that end with their parent, however that ends."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


@contextmanager
def start_workers(count: int) -> Iterator[ProcessPoolExecutor]:
    """A worker starts only when it is first needed. Work still in hand on leaving is abandoned."""
    context = multiprocessing.get_context("spawn")
    lifeline, held_end = context.Pipe(duplex=False)
    with lifeline, ProcessPoolExecutor(count, context, _follow_parent, (lifeline,)) as pool, held_end:
        yield pool


def map_in_workers(work: Callable[[Job], Result], jobs: Sequence[Job], workers: int) -> Iterator[Result]:
    """Results in order. With one worker or one job, it all runs in this process."""
    if min(workers, len(jobs)) <= 1:
        yield from map(work, jobs)
        return
    with start_workers(workers) as pool:
        yield from pool.map(work, jobs)


def _follow_parent(lifeline: Connection) -> None:
    def exit_when_cut() -> None:
        lifeline.poll(None)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    threading.Thread(target=exit_when_cut, daemon=True).start()
