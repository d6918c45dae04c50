"""The terms that a policy description can name, for a batch of envs, before any scaling."""

import math
from collections.abc import Callable
from typing import cast

import mujoco
import numpy as np

from ipgym.bodies.written_scene import WrittenScene
from ipgym.core.errors import InputError
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, box, record
from ipgym.core.rotations import compose, inverse, quaternion, rotate, to_euler
from ipgym.core.vectors import add, assign, vector
from ipgym.envs.description.format import Clock, PolicyDescription, Term
from ipgym.envs.terms.extra_terms import Context, UserTerm
from ipgym.envs.terms.observation_terms import NOISE
from ipgym.simulation.physics import Readings
from ipgym.simulation.sensing import point_velocity

TERM_NOISE = NOISE | {"base_lin_vel": NOISE["trunk_velocity"], "base_euler": NOISE["trunk_attitude"]}
"""Each term's standard deviation at a `sensor_noise` of 1: that of the built-in term of its kind."""

_BASE_TERMS = ("base_lin_vel", "base_ang_vel", "projected_gravity", "base_euler")


class RawTerms:
    """Computes each term of a description, as an array of shape (envs, width).

    Attributes:
        widths: The width of each of the description's terms, in order.
    """

    def __init__(self, description: PolicyDescription, context: Context) -> None:
        robot, self._states, self._clock = context.robot, context.states, description.clock
        sees_joints = any(term.name in ("joint_pos", "joint_vel") for term in description.observations)
        seen = description.observed_joints if sees_joints else ()
        if welded := [n for n in seen if mujoco.mj_name2id(robot.model, mujoco.mjtObj.mjOBJ_JOINT, n) < 0]:
            raise InputError(f"weld_held would weld {welded[0]}, which is one of the observed_joints")
        joints = [robot.model.joint(name) for name in seen]
        self._qpos, self._qvel = [joint.qposadr[0] for joint in joints], [joint.dofadr[0] for joint in joints]
        self._default_pose, self._num_actions = (
            cast(WrittenScene, robot.scene).start_qpos[self._qpos],
            len(description.joints),
        )
        self._imu = box(_imu_record(robot.model, robot.trunk, description.imu))
        self._base = np.zeros((len(self._states), len(_BASE_TERMS), 3))
        terms = [self._term(term, context) for term in description.observations]
        self._functions, self.widths = [function for function, _ in terms], [width for _, width in terms]

    def read(self, readings: Readings) -> list[Array]:
        """The present values of the description's terms, in order."""
        _read_imu(self._imu, readings, self._base)
        return [function(readings) for function in self._functions]

    def _term(self, term: Term, context: Context) -> tuple[Callable[[Readings], Array], int]:
        states = self._states
        match term.name:
            case name if name in _BASE_TERMS:
                return lambda _: self._base[:, _BASE_TERMS.index(name)], 3
            case "command":
                return lambda _: states["command"], 3
            case "joint_pos":
                return lambda readings: readings.qpos[:, self._qpos] - self._default_pose, len(self._qpos)
            case "joint_vel":
                return lambda readings: readings.qvel[:, self._qvel], len(self._qvel)
            case "last_action":
                return lambda _: states["action"][:, : self._num_actions], self._num_actions
            case "clock_sin" | "clock_cos":
                clock = cast(Clock, self._clock)
                wave = np.sin if term.name == "clock_sin" else np.cos
                return lambda _: _clock_signal(clock, wave, states), len(clock.offsets)
            case "constant":
                values = np.tile(term.value, (len(states), 1))
                return lambda _: values, len(term.value)
        user_term = UserTerm(term.name, term.name, context.public_states)
        with np.errstate(all="ignore"):  # The states are still all zero.
            width = user_term.values().shape[1]
        return lambda _: user_term.values(width), width


def _clock_signal(clock: Clock, wave: Callable[[Array], Array], states: Array) -> Array:
    """The sine or the cosine of each of the clock's phases. The clock runs on while the command is zero."""
    values = wave(math.tau * (states["time"][:, None] / clock.period + clock.offsets))
    if clock.at_rest != "run":
        values[~states["command"].any(axis=1)] = wave(np.array(math.pi)) if clock.at_rest == "half" else 0
    return values


def _imu_record(model: mujoco.MjModel, trunk: str, site_name: str | None) -> Record:
    """The IMU's body, its pose in that body's frame, and the direction of gravity."""
    root, down = model.body(trunk).id, model.opt.gravity / np.linalg.norm(model.opt.gravity)
    if site_name is None:
        return record(root=root, body=root, position=np.zeros(3), rotation=(1.0, 0.0, 0.0, 0.0), down=down)
    site = model.site(site_name)
    return record(root=root, body=int(site.bodyid[0]), position=site.pos, rotation=site.quat, down=down)


@kernel
def _read_imu(boxed: Boxed, data: Readings, base: Array) -> None:
    """Write each env's `_BASE_TERMS`, in the IMU's frame."""
    imu = boxed[()]
    for i in range(len(base)):
        body_rotation = quaternion(data.xquat[i, imu.body])
        position = add(vector(data.xpos[i, imu.body]), rotate(body_rotation, vector(imu.position)))
        rotation = compose(body_rotation, quaternion(imu.rotation))
        to_imu = inverse(rotation)
        lin_vel, ang_vel, gravity, euler = base[i, 0], base[i, 1], base[i, 2], base[i, 3]
        assign(lin_vel, rotate(to_imu, point_velocity(data, i, imu.root, imu.body, position)))
        assign(ang_vel, rotate(to_imu, vector(data.cvel[i, imu.body])))
        assign(gravity, rotate(to_imu, vector(imu.down)))
        assign(euler, to_euler(rotation))
