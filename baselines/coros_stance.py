"""The loaded legs of `coros`: they hold the trunk, and push the centre of mass with a virtual force."""

import math

from ipgym.balance.pendulum import capture_point, natural_frequency
from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import (
    difference,
    from_angles,
    quaternion,
    to_angles,
)
from ipgym.core.vectors import UP, Vector, add, clamp, cross, dot, scale, subtract, vector
from ipgym.kinematics.chain import joint_torque, mass_moment

from .coros_ground import link_spin, on_slope
from .figure import (
    ankle_of,
    balance_point,
    bear,
    footing,
    hip_torque,
    hold_trunk,
    knee_angle,
    outward,
    sole_of,
    turn_goal,
)
from .splines import catmull_rom


@kernel
def tune_speed(figure: Record, seen: Record, m: Record, p: Record) -> Vector:
    """The virtual force of a step, over the mass."""
    leg = 1 - m.swing
    fast, drift = seen.com_velocity[0] - m.speed[0], seen.com_velocity[1] - m.speed[1]
    sway = figure.com[1] - sole_of(figure, leg)[1] - outward(m.swing) * p.sway
    return (
        clamp(-p.speed_gain * fast, -p.most_braking, p.most_thrust),
        clamp(-p.lateral_speed_gain * drift - p.sway_gain * sway, -p.most_lateral, p.most_lateral),
        0.0,
    )


@kernel
def support(figure: Record, seen: Record, m: Record, p: Record, acceleration: Vector) -> None:
    """Drive the stance leg of a step."""
    leg = 1 - m.swing
    fast, drift = seen.com_velocity[0] - m.speed[0], seen.com_velocity[1] - m.speed[1]
    force = scale(acceleration, figure.mass * footing(seen, leg))

    lean = m.shape.lean + clamp(p.lean_error * fast, -0.4, 0.4)
    roll = clamp(m.shape.side_lean * outward(m.swing) - p.side_lean_error * drift, -0.3, 0.3)
    weight = scale(_weight_on_hip(figure, leg), p.weight_share)
    reaction = scale(hip_torque(figure, seen, m.swing), p.swing_reaction)
    # The hip's damping would otherwise hold the trunk back in a turn.
    turning = (0.0, 0.0, p.turn_drive * figure.turn_damping * seen.command[2])
    torque = scale(add(add(weight, reaction), turning), footing(seen, leg))
    hold_trunk(figure, seen, p, leg, from_angles(roll, lean, turn_goal(seen)), torque)

    bend = catmull_rom(vector(m.shape.knees), m.phase)
    bend += p.crouch * max(math.hypot(fast, drift) - p.calm_speed, 0.0)
    # A knee that landed deeply bent would throw the body into the air if it straightened at once.
    knee = figure.chain[leg].knee
    bend = max(bend, abs(figure.pose[leg].angles[knee]) - p.most_extension)
    heel_rise = m.shape.heel_rise * clamp(2 * m.phase - 1, 0.0, 1.0)
    _push_ground(figure, seen, m, p, leg, bend, heel_rise, force)


@kernel
def stand(figure: Record, seen: Record, m: Record, p: Record, leftward: float) -> None:
    """Keep the centre of mass this far to the left of the middle of the feet, with both legs."""
    error = capture_offset(figure, seen)
    gain = p.standing_gain * figure.gravity / figure.leg_length
    acceleration = (
        clamp(-gain * error[0], -p.most_standing, p.most_standing),
        clamp(gain * (leftward - error[1]), -p.most_standing, p.most_standing),
        0.0,
    )
    for leg in range(2):
        share = seen.foot_force[3 * leg + 2] / max(seen.foot_force[2] + seen.foot_force[5], 0.5)
        force = scale(acceleration, figure.mass * share)
        # Sideways, ankles are too narrow: the hips shift the load from one foot to the other.
        shift = (figure.leg_length * force[1], 0.0, 0.0)
        stoop = (0.0, -share * figure.gravity * figure.trunk_moment[2] * math.sin(m.style.lean), 0.0)
        hold_trunk(figure, seen, p, leg, from_angles(0.0, m.style.lean, turn_goal(seen)), add(shift, stoop))
        # With no torque the foot would press under its ankle, which is behind the middle of the sole.
        toward_toes = (sole_of(figure, leg)[0] - ankle_of(figure, leg)[0]) / figure.leg_length
        forward = force[0] - toward_toes * figure.mass * figure.gravity * share
        bend = _levelling_bend(figure, leg, p.standing_knee + m.style.knee_bend)
        _push_ground(figure, seen, m, p, leg, bend, 0.0, (forward, 0.0, 0.0))


@kernel
def is_settled(figure: Record, seen: Record) -> bool:
    """Whether the feet are side by side, facing the right way, with the capture point well between them."""
    gap = subtract(sole_of(figure, 0), sole_of(figure, 1))
    is_square = abs(gap[0]) < figure.chain[0].sole_half_size[0] and abs(seen.heading_error[0]) < 0.15
    return is_square and gap[1] < 0.4 * figure.leg_length and _strain(figure, seen) < 0.7


@kernel
def must_step(figure: Record, seen: Record) -> bool:
    return _strain(figure, seen) > 1.0 or abs(seen.heading_error[0]) > 0.4


@kernel
def _strain(figure: Record, seen: Record) -> float:
    """How far out the capture point is: 0 between the feet, and 1 where standing can no longer hold it."""
    error, gap = capture_offset(figure, seen), subtract(sole_of(figure, 0), sole_of(figure, 1))
    return max(
        abs(error[0]) / (0.8 * figure.chain[0].sole_half_size[0]), abs(error[1]) / max(gap[1] / 2, 1e-3)
    )


@kernel
def capture_offset(figure: Record, seen: Record) -> Vector:
    middle = scale(add(sole_of(figure, 0), sole_of(figure, 1)), 0.5)
    omega = natural_frequency(max(figure.com[2] - middle[2], 0.2 * figure.leg_length), figure.gravity)
    return capture_point(subtract(balance_point(figure), middle), seen.com_velocity, omega)


@kernel
def _weight_on_hip(figure: Record, leg: int) -> Vector:
    """Gravity compensation: the torque with which a stance hip holds up the trunk and the other leg."""
    chain, pose = figure.chain[leg], figure.pose[leg]
    moment = subtract(scale(vector(figure.com), figure.mass), mass_moment(chain, pose))
    about_hip = subtract(moment, scale(vector(pose.anchor[0]), figure.mass - chain.mass.sum()))
    return cross(about_hip, scale(UP, figure.gravity))


@kernel
def _push_ground(
    figure: Record, seen: Record, m: Record, p: Record, leg: int, bend: float, heel_rise: float, force: Vector
) -> None:
    """Drive a stance knee and ankle, with the torques that act like `force` on the centre of mass.

    This chain is rooted at the foot, so the Jacobian transpose changes sign.
    """
    chain, pose, com = figure.chain[leg], figure.pose[leg], vector(figure.com)
    knee = chain.knee
    load = min(seen.foot_force[3 * leg + 2], 1.0) * figure.mass * figure.gravity
    share = p.knee_support
    if not m.is_stepping:  # The longer of two legs is bent further, and must sag no more than the other.
        share = 1 - (1 - share) * ((p.standing_knee + m.style.knee_bend) / max(bend, 1e-6)) ** 2
    bearing = -share * knee_angle(chain, load * _leg_span(chain) / 2 * math.sin(bend / 2))
    torque = bearing - joint_torque(pose, knee, com, force)
    bear(figure, seen, leg, knee, knee_angle(chain, bend), 0.0, torque)

    foot = quaternion(pose.rotation[-1])
    tilt = difference(on_slope(m, heel_rise, to_angles(foot)[2]), foot)
    shank_spin = link_spin(figure, seen, leg, knee)
    for k in range(knee + 1, len(pose.angles)):
        axis = vector(pose.axis[k])
        rate = -p.shank_following * dot(shank_spin, axis)
        level = pose.angles[k] + p.ankle_stiffness * dot(tilt, axis)
        bear(figure, seen, leg, k, level, rate, -joint_torque(pose, k, com, force))


@kernel
def _levelling_bend(figure: Record, leg: int, bend: float) -> float:
    """The bend that makes a leg as long as the shorter leg is with this one."""
    shorter = min(_leg_span(figure.chain[0]), _leg_span(figure.chain[1]))
    return 2 * math.acos(math.cos(bend / 2) * shorter / _leg_span(figure.chain[leg]))


@kernel
def _leg_span(chain: Record) -> float:
    return chain.anchor[0, 2] - chain.anchor[-1, 2]
