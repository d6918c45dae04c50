"""The joint targets of `preview`: angles and rates by IK, and feedforward torques by inverse dynamics.

The PD gains are too soft to carry the robot on position alone, so the torque goes into the target as well.
"""

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Record, record
from ipgym.core.rotations import quaternion, rotation_error
from ipgym.core.vectors import ZERO, Vector, add, assign, clamp, cross, dot, norm, scale, subtract, vector
from ipgym.kinematics.chain import link_point

from ..common.joints import set_pd_target
from .footsteps import NEXT, is_single_support
from .inverse_kinematics import LINKS, Motion, joint_angles, link_centres, solve_leg_at
from .trajectories import advance_swing_foot, from_plan_frame, ground_height, stance_foot_motion, trunk_motion

_MAX_JOINT_RATE = 4.0  # rad per `time_scale`: 13 rad/s on the built-in biped
_LIMIT_MARGIN = 0.03  # rad to keep from a joint's limit, since hitting that would jolt the robot
_MAX_ACCELERATION = 8.0  # g, of a link: near a straight knee, even a smooth foot trajectory asks for more


def leg_workspace(model: Record) -> Record:
    """Scratch space for the legs' desired motion, by leg and joint.

    Link k is the one that joint k moves, and `link_force` is its mass times its acceleration.
    """
    shape = model["chain"]["joint"].shape
    scalars, vectors = np.zeros(shape), np.zeros((*shape, 3))
    return record(angle=scalars, rate=scalars, link_com=vectors, link_force=vectors)


@kernel
def solve_inverse_kinematics(
    model: Record, legs: Record, obs: Record, memory: Record, params: Record, acceleration: Vector
) -> None:
    """Fill `legs` with each leg's motion between the trunk, which has this `acceleration`, and its foot.

    The more load a leg carries, the more it corrects the trunk's errors. A swing leg corrects none.
    """
    for leg in range(2):
        if leg == memory.steps[NEXT].leg and is_single_support(memory, params):
            foot, gain = advance_swing_foot(model, memory, params), 0.0
        else:
            foot = stance_foot_motion(model, leg)
            gain = params.least_grip + (1 - params.least_grip) * memory.load[leg]
        trunk = trunk_motion(model, obs, memory, params, acceleration, gain)
        _solve_leg_motion(model, legs, leg, trunk, foot)


@kernel
def solve_inverse_dynamics(models: Record, memory: Record, params: Record, acceleration: Vector) -> None:
    """Set the PD targets for the motion in `models.legs`, with ground forces that give the desired ZMP."""
    model, legs = models.robot, models.legs
    moment = scale(_angular_momentum_rate(model, legs, acceleration), params.swing_reaction)
    weight, ground = model.mass * model.gravity, ground_height(model, memory)
    height = max(model.com[2] - ground, models.cart.height / 2)
    for leg in range(2):
        # The ground's force points at the CoM, except for the moment that the legs' motion takes.
        # While standing, the two forces are parallel instead: feet that push apart creep.
        origin = memory.cop[leg] if memory.steps[NEXT].is_step else memory.desired_zmp
        x, y, _ = from_plan_frame(memory, memory.com - origin, 0.0)
        force = ((weight * x - moment[1]) / height, (weight * y + moment[0]) / height, weight)
        cop = from_plan_frame(memory, memory.cop[leg] - memory.pelvis, ground)
        _set_leg_targets(model, legs, leg, cop, scale(force, memory.load[leg]))


@kernel
def _solve_leg_motion(model: Record, legs: Record, leg: int, trunk: Motion, foot: Motion) -> None:
    """Solve a leg's IK at three instants. Finite differences give joint rates and link accelerations."""
    chain, pose, dt = model.chain[leg], model.pose[leg], model.dt
    before, now = solve_leg_at(chain, trunk, foot, -dt), solve_leg_at(chain, trunk, foot, 0.0)
    after = solve_leg_at(chain, trunk, foot, dt)

    angles, next_angles = joint_angles(chain, now), joint_angles(chain, after)
    foot_error = rotation_error(foot.rotation, quaternion(pose.rotation[-1]))
    max_rate = _MAX_JOINT_RATE / model.time_scale
    for k in range(len(angles)):
        # The ankle levels the foot from the measured shank, so that the leg's errors do not move the ZMP.
        angle = pose.angles[k] + dot(foot_error, vector(pose.axis[k])) if k > chain.knee else angles[k]
        low, high = chain.limits[k, 0] + _LIMIT_MARGIN, chain.limits[k, 1] - _LIMIT_MARGIN
        start, end = clamp(angle, low, high), clamp(angle + next_angles[k] - angles[k], low, high)
        legs.angle[leg, k], legs.rate[leg, k] = start, clamp((end - start) / dt, -max_rate, max_rate)

    first, middle, last = link_centres(chain, before), link_centres(chain, now), link_centres(chain, after)
    for link, k in enumerate(LINKS):
        second_difference = subtract(add(first[link], last[link]), scale(middle[link], 2.0))
        acceleration = add(scale(second_difference, 1 / dt**2), trunk.acceleration)
        excess = max(norm(acceleration) / (_MAX_ACCELERATION * model.gravity), 1.0)
        assign(legs.link_force[leg, k], scale(acceleration, chain.mass[k] / excess))
        assign(legs.link_com[leg, k], link_point(chain, pose, k, vector(chain.com[k])))


@kernel
def _angular_momentum_rate(model: Record, legs: Record, acceleration: Vector) -> Vector:
    """The rate of the angular momentum about the CoM, in N m, if the trunk has this `acceleration`."""
    total = ZERO
    for leg in range(2):
        for k in range(legs.angle.shape[1]):
            arm = subtract(vector(legs.link_com[leg, k]), vector(model.com))
            with_trunk = scale(acceleration, model.chain[leg].mass[k])
            total = add(total, cross(arm, subtract(vector(legs.link_force[leg, k]), with_trunk)))
    return total


@kernel
def _set_leg_targets(model: Record, legs: Record, leg: int, cop: Vector, ground_force: Vector) -> None:
    """Set a leg's PD targets, with the torques of a Newton-Euler pass from the foot up."""
    chain, pose = model.chain[leg], model.pose[leg]
    force = scale(ground_force, -1.0)
    moment = cross(cop, force)
    for k in range(len(pose.angles) - 1, -1, -1):
        link_force = add(vector(legs.link_force[leg, k]), (0.0, 0.0, chain.mass[k] * model.gravity))
        force, moment = add(force, link_force), add(moment, cross(vector(legs.link_com[leg, k]), link_force))
        torque = dot(vector(pose.axis[k]), subtract(moment, cross(vector(pose.anchor[k]), force)))
        set_pd_target(model, leg, k, legs.angle[leg, k], legs.rate[leg, k], torque)
