"""What `coros` knows of the ground. It is blind, and feels the height and the slope with its feet."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import Quaternion, about, compose, from_angles, quaternion, rotate
from ipgym.core.vectors import UP, Vector, add, clamp, mix, put, scale, subtract, vector
from ipgym.kinematics.chain import carried

from .figure import ankle_of, footing, has_landed

_STEEPEST = 0.4  # A foot that is tilted further has toppled.


@kernel
def feel_slope(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """A loaded foot that does not rock lies on the ground, and so shows its slope."""
    turned = -seen.trunk_angular_velocity[2] * figure.period
    put(m.slope, rotate(about(UP, turned), (m.slope[0], m.slope[1], 0.0)))
    for leg in range(2):
        pose = figure.pose[leg]
        rocking = link_spin(figure, seen, leg, len(pose.angles) - 1)
        if footing(seen, leg) == 1 and math.hypot(rocking[0], rocking[1]) < p.steady_foot:
            x, y, z = rotate(quaternion(pose.rotation[-1]), UP)
            for axis, lean in enumerate((x, y)):
                felt = clamp(-lean / max(z, 0.5), -_STEEPEST, _STEEPEST)
                m.slope[axis] = mix(m.slope[axis], felt, min(p.slope_rate * figure.period, 1.0))


@kernel
def on_slope(m: Record, pitch: float, yaw: float) -> Quaternion:
    """The attitude of a foot that has this pitch and yaw over the ground."""
    return compose(from_angles(m.slope[1], -m.slope[0], 0.0), from_angles(0.0, pitch, yaw))


@kernel
def feel_height(figure: Record, seen: Record, m: Record) -> None:
    """The ground under the stance ankle touches that foot's heel or toe, unless the foot has left it."""
    leg = 1 - m.swing
    chain, pose = figure.chain[leg], figure.pose[leg]
    m.ground = math.inf if has_landed(seen, leg) else m.ground - seen.com_velocity[2] * figure.period
    for end in (-chain.sole_half_size[0], chain.sole_half_size[0]):
        point = carried(chain, pose, len(pose.angles) - 1, add(vector(chain.sole), (end, 0.0, 0.0)))
        x, y, _ = subtract(point, ankle_of(figure, leg))
        m.ground = min(m.ground, point[2] - chain.sole_rounding - m.slope[0] * x - m.slope[1] * y)


@kernel
def link_spin(figure: Record, seen: Record, leg: int, link: int) -> Vector:
    spin = vector(seen.trunk_angular_velocity)
    for k in range(link + 1):
        spin = add(
            spin, scale(vector(figure.pose[leg].axis[k]), seen.joint_rates[figure.chain[leg].joint[k]])
        )
    return spin
