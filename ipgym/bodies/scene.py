"""Putting a body on the ground, with the sensors that tell how it touches it."""

from collections.abc import Sequence

import mujoco

from ipgym.bodies.assets import load_spec

MOST_CONTACTS = 12
"""How many of a foot's contacts the support polygon takes in. On a plane a box makes only four."""

GROUND_SENSOR = "ground"
"""The sensor for the ground's net wrench on the whole body, laid out as a foot's."""


def wrench_sensor(foot: str) -> str:
    """The sensor for the ground's net wrench on a foot: count, force, torque, position."""
    return f"{foot}_wrench"


def points_sensor(foot: str) -> str:
    """The sensor for each of a foot's ground contacts: count, force, position."""
    return f"{foot}_points"


def compile_scene(body: mujoco.MjSpec, trunk: str, feet: Sequence[str]) -> mujoco.MjModel:
    """The model of `body` on level ground. `trunk` names a body, and `feet` name geoms."""
    scene = load_spec("scene")
    body.option, body.memory, body.visual, body.stat = scene.option, scene.memory, scene.visual, scene.stat
    body.attach(scene, prefix="scene/", frame=body.worldbody.add_frame())

    # Every sensor asks for a force, so that all of them describe the contacts of the same solve.
    geom, subtree = mujoco.mjtObj.mjOBJ_GEOM, mujoco.mjtObj.mjOBJ_XBODY
    wrench = ["found", "force", "torque", "pos"]
    _sense_ground(body, GROUND_SENSOR, (subtree, trunk), wrench, net=True)
    for foot in feet:
        _sense_ground(body, wrench_sensor(foot), (geom, foot), wrench, net=True)
        _sense_ground(body, points_sensor(foot), (geom, foot), ["found", "force", "pos"], 4)
    return body.compile()


def _sense_ground(
    spec: mujoco.MjSpec,
    name: str,
    part: tuple[mujoco.mjtObj, str],
    fields: Sequence[str],
    slots: int = 1,
    net: bool = False,
) -> None:
    """Add a contact sensor. The ground comes first, so forces are those that it exerts on `part`."""
    mask = sum(1 << getattr(mujoco.mjtConDataField, f"mjCONDATA_{field.upper()}").value for field in fields)
    reduction = 3 if net else 0  # MJCF's "netforce" and "none"
    spec.add_sensor(
        name=name,
        type=mujoco.mjtSensor.mjSENS_CONTACT,
        objtype=mujoco.mjtObj.mjOBJ_BODY,
        objname="world",
        reftype=part[0],
        refname=part[1],
        intprm=[mask, reduction, slots],
    )
