"""A slip: low friction under one foot, for one stance."""

from typing import Any

import mujoco
import numpy as np

from ipgym.bodies.imported.floor import contact_between, find_floor
from ipgym.bodies.robot import Robot
from ipgym.bodies.scene import wrench_sensor
from ipgym.bodies.shapes import subtree
from ipgym.core.records import Array
from ipgym.envs.disturbances.base import Disturbance, DisturbanceEvent
from ipgym.envs.episodes import MIN_SWING_TIME

_FOOT, _STAGE = range(2)  # in the event's memory
_BEFORE_SWING, _SWINGING, _STANDING, _OVER = range(4)
_LONGEST_STRIDE = 2.0  # s: a foot that has not swung by then gets the friction where it stands
_STANCE_LOAD = 0.4  # of the foot's share of the weight: a lighter touch is a scuff


class Slip(Disturbance):
    """One foot, chosen at random, has this sliding friction from its next swing until it swings again."""

    name, unit, magnitude_name = "slip-v1", "", "friction"
    is_lower_harder = True

    def first_range(self, robot: Robot) -> tuple[float, float]:
        return 0.02, 0.5

    def limits(self, robot: Robot) -> tuple[float, float]:
        # Less than this makes a pyramidal cone so stiff that a solver with few iterations diverges.
        return 0.02, 3.0

    def training_range(self, robot: Robot) -> tuple[float, float]:
        return 0.1, 0.5

    def check_robot(self, robot: Robot) -> None:
        find_floor(robot.model, robot.posed(robot.nominal_pose))

    def prepare(self, robot: Robot) -> None:
        model = robot.model
        floor = find_floor(model, robot.posed(robot.nominal_pose))
        is_robot = model.body_rootid[model.geom_bodyid] == model.body(robot.trunk).id
        self._geoms = [_foot_geoms(model, leg.foot) for leg in robot.legs]
        self._contacts = {
            geom: _contact_parameters(model, geom, floor) for geom in np.concatenate(self._geoms)
        }
        sides = np.array([model.pair_geom1, model.pair_geom2])
        with_ground = ~is_robot[sides].all(axis=0)
        self._pairs = [np.flatnonzero(np.isin(sides, own).any(axis=0) & with_ground) for own in self._geoms]
        self._swing_time = MIN_SWING_TIME * robot.time_scale
        self._stance_load = _STANCE_LOAD * robot.mass * robot.gravity / len(robot.legs)

    def start(self, event: DisturbanceEvent) -> None:
        event.memory[_FOOT] = int(event.random() * len(self._geoms))

    def before_step(self, event: DisturbanceEvent) -> None:
        foot, stage = int(event.memory[_FOOT]), event.memory[_STAGE]
        is_swinging = event.state["air_time"][foot] >= self._swing_time
        if stage == _BEFORE_SWING:
            is_next = is_swinging or event.elapsed >= _LONGEST_STRIDE
        elif stage == _SWINGING:
            is_next = event.state["foot_force"][foot, 2] > self._stance_load
        else:
            is_next = stage == _STANDING and is_swinging
        event.memory[_STAGE] += is_next

    def is_waiting(self, event: DisturbanceEvent) -> bool:
        return bool(event.memory[_STAGE] < _STANDING)

    def change_model(self, model: Any, event: DisturbanceEvent) -> None:
        if event.memory[_STAGE] not in (_SWINGING, _STANDING):
            return
        foot = int(event.memory[_FOOT])
        for geom in self._geoms[foot]:
            # The larger of two frictions would count, so the foot's geom must decide the contact alone.
            for field, value in self._contacts[geom].items():
                getattr(model, field)[geom] = value
            model.geom_friction[geom] = _with_sliding(model.geom_friction[geom], event.magnitude)
        for pair in self._pairs[foot]:
            model.pair_friction[pair] = _with_sliding(model.pair_friction[pair], event.magnitude)
            model.pair_friction[pair, 1] = event.magnitude


def _foot_geoms(model: mujoco.MjModel, foot: str) -> Array:
    """The ids of the geoms that the foot's contact sensor covers."""
    sensor = model.sensor(wrench_sensor(foot))
    if sensor.reftype[0] == mujoco.mjtObj.mjOBJ_GEOM.value:
        return sensor.refid.copy()
    return np.flatnonzero(subtree(model, sensor.refid[0])[model.geom_bodyid])


def _with_sliding(friction: Array, sliding: float) -> Array:
    """These coefficients with another sliding friction. Torsion and rolling change in proportion."""
    return np.append(sliding, friction[1:] * sliding / max(friction[0], sliding))


def _contact_parameters(model: mujoco.MjModel, geom: int, floor: int) -> dict[str, Any]:
    """The parameters of a contact between these two geoms, as MuJoCo mixes them, by the model's field."""
    contact = contact_between(model, geom, floor)
    return {
        "geom_condim": contact.condim,
        "geom_friction": np.take(contact.friction, [0, 2, 3]),  # sliding, torsion, rolling
        "geom_solref": contact.solref,
        "geom_solimp": contact.solimp,
        "geom_priority": model.geom_priority.max() + 1,
    }
