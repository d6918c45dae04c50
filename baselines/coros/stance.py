"""The loaded legs of `coros`: they hold the trunk, and push the centre of mass with a virtual force."""

import math

from ipgym.balance.pendulum import capture_point, natural_frequency
from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import (
    from_euler,
    quaternion,
    rotation_error,
    to_euler,
)
from ipgym.core.vectors import UP, Vector, add, clamp, cross, dot, scale, subtract, vector
from ipgym.kinematics.chain import joint_torque, mass_moment

from ..common.model import (
    ankle_position,
    contact_confidence,
    effective_com,
    hip_torque,
    knee_angle,
    servo_trunk,
    set_stance_target,
    side_sign,
    sole_position,
    yaw_target,
)
from ..common.splines import catmull_rom
from .ground import link_spin, on_slope


@kernel
def tune_speed(model: Record, obs: Record, memory: Record, params: Record) -> Vector:
    """The virtual force of a step, over the mass."""
    leg = 1 - memory.swing
    fast, drift = obs.com_velocity[0] - memory.speed[0], obs.com_velocity[1] - memory.speed[1]
    sway = model.com[1] - sole_position(model, leg)[1] - side_sign(memory.swing) * params.sway
    return (
        clamp(-params.speed_gain * fast, -params.most_braking, params.most_thrust),
        clamp(
            -params.lateral_speed_gain * drift - params.sway_gain * sway,
            -params.most_lateral,
            params.most_lateral,
        ),
        0.0,
    )


@kernel
def support(model: Record, obs: Record, memory: Record, params: Record, acceleration: Vector) -> None:
    """Drive the stance leg of a step."""
    leg = 1 - memory.swing
    fast, drift = obs.com_velocity[0] - memory.speed[0], obs.com_velocity[1] - memory.speed[1]
    force = scale(acceleration, model.mass * contact_confidence(obs, leg))

    lean = memory.shape.lean + clamp(params.lean_error * fast, -0.4, 0.4)
    roll = clamp(memory.shape.side_lean * side_sign(memory.swing) - params.side_lean_error * drift, -0.3, 0.3)
    weight = scale(_weight_on_hip(model, leg), params.weight_share)
    reaction = scale(hip_torque(model, obs, memory.swing), params.swing_reaction)
    # The hip's damping would otherwise hold the trunk back in a turn.
    turning = (0.0, 0.0, params.turn_drive * model.turn_damping * obs.command[2])
    torque = scale(add(add(weight, reaction), turning), contact_confidence(obs, leg))
    servo_trunk(model, obs, params, leg, from_euler(roll, lean, yaw_target(obs)), torque)

    bend = catmull_rom(vector(memory.shape.knees), memory.phase)
    bend += params.crouch * max(math.hypot(fast, drift) - params.calm_speed, 0.0)
    # A knee that landed deeply bent would throw the body into the air if it straightened at once.
    knee = model.chain[leg].knee
    bend = max(bend, abs(model.pose[leg].angles[knee]) - params.most_extension)
    heel_rise = memory.shape.heel_rise * clamp(2 * memory.phase - 1, 0.0, 1.0)
    _push_ground(model, obs, memory, params, leg, bend, heel_rise, force)


@kernel
def stand(model: Record, obs: Record, memory: Record, params: Record, leftward: float) -> None:
    """Keep the centre of mass this far to the left of the middle of the feet, with both legs."""
    error = capture_offset(model, obs)
    gain = params.standing_gain * model.gravity / model.leg_length
    acceleration = (
        clamp(-gain * error[0], -params.most_standing, params.most_standing),
        clamp(gain * (leftward - error[1]), -params.most_standing, params.most_standing),
        0.0,
    )
    for leg in range(2):
        share = obs.foot_force[3 * leg + 2] / max(obs.foot_force[2] + obs.foot_force[5], 0.5)
        force = scale(acceleration, model.mass * share)
        # Sideways, ankles are too narrow: the hips shift the load from one foot to the other.
        shift = (model.leg_length * force[1], 0.0, 0.0)
        stoop = (0.0, -share * model.gravity * model.trunk_moment[2] * math.sin(memory.style.lean), 0.0)
        servo_trunk(
            model, obs, params, leg, from_euler(0.0, memory.style.lean, yaw_target(obs)), add(shift, stoop)
        )
        # With no torque the foot would press under its ankle, which is behind the middle of the sole.
        toward_toes = (sole_position(model, leg)[0] - ankle_position(model, leg)[0]) / model.leg_length
        forward = force[0] - toward_toes * model.mass * model.gravity * share
        bend = _levelling_bend(model, leg, params.standing_knee + memory.style.knee_bend)
        _push_ground(model, obs, memory, params, leg, bend, 0.0, (forward, 0.0, 0.0))


@kernel
def is_settled(model: Record, obs: Record) -> bool:
    """Whether the feet are side by side, facing the right way, with the capture point well between them."""
    gap = subtract(sole_position(model, 0), sole_position(model, 1))
    is_square = abs(gap[0]) < model.chain[0].sole_half_size[0] and abs(obs.heading_error[0]) < 0.15
    return is_square and gap[1] < 0.4 * model.leg_length and _strain(model, obs) < 0.7


@kernel
def must_step(model: Record, obs: Record) -> bool:
    return _strain(model, obs) > 1.0 or abs(obs.heading_error[0]) > 0.4


@kernel
def _strain(model: Record, obs: Record) -> float:
    """How far out the capture point is: 0 between the feet, and 1 where standing can no longer hold it."""
    error, gap = capture_offset(model, obs), subtract(sole_position(model, 0), sole_position(model, 1))
    return max(
        abs(error[0]) / (0.8 * model.chain[0].sole_half_size[0]), abs(error[1]) / max(gap[1] / 2, 1e-3)
    )


@kernel
def capture_offset(model: Record, obs: Record) -> Vector:
    middle = scale(add(sole_position(model, 0), sole_position(model, 1)), 0.5)
    omega = natural_frequency(max(model.com[2] - middle[2], 0.2 * model.leg_length), model.gravity)
    return capture_point(subtract(effective_com(model), middle), obs.com_velocity, omega)


@kernel
def _weight_on_hip(model: Record, leg: int) -> Vector:
    """Gravity compensation: the torque with which a stance hip holds up the trunk and the other leg."""
    chain, pose = model.chain[leg], model.pose[leg]
    moment = subtract(scale(vector(model.com), model.mass), mass_moment(chain, pose))
    about_hip = subtract(moment, scale(vector(pose.anchor[0]), model.mass - chain.mass.sum()))
    return cross(about_hip, scale(UP, model.gravity))


@kernel
def _push_ground(
    model: Record,
    obs: Record,
    memory: Record,
    params: Record,
    leg: int,
    bend: float,
    heel_rise: float,
    force: Vector,
) -> None:
    """Drive a stance knee and ankle, with the torques that act like `force` on the centre of mass.

    This chain is rooted at the foot, so the Jacobian transpose changes sign.
    """
    chain, pose, com = model.chain[leg], model.pose[leg], vector(model.com)
    knee = chain.knee
    load = min(obs.foot_force[3 * leg + 2], 1.0) * model.mass * model.gravity
    share = params.knee_support
    if not memory.is_stepping:  # The longer of two legs is bent further, and must sag no more than the other.
        share = 1 - (1 - share) * ((params.standing_knee + memory.style.knee_bend) / max(bend, 1e-6)) ** 2
    bearing = -share * knee_angle(chain, load * _leg_span(chain) / 2 * math.sin(bend / 2))
    torque = bearing - joint_torque(pose, knee, com, force)
    set_stance_target(model, obs, leg, knee, knee_angle(chain, bend), 0.0, torque)

    foot = quaternion(pose.rotation[-1])
    tilt = rotation_error(on_slope(memory, heel_rise, to_euler(foot)[2]), foot)
    shank_spin = link_spin(model, obs, leg, knee)
    for k in range(knee + 1, len(pose.angles)):
        axis = vector(pose.axis[k])
        rate = -params.shank_following * dot(shank_spin, axis)
        level = pose.angles[k] + params.ankle_stiffness * dot(tilt, axis)
        set_stance_target(model, obs, leg, k, level, rate, -joint_torque(pose, k, com, force))


@kernel
def _levelling_bend(model: Record, leg: int, bend: float) -> float:
    """The bend that makes a leg as long as the shorter leg is with this one."""
    shorter = min(_leg_span(model.chain[0]), _leg_span(model.chain[1]))
    return 2 * math.acos(math.cos(bend / 2) * shorter / _leg_span(model.chain[leg]))


@kernel
def _leg_span(chain: Record) -> float:
    return chain.anchor[0, 2] - chain.anchor[-1, 2]
