"""The share of a batch's step on one thread that more threads cannot shorten."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from unittest import mock

import gymnasium as gym
import numpy as np
from mujoco.batch import Batch

from ipgym.core.records import Array
from ipgym.core.thread_pool import ThreadPool

_CORES = 16
_ROUNDS = 3


def serial_share_row(envs: gym.vector.VectorEnv, actions: Sequence[Array], seconds: float) -> list[str]:
    """The rate of envs on one thread, that of their serial work alone, and the ratio: the serial share."""
    rounds: list[tuple[float, float, float]] = []
    end, steps = time.monotonic() + seconds, len(actions) * envs.num_envs
    while len(rounds) < _ROUNDS or time.monotonic() < end:
        envs.reset(seed=0)
        with _timing_parallel_work() as parallel:
            total = sum(_seconds(envs.step, action) for action in actions)
        serial = total - sum(parallel)
        rounds.append((steps / total, steps / serial, serial / total))
    rate, serial_rate, share = np.median(rounds, axis=0)
    name = f"{envs.num_envs} envs on one thread, against their serial work alone: the serial share"
    return [name, f"{rate:,.0f}", f"{serial_rate:,.0f}", f"{share:.3f}"]


@contextlib.contextmanager
def _timing_parallel_work() -> Iterator[list[float]]:
    """A list that gets the seconds of MuJoCo's batched steps, and of the kernels' parallel part.

    Kernels may be split among fewer threads than there are cores. They count as parallel only for the part
    that, by Amdahl's law, would give them the same speedup on `_CORES` cores.
    """
    step, times = Batch.step, []

    def timed_step(*arguments: Any) -> None:
        times.append(_seconds(step, *arguments))

    def timed_job(pool: ThreadPool, job: Callable[[Array], None], env_mask: Array, min_share: int) -> None:
        threads = min(max(int(np.count_nonzero(env_mask)) // min_share, 1), _CORES)
        times.append(_seconds(job, env_mask) * (1 - 1 / threads) / (1 - 1 / _CORES))

    with mock.patch.object(Batch, "step", timed_step), mock.patch.object(ThreadPool, "run_masked", timed_job):
        yield times


def _seconds(work: Callable[..., object], *arguments: Any) -> float:
    """The processor time that this thread spends on some work, so that other processes matter little."""
    began = time.thread_time()
    work(*arguments)
    return time.thread_time() - began
