"""Left-right symmetry: how mirroring the robot changes an observation and an action."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

import mujoco
import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.envs.description.format import Clock, PolicyDescription, Term
from ipgym.envs.description.observations import history_places, term_columns
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.envs.terms.observation_terms import HISTORY
from ipgym.simulation.state import SCAN_ROWS

_VECTOR, _PSEUDOVECTOR = (1, -1, 1), (-1, 1, -1)  # the signs that mirror a vector, and a pseudovector
_SIGNS = {
    **dict.fromkeys(["trunk_velocity", "foot_force", "com", "com_velocity"], _VECTOR),
    **dict.fromkeys(["base_lin_vel", "projected_gravity"], _VECTOR),
    **dict.fromkeys(["foot_cop", "zmp", "cart_table_zmp", "capture_point", "step_target"], _VECTOR[:2]),
    **dict.fromkeys(
        ["trunk_angular_velocity", "angular_momentum", "base_ang_vel", "base_euler"], _PSEUDOVECTOR
    ),
    **dict.fromkeys(["trunk_height", "foot_contact", "first_step", "zmp_valid", "support_size"], (1,)),
    **dict.fromkeys(["zmp_margin", "capture_margin", "steps_to_capture"], (1,)),
    "trunk_attitude": _PSEUDOVECTOR[:2],
    "command": (1, -1, -1),
    "heading_error": (-1,),
    "gait_clock": (-1, -1),  # half a stride later
    "orbital_energy": (1, 1),
    "gait_polar": (1, -1, -1),
}
_JOINT_TERMS = ("joint_angles", "joint_rates", "joint_pos", "joint_vel", "last_action")
_TOLERANCE = 1e-3
_PLACE_TOLERANCE = 0.01  # m


class Reflection(NamedTuple):
    """A signed permutation that mirrors a vector: entry i becomes `signs[i]` times entry `order[i]`."""

    order: Array
    signs: Array

    def __call__(self, values: Array) -> Array:
        return values[..., self.order] * self.signs


def reflections(sim: RobotSimulation) -> tuple[Reflection, Reflection]:
    """The reflection of the observation, and that of the action. It refuses what is not symmetric."""
    robot, description = sim.robot, sim.description
    actions = action_reflection(sim)
    if description:
        return _described_reflection(robot, description, actions), actions
    return _concatenate([_frame_reflection(sim, sim.observation_terms)] * sim.options.history), actions


def action_reflection(sim: RobotSimulation) -> Reflection:
    """The reflection of the action."""
    return _joint_reflection(sim.robot, sim.description.joints if sim.description else sim.robot.joint_names)


def critic_reflection(sim: RobotSimulation) -> Reflection | None:
    """The reflection of the `critic_observations`, if there are any."""
    return _frame_reflection(sim, sim.critic_terms) if sim.critic_terms else None


def _asymmetry(cause: str) -> InputError:
    return InputError(f"{cause}: train without --mirror, or with mirror = false in the settings")


def _opposite_legs(robot: Robot) -> Array:
    """For each leg, the index of the leg on the other side."""
    data = robot.posed(0.0)
    hips = np.array([data.joint(leg.hip[0]).xanchor - robot.trunk_position(data) for leg in robot.legs])
    gaps = np.linalg.norm(hips[:, None] * _VECTOR - hips, axis=2)
    np.fill_diagonal(gaps, np.inf)
    return gaps.argmin(axis=1)


def _joint_reflection(robot: Robot, names: Sequence[str]) -> Reflection:
    """The reflection of a value for each of these joints."""
    data, standing = robot.posed(0.0), robot.posed(robot.nominal_pose)
    opposite = _opposite_legs(robot)
    limbs = [(leg.joints, robot.legs[k].joints) for leg, k in zip(robot.legs, opposite, strict=True)]
    limbs += [(arm.joints, other.joints) for arm, other in zip(robot.arms, robot.arms[::-1], strict=True)]
    across = {own: other for pair in limbs for own, other in zip(*pair, strict=True)}
    order, signs = np.arange(len(names)), np.zeros(len(names), np.float32)
    for index, name in enumerate(names):
        other = across.get(name) or _joint_across(robot, data, name, names)
        if other in names:
            sign = np.dot(data.joint(name).xaxis * _PSEUDOVECTOR, data.joint(other).xaxis)
            pose_error = abs(standing.joint(name).qpos[0] - round(sign) * standing.joint(other).qpos[0])
            if abs(sign) >= 1 - _TOLERANCE and pose_error <= _TOLERANCE:
                order[index], signs[index] = names.index(other), round(sign)
                continue
        raise _asymmetry(f"this robot has no mirror image of its joint {name}")
    return Reflection(order, signs)


def _joint_across(robot: Robot, data: mujoco.MjData, name: str, names: Sequence[str]) -> str:
    """The joint whose place and axis mirror those of one that is in no limb; "" if there is none."""
    joint, centre = data.joint(name), robot.trunk_position(data)
    for other in map(data.joint, names):
        gap = np.linalg.norm((joint.xanchor - centre) * _VECTOR - (other.xanchor - centre))
        if gap < _PLACE_TOLERANCE and abs(np.dot(joint.xaxis * _VECTOR, other.xaxis)) >= 1 - _TOLERANCE:
            return other.name
    return ""


def _frame_reflection(sim: RobotSimulation, terms: Mapping[str, slice]) -> Reflection:
    """The reflection of one frame of built-in terms."""
    joints, opposite = action_reflection(sim), _opposite_legs(sim.robot)
    return _concatenate(
        [
            joints if name in _JOINT_TERMS else _term_reflection(name, columns.stop - columns.start, opposite)
            for name, columns in terms.items()
            if name != HISTORY
        ]
    )


def _term_reflection(name: str, size: int, opposite: Array) -> Reflection:
    """The reflection of a term that has `size` entries, and none for a joint."""
    if name == "height_scan":
        return Reflection(np.arange(size).reshape(SCAN_ROWS, -1)[:, ::-1].ravel(), np.ones(size, np.float32))
    if name not in _SIGNS:
        raise _asymmetry(f"the observation term {name} has no known mirror image")
    order = np.arange(size).reshape(-1, len(_SIGNS[name]))
    order = order[opposite] if name.startswith("foot_") else order
    return Reflection(order.ravel(), np.tile(_SIGNS[name], len(order)).astype(np.float32))


def _described_reflection(robot: Robot, description: PolicyDescription, actions: Reflection) -> Reflection:
    """The reflection of a description's observation: of each term as it is picked, then of the history."""
    _require_symmetric_actions(description, actions)
    parts = [
        _picked(term, _raw_reflection(robot, description, term, actions)) for term in description.observations
    ]
    frame = _concatenate(parts)
    places = history_places([len(part.order) for part in parts], description.history)
    order, signs = np.zeros(places.size, int), np.zeros(places.size, np.float32)
    order[places], signs[places] = places[:, frame.order], frame.signs
    return Reflection(order, signs)


def _require_symmetric_actions(description: PolicyDescription, actions: Reflection) -> None:
    scale, bounds = np.array(description.action_scale), description.action_bounds
    if not np.allclose(scale[actions.order], scale) or not np.allclose(np.sort(actions(bounds), 0), bounds):
        raise _asymmetry("the action_scale or the action_clip differs between left and right")


def _raw_reflection(
    robot: Robot, description: PolicyDescription, term: Term, actions: Reflection
) -> Reflection:
    """The reflection of all the elements of a description's term."""
    match term.name:
        case "last_action":
            return actions
        case "joint_pos" | "joint_vel":
            return _joint_reflection(robot, description.observed_joints)
        case "clock_sin" | "clock_cos":
            return _clock_reflection(cast(Clock, description.clock))
        case "constant":
            return Reflection(np.arange(len(term.value)), np.ones(len(term.value), np.float32))
        case "command":
            pass
        case name if name in _SIGNS:
            data = robot.posed(robot.nominal_pose)
            imu = data.site(description.imu) if description.imu else data.body(robot.trunk)
            if abs(imu.xmat[4]) < 1 - _TOLERANCE:
                raise _asymmetry(f"the y axis of the frame of {name} does not point sideways")
    return _term_reflection(term.name, 3, _opposite_legs(robot))


def _clock_reflection(clock: Clock) -> Reflection:
    """Half a period later, each output has the value of the one opposite it, or else changes its sign."""
    is_opposite = np.isclose(np.subtract.outer(clock.offsets, clock.offsets) % 1, 0.5)
    is_paired = is_opposite.any(axis=1)
    if clock.at_rest == "half" and not is_paired.all():
        raise _asymmetry("a clock that stops at half a period has a mirror image only with offsets 0.5 apart")
    order = np.where(is_paired, is_opposite.argmax(axis=1), np.arange(len(clock.offsets)))
    return Reflection(order, np.where(is_paired, 1, -1).astype(np.float32))


def _picked(term: Term, raw: Reflection) -> Reflection:
    """The reflection of the elements that a term picks and scales, from that of them all."""
    picked, scale, *_ = term_columns(term, len(raw.order))
    is_source = np.equal.outer(raw.order[picked], picked)
    order = is_source.argmax(axis=1)
    if (is_source.sum(axis=1) != 1).any() or not np.allclose(np.abs(scale[order]), np.abs(scale)):
        raise _asymmetry(f"the index or the scale of {term.name} differs between left and right")
    return Reflection(order, raw.signs[picked] * np.where(scale[order] * scale < 0, -1, 1).astype(np.float32))


def _concatenate(parts: list[Reflection]) -> Reflection:
    """The reflection of vectors that are joined end to end."""
    starts = np.cumsum([0, *(len(part.order) for part in parts[:-1])])
    order = np.concatenate([part.order + start for part, start in zip(parts, starts, strict=True)])
    return Reflection(order, np.concatenate([part.signs for part in parts]))
