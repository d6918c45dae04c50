"""The threads on which networks run. They sleep between calls, so they take no time from MuJoCo's."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from typing import TypeVar

from ipgym.core.cores import available_cores

Item = TypeVar("Item")
Result = TypeVar("Result")


class WorkerPool:
    """A pool whose threads start when they are first needed, and again in a forked child.

    Args:
        prepare_thread: Is called once in each new thread. If it is given, the caller's own thread, which has
            not been prepared, does none of the work.
    """

    def __init__(self, prepare_thread: Callable[[], None] | None = None) -> None:
        self._prepare_thread = prepare_thread
        self._executors: dict[int, ThreadPoolExecutor] = {}

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], threads: int = 1
    ) -> list[Result]:
        """The function's result for each item, in order, using at most so many threads; 0 for every core."""
        count = max(1, min(threads or available_cores(), len(items)))
        shares = [items[len(items) * k // count : len(items) * (k + 1) // count] for k in range(count)]

        def work(share: Sequence[Item]) -> list[Result]:
            return [function(item) for item in share]

        own_share = [] if self._prepare_thread else shares.pop(0)
        futures = [self._executor().submit(work, share) for share in shares]
        return work(own_share) + [result for future in futures for result in future.result()]

    def _executor(self) -> ThreadPoolExecutor:
        if (process := os.getpid()) not in self._executors:
            count = available_cores()
            executor, barrier = (
                ThreadPoolExecutor(count, "ipgym-network", self._prepare_thread),
                Barrier(count),
            )
            # All threads start now, so that none is still preparing itself after a call has returned.
            list(executor.map(lambda _: barrier.wait(), range(count)))
            self._executors[process] = executor
        return self._executors[process]
