"""A robot's constants, as the record that the kernels of an env take as `robot`."""

from collections.abc import Iterable

import mujoco
import numpy as np

from ipgym.bodies.legs import Leg
from ipgym.bodies.robot import Robot
from ipgym.bodies.scene import GROUND_SENSOR, points_sensor, wrench_sensor
from ipgym.core.records import Array, Record, record
from ipgym.core.rotations import IDENTITY
from ipgym.core.vectors import ZERO
from ipgym.simulation.sensing import POINT_SIZE


def robot_constants(robot: Robot, is_torque_driven: bool, action_bounds: Array | None = None) -> Record:
    """A robot's constants as a record for kernels, with its ids and addresses in MuJoCo's arrays.

    `action_bounds`, of shape (2, actions), has the clip of each driven joint; those joints come first. By
    default all are driven, from -1 to 1.
    """
    model, scene = robot.model, robot.scene
    joints = [model.joint(name) for name in robot.joint_names]
    thighs = [model.joint(leg.hip[-1]).bodyid[0] for leg in robot.legs]
    trunk, standing = model.body(robot.trunk).id, robot.posed(robot.nominal_pose)
    feet = [standing.body(sole.body) for sole in robot.soles]
    places = np.array([sole.place(standing) for sole in robot.soles])
    resting = np.zeros(len(joints)) if is_torque_driven else robot.nominal_pose
    ctrl_index, control_per_rad = zip(*(control_of(robot, name) for name in robot.joint_names), strict=True)
    bounds = np.outer((-1.0, 1.0), np.ones(len(joints))) if action_bounds is None else action_bounds
    action_low, action_high = np.pad(bounds, [(0, 0), (0, len(joints) - bounds.shape[1])])
    return record(
        mass=robot.mass,
        gravity=robot.gravity,
        leg_length=robot.leg_length,
        time_scale=robot.time_scale,
        speed_scale=robot.speed_scale,
        trunk_height=robot.trunk_height,
        com_height=robot.com_height,
        foot_radius=robot.foot_radius,
        # A length for tolerances about the support polygon, which point feet need too.
        support_scale=robot.foot_radius or 0.1 * robot.leg_length,
        is_planar=robot.is_planar,
        step_reach=robot.step_reach,
        shortest_step_time=robot.shortest_step_time,
        usual_step_time=robot.usual_step_time,
        nominal_pose=robot.nominal_pose,
        torque_limits=robot.torque_limits,
        joint_limits=robot.joint_limits,
        action_range=robot.action_range,
        swings_leg=[float(_swings_leg(robot, standing, name)) for name in robot.joint_names],
        num_driven=bounds.shape[1],
        action_low=action_low,
        action_high=action_high,
        # A clipped action sets `ctrl[ctrl_index] = ctrl_centre + ctrl_range * action`.
        ctrl_index=ctrl_index,
        ctrl_centre=resting * control_per_rad,
        ctrl_range=robot.torque_limits if is_torque_driven else robot.action_range * control_per_rad,
        trunk=trunk,
        is_as_written=scene is not None,
        # In a scene as written, the trunk's frame (between the hips, x forward) is not the root body's.
        trunk_offset=scene.trunk_offset if scene else ZERO,
        trunk_rotation=scene.trunk_rotation if scene else IDENTITY,
        torso=model.body(robot.torso).id,
        first_upper_joint=sum(len(leg.joints) for leg in robot.legs),
        bodies=np.flatnonzero(model.body_rootid == trunk),
        root_qpos=model.jnt_qposadr[model.body_jntadr[trunk]],
        root_qvel=model.body_dofadr[trunk],
        height_axis=1 if robot.is_planar else 2,  # the height's index in the root's qpos
        joint_qpos=[joint.qposadr[0] for joint in joints],
        joint_qvel=[joint.dofadr[0] for joint in joints],
        foot=[foot.id for foot in feet],
        sole=[sole.centre for sole in robot.soles],  # in the foot's frame
        sole_radius=[sole.rounding for sole in robot.soles],
        knees=[robot.joint_names.index(leg.knee) for leg in robot.legs],
        foot_phase=[leg.phase for leg in robot.legs],  # each leg's offset on the gait clock
        # A quadruped's legs work in pairs, each like one virtual leg: this is a foot's offset from that leg.
        foot_home=(places - places.mean(axis=0)).round(9) * (len(feet) > 2),
        thigh=thighs,
        thigh_direction=[_thigh_direction(robot, leg) for leg in robot.legs],
        ground_sensor=model.sensor(GROUND_SENSOR).adr[0],
        wrench_sensor=[model.sensor(wrench_sensor(leg.foot)).adr[0] for leg in robot.legs],
        points_sensor=[model.sensor(points_sensor(leg.foot)).adr[0] for leg in robot.legs],
        points_per_foot=model.sensor(points_sensor(robot.legs[0].foot)).dim[0] // POINT_SIZE,
    )


def control_of(robot: Robot, joint: str) -> tuple[int, float]:
    """The index in `ctrl` of an actuated joint's target, and the control for a target of 1 rad."""
    return (
        robot.scene.controls[joint] if robot.scene else ([*robot.joint_names, *robot.held].index(joint), 1.0)
    )


def actuators_of(robot: Robot, joints: Iterable[str]) -> Array:
    """The id of the actuator that takes each of these joints' targets."""
    controls = [control_of(robot, name)[0] for name in joints]
    return np.searchsorted(robot.model.actuator_ctrladr, controls, side="right") - 1


def _swings_leg(robot: Robot, standing: mujoco.MjData, joint: str) -> bool:
    """Whether a joint is in a leg, with an axis that points mostly sideways: a pitch joint, or a knee."""
    return any(joint in leg.joints for leg in robot.legs) and abs(standing.joint(joint).xaxis[1]) > 0.5**0.5


def _thigh_direction(robot: Robot, leg: Leg) -> Array:
    """From the hip to the knee, in the frame of the thigh's body."""
    data = robot.posed(0.0)
    thigh = data.body(robot.model.joint(leg.hip[-1]).bodyid[0]).xmat.reshape(3, 3)
    return ((data.joint(leg.knee).xanchor - data.joint(leg.hip[0]).xanchor) @ thigh).round(9)
