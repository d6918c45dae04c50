"""Offscreen rendering of a robot, from a tracking camera."""

import atexit
import functools
import weakref

import mujoco
import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.records import Array
from ipgym.viewing.context import open_context
from ipgym.viewing.moment import Moment
from ipgym.viewing.overlays import draw_overlays
from ipgym.viewing.posed_robot import PosedRobot


class Camera:
    """Renders moments to RGB images. It has its own `MjData`, so it cannot disturb a simulation.

    OpenGL is opened at the first image, so an env that never renders does not need it. `width` and `height`
    are in pixels. `azimuth` is the way that it looks, in degrees: 0 is from behind, and 90 from the right.
    """

    def __init__(self, robot: Robot, width: int = 640, height: int = 480, azimuth: float = 115) -> None:
        self._robot, self._azimuth = robot, azimuth
        self._viewport = mujoco.MjrRect(0, 0, width, height)
        self._camera = mujoco.MjvCamera()

    def draw(self, moment: Moment) -> Array:
        """Render the robot and the balance overlays, as a (height, width, 3) array of uint8."""
        model, renderer, posed, camera = self._robot.model, self._renderer, self._posed, self._camera
        camera.lookat[:] = posed.set_pose(moment)
        # Otherwise the infinite floor would be tiled around the camera of the previous image.
        mujoco.mjv_updateCamera(model, posed.data, camera, renderer.scene)
        all_geoms = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(model, posed.data, mujoco.MjvOption(), None, camera, all_geoms, renderer.scene)
        draw_overlays(renderer.scene, camera, posed, moment.state)
        return renderer.render()

    def close(self) -> None:
        """Free the OpenGL resources, if there are any. A later `draw` opens them again."""
        if renderer := vars(self).pop("_renderer", None):
            renderer.close()

    @functools.cached_property
    def _posed(self) -> PosedRobot:
        posed = PosedRobot(self._robot, mujoco.MjData(self._robot.model))
        posed.fit_camera(self._camera, self._azimuth, self._viewport.width / self._viewport.height)
        return posed

    @functools.cached_property
    def _renderer(self) -> "_Renderer":
        return _Renderer(self._robot.model, self._viewport)


class _Renderer:
    """An OpenGL context, MuJoCo's offscreen buffers in it, and the scene that they render."""

    def __init__(self, model: mujoco.MjModel, viewport: mujoco.MjrRect) -> None:
        self._viewport, self._gl = viewport, open_context(viewport.width, viewport.height)
        self._gl.make_current()
        self._buffers = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._buffers)
        self.scene = mujoco.MjvScene(model, maxgeom=1000)
        self.close = weakref.finalize(self, _free, self._gl, self._buffers)
        atexit.register(self.close)  # It must run before EGL's own exit handler, which closes the display.

    def render(self) -> Array:
        self._gl.make_current()
        mujoco.mjr_render(self._viewport, self.scene, self._buffers)
        pixels = np.empty((self._viewport.height, self._viewport.width, 3), np.uint8)
        mujoco.mjr_readPixels(pixels, None, self._viewport, self._buffers)
        return pixels[::-1].copy()  # OpenGL's first row is the bottom one.


def _free(gl: "mujoco.GLContext", buffers: mujoco.MjrContext) -> None:
    gl.make_current()  # If another context were current, its textures and buffers would be freed instead.
    buffers.free()
    gl.free()
