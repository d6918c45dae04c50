"""The policies that have names. To add a baseline, add a `register` line for its package."""

import importlib
import itertools
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ipgym.core.errors import InputError, check_names
from ipgym.core.records import Array
from ipgym.envs.observation_groups import policy_group
from ipgym.envs.registration import REDUCED_ID_BY_KIND, ROBOTS
from ipgym.policies.baseline import Baseline
from ipgym.policies.interface import AnyEnv, require_unchanged, robot_simulation_of, simulation_of
from ipgym.policies.protocol import Policy

BASELINES: dict[str, Baseline] = {}
"""The controllers of the full robots."""
REDUCED_BASELINES: dict[str, Baseline] = {}
"""The controllers of the reduced models. They have no gaits and no parameter files."""
NAMED: dict[str, str] = {}
"""Every policy's name, with its description."""


def register(package: str) -> None:
    """Add every `Baseline` that a package's `__init__.py` defines."""
    for baseline in vars(importlib.import_module(package)).values():
        if isinstance(baseline, Baseline):
            (BASELINES if baseline.default_gait else REDUCED_BASELINES)[baseline.name] = baseline
            NAMED[baseline.name] = baseline.description


register("ipgym.baselines.coros")
register("ipgym.baselines.simbicon")
register("ipgym.baselines.preview")
register("ipgym.baselines.raibert")
register("ipgym.baselines.reduced")

PRETRAINED = "pretrained"
"""The networks in `baselines/pretrained`: its run folder `KIND`, and `NAME/KIND` for "pretrained:NAME"."""
NAMED[PRETRAINED] = "a network trained under pushes, for each body but the humanoid"
NAMED[f"{PRETRAINED}:joystick"] = "a network that also stops, turns and sidesteps, for every body"
PRETRAINED_G1 = f"{PRETRAINED}:g1"
"""The run folder `g1` there, which has an interface and a robot of its own."""
NAMED[PRETRAINED_G1] = "a proprioceptive network for Menagerie's Unitree G1, trained under pushes"
NAMED["hold"] = "the zero action, which holds the nominal pose"


def is_named(source: object) -> bool:
    """Whether this is a policy's name, or "NAME:GAIT" for a baseline, whether or not it has that gait."""
    return isinstance(source, str) and (
        source in NAMED or source.partition(":")[0] in (*BASELINES, PRETRAINED)
    )


def load_named(source: str, env: AnyEnv) -> Policy:
    """The policy of any name but a pretrained network's, for this env."""
    if baseline := REDUCED_BASELINES.get(source):
        ((kind, location),) = baseline.classes.items()
        if simulation_of(env).kind != kind:
            raise InputError(f"{source} cannot drive this env: it is for {REDUCED_ID_BY_KIND[kind]}")
        require_unchanged(env, source)
        return baseline.import_class(location)(env)
    return Hold(env) if source == "hold" else load_baseline(source, env)


def load_baseline(source: str, env: AnyEnv, parameters: Mapping[str, float] | None = None) -> Any:
    """The controller "NAME" or "NAME:GAIT" for this env's robot and task, with these parameters changed."""
    name, has_gait, gait = source.partition(":")
    check_names("baseline", [name], BASELINES)
    baseline, sim = BASELINES[name], robot_simulation_of(env)
    kind = sim.robot.kind
    if kind not in baseline.classes:
        ids = " and ".join(f"{stem}-v0" for stem, (robot, _) in ROBOTS.items() if robot in baseline.classes)
        others = ", ".join(other.name for other in BASELINES.values() if kind in other.classes)
        raise InputError(f"{name} cannot drive a {kind}: it is for the body of {ids}. Try: {others}")
    if gait in baseline.variants:
        return baseline.import_class(baseline.variants[gait].location)(env, parameters)
    for term in sim.observation_terms:
        if not has_gait and (location := baseline.task_classes.get((kind, term))):
            return baseline.import_class(location)(env, parameters)
    if has_gait:
        check_names(f"gait of {name} on the {kind}", [gait], baseline.gaits(kind))
    controller = baseline.import_class(baseline.classes[kind])
    return controller(env, parameters, "" if gait == baseline.default_gait else gait)


def robot_kinds_of(source: str, parameters: Collection[str] = ()) -> list[str]:
    """The kinds of robot on which a name has its gait and these parameters. None is listed for "hold"."""
    name, _, gait = source.partition(":")
    if name not in BASELINES:
        return list(REDUCED_BASELINES[name].classes) if name in REDUCED_BASELINES else []
    baseline = BASELINES[name]

    def lacks_a_parameter(kind: str) -> bool:
        return bool(parameters) and not set(parameters) <= baseline.gait_parameters(kind).keys()

    with_gait = [kind for kind in baseline.classes if not gait or gait in baseline.gaits(kind)]
    # If no robot has that gait or those parameters, loading will say which are valid.
    return list(itertools.dropwhile(lacks_a_parameter, with_gait)) or list(baseline.classes)


class Hold:
    """The policy "hold": always the zero action."""

    def __init__(self, env: AnyEnv) -> None:
        self._joints = len(simulation_of(env).action_names)

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, None]:
        return np.zeros((*np.shape(policy_group(observation))[:-1], self._joints), np.float32), None
