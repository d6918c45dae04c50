"""Training a recipe into a run folder."""

import dataclasses
import json
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from stable_baselines3 import PPO, SAC
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from ipgym.core.errors import InputError, check_count
from ipgym.core.files import make_folder
from ipgym.learning.callbacks import Checkpoints, Logger, Progress, save_checkpoint
from ipgym.learning.recipes import model_arguments, stored_recipe
from ipgym.learning.vec_env import make_sb3_vec_env
from ipgym.policies import run_folder
from ipgym.policies.interface import Interface
from ipgym.policies.run_folder import Run

_ALGORITHMS: dict[str, Any] = {"ppo": PPO, "sac": SAC}
_LARGEST_SEED = 2**32 - 1  # SB3's limit, and far below the seeds of the push protocol

Report = Callable[[Progress], None]


def train(
    folder: Path,
    env_id: str,
    *,
    algo: str = "ppo",
    steps: int | None = None,
    seed: int = 0,
    env_options: Mapping[str, Any] | None = None,
    report: Report = lambda _: None,
) -> None:
    """Start a run in a folder that is new or empty."""
    recipe = stored_recipe(env_id, algo)
    steps = check_count("steps", recipe["steps"] if steps is None else steps)
    check_count("seed", seed, 0, _LARGEST_SEED)
    options = dict(env_options or {})
    try:
        json.dumps(options, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"a run folder stores its env options, so they must be plain data: {error}"
        ) from None
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty: continue that run with --resume, or choose another folder")

    venv = make_sb3_vec_env(env_id, recipe["envs"], **options)
    normalised = VecNormalize(venv, gamma=recipe["model"]["gamma"])
    model = _ALGORITHMS[algo](env=normalised, seed=seed, **model_arguments(recipe))
    make_folder(folder)
    save_checkpoint(model, folder)
    Run(env_id, options, Interface.of(venv), algo, recipe, seed, steps).save(folder)
    _learn(model, folder, steps, report)


def resume(folder: Path, *, steps: int | None = None, report: Report = lambda _: None) -> bool:
    """Continue a run from its last checkpoint to `steps` in all, and say whether any were left to take.

    This unpickles files in the folder.
    """
    run = Run.load(folder)
    run = dataclasses.replace(run, steps=check_count("steps", run.steps if steps is None else steps))
    model = _reload(run, folder, make_sb3_vec_env(run.env, run.recipe["envs"], **run.env_options))
    if model.num_timesteps >= run.steps:
        return False
    model.set_random_seed((run.seed + model.num_timesteps) % _LARGEST_SEED)
    run.save(folder)
    _learn(model, folder, run.steps, report)
    return True


def _reload(run: Run, folder: Path, venv: VecEnv) -> Any:
    try:
        normalised = VecNormalize.load(str(folder / run_folder.NORMALISATION), venv)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "`n_steps=")  # SAC's saved buffer settings still hold it.
            return _ALGORITHMS[run.algo].load(folder / run_folder.MODEL, normalised, device="cpu")
    except Exception as error:
        raise InputError(f"cannot resume {folder}: its checkpoint is missing or damaged: {error}") from error


def _learn(model: Any, folder: Path, steps: int, report: Report) -> None:
    model.set_logger(configure(str(folder / run_folder.TENSORBOARD), ["tensorboard"]))
    callbacks = [Logger(steps, report), Checkpoints(folder)]
    log_interval = 1 if isinstance(model, PPO) else 20  # PPO counts updates, and SAC episodes.
    try:
        model.learn(steps - model.num_timesteps, callbacks, log_interval, reset_num_timesteps=False)
    except KeyboardInterrupt:
        save_checkpoint(model, folder)
        raise
    else:
        save_checkpoint(model, folder)
        model.dump_logs()
    finally:
        model.logger.close()
        model.get_env().close()
