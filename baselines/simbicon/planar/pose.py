"""The control law of one state: the paper's torques, as targets for the position actuators.

Angles are positive for a thigh that is forward, a knee that is bent, toes that are up and a forward lean.
"""

import math

import numpy as np

from ipgym.bodies.builtin import builtin_robot
from ipgym.bodies.robot import Robot
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record, record
from ipgym.core.vectors import clamp, deadband

NEEDS = (
    "first_step",
    "joint_angles",
    "joint_rates",
    "trunk_attitude",
    "trunk_angular_velocity",
    "foot_force",
    "command",
    "com_velocity",
)

_TABLE_SPEED = 1.0  # m/s: the command for which the walk's poses are its parameters, with nothing added
_MEAN_TORQUE = 0.85  # of a swing hip's first torque: it fades during an action, as the leg gathers speed


def new_body(robot: Robot, dt: float, speed_range: tuple[float, float]) -> Record:
    model, first = robot.model, robot.legs[0]
    hip, knee, ankle = np.array([[robot.joint_names.index(j) for j in leg.joints] for leg in robot.legs]).T
    thigh, shank = (np.linalg.norm(model.body_pos[model.joint(j).bodyid]) for j in first.joints[1:])
    pace = robot.speed_scale / builtin_robot(robot.kind).speed_scale
    return record(
        dt=dt,
        speed_range=np.multiply(speed_range, pace),
        table_speed=_TABLE_SPEED * pace,
        hip=hip,
        knee=knee,
        ankle=ankle,
        thigh=thigh,
        shank=shank,
        kp=robot.kp[hip[0]],
        kd=robot.kv[hip[0]],
        # A target is held while the joint moves on, which resists it as more damping would.
        held_kd=robot.kv[hip[0]] + robot.kp[hip[0]] * dt / 2,
        most_torque=robot.torque_limits[hip[0]],
    )


@kernel
def add_targets(
    body: Record, obs: Record, memory: Record, gait: Record, feedforward: float, share: float, targets: Array
) -> None:
    """Add this share of the present state's joint targets. `feedforward` is a torque on the trunk."""
    state, swing, stance = gait.state[memory.state], memory.swing, 1 - memory.swing
    aim, too_fast, alarm = (
        _aim(body, memory),
        obs.com_velocity[0] - memory.speed[0],
        abs(alarm_of(obs, memory, gait)),
    )

    swing_hip = _swing_hip(body, obs, memory, gait)
    on_trunk = trunk_feedback(body, obs, memory, gait) + feedforward
    stance_torque = on_trunk - _swing_torque(body, obs, body.hip[swing], swing_hip)

    targets[body.hip[swing]] += share * swing_hip
    targets[body.knee[swing]] += share * (state.knee + state.knee_slope * aim + gait.alarm_lift * alarm)
    targets[body.ankle[swing]] += share * state.ankle
    targets[body.hip[stance]] += share * _target_for(body, obs, body.hip[stance], stance_torque)
    targets[body.knee[stance]] += share * (state.stance_knee + gait.alarm_knee * alarm)
    targets[body.ankle[stance]] += share * (
        state.stance_ankle + state.ankle_slope * aim - gait.ankle_cv * too_fast
    )


@kernel
def trunk_feedback(body: Record, obs: Record, memory: Record, gait: Record) -> float:
    """The virtual torque that servos the trunk's lean in the world frame."""
    lean = gait.state[memory.state].lean + gait.alarm_lean * alarm_of(obs, memory, gait)
    return body.kp * (lean - obs.trunk_attitude[1]) - body.kd * obs.trunk_angular_velocity[1]


@kernel
def alarm_of(obs: Record, memory: Record, gait: Record) -> float:
    """The part of the speed error that is beyond what calm walking has. It is positive when too fast."""
    return deadband(obs.com_velocity[0] - memory.speed[0], gait.calm_speed)


@kernel
def _aim(body: Record, memory: Record) -> float:
    return memory.speed[0] + memory.speed_integral[0] - body.table_speed


@kernel
def _swing_hip(body: Record, obs: Record, memory: Record, gait: Record) -> float:
    """The target that servos the swing thigh, in the world frame, to the state's angle plus cd d + cv v."""
    state, d, v = gait.state[memory.state], _lead(body, obs, 1 - memory.swing), obs.com_velocity[0]
    thigh = state.hip + state.hip_slope * _aim(body, memory) + state.cd * d + state.cv * v
    thigh = clamp(thigh, -gait.most_backward, gait.most_forward)
    return thigh + obs.trunk_attitude[1] + body.held_kd / body.kp * obs.trunk_angular_velocity[1]


@kernel
def _lead(body: Record, obs: Record, leg: int) -> float:
    """How far the hips are ahead of this leg's ankle."""
    thigh = obs.joint_angles[body.hip[leg]] - obs.trunk_attitude[1]
    shank = thigh - obs.joint_angles[body.knee[leg]]
    return -body.thigh * math.sin(thigh) - body.shank * math.sin(shank)


@kernel
def _swing_torque(body: Record, obs: Record, joint: int, target: float) -> float:
    """The mean torque that a swing hip's target will give."""
    torque = body.kp * (target - obs.joint_angles[joint]) - body.held_kd * obs.joint_rates[joint]
    return clamp(_MEAN_TORQUE * torque, -body.most_torque, body.most_torque)


@kernel
def _target_for(body: Record, obs: Record, joint: int, torque: float) -> float:
    return obs.joint_angles[joint] + (torque + body.held_kd * obs.joint_rates[joint]) / body.kp
