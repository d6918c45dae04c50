"""Where a job runs: in a process on this machine, or on a Ray cluster."""

import contextlib
import logging
import multiprocessing
import os
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Protocol

from ipgym.core.errors import InputError
from ipgym.core.files import make_folder, write_bytes
from ipgym.core.imports import import_extra
from ipgym.learning.studies.job import OUTCOME, carry_out
from ipgym.learning.studies.study import Job
from ipgym.policies.run_folder import DESCRIPTION

_SECONDS_TO_SAVE = 2  # A terminal's Ctrl-C reaches the workers too, and each then saves its run.


class WorkerDiedError(RuntimeError):
    """The process was killed, or its machine was lost."""


class Workers(Protocol):
    """Each job gets one core: many runs side by side go faster than each on many cores in turn."""

    count: int

    def run(self, job: Job, folder: Path) -> None: ...

    def close(self) -> None: ...


class Processes:
    """A new process for each job, so that one that is killed takes no other with it."""

    def __init__(self) -> None:
        has_affinity = hasattr(os, "sched_getaffinity")
        self.count = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
        self._lifeline, self._held_end = multiprocessing.Pipe(duplex=False)

    def run(self, job: Job, folder: Path) -> None:
        spawning = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(1, spawning, _end_with, (self._lifeline,)) as process:
            try:
                process.submit(carry_out, job, folder, 1).result()
            except BrokenProcessPool:
                raise WorkerDiedError("its process was killed") from None

    def close(self) -> None:
        self._held_end.close()


def _end_with(lifeline: Connection) -> None:
    """End this process soon after the driver lets go of the other end, or dies."""

    def watch() -> None:
        with contextlib.suppress(EOFError, OSError):
            lifeline.recv()
        time.sleep(_SECONDS_TO_SAVE)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class Cluster:
    """A run's files travel there and back through Ray, so the machines need share no disk."""

    def __init__(self, address: str) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        self._ray = import_extra("ray", "ray", "--ray")
        try:
            self._ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"cannot reach a Ray cluster at {address}: {error}") from None
        self.count = max(int(self._ray.cluster_resources().get("CPU", 0)), 1)
        self._task = self._ray.remote(num_cpus=1, max_retries=0, max_calls=1)(_carry_out_elsewhere)

    def run(self, job: Job, folder: Path) -> None:
        errors = self._ray.exceptions
        try:
            files, fault = self._ray.get(self._task.options(name=job.name).remote(job, _packed(folder)))
        except errors.RayTaskError as error:
            raise error.cause from None
        except errors.RayError as error:
            raise WorkerDiedError(f"its worker was lost ({type(error).__name__})") from None
        _unpack(files, folder)
        if fault:
            raise fault

    def close(self) -> None:
        self._ray.shutdown()


def _carry_out_elsewhere(job: Job, files: dict[str, bytes]) -> tuple[dict[str, bytes], Exception | None]:
    """The files come back after an error too, since they may hold hours of training."""
    with tempfile.TemporaryDirectory(prefix="ipgym-") as scratch:
        _unpack(files, Path(scratch))
        try:
            carry_out(job, Path(scratch), 1)
        except Exception as error:
            return _packed(Path(scratch)), error
        return _packed(Path(scratch)), None


def _packed(folder: Path) -> dict[str, bytes]:
    paths = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _unpack(files: dict[str, bytes], folder: Path) -> None:
    """The description comes first and the outcome last, so a folder that is cut short is resumed."""
    for name in sorted(files, key=lambda name: (name != DESCRIPTION, name == OUTCOME, name)):
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise InputError(f"a worker sent the file {name}, which lies outside {folder}")
        make_folder((folder / name).parent)
        write_bytes(folder / name, files[name])
