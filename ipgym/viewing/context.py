"""Opening an OpenGL context for drawing off screen."""

import functools
import importlib
import os
import subprocess
import sys
from typing import Any

_PROBE = """
import mujoco, mujoco.{0}
context = mujoco.{0}.GLContext(8, 8)
context.make_current()
mujoco.MjrContext(mujoco.MjModel.from_xml_string("<mujoco/>"), 100).free()
"""


def open_context(width: int, height: int) -> Any:
    return importlib.import_module(f"mujoco.{_back_end()}").GLContext(width, height)


@functools.cache
def _back_end() -> str:
    """The first back end that works. Each is tried in a child: after one failure, the next aborts the process."""
    if sys.platform == "darwin":
        candidates = ["cgl"]
    elif sys.platform == "win32":
        candidates = ["glfw"]
    else:
        has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        candidates = ["glfw", "egl", "osmesa"] if has_display else ["egl", "osmesa"]
    if (chosen := os.environ.get("MUJOCO_GL", "").lower()) in ("cgl", "egl", "glfw", "osmesa"):
        candidates = [chosen]

    for name in candidates:
        if subprocess.run([sys.executable, "-c", _PROBE.format(name)], capture_output=True).returncode == 0:
            return name
    raise RuntimeError(
        f"rendering needs OpenGL, and none of these works here: {', '.join(candidates)}. Without a display, "
        "install OSMesa (Debian and Ubuntu: apt-get install libosmesa6) and leave MUJOCO_GL unset"
    )
