"""From MuJoCo's contact list to the ground reaction forces, the ZMP and the support points."""

import functools
import math

import mujoco
import numpy as np

from ipgym.balance.polygon import convex_hull, simplify
from ipgym.balance.pressure import zero_moment_point
from ipgym.bodies.anatomy.tree import KinematicTree
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record, layout
from ipgym.core.vectors import ZERO, Vector, add, assign, cross, norm, scale, vector
from ipgym.measuring.feet import Foot
from ipgym.simulation.physics import Readings
from ipgym.simulation.sensing import LOADED, TOUCHING, point_velocity

_MIN_NORMAL_Z = 0.5  # of a contact's normal, for a loose object to count as supporting the robot
_ROUNDING = 1e-9  # relative
_ONE_SIDED = [
    getattr(mujoco.mjtConstraint, f"mjCNSTR_{name}").value for name in ("LIMIT_JOINT", "CONTACT_PYRAMIDAL")
]
_NO_FOOT, _WHOLE_ROBOT = -1, np.int64(-2)  # A plain int would make Numba compile `_net_force` twice.

_MUJOCO_FIELDS = [
    ("geom", np.int32, (2,)),
    ("pos", np.float64, (3,)),
    ("frame", np.float64, (9,)),
    ("dist", np.float64, ()),
    ("surfacevel", np.float64, (3,)),
    ("efc_address", np.int32, ()),
]
_DERIVED_FIELDS = [
    ("wrench", np.float64, (6,)),  # on the second geom, in the contact's frame
    ("force", np.float64, (3,)),  # on the robot, in the world frame, as is the torque
    ("torque", np.float64, (3,)),
    ("sign", np.float64, ()),  # 1 if the robot's geom is the second, and -1 if the first; else 0
    ("foot", np.int64, ()),
    ("other", np.int64, ()),  # the geom that is not the robot's
    ("supports", np.bool_, ()),  # whether it pushes up, from below the CoM
    ("is_ground", np.bool_, ()),
]
_CONTACT = layout([*_MUJOCO_FIELDS, *_DERIVED_FIELDS])
_GEOM_IDS = ("foot", "body", "root", "tree")  # A geom that is fixed to the world has the tree -1.
_GEOM = layout([("is_robot", np.bool_, ()), *((name, np.int64, ()) for name in _GEOM_IDS)])


class ContactReader:
    """Copies MuJoCo's contacts into a record array for the kernels.

    MuJoCo's own arrays will not do: their Numba type changes with the number of contacts.

    Attributes:
        geoms: A record for each geom: whether it is the robot's, and its foot, body, root body and tree.
    """

    def __init__(self, tree: KinematicTree, root: int, feet: list[Foot]) -> None:
        self._model = model = tree.model
        # A flex has the geom id -1. The extra last row makes it a part of the world.
        bodies = np.append(model.geom_bodyid, 0)
        self.geoms = geoms = np.zeros(len(bodies), _GEOM)
        geoms["is_robot"], geoms["foot"] = tree.in_subtree[root, bodies], _NO_FOOT
        geoms["body"], geoms["root"] = bodies, model.body_rootid[bodies]
        geoms["tree"] = model.body_treeid[bodies]
        for number, foot in enumerate(feet):
            geoms["foot"][foot.geoms] = number
        self._reserve(16)
        self._robot_tree = model.body_treeid[root]

    def read(self, data: mujoco.MjData) -> Array:
        """A record for each present contact, with its wrench. The next call overwrites them."""
        if data.tree_asleep[self._robot_tree] >= 0 or not self._has_forces(data):
            data = self._solved_copy(data)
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

    def _has_forces(self, data: mujoco.MjData) -> bool:
        """Whether the solver has run on the data's present contacts.

        `mj_step1`, with which dm_control ends a step, finds new contacts and leaves their forces undefined.
        They then no longer add up to the forces on the joints. If there were none of those, as just before a
        landing, a contact shows it: without a force, it would accelerate less than the solver demands.
        """
        if not data.nefc:
            return True
        if (solved := data.qfrc_constraint).any():
            mujoco.mj_mulJacTVec(self._model, data, summed := np.empty(len(solved)), data.efc_force)
            return math.dist(summed.tolist(), solved.tolist()) <= _ROUNDING * math.hypot(*solved.tolist())
        mujoco.mj_mulJacVec(self._model, data, acceleration := np.empty(data.nefc), data.qacc_smooth)
        is_one_sided = np.isin(data.efc_type, _ONE_SIDED)
        is_one_sided[data.contact.efc_address[data.contact.efc_address >= 0]] = True  # each contact's normal
        return not data.efc_force.any() and bool((acceleration >= data.efc_aref)[is_one_sided].all())

    def _solved_copy(self, data: mujoco.MjData) -> mujoco.MjData:
        """Private data with the contacts and forces of this state, under its present controls, all awake."""
        mujoco.mj_copyState(self._model, data, self._copy, mujoco.mjtState.mjSTATE_INTEGRATION.value)
        self._copy.qvel[self._copy.qvel == 0] = -0.0  # MuJoCo wakes a tree for any bit that is set.
        mujoco.mj_forward(self._model, self._copy)
        return self._copy

    @functools.cached_property
    def _copy(self) -> mujoco.MjData:
        return mujoco.MjData(self._model)

    def _reserve(self, count: int) -> None:
        self._records = np.zeros(count, _CONTACT)
        self._columns = [(name, self._records[name]) for name, _, _ in _MUJOCO_FIELDS]
        self._wrenches = list(self._records["wrench"])


@kernel
def sense_contacts(state: Record, robot: Record, geoms: Array, contacts: Array, data: Readings) -> Vector:
    """Update the state's ZMP, foot forces, CoPs, support points and support velocity.

    Returns the net force of all contacts on the robot, ground or not, in the world frame, in N.
    """
    total = ZERO
    for contact in contacts:
        _to_robot_side(contact, geoms, state.com[2])
        total = add(total, vector(contact.force))
    _mark_ground(contacts, geoms)

    force, zmp = _net_force(contacts, _WHOLE_ROBOT)
    state.zmp_valid = force[2] > 0
    if state.zmp_valid:
        state.support_height = zmp[2]
    assign(state.zmp, zmp if state.zmp_valid else (state.com[0], state.com[1], state.support_height))
    for foot in range(robot.feet):
        force, cop = _net_force(contacts, foot)
        assign(state.foot_force[foot], force)
        assign(state.foot_cop[foot], cop)
        state.foot_contact[foot] = force[2] > LOADED * robot.mass * robot.gravity
    _collect_support_points(state, robot, contacts)
    _update_support_velocity(state, geoms, contacts, data)
    return total


@kernel
def _to_robot_side(contact: Record, geoms: Array, com_height: float) -> None:
    """Express a contact's wrench as acting on the robot. It is 0 unless just one geom is the robot's."""
    first, second = geoms[contact.geom[0]], geoms[contact.geom[1]]
    is_external = contact.efc_address >= 0 and first.is_robot != second.is_robot
    contact.sign = (1.0 if second.is_robot else -1.0) if is_external else 0.0
    contact.foot, contact.other = max(first.foot, second.foot), contact.geom[0 if second.is_robot else 1]
    assign(contact.force, _to_world(contact, contact.wrench[0], contact.wrench[1], contact.wrench[2]))
    assign(contact.torque, _to_world(contact, contact.wrench[3], contact.wrench[4], contact.wrench[5]))
    contact.supports = contact.sign * contact.frame[2] > _MIN_NORMAL_Z and contact.pos[2] < com_height


@kernel
def _to_world(contact: Record, normal: float, first: float, second: float) -> Vector:
    """Turn a vector on the second geom, in the contact frame, into one on the robot, in the world frame."""
    axes = contact.frame
    return (
        contact.sign * (normal * axes[0] + first * axes[3] + second * axes[6]),
        contact.sign * (normal * axes[1] + first * axes[4] + second * axes[7]),
        contact.sign * (normal * axes[2] + first * axes[5] + second * axes[8]),
    )


@kernel
def _mark_ground(contacts: Array, geoms: Array) -> None:
    """Mark contacts with fixed geoms, and with loose objects that support the robot (not carried ones)."""
    for contact in contacts:
        tree = geoms[contact.other].tree
        is_ground = tree < 0
        for peer in contacts:
            if is_ground or contact.sign == 0:
                break
            is_ground = peer.supports and geoms[peer.other].tree == tree
        contact.is_ground = is_ground and contact.sign != 0


@kernel
def _net_force(contacts: Array, foot: int | np.int64) -> tuple[Vector, Vector]:
    """The ground's net force on a foot or on the whole robot, and its CoP. Both are 0 unless it pushes up.

    The CoP's height is the contacts' mean height, weighted by force magnitude, as in the envs' sensor.
    """
    force, moment, height, load = ZERO, ZERO, 0.0, 0.0
    for contact in contacts:
        if contact.is_ground and (foot == _WHOLE_ROBOT or foot == contact.foot):
            contact_force = vector(contact.force)
            force = add(force, contact_force)
            moment = add(moment, add(vector(contact.torque), cross(vector(contact.pos), contact_force)))
            height, load = height + norm(contact_force) * contact.pos[2], load + norm(contact_force)
    if force[2] <= TOUCHING:
        return ZERO, ZERO
    return force, zero_moment_point(force, moment, height / load)


@kernel
def _collect_support_points(state: Record, robot: Record, contacts: Array) -> None:
    """Store the feet's ground contacts that touch or push, thinned to as many as the polygon holds."""
    count = 0
    for index, contact in enumerate(contacts):
        if contact.is_ground and contact.foot != _NO_FOOT and (contact.dist <= 0 or contact.wrench[0] != 0):
            state.contact_points[count, 0], state.contact_points[count, 1] = contact.pos[0], contact.pos[1]
            count += 1
        if count == len(state.contact_points) or (index == len(contacts) - 1 and count > robot.corners):
            size = convex_hull(state.contact_points, count, state.contact_hull)
            count = simplify(state.contact_hull, size, state.contact_points[: robot.corners])
    state.contact_count = count


@kernel
def _update_support_velocity(state: Record, geoms: Array, contacts: Array, data: Readings) -> None:
    """Store the load-weighted velocity of the ground under the feet: a moving body or a treadmill's belt."""
    weighted_sum, load = ZERO, 0.0
    for contact in contacts:
        if contact.is_ground and contact.foot != _NO_FOOT and contact.force[2] > 0:
            other = geoms[contact.other]
            body_velocity = point_velocity(data, 0, other.root, other.body, vector(contact.pos))
            belt_velocity = _to_world(contact, 0.0, -contact.surfacevel[0], -contact.surfacevel[1])
            weighted_sum = add(weighted_sum, scale(add(body_velocity, belt_velocity), contact.force[2]))
            load += contact.force[2]
    if load > TOUCHING:
        assign(state.support_velocity, scale(weighted_sum, 1 / load))
