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
from ipgym.viewing.moment import Moment
from ipgym.viewing.overlays import draw_overlays
from ipgym.viewing.stage import Stage


class Camera:
    """Opens OpenGL at the first picture. It draws from its own data, and so cannot disturb a simulation."""

    def __init__(self, robot: Robot, width: int = 640, height: int = 480, azimuth: float = 115) -> None:
        self._robot, self._azimuth = robot, azimuth
        self._viewport = mujoco.MjrRect(0, 0, width, height)
        self._view = mujoco.MjvCamera()

    def draw(self, moment: Moment) -> Array:
        """The body and its balance quantities, as (height, width, 3) bytes."""
        model, canvas, stage = self._robot.model, self._canvas, self._stage
        self._view.lookat[:] = stage.pose(moment)
        # Otherwise the endless floor would be laid out around the last picture's camera.
        mujoco.mjv_updateCamera(model, stage.data, self._view, canvas.scene)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            model, stage.data, mujoco.MjvOption(), None, self._view, everything, canvas.scene
        )
        draw_overlays(canvas.scene, self._view, stage, moment.state)

        canvas.context.make_current()
        mujoco.mjr_render(self._viewport, canvas.scene, canvas.renderer)
        pixels = np.empty((self._viewport.height, self._viewport.width, 3), np.uint8)
        mujoco.mjr_readPixels(pixels, None, self._viewport, canvas.renderer)
        return pixels[::-1].copy()

    def close(self) -> None:
        if canvas := vars(self).pop("_canvas", None):
            canvas.close()

    @functools.cached_property
    def _stage(self) -> Stage:
        stage = Stage(self._robot, mujoco.MjData(self._robot.model))
        stage.frame(self._view, self._azimuth, self._viewport.width / self._viewport.height)
        return stage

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
        # Freed in any other context, the renderer would take that one's textures and buffers with it.
        self.close = weakref.finalize(self, _free, self.context, self.renderer)
        atexit.register(self.close)  # Before EGL's own exit handler, which closes the display.


def _free(context: Any, renderer: mujoco.MjrContext) -> None:
    context.make_current()
    renderer.free()
    context.free()
