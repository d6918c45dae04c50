"""From MuJoCo's list of contacts to the ground's forces on a robot, and the points that support it."""

import mujoco
import numpy as np

from ipgym.balance.polygon import convex_hull, simplify
from ipgym.balance.pressure import zero_moment_point
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record, layout
from ipgym.core.vectors import ZERO, Vector, add, assign, cross, norm, scale, vector
from ipgym.measuring.feet import Foot
from ipgym.measuring.skeleton import Skeleton
from ipgym.simulation.physics import Readings
from ipgym.simulation.sensing import LOADED, TOUCHING, point_velocity

_BEARING = 0.5  # the least upward part of a contact's normal, if the robot is to stand on a loose thing
_NO_FOOT, _WHOLE_BODY = -1, np.int64(-2)  # For a plain int, Numba would compile `_net_force` once more.

_COPIED = [
    ("geom", np.int32, (2,)),
    ("pos", np.float64, (3,)),
    ("frame", np.float64, (9,)),
    ("dist", np.float64, ()),
    ("surfacevel", np.float64, (3,)),
    ("efc_address", np.int32, ()),
]
_CONTACT = layout(
    [
        *_COPIED,
        ("wrench", np.float64, (6,)),  # on the second geom, in the contact's frame
        ("force", np.float64, (3,)),  # on the robot, in the world frame, as is the torque
        ("torque", np.float64, (3,)),
        ("sign", np.float64, ()),  # 1 if the robot's geom is the second, and -1 if the first; else 0
        ("foot", np.int64, ()),
        ("other", np.int64, ()),  # the geom that is not the robot's
        ("bears", np.bool_, ()),
        ("is_ground", np.bool_, ()),
    ]
)
_GEOM = layout(
    [("is_robot", np.bool_, ()), *((name, np.int64, ()) for name in ("foot", "part", "root", "tree"))]
)


class Contacts:
    """Copies of MuJoCo's contacts, whose own arrays change their type, for Numba, with their number."""

    def __init__(self, skeleton: Skeleton, root: int, feet: list[Foot]) -> None:
        self._model = model = skeleton.model
        # A flex has the geom id -1. The extra last row makes it a part of the world.
        parts = np.append(model.geom_bodyid, 0)
        self.geoms = geoms = np.zeros(len(parts), _GEOM)
        geoms["is_robot"], geoms["foot"] = skeleton.is_within[root, parts], _NO_FOOT
        geoms["part"], geoms["root"], geoms["tree"] = (
            parts,
            model.body_rootid[parts],
            model.body_treeid[parts],
        )
        for number, foot in enumerate(feet):
            geoms["foot"][foot.geoms] = number
        self._reserve(16)

    def read(self, data: mujoco.MjData) -> Array:
        count = data.ncon
        if count > len(self._records):
            self._reserve(2 * count)
        if count:
            source = data.contact
            for name, column in self._columns:
                column[:count] = getattr(source, name)
        for index in range(count):
            mujoco.mj_contactForce(self._model, data, index, self._wrenches[index])
        return self._records[:count]

    def _reserve(self, count: int) -> None:
        self._records = np.zeros(count, _CONTACT)
        self._columns = [(name, self._records[name]) for name, _, _ in _COPIED]
        self._wrenches = list(self._records["wrench"])


@kernel
def sense_contacts(state: Record, body: Record, geoms: Array, contacts: Array, data: Readings) -> Vector:
    """Fill in the ground's forces and the support. Return the net force of all things, ground or not."""
    total = ZERO
    for c in contacts:
        _orient(c, geoms, state.com[2])
        total = add(total, vector(c.force))
    _mark_ground(contacts, geoms)

    force, zmp = _net_force(contacts, _WHOLE_BODY)
    state.zmp_valid = force[2] > 0
    if state.zmp_valid:
        state.support_height = zmp[2]
    assign(state.zmp, zmp if state.zmp_valid else (state.com[0], state.com[1], state.support_height))
    for foot in range(body.feet):
        force, cop = _net_force(contacts, foot)
        assign(state.foot_force[foot], force)
        assign(state.foot_cop[foot], cop)
        state.foot_contact[foot] = force[2] > LOADED * body.mass * body.gravity
    _gather_points(state, body, contacts)
    _follow_ground(state, geoms, contacts, data)
    return total


@kernel
def _orient(c: Record, geoms: Array, com_height: float) -> None:
    """See a contact from the robot's side. One with itself, or between other things, gets no force."""
    first, second = geoms[c.geom[0]], geoms[c.geom[1]]
    is_outward = c.efc_address >= 0 and first.is_robot != second.is_robot
    c.sign = (1.0 if second.is_robot else -1.0) if is_outward else 0.0
    c.foot, c.other = max(first.foot, second.foot), c.geom[0 if second.is_robot else 1]
    assign(c.force, _to_world(c, c.wrench[0], c.wrench[1], c.wrench[2]))
    assign(c.torque, _to_world(c, c.wrench[3], c.wrench[4], c.wrench[5]))
    c.bears = c.sign * c.frame[2] > _BEARING and c.pos[2] < com_height


@kernel
def _to_world(c: Record, normal: float, first: float, second: float) -> Vector:
    """What acts on the second geom, in the contact's frame, as what acts on the robot."""
    axes = c.frame
    return (
        c.sign * (normal * axes[0] + first * axes[3] + second * axes[6]),
        c.sign * (normal * axes[1] + first * axes[4] + second * axes[7]),
        c.sign * (normal * axes[2] + first * axes[5] + second * axes[8]),
    )


@kernel
def _mark_ground(contacts: Array, geoms: Array) -> None:
    """What is fixed is ground. So is a loose thing that bears the robot, but not one carried or kicked."""
    for c in contacts:
        tree = geoms[c.other].tree
        is_ground = tree < 0
        for rival in contacts:
            if is_ground or c.sign == 0:
                break
            is_ground = rival.bears and geoms[rival.other].tree == tree
        c.is_ground = is_ground and c.sign != 0


@kernel
def _net_force(contacts: Array, foot: int | np.int64) -> tuple[Vector, Vector]:
    """The ground's force on a foot or the whole body, and its centre of pressure. Zeros unless it lifts.

    Heights are weighted by the size of each force, as in the sensor that the envs read.
    """
    force, moment, height, load = ZERO, ZERO, 0.0, 0.0
    for c in contacts:
        if c.is_ground and (foot == _WHOLE_BODY or foot == c.foot):
            push = vector(c.force)
            force = add(force, push)
            moment = add(moment, add(vector(c.torque), cross(vector(c.pos), push)))
            height, load = height + norm(push) * c.pos[2], load + norm(push)
    if force[2] <= TOUCHING:
        return ZERO, ZERO
    return force, zero_moment_point(force, moment, height / load)


@kernel
def _gather_points(state: Record, body: Record, contacts: Array) -> None:
    """Keep those of the feet's contacts that touch or push, thinned to as many as the polygon holds."""
    count = 0
    for index, c in enumerate(contacts):
        if c.is_ground and c.foot != _NO_FOOT and (c.dist <= 0 or c.wrench[0] != 0):
            state.contact_points[count, 0], state.contact_points[count, 1] = c.pos[0], c.pos[1]
            count += 1
        if count == len(state.contact_points) or (index == len(contacts) - 1 and count > body.corners):
            size = convex_hull(state.contact_points, count, state.contact_hull)
            count = simplify(state.contact_hull, size, state.contact_points[: body.corners])
    state.contact_count = count


@kernel
def _follow_ground(state: Record, geoms: Array, contacts: Array, data: Readings) -> None:
    """The load-weighted velocity of the ground under the feet, be it a moving body or a treadmill's belt."""
    momentum, load = ZERO, 0.0
    for c in contacts:
        if c.is_ground and c.foot != _NO_FOOT and c.force[2] > 0:
            other = geoms[c.other]
            carry = point_velocity(data, 0, other.root, other.part, vector(c.pos))
            belt = _to_world(c, 0.0, -c.surfacevel[0], -c.surfacevel[1])
            momentum, load = add(momentum, scale(add(carry, belt), c.force[2])), load + c.force[2]
    if load > TOUCHING:
        assign(state.support_velocity, scale(momentum, 1 / load))
