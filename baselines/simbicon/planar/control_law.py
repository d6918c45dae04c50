"""The planar SIMBICON's control law within one state: the paper's torques as PD targets, and their learning.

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

# Feedback-error learning: a feedforward torque on the trunk, learned for each phase of a stride.
_BINS = 48  # phase bins in each leg's step; a step that outlasts them stays in the last
_BIN_TIME = 0.02  # s
_TRUNK_LAG = 0.056  # s: how long a torque takes to show in the trunk, and so the eligibility's decay time
_MAX_TORQUE = 0.2  # times kp, as in the paper

FEEDFORWARD = np.dtype([("torque", float, 2 * _BINS), ("eligibility", float, 2 * _BINS)], align=True)


def planar_model(robot: Robot, dt: float, speed_range: tuple[float, float], own_gait: int) -> Record:
    """What the controller knows of the planar biped: joint indices, link lengths and the hips' PD gains.

    `speed_range` is in m/s, for a robot of the built-in size. `own_gait` is the index of the gait that the
    controller was loaded with.
    """
    model, first_leg = robot.model, robot.legs[0]
    hip, knee, ankle = np.array([[robot.joint_names.index(j) for j in leg.joints] for leg in robot.legs]).T
    thigh, shank = (np.linalg.norm(model.body_pos[model.joint(j).bodyid]) for j in first_leg.joints[1:])
    speed_ratio = robot.speed_scale / builtin_robot(robot.kind).speed_scale
    return record(
        dt=dt,
        own_gait=own_gait,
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
    model: Record, obs: Record, memory: Record, gait: Record, share: float, targets: Array
) -> None:
    """Add the present state's PD targets to `targets`, weighted by its `share` of the control step."""
    state, swing, stance = gait.state[memory.state], memory.swing, 1 - memory.swing
    extra_speed, disturbed = _extra_speed(model, memory), abs(disturbance(obs, memory, gait))

    swing_hip = _swing_hip_target(model, obs, memory, gait)
    feedforward = memory.feedforward.torque[_phase_bin(memory)] if gait.learning_rate > 0 else 0.0
    trunk_torque = _trunk_feedback(model, obs, memory, gait) + feedforward
    stance_hip_torque = trunk_torque - _mean_torque(model, obs, model.hip[swing], swing_hip)
    swing_knee = state.knee + state.knee_slope * extra_speed + gait.alarm_lift * disturbed
    brake = gait.ankle_cv * (obs.com_velocity[0] - memory.velocity_setpoint[0])

    targets[model.hip[swing]] += share * swing_hip
    targets[model.knee[swing]] += share * swing_knee
    targets[model.ankle[swing]] += share * state.ankle
    targets[model.hip[stance]] += share * _torque_to_target(model, obs, model.hip[stance], stance_hip_torque)
    targets[model.knee[stance]] += share * (state.stance_knee + gait.alarm_knee * disturbed)
    targets[model.ankle[stance]] += share * (state.stance_ankle + state.ankle_slope * extra_speed - brake)


@kernel
def _trunk_feedback(model: Record, obs: Record, memory: Record, gait: Record) -> float:
    """The virtual PD torque that holds the lean of the trunk (the paper's torso) in the world, in N m."""
    lean = gait.state[memory.state].lean + gait.alarm_lean * disturbance(obs, memory, gait)
    return model.kp * (lean - obs.trunk_attitude[1]) - model.kd * obs.trunk_angular_velocity[1]


@kernel
def disturbance(obs: Record, memory: Record, gait: Record) -> float:
    """The speed error beyond that of undisturbed walking, in m/s. It is positive when too fast."""
    return deadband(obs.com_velocity[0] - memory.velocity_setpoint[0], gait.calm_speed)


@kernel
def _extra_speed(model: Record, memory: Record) -> float:
    """The command with its integral term, minus the nominal speed, in m/s. The walk's poses shift with it."""
    return memory.velocity_setpoint[0] + memory.error_integral[0] - model.nominal_speed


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


@kernel
def learn_feedforward(model: Record, obs: Record, memory: Record, gait: Record) -> None:
    """Add part of the feedback torque to the bins just passed, whose torques caused the present error."""
    torque, eligibility = memory.feedforward.torque, memory.feedforward.eligibility
    update = gait.learning_rate * _trunk_feedback(model, obs, memory, gait) * model.dt / _BIN_TIME
    limit, decay = _MAX_TORQUE * model.kp, math.exp(-model.dt / _TRUNK_LAG)
    for k in range(len(torque)):
        torque[k] = clamp(torque[k] + eligibility[k] * update, -limit, limit)
        eligibility[k] *= decay
    eligibility[_phase_bin(memory)] = 1.0


@kernel
def _phase_bin(memory: Record) -> int:
    """The present bin. Each leg has its own, since a stride's two steps often differ by a control step."""
    return memory.swing * _BINS + min(round(memory.step_time / _BIN_TIME), _BINS - 1)
