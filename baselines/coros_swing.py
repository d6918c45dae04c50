"""The swing leg of `coros`: where the foot lands, the path that it takes, and the joints that follow it."""

import math

from ipgym.balance.pendulum import coast, natural_frequency, stopping_distance
from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import about, quaternion, rotate, to_angles
from ipgym.core.vectors import UP, Vector, add, clamp, mix, put, subtract, vector
from ipgym.kinematics.chain import gravity_torque
from ipgym.kinematics.inverse import orient, reach

from .coros_ground import on_slope
from .figure import (
    ankle_of,
    balance_point,
    bear,
    narrowest,
    outward,
    sideways_aim,
    sole_of,
    start_goal,
    steer,
    turn_goal,
)
from .splines import catmull_rom

_FASTEST_JOINT = 3.0  # radians per time scale: 10 rad/s on the default biped


@kernel
def lift_off(figure: Record, m: Record, leg: int) -> None:
    m.is_stepping, m.swing, m.phase = True, leg, 0.0
    put(m.lift_off, subtract(ankle_of(figure, leg), ankle_of(figure, 1 - leg)))
    m.last_goal[: len(figure.goal.angles)] = figure.pose[leg].angles


@kernel
def foothold(figure: Record, seen: Record, m: Record, p: Record) -> Vector:
    """Where to land, from the stance ankle: where a pendulum would stop, less a lead that keeps it going."""
    stance = 1 - m.swing
    offset = subtract(balance_point(figure), ankle_of(figure, stance))
    height = max(figure.com[2] - sole_of(figure, stance)[2], 0.2 * figure.leg_length)
    omega, remaining = natural_frequency(height, figure.gravity), max(1 - m.phase, 0.0) * m.shape.time
    x, vx = coast(offset[0], seen.com_velocity[0], omega, p.foresight * remaining)
    y, vy = coast(offset[1], seen.com_velocity[1], omega, p.lateral_foresight * remaining)

    ahead = p.step_gain * stopping_distance(vx, height, figure.gravity) + p.step_offset - m.shape.lead
    aside = p.lateral_step_gain * stopping_distance(vy, height, figure.gravity)
    aside += outward(m.swing) * (m.shape.half_width + p.turn_width * abs(seen.command[2]))
    aside -= p.lateral_lead * sideways_aim(seen, m, p)
    return (
        x + clamp(ahead, -p.backward_reach, m.shape.reach),
        y + clamp(aside, -p.lateral_reach, p.lateral_reach),
        0.0,
    )


@kernel
def urgency(m: Record, p: Record, landing: Vector) -> float:
    """How many times faster than usual to step: more than 1 if the foothold is far from the usual one."""
    length = abs(landing[0] - m.speed[0] * m.shape.time)
    width = outward(m.swing) * landing[1]
    excess = (
        p.hurry_long * max(length - p.calm_length, 0.0)
        + p.hurry_wide * max(width - p.calm_widest, 0.0)
        + p.hurry_narrow * max(p.calm_narrowest - width, 0.0)
    )
    return min(1 + excess, p.most_hurry)


@kernel
def swing(figure: Record, seen: Record, m: Record, p: Record, landing: Vector, yaw: float) -> None:
    turn_lift_off(figure, seen, m)
    pitch = catmull_rom(vector(m.shape.foot_pitches), m.phase)
    follow_path(figure, seen, m, p, _ankle_path(figure, m, p, landing), pitch, yaw)


@kernel
def turn_lift_off(figure: Record, seen: Record, m: Record) -> None:
    """The start is fixed on the ground, and the heading frame turns over it."""
    put(m.lift_off, rotate(about(UP, -seen.trunk_angular_velocity[2] * figure.period), vector(m.lift_off)))


@kernel
def follow_path(
    figure: Record, seen: Record, m: Record, p: Record, ankle: Vector, pitch: float, yaw: float
) -> None:
    """Put the swing foot there by inverse kinematics, and hold the leg up against gravity."""
    leg = m.swing
    chain, pose, goal = figure.chain[leg], figure.pose[leg], start_goal(figure, leg)
    reach(chain, goal, ankle, yaw)
    orient(chain, goal, chain.knee + 1, len(goal.angles), on_slope(m, pitch, yaw))

    fastest = _FASTEST_JOINT / figure.time_scale
    for k in range(len(goal.angles)):
        rate = clamp((goal.angles[k] - m.last_goal[k]) / figure.period, -fastest, fastest)
        weight = gravity_torque(chain, pose, k, figure.gravity)
        if k <= chain.knee:
            bear(figure, seen, leg, k, goal.angles[k], p.rate_following * rate, weight)
        else:  # A free foot is so light that it follows any gains.
            steer(figure, leg, k, goal.angles[k], p.rate_following * rate, weight)
        m.last_goal[k] = goal.angles[k]


@kernel
def foot_yaw(figure: Record, seen: Record, m: Record, p: Record) -> float:
    """Ahead of the turn, but not so far toward the stance foot that the toes meet."""
    side, stance = outward(m.swing), to_angles(quaternion(figure.pose[1 - m.swing].rotation[-1]))[2]
    yaw = turn_goal(seen) + p.turn_lead * seen.command[2]
    return side * max(side * yaw, side * stance - p.most_toe_in)


@kernel
def _ankle_path(figure: Record, m: Record, p: Record, landing: Vector) -> Vector:
    """Where the swing ankle should be now."""
    stance = 1 - m.swing
    travel = min(m.phase / p.arrival, 1.0)
    staying = (1 - travel) ** 2 * (1 + p.ease * travel)
    x, y = mix(landing[0], m.lift_off[0], staying), mix(landing[1], m.lift_off[1], staying)
    y = avoid_stance_leg(p, x, y, outward(m.swing))

    chain = figure.chain[stance]
    ankle_height = chain.anchor[-1, 2] - chain.sole[2] + chain.sole_rounding
    stride = math.hypot(landing[0] - m.lift_off[0], landing[1] - m.lift_off[1])
    first, early, late = vector(m.shape.lifts)
    lift = catmull_rom((first, early, late, 0.0), m.phase) * (1 + p.stride_lift * stride)
    lift += m.shape.extra_lift * catmull_rom((0.0, 1.0, p.late_height, 0.0), m.phase)
    press = p.press * max(m.phase - 2 / 3, 0.0) * 3 + p.late_press * max(m.phase - 1, 0.0)
    origin = ankle_of(figure, stance)
    ground = m.ground + m.slope[0] * x + m.slope[1] * y
    return add((origin[0], origin[1], ground), (x, y, ankle_height + lift - press))


@kernel
def avoid_stance_leg(p: Record, x: float, y: float, side: float) -> float:
    """Keep the foot on its own side as it passes the stance leg. It may cross over in front or behind."""
    return side * max(side * y, narrowest(p, x))
