"""Where a job runs: in a process on this machine, or on a Ray cluster.

Both kinds of workers have a `count` of cores, a `run` that blocks until its job ends, and a `close`. Each job
gets one core: many runs side by side go faster than each on many cores in turn.
"""

import contextlib
import logging
import multiprocessing
import os
import signal
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from pathlib import Path

from ipgym.core.cores import available_cores
from ipgym.core.errors import InputError
from ipgym.core.files import make_folder, write_bytes
from ipgym.core.imports import import_extra
from ipgym.learning.studies.job import OUTCOME, run_job
from ipgym.learning.studies.study import Job
from ipgym.policies.run_folder import METADATA

_GRACE_SECONDS = 5  # for a worker to end its update and save its run


class WorkerDiedError(RuntimeError):
    """A job's process was killed, or its machine was lost. The job may be tried again."""


class LocalWorkers:
    """Runs each job in a new process on this machine, so that one that is killed takes no other with it."""

    def __init__(self) -> None:
        self.count = available_cores()
        # Nothing is sent through this pipe. The workers exit when the driver's end closes.
        self._worker_end, self._driver_end = multiprocessing.Pipe(duplex=False)

    def run(self, job: Job, folder: Path) -> None:
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(1, context, _exit_with_driver, (self._worker_end,)) as process:
            try:
                process.submit(run_job, job, folder, 1).result()
            except BrokenProcessPool:
                raise WorkerDiedError("its process was killed") from None

    def close(self) -> None:
        self._driver_end.close()


def _exit_with_driver(pipe: Connection) -> None:
    """Start a thread that ends this process soon after the driver closes its end of the pipe, or dies."""

    def watch() -> None:
        with contextlib.suppress(EOFError, OSError):
            pipe.recv()
        os.kill(os.getpid(), signal.SIGTERM)  # A run that is training saves itself first.
        time.sleep(_GRACE_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class RayWorkers:
    """Runs each job as a Ray task. Its files travel there and back through Ray, so no disk need be shared."""

    def __init__(self, address: str) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        self._ray = import_extra("ray", "ray", "--ray")
        try:
            self._ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"cannot reach a Ray cluster at {address}: {error}") from None
        self.count = max(int(self._ray.cluster_resources().get("CPU", 0)), 1)
        self._task = self._ray.remote(num_cpus=1, max_retries=0, max_calls=1)(_run_job_remotely)

    def run(self, job: Job, folder: Path) -> None:
        try:
            files, failure = self._ray.get(self._task.options(name=job.name).remote(job, _read_files(folder)))
        except self._ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except self._ray.exceptions.RayError as error:
            raise WorkerDiedError(f"its worker was lost ({type(error).__name__})") from None
        _write_files(files, folder)
        if failure:
            raise failure

    def close(self) -> None:
        self._ray.shutdown()


def _run_job_remotely(job: Job, files: dict[str, bytes]) -> tuple[dict[str, bytes], Exception | None]:
    """Run a job in a scratch copy of its folder, and return the folder's files and any error.

    The files come back after an error too, since they may hold hours of training.
    """
    with tempfile.TemporaryDirectory(prefix="ipgym-") as scratch:
        _write_files(files, folder := Path(scratch))
        try:
            run_job(job, folder, 1)
        except Exception as error:
            return _read_files(folder), error
        return _read_files(folder), None


def _read_files(folder: Path) -> dict[str, bytes]:
    """The content of each file under the folder, by relative path. Locks and drafts are left out."""
    paths = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _write_files(files: dict[str, bytes], folder: Path) -> None:
    """Write what `_read_files` gave: `run.json` first and the outcome last, so a partial copy is resumed."""
    for name in sorted(files, key=lambda name: (name != METADATA, name == OUTCOME, name)):
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise InputError(f"a worker sent the file {name}, which lies outside {folder}")
        make_folder((folder / name).parent)
        write_bytes(folder / name, files[name])
