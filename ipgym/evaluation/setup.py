"""What all the policies in one table have in common: the body, its conditions and the protocol."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from ipgym.bodies.builtin import builtin_robot
from ipgym.bodies.choice import choose_robot
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError
from ipgym.envs.options import Options
from ipgym.envs.randomize import choose_ranges
from ipgym.envs.registration import (
    ENVS,
    FOOTHOLD_TASKS,
    REDUCED,
    REDUCED_IDS,
    SKILL_ENVS,
    kind_of,
    robot_kind_of,
)
from ipgym.envs.tasks.definitions import TASKS
from ipgym.evaluation.protocols.pendulum import pendulum_figures
from ipgym.evaluation.protocols.push import IN_PLANE, PROTOCOLS, PushProtocol, choose_protocol

_PENDULUM = ("mass", "gravity", "com_height", "foot_radius", "step_reach", "shortest_step_time")
_WIDE_BRIDGE = 10  # metres
_BUILD = (
    *("actuator_forcerange", "actuator_gainprm", "actuator_biasprm", "actuator_gear"),
    *("body_mass", "body_inertia", "body_pos", "geom_size", "geom_friction"),
    *("jnt_range", "dof_armature", "dof_damping"),
)


@dataclasses.dataclass(frozen=True)
class Setup:
    env: str
    protocol: PushProtocol
    robot: dict[str, float]
    """The figures of the nominal body's pendulum, and the physics step."""
    conditions: dict[str, Any]
    """Those of `robot`, `terrain` and `randomize` that are not the protocol's, as plain data."""
    quick: bool

    @property
    def kind(self) -> str:
        return kind_of(self.env)

    @property
    def is_planar(self) -> bool:
        return _is_planar(self.kind)

    @property
    def mass(self) -> float:
        """That of the bodies in the trials, on average."""
        return self.robot["mass"] * float(np.mean(self.conditions.get("randomize", {}).get("mass", 1)))

    @property
    def departures(self) -> dict[str, Any]:
        """What makes these results incomparable with `push-v1` scores."""
        standard = vars(_named_protocol("push-v1", self.kind))
        changed = {name: value for name, value in vars(self.protocol).items() if value != standard[name]}
        return changed | self.conditions | self._footholds

    @property
    def protocol_name(self) -> str:
        names = [name for name in PROTOCOLS if _named_protocol(name, self.kind) == self.protocol]
        return names[0] if names and not self.conditions and not self._footholds else "custom"

    @property
    def _footholds(self) -> dict[str, str]:
        """A task that has them steers the body. Any other leaves the trials as they are."""
        task = ENVS[self.env].task if self.env in ENVS else ""
        return {"task": task} if task in FOOTHOLD_TASKS else {}

    @property
    def warnings(self) -> list[str]:
        """Where the trials measure something other than pushes on the terrain."""
        terrain, protocol = self.conditions.get("terrain", {}), self.protocol
        if terrain and protocol.speed <= 0:
            return [
                "the terrain lies ahead of a level start, so at this speed the body is pushed on level ground"
            ]
        if terrain.get("kind") != "bridge":
            return []
        warnings = []
        if (walked := protocol.speed * protocol.longest_trial) > terrain["length"]:
            warnings.append(
                f"a trial walks up to {walked:.1f} m, so the body may have left the bridge by its end"
            )
        if terrain["width"] < _WIDE_BRIDGE and not set(protocol.directions) <= set(IN_PLANE):
            warnings.append(
                f"a sideways push can carry the body off a bridge {terrain['width']:g} m wide, which counts "
                f"as a fall: give it a width of {_WIDE_BRIDGE} m to measure balance alone"
            )
        return warnings

    def is_comparable(self, other: "Setup") -> bool:
        """The number of trials changes no score."""
        shared = ("kind", "protocol", "robot", "conditions", "_footholds")
        return all(getattr(self, name) == getattr(other, name) for name in shared)

    def env_options(self, robot: Robot | None = None) -> dict[str, Any]:
        """The options that give these conditions. The robot is built again unless it is given."""
        if self.env in REDUCED:
            return {}
        if robot is None and "custom" in self.conditions.get("robot", {}):
            raise InputError("these trials ran on a Robot that was built by hand, so they cannot be replayed")
        return {
            "robot": robot or _rebuilt(self.kind, self.conditions.get("robot", {})),
            "terrain": self.conditions.get("terrain"),
            "randomize": self.conditions.get("randomize"),
        }


def set_up(
    env_id: str,
    *,
    quick: bool = False,
    protocol: str = "push-v1",
    robot: Any = None,
    terrain: Any = "task",
    randomize: Any = None,
    **changes: Any,
) -> tuple[Setup, Any]:
    """Check the settings of `evaluate_push_recovery`. Returns them, and the body on its ground, if any."""
    if not isinstance(quick, bool):
        raise InputError(f"quick must be true or false; got {quick!r}")
    if kind_of(env_id) in REDUCED_IDS:
        rules = choose_protocol(protocol, **changes)
        figures = pendulum_figures(
            env_id, rules, {"robot": robot, "terrain": terrain, "randomize": randomize}
        )
        return Setup(env_id, rules, figures, {}, quick), None
    if env_id in SKILL_ENVS:
        raise InputError(f"{env_id} is scored by its success rate: push the same body on IPHumanoid-v0")
    kind = robot_kind_of(env_id)
    options = Options(robot=robot, terrain=terrain)
    body = options.build_robot(kind, TASKS[ENVS[env_id].task])
    conditions = conditions_of(body, randomize)
    rules = _named_protocol(protocol, kind, **changes)
    if body.is_planar and not set(rules.directions) <= set(IN_PLANE):
        raise InputError(f"a planar body can be pushed only at 0 or 180 degrees; got {changes['directions']}")
    return Setup(env_id, rules, _measurements(body), conditions, quick), body


def conditions_of(body: Robot, randomize: Any) -> dict[str, Any]:
    """What differs from the stock body on level ground, as plain data."""
    ranges = choose_ranges(randomize)
    conditions = {
        "robot": _differences(body),
        "terrain": body.terrain and body.terrain.settings(),
        "randomize": {name: low if low == high else [low, high] for name, (low, high) in ranges.items()},
    }
    return {name: value for name, value in conditions.items() if value}


def _named_protocol(name: str, kind: str, /, **changes: Any) -> PushProtocol:
    usual = {"directions": IN_PLANE} if _is_planar(kind) else {}
    return choose_protocol(name, **usual | changes)


def _is_planar(kind: str) -> bool:
    return kind not in REDUCED_IDS and builtin_robot(kind).is_planar


def _measurements(robot: Robot) -> dict[str, float]:
    figures = {name: round(float(getattr(robot, name)), 6) for name in _PENDULUM}
    return figures | {"timestep": float(robot.model.opt.timestep)}


def _differences(robot: Robot) -> dict[str, Any]:
    """What builds this robot from the stock one of its kind."""

    def settings(body: Robot) -> dict[str, Any]:
        shape = vars(body.morphology) if body.morphology else {}
        return {name: float(value) for name, value in (shape | {"timestep": body.model.opt.timestep}).items()}

    stock = settings(builtin_robot(robot.kind))
    changed = {name: value for name, value in settings(robot).items() if value != stock[name]}
    if robot.description:
        changed = {**robot.description, **settings(robot)}
    known = _rebuilt(robot.kind, changed)
    is_known = _measurements(known) == _measurements(robot) and _is_built_alike(known, robot)
    return changed if is_known else {"custom": robot.size}


def _is_built_alike(known: Robot, robot: Robot) -> bool:
    model = known.on(robot.terrain).model
    return all(np.array_equal(getattr(model, field), getattr(robot.model, field)) for field in _BUILD)


def _rebuilt(kind: str, differences: Mapping[str, Any]) -> Robot:
    robot = choose_robot(kind, {name: value for name, value in differences.items() if name != "timestep"})
    return robot.with_timestep(differences["timestep"]) if "timestep" in differences else robot
