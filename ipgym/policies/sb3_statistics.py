"""Whether a saved Stable-Baselines3 (SB3) model needs `VecNormalize` statistics, and which file holds them.

A zip records neither. The evidence is in the model's attributes: `_last_obs` is the last observation that
the network was given, and `_last_original_obs` is a raw one:

    algorithm                   behind VecNormalize      without it
    on-policy (PPO, A2C)        that of the first reset  None
    off-policy (SAC, TD3, TQC)  that of the same step    that of the step before
"""

import json
import math
import pickle
import re
import warnings
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from stable_baselines3.common.vec_env import VecNormalize

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.envs.observation_groups import policy_group
from ipgym.policies import interface
from ipgym.policies.interface import AnyEnv

ModelData: TypeAlias = dict[str, Any]
"""A model's attributes, as its zip holds them."""

HOW_TO_NAME = (
    "name its statistics with normalize= (--normalize), or give normalize=False if it was trained without any"
)
_SHARED_NAMES = ("vecnormalize.pkl", "vec_normalize.pkl")  # These do not say which zip they are for.
_MAX_DRIFT = (
    0.1  # in standard deviations: how far a later state of a run's statistics may move a median value
)


def was_normalised(data: ModelData, env: AnyEnv) -> bool | None:
    """Whether a model was trained on normalised observations. None if its attributes do not show it."""
    raw, last = data.get("_last_original_obs"), data.get("_last_obs")
    if last is None:  # It has not learnt yet, or `load` has discarded the observation.
        return False if raw is None and data.get("_total_timesteps") else None
    if not isinstance(raw, np.ndarray) or raw.shape != np.shape(last) or np.array_equal(raw, last):
        return False
    if (column := _first_step_column(env, raw)) is not None:
        return not _is_flag(last[:, column])
    return not _shows_raw_values(raw, last, _is_off_policy(data))


def find_statistics(path: Path, data: ModelData, own_names: Sequence[str] = ()) -> VecNormalize | None:
    """The statistics that lie beside a zip, under a name of `CheckpointCallback`, the RL Zoo or SB3's manual.

    A file that is named after the zip, or in `own_names`, is its own. Any other must agree with the model.

    Raises:
        InputError: If the only statistics there are another model's, or may well be.
    """
    checkpoint_name = re.sub(r"(_\d+_steps)?$", r"_vecnormalize\1.pkl", path.stem, count=1)
    for name in (*own_names, checkpoint_name, f"{path.stem}/vecnormalize.pkl"):
        if (file := path.parent / name).is_file():
            return read_statistics(file)
    shared = {file: read_statistics(file) for file in map(path.with_name, _SHARED_NAMES) if file.is_file()}
    for statistics in shared.values():
        if _is_saved_with(statistics, data):
            return statistics
    if not shared:
        return None
    plausible = [file for file, statistics in shared.items() if not _is_another_runs(statistics, data)]
    if not plausible:
        raise InputError(
            f"{next(iter(shared))} holds another model's statistics, not {path}'s: {HOW_TO_NAME}"
        )
    file = plausible[0]
    if other := _zip_of_another_run(path, data):
        raise InputError(f"{file} was not saved with {path}, and may be that of {other.name}: {HOW_TO_NAME}")
    if not _has_same_steps(shared[file], data):
        warnings.warn(
            f"{file} is used for {path}, but was not saved at the same step: if it is from the same run, "
            "name it with normalize= (--normalize) to say so",
            stacklevel=2,
        )
    return shared[file]


def read_statistics(path: Path) -> VecNormalize:
    """Read what `VecNormalize.save` wrote, without a critic's part. This runs the code pickled in it."""
    try:
        statistics = pickle.loads(path.read_bytes())
    except Exception as error:
        raise InputError(f"cannot read VecNormalize statistics from {path}: {error}") from error
    if not isinstance(statistics, VecNormalize):
        raise InputError(f"{path} holds a {type(statistics).__name__}, not what VecNormalize.save writes")
    for name in vars(statistics).keys() & {"obs_rms", "old_obs", "observation_space"}:
        setattr(statistics, name, policy_group(getattr(statistics, name)))
    return statistics


def _is_off_policy(data: ModelData) -> bool:
    return "learning_starts" in data


def _is_flag(values: Array) -> bool:
    return bool(np.isin(values, (0, 1)).all())


def _first_step_column(env: AnyEnv, raw: Array) -> int | None:
    """Where the term `first_step` lies in these raw observations, if they have the env's own layout."""
    if not interface.is_ipgym_env(env):
        return None
    sim = interface.simulation_of(env)
    term = sim.observation_terms.get("first_step")
    if term is None or raw.shape[1:] != sim.observations.shape[1:]:
        return None
    return term.start if _is_flag(raw[:, term]) else None


def _shows_raw_values(raw: Array, last: Array, is_off_policy: bool) -> bool:
    """Whether `last` has something that normalisation would have removed, whatever its terms are."""
    is_kept = (last == raw) & (last != 0) & (np.abs(last) < np.abs(last).max())  # The largest may be clipped.
    has_constant = (is_kept.mean(axis=0) > 0.5).any()
    has_exact_zero = ((last == 0) & (raw != 0)).any()
    # Normalising one step's observations keeps the order of the envs in each element.
    has_other_order = is_off_policy and (np.diff(raw, axis=0) * np.diff(last, axis=0) < 0).any()
    return bool(has_constant or has_exact_zero or has_other_order)


def _is_saved_with(statistics: Any, data: ModelData) -> bool:
    """Whether the statistics give the model's last observation, from their own last or from the model's."""
    raw, last = data.get("_last_original_obs"), data.get("_last_obs")
    if last is None:
        return raw is not None and np.array_equal(raw, statistics.old_obs)
    if statistics.observation_space.shape != last.shape[1:]:
        return False
    sources = (
        obs for obs in (statistics.old_obs, raw) if isinstance(obs, np.ndarray) and obs.shape == last.shape
    )
    return any(np.allclose(statistics.normalize_obs(obs), last, rtol=0, atol=1e-5) for obs in sources)


def _is_another_runs(statistics: VecNormalize, data: ModelData) -> bool:
    """Whether statistics that were not saved with the model cannot be from later in its run either."""
    raw, last = data.get("_last_original_obs"), data.get("_last_obs")
    if statistics.observation_space.shape != data["observation_space"].shape:
        return True
    if not statistics.norm_obs:
        return last is not None
    if raw is not None and last is not None and _is_off_policy(data):
        drift = np.median(np.abs(statistics.normalize_obs(raw) - last))
        if drift > _MAX_DRIFT:
            return True
    if not statistics.training or not data.get("_total_timesteps"):  # The counts say nothing then.
        return False
    steps = data["num_timesteps"] - data.get("_num_timesteps_at_start", 0)
    if statistics.num_envs != data["n_envs"] or _count(statistics) < steps:
        return True
    # A callback saves within a step, when the statistics are one observation ahead of the model.
    progress = 1 - data["num_timesteps"] / data["_total_timesteps"]
    is_between_steps = math.isclose(data["_current_progress_remaining"], progress, abs_tol=1e-12)
    would_match = is_between_steps and (last is not None or _is_off_policy(data))
    return would_match and _has_same_steps(statistics, data)


def _count(statistics: Any) -> int:
    """How many observations the statistics have taken in."""
    return round(statistics.obs_rms.count) if statistics.norm_obs else 0


def _has_same_steps(statistics: VecNormalize, data: ModelData) -> bool:
    """Whether the statistics have seen one reset and as many steps as the model."""
    return _count(statistics) == data["num_timesteps"] + data["n_envs"]


def _zip_of_another_run(path: Path, data: ModelData) -> Path | None:
    """A model beside this one whose training began at another time. It is read as JSON, not unpickled."""
    for other in sorted(path.parent.glob("*.zip")):
        try:
            with zipfile.ZipFile(other) as archive:
                if json.loads(archive.read("data"))["start_time"] != data.get("start_time"):
                    return other
        except (OSError, KeyError, TypeError, ValueError, zipfile.BadZipFile):
            continue  # It is not a model.
    return None
