"""What sets the scenes of a batch, and keeps their errands up to date."""

import math

import numpy as np

from ipgym.bodies.builtin import size_ratios
from ipgym.bodies.props import CRATE, block_name
from ipgym.bodies.robot import Robot
from ipgym.core.random import uniform
from ipgym.core.records import Array, Record, box
from ipgym.envs.tasks.skills.errands import run_errands
from ipgym.envs.tasks.skills.hands import grasp, props_record, sense_props
from ipgym.envs.tasks.skills.scenes import Scene, Skill
from ipgym.envs.tasks.skills.state import SCENE_FIELDS, SKILL_FIELDS
from ipgym.simulation.physics import Physics

GRASP = "grasp"
"""The name of the action that follows the joints'."""


class SkillTask:
    """All that it remembers is in the states, and so in a snapshot."""

    info_fields = ("is_success", "errands_done", "challenge")
    """The fields of the state that go into `info`."""

    def __init__(self, skill: Skill, robot: Robot, states: Array, physics: Physics) -> None:
        self._skill, self._states, self._physics = skill, states, physics
        self._size, model = size_ratios(robot)[0], physics.model
        self._props = box(props_record(robot, skill.kit, physics))
        self._blocks = np.array([model.body(block_name(k)).id for k in range(len(skill.kit.blocks))], int)
        self._grips = physics.bind("eq_active") if skill.kit.crate else np.zeros((len(states), 0), bool)
        if skill.kit.crate:
            self._crate, self._unit_inertia = model.body(CRATE).id, model.body(CRATE).inertia.copy()

    def draw(self, env_mask: Array) -> None:
        for row in np.flatnonzero(env_mask).tolist():
            state, scene = self._states[row], Scene(self._size)
            self._skill.draw(scene, np.random.RandomState(int(uniform(state["scene_stream"], 0.0, 2.0**32))))
            self._note(state, scene)
        self.apply(env_mask)

    def _note(self, state: Record, scene: Scene) -> None:
        for name in SKILL_FIELDS | SCENE_FIELDS:
            state[name] = 0
        state["challenge"], state["stairs"], state["crate_mass"] = (
            scene.challenge,
            scene.stairs,
            scene.crate_mass,
        )
        for k, errand in enumerate(scene.errands):
            state["errands"][k], state["goals"][k], state["stands"][k] = errand
        for k, (place, shape) in enumerate(zip(scene.blocks, self._skill.kit.blocks, strict=True)):
            state["blocks"][k], (state["block_roles"][k], state["block_sizes"][k]) = place, shape
        for k, bar in enumerate(scene.bars):
            state["bars"][k] = bar
        if crate := self._skill.kit.crate:
            state["crate_position"], state["crate_rotation"] = scene.crate[:3], _turned(scene.crate[3])
            state["crate_size"] = crate.half_size

    def apply(self, env_mask: Array) -> None:
        """Make each row's model agree with its state. Do this before its physical state is set."""
        physics, count = self._physics, len(self._blocks)
        for row in np.flatnonzero(env_mask) if count else ():
            blocks = self._states["blocks"][row, :count]
            physics.vary("body_pos")[row, self._blocks] = blocks[:, :3]
            physics.vary("body_quat")[row, self._blocks] = [_turned(yaw) for yaw in blocks[:, 3]]
        if self._skill.kit.crate:
            masses = self._states["crate_mass"][env_mask]
            physics.vary("body_mass")[env_mask, self._crate] = masses
            physics.vary("body_inertia")[env_mask, self._crate] = np.outer(masses, self._unit_inertia)
            physics.update_constants(env_mask)

    def place_crate(self, env_mask: Array) -> None:
        if self._skill.kit.crate:
            states = self._states[env_mask]
            self._physics.readings.qpos[env_mask, -7:] = np.c_[
                states["crate_position"], states["crate_rotation"]
            ]

    def act(self, actions: Array, env_mask: Array) -> None:
        grasp(self._states, np.ascontiguousarray(actions[:, -1]), self._grips, env_mask)

    def sense(self, env_mask: Array, elapsed: float) -> None:
        sense_props(self._states, self._props, self._physics.readings, env_mask, elapsed)

    def update(self, env_mask: Array, elapsed: float) -> None:
        run_errands(self._states, env_mask, elapsed)


def _turned(yaw: float) -> tuple[float, float, float, float]:
    return (math.cos(yaw / 2), 0.0, 0.0, math.sin(yaw / 2))
