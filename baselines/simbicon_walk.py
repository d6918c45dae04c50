"""SIMBICON's walk. Each step has two states: "lift" ends on a timer, and "strike" when the foot lands."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import from_angles
from ipgym.core.vectors import beyond, clamp, mix, put, scale

from .figure import (
    follow_command,
    footing,
    has_landed,
    hip_torque,
    hold_trunk,
    knee_angle,
    outward,
    read_pose,
    sideways_aim,
    splay,
    steer,
    turn_goal,
)
from .simbicon_legs import lead, plant_foot, swing_to

_LONGEST_STRIKE = 1.5  # time scales: a foot that has not landed by then is taken to be down


@kernel
def walk(boxed: Boxed, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
    figure = boxed[()]
    for i in range(len(seen)):
        m, p = memory[i], tuning[i % len(tuning)]
        read_pose(figure, seen[i])
        _follow_command(figure, seen[i], m, p)
        _feel_upset(figure, seen[i], m, p)
        _advance_state(figure, seen[i], m, p)
        _swing_leg(figure, seen[i], m, p)
        _stance_hip(figure, seen[i], m, p)
        _stance_knee_and_ankle(figure, seen[i], m, p)
        put(targets[i], figure.target)


@kernel
def _follow_command(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """An upset says little about the steady speed error, and integrating it would slow the recovery."""
    before = (m.trim[0], m.trim[1])
    follow_command(figure, seen, m, p)
    if m.upset[0] != 0 or m.upset[1] != 0:
        for axis in range(2):
            m.trim[axis] = mix(before[axis], m.trim[axis], p.upset_trim)


@kernel
def _feel_upset(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """The upset is the part of the speed error that no ordinary step has."""
    for axis in range(2):
        upset = beyond(seen.com_velocity[axis] - m.speed[axis], p.calm_upset)
        m.upset_rate[axis] = (upset - m.upset[axis]) / figure.period
        m.upset[axis] = upset


@kernel
def _advance_state(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """The timer runs faster while the speed is far from the command, or the stance leg is in the way."""
    error = math.hypot(seen.com_velocity[0] - m.speed[0], seen.com_velocity[1] - m.speed[1])
    blocked = _least_outward(figure, m, p) - outward(m.swing) * _thigh_angles(figure, seen, m, p)[1]
    hurry = p.hurry * max(error - p.calm_speed, 0.0) + p.blocked_hurry * max(blocked - p.calm_blocked, 0.0)
    m.time += figure.period * min(1 + hurry, p.most_hurry)
    overdue = m.time > p.lift_time + _LONGEST_STRIKE * figure.time_scale
    if m.time > p.lift_time and (has_landed(seen, m.swing) or overdue):
        m.swing, m.time = 1 - m.swing, 0.0


@kernel
def _strike_share(figure: Record, m: Record, p: Record) -> float:
    """0 in the first state and 1 in the second, after a short blend."""
    return clamp((m.time + figure.period - p.lift_time) / p.strike_blend, 0.0, 1.0)


@kernel
def _thigh_angles(figure: Record, seen: Record, m: Record, p: Record) -> tuple[float, float]:
    """The swing thigh's forward and leftward angles in the world: the state's own, plus cd d + cv v.

    Here v is the velocity less the command, and the state's angles grow with the command.
    """
    strike, side, d = _strike_share(figure, m, p), outward(m.swing), lead(figure, m)
    v = (seen.com_velocity[0] - m.speed[0] - m.trim[0], seen.com_velocity[1] - sideways_aim(seen, m, p))
    forward = (
        mix(p.lift_hip, p.strike_hip, strike)
        + mix(p.lift_stride, p.strike_stride, strike) * max(m.speed[0], 0.0)
        - p.fast_stride * max(m.speed[0] - p.fast_speed, 0.0)
        + p.backward_stride * min(m.speed[0], 0.0)
        + mix(p.lift_cd, p.strike_cd, strike) * d[0]
        + mix(p.lift_cv, p.strike_cv, strike) * v[0]
    )
    leftward = (
        side * (mix(p.lift_width, p.strike_width, strike) - p.narrowing * abs(m.speed[0]))
        + p.lateral_stride * m.speed[1]
        + p.lateral_cd * d[1]
        + mix(p.lift_lateral_cv, p.strike_lateral_cv, strike) * v[1]
    )
    return forward, leftward


@kernel
def _least_outward(figure: Record, m: Record, p: Record) -> float:
    """The swing thigh's smallest outward angle: nearly parallel to the stance leg, so that the feet pass."""
    parallel = outward(m.swing) * splay(figure, 1 - m.swing)
    return parallel - mix(p.lift_inward, p.strike_inward, _strike_share(figure, m, p))


@kernel
def _swing_leg(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """The thigh trails its target, so it leads a growing upset. For a wide step it also turns its knee in."""
    leg, side, strike = m.swing, outward(m.swing), _strike_share(figure, m, p)
    forward, leftward = _thigh_angles(figure, seen, m, p)
    forward += p.forward_lead * m.upset_rate[0]
    toward_swing = max(side * m.upset[1], 0.0)
    if toward_swing > 0:
        leftward += p.outward_lead * m.upset_rate[1]
    thigh = (
        clamp(forward, -p.most_backward, p.most_forward + p.forward_room * max(m.speed[0], 0.0)),
        side * clamp(side * leftward, _least_outward(figure, m, p), p.most_outward),
        turn_goal(seen) - side * p.knee_in * toward_swing,
    )
    opened = clamp((m.time + figure.period - p.lift_time + p.knee_lead) / p.knee_blend, 0.0, 1.0)
    knee = mix(p.lift_knee + p.upset_knee * abs(m.upset[1]), p.strike_knee, opened)
    lifted = min((m.time + figure.period) / p.lift_blend, 1.0)
    swing_to(figure, leg, thigh, knee, mix(p.lift_ankle, p.strike_ankle, strike), lifted)


@kernel
def _stance_hip(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """The stance hip gives the trunk its virtual torque, and undoes what the swing hip does to it."""
    leg = 1 - m.swing
    lean = p.lean + p.lean_speed * m.speed[0] + p.lean_cv * (seen.com_velocity[0] - m.speed[0])
    roll = p.side_lean * outward(m.swing) + clamp(p.upset_lean * m.upset[1], -p.most_lean, p.most_lean)
    attitude = from_angles(roll, clamp(lean, -p.most_lean, p.most_lean), turn_goal(seen))
    reaction = scale(hip_torque(figure, seen, m.swing), p.swing_reaction * footing(seen, leg))
    hold_trunk(figure, seen, p, leg, attitude, reaction)


@kernel
def _stance_knee_and_ankle(figure: Record, seen: Record, m: Record, p: Record) -> None:
    leg, strike = 1 - m.swing, _strike_share(figure, m, p)
    chain = figure.chain[leg]
    fast, drift = seen.com_velocity[0] - m.speed[0], seen.com_velocity[1] - m.speed[1]

    bend = mix(p.lift_stance_knee, p.strike_stance_knee, strike) + p.knee_cv * max(abs(fast), abs(drift))
    steer(figure, leg, chain.knee, knee_angle(chain, bend), 0.0, 0.0)

    brake = clamp(p.ankle_cv * fast, -p.most_ankle, p.most_ankle)
    side_brake = clamp(p.lateral_ankle_cv * drift, -p.most_lateral_ankle, p.most_lateral_ankle)
    toes_up = p.stance_ankle + p.ankle_cd * lead(figure, m)[0] - strike * p.push_off * max(m.speed[0], 0.0)
    plant_foot(figure, leg, toes_up - brake, -side_brake)
