"""The learner with which a stretch of training begins. Any fault shows here, before a file is written."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ipgym.core.errors import InputError, check_array
from ipgym.envs.registration import make_batch
from ipgym.learning.checkpoints import read_checkpoint
from ipgym.learning.learner import Learner
from ipgym.learning.planning import plan
from ipgym.learning.settings import Settings
from ipgym.policies import run_folder
from ipgym.policies.loading import load_policy
from ipgym.policies.run_folder import Run


def new_learner(settings: Settings, threads: int) -> Learner:
    learner = Learner(plan(settings), threads)
    _begin(learner)
    return learner


def reloaded_learner(run: Run, folder: Path, threads: int) -> Learner:
    with _fitting(f"{folder / run_folder.DESCRIPTION} is damaged"):
        learner = Learner(run, threads)
    learnt = (run_folder.CHECKPOINT, run_folder.NETWORK, run_folder.MODEL)
    if not any((folder / name).exists() for name in learnt):
        _begin(learner)  # It was stopped before its first checkpoint.
        return learner
    state = read_checkpoint(folder)
    with _fitting(f"{folder / run_folder.CHECKPOINT} does not fit its {run_folder.DESCRIPTION}"):
        learner.restore(state)
    return learner


def _begin(learner: Learner) -> None:
    if learner.settings.imitate:
        _try_teacher(learner)
    if learner.settings.start:
        _take_over(learner, Path(learner.settings.start).expanduser())


def _try_teacher(learner: Learner) -> None:
    """On spare envs, so that the run's own keep their seeds."""
    envs = make_batch(learner.run.env, 2, **learner.run.env_options)
    observations, _ = envs.reset(seed=0)
    teacher = load_policy(str(learner.settings.imitate), envs)
    actions, _ = teacher.predict(observations, None, np.ones(2, bool), True)
    check_array(f"the actions of {learner.settings.imitate} for 2 envs", actions, envs.action_space.shape)


def _take_over(learner: Learner, source: Path) -> None:
    earlier = Run.load(source)
    if not (source / run_folder.CHECKPOINT).exists():
        raise InputError(
            f"{source} has no {run_folder.CHECKPOINT} to start from: --imitate takes a policy without one"
        )
    state = read_checkpoint(source)
    earlier.interface.require(learner.bare, f"the run {source}")
    if (earlier.residual, earlier.settings["mirror"]) != (learner.run.residual, learner.settings.mirror):
        raise InputError(f"to start from {source}, give the --residual and --mirror that it had")
    with _fitting(f"cannot start from {source}, which has another algorithm or net_arch"):
        learner.warm_start(state)


@contextlib.contextmanager
def _fitting(fault: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (AttributeError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{fault}: {type(error).__name__}: {str(error).splitlines()[0]}") from None
