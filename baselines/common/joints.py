"""Joint-level control: turning a wanted angle, rate and feedforward torque into a PD target.

The env takes only position targets, so each is `angle + (torque + damping * rate) / kp`. The results go to
`model.pd_targets`. `k` numbers a leg's joints from the hip down. Frames are those of `model.py`.
"""

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import Quaternion, quaternion, rotation_error
from ipgym.core.vectors import ZERO, Vector, add, clamp, dot, scale, vector

from .model import contact_confidence


@kernel
def knee_angle(chain: Record, bend: float) -> float:
    """The joint angle of a knee that is bent this far, whichever way its axis points."""
    return bend * chain.axis[chain.knee, 1]


@kernel
def set_pd_target(model: Record, leg: int, k: int, angle: float, rate: float, torque: float) -> None:
    """Set the PD target of a leg's joint k, to track `angle` and `rate` with a feedforward `torque`."""
    joint = model.chain[leg].joint[k]
    model.pd_targets[joint] = angle + (torque + model.damping[joint] * rate) / model.kp[joint]


@kernel
def set_loaded_pd_target(
    model: Record, obs: Record, leg: int, k: int, angle: float, rate: float, torque: float
) -> None:
    """Set a PD target as `set_pd_target` does, for a joint that bears a load: the robot, or a swing leg.

    It adds the torque that makes the joint as stiff and as damped as the built-in robot's, whatever this
    robot's own PD gains are, within the limits in `gains.py`.
    """
    joint = model.chain[leg].joint[k]
    spring = (model.builtin_kp[joint] - model.kp[joint]) * (angle - obs.joint_angles[joint])
    damper = (model.builtin_damping[joint] - model.damping[joint]) * (rate - obs.joint_rates[joint])
    set_pd_target(model, leg, k, angle, rate, torque + spring + damper)


@kernel
def hip_torque(model: Record, obs: Record, leg: int) -> Vector:
    """The torque that a hip's present PD targets put on its thigh, in N m."""
    chain, total = model.chain[leg], ZERO
    for k in range(chain.knee):
        joint = chain.joint[k]
        spring = model.kp[joint] * (model.pd_targets[joint] - obs.joint_angles[joint])
        limit = model.torque_limits[joint]
        torque = clamp(spring - model.damping[joint] * obs.joint_rates[joint], -limit, limit)
        total = add(total, scale(vector(model.pose[leg].axis[k]), torque))
    return total


@kernel
def servo_trunk(
    model: Record, obs: Record, params: Record, leg: int, attitude: Quaternion, torque: Vector
) -> None:
    """Use a stance hip to hold the trunk at a world `attitude`, and to put a feedforward `torque` on it.

    The actuator damps the joint's rate, which is the thigh's minus the trunk's. So the thigh's rate is fed
    forward, with the gain `thigh_following`, and the actuator damps only the trunk's rotation.
    """
    chain, pose = model.chain[leg], model.pose[leg]
    roll, pitch, yaw = rotation_error(attitude, quaternion(pose.trunk_rotation))
    angular_velocity = vector(obs.trunk_angular_velocity)
    roll_correction = params.trunk_stiffness * roll - params.trunk_damping * angular_velocity[0]
    pitch_correction = params.trunk_stiffness * pitch - params.trunk_damping * angular_velocity[1]
    error = (roll_correction, pitch_correction, params.turn_stiffness * yaw)
    for k in range(chain.knee):
        axis = vector(pose.axis[k])
        thigh_rate = obs.joint_rates[chain.joint[k]] + dot(angular_velocity, axis)
        rate = params.thigh_following * contact_confidence(obs, leg) * thigh_rate
        set_loaded_pd_target(model, obs, leg, k, pose.angles[k] - dot(error, axis), rate, -dot(torque, axis))
