"""Gymnasium environments for legged balance. Importing this registers the env ids."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ipgym.core import released_paths
from ipgym.envs.registration import register

__version__ = "0.1.0"

# `baselines` and `envs_assets` are installed inside the package, but in a checkout they stand beside it.
if not (Path(__file__).parent / "baselines").is_dir():
    from ipgym.core.checkout import adopt_siblings

    adopt_siblings(Path(__file__).parent.parent, ["baselines", "envs_assets"])

released_paths.install()
register()

if TYPE_CHECKING:
    from ipgym.bodies.morphology import Morphology
    from ipgym.bodies.terrain import Bridge, Course, Rough, Slope, Stairs, Steps
    from ipgym.core.errors import GraphicsError, InputError
    from ipgym.envs.balance_observation import BalanceObservation
    from ipgym.envs.tasks.custom import TaskBatch, TaskComponent
    from ipgym.envs.tasks.definitions import Task
    from ipgym.evaluation.entries import Entry
    from ipgym.evaluation.push_recovery import evaluate_push_recovery
    from ipgym.evaluation.running.playback import replay_trial
    from ipgym.evaluation.success import evaluate_success
    from ipgym.evaluation.sweep import sweep_push_recovery
    from ipgym.learning.push_callback import PushRecoveryCallback
    from ipgym.learning.recipes import recipe
    from ipgym.learning.vec_env import make_sb3_vec_env
    from ipgym.measuring.meter import BalanceMeter, measure_balance
    from ipgym.policies.guidance import with_reference_reward, with_residual
    from ipgym.policies.loading import load_policy

__all__ = [
    "BalanceMeter",
    "BalanceObservation",
    "Bridge",
    "Course",
    "Entry",
    "GraphicsError",
    "InputError",
    "Morphology",
    "PushRecoveryCallback",
    "Rough",
    "Slope",
    "Stairs",
    "Steps",
    "Task",
    "TaskBatch",
    "TaskComponent",
    "evaluate_push_recovery",
    "evaluate_success",
    "load_policy",
    "make_sb3_vec_env",
    "measure_balance",
    "recipe",
    "replay_trial",
    "sweep_push_recovery",
    "with_reference_reward",
    "with_residual",
]

# Loaded on first use, so that `import ipgym` does not wait for MuJoCo, Numba or torch.
_HOMES = {
    "BalanceMeter": "measuring.meter",
    "BalanceObservation": "envs.balance_observation",
    "Entry": "evaluation.entries",
    "GraphicsError": "core.errors",
    "InputError": "core.errors",
    "Morphology": "bodies.morphology",
    "PushRecoveryCallback": "learning.push_callback",
    "Task": "envs.tasks.definitions",
    "TaskBatch": "envs.tasks.custom",
    "TaskComponent": "envs.tasks.custom",
    "evaluate_push_recovery": "evaluation.push_recovery",
    "evaluate_success": "evaluation.success",
    "load_policy": "policies.loading",
    "make_sb3_vec_env": "learning.vec_env",
    "measure_balance": "measuring.meter",
    "recipe": "learning.recipes",
    "replay_trial": "evaluation.playback",
    "sweep_push_recovery": "evaluation.sweep",
    "with_reference_reward": "policies.guidance",
    "with_residual": "policies.guidance",
} | dict.fromkeys(["Bridge", "Course", "Rough", "Slope", "Stairs", "Steps"], "bodies.terrain")


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ipgym' has no attribute {name!r}")
    return getattr(importlib.import_module(f"ipgym.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
