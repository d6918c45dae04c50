"""Finding an OpenGL back end that works."""

import functools
import importlib
import os
import subprocess
import sys
from typing import Any

from ipgym.core.errors import GraphicsError

_PROBE = """
import mujoco, mujoco.{0}
context = mujoco.{0}.GLContext(8, 8)
context.make_current()
mujoco.MjrContext(mujoco.MjModel.from_xml_string("<mujoco/>"), 100).free()
"""


def open_context(width: int, height: int) -> Any:
    return importlib.import_module(f"mujoco.{_back_end()}").GLContext(width, height)


def require_display() -> None:
    """Without one, MuJoCo's viewer would end the process or wait for ever."""
    if sys.platform != "darwin" and not (_has_display() and _works("glfw")):
        raise GraphicsError(
            "a window needs a display with OpenGL, and there is none here: "
            "use `ipgym view --video FILE`, or render_mode='rgb_array'"
        )


def _back_end() -> str:
    if (chosen := os.environ.get("MUJOCO_GL", "").lower()) in ("cgl", "egl", "glfw", "osmesa"):
        candidates = [chosen]
    elif sys.platform == "linux":
        candidates = ["glfw", "egl", "osmesa"] if _has_display() else ["egl", "osmesa"]
    else:
        candidates = ["cgl" if sys.platform == "darwin" else "glfw"]
    for name in candidates:
        if _works(name):
            return name
    raise GraphicsError(
        f"rendering needs OpenGL, and none of these works here: {', '.join(candidates)}. Without a display, "
        "install OSMesa (Debian and Ubuntu: apt-get install libosmesa6) and leave MUJOCO_GL unset"
    )


def _has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


@functools.cache
def _works(back_end: str) -> bool:
    """Try it in a child: after one back end has failed, the next would abort this process."""
    return (
        subprocess.run([sys.executable, "-c", _PROBE.format(back_end)], capture_output=True).returncode == 0
    )
