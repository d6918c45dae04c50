"""What all the policies in one table have in common: the body, its conditions and the protocol."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from ipgym.bodies.morphology import Morphology
from ipgym.bodies.robot import Robot
from ipgym.bodies.stock import choose_robot, stock_robot
from ipgym.core.errors import InputError
from ipgym.envs.options import Options
from ipgym.envs.randomize import choose_ranges
from ipgym.envs.registration import ENVS, body_of
from ipgym.envs.tasks import TASKS
from ipgym.evaluation.protocol import IN_PLANE, PROTOCOLS, PushProtocol, choose_protocol

_PENDULUM = ("mass", "gravity", "com_height", "foot_radius", "step_reach", "shortest_step_time")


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
        return body_of(self.env)

    @property
    def is_planar(self) -> bool:
        return stock_robot(self.kind).is_planar

    @property
    def mass(self) -> float:
        """That of the bodies in the trials, on average."""
        return self.robot["mass"] * float(np.mean(self.conditions.get("randomize", {}).get("mass", 1)))

    @property
    def departures(self) -> dict[str, Any]:
        """What makes these results incomparable with `push-v1` scores."""
        standard = vars(_named_protocol("push-v1", self.kind))
        changed = {name: value for name, value in vars(self.protocol).items() if value != standard[name]}
        return changed | self.conditions

    @property
    def protocol_name(self) -> str:
        names = [name for name in PROTOCOLS if _named_protocol(name, self.kind) == self.protocol]
        return names[0] if names and not self.conditions else "custom"

    def is_comparable(self, other: "Setup") -> bool:
        """The id's task and the number of trials change no score."""
        shared = ("kind", "protocol", "robot", "conditions")
        return all(getattr(self, name) == getattr(other, name) for name in shared)

    def env_options(self, robot: Robot | None = None) -> dict[str, Any]:
        """The options that give these conditions. The robot is built again unless it is given."""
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
) -> tuple[Setup, Robot]:
    """Check the settings of `evaluate_push_recovery`. Returns them, and the body on its ground."""
    kind = body_of(env_id)
    options = Options(robot=choose_body(env_id, robot), terrain=terrain)
    body = options.build_robot(kind, TASKS[ENVS[env_id].task])
    ranges = choose_ranges(randomize)
    conditions = {
        "robot": _differences(body),
        "terrain": body.terrain and body.terrain.settings(),
        "randomize": {name: low if low == high else [low, high] for name, (low, high) in ranges.items()},
    }
    rules = _named_protocol(protocol, kind, **changes)
    if body.is_planar and not set(rules.directions) <= set(IN_PLANE):
        raise InputError(f"a planar body can be pushed only at 0 or 180 degrees; got {changes['directions']}")
    changed = {name: value for name, value in conditions.items() if value}
    return Setup(env_id, rules, _measurements(body), changed, quick), body


def choose_body(env_id: str, robot: Any) -> Robot:
    """As the option `robot` chooses it."""
    kind = body_of(env_id)
    if robot and isinstance(robot, Mapping | Morphology) and not stock_robot(kind).morphology:
        raise InputError(
            f"only the 3D biped has a height, a mass and legs to choose, and {env_id} is another body. "
            "Any body's mass can be scaled with randomize"
        )
    return choose_robot(kind, robot)


def _named_protocol(name: str, kind: str, /, **changes: Any) -> PushProtocol:
    usual = {"directions": IN_PLANE} if stock_robot(kind).is_planar else {}
    return choose_protocol(name, **usual | changes)


def _measurements(robot: Robot) -> dict[str, float]:
    figures = {name: round(float(getattr(robot, name)), 6) for name in _PENDULUM}
    return figures | {"timestep": float(robot.model.opt.timestep)}


def _differences(robot: Robot) -> dict[str, Any]:
    """What builds this robot from the stock one of its kind."""

    def settings(body: Robot) -> dict[str, Any]:
        return (vars(body.morphology) if body.morphology else {}) | {"timestep": body.model.opt.timestep}

    stock = settings(stock_robot(robot.kind))
    changed = {name: float(value) for name, value in settings(robot).items() if value != stock[name]}
    is_known = _measurements(_rebuilt(robot.kind, changed)) == _measurements(robot)
    return changed if is_known else {"custom": robot.size}


def _rebuilt(kind: str, differences: Mapping[str, Any]) -> Robot:
    robot = choose_robot(kind, {name: value for name, value in differences.items() if name != "timestep"})
    return robot.with_timestep(differences["timestep"]) if "timestep" in differences else robot
