"""Running the unfinished jobs of a study side by side, with retries for those whose worker dies."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ipgym.core.errors import InputError, check_count
from ipgym.core.memory import check_memory
from ipgym.learning.studies.job import defaulted_to_classic, read_outcome, with_classic_recipe
from ipgym.learning.studies.study import Job
from ipgym.learning.studies.workers import LocalWorkers, RayWorkers, WorkerDiedError

_MAX_ATTEMPTS = 3
_BYTES_PER_JOB = 2**29


def sweep(
    jobs: Sequence[Job],
    out: Path,
    ray: str | None = None,
    max_parallel: int | None = None,
    say: Callable[[str], None] = lambda _: None,
) -> dict[str, str]:
    """Run every job that has no outcome yet. One that fails does not stop the others.

    Args:
        jobs: From `read_study`.
        out: The study's folder.
        ray: The address of a Ray cluster. By default, the jobs run on this machine.
        max_parallel: How many jobs run at once. By default, one for each core.
        say: Called with each line of progress.

    Returns:
        For each job that failed, its name and why.
    """
    if max_parallel is not None:
        check_count("the number of jobs", max_parallel, 1, 10_000)
    pending = _pending_jobs(jobs, out, say)
    if not pending:
        return {}
    if max_parallel and not ray:
        check_memory(f"{max_parallel:,} jobs at once", min(max_parallel, len(pending)) * _BYTES_PER_JOB)
    workers = RayWorkers(ray) if ray else LocalWorkers()
    stopped = threading.Event()

    def run_with_retries(job: Job) -> str | None:
        """Return None if the job finishes, or else why it did not."""
        for attempt in range(_MAX_ATTEMPTS):
            if stopped.is_set():
                return "stopped"
            say(f"{job.name}: trying again" if attempt else f"{job.name}: started")
            try:
                workers.run(job, out / job.name)
            except WorkerDiedError as error:
                say(f"{job.name}: {error}")
            except Exception as error:
                cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
                say(f"{job.name}: failed: {cause}")
                return cause
            else:
                say(f"{job.name}: finished")
                return None
        return f"its worker died {_MAX_ATTEMPTS} times"

    with ThreadPoolExecutor(max_parallel or workers.count) as threads, contextlib.closing(workers):
        try:
            causes = list(threads.map(run_with_retries, pending))
        finally:
            stopped.set()
    return {job.name: cause for job, cause in zip(pending, causes, strict=True) if cause}


def _pending_jobs(jobs: Sequence[Job], out: Path, say: Callable[[str], None]) -> list[Job]:
    """The jobs that have no outcome yet, with the default recipe that the study began with."""
    pending = [job for job in jobs if read_outcome(job, out / job.name) is None]
    say(f"{len(jobs) - len(pending)} of {len(jobs)} runs are finished already")
    if pending and any(defaulted_to_classic(job, out / job.name) for job in jobs):
        say("this study began with the recipe classic, so its runs keep to that unless they name another")
        return [with_classic_recipe(job) for job in pending]
    return pending
