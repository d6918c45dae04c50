"""The balance quantities, drawn into a scene. The colours are those of the report's view from above."""

import mujoco
import numpy as np

from ipgym.bodies.builtin import size_ratios
from ipgym.bodies.room import WALL_HEIGHT
from ipgym.core.records import Array, Record
from ipgym.viewing.props import draw_props
from ipgym.viewing.stage import Stage

Colour = tuple[float, float, float, float]

POLYGON = (1.0, 0.82, 0.1, 1.0)
ZMP = (0.8, 0.1, 0.12, 1.0)
CAPTURE_POINT = (0.0, 0.66, 0.45, 1.0)
STEP_TARGET = (0.1, 0.3, 0.9, 1.0)
PUSH = (0.55, 0.2, 0.7, 1.0)
FOOTHOLDS = ((0.15, 0.45, 0.85, 1.0), (0.95, 0.5, 0.1, 1.0))
WALL, HOLE, GOAL = (0.55, 0.5, 0.45, 0.45), (0.03, 0.03, 0.05, 1.0), (0.2, 0.75, 0.3, 1.0)

_PUSH_LINGERS = 0.6  # seconds: the push itself lasts only a few frames
_IN_FRONT = 0.5  # Most marks lie under a foot or inside the body.
_SOLE = np.array([0.145, 0.065])  # leg lengths: half the length and width of a foothold's outline
_GEOM = mujoco.mjtGeom


def draw_overlays(scene: mujoco.MjvScene, view: mujoco.MjvCamera, stage: Stage, state: Record) -> None:
    """Add to a scene that shows the stage, posed in this state."""
    if "footholds" in state.dtype.names:
        _draw_room(_Pen(scene, view, stage.robot.leg_length, 1.0), stage, state)
        _draw_footholds(_Pen(scene, view, stage.robot.leg_length, 1.0), stage, state)
    if "errands" in state.dtype.names:
        draw_props(scene, state)
    _draw_balance(_Pen(scene, view, stage.robot.leg_length, _IN_FRONT), stage, state)
    _draw_push(_Pen(scene, view, stage.robot.leg_length, 1.0), stage, state)


def _draw_balance(pen: "_Pen", stage: Stage, state: Record) -> None:
    corners = [stage.ground_at(vertex)[0] for vertex in state.support_polygon[: state.support_size]]
    for start, end in zip(corners, corners[1:] + corners[:1], strict=True):
        pen.line(_GEOM.mjGEOM_CAPSULE, start, end, 0.006, POLYGON)
    middle, normal = stage.ground_at(state.step_target)
    for diagonal in ((1, 1, 0), (1, -1, 0)):
        arm = 0.06 * stage.robot.leg_length * np.cross(normal, diagonal)
        pen.line(_GEOM.mjGEOM_CAPSULE, middle - arm, middle + arm, 0.007, STEP_TARGET)
    pen.ball(stage.ground_at(state.capture_point)[0], 0.026, CAPTURE_POINT)
    if state.zmp_valid:
        pen.ball(state.zmp, 0.022, ZMP)
        pen.line(_GEOM.mjGEOM_CAPSULE, state.zmp, state.com, 0.006, ZMP)
    pen.ball(state.com, 0.04, ZMP)


def _draw_footholds(pen: "_Pen", stage: Stage, state: Record) -> None:
    """The outline of a sole on each, in its leg's colour: the feet's last two, and those to come."""
    coming = [((state.foothold_leg + k) % 2, state.footholds[k]) for k in range(state.foothold_count)]
    half_length, half_width = _SOLE * stage.robot.leg_length
    for leg, (x, y, heading) in [*enumerate(state.last_footholds), *coming] if coming else ():
        middle, normal = stage.ground_at(np.array([x, y]))
        left = np.cross(normal, (np.cos(heading), np.sin(heading), 0))
        ahead, left = half_length * np.cross(left, normal), half_width * left
        corners = middle + np.array([-ahead - left, -ahead + left, ahead + left, 1.3 * ahead, ahead - left])
        for start, end in zip(corners, np.roll(corners, 1, axis=0), strict=True):
            pen.line(_GEOM.mjGEOM_CAPSULE, start, end, 0.007, FOOTHOLDS[leg])


def _draw_room(pen: "_Pen", stage: Stage, state: Record) -> None:
    """Walls can be seen through, since they often stand between the camera and the body."""
    if not state.walls.any():
        return
    for hole in state.holes:
        pen.block(hole, 0.002, HOLE)
    for wall in state.walls:
        pen.block(wall, WALL_HEIGHT * size_ratios(stage.robot)[0], WALL)
    foot, top = np.append(state.goal, 0.0), np.append(state.goal, 2.2 * stage.robot.leg_length)
    pen.line(_GEOM.mjGEOM_CYLINDER, foot, top, 0.01, GOAL)
    pen.ball(top, 0.08, GOAL)


def _draw_push(pen: "_Pen", stage: Stage, state: Record) -> None:
    """An arrow that points at the place pushed. Its length grows with the force, and it fades afterwards."""
    size, age = np.linalg.norm(state.last_push_force), state.time - state.last_push_time
    if size == 0 or age >= _PUSH_LINGERS:
        return
    robot, part = stage.robot, stage.data.body(state.last_push_part)
    place = part.xipos + part.xmat.reshape(3, 3) @ state.last_push_arm
    back = -state.last_push_force / size
    gap = max(0.17 * robot.leg_length, stage.depth_in(part.id, place, back))
    length = robot.leg_length * (0.3 + 0.3 * min(size / (robot.mass * robot.gravity), 2.0))
    colour = (*PUSH[:3], min(2 * (1 - age / _PUSH_LINGERS), 1.0))
    pen.arrow(place + (gap + length) * back, place + gap * back, 0.035, colour)


class _Pen:
    """Radii are in units of `unit`.

    A `depth` under 1 shrinks the drawing toward the eye: it looks the same, but nothing hides it.
    """

    def __init__(self, scene: mujoco.MjvScene, view: mujoco.MjvCamera, unit: float, depth: float) -> None:
        self._scene, self._unit, self._depth = scene, unit * depth, depth
        turn, tilt = np.radians([view.azimuth, view.elevation])
        gaze = np.array([np.cos(tilt) * np.cos(turn), np.cos(tilt) * np.sin(turn), np.sin(tilt)])
        self._eye = view.lookat - view.distance * gaze

    def ball(self, centre: Array, radius: float, colour: Colour) -> mujoco.MjvGeom:
        geom = self._scene.geoms[self._scene.ngeom]
        self._scene.ngeom += 1
        size, rgba = np.full(3, radius * self._unit), np.array(colour, np.float32)
        mujoco.mjv_initGeom(geom, _GEOM.mjGEOM_SPHERE, size, self._moved(centre), np.eye(3).ravel(), rgba)
        geom.category, geom.emission = mujoco.mjtCatBit.mjCAT_DECOR, 0.3  # Decor casts no shadow.
        return geom

    def line(self, kind: mujoco.mjtGeom, start: Array, end: Array, radius: float, colour: Colour) -> None:
        geom = self.ball(start, radius, colour)
        mujoco.mjv_connector(geom, kind, radius * self._unit, self._moved(start), self._moved(end))

    def block(self, box: Array, height: float, colour: Colour) -> None:
        """It stands on level ground, from the lowest x and y in `box` to the highest."""
        low, high = np.append(box[:2], 0.0), np.append(box[2:], height)
        geom = self.ball((low + high) / 2, 0.0, colour)
        geom.type, geom.size[:] = _GEOM.mjGEOM_BOX, self._depth * (high - low) / 2

    def arrow(self, tail: Array, tip: Array, radius: float, colour: Colour) -> None:
        # MuJoCo draws an arrow half as long as its connector.
        self.line(_GEOM.mjGEOM_ARROW, tail, tail + 2 * (tip - tail), radius, colour)

    def _moved(self, point: Array) -> Array:
        return self._eye + self._depth * (point - self._eye)
