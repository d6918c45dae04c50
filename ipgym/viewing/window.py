"""MuJoCo's own viewer, following a body."""

import atexit
import collections
import copy
import threading
import time
from collections.abc import Iterator

import mujoco

from ipgym.bodies.robot import Robot
from ipgym.core.errors import GraphicsError
from ipgym.core.records import Array
from ipgym.viewing.context import require_display
from ipgym.viewing.moment import Moment
from ipgym.viewing.overlays import draw_overlays
from ipgym.viewing.stage import Stage


class Window:
    """It shows its own copy of the model, so that nothing done in it reaches a simulation unasked."""

    def __init__(self, robot: Robot, period: float) -> None:
        require_display()
        from mujoco import viewer  # It loads GLFW.

        self._period = period
        model = copy.copy(robot.model)
        self._data = mujoco.MjData(model)
        self._stage = Stage(robot, self._data)
        self._keys: collections.deque[int] = collections.deque(maxlen=64)
        earlier = set(threading.enumerate())
        try:
            self._handle = viewer.launch_passive(
                model, self._data, key_callback=self._keys.append, show_left_ui=False, show_right_ui=False
            )
        except RuntimeError as error:
            raise GraphicsError(f"{error}, as in: mjpython -m ipgym view coros") from None
        self._threads = set(threading.enumerate()) - earlier
        atexit.register(self.close)  # Before GLFW's own exit handler, which would crash a running viewer.
        with self._handle.lock():
            self._stage.frame(self._handle.cam, azimuth=115, aspect=1)
            self._handle.perturb.select = model.body(robot.torso).id
            self._handle.perturb.localpos[:] = model.body(robot.torso).ipos
        self._due = time.monotonic()

    @property
    def is_open(self) -> bool:
        return self._handle.is_running()

    @property
    def shove(self) -> Array:
        """The wrench on each part from the mouse, as MuJoCo's `xfrc_applied`."""
        return self._data.xfrc_applied.copy()

    def key_presses(self) -> Iterator[int]:
        """The GLFW codes of the keys pressed since the last call."""
        while self._keys:
            yield self._keys.popleft()

    def write(self, lines: dict[str, str]) -> None:
        """Show two columns of text in a corner."""
        self._handle.set_texts((None, None, "\n".join(lines), "\n".join(lines.values())))

    def show(self, moment: Moment) -> None:
        """Draw a moment, and wait so that moments follow each other in real time."""
        if not self.is_open:
            return
        with self._handle.lock():
            self._handle.cam.lookat[:] = self._stage.pose(moment)
            self._handle.user_scn.ngeom = 0
            draw_overlays(self._handle.user_scn, self._handle.cam, self._stage, moment.state)
        self._handle.sync()
        now = time.monotonic()
        self._due = max(self._due + self._period, now)
        time.sleep(self._due - now)

    def close(self) -> None:
        atexit.unregister(self.close)
        self._handle.close()
        for thread in self._threads:
            thread.join(timeout=5)
