"""A hanging bridge: a chain of planks between the two ends of a frame that swings about its long axis."""

import itertools
import math

import mujoco
import numpy as np

from ipgym.bodies.landscape import Span

SWING_JOINT = "bridge_swing"
PLANK = "plank"
"""How the names of the planks' bodies begin. A plank's origin is the middle of the near edge of its top."""
HANG = 2.2
"""How far above the ends of the deck the frame is hinged, in metres."""

_PLANKS = 10
_HALF_THICKNESS = 0.03  # metres
_MASS_PER_METRE = 25.0  # kg
_WOOD = ((0.62, 0.45, 0.28, 1), (0.7, 0.53, 0.34, 1))
_GEOM = mujoco.mjtGeom


def add_bridge(spec: mujoco.MjSpec, ground: mujoco.MjsBody, span: Span, swings: bool) -> None:
    (x, z), length, half_width = span.start, span.length, span.width / 2
    frame = ground.add_body(name="bridge", pos=(x, 0, z), mass=1, inertia=(1, 1, 1), explicitinertial=True)
    if swings:
        frame.add_joint(name=SWING_JOINT, axis=(1, 0, 0), pos=(0, 0, HANG), damping=60)
    for end, side in itertools.product((0, length), (-half_width, half_width)):
        _rope(frame, (end, side, 0), (end, side, HANG))
        _rope(frame, (end, side, HANG), (end, 0, HANG))

    # Equal weights hang in balance where the slope changes by the same amount at every hinge.
    slopes = 4 * span.sag / length * (np.arange(_PLANKS) + 0.5 - _PLANKS / 2) / (_PLANKS / 2)
    parent, reach, pitch = frame, 0.0, 0.0
    for number, slope in enumerate(slopes):
        turn = -math.atan(slope) - pitch
        parent = parent.add_body(
            name=f"{PLANK}{number}", pos=(reach, 0, 0), quat=(math.cos(turn / 2), 0, math.sin(turn / 2), 0)
        )
        parent.add_joint(axis=(0, 1, 0), damping=100)
        reach, pitch = length / _PLANKS * math.hypot(1, slope), pitch + turn
        parent.add_geom(
            type=_GEOM.mjGEOM_BOX,
            pos=(reach / 2, 0, -_HALF_THICKNESS),
            size=(reach / 2, half_width, _HALF_THICKNESS),
            mass=_MASS_PER_METRE * length / _PLANKS,
            material="",
            rgba=_WOOD[number % 2],
        )
    tie = spec.add_equality(type=mujoco.mjtEq.mjEQ_CONNECT, objtype=mujoco.mjtObj.mjOBJ_BODY)
    tie.name1, tie.name2, tie.data[:3] = parent.name, frame.name, (reach, 0, 0)
    tie.solimp[:2] = (0.99, 0.999)  # The chain is nearly straight, so a little stretch is a lot of sag.


def _rope(body: mujoco.MjsBody, start: tuple[float, ...], end: tuple[float, ...]) -> None:
    rope = body.add_geom(type=_GEOM.mjGEOM_CAPSULE, fromto=(*start, *end), size=(0.015, 0, 0), contype=0)
    rope.material, rope.rgba = "", _WOOD[0]
