"""Many variants of one description in a single batch, with one compiled scene and one open network.

The simulation gives every term unscaled, in the first description's joint order. Each row then lays out its
own observation from those values, and has its own pose, gains and action scale.
"""

import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.bodies.written_scene import WrittenScene
from ipgym.core.records import Array
from ipgym.envs.description.format import History, PolicyDescription, Term
from ipgym.envs.description.observations import history_places, term_columns
from ipgym.envs.options import Options
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.evaluation.diagnosis.mistakes.joint_order import listed_pose

_FEWEST_FOR_THREADS = 4
_PER_ROW_TERMS = ("last_action", "clock_sin", "clock_cos")


class VariantBatch:
    """A `NetworkAdapter` with a variant in each row. It serves for one walk.

    Args:
        base: The description that they are variants of.
        robot: Its `described_robot`.
        variants: Descriptions with its joints and terms in any order, and with one rate and one timestep.
    """

    def __init__(self, base: PolicyDescription, robot: Robot, variants: Sequence[PolicyDescription]) -> None:
        first, count = variants[0], len(base.joints)
        # Actions keep the description's units, since a user's term may read them from the state.
        self._unit = np.where(robot.action_range == 0, 1.0, robot.action_range)[:count]
        robot = dataclasses.replace(robot, action_range=np.r_[self._unit, robot.action_range[count:]])
        robot = robot.with_timestep(first.timestep) if first.timestep else robot
        shared = dict.fromkeys(Term(term.name, value=term.value) for term in base.observations)
        unscaled = dataclasses.replace(
            base, control_hz=first.control_hz, action_clip=None, history=History(), observations=tuple(shared)
        )
        sim = _VariantSimulation(unscaled, robot, variants)
        self.sim: RobotSimulation = sim
        slices = dict(zip(shared, sim.observation_terms.values(), strict=True))
        self._own_columns = {term.name: slices[term] for term in shared if term.name in _PER_ROW_TERMS}

        shifts = [_pose_shift(base, variant) for variant in variants]
        layouts = [_layout(base, *pair, slices) for pair in zip(variants, shifts, strict=True)]
        self._source, self._offset, self._scale, self._low, self._high, self._order = map(
            np.array, zip(*layouts, strict=True)
        )
        self._frames = np.zeros((len(variants), base.history.length, self._source.shape[1]), np.float32)
        self._is_filled = np.array([variant.history.fill == "first" for variant in variants])
        self._clocks = [
            (variant.clock.period, *variant.clock.offsets) for variant in variants if variant.clock
        ]

        self._output_of = np.array([[v.joints.index(name) for name in base.joints] for v in variants])
        self._action_scale = np.array([variant.action_scale for variant in variants])
        self._action_shift = np.array([[shift.get(name, 0.0) for name in base.joints] for shift in shifts])
        self._bounds = np.stack([variant.action_bounds for variant in variants], axis=1)
        self._last_action, self._steps = np.zeros((len(variants), count)), 0

    def observe(self, rows: Array) -> Array:
        values = self.sim.observations[rows].astype(float)
        for name, columns in self._own_columns.items():
            values[:, columns] = self._last_action[rows] if name == "last_action" else self._clock(name, rows)
        picked = np.take_along_axis(values, self._source[rows], axis=1) - self._offset[rows]
        frame = np.clip(picked * self._scale[rows], self._low[rows], self._high[rows])[:, None]
        earlier = self._frames[rows, :-1]
        if not self._steps:
            earlier[:] = frame * self._is_filled[rows, None, None]
        self._frames[rows] = np.concatenate([frame, earlier], axis=1)
        return np.take_along_axis(self._frames[rows].reshape(len(rows), -1), self._order[rows], axis=1)

    def actions(self, outputs: Array) -> Array:
        self._last_action, self._steps = np.clip(outputs, *self._bounds), self._steps + 1
        angles = np.take_along_axis(self._last_action * self._action_scale, self._output_of, axis=1)
        return (angles + self._action_shift) / self._unit

    def _clock(self, name: str, rows: Array) -> Array:
        """`at_rest` plays no part, as the command is never zero."""
        clocks = np.array(self._clocks)[rows]
        phases = math.tau * (self._steps * self.sim.dt / clocks[:, :1] + clocks[:, 1:])
        return np.sin(phases) if name == "clock_sin" else np.cos(phases)


def _pose_shift(base: PolicyDescription, variant: PolicyDescription) -> dict[str, float]:
    """The variant's default angles minus the base's, by joint."""
    before = listed_pose(base)
    return {name: angle - before[name] for name, angle in listed_pose(variant).items()}


def _layout(
    base: PolicyDescription,
    variant: PolicyDescription,
    shift: Mapping[str, float],
    slices: Mapping[Term, slice],
) -> tuple[Array, ...]:
    """Each frame column's source, offset, scale and bounds, and each input's place in the stacked frames."""
    joints = [base.observed_joints.index(name) for name in variant.observed_joints]
    parts = []
    for term in variant.observations:
        place = slices[Term(term.name, value=term.value)]
        source = np.arange(place.start, place.stop)
        offset = np.zeros(len(source))
        if term.name in ("joint_pos", "joint_vel"):
            source = source[joints]
        if term.name == "joint_pos":
            offset[:] = [shift.get(name, 0.0) for name in variant.observed_joints]
        picked, *scale_and_bounds = term_columns(term, len(source))
        parts.append((source[picked], offset[picked], *scale_and_bounds))
    places = history_places([len(part[0]) for part in parts], variant.history)
    return *map(np.concatenate, zip(*parts, strict=True)), places.ravel().argsort()


@dataclasses.dataclass(frozen=True)
class _OptionsWithRobot(Options):
    """Options whose `robot` is already that of the description, so that the scene is not compiled again."""

    def build_robot(self, kind: str, task: object) -> Robot:
        assert isinstance(self.robot, Robot)
        return self.robot


class _VariantSimulation(RobotSimulation):
    """A batch in which each robot starts in its variant's pose, and has its gains and torque limits."""

    def __init__(self, base: PolicyDescription, robot: Robot, variants: Sequence[PolicyDescription]) -> None:
        options = _OptionsWithRobot(robot=robot, control_hz=base.control_hz, interface=base)
        super().__init__(robot.kind, "", options, len(variants), int(len(variants) < _FEWEST_FOR_THREADS))
        self._starts = np.array([self._start_qpos(_pose_shift(base, variant)) for variant in variants])
        for row, variant in enumerate(variants):
            if _drives(variant) != _drives(base):
                self._set_drives(row, variant)

    def reset(self, env_mask: Array) -> None:
        super().reset(env_mask)
        self.physics.readings.qpos[env_mask] = self._starts[env_mask]
        self.physics.forward(env_mask)
        self._update_states(env_mask, steps=0)

    def _start_qpos(self, shift: Mapping[str, float]) -> Array:
        robot = self.robot
        qpos = cast(WrittenScene, robot.scene).start_qpos.copy()
        if any(shift.values()):
            for name, angle in shift.items():
                qpos[robot.model.joint(name).qposadr[0]] += angle
            pose = robot.nominal_pose + [shift.get(name, 0.0) for name in robot.joint_names]
            rise = _sole_height(robot, robot.nominal_pose) - _sole_height(robot, pose)
            qpos[self.constants["root_qpos"] + self.constants["height_axis"]] += rise
        return qpos

    def _set_drives(self, row: int, variant: PolicyDescription) -> None:
        model, controls = self.robot.model, cast(WrittenScene, self.robot.scene).controls
        gains, biases, ranges = (
            self.physics.model_field(f"actuator_{name}")[row] for name in ("gainprm", "biasprm", "forcerange")
        )
        for name, (kp, kd, limit) in _drives(variant).items():
            actuator = model.actuator_ctrladr.tolist().index(controls[name][0])
            gear = model.actuator_gear[model.actuator_outadr[actuator], 0]
            if kp is not None and kd is not None:
                gains[actuator, 0], biases[actuator, 1:3] = kp / gear, (-kp / gear**2, -kd / gear**2)
            if limit is not None:  # The scene's own limit is left to the confirming walk.
                ranges[actuator] = -limit / abs(gear), limit / abs(gear)


def _drives(description: PolicyDescription) -> dict[str, tuple[float | None, ...]]:
    """Each driven joint's kp, kd and torque limit, where the description gives them."""
    lists = (description.kp, description.kd, description.torque_limit)
    return {
        name: tuple(values[k] if values else None for values in lists)
        for k, name in enumerate(description.joints)
    }


def _sole_height(robot: Robot, angles: Array) -> float:
    """The height of the lowest corner of any sole in this pose, with the trunk in a fixed place, in m."""
    data, heights = robot.posed(angles), []
    for sole, signs in itertools.product(robot.soles, itertools.product((-1, 1), repeat=2)):
        corner = data.body(sole.body).xmat.reshape(3, 3) @ (np.multiply(signs, sole.half_size) @ sole.axes)
        heights.append(sole.place(data)[2] + corner[2] - sole.rounding)
    return min(heights)
