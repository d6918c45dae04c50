"""The controller's model of a quadruped, and its estimate of the ground plane from the footprints.

Everything is in the heading frame (forward, left, up), with the origin at the trunk's.
"""

import mujoco
import numpy as np

from ipgym.bodies.builtin import scale_factors
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError
from ipgym.core.kernel import kernel
from ipgym.core.records import Record, record
from ipgym.core.rotations import from_axis_angle, rotate
from ipgym.core.vectors import UP, ZERO, Vector, add, assign, clamp, lerp, scale, subtract, vector

from ..common.model import controller_model, has_landed, sole_position
from .parameters import GaitPattern

LEGS = 4
EQUAL_WEIGHTS = (1 / LEGS,) * LEGS

_MAX_SLOPE = 0.7  # rise over run
_MIN_SPREAD = 0.03  # leg lengths: feet that are less spread along a direction say little about it


def quadruped_model(robot: Robot, dt: float, pattern: GaitPattern) -> Record:
    """The record of `controller_model`, plus each leg's place on the trunk and in the gait."""
    model, (length, time) = controller_model(robot, dt, pattern.speed_range), scale_factors(robot)
    hips = model["chain"]["anchor"][:, 0, :2]
    corner = np.where(hips > hips.mean(axis=0), 1.0, -1.0)
    legs = {(x, y): leg for leg, (x, y) in enumerate(corner)}
    if len(legs) < LEGS:
        raise InputError("raibert needs a hip at each corner of the trunk: front and hind, left and right")

    # The actuators' damping steadies the trunk between actions, so make up what they lack. Their stiffness
    # and any surplus of damping are left as they are.
    model["builtin_kp"] = model["kp"]
    model["builtin_damping"] = np.maximum(model["builtin_damping"], model["damping"])

    data = robot.posed(robot.nominal_pose)
    mujoco.mj_fwdPosition(robot.model, data)
    feet = np.array([sole.place(data) for sole in robot.soles])
    return record(
        **{name: model[name] for name in model.dtype.names},
        corner=corner,  # for each leg: 1 for front or -1 for hind, and 1 for left or -1 for right
        opposite_leg=[legs[x, -y] for x, y in corner],
        same_side_leg=[legs[-x, y] for x, y in corner],
        lift_phase=(pattern.front_lag * (corner[:, 0] > 0) + 0.5 * (corner[:, 1] < 0)) % 1,
        nominal_feet=feet - feet.mean(axis=0),
        inertia=data.body(robot.trunk).crb[:3],  # the whole robot's moments, in the nominal pose
        # If the nominal pose leaves some feet in the air, take the mean leg's, so that none is stretched.
        height=robot.trunk_height - (feet[:, 2] - feet[:, 2].min()).mean(),
        load_shares=np.zeros(LEGS),  # scratch space
        max_lateral_speed=pattern.max_lateral_speed * length / time,
        max_yaw_rate=pattern.max_yaw_rate / time,
    )


@kernel
def nominal_foot(model: Record, params: Record, leg: int) -> Vector:
    """A foot's position in a square stance, from the centre of the four."""
    return (model.nominal_feet[leg, 0], model.nominal_feet[leg, 1] + model.corner[leg, 1] * params.splay, 0.0)


@kernel
def estimate_ground(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Update the footprints, and low-pass filter the slope of the least-squares plane through them.

    A swing leg's footprint is where it lifted off. It stays fixed to the ground as the trunk moves on.
    """
    turn = from_axis_angle(UP, -obs.trunk_angular_velocity[2] * model.dt)
    travel = scale(vector(obs.trunk_velocity), model.dt)
    is_reliable = True  # A stance foot in the air says nothing of the slope.
    for leg in range(LEGS):
        if memory.is_swinging[leg]:
            assign(memory.footprint[leg], subtract(rotate(turn, vector(memory.footprint[leg])), travel))
        else:
            assign(memory.footprint[leg], sole_position(model, leg))
            is_reliable = is_reliable and has_landed(obs, leg)

    centre, height_covariance = mean_footprint(memory, EQUAL_WEIGHTS), ZERO
    for leg in range(LEGS):
        offset = subtract(vector(memory.footprint[leg]), centre)
        height_covariance = add(height_covariance, scale(offset, offset[2] / LEGS))
    fit = solve_covariance(model, memory, EQUAL_WEIGHTS, height_covariance)
    previous = rotate(turn, (memory.slope[0], memory.slope[1], 0.0))
    gain = min(model.dt / params.slope_time, 1.0) * is_reliable
    for axis in range(2):
        memory.slope[axis] = clamp(lerp(previous[axis], fit[axis], gain), -_MAX_SLOPE, _MAX_SLOPE)


@kernel
def ground_height(memory: Record, point: Vector) -> float:
    """The height of the estimated ground plane under a point."""
    centre = mean_footprint(memory, EQUAL_WEIGHTS)
    return centre[2] + memory.slope[0] * (point[0] - centre[0]) + memory.slope[1] * (point[1] - centre[1])


@kernel
def mean_footprint(memory: Record, weights: Vector) -> Vector:
    """The weighted mean of the footprints. The weights sum to 1."""
    total = ZERO
    for leg in range(LEGS):
        total = add(total, scale(vector(memory.footprint[leg]), weights[leg]))
    return total


@kernel
def solve_covariance(model: Record, memory: Record, weights: Vector, v: Vector) -> Vector:
    """Solve C x = v in the horizontal plane, where C is the footprints' weighted, regularised covariance.

    These are the normal equations of a least-squares fit over the feet.
    """
    centre = mean_footprint(memory, weights)
    xx = yy = floor = (_MIN_SPREAD * model.leg_length) ** 2
    xy = 0.0
    for leg in range(LEGS):
        x, y, _ = subtract(vector(memory.footprint[leg]), centre)
        xx, xy, yy = xx + weights[leg] * x * x, xy + weights[leg] * x * y, yy + weights[leg] * y * y
    determinant = max(xx * yy - xy * xy, floor**2)
    return ((yy * v[0] - xy * v[1]) / determinant, (xx * v[1] - xy * v[0]) / determinant, 0.0)
