"""How the trunk and the feet of `preview` should move now, in the heading frame from between the hips."""

import cmath
import math
from typing import NamedTuple

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import (
    Quaternion,
    compose,
    from_axis_angle,
    from_euler,
    quaternion,
    rotate,
    rotation_error,
)
from ipgym.core.vectors import ZERO, Vector, add, clamp, lerp, norm, scale, subtract, vector

from ..common.model import ankle_position, min_step_width, side_sign, sole_position
from .footsteps import LAST, NEXT, STANCE, angle_between, limit, local
from .stepping import foot_facing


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
    return compose(from_axis_angle(scale(turn, 1 / angle), angle), rotation) if angle > 0 else rotation


@kernel
def seen_from_body(memory: Record, offset: complex, up: float) -> Vector:
    """An offset on the ground, as a vector in the heading frame."""
    point = local(offset, memory.facing)
    return (point.real, point.imag, up)


@kernel
def ground_level(model: Record, memory: Record) -> float:
    return memory.load[0] * sole_position(model, 0)[2] + memory.load[1] * sole_position(model, 1)[2]


@kernel
def settle_height(model: Record, memory: Record, params: Record) -> None:
    """Keep the hips level, and as high as lets the legs span the last stride and the next."""
    chain, stance = model.chain[0], memory.steps[STANCE]
    stride = max(abs(memory.steps[NEXT].place - stance.place), abs(memory.steps[LAST].place - stance.place))
    leg = min(-model.chain[0].anchor[-1, 2], -model.chain[1].anchor[-1, 2]) * math.cos(params.knee / 2)
    span = min(params.span * math.sqrt(max(stride**2 - params.width**2, 0.0)), leg / 2)
    goal = math.sqrt(leg**2 - span**2) + chain.anchor[-1, 2] - chain.sole[2]
    memory.climb = clamp(params.height_gain * (goal - memory.height), -params.sinking, params.rising)
    memory.height += memory.climb * model.dt


@kernel
def trunk_acceleration(servo: Record, memory: Record) -> Vector:
    return seen_from_body(memory, servo.omega**2 * (memory.com - memory.zmp), 0.0)


@kernel
def trunk_motion(
    model: Record, servo: Record, obs: Record, memory: Record, params: Record, grip: float
) -> Motion:
    """The trunk as one leg should take it to be: as it is for a `grip` of 0, and toward its goal for more."""
    rise = params.height_stiffness * clamp(
        memory.height + ground_level(model, memory), -params.most_rise, params.most_rise
    )
    offset = seen_from_body(
        memory, params.tracking * limit(memory.cart.state[0] - memory.com, params.most_tracking), rise
    )
    velocity = (
        lerp(obs.com_velocity[0], obs.trunk_velocity[0], params.hip_following),
        lerp(obs.com_velocity[1], obs.trunk_velocity[1], params.hip_following),
        lerp(obs.trunk_velocity[2], memory.climb, grip * params.height_damping),
    )
    attitude, spin = _trunk_turning(model, obs, memory, params, grip)
    return Motion(scale(offset, grip), velocity, trunk_acceleration(servo, memory), attitude, spin)


@kernel
def _trunk_turning(
    model: Record, obs: Record, memory: Record, params: Record, grip: float
) -> tuple[Quaternion, Vector]:
    """The trunk stays upright and faces between the feet."""
    stance = memory.steps[STANCE]
    start = angle_between(stance.facing, memory.steps[LAST].facing) / 2
    end = angle_between(stance.facing, memory.steps[NEXT].facing) / 2
    yaw = angle_between(memory.facing, stance.facing) + lerp(start, end, memory.phase)

    attitude, spin = quaternion(model.pose[0].base), vector(obs.trunk_angular_velocity)
    error = rotation_error(from_euler(0.0, params.lean, yaw), attitude)
    turn = (
        params.trunk_stiffness * error[0],
        params.trunk_stiffness * error[1],
        params.turn_stiffness * error[2],
    )
    too_fast = spin[2] - (end - start) / stance.duration
    braking = (params.trunk_damping * spin[0], params.trunk_damping * spin[1], params.turn_damping * too_fast)
    return _turned(attitude, scale(turn, grip)), subtract(spin, scale(braking, grip))


@kernel
def planted(model: Record, leg: int) -> Motion:
    """A foot on the ground stays flat where it is."""
    yaw = cmath.phase(foot_facing(model, leg))
    return Motion(ankle_position(model, leg), ZERO, ZERO, from_euler(0.0, 0.0, yaw), ZERO)


@kernel
def swing(model: Record, memory: Record, params: Record) -> Motion:
    """Carry the free foot one action further, on a cubic that is aimed afresh at the next footstep."""
    last, step, dt = memory.steps[LAST], memory.steps[NEXT], model.dt
    duration = (1 - params.transfer) * memory.steps[STANCE].duration
    phase = (memory.phase - params.transfer) / (1 - params.transfer)
    remaining = max((1 - phase) * duration, 2 * dt)
    # The gains are a cubic's 6 and 4, corrected for an acceleration that is held over each period.
    pull = 6 * (_clear_aim(memory, params) - memory.foot) - (4 * remaining + dt) * memory.foot_velocity
    acceleration = limit(pull * (1 / (remaining * (remaining + dt))), params.swing_acceleration)

    tick = dt / duration
    before, lift, after = _lift(params, phase - tick), _lift(params, phase), _lift(params, phase + tick)
    climb, bend = (after - before) / (2 * dt), (after - 2 * lift + before) / dt**2

    turn = angle_between(last.facing, step.facing)
    yaw = angle_between(memory.facing, last.facing) + turn * phase**2 * (3 - 2 * phase)
    rotation, chain = from_euler(0.0, 0.0, yaw), model.chain[step.leg]
    sole = seen_from_body(memory, memory.foot - memory.hips, ground_level(model, memory) + lift)
    motion = Motion(
        add(sole, rotate(rotation, subtract(vector(chain.anchor[-1]), vector(chain.sole)))),
        seen_from_body(memory, memory.foot_velocity, climb),
        seen_from_body(memory, acceleration, bend),
        rotation,
        (0.0, 0.0, 6 * turn * phase * (1 - phase) / duration),
    )
    memory.foot += (memory.foot_velocity + acceleration * (dt / 2)) * dt
    memory.foot_velocity += acceleration * dt
    return motion


@kernel
def _clear_aim(memory: Record, params: Record) -> complex:
    """The next footstep, but no further across than is safe where the foot is about to be."""
    stance, step = memory.steps[STANCE], memory.steps[NEXT]
    aim = local(step.place - stance.place, stance.facing)
    soon = local(memory.foot + params.passing_time * memory.foot_velocity - stance.place, stance.facing)
    side, past = side_sign(step.leg), clamp(soon.real * math.copysign(1.0, aim.real), 0.0, abs(aim.real))
    return (
        stance.place
        + complex(aim.real, side * max(side * aim.imag, min_step_width(params, past))) * stance.facing
    )


@kernel
def _lift(params: Record, phase: float) -> float:
    """The sole's height over a swing. It must come down gently, since an impact throws the ZMP."""
    phase = clamp(phase, 0.0, 1.0)
    return params.lift * (4 * phase * (1 - phase)) ** 2 - params.press * phase
