"""How the trunk and the feet of `preview` should move now, in the heading frame from between the hips."""

import cmath
import math
from typing import NamedTuple

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import Quaternion, about, compose, difference, from_angles, quaternion, rotate
from ipgym.core.vectors import ZERO, Vector, add, clamp, mix, norm, scale, subtract, vector

from .figure import ankle_of, narrowest, outward, sole_of
from .preview_footsteps import LAST, NEXT, STANCE, angle_between, limit, local
from .preview_stepping import foot_facing


class Motion(NamedTuple):
    position: Vector
    velocity: Vector
    acceleration: Vector
    rotation: Quaternion
    spin: Vector


@kernel
def position_at(motion: Motion, time: float) -> Vector:
    return add(motion.position, scale(add(motion.velocity, scale(motion.acceleration, time / 2)), time))


@kernel
def rotation_at(motion: Motion, time: float) -> Quaternion:
    return _turned(motion.rotation, scale(motion.spin, time))


@kernel
def _turned(rotation: Quaternion, turn: Vector) -> Quaternion:
    angle = norm(turn)
    return compose(about(scale(turn, 1 / angle), angle), rotation) if angle > 0 else rotation


@kernel
def seen_from_body(m: Record, offset: complex, up: float) -> Vector:
    """An offset on the ground, as a vector in the heading frame."""
    point = local(offset, m.facing)
    return (point.real, point.imag, up)


@kernel
def ground_level(figure: Record, m: Record) -> float:
    return m.load[0] * sole_of(figure, 0)[2] + m.load[1] * sole_of(figure, 1)[2]


@kernel
def settle_height(figure: Record, m: Record, p: Record) -> None:
    """Keep the hips level, and as high as lets the legs span the last stride and the next."""
    chain, stance = figure.chain[0], m.steps[STANCE]
    stride = max(abs(m.steps[NEXT].place - stance.place), abs(m.steps[LAST].place - stance.place))
    leg = min(-figure.chain[0].anchor[-1, 2], -figure.chain[1].anchor[-1, 2]) * math.cos(p.knee / 2)
    span = min(p.span * math.sqrt(max(stride**2 - p.width**2, 0.0)), leg / 2)
    goal = math.sqrt(leg**2 - span**2) + chain.anchor[-1, 2] - chain.sole[2]
    m.climb = clamp(p.height_gain * (goal - m.height), -p.sinking, p.rising)
    m.height += m.climb * figure.period


@kernel
def trunk_acceleration(servo: Record, m: Record) -> Vector:
    return seen_from_body(m, servo.omega**2 * (m.com - m.zmp), 0.0)


@kernel
def trunk_motion(figure: Record, servo: Record, seen: Record, m: Record, p: Record, grip: float) -> Motion:
    """The trunk as one leg should take it to be: as it is for a `grip` of 0, and toward its goal for more."""
    rise = p.height_stiffness * clamp(m.height + ground_level(figure, m), -p.most_rise, p.most_rise)
    offset = seen_from_body(m, p.tracking * limit(m.cart.state[0] - m.com, p.most_tracking), rise)
    velocity = (
        mix(seen.com_velocity[0], seen.trunk_velocity[0], p.hip_following),
        mix(seen.com_velocity[1], seen.trunk_velocity[1], p.hip_following),
        mix(seen.trunk_velocity[2], m.climb, grip * p.height_damping),
    )
    attitude, spin = _trunk_turning(figure, seen, m, p, grip)
    return Motion(scale(offset, grip), velocity, trunk_acceleration(servo, m), attitude, spin)


@kernel
def _trunk_turning(
    figure: Record, seen: Record, m: Record, p: Record, grip: float
) -> tuple[Quaternion, Vector]:
    """The trunk stays upright and faces between the feet."""
    stance = m.steps[STANCE]
    start = angle_between(stance.facing, m.steps[LAST].facing) / 2
    end = angle_between(stance.facing, m.steps[NEXT].facing) / 2
    yaw = angle_between(m.facing, stance.facing) + mix(start, end, m.phase)

    attitude, spin = quaternion(figure.pose[0].base), vector(seen.trunk_angular_velocity)
    error = difference(from_angles(0.0, p.lean, yaw), attitude)
    turn = (p.trunk_stiffness * error[0], p.trunk_stiffness * error[1], p.turn_stiffness * error[2])
    too_fast = spin[2] - (end - start) / stance.duration
    braking = (p.trunk_damping * spin[0], p.trunk_damping * spin[1], p.turn_damping * too_fast)
    return _turned(attitude, scale(turn, grip)), subtract(spin, scale(braking, grip))


@kernel
def planted(figure: Record, leg: int) -> Motion:
    """A foot on the ground stays flat where it is."""
    yaw = cmath.phase(foot_facing(figure, leg))
    return Motion(ankle_of(figure, leg), ZERO, ZERO, from_angles(0.0, 0.0, yaw), ZERO)


@kernel
def swing(figure: Record, m: Record, p: Record) -> Motion:
    """Carry the free foot one action further, on a cubic that is aimed afresh at the next footstep."""
    last, step, period = m.steps[LAST], m.steps[NEXT], figure.period
    duration = (1 - p.transfer) * m.steps[STANCE].duration
    phase = (m.phase - p.transfer) / (1 - p.transfer)
    remaining = max((1 - phase) * duration, 2 * period)
    # The gains are a cubic's 6 and 4, corrected for an acceleration that is held over each period.
    pull = 6 * (_clear_aim(m, p) - m.foot) - (4 * remaining + period) * m.foot_velocity
    acceleration = limit(pull * (1 / (remaining * (remaining + period))), p.swing_acceleration)

    tick = period / duration
    before, lift, after = _lift(p, phase - tick), _lift(p, phase), _lift(p, phase + tick)
    climb, bend = (after - before) / (2 * period), (after - 2 * lift + before) / period**2

    turn = angle_between(last.facing, step.facing)
    yaw = angle_between(m.facing, last.facing) + turn * phase**2 * (3 - 2 * phase)
    rotation, chain = from_angles(0.0, 0.0, yaw), figure.chain[step.leg]
    sole = seen_from_body(m, m.foot - m.hips, ground_level(figure, m) + lift)
    motion = Motion(
        add(sole, rotate(rotation, subtract(vector(chain.anchor[-1]), vector(chain.sole)))),
        seen_from_body(m, m.foot_velocity, climb),
        seen_from_body(m, acceleration, bend),
        rotation,
        (0.0, 0.0, 6 * turn * phase * (1 - phase) / duration),
    )
    m.foot += (m.foot_velocity + acceleration * (period / 2)) * period
    m.foot_velocity += acceleration * period
    return motion


@kernel
def _clear_aim(m: Record, p: Record) -> complex:
    """The next footstep, but no further across than is safe where the foot is about to be."""
    stance, step = m.steps[STANCE], m.steps[NEXT]
    aim = local(step.place - stance.place, stance.facing)
    soon = local(m.foot + p.passing_time * m.foot_velocity - stance.place, stance.facing)
    side, past = outward(step.leg), clamp(soon.real * math.copysign(1.0, aim.real), 0.0, abs(aim.real))
    return stance.place + complex(aim.real, side * max(side * aim.imag, narrowest(p, past))) * stance.facing


@kernel
def _lift(p: Record, phase: float) -> float:
    """The sole's height over a swing. It must come down gently, since an impact throws the ZMP."""
    phase = clamp(phase, 0.0, 1.0)
    return p.lift * (4 * phase * (1 - phase)) ** 2 - p.press * phase
