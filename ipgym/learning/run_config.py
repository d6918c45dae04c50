"""Turning a user's settings into a full `Run`, which depends on no default that may later change."""

import dataclasses
import math
from typing import Any

import numpy as np

from ipgym.core.errors import InputError
from ipgym.envs.description.format import PolicyDescription
from ipgym.envs.description.reading import read_description
from ipgym.envs.options import INTERFACE
from ipgym.envs.randomize import choose_ranges
from ipgym.envs.registration import REDUCED, SKILL_ENVS, make_batch
from ipgym.envs.tasks.definitions import push_scales
from ipgym.learning.named_recipes import DEFAULT, recipe_options, recipe_pushes, recipe_scales, reward_weights
from ipgym.learning.recipes import resolve_recipe
from ipgym.learning.settings import Settings
from ipgym.policies.interface import AnyEnv, Interface, robot_simulation_of, simulation_of
from ipgym.policies.registry import BASELINES
from ipgym.policies.run_folder import Recipe, ResidualBaseline, Run
from ipgym.policies.scripted import BaselineController
from ipgym.policies.source import FileSource, ParameterSource, PolicySource, resolve_policy

_NO_GAIT_CLOCK = {"gait": 0.0, "swing_height": 0.0, "quick_step": 5.0}
"""Reward weights: a baseline keeps its own time, so rewards for following the gait clock would fight it."""
_FAVOUR_BALANCE = {"alive": 1.0, "velocity": 2.0, "height": 0.1, "stance_knee": 0.15, "action_rate": 0.1}
"""Posture pays at once and balance only later, so at the default weights PPO trades a gait for a pose."""
_ALLOW_CROUCHING = {"height": 0.0, "stance_knee": 0.0}
"""For the skills, in which the robot must lift, duck and climb."""


def configure_run(settings: Settings) -> Run:
    """Fill in the recipe, the env options, the interface and any residual baseline's parameters."""
    recipe, options = resolve_recipe(settings), _env_options(settings)
    envs = make_batch(settings.env, 1, **options)
    robot = simulation_of(envs).robot
    if recipe.get("teacher_steps") and (
        settings.has_first_policy or options.get("critic_observations") is None
    ):
        raise InputError("teacher_steps need critic_observations, and no --imitate, --residual or --start")
    _scale_exploration(recipe, settings, envs)
    if settings.curriculum and not robot_simulation_of(envs).largest_push:
        raise InputError("--curriculum needs pushes, and the options turn them off")
    return Run(
        env=settings.env,
        env_options=options,
        interface=Interface.of(envs),
        residual=_residual_baseline(resolve_policy(settings.residual), envs) if settings.residual else None,
        settings=dataclasses.asdict(settings),
        recipe=recipe,
        steps=settings.steps or recipe["steps"],
        robot_changes=robot.changes if robot else (),
    )


def _scale_exploration(recipe: Recipe, settings: Settings, envs: AnyEnv) -> None:
    """Fit the first noise to the robot's gains and action scale, if the recipe asks and the user has not."""
    scales = recipe_scales(settings.recipe.get("name", DEFAULT), settings.env)
    users_policy_kwargs = settings.recipe.get("model", {}).get("policy_kwargs", {})
    if "exploration" not in scales or "log_std_init" in users_policy_kwargs:
        return
    sim = robot_simulation_of(envs)
    if sim.options.control == "position":
        robot, driven = sim.robot, slice(len(sim.action_names))
        noise = scales["exploration"] * np.median(robot.torque_limits[driven] / robot.kp[driven])  # rad
        noise = np.clip(noise, scales["least_exploration"], scales["most_exploration"])
        in_action_units = noise / np.median(np.abs(robot.action_range[driven]))
        recipe["model"]["policy_kwargs"]["log_std_init"] = round(math.log(in_action_units), 3)


def _env_options(settings: Settings) -> dict[str, Any]:
    """The user's options, over the pushes and reward weights of the recipe and of a guided run."""
    options, name = dict(settings.options), settings.recipe.get("name", DEFAULT)
    description = None if options.get("interface") is None else read_description(options["interface"])
    for key, value in recipe_options(name, settings.env).items():
        if not (description and key in INTERFACE):
            options[key] = _over_preset(key, options.get(key, value), value)
    if description:
        options["control_hz"] = description.control_hz  # It sets how many steps an episode has.
    weights = reward_weights(name, settings.env, _sees_clock(options.get("observations"), description))
    if settings.env not in REDUCED and (settings.refines_a_gait or settings.reference):
        crouching = _ALLOW_CROUCHING if settings.env in SKILL_ENVS else {}
        weights = _NO_GAIT_CLOCK | _FAVOUR_BALANCE | weights | crouching
    rewards = options.get("rewards", {})
    rewards = {"preset": rewards} if isinstance(rewards, str) else rewards
    if weights and isinstance(rewards, dict):  # If it is no table, the env will say what is wrong with it.
        options["rewards"] = weights | rewards
    given = options.get("pushes", True)
    if (pushes := recipe_pushes(name, settings.env)) and (given is True or isinstance(given, dict)):
        momentum, time = push_scales(robot_simulation_of(make_batch(settings.env, 1, **options)).robot)
        factors = {"impulse": momentum, "interval": time}
        scaled = {key: [round(value * factors[key], 3) for value in pushes[key]] for key in pushes}
        options["pushes"] = scaled | ({} if given is True else given)
    if settings.curriculum:
        options.setdefault("pushes", True)
    return options


def _over_preset(option: str, given: Any, preset: str) -> Any:
    """The user's value of an option. A table of changes applies to the recipe's preset, not to the env's."""
    if not isinstance(given, dict):
        return given
    if option == "randomize":
        return dict.fromkeys(choose_ranges(preset), True) | given
    return {"preset": preset} | given


def _sees_clock(observations: Any, description: PolicyDescription | None) -> bool:
    """Whether the policy observes the gait clock. Every preset has it."""
    if description:
        return any(term.name in ("clock_sin", "clock_cos") for term in description.observations)
    if isinstance(observations, dict):
        return bool(observations.get("gait_clock", True))
    return not isinstance(observations, list | tuple) or "gait_clock" in observations


def _residual_baseline(source: PolicySource, envs: AnyEnv) -> ResidualBaseline:
    """The name and all the parameters of the baseline that `--residual` gives."""
    file = source.file if isinstance(source, ParameterSource) else None
    name = file.baseline if file else str(source.text)
    # Text that is no file is loaded too, for the sake of its error: it may be a baseline's name, misspelt.
    policy = source.load(envs) if file or not isinstance(source, FileSource) else None
    if not isinstance(policy, BaselineController) or name.partition(":")[0] not in BASELINES:
        raise InputError(
            f"--residual takes one of {', '.join(BASELINES)}, or a file of its parameters; "
            f"got {source.text!r}. For any other policy, use ipgym.with_residual in a script"
        )
    return {"baseline": name, "parameters": policy.parameters}
