"""`WrittenScene`: what a `Robot` knows of the user's scene in which it runs, unchanged."""

import dataclasses
import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import mujoco

from ipgym.bodies.digest import physics_digest
from ipgym.core.records import Array


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class WrittenScene:
    """A user's MJCF scene that is simulated as written: with its own solver, flags, contacts and floor.

    Attributes:
        settings: The file's path under "model", and whatever a robot description said of it.
        name: The model's name in the file, or else the file's.
        written: The file's compiled model, with nothing added but a floor if it had none.
        timestep: The physics step in use, in s. A policy description may choose another than the file's.
        notes: A sentence for each thing that was added to the file, or assumed.
        floor_height: The floor's height under the robot's start, in m.
        start_qpos: The whole scene's `qpos`, with the robot standing on the floor in its nominal pose.
        start_heading: The robot's yaw there, in rad.
        root_velocities: The `qvel` that moves the robot at 1 m/s along the world's x, and along its y.
        upright_qpos: Like `start_qpos`, with the robot over the origin and facing x.
        trunk_offset: The point between the hips, in the root body's frame, in m.
        trunk_rotation: The quaternion from the root body's frame to one with x forward and z up.
        controls: For each actuated joint, the index of its target in `ctrl`, and the control per rad.
        is_implied: Whether nobody chose this scene: it stands for those of several descriptions, which have
            the same physics. Each then runs on its own file, with its own keyframes and sites.
    """

    settings: Mapping[str, Any]
    name: str
    written: mujoco.MjModel
    timestep: float
    notes: tuple[str, ...]
    floor_height: float
    start_qpos: Array
    start_heading: float
    root_velocities: Array
    upright_qpos: Array
    trunk_offset: Array
    trunk_rotation: Array
    controls: Mapping[str, tuple[int, float]]
    is_implied: bool = False

    def __repr__(self) -> str:
        return f"WrittenScene({self.name}, {self.digest})"

    @property
    def path(self) -> Path:
        """The MJCF file."""
        return Path(self.settings["model"])

    @functools.cached_property
    def digest(self) -> str:
        """A digest of the scene's physics at `timestep`. A policy's gains and pose do not change it."""
        return physics_digest(self.written, self.timestep)
