"""SIMBICON's run. Each step is one timed state, whose timer starts when its stance foot lands."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import along, from_angles
from ipgym.core.vectors import Vector, clamp, mix, put, scale, vector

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
    steer,
    turn_goal,
)
from .simbicon_legs import lead, plant_foot, swing_to

_WIDEST = 0.7  # radians: the thigh's largest outward angle


@kernel
def run(boxed: Boxed, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
    figure = boxed[()]
    for i in range(len(seen)):
        m, p = memory[i], tuning[i % len(tuning)]
        read_pose(figure, seen[i])
        follow_command(figure, seen[i], m, p)
        _advance_state(figure, seen[i], m, p)
        _swing_leg(figure, seen[i], m, p)
        if m.is_down:
            _stance_hip(figure, seen[i], m, p)
            _stance_knee_and_ankle(figure, seen[i], m, p)
        else:
            _landing_leg(figure, seen[i], m, p)
        put(targets[i], figure.target)


@kernel
def _advance_state(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """In flight the paper's d has no ankle to start from, so it keeps its value at take-off."""
    m.time += figure.period * (1 + p.quickening * m.speed[0])
    if not m.is_down and has_landed(seen, 1 - m.swing):
        m.time, m.is_down = 0.0, True
    if m.is_down:
        put(m.lead, _on_course(seen, lead(figure, m)))
        if m.time > p.stance_time:
            m.swing, m.is_down = 1 - m.swing, False


@kernel
def _on_course(seen: Record, v: Vector) -> Vector:
    """A vector along and across the wanted heading, about which the trunk's own heading sways."""
    return along((math.cos(turn_goal(seen)), math.sin(turn_goal(seen)), 0.0), v)


@kernel
def _thigh_angles(seen: Record, m: Record, p: Record, leg: int, landing: float) -> Vector:
    """A free thigh's angles in the world, from its lifted pose to its landing one, plus cd d + cv v."""
    speed, velocity = m.speed[0], _on_course(seen, vector(seen.com_velocity))
    v = (velocity[0] - speed - m.trim[0], velocity[1] - sideways_aim(seen, m, p))
    forward = mix(p.lift_hip + p.lift_stride * speed, p.land_hip + p.land_stride * speed, landing)
    forward += p.cd * m.lead[0] + p.cv * v[0]
    leftward = outward(leg) * (mix(p.lift_width, p.land_width, landing) - p.narrowing * speed)
    leftward += p.lateral_stride * m.speed[1] + p.lateral_cd * m.lead[1] + p.lateral_cv * v[1]
    inward = mix(p.lift_inward, p.land_inward, landing)
    return forward, outward(leg) * clamp(outward(leg) * leftward, -inward, _WIDEST), turn_goal(seen)


@kernel
def _swing_leg(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """The thigh trails until the other foot is down: in flight, nothing could hold the trunk against it."""
    if m.is_down:
        thigh = _thigh_angles(seen, m, p, m.swing, 0.0)
    else:
        thigh = (p.trail_hip + p.trail_stride * m.speed[0], outward(m.swing) * p.trail_width, turn_goal(seen))
    swing_to(figure, m.swing, thigh, p.lift_knee + p.heel_lift * m.speed[0], p.lift_ankle, 1.0)


@kernel
def _landing_leg(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """The thigh sweeps down as the knee opens, so that the foot is moving back when it lands."""
    leg = 1 - m.swing
    thigh = _thigh_angles(seen, m, p, leg, 1.0)
    swing_to(figure, leg, thigh, p.land_knee + p.land_crouch * m.speed[0], p.land_ankle, 1.0)


@kernel
def _stance_hip(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """Without arms, the trunk swings against the legs in flight. A twist on the ground offsets that."""
    leg, side, speed = 1 - m.swing, outward(m.swing), m.speed[0]
    twist = side * speed * mix(p.land_twist, p.thrust_twist, m.time / p.stance_time)
    attitude = from_angles(p.side_lean * side, p.lean + p.lean_speed * speed, turn_goal(seen) + twist)
    reaction = scale(hip_torque(figure, seen, m.swing), p.swing_reaction * footing(seen, leg))
    hold_trunk(figure, seen, p, leg, attitude, reaction)


@kernel
def _stance_knee_and_ankle(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """The knee is a spring, softer than its actuator, that takes the landing and then thrusts."""
    leg, speed = 1 - m.swing, m.speed[0]
    chain = figure.chain[leg]
    thrust = clamp((m.time - p.thrust_start) / p.thrust_blend, 0.0, 1.0)

    rest = knee_angle(chain, mix(p.stance_knee, p.thrust_knee - p.thrust_stride * speed, thrust))
    angle = mix(figure.pose[leg].angles[chain.knee], rest, p.knee_stiffness)
    rate = p.knee_following * footing(seen, leg) * seen.joint_rates[chain.joint[chain.knee]]
    steer(figure, leg, chain.knee, angle, rate, 0.0)

    brake = p.ankle_cv * clamp(seen.com_velocity[0] - speed, -1.0, 1.0)
    plant_foot(figure, leg, mix(p.stance_ankle, p.thrust_ankle - p.push_off * speed, thrust) - brake, 0.0)
