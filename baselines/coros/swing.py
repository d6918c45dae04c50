"""The swing leg of `coros`: where the foot lands, the path that it takes, and the joints that follow it."""

import math

from ipgym.balance.pendulum import coast, natural_frequency, stopping_distance
from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import from_axis_angle, quaternion, rotate, to_euler
from ipgym.core.vectors import UP, Vector, add, assign, clamp, lerp, subtract, vector
from ipgym.kinematics.chain import gravity_torque
from ipgym.kinematics.inverse import solve_leg_ik, solve_orientation

from ..common.model import (
    ankle_position,
    effective_com,
    ik_pose,
    lateral_speed_target,
    min_step_width,
    set_stance_target,
    set_swing_target,
    side_sign,
    sole_position,
    yaw_target,
)
from ..common.splines import catmull_rom
from .ground import on_slope

_FASTEST_JOINT = 3.0  # radians per time scale: 10 rad/s on the default biped


@kernel
def lift_off(model: Record, memory: Record, leg: int) -> None:
    memory.is_stepping, memory.swing, memory.phase = True, leg, 0.0
    assign(memory.lift_off, subtract(ankle_position(model, leg), ankle_position(model, 1 - leg)))
    memory.last_goal[: len(model.goal.angles)] = model.pose[leg].angles


@kernel
def foothold(model: Record, obs: Record, memory: Record, params: Record) -> Vector:
    """Where to land, from the stance ankle: where a pendulum would stop, less a lead that keeps it going."""
    stance = 1 - memory.swing
    offset = subtract(effective_com(model), ankle_position(model, stance))
    height = max(model.com[2] - sole_position(model, stance)[2], 0.2 * model.leg_length)
    omega, remaining = (
        natural_frequency(height, model.gravity),
        max(1 - memory.phase, 0.0) * memory.shape.time,
    )
    x, vx = coast(offset[0], obs.com_velocity[0], omega, params.foresight * remaining)
    y, vy = coast(offset[1], obs.com_velocity[1], omega, params.lateral_foresight * remaining)

    ahead = (
        params.step_gain * stopping_distance(vx, height, model.gravity)
        + params.step_offset
        - memory.shape.lead
    )
    aside = params.lateral_step_gain * stopping_distance(vy, height, model.gravity)
    aside += side_sign(memory.swing) * (memory.shape.half_width + params.turn_width * abs(obs.command[2]))
    aside -= params.lateral_lead * lateral_speed_target(obs, memory, params)
    return (
        x + clamp(ahead, -params.backward_reach, memory.shape.reach),
        y + clamp(aside, -params.lateral_reach, params.lateral_reach),
        0.0,
    )


@kernel
def urgency(memory: Record, params: Record, landing: Vector) -> float:
    """How many times faster than usual to step: more than 1 if the foothold is far from the usual one."""
    length = abs(landing[0] - memory.speed[0] * memory.shape.time)
    width = side_sign(memory.swing) * landing[1]
    excess = (
        params.hurry_long * max(length - params.calm_length, 0.0)
        + params.hurry_wide * max(width - params.calm_widest, 0.0)
        + params.hurry_narrow * max(params.calm_narrowest - width, 0.0)
    )
    return min(1 + excess, params.most_hurry)


@kernel
def swing(model: Record, obs: Record, memory: Record, params: Record, landing: Vector, yaw: float) -> None:
    turn_lift_off(model, obs, memory)
    pitch = catmull_rom(vector(memory.shape.foot_pitches), memory.phase)
    follow_path(model, obs, memory, params, _ankle_path(model, memory, params, landing), pitch, yaw)


@kernel
def turn_lift_off(model: Record, obs: Record, memory: Record) -> None:
    """The start is fixed on the ground, and the heading frame turns over it."""
    assign(
        memory.lift_off,
        rotate(from_axis_angle(UP, -obs.trunk_angular_velocity[2] * model.dt), vector(memory.lift_off)),
    )


@kernel
def follow_path(
    model: Record, obs: Record, memory: Record, params: Record, ankle: Vector, pitch: float, yaw: float
) -> None:
    """Put the swing foot there by inverse kinematics, and hold the leg up against gravity."""
    leg = memory.swing
    chain, pose, goal = model.chain[leg], model.pose[leg], ik_pose(model, leg)
    solve_leg_ik(chain, goal, ankle, yaw)
    solve_orientation(chain, goal, chain.knee + 1, len(goal.angles), on_slope(memory, pitch, yaw))

    fastest = _FASTEST_JOINT / model.time_scale
    for k in range(len(goal.angles)):
        rate = clamp((goal.angles[k] - memory.last_goal[k]) / model.dt, -fastest, fastest)
        weight = gravity_torque(chain, pose, k, model.gravity)
        if k <= chain.knee:
            set_stance_target(model, obs, leg, k, goal.angles[k], params.rate_following * rate, weight)
        else:  # A free foot is so light that it follows any gains.
            set_swing_target(model, leg, k, goal.angles[k], params.rate_following * rate, weight)
        memory.last_goal[k] = goal.angles[k]


@kernel
def foot_yaw(model: Record, obs: Record, memory: Record, params: Record) -> float:
    """Ahead of the turn, but not so far toward the stance foot that the toes meet."""
    side, stance = side_sign(memory.swing), to_euler(quaternion(model.pose[1 - memory.swing].rotation[-1]))[2]
    yaw = yaw_target(obs) + params.turn_lead * obs.command[2]
    return side * max(side * yaw, side * stance - params.most_toe_in)


@kernel
def _ankle_path(model: Record, memory: Record, params: Record, landing: Vector) -> Vector:
    """Where the swing ankle should be now."""
    stance = 1 - memory.swing
    travel = min(memory.phase / params.arrival, 1.0)
    staying = (1 - travel) ** 2 * (1 + params.ease * travel)
    x, y = lerp(landing[0], memory.lift_off[0], staying), lerp(landing[1], memory.lift_off[1], staying)
    y = avoid_stance_leg(params, x, y, side_sign(memory.swing))

    chain = model.chain[stance]
    ankle_height = chain.anchor[-1, 2] - chain.sole[2] + chain.sole_rounding
    stride = math.hypot(landing[0] - memory.lift_off[0], landing[1] - memory.lift_off[1])
    first, early, late = vector(memory.shape.lifts)
    lift = catmull_rom((first, early, late, 0.0), memory.phase) * (1 + params.stride_lift * stride)
    lift += memory.shape.extra_lift * catmull_rom((0.0, 1.0, params.late_height, 0.0), memory.phase)
    press = params.press * max(memory.phase - 2 / 3, 0.0) * 3 + params.late_press * max(memory.phase - 1, 0.0)
    origin = ankle_position(model, stance)
    ground = memory.ground + memory.slope[0] * x + memory.slope[1] * y
    return add((origin[0], origin[1], ground), (x, y, ankle_height + lift - press))


@kernel
def avoid_stance_leg(params: Record, x: float, y: float, side: float) -> float:
    """Keep the foot on its own side as it passes the stance leg. It may cross over in front or behind."""
    return side * max(side * y, min_step_width(params, x))
