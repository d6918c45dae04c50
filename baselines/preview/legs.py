"""The joints of `preview`: angles and rates by inverse kinematics, and torques by inverse dynamics.

These joints are too soft to carry the body on position alone, so the torque goes into the target as well.
"""

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Record, record
from ipgym.core.rotations import quaternion, rotation_error
from ipgym.core.vectors import ZERO, Vector, add, assign, clamp, cross, dot, norm, scale, subtract, vector
from ipgym.kinematics.chain import link_point

from ..common.model import set_swing_target
from .footsteps import NEXT
from .inverse_kinematics import LINKS, Solution, joint_angles, link_centres, solve_leg
from .motion import (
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
from .stepping import is_swinging

_FASTEST_JOINT = 4.0  # radians per time scale: 13 rad/s on the default biped
_MARGIN = 0.03  # radians from a joint's limit, which would jolt the body
_HARDEST = 8.0  # g: near a straight knee, a smooth path of the foot asks for more of the links


def new_legs(model: Record) -> Record:
    """Room to work in."""
    legs, joints = model["chain"]["joint"].shape
    return record(
        angle=np.zeros((legs, joints)),
        rate=np.zeros((legs, joints)),
        com=np.zeros((legs, joints, 3)),
        inertia=np.zeros((legs, joints, 3)),  # each link's mass times its acceleration
    )


@kernel
def drive_legs(
    model: Record, servo: Record, legs: Record, obs: Record, memory: Record, params: Record
) -> None:
    for leg in range(2):
        is_free = leg == memory.steps[NEXT].leg and is_swinging(memory, params)
        grip = 0.0 if is_free else params.least_grip + (1 - params.least_grip) * memory.load[leg]
        foot = swing(model, memory, params) if is_free else planted(model, leg)
        _solve(model, legs, leg, trunk_motion(model, servo, obs, memory, params, grip), foot)

    moment = scale(_momentum_rate(model, legs, trunk_acceleration(servo, memory)), params.swing_reaction)
    weight, ground = model.mass * model.gravity, ground_level(model, memory)
    height = max(model.com[2] - ground, servo.height / 2)
    for leg in range(2):
        # The ground's force points at the centre of mass, but for the moment that the legs' motion takes.
        # Standing, the two forces are parallel instead: feet that push apart creep.
        x, y, _ = seen_from_body(
            memory, memory.com - (memory.cop[leg] if memory.steps[NEXT].is_step else memory.zmp), 0.0
        )
        force = ((weight * x - moment[1]) / height, (weight * y + moment[0]) / height, weight)
        cop = seen_from_body(memory, memory.cop[leg] - memory.hips, ground)
        _steer_leg(model, legs, leg, cop, scale(force, memory.load[leg]))


@kernel
def _solve(model: Record, legs: Record, leg: int, trunk: Motion, foot: Motion) -> None:
    """Pose a leg at three instants, whose differences are its joints' rates and its links' accelerations."""
    chain, pose, dt = model.chain[leg], model.pose[leg], model.dt
    before, now = _solve_at(chain, trunk, foot, -dt), _solve_at(chain, trunk, foot, 0.0)
    after = _solve_at(chain, trunk, foot, dt)

    present, coming = joint_angles(chain, now), joint_angles(chain, after)
    tilt, fastest = (
        rotation_error(foot.rotation, quaternion(pose.rotation[-1])),
        _FASTEST_JOINT / model.time_scale,
    )
    for k in range(len(present)):
        # The ankle levels the foot from the real shank, so that the leg's errors do not move the ZMP.
        level = pose.angles[k] + dot(tilt, vector(pose.axis[k]))
        angle = level if k > chain.knee else present[k]
        low, high = chain.limits[k, 0] + _MARGIN, chain.limits[k, 1] - _MARGIN
        start, end = clamp(angle, low, high), clamp(angle + coming[k] - present[k], low, high)
        legs.angle[leg, k], legs.rate[leg, k] = start, clamp((end - start) / dt, -fastest, fastest)

    first, middle, last = link_centres(chain, before), link_centres(chain, now), link_centres(chain, after)
    for link, k in enumerate(LINKS):
        curve = subtract(add(first[link], last[link]), scale(middle[link], 2.0))
        acceleration = add(scale(curve, 1 / dt**2), trunk.acceleration)
        excess = max(norm(acceleration) / (_HARDEST * model.gravity), 1.0)
        assign(legs.inertia[leg, k], scale(acceleration, chain.mass[k] / excess))
        assign(legs.com[leg, k], link_point(chain, pose, k, vector(chain.com[k])))


@kernel
def _solve_at(chain: Record, trunk: Motion, foot: Motion, time: float) -> Solution:
    ankle = subtract(position_at(foot, time), position_at(trunk, time))
    return solve_leg(chain, rotation_at(trunk, time), ankle, rotation_at(foot, time))


@kernel
def _momentum_rate(model: Record, legs: Record, acceleration: Vector) -> Vector:
    """The rate of the angular momentum about the centre of mass, if the trunk has this `acceleration`."""
    total = ZERO
    for leg in range(2):
        for k in range(legs.angle.shape[1]):
            arm = subtract(vector(legs.com[leg, k]), vector(model.com))
            carried_along = scale(acceleration, model.chain[leg].mass[k])
            total = add(total, cross(arm, subtract(vector(legs.inertia[leg, k]), carried_along)))
    return total


@kernel
def _steer_leg(model: Record, legs: Record, leg: int, cop: Vector, ground_force: Vector) -> None:
    """Sum the wrench that each joint must pass on, from the foot up."""
    chain, pose = model.chain[leg], model.pose[leg]
    force = scale(ground_force, -1.0)
    moment = cross(cop, force)
    for k in range(len(pose.angles) - 1, -1, -1):
        link = add(vector(legs.inertia[leg, k]), (0.0, 0.0, chain.mass[k] * model.gravity))
        force, moment = add(force, link), add(moment, cross(vector(legs.com[leg, k]), link))
        torque = dot(vector(pose.axis[k]), subtract(moment, cross(vector(pose.anchor[k]), force)))
        set_swing_target(model, leg, k, legs.angle[leg, k], legs.rate[leg, k], torque)
