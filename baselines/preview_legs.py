"""The joints of `preview`: angles and rates by inverse kinematics, and torques by inverse dynamics.

These joints are too soft to carry the body on position alone, so the torque goes into the target as well.
"""

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Record, record
from ipgym.core.rotations import difference, quaternion
from ipgym.core.vectors import ZERO, Vector, add, clamp, cross, dot, norm, put, scale, subtract, vector
from ipgym.kinematics.chain import carried

from .figure import steer
from .preview_footsteps import NEXT
from .preview_ik import LINKS, Solution, joint_angles, link_centres, solve_leg
from .preview_motion import (
    Motion,
    ground_level,
    planted,
    position_at,
    rotation_at,
    seen_from_body,
    swing,
    trunk_acceleration,
    trunk_motion,
)
from .preview_stepping import is_swinging

_FASTEST_JOINT = 4.0  # radians per time scale: 13 rad/s on the default biped
_MARGIN = 0.03  # radians from a joint's limit, which would jolt the body
_HARDEST = 8.0  # g: near a straight knee, a smooth path of the foot asks for more of the links


def new_legs(figure: Record) -> Record:
    """Room to work in."""
    legs, joints = figure["chain"]["joint"].shape
    return record(
        angle=np.zeros((legs, joints)),
        rate=np.zeros((legs, joints)),
        com=np.zeros((legs, joints, 3)),
        inertia=np.zeros((legs, joints, 3)),  # each link's mass times its acceleration
    )


@kernel
def drive_legs(figure: Record, servo: Record, legs: Record, seen: Record, m: Record, p: Record) -> None:
    for leg in range(2):
        is_free = leg == m.steps[NEXT].leg and is_swinging(m, p)
        grip = 0.0 if is_free else p.least_grip + (1 - p.least_grip) * m.load[leg]
        foot = swing(figure, m, p) if is_free else planted(figure, leg)
        _solve(figure, legs, leg, trunk_motion(figure, servo, seen, m, p, grip), foot)

    moment = scale(_momentum_rate(figure, legs, trunk_acceleration(servo, m)), p.swing_reaction)
    weight, ground = figure.mass * figure.gravity, ground_level(figure, m)
    height = max(figure.com[2] - ground, servo.height / 2)
    for leg in range(2):
        # The ground's force points at the centre of mass, but for the moment that the legs' motion takes.
        # Standing, the two forces are parallel instead: feet that push apart creep.
        x, y, _ = seen_from_body(m, m.com - (m.cop[leg] if m.steps[NEXT].is_step else m.zmp), 0.0)
        force = ((weight * x - moment[1]) / height, (weight * y + moment[0]) / height, weight)
        cop = seen_from_body(m, m.cop[leg] - m.hips, ground)
        _steer_leg(figure, legs, leg, cop, scale(force, m.load[leg]))


@kernel
def _solve(figure: Record, legs: Record, leg: int, trunk: Motion, foot: Motion) -> None:
    """Pose a leg at three instants, whose differences are its joints' rates and its links' accelerations."""
    chain, pose, period = figure.chain[leg], figure.pose[leg], figure.period
    before, now = _solve_at(chain, trunk, foot, -period), _solve_at(chain, trunk, foot, 0.0)
    after = _solve_at(chain, trunk, foot, period)

    present, coming = joint_angles(chain, now), joint_angles(chain, after)
    tilt, fastest = (
        difference(foot.rotation, quaternion(pose.rotation[-1])),
        _FASTEST_JOINT / figure.time_scale,
    )
    for k in range(len(present)):
        # The ankle levels the foot from the real shank, so that the leg's errors do not move the ZMP.
        level = pose.angles[k] + dot(tilt, vector(pose.axis[k]))
        angle = level if k > chain.knee else present[k]
        low, high = chain.limits[k, 0] + _MARGIN, chain.limits[k, 1] - _MARGIN
        start, end = clamp(angle, low, high), clamp(angle + coming[k] - present[k], low, high)
        legs.angle[leg, k], legs.rate[leg, k] = start, clamp((end - start) / period, -fastest, fastest)

    first, middle, last = link_centres(chain, before), link_centres(chain, now), link_centres(chain, after)
    for link, k in enumerate(LINKS):
        curve = subtract(add(first[link], last[link]), scale(middle[link], 2.0))
        acceleration = add(scale(curve, 1 / period**2), trunk.acceleration)
        excess = max(norm(acceleration) / (_HARDEST * figure.gravity), 1.0)
        put(legs.inertia[leg, k], scale(acceleration, chain.mass[k] / excess))
        put(legs.com[leg, k], carried(chain, pose, k, vector(chain.com[k])))


@kernel
def _solve_at(chain: Record, trunk: Motion, foot: Motion, time: float) -> Solution:
    ankle = subtract(position_at(foot, time), position_at(trunk, time))
    return solve_leg(chain, rotation_at(trunk, time), ankle, rotation_at(foot, time))


@kernel
def _momentum_rate(figure: Record, legs: Record, acceleration: Vector) -> Vector:
    """The rate of the angular momentum about the centre of mass, if the trunk has this `acceleration`."""
    total = ZERO
    for leg in range(2):
        for k in range(legs.angle.shape[1]):
            arm = subtract(vector(legs.com[leg, k]), vector(figure.com))
            carried_along = scale(acceleration, figure.chain[leg].mass[k])
            total = add(total, cross(arm, subtract(vector(legs.inertia[leg, k]), carried_along)))
    return total


@kernel
def _steer_leg(figure: Record, legs: Record, leg: int, cop: Vector, ground_force: Vector) -> None:
    """Sum the wrench that each joint must pass on, from the foot up."""
    chain, pose = figure.chain[leg], figure.pose[leg]
    force = scale(ground_force, -1.0)
    moment = cross(cop, force)
    for k in range(len(pose.angles) - 1, -1, -1):
        link = add(vector(legs.inertia[leg, k]), (0.0, 0.0, chain.mass[k] * figure.gravity))
        force, moment = add(force, link), add(moment, cross(vector(legs.com[leg, k]), link))
        torque = dot(vector(pose.axis[k]), subtract(moment, cross(vector(pose.anchor[k]), force)))
        steer(figure, leg, k, legs.angle[leg, k], legs.rate[leg, k], torque)
