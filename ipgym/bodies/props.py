"""The objects that the humanoid's skill tasks add to the scene: stairs, tables, bars and a crate."""

import enum
from typing import NamedTuple

import mujoco
import numpy as np

from ipgym.bodies.robot import Robot, recompile
from ipgym.bodies.scene import SCENE_PREFIX, add_contact_sensor

Vector3 = tuple[float, float, float]

CRATE = f"{SCENE_PREFIX}crate"
CRATE_FRICTION = 0.3
SIDES = ("left", "right")
_SITE, _CONNECT, _FORCE = mujoco.mjtObj.mjOBJ_SITE, mujoco.mjtEq.mjEQ_CONNECT, mujoco.mjtSensor.mjSENS_FORCE


class BlockRole(enum.IntEnum):
    """What a fixed block is for. The robot may stand only on blocks of the role `GROUND`."""

    GROUND = 0
    TABLE = 1
    BAR = 2

    @property
    def body(self) -> str:
        """The name of the parent body of all blocks with this role."""
        return SCENE_PREFIX + self.name.lower()


class Crate(NamedTuple):
    """A free box with two handles, which the hands can grip.

    Attributes:
        half_size: Half its extent along x, y and z, in m.
        handle: The left handle's offset from its centre, in m. The right one is its mirror image.
    """

    half_size: Vector3
    handle: Vector3

    @property
    def handles(self) -> np.ndarray:
        """The offsets of the left and the right handle from its centre, in m."""
        return np.multiply(self.handle, [(1, 1, 1), (1, -1, 1)])


class PropSet(NamedTuple):
    """The props that are compiled into a task's model. Each episode then moves them into place.

    Attributes:
        blocks: The role and the half size, in m, of each fixed box.
        crate: The crate, if the task has one.
    """

    blocks: tuple[tuple[BlockRole, Vector3], ...] = ()
    crate: Crate | None = None


def block_name(number: int) -> str:
    """The name of the body of the block with this index in `PropSet.blocks`."""
    return f"{SCENE_PREFIX}block{number}"


def touch_sensor(role: BlockRole) -> str:
    """The name of the sensor that counts contacts: of bars with the robot, else of blocks with the crate."""
    return f"{role.body}_touch"


def wrist_sensor(side: str) -> str:
    """The name of the force sensor at one hand."""
    return f"{SCENE_PREFIX}{side}_wrist"


def model_with_props(robot: Robot, props: PropSet) -> mujoco.MjModel:
    """Compile the robot with these props. The crate has the last joint, and the only equalities."""
    return recompile(robot, robot.spec_as_driven(), add_props=lambda spec: _add_props(robot, props, spec))


def _add_props(robot: Robot, props: PropSet, spec: mujoco.MjSpec) -> None:
    parents = {role: spec.body(role.body) or spec.worldbody.add_body(name=role.body) for role in BlockRole}
    for number, (role, size) in enumerate(props.blocks):
        # The pose is a placeholder, but not the identity: MuJoCo assumes that such a body is never moved.
        block = parents[role].add_body(name=block_name(number), pos=(0, 0, -10), euler=(0, 0, 1))
        block.add_geom(**_box(size, friction=0.0), conaffinity=0, density=0)
    subtree, bars = mujoco.mjtObj.mjOBJ_XBODY, BlockRole.BAR
    add_contact_sensor(spec, touch_sensor(bars), (subtree, bars.body), (subtree, robot.trunk))
    if props.crate:
        _add_crate(robot, props.crate, spec)
        for role in (BlockRole.GROUND, BlockRole.TABLE):
            add_contact_sensor(spec, touch_sensor(role), (subtree, role.body), (subtree, CRATE))


def _add_crate(robot: Robot, crate: Crate, spec: mujoco.MjSpec) -> None:
    """Add the crate, a force sensor at each hand, and an inactive constraint for each hand's grip."""
    body = spec.worldbody.add_body(name=CRATE, pos=(5, 0, 1))
    body.add_freejoint()
    body.add_geom(**_box(crate.half_size, CRATE_FRICTION), conaffinity=1, mass=1)
    for side, arm, position in zip(SIDES, robot.arms, crate.handles, strict=True):
        handle = body.add_site(name=f"{SCENE_PREFIX}{side}_handle", pos=position)
        palm = spec.body(arm.hand).add_site(name=f"{SCENE_PREFIX}{side}_palm")
        spec.add_equality(type=_CONNECT, objtype=_SITE, name1=palm.name, name2=handle.name, active=False)
        spec.add_sensor(name=wrist_sensor(side), type=_FORCE, objtype=_SITE, objname=palm.name)


def _box(half_size: Vector3, friction: float) -> dict[str, object]:
    return {"type": mujoco.mjtGeom.mjGEOM_BOX, "size": half_size, "contype": 1, "friction": (friction, 0, 0)}
