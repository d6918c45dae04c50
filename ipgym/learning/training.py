"""Training into a run folder, and going on from its last checkpoint."""

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import torch
from stable_baselines3.common.logger import configure

from ipgym.core.errors import InputError, check_count
from ipgym.core.files import is_empty, make_folder
from ipgym.envs.world import World
from ipgym.learning.checkpoints import Checkpoints, read_checkpoint, save_checkpoint
from ipgym.learning.cloning import clone
from ipgym.learning.curriculum import Curriculum
from ipgym.learning.learner import Learner
from ipgym.learning.planning import plan
from ipgym.learning.progress import Logger, Report, WalkProbe
from ipgym.learning.settings import LARGEST_SEED, Settings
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
    learner = Learner(plan(settings), session.threads)
    _begin(learner)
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
        learner = _reloaded(run, folder, session.threads)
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


def _begin(learner: Learner) -> None:
    """Find any fault in the settings before a file is written, and take over the run to start from."""
    if learner.settings.imitate:
        learner.teacher()
    if learner.settings.start:
        source = Path(learner.settings.start).expanduser()
        earlier, state = Run.load(source), read_checkpoint(source)
        earlier.interface.require(learner.bare, f"the run {source}")
        if (earlier.residual, earlier.settings["mirror"]) != (learner.run.residual, learner.settings.mirror):
            raise InputError(f"to start from {source}, give the --residual and --mirror that it had")
        with _fitting(f"cannot start from {source}, which has another algorithm or net_arch"):
            learner.take_skill(state)


def _reloaded(run: Run, folder: Path, threads: int) -> Learner:
    with _fitting(f"{folder / run_folder.DESCRIPTION} is damaged"):
        learner = Learner(run, threads)
    if not any((folder / name).exists() for name in (run_folder.CHECKPOINT, run_folder.NETWORK)):
        _begin(learner)  # It was stopped before its first checkpoint.
        return learner
    state = read_checkpoint(folder)
    with _fitting(f"{folder / run_folder.CHECKPOINT} does not fit its {run_folder.DESCRIPTION}"):
        learner.restore(state)
    return learner


@contextlib.contextmanager
def _fitting(fault: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (AttributeError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{fault}: {type(error).__name__}: {str(error).splitlines()[0]}") from None


def _learn(learner: Learner, folder: Path, session: Session) -> None:
    model, run = learner.model, learner.run
    save_checkpoint(learner, folder)
    model.set_logger(configure(str(folder / run_folder.TENSORBOARD), ["tensorboard"]))
    logger, checkpoints = Logger(learner, session.report), Checkpoints(learner, folder)
    callbacks: list[Any] = [learner.curriculum, logger, checkpoints]
    callbacks.append(WalkProbe(learner) if session.probes_walking else None)
    log_interval = 1 if learner.settings.algo == "ppo" else 20  # PPO counts updates, and SAC episodes.

    with _torch_threads(session.threads), contextlib.closing(model.logger), contextlib.closing(learner.bare):
        if learner.settings.imitate and model.num_timesteps == 0:
            _clone(learner, folder, logger)
        try:
            left = max(run.steps - model.num_timesteps, 0)
            model.learn(left, list(filter(None, callbacks)), log_interval, reset_num_timesteps=False)
        except KeyboardInterrupt:
            if checkpoints.is_between_updates:
                save_checkpoint(learner, folder)
            raise
        save_checkpoint(learner, folder)
        model.dump_logs()


def _clone(learner: Learner, folder: Path, logger: Logger) -> None:
    """Its samples are in no checkpoint, so cloning that is stopped starts again.

    The bodies are pushed whatever the task: a clone learns to recover only from what it has seen.
    """
    run, curriculum = learner.run, learner.curriculum
    if not curriculum and isinstance(learner.world, World):
        curriculum = Curriculum(learner.world, run.recipe["fall_share"])

    def after_step(dones: Any, infos: list[dict]) -> None:
        if curriculum:
            curriculum.update(dones, infos)
        logger.update(dones, infos)

    clone(learner.model, learner.teacher(), min(run.recipe["cloning_steps"], run.steps), after_step)
    if curriculum is not learner.curriculum:
        learner.world.scale_pushes(None)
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
