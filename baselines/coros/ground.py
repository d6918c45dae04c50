"""What `coros` knows of the ground. It is blind, and feels the height and the slope with its feet."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import Quaternion, compose, from_axis_angle, from_euler, quaternion, rotate
from ipgym.core.vectors import UP, Vector, add, assign, clamp, lerp, scale, subtract, vector
from ipgym.kinematics.chain import link_point

from ..common.model import ankle_position, contact_confidence, has_landed

_STEEPEST = 0.4  # A foot that is tilted further has toppled.


@kernel
def feel_slope(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """A loaded foot that does not rock lies on the ground, and so shows its slope."""
    turned = -obs.trunk_angular_velocity[2] * model.dt
    assign(memory.slope, rotate(from_axis_angle(UP, turned), (memory.slope[0], memory.slope[1], 0.0)))
    for leg in range(2):
        pose = model.pose[leg]
        rocking = link_spin(model, obs, leg, len(pose.angles) - 1)
        if contact_confidence(obs, leg) == 1 and math.hypot(rocking[0], rocking[1]) < params.steady_foot:
            x, y, z = rotate(quaternion(pose.rotation[-1]), UP)
            for axis, lean in enumerate((x, y)):
                felt = clamp(-lean / max(z, 0.5), -_STEEPEST, _STEEPEST)
                memory.slope[axis] = lerp(memory.slope[axis], felt, min(params.slope_rate * model.dt, 1.0))


@kernel
def on_slope(memory: Record, pitch: float, yaw: float) -> Quaternion:
    """The attitude of a foot that has this pitch and yaw over the ground."""
    return compose(from_euler(memory.slope[1], -memory.slope[0], 0.0), from_euler(0.0, pitch, yaw))


@kernel
def feel_height(model: Record, obs: Record, memory: Record) -> None:
    """The ground under the stance ankle touches that foot's heel or toe, unless the foot has left it."""
    leg = 1 - memory.swing
    chain, pose = model.chain[leg], model.pose[leg]
    memory.ground = math.inf if has_landed(obs, leg) else memory.ground - obs.com_velocity[2] * model.dt
    for end in (-chain.sole_half_size[0], chain.sole_half_size[0]):
        point = link_point(chain, pose, len(pose.angles) - 1, add(vector(chain.sole), (end, 0.0, 0.0)))
        x, y, _ = subtract(point, ankle_position(model, leg))
        memory.ground = min(
            memory.ground, point[2] - chain.sole_rounding - memory.slope[0] * x - memory.slope[1] * y
        )


@kernel
def link_spin(model: Record, obs: Record, leg: int, link: int) -> Vector:
    spin = vector(obs.trunk_angular_velocity)
    for k in range(link + 1):
        spin = add(spin, scale(vector(model.pose[leg].axis[k]), obs.joint_rates[model.chain[leg].joint[k]]))
    return spin
