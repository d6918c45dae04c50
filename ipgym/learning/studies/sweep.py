"""Running the jobs of a study that are still to do."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ipgym.core.errors import InputError, check_count
from ipgym.core.memory import check_memory
from ipgym.learning.studies.job import read_outcome
from ipgym.learning.studies.study import Job
from ipgym.learning.studies.workers import Cluster, Processes, WorkerDiedError, Workers

_ATTEMPTS = 3

_BYTES_OF_A_JOB = 2**29


def sweep(
    jobs: Sequence[Job],
    out: Path,
    ray: str | None = None,
    at_once: int | None = None,
    say: Callable[[str], None] = lambda _: None,
) -> dict[str, str]:
    """Returns why each job that failed did so. One that fails does not stop the others."""
    if at_once is not None:
        check_count("the number of jobs", at_once, 1, 10_000)
    left = [job for job in jobs if read_outcome(job, out / job.name) is None]
    say(f"{len(jobs) - len(left)} of {len(jobs)} runs are finished already")
    if not left:
        return {}
    if at_once and not ray:
        check_memory(f"{at_once:,} jobs at once", min(at_once, len(left)) * _BYTES_OF_A_JOB)
    workers: Workers = Cluster(ray) if ray else Processes()
    stopped = threading.Event()
    with ThreadPoolExecutor(at_once or workers.count) as threads, contextlib.closing(workers):
        try:
            faults = list(threads.map(lambda job: _attempt(job, out, workers, stopped, say), left))
        finally:
            stopped.set()
    return {job.name: fault for job, fault in zip(left, faults, strict=True) if fault}


def _attempt(
    job: Job, out: Path, workers: Workers, stopped: threading.Event, say: Callable[[str], None]
) -> str | None:
    for attempt in range(1, _ATTEMPTS + 1):
        if stopped.is_set():
            return "stopped"
        say(f"{job.name}: started" if attempt == 1 else f"{job.name}: trying again")
        try:
            workers.run(job, out / job.name)
        except WorkerDiedError as error:
            say(f"{job.name}: {error}")
        except Exception as error:
            fault = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            say(f"{job.name}: failed: {fault}")
            return fault
        else:
            say(f"{job.name}: finished")
            return None
    return f"its worker died {_ATTEMPTS} times"
