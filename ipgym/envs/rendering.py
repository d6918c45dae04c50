"""What `render` does, for one env or a batch."""

import abc

import gymnasium as gym

from ipgym.core.memory import check_memory
from ipgym.core.records import Array
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.envs.simulation import Simulation
from ipgym.viewing.camera import Camera
from ipgym.viewing.window import Window

_BYTES_PER_IMAGE = 640 * 480 * 3


class Renderer(abc.ABC):
    """Draws a simulation in its `render_mode`."""

    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self.is_live = sim.options.render_mode == "human"
        """Whether the env must render after every reset and step."""

    def render(self) -> tuple[Array, ...] | None:
        """An RGB image of each env. In "human" mode a window shows the first env, and this returns None."""
        if self._sim.options.render_mode is None:
            gym.logger.warn("render() draws nothing unless the env is made with a render_mode")
            return None
        self._sim.require_started("render")
        return self._draw()

    def close(self) -> None:  # noqa: B027 (not every renderer holds anything)
        """Free the window and the graphics context, if there are any."""

    @abc.abstractmethod
    def _draw(self) -> tuple[Array, ...] | None: ...


class RobotRenderer(Renderer):
    """Draws a full robot with MuJoCo, off screen or in a window."""

    def __init__(self, sim: RobotSimulation) -> None:
        super().__init__(sim)
        self._robot, self._camera = sim.robot, Camera(sim.robot)
        self._window: Window | None = None

    def _draw(self) -> tuple[Array, ...] | None:
        sim = self._sim
        if not self.is_live:
            check_memory(f"pictures of {sim.num_envs:,} envs", sim.num_envs * _BYTES_PER_IMAGE)
            return tuple(self._camera.draw(sim.moment(env)) for env in range(sim.num_envs))
        self._window = self._window or Window(self._robot, sim.dt)
        self._window.show(sim.moment(0))
        return None

    def close(self) -> None:
        self._camera.close()
        if self._window:
            self._window.close()
            self._window = None
