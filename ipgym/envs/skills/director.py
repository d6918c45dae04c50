"""What sets the scenes of a batch, and keeps their errands up to date."""

import math

import numpy as np

from ipgym.bodies.props import CRATE, block_name
from ipgym.bodies.robot import Robot
from ipgym.bodies.stock import size_ratios
from ipgym.core.random import uniform
from ipgym.core.records import Array, Record, box
from ipgym.envs.skills.errands import run_errands
from ipgym.envs.skills.hands import grasp, props_record, sense_props
from ipgym.envs.skills.scenes import Scene, Skill
from ipgym.envs.skills.state import SCENE_FIELDS, SKILL_FIELDS
from ipgym.simulation.physics import Physics

GRASP = "grasp"
"""The name of the action that follows the joints'."""


class Director:
    """All that it remembers is in the states, and so in a snapshot."""

    reported = ("is_success", "errands_done", "challenge")
    """The fields of the state that go into `info`."""

    def __init__(self, skill: Skill, robot: Robot, states: Array, physics: Physics) -> None:
        self._skill, self._states, self._physics = skill, states, physics
        self._size, model = size_ratios(robot)[0], physics.model
        self._props = box(props_record(robot, skill.kit, physics))
        self._blocks = np.array([model.body(block_name(k)).id for k in range(len(skill.kit.blocks))], int)
        self._grips = physics.bind("eq_active") if skill.kit.crate else np.zeros((len(states), 0), bool)
        if skill.kit.crate:
            self._crate, self._unit_inertia = model.body(CRATE).id, model.body(CRATE).inertia.copy()

    def draw(self, rows: Array) -> None:
        for row in np.flatnonzero(rows).tolist():
            s, scene = self._states[row], Scene(self._size)
            self._skill.draw(scene, np.random.RandomState(int(uniform(s["scene_stream"], 0.0, 2.0**32))))
            self._note(s, scene)
        self.apply(rows)

    def _note(self, s: Record, scene: Scene) -> None:
        for name in SKILL_FIELDS | SCENE_FIELDS:
            s[name] = 0
        s["challenge"], s["stairs"], s["crate_mass"] = scene.challenge, scene.stairs, scene.crate_mass
        for k, errand in enumerate(scene.errands):
            s["errands"][k], s["goals"][k], s["stands"][k] = errand
        for k, (place, shape) in enumerate(zip(scene.blocks, self._skill.kit.blocks, strict=True)):
            s["blocks"][k], (s["block_roles"][k], s["block_sizes"][k]) = place, shape
        for k, bar in enumerate(scene.bars):
            s["bars"][k] = bar
        if crate := self._skill.kit.crate:
            s["crate_position"], s["crate_rotation"] = scene.crate[:3], _turned(scene.crate[3])
            s["crate_size"] = crate.half_size

    def apply(self, rows: Array) -> None:
        """Make each row's model agree with its state. Do this before its physical state is set."""
        physics, count = self._physics, len(self._blocks)
        for row in np.flatnonzero(rows) if count else ():
            blocks = self._states["blocks"][row, :count]
            physics.vary("body_pos")[row, self._blocks] = blocks[:, :3]
            physics.vary("body_quat")[row, self._blocks] = [_turned(yaw) for yaw in blocks[:, 3]]
        if self._skill.kit.crate:
            masses = self._states["crate_mass"][rows]
            physics.vary("body_mass")[rows, self._crate] = masses
            physics.vary("body_inertia")[rows, self._crate] = np.outer(masses, self._unit_inertia)
            physics.update_constants(rows)

    def place_crate(self, rows: Array) -> None:
        if self._skill.kit.crate:
            states = self._states[rows]
            self._physics.readings.qpos[rows, -7:] = np.c_[states["crate_position"], states["crate_rotation"]]

    def act(self, actions: Array, rows: Array) -> None:
        grasp(self._states, np.ascontiguousarray(actions[:, -1]), self._grips, rows)

    def sense(self, rows: Array, elapsed: float) -> None:
        sense_props(self._states, self._props, self._physics.readings, rows, elapsed)

    def update(self, rows: Array, elapsed: float) -> None:
        run_errands(self._states, rows, elapsed)


def _turned(yaw: float) -> tuple[float, float, float, float]:
    return (math.cos(yaw / 2), 0.0, 0.0, math.sin(yaw / 2))
