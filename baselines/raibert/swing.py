"""A free leg of `raibert`: where its foot lands, the path that it takes, and the joints that follow it."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import from_axis_angle, rotate
from ipgym.core.vectors import UP, Vector, add, clamp, cross, lerp, scale, smoothstep, subtract, vector
from ipgym.kinematics.chain import gravity_torque
from ipgym.kinematics.point_foot import foot_centre, joint_velocities_for, solve_point_foot_ik

from ..common.model import ik_pose, set_swing_target
from ..common.splines import catmull_rom
from .model import ground_height, home_of
from .timing import speed_error, swing_time

_FASTEST_JOINT = 5.0  # radians per time scale: 22 rad/s on the stock quadruped


@kernel
def swing(model: Record, obs: Record, memory: Record, params: Record, leg: int) -> None:
    """Follow the foot's path by inverse kinematics, and hold the leg up against gravity."""
    chain, pose, goal = model.chain[leg], model.pose[leg], ik_pose(model, leg)
    start = vector(memory.footprint[leg])
    landing = _make_room(model, memory, params, leg, foothold(model, obs, memory, params, leg))
    now = _path(params, start, landing, memory.progress[leg])
    soon = _path(params, start, landing, memory.progress[leg] + model.dt / swing_time(memory, params))
    solve_point_foot_ik(chain, goal, add(now, scale(UP, chain.sole_rounding)))

    foot = foot_centre(chain, goal)
    carried = add(vector(obs.trunk_velocity), cross(vector(obs.trunk_angular_velocity), foot))
    velocity = subtract(scale(subtract(soon, now), 1 / model.dt), carried)
    rates, fastest = joint_velocities_for(goal, foot, velocity), _FASTEST_JOINT / model.time_scale
    for k in range(3):
        rate = params.rate_following * clamp(rates[k], -fastest, fastest)
        set_swing_target(model, leg, k, goal.angles[k], rate, gravity_torque(chain, pose, k, model.gravity))


@kernel
def foothold(model: Record, obs: Record, memory: Record, params: Record, leg: int) -> Vector:
    """Raibert's rule: the virtual foot lands at v Ts/2 + k (v - v_d) from the mass, and outside a turn.

    A real foot keeps its own place beside the virtual one, as the trunk will face at mid-stance.
    """
    velocity, error = (obs.com_velocity[0], obs.com_velocity[1], 0.0), speed_error(obs, memory)
    stance_time, remaining = (
        params.duty * memory.stride_time,
        max(1 - memory.progress[leg], 0.0) * swing_time(memory, params),
    )
    neutral = scale(velocity, stance_time / 2)
    banking = scale(cross(velocity, UP), params.banking * memory.command[2] * model.height / model.gravity)
    x, y, _ = add(
        add(neutral, banking), (params.step_gain * error[0], params.lateral_step_gain * error[1], 0.0)
    )
    shrink = 1 / max(math.hypot(x / params.reach, y / params.lateral_reach), 1.0)

    home = rotate(
        from_axis_angle(UP, memory.command[2] * (remaining + stance_time / 2)), home_of(model, params, leg)
    )
    mass = add(vector(model.com), scale(velocity, params.foresight * remaining))
    return add(add(mass, home), (shrink * x, shrink * y, 0.0))


@kernel
def _make_room(model: Record, memory: Record, params: Record, leg: int, point: Vector) -> Vector:
    """The nearest point of the ground that keeps this foot on its own side of its two neighbours."""
    end, side = model.corner[leg, 0], model.corner[leg, 1]
    x = end * max(end * point[0], end * memory.footprint[model.in_line[leg], 0] + params.heel_room)
    y = side * max(side * point[1], side * memory.footprint[model.beside[leg], 1] + params.side_room)
    return (x, y, ground_height(memory, (x, y)))


@kernel
def _path(params: Record, start: Vector, landing: Vector, progress: float) -> Vector:
    """Where the sole should be. It leaves the ground and meets it with no speed along it."""
    share = smoothstep(progress / params.arrival)
    lift = catmull_rom((0.0, params.early_lift, params.late_lift, -params.press), progress)
    lift -= params.descent * max(progress - 1, 0.0)
    return (
        lerp(start[0], landing[0], share),
        lerp(start[1], landing[1], share),
        lerp(start[2], landing[2], share) + lift,
    )
