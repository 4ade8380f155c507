"""Labelling processes that end with the trainer, however that ends. This module imports no torch."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection


@contextmanager
def start_workers(count: int) -> Iterator[ProcessPoolExecutor]:
    """A worker starts only when it is first needed. Work still in hand on leaving is abandoned."""
    context = multiprocessing.get_context("spawn")
    lifeline, held_end = context.Pipe(duplex=False)
    with lifeline, ProcessPoolExecutor(count, context, _follow_trainer, (lifeline,)) as pool, held_end:
        yield pool


def _follow_trainer(lifeline: Connection) -> None:
    def exit_when_cut() -> None:
        lifeline.poll(None)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the trainer's to answer
    threading.Thread(target=exit_when_cut, daemon=True).start()
