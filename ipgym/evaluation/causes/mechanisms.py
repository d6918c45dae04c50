"""The mechanisms that can start a fall: a slip, a trip, a saturated joint, and a collision of the legs.

Each is measured in every frame of a `History`, as a severity: its amount over the last step time, divided by
the least amount that can be blamed. Those amounts scale with the robot, and lie above what the baselines do
in normal walking.
"""

import functools

import mujoco
import numpy as np

from ipgym.bodies.imported.transmission import torque_range
from ipgym.bodies.robot import Robot
from ipgym.bodies.shapes import subtree
from ipgym.core.records import Array

SLIP_DISTANCE = 0.12  # leg lengths that the loaded feet slide
TRIP_IMPULSE = 0.012  # that brakes a swing foot, in units of a stance leg's load times the time scale
SATURATED_TIME = 0.5  # time scales that a joint spends at its limit
YIELD_ANGLE = 0.25  # rad by which a joint at its limit is forced back
COLLISION_TIME = 0.1  # time scales for which two legs touch

TOUCHING = 0.02  # of a stance leg's load: a foot with less is in the air
_BEARING = 0.3  # of a stance leg's load: a foot with more supports the robot
_SWING_SPEED = 0.15  # of the speed scale: a slower foot is not swinging
_LOW_SWING = 0.04  # leg lengths
_LEAST_GRIP = 0.35  # tangential over normal force
_MOST_FRICTION = 2.0  # A more oblique force comes from the side of an obstacle.
_OBSTACLE_FACTOR = 5.0  # An impact is mostly over by the end of the control step, where its force is read.
_HOLDING_FACTOR = 0.3  # A foot at rest may be pulled inward on purpose, so that counts for less.
_AT_LIMIT = 0.98
_CHATTER = 3  # frames for which a sliding foot may leave the ground


def moving_sum(values: Array, length: int) -> Array:
    """The sum of the last `length` rows, at each row."""
    sums = np.cumsum(values, axis=0)
    sums[length:] -= sums[:-length].copy()
    return sums


def has_been(condition: Array) -> Array:
    """Whether a condition held in any of the last few frames, which bridges a bouncing contact."""
    return moving_sum(condition, _CHATTER) > 0


class Mechanisms:
    """Measures one robot's frames. Each method returns severities with a row for each frame.

    `forces` are always those on the feet, in units of a stance leg's load.
    """

    def __init__(self, robot: Robot, dt: float) -> None:
        self._robot, self._dt = robot, dt
        standing = robot.posed(robot.nominal_pose)
        places = np.array([complex(*sole.place(standing)[:2]) for sole in robot.soles])
        # A quadruped's legs work in pairs, each like one leg under the CoM.
        self._foot_homes = (places - places.mean()) * (len(places) > 2)
        self.step_frames = max(round(robot.usual_step_time / dt), 1)

    def slip(self, frames: Array, forces: Array) -> Array:
        """For each foot: it slides out from under the robot, or slides while no other supports it."""
        load, slide = forces[..., 2], frames["foot_slide"][..., :2]
        is_outward = np.vecdot(slide, self._from_under_body(frames)) > 0
        weight = (
            (2 * load).clip(0, 1)
            * (load > TOUCHING)
            * (is_outward | ~_has_other_support(load) | ~_grips(forces))
        )
        distances = moving_sum(_length(slide) * weight * self._dt, self.step_frames)
        # The feet's distances add up, and the sum is put down to the one that slid farthest.
        is_farthest = distances == distances.max(axis=1, keepdims=True)
        return is_farthest * distances.sum(axis=1, keepdims=True) / (SLIP_DISTANCE * self._robot.leg_length)

    def trip(self, frames: Array, forces: Array, other_force: Array) -> Array:
        """For each foot: the ground brakes it in mid-swing, or it meets an obstacle.

        Mid-swing is while it moves, or is pulled, towards the CoM, and another foot supports the robot;
        or while it skims the ground on its way to the capture point.
        `other_force` is the size of the ground's force on the rest of the robot, as when a shin meets a bar.
        """
        load, along_ground = forces[..., 2], forces[..., :2]
        velocity = _change(frames["foot_position"][..., :2]) / self._dt
        earlier = np.concatenate([velocity[:1], velocity[:-1]])  # A foot may be stopped within one frame.
        velocity = np.where((_length(earlier) > _length(velocity))[..., None], earlier, velocity)
        speed, least_speed = _length(velocity), _SWING_SPEED * self._robot.speed_scale
        offset, has_other_support = self._from_under_body(frames), _has_other_support(load)
        is_mid_swing = (np.vecdot(velocity, offset) < 0) & has_other_support
        is_cut_short = is_mid_swing | self._is_skimming(frames, load, velocity)
        braking = -np.vecdot(along_ground, velocity) / speed.clip(least_speed) * is_cut_short
        # A biped's leg that pulls its foot inward is trying to swing. Four legs may brace against each other.
        pull = np.vecdot(along_ground, offset) / _length(offset).clip(1e-6)
        holding = _HOLDING_FACTOR * pull * (has_other_support & (len(self._robot.legs) == 2))
        catching = np.where(speed > least_speed, braking, holding).clip(0) * _grips(forces)
        blocking = (_length(along_ground) - _MOST_FRICTION * load.clip(0)).clip(0)
        blocking[np.arange(len(load)), load.argmin(axis=1)] += other_force
        force = catching + _OBSTACLE_FACTOR * blocking
        return moving_sum(force, self.step_frames) * (self._dt / (TRIP_IMPULSE * self._robot.time_scale))

    def torque_limit(self, frames: Array, motor_strength: float) -> Array:
        """For each joint, that it stays at its torque limit; then for each, that it gives way there.

        Only the legs and the waist count.
        """
        torques, (low, high) = frames["joint_torques"], _AT_LIMIT * motor_strength * self._torque_ranges
        is_saturated = (torques < low) | (torques > high)
        yielded = is_saturated * (-_change(frames["joint_angles"]) * np.sign(torques)).clip(0)
        duration = moving_sum(is_saturated, self.step_frames) * self._dt / self._robot.time_scale
        return np.hstack([duration / SATURATED_TIME, moving_sum(yielded, self.step_frames) / YIELD_ANGLE])

    def first_collision(self, frames: Array) -> tuple[int, list[int]] | None:
        """The first frame by which two legs have touched for long enough, and the indices of those legs.

        MuJoCo finds the contacts again from each pose, so the simulated model needs no sensors for them.
        """
        model, data, leg_of = self._robot.model, self._scratch, self._leg_of_geom
        needed = COLLISION_TIME * self._robot.time_scale / self._dt
        touches: list[int] = []
        for frame, qpos in enumerate(frames["qpos"]):
            data.qpos = qpos
            mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            for contact, (first, second) in enumerate(data.contact.geom.tolist()):
                legs = sorted((leg_of[first], leg_of[second]))
                if 0 <= legs[0] < legs[1] and not data.contact.exclude[contact]:
                    touches = [each for each in touches if each > frame - self.step_frames] + [frame]
                    if len(touches) >= needed:
                        return frame, legs
                    break
        return None

    def _is_skimming(self, frames: Array, load: Array, velocity: Array) -> Array:
        """For each foot, whether it swings towards the capture point and has hardly left the ground."""
        height = frames["foot_position"][..., 2] - frames["support_height"][:, None]
        was_lifted = moving_sum(height > _LOW_SWING * self._robot.leg_length, self.step_frames // 2 + 1) > 0
        to_go = frames["capture_point"][:, None] - frames["foot_position"][..., :2]
        return has_been(load <= TOUCHING) & ~was_lifted & (np.vecdot(velocity, to_go) > 0)

    def _from_under_body(self, frames: Array) -> Array:
        """Each foot's horizontal offset from where it would carry the robot without tipping it."""
        homes = np.exp(1j * frames["trunk_angles"][:, 2:]) * self._foot_homes
        under_body = frames["com"][:, None, :2] + np.stack([homes.real, homes.imag], axis=2)
        return frames["foot_position"][..., :2] - under_body

    @functools.cached_property
    def _scratch(self) -> mujoco.MjData:
        return mujoco.MjData(self._robot.model)

    @functools.cached_property
    def _leg_of_geom(self) -> list[int]:
        """Each geom's leg, or -1."""
        model = self._robot.model
        leg_of_body = np.full(model.nbody, -1)
        for number, leg in enumerate(self._robot.legs):
            leg_of_body[subtree(model, model.joint(leg.hip[0]).bodyid[0])] = number
        return list(leg_of_body[model.geom_bodyid].tolist())

    @functools.cached_property
    def _torque_ranges(self) -> Array:
        """The least and the greatest torque of each joint, with shape (2, joints). The two may differ."""
        robot, model = self._robot, self._robot.model
        ranges = np.outer((-np.inf, np.inf), np.ones(len(robot.joint_names)))
        is_on_joint = model.actuator_trntype <= mujoco.mjtTrn.mjTRN_JOINTINPARENT.value
        for name in {*robot.waist, *(name for leg in robot.legs for name in leg.joints)}:
            joint = model.joint(name).id
            actuators = np.flatnonzero(is_on_joint & (model.actuator_trnid[:, 0] == joint)).tolist()
            at_joint = model.jnt_actfrcrange[joint] if model.jnt_actfrclimited[joint] else (-np.inf, np.inf)
            ranges[:, robot.joint_names.index(name)] = np.clip(torque_range(model, actuators), *at_joint)
        return ranges


def _grips(forces: Array) -> Array:
    """Whether the ground holds each foot firmly. A foot cannot catch on ice."""
    return _length(forces) > _LEAST_GRIP * forces[..., 2]


def _has_other_support(load: Array) -> Array:
    """For each foot, whether the others support the robot."""
    return has_been(load.sum(axis=1, keepdims=True) - load > _BEARING)


def _change(values: Array) -> Array:
    """Each row minus the one before it. The first is 0."""
    return values - np.concatenate([values[:1], values[:-1]])


def _length(vectors: Array) -> Array:
    return np.hypot(vectors[..., 0], vectors[..., 1])
