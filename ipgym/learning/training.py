"""Training into a run folder, and going on from its last checkpoint."""

import contextlib
import dataclasses
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import torch
from stable_baselines3.common.logger import configure

from ipgym.core.errors import InputError, check_count
from ipgym.core.files import is_empty, make_folder
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.learning.checkpoints import Checkpoints, save_checkpoint
from ipgym.learning.cloning import clone
from ipgym.learning.curriculum import Curriculum
from ipgym.learning.learner import Learner
from ipgym.learning.progress import Logger, Report, WalkProbe
from ipgym.learning.settings import LARGEST_SEED, Settings
from ipgym.learning.setup import new_learner, reloaded_learner
from ipgym.policies import run_folder
from ipgym.policies.run_folder import Run


@dataclasses.dataclass(frozen=True)
class Session:
    """How one stretch of training is carried out. None of it changes what is learnt."""

    threads: int = 0
    """0 uses every core."""
    report: Report = lambda _: None
    probes_walking: bool = False
    allow_imports: bool = False
    """Whether a resumed run may run the code that it names."""


_USUAL = Session()


def train(folder: Path, settings: Settings, session: Session = _USUAL) -> None:
    """Start a run in a folder that is new or empty."""
    _require_empty(folder)
    learner = new_learner(settings, session.threads)
    make_folder(folder)
    with _locked(folder):
        _require_empty(folder)
        learner.run.save(folder)
        _learn(learner, folder, session)


def resume(folder: Path, steps: int | None = None, session: Session = _USUAL) -> bool:
    """Continue a run from its last checkpoint to `steps` in all, and say whether any were left to take."""
    run = Run.load(folder)
    if not session.allow_imports:
        run.refuse_code(folder)
    run = dataclasses.replace(run, steps=check_count("steps", run.steps if steps is None else steps))
    with _locked(folder):
        learner = reloaded_learner(run, folder, session.threads)
        done = learner.model.num_timesteps
        if done >= run.steps:
            save_checkpoint(learner, folder)  # It may have been killed among its last files.
            return False
        learner.model.set_random_seed((learner.settings.seed + done) % LARGEST_SEED)
        run.save(folder)
        _learn(learner, folder, session)
    return True


def _require_empty(folder: Path) -> None:
    if not is_empty(folder, but=run_folder.LOCK):
        raise InputError(f"{folder} is not empty: continue that run with --resume, or choose another folder")


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system frees the lock however the process ends."""
    try:
        with filelock.FileLock(folder / run_folder.LOCK, timeout=0):
            yield
    except filelock.Timeout:
        raise InputError(f"another process is training in {folder}") from None


def _learn(learner: Learner, folder: Path, session: Session) -> None:
    model = learner.model
    _warn_if_too_short(learner)
    save_checkpoint(learner, folder)
    model.set_logger(configure(str(folder / run_folder.TENSORBOARD), ["tensorboard"]))
    logger, checkpoints = Logger(learner, session.report), Checkpoints(learner, folder)
    callbacks: list[Any] = [learner.curriculum] if learner.curriculum else []
    callbacks += [logger, checkpoints]
    if session.probes_walking:
        callbacks.append(WalkProbe(learner))

    with _torch_threads(session.threads), contextlib.closing(model.logger), contextlib.closing(learner.bare):
        if learner.settings.imitate and model.num_timesteps == 0:
            _clone(learner, folder, logger)
        try:
            _reinforce(learner, callbacks)
        except KeyboardInterrupt:
            if checkpoints.is_between_updates:
                save_checkpoint(learner, folder)
            raise
        save_checkpoint(learner, folder)
        model.dump_logs()


def _warn_if_too_short(learner: Learner) -> None:
    wants_only_a_clone = learner.settings.imitate and learner.run.steps == learner.run.recipe["cloning_steps"]
    if learner.run.steps <= learner.actor_waits and not wants_only_a_clone:
        warnings.warn(
            f"this run ends at {learner.run.steps} steps, and PPO first changes the policy after "
            f"{learner.actor_waits}: give more --steps, or fewer cloning_steps and warm_up_steps",
            stacklevel=4,
        )


def _reinforce(learner: Learner, callbacks: list[Any]) -> None:
    model = learner.model
    left = max(learner.run.steps - model.num_timesteps, 0)
    log_interval = 1 if learner.settings.algo == "ppo" else 20  # PPO counts updates, and SAC episodes.
    try:
        model.learn(left, callbacks, log_interval, reset_num_timesteps=False)
    except ValueError as error:
        if "found invalid values" not in str(error):  # torch's words for a distribution around NaN
            raise
        raise InputError(
            f"training diverged at step {model.num_timesteps}: start a new run with a lower learning_rate"
        ) from None


def _clone(learner: Learner, folder: Path, logger: Logger) -> None:
    """Its samples are in no checkpoint, so cloning that is stopped starts again.

    The bodies are pushed whatever the task: a clone learns to recover only from what it has seen.
    """
    run, curriculum = learner.run, learner.curriculum
    if not curriculum and isinstance(learner.sim, RobotSimulation):
        curriculum = Curriculum(learner.sim, run.recipe["fall_share"])

    def after_step(dones: Any, infos: list[dict]) -> None:
        if curriculum:
            curriculum.update(dones, infos)
        logger.update(dones, infos)

    clone(learner.model, learner.teacher(), min(run.recipe["cloning_steps"], run.steps), after_step)
    if curriculum is not learner.curriculum:
        learner.sim.scale_pushes(None)
    make_folder(alone := folder / run_folder.CLONE)
    learner.network().save(alone / run_folder.NETWORK)
    dataclasses.replace(run, steps=learner.model.num_timesteps).save(alone)
    save_checkpoint(learner, folder)


@contextlib.contextmanager
def _torch_threads(threads: int) -> Iterator[None]:
    usual = torch.get_num_threads()
    torch.set_num_threads(threads or usual)
    try:
        yield
    finally:
        torch.set_num_threads(usual)
