"""Putting a body on the ground, with the sensors that tell how it touches it."""

import itertools
import math
from collections.abc import Callable, Sequence

import mujoco

from ipgym.bodies.assets import load_spec
from ipgym.bodies.bridge import add_bridge
from ipgym.bodies.landscape import CELL, BumpField, Landscape
from ipgym.bodies.legs import Leg, Part

PREFIX = "scene/"
"""How the names of all that is not the robot's begin."""

MOST_CONTACTS = 12
"""How many of a foot's contacts the support polygon takes in."""

GROUND_SENSOR = f"{PREFIX}ground"
"""The sensor for the ground's net wrench on the whole body, laid out as a foot's."""

_CONTACTS_OF_A_GEOM = 4  # at most, on a plane
_SOLVER = (
    *("timestep", "integrator", "solver", "jacobian", "cone", "impratio"),
    *("iterations", "tolerance", "ls_iterations", "ls_tolerance", "noslip_iterations", "noslip_tolerance"),
)
_HALF_WIDTH, _HALF_DEPTH = 40.0, 1.5  # metres, of the slabs of uneven ground


def wrench_sensor(foot: str) -> str:
    """The sensor for the ground's net wrench on a foot: count, force, torque, position."""
    return f"{PREFIX}{foot}_wrench"


def points_sensor(foot: str) -> str:
    """The sensor for each of a foot's ground contacts: count, force, position."""
    return f"{PREFIX}{foot}_points"


def compile_scene(
    body: mujoco.MjSpec,
    trunk: str,
    legs: Sequence[Leg],
    land: Landscape | None = None,
    furnish: Callable[[mujoco.MjSpec], None] | None = None,
) -> mujoco.MjModel:
    """The model of `body` in a landscape, or on level ground. `trunk` names its root.

    `furnish` adds to the whole. What it hangs from the body "scene/ground" can be stood on.
    """
    scene = load_spec("scene")
    scene.memory, subtree = max(scene.memory, body.memory), mujoco.mjtObj.mjOBJ_XBODY
    feet = {leg.foot: leg.foot_part(body) for leg in legs}
    slots = min(max(_contacts_on_a_plane(body, foot) for foot in feet.values()), MOST_CONTACTS)
    ground = (mujoco.mjtObj.mjOBJ_BODY, "world")
    if land:
        is_free = any(joint.type == mujoco.mjtJoint.mjJNT_FREE for joint in body.joints)
        _shape_ground(scene, land, can_move_sideways=is_free)
    elif furnish:
        scene.delete(scene.geom("floor"))
        scene.worldbody.add_body(name="ground").add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
    if land or furnish:
        ground, slots = (subtree, f"{PREFIX}ground"), MOST_CONTACTS
        scene.memory *= 2
    body.option, body.memory, body.visual, body.stat = scene.option, scene.memory, scene.visual, scene.stat
    body.attach(scene, prefix=PREFIX, frame=body.worldbody.add_frame())

    # Every sensor asks for a force, so that all of them describe the contacts of the same solve.
    wrench = ["found", "force", "torque", "pos"]
    add_contact_sensor(body, GROUND_SENSOR, ground, (subtree, trunk), wrench)
    for name, foot in feet.items():
        add_contact_sensor(body, wrench_sensor(name), ground, foot, wrench)
        add_contact_sensor(body, points_sensor(name), ground, foot, ["found", "force", "pos"], slots)
    if furnish:
        furnish(body)
    return body.compile()


def copy_solver(source: mujoco.MjModel, target: mujoco.MjModel) -> None:
    """Give a model the physics step and the solver settings of another."""
    for name in _SOLVER:
        setattr(target.opt, name, getattr(source.opt, name))


def _contacts_on_a_plane(body: mujoco.MjSpec, foot: Part) -> int:
    kind, name = foot
    geoms = [body.geom(name)] if kind == mujoco.mjtObj.mjOBJ_GEOM else body.body(name).find_all("geom")
    return _CONTACTS_OF_A_GEOM * sum(geom.conaffinity & 1 for geom in geoms)


def _shape_ground(scene: mujoco.MjSpec, land: Landscape, can_move_sideways: bool) -> None:
    scene.delete(scene.geom("floor"))
    ground = scene.worldbody.add_body(name="ground")
    for (x0, z0), (x1, z1) in itertools.pairwise(land.profile):
        if x1 > x0:
            angle = math.atan2(z1 - z0, x1 - x0)
            sink = (_HALF_DEPTH * math.sin(angle), -_HALF_DEPTH * math.cos(angle))
            ground.add_geom(
                type=mujoco.mjtGeom.mjGEOM_BOX,
                pos=((x0 + x1) / 2 + sink[0], 0, (z0 + z1) / 2 + sink[1]),
                quat=(math.cos(angle / 2), 0, -math.sin(angle / 2), 0),
                size=(math.hypot(x1 - x0, z1 - z0) / 2, _HALF_WIDTH, _HALF_DEPTH),
                density=0,
            )
    for number, field in enumerate(land.fields):
        _add_bumps(scene, ground, f"bumps{number}", field)
    if land.bridge:
        add_bridge(scene, ground, land.bridge, swings=can_move_sideways)


def _add_bumps(scene: mujoco.MjSpec, ground: mujoco.MjsBody, name: str, field: BumpField) -> None:
    (rows, columns), (x, y, z) = field.heights.shape, field.corner
    half_length, half_width = CELL * (columns - 1) / 2, CELL * (rows - 1) / 2
    size = (half_length, half_width, field.heights.max(), _HALF_DEPTH)
    scene.add_hfield(name=name, nrow=rows, ncol=columns, size=size, userdata=field.heights.ravel())
    middle = (x + half_length, y + half_width, z)
    ground.add_geom(type=mujoco.mjtGeom.mjGEOM_HFIELD, hfieldname=name, pos=middle, density=0)


def add_contact_sensor(
    spec: mujoco.MjSpec,
    name: str,
    ground: Part,
    part: Part,
    fields: Sequence[str] = ("found",),
    slots: int = 0,
) -> None:
    """Add a sensor for this many of the ground's contacts with a part or, for none, their net wrench."""
    mask = sum(1 << getattr(mujoco.mjtConDataField, f"mjCONDATA_{field.upper()}").value for field in fields)
    reduction = 0 if slots else 3  # MJCF's "none" and "netforce"
    spec.add_sensor(
        name=name,
        type=mujoco.mjtSensor.mjSENS_CONTACT,
        objtype=ground[0],  # The ground comes first, so forces are those that it exerts.
        objname=ground[1],
        reftype=part[0],
        refname=part[1],
        intprm=[mask, reduction, slots or 1],
    )
