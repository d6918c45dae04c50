"""Compiling a robot into a scene: the ground, and the contact sensors between the two."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence

import mujoco

from ipgym.bodies.assets import load_spec
from ipgym.bodies.bridge import add_bridge
from ipgym.bodies.legs import ContactObject, Leg
from ipgym.bodies.terrain_geometry import BUMP_SPACING, HeightField, TerrainGeometry

SCENE_PREFIX = "scene/"
"""The prefix of the name of everything in a model that is not part of the robot."""

MAX_FOOT_CONTACTS = 12
"""How many of one foot's contacts are read for the support polygon."""

GROUND_SENSOR = f"{SCENE_PREFIX}ground"
"""The sensor for the ground's net wrench on the whole robot. Its layout is that of `wrench_sensor`."""

_MAX_GEOM_CONTACTS = 4  # with a plane
_SOLVER_OPTIONS = (
    *("timestep", "integrator", "solver", "jacobian", "cone", "impratio"),
    *("iterations", "tolerance", "ls_iterations", "ls_tolerance", "noslip_iterations", "noslip_tolerance"),
)
_HALF_WIDTH, _HALF_DEPTH = 40.0, 1.5  # m, of the boxes from which a terrain is built


def wrench_sensor(foot: str) -> str:
    """The name of the sensor for the ground's net wrench on a foot: count, force, torque, position."""
    return f"{SCENE_PREFIX}{foot}_wrench"


def points_sensor(foot: str) -> str:
    """The name of the sensor for each of a foot's ground contacts: count, force, position."""
    return f"{SCENE_PREFIX}{foot}_points"


def compile_scene(
    robot: mujoco.MjSpec,
    trunk: str,
    legs: Sequence[Leg],
    terrain: TerrainGeometry | None = None,
    add_props: Callable[[mujoco.MjSpec], None] | None = None,
) -> mujoco.MjModel:
    """Add the ground and the contact sensors to a robot's spec, and compile it.

    Args:
        robot: The spec of the robot alone. It is modified.
        trunk: The name of its root body.
        legs: Its legs. Each foot gets two sensors.
        terrain: The shape of the ground, or None for a level plane.
        add_props: Adds further objects to the finished spec. Descendants of the body "scene/ground" count as
            ground.
    """
    scene = load_spec("scene")
    scene.memory, subtree = max(scene.memory, robot.memory), mujoco.mjtObj.mjOBJ_XBODY
    feet = {leg.foot: leg.foot_part(robot) for leg in legs}
    geoms_per_foot = max(_count_ground_geoms(robot, foot) for foot in feet.values())
    ground = (mujoco.mjtObj.mjOBJ_BODY, "world")
    if terrain or add_props:
        scene.delete(scene.geom("floor"))
        ground_body = scene.worldbody.add_body(name="ground")
        if terrain:
            is_free = any(joint.type == mujoco.mjtJoint.mjJNT_FREE for joint in robot.joints)
            _add_terrain(scene, ground_body, terrain, swings=is_free)
        else:
            ground_body.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
        ground, geoms_per_foot = (subtree, f"{SCENE_PREFIX}ground"), MAX_FOOT_CONTACTS
        scene.memory *= 2
    robot.option, robot.memory = scene.option, scene.memory
    robot.visual, robot.stat = scene.visual, scene.stat
    robot.attach(scene, prefix=SCENE_PREFIX, frame=robot.worldbody.add_frame())
    add_ground_sensors(robot, ground, trunk, feet, geoms_per_foot)
    if add_props:
        add_props(robot)
    return robot.compile()


def add_ground_sensors(
    spec: mujoco.MjSpec,
    ground: ContactObject,
    trunk: str,
    feet: Mapping[str, ContactObject],
    geoms_per_foot: int,
) -> None:
    """Add the sensors for the ground's wrench on the robot and on each foot, and for the feet's contacts."""
    slots = min(_MAX_GEOM_CONTACTS * geoms_per_foot, MAX_FOOT_CONTACTS)
    # Every sensor asks for a force, so that all of them describe the contacts of the same solve.
    wrench = ["found", "force", "torque", "pos"]
    add_contact_sensor(spec, GROUND_SENSOR, ground, (mujoco.mjtObj.mjOBJ_XBODY, trunk), wrench)
    for name, foot in feet.items():
        add_contact_sensor(spec, wrench_sensor(name), ground, foot, wrench)
        add_contact_sensor(spec, points_sensor(name), ground, foot, ["found", "force", "pos"], slots)


def copy_solver(source: mujoco.MjModel, target: mujoco.MjModel) -> None:
    """Copy the physics timestep and the solver settings from one model to another."""
    for name in _SOLVER_OPTIONS:
        setattr(target.opt, name, getattr(source.opt, name))


def _count_ground_geoms(robot: mujoco.MjSpec, foot: ContactObject) -> int:
    """The number of a foot's geoms that can touch the ground."""
    kind, name = foot
    geoms = [robot.geom(name)] if kind == mujoco.mjtObj.mjOBJ_GEOM else robot.body(name).find_all("geom")
    return sum(geom.conaffinity & 1 for geom in geoms)


def _add_terrain(scene: mujoco.MjSpec, ground: mujoco.MjsBody, land: TerrainGeometry, swings: bool) -> None:
    """Add a box under each piece of the profile, the height fields, and the bridge, if any."""
    for (x0, z0), (x1, z1) in itertools.pairwise(land.profile):
        if x1 > x0:
            angle = math.atan2(z1 - z0, x1 - x0)
            offset = (_HALF_DEPTH * math.sin(angle), -_HALF_DEPTH * math.cos(angle))
            centre = ((x0 + x1) / 2 + offset[0], 0, (z0 + z1) / 2 + offset[1])
            quat = (math.cos(angle / 2), 0, -math.sin(angle / 2), 0)
            size = (math.hypot(x1 - x0, z1 - z0) / 2, _HALF_WIDTH, _HALF_DEPTH)
            ground.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, pos=centre, quat=quat, size=size, density=0)
    for number, field in enumerate(land.fields):
        _add_height_field(scene, ground, f"bumps{number}", field)
    if land.bridge:
        add_bridge(scene, ground, land.bridge, swings)


def _add_height_field(scene: mujoco.MjSpec, ground: mujoco.MjsBody, name: str, field: HeightField) -> None:
    (rows, columns), (x, y, z) = field.heights.shape, field.corner
    half_length, half_width = BUMP_SPACING * (columns - 1) / 2, BUMP_SPACING * (rows - 1) / 2
    size = (half_length, half_width, field.heights.max(), _HALF_DEPTH)
    scene.add_hfield(name=name, nrow=rows, ncol=columns, size=size, userdata=field.heights.ravel())
    middle = (x + half_length, y + half_width, z)
    ground.add_geom(type=mujoco.mjtGeom.mjGEOM_HFIELD, hfieldname=name, pos=middle, density=0)


def add_contact_sensor(
    spec: mujoco.MjSpec,
    name: str,
    ground: ContactObject,
    part: ContactObject,
    fields: Sequence[str] = ("found",),
    slots: int = 0,
) -> None:
    """Add a sensor for the contacts between `ground` and `part`.

    It reports these `fields` for up to `slots` single contacts or, if `slots` is 0, for their net wrench.
    """
    mask = sum(1 << getattr(mujoco.mjtConDataField, f"mjCONDATA_{field.upper()}").value for field in fields)
    reduction = 0 if slots else 3  # MJCF's "none" and "netforce"
    parameters = [mask, reduction, slots or 1]
    sensor = spec.add_sensor(name=name, type=mujoco.mjtSensor.mjSENS_CONTACT, intprm=parameters)
    sensor.objtype, sensor.objname = ground  # The ground comes first, so forces are those that it exerts.
    sensor.reftype, sensor.refname = part
