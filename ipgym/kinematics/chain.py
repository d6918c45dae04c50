"""Forward kinematics and Jacobians of a limb, as a serial chain of hinges.

A chain record describes the limb at zero angles, in the trunk's frame. A pose record holds its angles and
what follows from them. Link k is whatever joint k carries, and a link's rotation is counted from the zero
pose. Positions are relative to the trunk's origin, in m.
"""

import itertools
import math

import mujoco
import numpy as np

from ipgym.bodies.legs import Leg
from ipgym.bodies.robot import Robot
from ipgym.bodies.shapes import centre_of_mass, subtree
from ipgym.bodies.soles import Sole
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record, record, record_type
from ipgym.core.rotations import Quaternion, compose, from_axis_angle, quaternion, rotate
from ipgym.core.vectors import ZERO, Vector, add, assign, cross, dot, scale, subtract, vector


def leg_chains(robot: Robot) -> Array:
    """One chain record for each leg. Its fields are:

    joint: the index of each hinge in `robot.joint_names`, from the hip down
    knee: the knee's index in the chain
    axis, anchor, limits: each hinge's direction, position and range
    is_offset: whether the hip's axes miss each other
    mass, com: each link's
    sole, sole_axes, sole_half_size, sole_radius: the sole's middle, directions, extent and radius
    """
    data = robot.posed(0.0)
    return np.array([_chain(robot, data, *parts) for parts in zip(robot.legs, robot.soles, strict=True)])


def _chain(robot: Robot, data: mujoco.MjData, leg: Leg, sole: Sole) -> Record:
    model = robot.model
    joints = [model.joint(name).id for name in leg.joints]
    indices = [robot.joint_names.index(name) for name in leg.joints]
    subtrees = [subtree(model, body) for body in model.jnt_bodyid[joints]]
    links = [own & ~further for own, further in itertools.pairwise([*subtrees, np.zeros_like(subtrees[0])])]
    origin, foot = robot.trunk_position(data), data.body(sole.body)
    rotation, anchors = foot.xmat.reshape(3, 3), data.xanchor[joints] - origin
    return record(
        joint=indices,
        knee=len(leg.hip),
        axis=data.xaxis[joints],
        anchor=anchors,
        is_offset=bool((anchors[: len(leg.hip)] != anchors[0]).any()),
        limits=robot.joint_limits[indices],
        mass=[model.body_mass[link].sum() for link in links],
        com=[centre_of_mass(model, data, link) for link in links] - origin,
        sole=sole.place(data) - origin,
        sole_axes=sole.axes @ rotation.T,
        sole_half_size=sole.half_size,
        sole_radius=sole.rounding,
    )


def pose_type(chains: Array) -> np.dtype:
    """The record type of a pose.

    `angles` and `trunk_rotation` are its inputs. `forward_kinematics` computes each link's
    `rotation`, and each hinge's `anchor` and `axis`.
    """
    joints = chains["joint"].shape[1]
    computed = {"rotation": (joints, 4), "anchor": (joints, 3), "axis": (joints, 3)}
    return record_type({"angles": (joints,), "trunk_rotation": (4,), **computed})


@kernel
def set_pose(chain: Record, pose: Record, joint_angles: Array, trunk_rotation: Quaternion) -> None:
    """Pose a chain from the angles of all the robot's joints, on a trunk with this rotation."""
    for k in range(len(pose.angles)):
        pose.angles[k] = joint_angles[chain.joint[k]]
    assign(pose.trunk_rotation, trunk_rotation)
    forward_kinematics(chain, pose)


@kernel
def forward_kinematics(chain: Record, pose: Record) -> None:
    """Update a pose's rotations, anchors and axes from its angles and its trunk's rotation."""
    rotation, position, previous = quaternion(pose.trunk_rotation), ZERO, ZERO
    for k in range(len(pose.angles)):
        anchor, axis = vector(chain.anchor[k]), vector(chain.axis[k])
        position = add(position, rotate(rotation, subtract(anchor, previous)))
        rotation = compose(rotation, from_axis_angle(axis, pose.angles[k]))
        previous = anchor
        assign(pose.anchor[k], position)
        assign(pose.axis[k], rotate(rotation, axis))
        assign(pose.rotation[k], rotation)


@kernel
def link_point(chain: Record, pose: Record, link: int, point: Vector) -> Vector:
    """The present position of the point of a link that is at `point` in the zero pose."""
    arm = subtract(point, vector(chain.anchor[link]))
    return add(vector(pose.anchor[link]), rotate(quaternion(pose.rotation[link]), arm))


@kernel
def jacobian_column(pose: Record, joint: int, point: Vector) -> Vector:
    """The velocity that a unit rate of this joint gives to a point beyond it."""
    return cross(vector(pose.axis[joint]), subtract(point, vector(pose.anchor[joint])))


@kernel
def joint_torque(pose: Record, joint: int, point: Vector, force: Vector) -> float:
    """The torque at this joint that acts like `force` at a point beyond it: the Jacobian transpose."""
    return dot(jacobian_column(pose, joint, point), force)


@kernel
def mass_moment(chain: Record, pose: Record) -> Vector:
    """The first moment of mass: the sum of mass times position over the links, in kg m."""
    total = ZERO
    for link in range(len(pose.angles)):
        total = add(total, scale(link_point(chain, pose, link, vector(chain.com[link])), chain.mass[link]))
    return total


@kernel
def gravity_torque(chain: Record, pose: Record, joint: int, gravity: float) -> float:
    """The gravity compensation of one joint: the torque that holds up the links beyond it, in N m."""
    torque = 0.0
    for link in range(joint, len(pose.angles)):
        if chain.mass[link] > 0:
            com = link_point(chain, pose, link, vector(chain.com[link]))
            torque += joint_torque(pose, joint, com, (0.0, 0.0, chain.mass[link] * gravity))
    return torque


@kernel
def lowest_point(chain: Record, pose: Record) -> float:
    """The height of the sole's lowest corner, relative to the trunk's origin."""
    lowest = math.inf
    for forward in (-chain.sole_half_size[0], chain.sole_half_size[0]):
        for left in (-chain.sole_half_size[1], chain.sole_half_size[1]):
            offset = add(scale(vector(chain.sole_axes[0]), forward), scale(vector(chain.sole_axes[1]), left))
            corner = add(vector(chain.sole), offset)
            lowest = min(lowest, link_point(chain, pose, len(pose.angles) - 1, corner)[2])
    return lowest - chain.sole_radius
