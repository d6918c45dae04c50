"""A hanging bridge: a chain of planks between the two ends of a frame that swings about its long axis."""

import itertools
import math

import mujoco
import numpy as np

from ipgym.bodies.terrain_geometry import BridgeSpan

SWING_JOINT = "bridge_swing"
PLANK_PREFIX = "plank"
"""The prefix of the planks' body names. A plank's origin is the middle of the near edge of its top face."""
PIVOT_HEIGHT = 2.2
"""The height of the frame's hinge above the ends of the deck, in m."""

_NUM_PLANKS = 10
_HALF_THICKNESS = 0.03  # m
_MASS_PER_METRE = 25.0  # kg
_WOOD_COLOURS = ((0.62, 0.45, 0.28, 1), (0.7, 0.53, 0.34, 1))
_GEOM = mujoco.mjtGeom


def add_bridge(spec: mujoco.MjSpec, ground: mujoco.MjsBody, span: BridgeSpan, swings: bool) -> None:
    """Add a bridge to a scene, as a child of `ground`. Unless it `swings`, its frame is fixed."""
    (x, z), length, half_width = span.start, span.length, span.width / 2
    frame = ground.add_body(name="bridge", pos=(x, 0, z), mass=1, inertia=(1, 1, 1), explicitinertial=True)
    if swings:
        frame.add_joint(name=SWING_JOINT, axis=(1, 0, 0), pos=(0, 0, PIVOT_HEIGHT), damping=60)
    for end, side in itertools.product((0, length), (-half_width, half_width)):
        _add_rope(frame, (end, side, 0), (end, side, PIVOT_HEIGHT))
        _add_rope(frame, (end, side, PIVOT_HEIGHT), (end, 0, PIVOT_HEIGHT))

    # A chain of equal weights is in equilibrium when its slope changes by the same amount at every hinge.
    slopes = 4 * span.sag / length * (np.arange(_NUM_PLANKS) + 0.5 - _NUM_PLANKS / 2) / (_NUM_PLANKS / 2)
    parent, plank_length, pitch = frame, 0.0, 0.0
    for number, slope in enumerate(slopes):
        turn = -math.atan(slope) - pitch
        quat = (math.cos(turn / 2), 0, math.sin(turn / 2), 0)
        parent = parent.add_body(name=f"{PLANK_PREFIX}{number}", pos=(plank_length, 0, 0), quat=quat)
        parent.add_joint(axis=(0, 1, 0), damping=100)
        plank_length, pitch = length / _NUM_PLANKS * math.hypot(1, slope), pitch + turn
        size, mass = (plank_length / 2, half_width, _HALF_THICKNESS), _MASS_PER_METRE * length / _NUM_PLANKS
        plank = parent.add_geom(type=_GEOM.mjGEOM_BOX, pos=(size[0], 0, -size[2]), size=size, mass=mass)
        plank.material, plank.rgba = "", _WOOD_COLOURS[number % 2]
    far_end = spec.add_equality(type=mujoco.mjtEq.mjEQ_CONNECT, objtype=mujoco.mjtObj.mjOBJ_BODY)
    far_end.name1, far_end.name2, far_end.data[:3] = parent.name, frame.name, (plank_length, 0, 0)
    far_end.solimp[:2] = (0.99, 0.999)  # Stiff: in a nearly straight chain a little stretch is a lot of sag.


def _add_rope(body: mujoco.MjsBody, start: tuple[float, ...], end: tuple[float, ...]) -> None:
    """Add a rope that is only drawn: it collides with nothing."""
    rope = body.add_geom(type=_GEOM.mjGEOM_CAPSULE, fromto=(*start, *end), size=(0.015, 0, 0), contype=0)
    rope.material, rope.rgba = "", _WOOD_COLOURS[0]
