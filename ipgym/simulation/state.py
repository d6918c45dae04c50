"""The record that holds all that is known about one body. Kernels and users' terms read it by field name."""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.bodies.scene import MOST_CONTACTS
from ipgym.core.records import Array, layout

SCAN_ROWS = 10


class Field(NamedTuple):
    """A field of a record. The named sizes in its shape, which `_sizes_of` lists, depend on the robot."""

    shape: tuple[int | str, ...]
    meaning: str
    dtype: type = np.float64


BODY_FIELDS = {
    "joint_angles": Field(("joints",), "rad"),
    "joint_rates": Field(("joints",), "rad/s"),
    "joint_torques": Field(("joints",), "N m, in the last physics step"),
    "trunk_position": Field((3,), "of the point between the hips"),
    "trunk_velocity": Field((3,), "of that point"),
    "trunk_angles": Field((3,), "roll, pitch (nose down is positive) and yaw; the yaw is the heading"),
    "trunk_angular_velocity": Field((3,), "rad/s"),
    "facing": Field((2,), "the unit vector along the heading"),
    "foot_position": Field(("feet", 3), "of the middle of each sole"),
    "foot_slip": Field(("feet",), "how fast each loaded foot slides at its centre of pressure, m/s"),
    "foot_ground": Field(("feet",), "the height of the ground under each sole"),
    "support_height": Field((), "the load-weighted height of the contacts; in flight, the last one"),
    "support_velocity": Field((3,), "of the ground there, which is zero except on the bridge"),
    "stance_foot": Field((), "the index of the foot with the most load; in flight, the last one", np.int64),
    "fallen": Field((), "whether the body has fallen", np.bool_),
    "diverged": Field((), "whether the simulation has failed", np.bool_),
}

BALANCE_FIELDS = {
    "com": Field((3,), "the centre of mass"),
    "com_velocity": Field((3,), "its velocity"),
    "angular_momentum": Field((3,), "about the centre of mass"),
    "foot_force": Field(("feet", 3), "the ground's force on each foot"),
    "foot_cop": Field(("feet", 3), "each foot's centre of pressure; the ground under an unloaded foot"),
    "foot_contact": Field(("feet",), "whether each foot carries over 1% of the body's weight", np.bool_),
    "zmp": Field((3,), "where the feet's wrench has no horizontal moment; in flight, the ground under `com`"),
    "zmp_valid": Field((), "false in flight", np.bool_),
    "cart_table_zmp": Field(
        (2,), "`com - height / g * acceleration`, with the last action's mean acceleration"
    ),
    "capture_point": Field(
        (2,), "`com + velocity / omega`, with `omega = sqrt(g / height)`, both over the support"
    ),
    "support_polygon": Field(("points", 2), "the contacts' hull, anticlockwise, padded with its last vertex"),
    "support_size": Field((), "the number of its vertices; 0 in flight", np.int64),
    "zmp_margin": Field((), "the distance from the ZMP to the polygon's edge, positive inside"),
    "capture_margin": Field((), "the same for the capture point"),
    "step_target": Field((2,), "where a rigid pendulum must step to stop"),
    "orbital_energy": Field((2,), "the linear pendulum's about the stance foot, forward and leftward, J/kg"),
    "steps_to_capture": Field((), "the fewest steps that stop it; 5 means five or more, or never", np.int64),
    "gait_polar": Field((2,), "the thighs' (r, phi)"),
}

_WORKING_FIELDS = {
    "com_acceleration": Field((3,), "the mean over the last action"),
    "contact_points": Field(("contacts", 2), "where the feet touch the ground"),
    "contact_count": Field((), "how many of those are in use", np.int64),
    "contact_hull": Field(("contacts", 2), "their hull, before it is cut down to the support polygon"),
    "foot_slide": Field(("feet", 3), "each foot's velocity over the ground, at its centre of pressure"),
    "ground_scan": Field((SCAN_ROWS, "scan columns"), "the ground's height around the trunk"),
    "thigh_angles": Field(("feet",), "from the vertical, forward positive"),
    "thigh_rates": Field(("feet",), "rad/s"),
    "last_push_force": Field((3,), "of the latest push, which a picture shows for a while after it ends"),
    "last_push_part": Field((), "the MuJoCo body on which it acted", np.int64),
    "last_push_arm": Field((3,), "from that part's centre of mass, in its own frame"),
    "last_push_time": Field((), "when it last acted"),
}


@dataclasses.dataclass(frozen=True, eq=False)
class Balance:
    """A copy of the balance quantities, in the world frame. `docs/balance.md` defines each."""

    com: Array
    com_velocity: Array
    angular_momentum: Array
    foot_force: Array
    foot_cop: Array
    foot_contact: Array
    zmp: Array
    zmp_valid: Array
    cart_table_zmp: Array
    capture_point: Array
    support_polygon: Array
    support_size: Array
    zmp_margin: Array
    capture_margin: Array
    step_target: Array
    orbital_energy: Array
    steps_to_capture: Array
    gait_polar: Array


def _sizes_of(robot: Robot) -> dict[str, int]:
    feet = len(robot.legs)
    return {
        "joints": len(robot.joint_names),
        "feet": feet,
        "points": sum(sole.corners for sole in robot.soles),
        "contacts": feet * MOST_CONTACTS,
        "scan columns": 1 if robot.is_planar else 3,
    }


def shape_in(field: Field, sizes: Mapping[str, int]) -> tuple[int, ...]:
    return tuple(sizes[size] if isinstance(size, str) else size for size in field.shape)


def shape_of(field: Field, robot: Robot) -> tuple[int, ...]:
    return shape_in(field, _sizes_of(robot))


def new_states(robot: Robot, task_fields: dict[str, Field], count: int) -> tuple[Array, Array]:
    return sized_states(_sizes_of(robot), task_fields, count)


def sized_states(sizes: Mapping[str, int], task_fields: dict[str, Field], count: int) -> tuple[Array, Array]:
    """Zeroed records with a task's fields after the body's own, and a read-only view of them for NumPy code.

    They differ only in that Numba cannot nest an array of booleans in a record, and gets bytes.
    """
    fields = BODY_FIELDS | BALANCE_FIELDS | task_fields | _WORKING_FIELDS
    plain = [(name, field.dtype, shape_in(field, sizes)) for name, field in fields.items()]
    as_bytes = [
        (name, np.uint8 if shape and kind is np.bool_ else kind, shape) for name, kind, shape in plain
    ]
    states = np.zeros(count, layout(as_bytes))
    readable = states.view(layout(plain)).view(np.recarray)
    readable.flags.writeable = False
    return states, readable
