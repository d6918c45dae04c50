"""What `raibert` knows of a quadruped, and what its feet tell it of the ground.

Everything is in the heading frame (forward, left, up), with the origin at the trunk's.
"""

import mujoco
import numpy as np

from ipgym.bodies.builtin import size_ratios
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record, record
from ipgym.core.rotations import from_axis_angle, rotate
from ipgym.core.vectors import UP, ZERO, Vector, add, assign, clamp, scale, subtract, vector

from ..common.model import controller_model, has_landed, sole_position
from .parameters import Pattern

LEGS = 4
EVENLY = (1 / LEGS,) * LEGS

_STEEPEST = 0.7  # the tangent of a slope
_NARROWEST = 0.03  # leg lengths: feet that are less spread than this say little about that direction


def new_quadruped(robot: Robot, dt: float, pattern: Pattern) -> Record:
    """The record of `controller_model`, with each leg's place in the body and in the gait."""
    model, (length, time) = controller_model(robot, dt, pattern.speed_range), size_ratios(robot)
    hips = model["chain"]["anchor"][:, 0, :2]
    corner = np.where(hips > hips.mean(axis=0), 1.0, -1.0)
    legs = {(x, y): leg for leg, (x, y) in enumerate(corner)}
    if len(legs) < LEGS:
        raise InputError("raibert needs a hip at each corner of the trunk: front and hind, left and right")

    feet, inertia = _nominal_stance(robot)
    return record(
        **{name: model[name] for name in model.dtype.names},
        corner=corner,  # 1 for front and for left, else -1
        beside=[legs[x, -y] for x, y in corner],
        in_line=[legs[-x, y] for x, y in corner],
        lift_phase=(pattern.lag * (corner[:, 0] > 0) + 0.5 * (corner[:, 1] < 0)) % 1,
        home=feet - feet.mean(axis=0),
        inertia=inertia,
        height=robot.trunk_height,
        shares=np.zeros(LEGS),  # of the load
        fastest_sideways=pattern.fastest_sideways * length / time,
        fastest_turn=pattern.fastest_turn / time,
    )


def _nominal_stance(robot: Robot) -> tuple[Array, Array]:
    """Where the feet are in the nominal pose, and the whole body's moments of inertia."""
    data = robot.posed(robot.nominal_pose)
    mujoco.mj_fwdPosition(robot.model, data)
    return np.array([sole.place(data) for sole in robot.soles]), data.body(robot.trunk).crb[:3].copy()


@kernel
def home_of(model: Record, params: Record, leg: int) -> Vector:
    """A foot's place in a square stance, from the middle of the four."""
    return (model.home[leg, 0], model.home[leg, 1] + model.corner[leg, 1] * params.splay, 0.0)


@kernel
def feel_ground(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Keep each footprint still on the ground as the trunk moves on, and fit a slope to the four."""
    turn = from_axis_angle(UP, -obs.trunk_angular_velocity[2] * model.dt)
    travel = scale(vector(obs.trunk_velocity), model.dt)
    is_firm = True  # A stance foot in the air says nothing of the slope.
    for leg in range(LEGS):
        if memory.is_swinging[leg]:
            assign(memory.footprint[leg], subtract(rotate(turn, vector(memory.footprint[leg])), travel))
        else:
            assign(memory.footprint[leg], sole_position(model, leg))
            is_firm = is_firm and has_landed(obs, leg)

    middle, rise = middle_of(memory, EVENLY), ZERO
    for leg in range(LEGS):
        arm = subtract(vector(memory.footprint[leg]), middle)
        rise = add(rise, scale(arm, arm[2] / LEGS))
    felt = over_spread(model, memory, EVENLY, rise)
    known = rotate(turn, (memory.slope[0], memory.slope[1], 0.0))
    share = min(model.dt / params.slope_time, 1.0) * is_firm
    for axis in range(2):
        memory.slope[axis] = clamp(known[axis] + share * (felt[axis] - known[axis]), -_STEEPEST, _STEEPEST)


@kernel
def ground_height(memory: Record, point: Vector) -> float:
    """The height under a point of the plane through the footprints."""
    middle = middle_of(memory, EVENLY)
    return middle[2] + memory.slope[0] * (point[0] - middle[0]) + memory.slope[1] * (point[1] - middle[1])


@kernel
def middle_of(memory: Record, shares: Vector) -> Vector:
    """The mean of the footprints, with these shares of a whole."""
    total = ZERO
    for leg in range(LEGS):
        total = add(total, scale(vector(memory.footprint[leg]), shares[leg]))
    return total


@kernel
def over_spread(model: Record, memory: Record, shares: Vector, v: Vector) -> Vector:
    """A level vector times the inverse of the footprints' covariance: the heart of a least-squares fit."""
    middle = middle_of(memory, shares)
    xx = yy = floor = (_NARROWEST * model.leg_length) ** 2
    xy = 0.0
    for leg in range(LEGS):
        x, y, _ = subtract(vector(memory.footprint[leg]), middle)
        xx, xy, yy = xx + shares[leg] * x * x, xy + shares[leg] * x * y, yy + shares[leg] * y * y
    determinant = max(xx * yy - xy * xy, floor**2)
    return ((yy * v[0] - xy * v[1]) / determinant, (xx * v[1] - xy * v[0]) / determinant, 0.0)
