"""What `render` does, for one env or many."""

import gymnasium as gym

from ipgym.core.memory import check_memory
from ipgym.core.records import Array
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.viewing.camera import Camera
from ipgym.viewing.window import Window

_BYTES_OF_A_PICTURE = 640 * 480 * 3


class Screen:
    def __init__(self, sim: RobotSimulation) -> None:
        self.simulation = sim
        self._camera = Camera(sim.robot)
        self._window: Window | None = None
        self.is_live = sim.options.render_mode == "human"
        """Whether every reset and step is to be shown."""

    def render(self) -> tuple[Array, ...] | None:
        """A picture of each body. The window shows the first, and gives no picture."""
        sim = self.simulation
        if sim.options.render_mode is None:
            gym.logger.warn("render() draws nothing unless the env is made with a render_mode")
            return None
        sim.require_started("render")
        if not self.is_live:
            check_memory(f"pictures of {sim.num_envs:,} envs", sim.num_envs * _BYTES_OF_A_PICTURE)
            return tuple(self._camera.draw(sim.moment(row)) for row in range(sim.num_envs))
        self._window = self._window or Window(sim.robot, sim.dt)
        self._window.show(sim.moment(0))
        return None

    def close(self) -> None:
        self._camera.close()
        if self._window:
            self._window.close()
            self._window = None
