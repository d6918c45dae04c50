"""Inverted-pendulum foot placement: where and how soon the swing foot lands, and which way it points."""

from ipgym.balance.pendulum import natural_frequency, propagate_lipm, stopping_distance
from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import quaternion, to_euler
from ipgym.core.vectors import Vector, clamp, subtract

from ..common.commands import lateral_speed_target, yaw_target
from ..common.model import ankle_position, com_with_hand_load, side_sign, sole_position


@kernel
def pendulum_foot_placement(model: Record, obs: Record, memory: Record, params: Record) -> Vector:
    """Where the swing ankle is to land, relative to the stance ankle, in m.

    The CoM is predicted to the end of the step as a linear inverted pendulum. The foot goes to where a
    pendulum would then stop, but short of it by a distance that grows with the speed setpoint, which keeps
    the robot moving.
    """
    com = subtract(com_with_hand_load(model), ankle_position(model, 1 - memory.swing))
    height = pendulum_height(model, memory)
    omega = natural_frequency(height, model.gravity)
    time_left = max(1 - memory.phase, 0.0) * memory.plan.duration
    # A `foresight` is the fraction of the time left over which the CoM is predicted.
    x, vx = propagate_lipm(com[0], obs.com_velocity[0], omega, params.foresight * time_left)
    y, vy = propagate_lipm(com[1], obs.com_velocity[1], omega, params.lateral_foresight * time_left)

    forward = params.step_gain * stopping_distance(vx, height, model.gravity) + params.step_offset
    forward -= memory.plan.step_shortening
    left = params.lateral_step_gain * stopping_distance(vy, height, model.gravity)
    left += side_sign(memory.swing) * (memory.plan.outward_offset + params.turn_width * abs(obs.command[2]))
    # `lateral_lead` shortens the step sideways, for each m/s.
    left -= params.lateral_lead * lateral_speed_target(obs, memory, params)
    x += clamp(forward, -params.backward_reach, memory.plan.forward_reach)
    y += clamp(left, -params.lateral_reach, params.lateral_reach)
    return x, y, 0.0


@kernel
def pendulum_height(model: Record, memory: Record) -> float:
    """The CoM's height over the stance sole, in m, kept well above zero."""
    return max(model.com[2] - sole_position(model, 1 - memory.swing)[2], 0.2 * model.leg_length)


@kernel
def step_rate_factor(memory: Record, params: Record, landing: Vector) -> float:
    """How many times faster than planned the phase advances: over 1 for an abnormal length or width.

    `calm_length` is a deadband on the length error, and a width from `calm_narrowest` to `calm_widest` is
    normal. The `hurry_` gains act beyond those, and `most_hurry` is the largest factor.
    """
    length_error = abs(landing[0] - memory.velocity_setpoint[0] * memory.plan.duration)
    width = side_sign(memory.swing) * landing[1]
    speedup = params.hurry_long * max(length_error - params.calm_length, 0.0)
    speedup += params.hurry_wide * max(width - params.calm_widest, 0.0)
    speedup += params.hurry_narrow * max(params.calm_narrowest - width, 0.0)
    return min(1 + speedup, params.most_hurry)


@kernel
def swing_foot_yaw(model: Record, obs: Record, memory: Record, params: Record) -> float:
    """The swing foot's yaw, in rad: ahead of the turn, but not so far inward that the toes meet."""
    side = side_sign(memory.swing)
    stance_yaw = to_euler(quaternion(model.pose[1 - memory.swing].rotation[-1]))[2]
    yaw = yaw_target(obs) + params.turn_lead * obs.command[2]  # `turn_lead` is a look-ahead time.
    return side * max(side * yaw, side * stance_yaw - params.most_toe_in)
