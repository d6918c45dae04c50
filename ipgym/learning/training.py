"""Training into a run folder, and resuming from its last checkpoint."""

import contextlib
import dataclasses
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import filelock
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure

from ipgym.core.errors import InputError, check_count
from ipgym.core.files import as_utf8, is_empty, make_folder
from ipgym.core.paths import OPTIONS_WITH_FUNCTIONS
from ipgym.envs.observation_groups import critic_group
from ipgym.learning.checkpoints import PeriodicCheckpoints, save_checkpoint
from ipgym.learning.cloning import Teacher, clone
from ipgym.learning.divergence import DivergedError, require_finite
from ipgym.learning.learner import Learner
from ipgym.learning.progress import ProgressLogger, TrainingProgress, WalkingProbe
from ipgym.learning.settings import MAX_SEED, Settings
from ipgym.learning.setup import load_learner, new_learner, teacher_of
from ipgym.learning.signals import SaveOnSignal
from ipgym.policies.run_folder import CLONE, LOCK, METADATA, NETWORK, TEACHER, TENSORBOARD, Run, functions_in
from ipgym.policies.source import resolve_policy


@dataclasses.dataclass(frozen=True)
class RuntimeOptions:
    """How one call of `train` or `resume` is carried out. Unlike `Settings`, none of it changes the policy.

    Attributes:
        threads: For the envs, and for PPO's update. 0 uses every core.
        report: Called with each new point of the learning curve.
        probes_walking: Whether to find out when the policy first walks: see `WalkingProbe`.
        allow_imports: Whether a resumed run may run the code that it names.
    """

    threads: int = 0
    report: Callable[[TrainingProgress], None] = lambda _: None
    probes_walking: bool = False
    allow_imports: bool = False


_DEFAULT_RUNTIME = RuntimeOptions()


def train(folder: Path, settings: Settings, runtime: RuntimeOptions = _DEFAULT_RUNTIME) -> None:
    """Train a new run, in a folder that is new or empty."""
    _require_utf8(folder)
    _require_empty(folder)
    learner = new_learner(settings, runtime.threads)
    make_folder(folder)
    with _lock(folder):
        _require_empty(folder)  # Another process may have used it in the meantime.
        _learn(learner, folder, runtime)


def resume(folder: Path, steps: int | None = None, runtime: RuntimeOptions = _DEFAULT_RUNTIME) -> bool:
    """Continue a run from its last checkpoint to `steps` in all, and return whether any were left to take."""
    _require_utf8(folder)
    run = Run.load(folder)
    if not runtime.allow_imports:
        _require_no_code(run, folder)
    run = dataclasses.replace(run, steps=check_count("steps", run.steps if steps is None else steps))
    with _lock(folder):
        learner = load_learner(run, folder, runtime.threads)
        if (steps_done := learner.model.num_timesteps) >= run.steps:
            save_checkpoint(learner, folder)  # It may have been killed while writing its last files.
            return False
        learner.model.set_random_seed((learner.settings.seed + steps_done) % MAX_SEED)
        _learn(learner, folder, runtime)
    return True


def _require_utf8(folder: Path) -> None:
    if (shown := as_utf8(str(folder))) != str(folder):
        raise InputError(f"TensorBoard cannot write in {shown}, whose path is not UTF-8: choose another name")


def _require_empty(folder: Path) -> None:
    if not is_empty(folder, but=LOCK):
        raise InputError(f"{folder} is not empty: continue that run with --resume, or choose another folder")


def _require_no_code(run: Run, folder: Path) -> None:
    """Refuse a stored run whose training would import a function or unpickle a model."""
    code = [name for key in OPTIONS_WITH_FUNCTIONS for name in functions_in(run.env_options.get(key))]
    code += run.description.functions if run.description else []
    experts = (str(run.settings[key]) for key in ("imitate", "reference") if run.settings.get(key))
    code += [expert for expert in experts if not resolve_policy(expert).is_builtin_format]
    if names := ", ".join(code):
        raise InputError(f"the run {folder} would run {names}: if you trust them, give --allow-imports")


@contextlib.contextmanager
def _lock(folder: Path) -> Iterator[None]:
    """Keep other processes from training in the folder. The system frees the lock however this one ends."""
    try:
        with filelock.FileLock(folder / LOCK, timeout=0):
            yield
    except filelock.Timeout:
        raise InputError(f"another process is training in {folder}") from None


def _learn(learner: Learner, folder: Path, runtime: RuntimeOptions) -> None:
    """Take the run's remaining steps: any teacher's and cloning, then reinforcement learning."""
    learner.run.save(folder)
    _warn_if_too_short(learner)
    save_checkpoint(learner, folder)
    is_new, teacher = learner.model.num_timesteps == 0, None
    if is_new and learner.teacher:
        teacher = Teacher.load(learner.teacher, learner.run, learner.base_env)
    elif is_new and learner.teacher_steps:
        teacher = _train_teacher(learner, folder / TEACHER, runtime)
    _train_stage(learner, folder, runtime, teacher)


def _train_teacher(student: Learner, folder: Path, runtime: RuntimeOptions) -> Teacher:
    """Train the run's privileged teacher in a folder of its own, and hand its critic to the student."""
    make_folder(folder)
    teacher = teacher_of(student, folder, runtime.threads)

    def report(progress: TrainingProgress) -> None:
        runtime.report(dataclasses.replace(progress, total=student.run.steps))

    _train_stage(teacher, folder, RuntimeOptions(runtime.threads, report), None)
    student.take_over_from(teacher)
    return Teacher(teacher.network(), critic_group)


def _train_stage(learner: Learner, folder: Path, runtime: RuntimeOptions, teacher: Teacher | None) -> None:
    """Clone any teacher, and then learn by reinforcement, saving into the folder as it goes."""
    model = learner.model
    model.set_logger(configure(str(folder / TENSORBOARD), ["tensorboard"]))
    logger, checkpoints = ProgressLogger(learner, runtime.report), PeriodicCheckpoints(learner, folder)
    probe = WalkingProbe(learner) if runtime.probes_walking else None

    with contextlib.ExitStack() as cleanup:
        cleanup.callback(torch.set_num_threads, torch.get_num_threads())
        cleanup.callback(model.logger.close)
        cleanup.callback(learner.base_env.close)
        cleanup.enter_context(_explain_divergence(model, checkpoints, folder))
        torch.set_num_threads(1)  # Its threads spin while they wait, and so slow those of the physics.
        if teacher:
            # The samples are in no checkpoint, so cloning that is interrupted starts again.
            clone(learner, teacher, logger)
            require_finite(model)
            _save_clone(learner, folder / CLONE)
            checkpoints.save()
        _run_rl(
            learner, checkpoints, [callback for callback in (learner.curriculum, logger, probe) if callback]
        )
        model.dump_logs()


def _warn_if_too_short(learner: Learner) -> None:
    steps, frozen = learner.run.steps, learner.frozen_actor_steps
    wants_only_a_clone = learner.teacher and steps == learner.run.recipe["cloning_steps"]
    if steps <= frozen and not wants_only_a_clone:
        problem = f"this run ends at {steps} steps, and PPO first changes the policy after {frozen}"
        warnings.warn(f"{problem}: give more --steps, or fewer cloning_steps and warm_up_steps", stacklevel=4)


def _run_rl(learner: Learner, checkpoints: PeriodicCheckpoints, callbacks: Sequence[BaseCallback]) -> None:
    """Run PPO or SAC up to the run's last step. However it stops, the last good state is in the folder."""
    model = learner.model
    steps_left = max(learner.run.steps - model.num_timesteps, 0)
    log_interval = 1 if learner.settings.algo == "ppo" else 20  # PPO counts updates, and SAC episodes.
    with SaveOnSignal(checkpoints.save) as signals:
        try:
            model.learn(
                steps_left, [*callbacks, checkpoints, signals], log_interval, reset_num_timesteps=False
            )
        except (KeyboardInterrupt, InputError):  # The latter is a user's term that has failed.
            if checkpoints.is_between_updates:
                checkpoints.save()
            raise
        checkpoints.save()


@contextlib.contextmanager
def _explain_divergence(
    model: BaseAlgorithm, checkpoints: PeriodicCheckpoints, folder: Path
) -> Iterator[None]:
    """Turn a `DivergedError` into an `InputError` that says what is kept, and how to go on."""
    try:
        try:
            yield
        except ValueError as error:
            if "found invalid values" not in str(error):  # torch's words when SAC's mean action is NaN
                raise
            require_finite(model)
            raise DivergedError("the actor's output is not finite") from None
    except DivergedError as error:
        start = f" with --start {folder}" if (folder / METADATA).exists() else ""  # A teacher has none.
        raise InputError(
            f"training diverged at step {model.num_timesteps}: {error}. The last good checkpoint, of step "
            f"{checkpoints.saved_steps}, is kept: {error.advice}, in a new run{start}"
        ) from None


def _save_clone(learner: Learner, folder: Path) -> None:
    """Keep the policy as cloning left it, as a run folder of its own."""
    make_folder(folder)
    learner.network().save(folder / NETWORK)
    dataclasses.replace(learner.run, steps=learner.model.num_timesteps).save(folder)
