"""Building the learner for a new or a resumed run. Bad input is refused here, before any file is written."""

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ipgym.core.errors import InputError, check_array
from ipgym.core.paths import expand_user
from ipgym.envs.registration import make_batch
from ipgym.learning.checkpoints import read_checkpoint
from ipgym.learning.cloning import Teacher
from ipgym.learning.learner import Learner
from ipgym.learning.run_config import configure_run
from ipgym.learning.settings import MAX_SEED, Settings
from ipgym.policies.run_folder import CHECKPOINT, METADATA, MODEL, NETWORK, Run
from ipgym.policies.source import PolicySource


def new_learner(settings: Settings, threads: int) -> Learner:
    """The learner at step 0 of a new run."""
    return _initialise(Learner(configure_run(settings), threads))


def load_learner(run: Run, folder: Path, threads: int) -> Learner:
    """The learner as it was at the run's last checkpoint."""
    with _as_input_error(f"{folder / METADATA} is damaged"):
        learner = Learner(run, threads)
    if not any((folder / name).exists() for name in (CHECKPOINT, NETWORK, MODEL)):
        return _initialise(learner)  # The run was stopped before its first checkpoint.
    checkpoint = read_checkpoint(folder)
    with _as_input_error(f"{folder / CHECKPOINT} does not fit its {METADATA}"):
        learner.restore(checkpoint)
    return learner


def teacher_of(student: Learner, folder: Path, threads: int) -> Learner:
    """The privileged teacher of a run, as it was at its last checkpoint in `folder`, if there is one."""
    teacher = Learner(dataclasses.replace(student.run, steps=student.teacher_steps), threads, is_teacher=True)
    if (folder / CHECKPOINT).exists():
        checkpoint = read_checkpoint(folder)
        with _as_input_error(f"{folder / CHECKPOINT} does not fit its run"):
            teacher.restore(checkpoint)
        teacher.model.set_random_seed((teacher.settings.seed + checkpoint["steps"]) % MAX_SEED)
    return teacher


def _initialise(learner: Learner) -> Learner:
    """Do what the settings ask for before the first step."""
    if learner.teacher:
        _check_teacher(learner.teacher, learner.run)
    if learner.settings.start:
        _warm_start(learner, expand_user(learner.settings.start))
    return learner


def _check_teacher(teacher: PolicySource, run: Run) -> None:
    """Refuse a teacher that cannot act on a batch. It is tried on spare envs, so the run's are untouched."""
    envs = make_batch(run.env, 2, **run.env_options)
    observations, _ = envs.reset(seed=0)
    actions, _ = Teacher.load(teacher, run, envs).predict(observations, None, np.ones(2, bool))
    check_array(f"the actions of {teacher.text} for 2 envs", actions, envs.action_space.shape)


def _warm_start(learner: Learner, folder: Path) -> None:
    """Give the learner what the run in `folder` has learnt, if the two are compatible."""
    earlier = Run.load(folder)
    if not (folder / CHECKPOINT).exists():
        raise InputError(f"{folder} has no {CHECKPOINT} to start from: --imitate takes a policy without one")
    checkpoint = read_checkpoint(folder)
    earlier.check_env(learner.base_env, f"the run {folder}")
    if (earlier.residual, earlier.settings["mirror"]) != (learner.run.residual, learner.settings.mirror):
        raise InputError(f"to start from {folder}, give the --residual and --mirror that it had")
    with _as_input_error(f"cannot start from {folder}, which has another algorithm or net_arch"):
        learner.warm_start(checkpoint)


@contextlib.contextmanager
def _as_input_error(message: str) -> Iterator[None]:
    """Turn what SB3 and torch raise for stored data of the wrong form into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except (AttributeError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{message}: {type(error).__name__}: {str(error).splitlines()[0]}") from None
