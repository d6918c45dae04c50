"""Running kernels on several threads, each for its own share of a batch's envs."""

import functools
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Any, Self, TypeVar

import numpy as np

from ipgym.core.cores import available_cores
from ipgym.core.records import Array, Record

Share = TypeVar("Share")


class ThreadPool:
    """Threads for kernels that were compiled with `nogil=True`. The caller's own thread is one of them.

    The others start when they are first needed, and again in a forked child. They sleep between calls, so
    they take no time from MuJoCo's. Waking one takes as long as a kernel does for dozens of envs, so each
    call says how small a share may be: a smaller batch runs on the caller's thread alone.

    Args:
        threads: The most that it may use; 0 for one on each core.

    Attributes:
        size: That number of threads. It is 1 after `close`.
    """

    def __init__(self, threads: int = 1) -> None:
        self._given, self.size = threads, threads or available_cores()
        self._workers: _Workers | None = None

    def run_masked(self, job: Callable[[Array], None], env_mask: Array, min_share: int) -> None:
        """Call `job` with masks that together select each env of `env_mask` once."""
        if self.size == 1 or (count := min(self.size, int(np.count_nonzero(env_mask)) // min_share)) < 2:
            job(env_mask)
        else:
            self.run_each(job, [block & env_mask for block in _block_masks(len(env_mask), count)])

    def run_rows(
        self, kernel: Callable[..., None], scratch: Sequence[Record], rows: Sequence[Array], min_share: int
    ) -> None:
        """Call `kernel(*scratch, *rows)` on slices of a batch.

        Args:
            kernel: It must treat each env on its own.
            scratch: Arrays and records that all envs use. Each share gets a copy, which it may overwrite.
            rows: Arrays with a row for each env. Any but the first may have one row for all instead.
            min_share: The fewest envs that are worth a thread.
        """
        envs = len(rows[0])
        count = min(self.size, envs // min_share)
        if count < 2 or any(len(array) not in (1, envs) for array in rows):
            kernel(*scratch, *rows)
            return

        def job(share: slice) -> None:
            kernel(*map(_copy, scratch), *(array[share] if len(array) > 1 else array for array in rows))

        self.run_each(job, [slice(envs * k // count, envs * (k + 1) // count) for k in range(count)])

    def close(self) -> None:
        """End the threads. Later calls run on the caller's thread."""
        self.size = 1
        if self._workers:
            self._workers.stop()

    def run_each(self, job: Callable[[Share], None], shares: Sequence[Share]) -> None:
        """Call `job` on each share. The caller also takes those that a thread is too late for."""
        waiting = iter(shares)
        outcomes: SimpleQueue[BaseException | None] = SimpleQueue()

        def work() -> None:
            for share in waiting:
                try:
                    job(share)
                except BaseException as error:
                    outcomes.put(error)
                else:
                    outcomes.put(None)

        if not self._workers or self._workers.process != os.getpid():
            self._workers = _Workers()
        self._workers.wake(work, min(self.size, len(shares)) - 1)
        work()
        for error in [outcomes.get() for _ in shares]:
            if error is not None:
                raise error

    def __reduce__(self) -> tuple[type[Self], tuple[int]]:
        return type(self), (self._given,)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copies of a controller share its env's threads, so that closing the env frees them all."""
        return self


class _Workers:
    """Threads that wait on a queue, until `stop` or until this object is freed.

    `ThreadPoolExecutor`'s futures, which are Python code, would cost about as much as the threads save.
    """

    def __init__(self) -> None:
        self.process = os.getpid()
        self._tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._send_stop = weakref.finalize(self, self._tasks.put, None)

    def wake(self, task: Callable[[], None], count: int) -> None:
        """Have up to `count` threads call `task`. If the system starts no more threads, fewer do."""
        while len(self._threads) < count:
            thread = threading.Thread(target=_serve, args=[self._tasks], name="ipgym-kernels", daemon=True)
            try:
                thread.start()
            except RuntimeError:
                count = len(self._threads)
            else:
                self._threads.append(thread)
        for _ in range(count):
            self._tasks.put(task)

    def stop(self) -> None:
        self._send_stop()
        for thread in self._threads if self.process == os.getpid() else ():
            thread.join()


def _serve(tasks: SimpleQueue[Callable[[], None] | None]) -> None:
    """Call each task until a None comes, and leave that for the next thread."""
    while task := tasks.get():
        task()
        del task  # It would keep the pool's owner alive.
    tasks.put(None)


@functools.lru_cache(64)
def _block_masks(envs: int, count: int) -> list[Array]:
    """`count` masks, each of a block of consecutive envs."""
    return [np.arange(envs) * count // envs == block for block in range(count)]


def _copy(value: Record) -> Record:
    """A copy of an array or a record, made as bytes, since NumPy copies records field by field."""
    array = np.asarray(value)
    copy = np.ndarray(array.shape, array.dtype, bytearray(array.tobytes()))
    return copy if array is value else copy[()]
