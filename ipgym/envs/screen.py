"""What `render` does, for one env or many."""

import gymnasium as gym

from ipgym.core.memory import check_memory
from ipgym.core.records import Array
from ipgym.envs.world import World
from ipgym.viewing.camera import Camera
from ipgym.viewing.window import Window

_BYTES_OF_A_PICTURE = 640 * 480 * 3


class Screen:
    def __init__(self, world: World) -> None:
        self._world = world
        self._camera = Camera(world.robot)
        self._window: Window | None = None
        self.is_live = world.options.render_mode == "human"
        """Whether every reset and step is to be shown."""

    def render(self) -> tuple[Array, ...] | None:
        """A picture of each body. The window shows the first, and gives no picture."""
        world = self._world
        if world.options.render_mode is None:
            gym.logger.warn("render() draws nothing unless the env is made with a render_mode")
            return None
        world.require_started("render")
        if not self.is_live:
            check_memory(f"pictures of {world.count:,} envs", world.count * _BYTES_OF_A_PICTURE)
            return tuple(self._camera.draw(world.moment(row)) for row in range(world.count))
        self._window = self._window or Window(world.robot, world.period)
        self._window.show(world.moment(0))
        return None

    def close(self) -> None:
        self._camera.close()
        if self._window:
            self._window.close()
            self._window = None
