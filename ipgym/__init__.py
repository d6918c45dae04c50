"""Gymnasium environments for legged balance. Importing this registers the env ids."""

import ast
import importlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ipgym.core.released_paths import ReleasedPathFinder
from ipgym.envs.registration import register

__version__ = "0.1.0"

# `baselines` and `envs_assets` are installed inside the package, but in a checkout they stand beside it.
if not (Path(__file__).parent / "baselines").is_dir():
    from ipgym.core.checkout import adopt_siblings

    adopt_siblings(Path(__file__).parent.parent, ["baselines", "envs_assets"])

sys.meta_path.insert(0, ReleasedPathFinder)
register()

# The public names. Python imports each on first use, so that `import ipgym` does not wait for MuJoCo,
# Numba or torch. "X as X" tells type checkers that a name is exported.
if TYPE_CHECKING:
    from ipgym.bodies.legs import Arm as Arm, Leg as Leg
    from ipgym.bodies.morphology import Morphology as Morphology
    from ipgym.bodies.robot import Robot as Robot
    from ipgym.bodies.soles import Sole as Sole
    from ipgym.bodies.terrain import (
        Bridge as Bridge,
        Course as Course,
        Rough as Rough,
        Slope as Slope,
        Stairs as Stairs,
        Steps as Steps,
        Terrain as Terrain,
    )
    from ipgym.bodies.terrain_geometry import TerrainGeometry as TerrainGeometry
    from ipgym.core.errors import GraphicsError as GraphicsError, InputError as InputError
    from ipgym.envs.balance_observation import BalanceObservation as BalanceObservation
    from ipgym.envs.disturbances.base import Disturbance as Disturbance, DisturbanceEvent as DisturbanceEvent
    from ipgym.envs.simulation import Snapshot as Snapshot
    from ipgym.envs.tasks.custom import TaskBatch as TaskBatch, TaskComponent as TaskComponent
    from ipgym.envs.tasks.definitions import Task as Task
    from ipgym.evaluation.entries import Entry as Entry
    from ipgym.evaluation.push_recovery import evaluate_push_recovery as evaluate_push_recovery
    from ipgym.evaluation.replay import Replay as Replay, replay_trial as replay_trial
    from ipgym.evaluation.results.results import PolicyResult as PolicyResult, Results as Results
    from ipgym.evaluation.results.scorecard import Scorecard as Scorecard
    from ipgym.evaluation.results.summary import Summary as Summary, SweepSummary as SweepSummary
    from ipgym.evaluation.results.sweep import Sweep as Sweep
    from ipgym.evaluation.results.tables import Table as Table
    from ipgym.evaluation.robustness import evaluate_robustness as evaluate_robustness
    from ipgym.evaluation.setup import Setup as Setup
    from ipgym.evaluation.statistics.estimates import Curves as Curves, Estimate as Estimate
    from ipgym.evaluation.success import evaluate_success as evaluate_success
    from ipgym.evaluation.success_rates import SuccessRates as SuccessRates
    from ipgym.evaluation.sweep import sweep_push_recovery as sweep_push_recovery
    from ipgym.evaluation.trials import Outcome as Outcome, Trial as Trial, TrialPlan as TrialPlan
    from ipgym.learning.push_callback import PushRecoveryCallback as PushRecoveryCallback
    from ipgym.learning.recipes import recipe as recipe
    from ipgym.learning.vec_env import make_sb3_vec_env as make_sb3_vec_env
    from ipgym.measuring.meter import BalanceMeter as BalanceMeter, measure_balance as measure_balance
    from ipgym.policies.asymmetric import AsymmetricPolicy as AsymmetricPolicy
    from ipgym.policies.guidance import (
        with_reference_reward as with_reference_reward,
        with_residual as with_residual,
    )
    from ipgym.policies.loading import load_policy as load_policy
    from ipgym.policies.parameters import Parameter as Parameter
    from ipgym.policies.protocol import Policy as Policy
    from ipgym.policies.scripted import ScriptedPolicy as ScriptedPolicy
    from ipgym.simulation.state import Balance as Balance
    from ipgym.viewing.animation.writing import write_animation as write_animation
    from ipgym.viewing.moment import Clip as Clip, Moment as Moment
    from ipgym.viewing.skin.generation import make_skin as make_skin
    from ipgym.viewing.skin.mesh import Skin as Skin
    from ipgym.viewing.video import write_video as write_video

_HOMES = {  # The module of each name, read from the imports above.
    alias.name: str(node.module)
    for node in ast.walk(ast.parse(Path(__file__).read_bytes()))
    if isinstance(node, ast.ImportFrom)
    for alias in node.names
    if alias.asname
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ipgym' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
