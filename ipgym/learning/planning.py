"""From settings to the description of a run, which depends on no default that may later change."""

import dataclasses
from typing import Any

from ipgym.core.errors import InputError
from ipgym.envs.registration import REDUCED, SKILL_ENVS, make_batch
from ipgym.learning.recipes import stored_recipe
from ipgym.learning.settings import Settings
from ipgym.policies.interface import Interface, robot_simulation_of
from ipgym.policies.registry import BASELINES
from ipgym.policies.run_folder import Run
from ipgym.policies.scripted import Scripted
from ipgym.policies.source import FileSource, ParameterSource, resolve_policy

_FREE_TIMING = {"gait": 0.0, "swing_height": 0.0, "quick_step": 5.0}
"""A baseline keeps its own time, so rewards for following the gait clock would fight it."""
_STAYING_UP = {"alive": 1.0, "velocity": 2.0, "height": 0.1, "stance_knee": 0.15, "action_rate": 0.1}
"""Posture pays at once and balance only later, so at the usual weights PPO trades a good gait for a pose."""
_FREE_TO_STOOP = {"height": 0.0, "stance_knee": 0.0}


def plan(settings: Settings) -> Run:
    recipe, options = stored_recipe(settings), _env_options(settings)
    envs = make_batch(settings.env, 1, **options)
    if settings.curriculum and not robot_simulation_of(envs).largest_push:
        raise InputError("--curriculum needs pushes, and the options turn them off")
    return Run(
        env=settings.env,
        env_options=options,
        interface=Interface.of(envs),
        residual=_baseline(settings.residual, envs) if settings.residual else None,
        settings=dataclasses.asdict(settings),
        recipe=recipe,
        steps=settings.steps or recipe["steps"],
    )


def _env_options(settings: Settings) -> dict[str, Any]:
    options = dict(settings.options)
    if settings.curriculum:
        options.setdefault("pushes", True)
    if settings.env not in REDUCED and (settings.begins_with_a_gait or settings.reference):
        options["rewards"] = _guided_rewards(options.get("rewards", {}), settings.env in SKILL_ENVS)
    return options


def _guided_rewards(asked: Any, is_skill: bool) -> Any:
    if isinstance(asked, str):
        asked = {"preset": asked}
    if not isinstance(asked, dict):
        return asked  # The env will say what is wrong with it.
    return _FREE_TIMING | _STAYING_UP | (_FREE_TO_STOOP if is_skill else {}) | asked


def _baseline(source: str, envs: Any) -> dict[str, Any]:
    found = resolve_policy(source)
    baseline = (
        found.load(envs) if isinstance(found, ParameterSource) or not isinstance(found, FileSource) else None
    )
    name = found.file.baseline if isinstance(found, ParameterSource) else source
    if not isinstance(baseline, Scripted) or name.partition(":")[0] not in BASELINES:
        raise InputError(
            f"--residual takes one of {', '.join(BASELINES)}, or a file of its parameters; got {source!r}. "
            "For any other policy, use ipgym.with_residual in a script"
        )
    return {"baseline": name, "parameters": baseline.parameters}
