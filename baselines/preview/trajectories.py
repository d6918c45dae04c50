"""The desired motion of the trunk and the feet in `preview`, which IK then turns into joint motion.

Vectors are in the heading frame (forward, left, up), with the origin between the hips.
"""

import cmath
import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import Quaternion, from_euler, quaternion, rotate, rotation_error
from ipgym.core.vectors import ZERO, Vector, add, clamp, lerp, scale, subtract, vector

from ..common.model import ankle_position, min_step_width, side_sign, sole_position
from .footsteps import NEXT, PREVIOUS, STANCE
from .geometry import angle_between, clamp_length, foot_heading, rotated_by, to_local
from .inverse_kinematics import Motion


@kernel
def from_plan_frame(memory: Record, offset: complex, up: float) -> Vector:
    """A horizontal offset in the footstep plan's frame, as a vector in the heading frame with this z."""
    point = to_local(offset, memory.heading)
    return (point.real, point.imag, up)


@kernel
def ground_height(model: Record, memory: Record) -> float:
    """The ground's z, which is negative: the soles' mean, weighted by their loads."""
    return memory.load[0] * sole_position(model, 0)[2] + memory.load[1] * sole_position(model, 1)[2]


@kernel
def update_hip_height(model: Record, memory: Record, params: Record) -> None:
    """Move the hips' desired height toward the highest at which the legs span the last step and the next."""
    chain, steps, stance = model.chain[0], memory.steps, memory.steps[STANCE].position
    step_length = max(abs(steps[NEXT].position - stance), abs(steps[PREVIOUS].position - stance))
    leg = min(-model.chain[0].anchor[-1, 2], -model.chain[1].anchor[-1, 2]) * math.cos(params.knee / 2)
    span = min(params.span * math.sqrt(max(step_length**2 - params.width**2, 0.0)), leg / 2)
    goal = math.sqrt(leg**2 - span**2) + chain.anchor[-1, 2] - chain.sole[2]
    memory.climb_rate = clamp(params.height_gain * (goal - memory.hip_height), -params.sinking, params.rising)
    memory.hip_height += memory.climb_rate * model.dt


@kernel
def trunk_motion(
    model: Record, obs: Record, memory: Record, params: Record, acceleration: Vector, gain: float
) -> Motion:
    """The trunk's motion for one leg's IK: as measured for a `gain` of 0, and nearer its goal for more.

    Solving for a trunk that is nearer its goal makes the leg's PD targets push it there.
    """
    too_low = clamp(memory.hip_height + ground_height(model, memory), -params.most_rise, params.most_rise)
    to_cart = params.tracking * clamp_length(memory.cart.state[0] - memory.com, params.most_tracking)
    offset = from_plan_frame(memory, to_cart, params.height_stiffness * too_low)
    forward = lerp(obs.com_velocity[0], obs.trunk_velocity[0], params.hip_following)
    left = lerp(obs.com_velocity[1], obs.trunk_velocity[1], params.hip_following)
    up = lerp(obs.trunk_velocity[2], memory.climb_rate, gain * params.height_damping)
    attitude, angular_velocity = _trunk_rotation(model, obs, memory, params, gain)
    return Motion(scale(offset, gain), (forward, left, up), acceleration, attitude, angular_velocity)


@kernel
def _trunk_rotation(
    model: Record, obs: Record, memory: Record, params: Record, gain: float
) -> tuple[Quaternion, Vector]:
    """The attitude and angular velocity for `trunk_motion`. The goal is upright, facing between the feet."""
    stance = memory.steps[STANCE]
    start = angle_between(stance.heading, memory.steps[PREVIOUS].heading) / 2
    end = angle_between(stance.heading, memory.steps[NEXT].heading) / 2
    goal_yaw = angle_between(memory.heading, stance.heading) + lerp(start, end, memory.phase)

    attitude, rates = quaternion(model.pose[0].trunk_rotation), vector(obs.trunk_angular_velocity)
    roll, pitch, yaw = rotation_error(from_euler(0.0, params.lean, goal_yaw), attitude)
    spring = (params.trunk_stiffness * roll, params.trunk_stiffness * pitch, params.turn_stiffness * yaw)
    yaw_damper = params.turn_damping * (rates[2] - (end - start) / stance.duration)
    damper = (params.trunk_damping * rates[0], params.trunk_damping * rates[1], yaw_damper)
    return rotated_by(attitude, scale(spring, gain)), subtract(rates, scale(damper, gain))


@kernel
def stance_foot_motion(model: Record, leg: int) -> Motion:
    """The motion of a foot on the ground: it stays flat where it is."""
    yaw = cmath.phase(foot_heading(model, leg))
    return Motion(ankle_position(model, leg), ZERO, ZERO, from_euler(0.0, 0.0, yaw), ZERO)


@kernel
def advance_swing_foot(model: Record, memory: Record, params: Record) -> Motion:
    """Return the swing foot's motion now, and advance its trajectory by one control step.

    Horizontally it follows a cubic to the NEXT footstep. That is fitted anew each time, as the plan changes.
    """
    previous, step, dt = memory.steps[PREVIOUS], memory.steps[NEXT], model.dt
    duration = (1 - params.transfer) * memory.steps[STANCE].duration
    phase = (memory.phase - params.transfer) / (1 - params.transfer)
    time_left = max((1 - phase) * duration, 2 * dt)
    # The gains are a cubic's 6 and 4, corrected for an acceleration that is held over each control step.
    pull = 6 * (_swing_goal(memory, params) - memory.swing_foot)
    pull -= (4 * time_left + dt) * memory.swing_velocity
    acceleration = clamp_length(pull * (1 / (time_left * (time_left + dt))), params.swing_acceleration)

    tick = dt / duration
    before, lift, after = _lift(params, phase - tick), _lift(params, phase), _lift(params, phase + tick)

    turn = angle_between(previous.heading, step.heading)
    yaw = angle_between(memory.heading, previous.heading) + turn * phase**2 * (3 - 2 * phase)
    rotation, chain = from_euler(0.0, 0.0, yaw), model.chain[step.leg]
    sole = from_plan_frame(memory, memory.swing_foot - memory.pelvis, ground_height(model, memory) + lift)
    ankle = add(sole, rotate(rotation, subtract(vector(chain.anchor[-1]), vector(chain.sole))))
    velocity = from_plan_frame(memory, memory.swing_velocity, (after - before) / (2 * dt))
    ankle_acceleration = from_plan_frame(memory, acceleration, (after - 2 * lift + before) / dt**2)
    yaw_rate = 6 * turn * phase * (1 - phase) / duration

    memory.swing_foot += (memory.swing_velocity + acceleration * (dt / 2)) * dt
    memory.swing_velocity += acceleration * dt
    return Motion(ankle, velocity, ankle_acceleration, rotation, (0.0, 0.0, yaw_rate))


@kernel
def _swing_goal(memory: Record, params: Record) -> complex:
    """The NEXT footstep, moved outward for as long as the swing foot must still pass the stance foot."""
    stance, step = memory.steps[STANCE], memory.steps[NEXT]
    goal = to_local(step.position - stance.position, stance.heading)
    soon = memory.swing_foot + params.passing_time * memory.swing_velocity
    past = to_local(soon - stance.position, stance.heading).real * math.copysign(1.0, goal.real)
    side, min_width = side_sign(step.leg), min_step_width(params, clamp(past, 0.0, abs(goal.real)))
    return stance.position + complex(goal.real, side * max(side * goal.imag, min_width)) * stance.heading


@kernel
def _lift(params: Record, phase: float) -> float:
    """The sole's height at this phase of a swing, in m. It lands gently, since an impact throws the ZMP."""
    phase = clamp(phase, 0.0, 1.0)
    return params.lift * (4 * phase * (1 - phase)) ** 2 - params.press * phase
