"""Which robot a `push-v2` score is of, and where it was pushed, as plain data that results can store."""

import copy
import dataclasses
import hashlib
import itertools
from pathlib import Path
from typing import Any

import numpy as np

from ipgym.bodies.digest import physics_digest
from ipgym.bodies.robot import Robot
from ipgym.bodies.scene import copy_solver
from ipgym.bodies.shapes import hull_spheres
from ipgym.core.records import Array
from ipgym.evaluation.protocols.push_point import push_target

_ANGLES = np.linspace(0, 2 * np.pi, 20, endpoint=False)
_OUTWARD = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


@dataclasses.dataclass(frozen=True)
class RobotIdentity:
    """The robot of an evaluation. Only its digest decides which results are comparable.

    Attributes:
        name: The name of the scene, or the kind of a built-in robot.
        digest: Of its compiled physics, before any terrain or domain randomization.
        scene: The absolute path of the scene, if it ran as written.
        settings: What builds any other robot again, such as a built-in robot's proportions.
    """

    name: str
    digest: str
    scene: str | None = None
    settings: dict[str, Any] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass(frozen=True)
class PushPoint:
    """Where the push acts on the robot as it stands in its nominal pose.

    Attributes:
        at: The protocol's setting. With "com", the point follows the whole robot's CoM during the push.
        body: The body that takes the force. With "swing_foot" it is the first foot, though either may be.
        forward: How far the point is ahead of the robot's CoM, in m.
        left: How far it is to the left of it, in m.
        height: Its height above the ground, in m.
    """

    at: str
    body: str
    forward: float
    left: float
    height: float


def identify(robot: Robot, settings: dict[str, Any]) -> RobotIdentity:
    """The identity of a robot, whatever terrain it is on. `settings` build it again."""
    if scene := robot.scene:
        return RobotIdentity(scene.name, digest_of(robot), str(scene.path.resolve()))
    name = Path(robot.description["model"]).stem if robot.description else robot.kind
    return RobotIdentity(name, digest_of(robot), None, settings)


def identify_pendulum(kind: str, measurements: dict[str, float]) -> RobotIdentity:
    """The identity of a reduced model, whose measurements are all its physics."""
    constants = sorted((name, value) for name, value in measurements.items() if name != "closed_form_j50")
    return RobotIdentity(kind, hashlib.sha256(repr(constants).encode()).hexdigest()[:10])


def digest_of(robot: Robot) -> str:
    """The digest of a robot's physics on level ground, as it is in a label."""
    if robot.scene is None:
        return physics_digest(robot.on(None).model)
    written = copy.copy(robot.scene.written)
    copy_solver(robot.model, written)  # A user may have changed it in Python.
    return physics_digest(written)


def locate_push(robot: Robot, at: str) -> PushPoint:
    """Where the push `at` acts. A place that the robot lacks raises `InputError`."""
    target, data = push_target(robot, at), robot.posed(robot.nominal_pose)
    body = data.body(target.body)
    point = body.xipos + body.xmat.reshape(3, 3) @ target.offset - _under_com(robot, data)
    return PushPoint(at, target.body, *(point.round(4) + 0.0).tolist())


def outline_of(robot: Robot, pushed_body: str) -> dict[str, Any]:
    """The standing robot from the "side" and the "front", for the report to draw without the robot's file.

    Each view has the polygons of the geoms of the "pushed" body and of the "other" bodies, and the "bones"
    between the bodies' origins. Points are in m from the ground under the CoM, as in `PushPoint`.
    """
    model, data = robot.model, robot.posed(robot.nominal_pose)
    origin, trunk = _under_com(robot, data), model.body(robot.trunk).id
    bodies = np.flatnonzero(model.body_rootid == trunk)
    geoms = np.flatnonzero(np.isin(model.geom_bodyid, bodies))
    is_pushed = model.body_weldid[model.geom_bodyid[geoms]] == model.body(pushed_body).weldid[0]
    hulls = [hull_spheres(model, data, [geom]) for geom in geoms.tolist()]
    bones = np.array([data.xpos[[model.body_parentid[body], body]] for body in bodies[1:]]) - origin
    views = {}
    for view, axes in (("side", [0, 2]), ("front", [1, 2])):
        polygons = [_polygon((centres - origin)[:, axes], radii) for centres, radii in hulls]
        views[view] = {
            "pushed": list(itertools.compress(polygons, is_pushed)),
            "other": list(itertools.compress(polygons, ~is_pushed)),
            "bones": bones[..., axes].round(3).tolist(),
        }
    return views


def _polygon(centres: Array, radii: Array) -> list[list[float]]:
    """The convex hull of some circles, as its farthest point in each of a few directions."""
    farthest = np.argmax(centres @ _OUTWARD.T + radii[:, None], axis=0)
    points = (centres[farthest] + radii[farthest, None] * _OUTWARD).round(3).tolist()
    return [point for point, _ in itertools.groupby(points)]


def _under_com(robot: Robot, data: Any) -> Array:
    return data.body(robot.trunk).subtree_com - (0, 0, robot.com_height)
