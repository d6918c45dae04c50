"""The things that the humanoid's skills act on: stairs, tables, bars and a crate."""

import enum
import functools
from typing import NamedTuple

import mujoco
import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.bodies.scene import PREFIX, add_contact_sensor, compile_scene, copy_solver

Size = tuple[float, float, float]

CRATE = f"{PREFIX}crate"
CRATE_FRICTION = 0.3
SIDES = ("left", "right")


class Role(enum.IntEnum):
    """Each is also the name of a body that holds all such blocks. Only the ground may be stood on."""

    GROUND = 0
    TABLE = 1
    BAR = 2

    @property
    def body(self) -> str:
        return PREFIX + self.name.lower()


class Crate(NamedTuple):
    half_size: Size
    handle: Size
    """Where the left one is, from its centre. The right one is its mirror image."""

    @property
    def handles(self) -> np.ndarray:
        return np.multiply(self.handle, [(1, 1, 1), (1, -1, 1)])


class Kit(NamedTuple):
    """What a task's model holds. Each episode then puts it in place."""

    blocks: tuple[tuple[Role, Size], ...] = ()
    """Each fixed box, with its half size."""
    crate: Crate | None = None


def block_name(number: int) -> str:
    return f"{PREFIX}block{number}"


def touch_sensor(role: Role) -> str:
    """The sensor that counts a bar's contacts with the robot, or the ground's or a table's with the crate."""
    return f"{role.body}_touch"


def wrist_sensor(side: str) -> str:
    return f"{PREFIX}{side}_wrist"


def model_with_props(robot: Robot, kit: Kit) -> mujoco.MjModel:
    """The crate's joint is its last, and the two grips are its only equalities."""
    spec = robot.spec_as_driven()
    model = compile_scene(spec, robot.trunk, robot.legs, furnish=functools.partial(_furnish, robot, kit))
    copy_solver(robot.model, model)
    return model


def _furnish(robot: Robot, kit: Kit, spec: mujoco.MjSpec) -> None:
    holders = {role: spec.body(role.body) or spec.worldbody.add_body(name=role.body) for role in Role}
    for number, (role, size) in enumerate(kit.blocks):
        # MuJoCo treats a body at its parent's origin as staying there.
        block = holders[role].add_body(name=block_name(number), pos=(0, 0, -10), euler=(0, 0, 1))
        block.add_geom(**_box(size, friction=0.0), conaffinity=0, density=0)
    subtree = mujoco.mjtObj.mjOBJ_XBODY
    add_contact_sensor(spec, touch_sensor(Role.BAR), (subtree, Role.BAR.body), (subtree, robot.trunk))
    if kit.crate:
        _add_crate(robot, kit.crate, spec)
        for role in (Role.GROUND, Role.TABLE):
            add_contact_sensor(spec, touch_sensor(role), (subtree, role.body), (subtree, CRATE))


def _add_crate(robot: Robot, crate: Crate, spec: mujoco.MjSpec) -> None:
    body, site = spec.worldbody.add_body(name=CRATE, pos=(5, 0, 1)), mujoco.mjtObj.mjOBJ_SITE
    body.add_freejoint()
    body.add_geom(**_box(crate.half_size, CRATE_FRICTION), conaffinity=1, mass=1)
    for side, arm, place in zip(SIDES, robot.arms, crate.handles, strict=True):
        handle = body.add_site(name=f"{PREFIX}{side}_handle", pos=place)
        palm = spec.body(arm.hand).add_site(name=f"{PREFIX}{side}_palm")
        spec.add_equality(
            type=mujoco.mjtEq.mjEQ_CONNECT, objtype=site, name1=palm.name, name2=handle.name, active=False
        )
        spec.add_sensor(
            name=wrist_sensor(side), type=mujoco.mjtSensor.mjSENS_FORCE, objtype=site, objname=palm.name
        )


def _box(half_size: Size, friction: float) -> dict[str, object]:
    return {"type": mujoco.mjtGeom.mjGEOM_BOX, "size": half_size, "contype": 1, "friction": (friction, 0, 0)}
