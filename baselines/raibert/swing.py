"""A swing leg of `raibert`: foot placement, the foot's trajectory, and the IK that follows it."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import from_axis_angle, rotate
from ipgym.core.vectors import UP, Vector, add, clamp, cross, lerp, scale, smoothstep, subtract, vector
from ipgym.kinematics.chain import gravity_torque
from ipgym.kinematics.point_foot import foot_centre, joint_velocities_for, solve_point_foot_ik

from ..common.joints import set_loaded_pd_target
from ..common.model import reset_ik_solution
from ..common.splines import catmull_rom
from .model import ground_height, nominal_foot
from .timing import speed_error, swing_time

_MAX_JOINT_RATE = 5.0  # rad per `time_scale`: 22 rad/s on the built-in quadruped


@kernel
def foot_placement(model: Record, obs: Record, memory: Record, params: Record, leg: int) -> Vector:
    """Where a swing foot should land, by the Raibert heuristic.

    The virtual foot lands at v Ts/2 + k (v - v_d) from the CoM, and to the outside of a turn. Ts is the
    stance time. The real foot keeps its nominal offset from it, turned as the trunk will be at mid-stance.
    """
    velocity, error = (obs.com_velocity[0], obs.com_velocity[1], 0.0), speed_error(obs, memory)
    stance_time, yaw_rate = params.duty * memory.stride_time, memory.command[2]
    time_left = max(1 - memory.swing_phase[leg], 0.0) * swing_time(memory, params)

    neutral_point = scale(velocity, stance_time / 2)
    banking = scale(cross(velocity, UP), params.banking * yaw_rate * model.height / model.gravity)
    feedback = (params.step_gain * error[0], params.lateral_step_gain * error[1], 0.0)
    x, y, _ = add(add(neutral_point, banking), feedback)
    shrink = 1 / max(math.hypot(x / params.reach, y / params.lateral_reach), 1.0)

    turn = from_axis_angle(UP, yaw_rate * (time_left + stance_time / 2))
    com = add(vector(model.com), scale(velocity, params.foresight * time_left))  # at touchdown
    foothold = add(add(com, rotate(turn, nominal_foot(model, params, leg))), (shrink * x, shrink * y, 0.0))
    return _avoid_other_feet(model, memory, params, leg, foothold)


@kernel
def _avoid_other_feet(model: Record, memory: Record, params: Record, leg: int, point: Vector) -> Vector:
    """The point of the ground nearest to `point` that keeps a foot on its own side of its two neighbours."""
    end, side = model.corner[leg, 0], model.corner[leg, 1]
    x = end * max(end * point[0], end * memory.footprint[model.same_side_leg[leg], 0] + params.heel_room)
    y = side * max(side * point[1], side * memory.footprint[model.opposite_leg[leg], 1] + params.side_room)
    return (x, y, ground_height(memory, (x, y)))


@kernel
def swing_to(model: Record, obs: Record, memory: Record, params: Record, leg: int, foothold: Vector) -> None:
    """Set a leg's PD targets to follow the trajectory to `foothold`, by IK with gravity compensation."""
    chain, pose, goal = model.chain[leg], model.pose[leg], reset_ik_solution(model, leg)
    start, phase = vector(memory.footprint[leg]), memory.swing_phase[leg]
    now = _trajectory(params, start, foothold, phase)
    soon = _trajectory(params, start, foothold, phase + model.dt / swing_time(memory, params))
    solve_point_foot_ik(chain, goal, add(now, scale(UP, chain.sole_radius)))

    foot = foot_centre(chain, goal)
    from_trunk = add(vector(obs.trunk_velocity), cross(vector(obs.trunk_angular_velocity), foot))
    relative_velocity = subtract(scale(subtract(soon, now), 1 / model.dt), from_trunk)
    rates, max_rate = joint_velocities_for(goal, foot, relative_velocity), _MAX_JOINT_RATE / model.time_scale
    for k in range(3):
        rate = params.rate_following * clamp(rates[k], -max_rate, max_rate)
        torque = gravity_torque(chain, pose, k, model.gravity)
        set_loaded_pd_target(model, obs, leg, k, goal.angles[k], rate, torque)


@kernel
def _trajectory(params: Record, start: Vector, end: Vector, phase: float) -> Vector:
    """The sole's position at this phase of a swing. It lifts off and lands with no horizontal speed."""
    share = smoothstep(phase / params.arrival)
    lift = catmull_rom((0.0, params.early_lift, params.late_lift, -params.press), phase)
    lift -= params.descent * max(phase - 1, 0.0)
    return lerp(start[0], end[0], share), lerp(start[1], end[1], share), lerp(start[2], end[2], share) + lift
