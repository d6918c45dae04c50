"""A free leg of `raibert`: where its foot lands, the path that it takes, and the joints that follow it."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import about, rotate
from ipgym.core.vectors import UP, Vector, add, clamp, cross, mix, scale, smoothstep, subtract, vector
from ipgym.kinematics.chain import gravity_torque
from ipgym.kinematics.point_foot import foot_centre, rates_for, reach_point

from .figure import start_goal, steer
from .raibert_figure import ground_height, home_of
from .raibert_gait import speed_error, swing_time
from .splines import catmull_rom

_FASTEST_JOINT = 5.0  # radians per time scale: 22 rad/s on the stock quadruped


@kernel
def swing(figure: Record, seen: Record, m: Record, p: Record, leg: int) -> None:
    """Follow the foot's path by inverse kinematics, and hold the leg up against gravity."""
    chain, pose, goal = figure.chain[leg], figure.pose[leg], start_goal(figure, leg)
    start = vector(m.footprint[leg])
    landing = _make_room(figure, m, p, leg, foothold(figure, seen, m, p, leg))
    now = _path(p, start, landing, m.progress[leg])
    soon = _path(p, start, landing, m.progress[leg] + figure.period / swing_time(m, p))
    reach_point(chain, goal, add(now, scale(UP, chain.sole_rounding)))

    foot = foot_centre(chain, goal)
    carried = add(vector(seen.trunk_velocity), cross(vector(seen.trunk_angular_velocity), foot))
    velocity = subtract(scale(subtract(soon, now), 1 / figure.period), carried)
    rates, fastest = rates_for(goal, foot, velocity), _FASTEST_JOINT / figure.time_scale
    for k in range(3):
        rate = p.rate_following * clamp(rates[k], -fastest, fastest)
        steer(figure, leg, k, goal.angles[k], rate, gravity_torque(chain, pose, k, figure.gravity))


@kernel
def foothold(figure: Record, seen: Record, m: Record, p: Record, leg: int) -> Vector:
    """Raibert's rule: the virtual foot lands at v Ts/2 + k (v - v_d) from the mass, and outside a turn.

    A real foot keeps its own place beside the virtual one, as the trunk will face at mid-stance.
    """
    velocity, error = (seen.com_velocity[0], seen.com_velocity[1], 0.0), speed_error(seen, m)
    stance_time, remaining = p.duty * m.stride_time, max(1 - m.progress[leg], 0.0) * swing_time(m, p)
    neutral = scale(velocity, stance_time / 2)
    banking = scale(cross(velocity, UP), p.banking * m.command[2] * figure.height / figure.gravity)
    x, y, _ = add(add(neutral, banking), (p.step_gain * error[0], p.lateral_step_gain * error[1], 0.0))
    shrink = 1 / max(math.hypot(x / p.reach, y / p.lateral_reach), 1.0)

    home = rotate(about(UP, m.command[2] * (remaining + stance_time / 2)), home_of(figure, p, leg))
    mass = add(vector(figure.com), scale(velocity, p.foresight * remaining))
    return add(add(mass, home), (shrink * x, shrink * y, 0.0))


@kernel
def _make_room(figure: Record, m: Record, p: Record, leg: int, point: Vector) -> Vector:
    """The nearest point of the ground that keeps this foot on its own side of its two neighbours."""
    end, side = figure.corner[leg, 0], figure.corner[leg, 1]
    x = end * max(end * point[0], end * m.footprint[figure.in_line[leg], 0] + p.heel_room)
    y = side * max(side * point[1], side * m.footprint[figure.beside[leg], 1] + p.side_room)
    return (x, y, ground_height(m, (x, y)))


@kernel
def _path(p: Record, start: Vector, landing: Vector, progress: float) -> Vector:
    """Where the sole should be. It leaves the ground and meets it with no speed along it."""
    share = smoothstep(progress / p.arrival)
    lift = catmull_rom((0.0, p.early_lift, p.late_lift, -p.press), progress)
    lift -= p.descent * max(progress - 1, 0.0)
    return (
        mix(start[0], landing[0], share),
        mix(start[1], landing[1], share),
        mix(start[2], landing[2], share) + lift,
    )
