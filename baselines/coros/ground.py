"""Ground estimation. `coros` is blind, so it finds the ground's height and slope from its feet's poses."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.core.rotations import Quaternion, compose, from_axis_angle, from_euler, quaternion, rotate
from ipgym.core.vectors import UP, Vector, add, assign, clamp, lerp, scale, subtract, vector
from ipgym.kinematics.chain import link_point

from ..common.model import ankle_position, contact_confidence, has_landed

_MAX_SLOPE = 0.4  # A foot that is tilted further has toppled.


@kernel
def estimate_slope(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Low-pass filter `memory.slope` toward the tilt of each loaded foot that is not rocking.

    `steady_foot` is the largest rocking rate, in rad/s, at which a foot's tilt counts. With only one ankle
    joint the foot rolls with its leg, so it measures the forward slope alone.
    """
    keep_fixed_in_world(model, obs, memory.slope)
    blend = min(params.slope_rate * model.dt, 1.0)
    for leg in range(2):
        pose = model.pose[leg]
        roll_rate, pitch_rate, _ = link_angular_velocity(model, obs, leg, len(pose.angles) - 1)
        if contact_confidence(obs, leg) == 1 and math.hypot(roll_rate, pitch_rate) < params.steady_foot:
            normal = rotate(quaternion(pose.rotation[-1]), UP)
            for axis in range(len(pose.angles) - 1 - model.chain[leg].knee):
                measured = clamp(-normal[axis] / max(normal[2], 0.5), -_MAX_SLOPE, _MAX_SLOPE)
                memory.slope[axis] = lerp(memory.slope[axis], measured, blend)


@kernel
def estimate_ground_height(model: Record, obs: Record, memory: Record) -> None:
    """Set `memory.ground_height` from the stance foot's heel or toe, whichever is lower over the slope.

    While that foot is in the air, the last estimate is carried on by the CoM's vertical velocity.
    """
    leg = 1 - memory.swing
    chain, pose = model.chain[leg], model.pose[leg]
    height = math.inf if has_landed(obs, leg) else memory.ground_height - obs.com_velocity[2] * model.dt
    for end in (-chain.sole_half_size[0], chain.sole_half_size[0]):
        point = link_point(chain, pose, len(pose.angles) - 1, add(vector(chain.sole), (end, 0.0, 0.0)))
        x, y, _ = subtract(point, ankle_position(model, leg))
        # `sole_radius` is the sole's radius, so this is the height of its underside.
        height = min(height, point[2] - chain.sole_radius - memory.slope[0] * x - memory.slope[1] * y)
    memory.ground_height = height


@kernel
def attitude_on_slope(memory: Record, pitch: float, yaw: float) -> Quaternion:
    """The attitude of a foot that has this pitch and yaw relative to the estimated ground."""
    return compose(from_euler(memory.slope[1], -memory.slope[0], 0.0), from_euler(0.0, pitch, yaw))


@kernel
def keep_fixed_in_world(model: Record, obs: Record, stored: Array) -> None:
    """Undo the heading frame's yaw over one control period, in place, in a stored vector of 2 or 3 values."""
    turn_back = from_axis_angle(UP, -obs.trunk_angular_velocity[2] * model.dt)
    assign(stored, rotate(turn_back, (stored[0], stored[1], stored[2] if len(stored) > 2 else 0.0)))


@kernel
def link_angular_velocity(model: Record, obs: Record, leg: int, link: int) -> Vector:
    """The angular velocity of a leg's link, in rad/s. Link k is the one that joint k moves."""
    total = vector(obs.trunk_angular_velocity)
    for k in range(link + 1):
        total = add(total, scale(vector(model.pose[leg].axis[k]), obs.joint_rates[model.chain[leg].joint[k]]))
    return total
