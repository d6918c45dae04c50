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
    from ipgym.bodies.legs import Arm, Leg
    from ipgym.bodies.morphology import Morphology
    from ipgym.bodies.robot import Robot
    from ipgym.bodies.soles import Sole
    from ipgym.bodies.terrain import Bridge, Course, Rough, Slope, Stairs, Steps, Terrain
    from ipgym.bodies.terrain_geometry import TerrainGeometry
    from ipgym.core.errors import GraphicsError, InputError
    from ipgym.envs.balance_observation import BalanceObservation
    from ipgym.envs.simulation import Snapshot
    from ipgym.envs.tasks.custom import TaskBatch, TaskComponent
    from ipgym.envs.tasks.definitions import Task
    from ipgym.evaluation.entries import Entry
    from ipgym.evaluation.push_recovery import evaluate_push_recovery
    from ipgym.evaluation.replay import Replay, replay_trial
    from ipgym.evaluation.results.results import PolicyResult, Results
    from ipgym.evaluation.results.summary import Summary, SweepSummary
    from ipgym.evaluation.results.sweep import Sweep
    from ipgym.evaluation.results.tables import Table
    from ipgym.evaluation.setup import Setup
    from ipgym.evaluation.statistics.estimates import Estimate
    from ipgym.evaluation.success import evaluate_success
    from ipgym.evaluation.success_rates import SuccessRates
    from ipgym.evaluation.sweep import sweep_push_recovery
    from ipgym.evaluation.trials import Outcome, Trial, TrialPlan
    from ipgym.learning.push_callback import PushRecoveryCallback
    from ipgym.learning.recipes import recipe
    from ipgym.learning.vec_env import make_sb3_vec_env
    from ipgym.measuring.meter import BalanceMeter, measure_balance
    from ipgym.policies.guidance import with_reference_reward, with_residual
    from ipgym.policies.loading import load_policy
    from ipgym.policies.parameters import Parameter
    from ipgym.policies.protocol import Policy
    from ipgym.policies.scripted import ScriptedPolicy
    from ipgym.simulation.state import Balance
    from ipgym.viewing.moment import Clip, Moment

# The same names, for Python. Each is imported on first use, so that `import ipgym` does not wait for MuJoCo,
# Numba or torch.
_EXPORTS = {
    "bodies.legs": "Arm Leg",
    "bodies.morphology": "Morphology",
    "bodies.robot": "Robot",
    "bodies.soles": "Sole",
    "bodies.terrain": "Bridge Course Rough Slope Stairs Steps Terrain",
    "bodies.terrain_geometry": "TerrainGeometry",
    "core.errors": "GraphicsError InputError",
    "envs.balance_observation": "BalanceObservation",
    "envs.simulation": "Snapshot",
    "envs.tasks.custom": "TaskBatch TaskComponent",
    "envs.tasks.definitions": "Task",
    "evaluation.entries": "Entry",
    "evaluation.push_recovery": "evaluate_push_recovery",
    "evaluation.replay": "Replay replay_trial",
    "evaluation.results.results": "PolicyResult Results",
    "evaluation.results.summary": "Summary SweepSummary",
    "evaluation.results.sweep": "Sweep",
    "evaluation.results.tables": "Table",
    "evaluation.setup": "Setup",
    "evaluation.statistics.estimates": "Estimate",
    "evaluation.success": "evaluate_success",
    "evaluation.success_rates": "SuccessRates",
    "evaluation.sweep": "sweep_push_recovery",
    "evaluation.trials": "Outcome Trial TrialPlan",
    "learning.push_callback": "PushRecoveryCallback",
    "learning.recipes": "recipe",
    "learning.vec_env": "make_sb3_vec_env",
    "measuring.meter": "BalanceMeter measure_balance",
    "policies.guidance": "with_reference_reward with_residual",
    "policies.loading": "load_policy",
    "policies.parameters": "Parameter",
    "policies.protocol": "Policy",
    "policies.scripted": "ScriptedPolicy",
    "simulation.state": "Balance",
    "viewing.moment": "Clip Moment",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ipgym' has no attribute {name!r}")
    return getattr(importlib.import_module(f"ipgym.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
