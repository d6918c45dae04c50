"""Pictures of a robot, from a camera that follows it."""

import atexit
import functools
import weakref
from typing import Any

import mujoco
import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.records import Array
from ipgym.viewing.context import open_context


class Camera:
    """Opens OpenGL at the first picture, and draws from its own data, so that it cannot disturb a simulation."""

    def __init__(self, robot: Robot, width: int = 640, height: int = 480, azimuth: float = 115) -> None:
        self._robot = robot
        self._viewport = mujoco.MjrRect(0, 0, width, height)
        self._view = mujoco.MjvCamera()
        self._view.distance, self._view.azimuth, self._view.elevation = 3.3 * robot.leg_length, azimuth, -12

    def draw(self, qpos: Array) -> Array:
        """The robot in this configuration, as (height, width, 3) bytes."""
        model, canvas = self._robot.model, self._canvas
        canvas.data.qpos[:] = qpos
        mujoco.mj_kinematics(model, canvas.data)
        x, y, _ = canvas.data.body(self._robot.trunk).xpos
        self._view.lookat[:] = (x, y, 0.9 * self._robot.leg_length)
        canvas.data.light_xdir[:] = model.light_dir
        canvas.data.light_xpos[:] = model.light_pos + np.array([x, y, 0])
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            model, canvas.data, mujoco.MjvOption(), None, self._view, everything, canvas.scene
        )

        canvas.context.make_current()
        mujoco.mjr_render(self._viewport, canvas.scene, canvas.renderer)
        pixels = np.empty((self._viewport.height, self._viewport.width, 3), np.uint8)
        mujoco.mjr_readPixels(pixels, None, self._viewport, canvas.renderer)
        return pixels[::-1].copy()

    def close(self) -> None:
        if canvas := vars(self).pop("_canvas", None):
            canvas.close()

    @functools.cached_property
    def _canvas(self) -> "_Canvas":
        return _Canvas(self._robot.model, self._viewport.width, self._viewport.height)


class _Canvas:
    def __init__(self, model: mujoco.MjModel, width: int, height: int) -> None:
        self.context = open_context(width, height)
        self.context.make_current()
        self.renderer = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self.renderer)
        self.scene = mujoco.MjvScene(model, maxgeom=1000)
        self.data = mujoco.MjData(model)
        # Freed in any other context, the renderer would take that one's textures and buffers with it.
        self.close = weakref.finalize(self, _free, self.context, self.renderer)
        atexit.register(self.close)  # Before EGL's own exit handler, which closes the display.


def _free(context: Any, renderer: mujoco.MjrContext) -> None:
    context.make_current()
    renderer.free()
    context.free()
