"""The planar SIMBICON's control law within one state: the paper's torques, as PD targets.

Angles are positive for a thigh that is forward, a knee that is bent, toes that are up and a forward lean.
"""

import math

import numpy as np

from ipgym.bodies.builtin import builtin_robot
from ipgym.bodies.robot import Robot
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record, record
from ipgym.core.vectors import clamp, deadband

_NOMINAL_SPEED = 1.0  # m/s: the command at which the walk's poses are its parameters, with nothing added
_MEAN_TORQUE = 0.85  # a swing hip's mean torque over a control step, over its first: the leg speeds up


def planar_model(robot: Robot, dt: float, speed_range: tuple[float, float]) -> Record:
    """What the controller knows of the planar biped: joint indices, link lengths and the hips' PD gains.

    `speed_range` is in m/s, for a robot of the built-in size.
    """
    model, first_leg = robot.model, robot.legs[0]
    hip, knee, ankle = np.array([[robot.joint_names.index(j) for j in leg.joints] for leg in robot.legs]).T
    thigh, shank = (np.linalg.norm(model.body_pos[model.joint(j).bodyid]) for j in first_leg.joints[1:])
    speed_ratio = robot.speed_scale / builtin_robot(robot.kind).speed_scale
    return record(
        dt=dt,
        speed_range=np.multiply(speed_range, speed_ratio),
        nominal_speed=_NOMINAL_SPEED * speed_ratio,
        hip=hip,
        knee=knee,
        ankle=ankle,
        thigh_length=thigh,
        shank_length=shank,
        kp=robot.kp[hip[0]],
        kd=robot.kv[hip[0]],
        # A target is held for a control step while the joint moves on, which acts as extra damping.
        effective_kd=robot.kv[hip[0]] + robot.kp[hip[0]] * dt / 2,
        torque_limit=robot.torque_limits[hip[0]],
    )


@kernel
def add_state_targets(
    model: Record, obs: Record, memory: Record, gait: Record, feedforward: float, share: float, targets: Array
) -> None:
    """Add the present state's PD targets to `targets`, weighted by its `share` of the control step.

    `feedforward` is a torque on the trunk, in N m.
    """
    state, swing, stance = gait.state[memory.state], memory.swing, 1 - memory.swing
    extra_speed, disturbed = _extra_speed(model, memory), abs(disturbance(obs, memory, gait))

    swing_hip = _swing_hip_target(model, obs, memory, gait)
    trunk_torque = trunk_feedback(model, obs, memory, gait) + feedforward
    stance_hip_torque = trunk_torque - _mean_torque(model, obs, model.hip[swing], swing_hip)
    swing_knee = state.knee + state.knee_slope * extra_speed + gait.alarm_lift * disturbed
    brake = gait.ankle_cv * (obs.com_velocity[0] - memory.speed[0])

    targets[model.hip[swing]] += share * swing_hip
    targets[model.knee[swing]] += share * swing_knee
    targets[model.ankle[swing]] += share * state.ankle
    targets[model.hip[stance]] += share * _torque_to_target(model, obs, model.hip[stance], stance_hip_torque)
    targets[model.knee[stance]] += share * (state.stance_knee + gait.alarm_knee * disturbed)
    targets[model.ankle[stance]] += share * (state.stance_ankle + state.ankle_slope * extra_speed - brake)


@kernel
def trunk_feedback(model: Record, obs: Record, memory: Record, gait: Record) -> float:
    """The virtual PD torque that holds the lean of the trunk (the paper's torso) in the world, in N m."""
    lean = gait.state[memory.state].lean + gait.alarm_lean * disturbance(obs, memory, gait)
    return model.kp * (lean - obs.trunk_attitude[1]) - model.kd * obs.trunk_angular_velocity[1]


@kernel
def disturbance(obs: Record, memory: Record, gait: Record) -> float:
    """The speed error beyond that of undisturbed walking, in m/s. It is positive when too fast."""
    return deadband(obs.com_velocity[0] - memory.speed[0], gait.calm_speed)


@kernel
def _extra_speed(model: Record, memory: Record) -> float:
    """The command with its integral term, minus the nominal speed, in m/s. The walk's poses shift with it."""
    return memory.speed[0] + memory.speed_integral[0] - model.nominal_speed


@kernel
def _swing_hip_target(model: Record, obs: Record, memory: Record, gait: Record) -> float:
    """The PD target that holds the swing thigh, in the world, at the state's angle plus `cd d + cv v`."""
    state, d, v = gait.state[memory.state], _hip_offset(model, obs, 1 - memory.swing), obs.com_velocity[0]
    thigh = state.hip + state.hip_slope * _extra_speed(model, memory) + state.cd * d + state.cv * v
    thigh = clamp(thigh, -gait.most_backward, gait.most_forward)
    return thigh + obs.trunk_attitude[1] + model.effective_kd / model.kp * obs.trunk_angular_velocity[1]


@kernel
def _hip_offset(model: Record, obs: Record, leg: int) -> float:
    """How far the hips are ahead of this leg's ankle, in m."""
    thigh = obs.joint_angles[model.hip[leg]] - obs.trunk_attitude[1]
    shank = thigh - obs.joint_angles[model.knee[leg]]
    return -model.thigh_length * math.sin(thigh) - model.shank_length * math.sin(shank)


@kernel
def _mean_torque(model: Record, obs: Record, joint: int, target: float) -> float:
    """The mean torque that a swing hip's PD target will give over the control step, in N m."""
    torque = model.kp * (target - obs.joint_angles[joint]) - model.effective_kd * obs.joint_rates[joint]
    return clamp(_MEAN_TORQUE * torque, -model.torque_limit, model.torque_limit)


@kernel
def _torque_to_target(model: Record, obs: Record, joint: int, torque: float) -> float:
    """The PD target with which a hip gives this torque."""
    return obs.joint_angles[joint] + (torque + model.effective_kd * obs.joint_rates[joint]) / model.kp
