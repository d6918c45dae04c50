"""The task component of a skill."""

import math

import mujoco
import numpy as np

from ipgym.bodies.builtin import scale_factors
from ipgym.bodies.props import CRATE, block_name, model_with_props
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError
from ipgym.core.random import uniform
from ipgym.core.records import Array, Record, box
from ipgym.envs.tasks.component import Component
from ipgym.envs.tasks.skills.errands import update_errands
from ipgym.envs.tasks.skills.hands import grasp, props_record, sense_props
from ipgym.envs.tasks.skills.scenes import SKILLS, Scene
from ipgym.envs.tasks.skills.state import SCENE_FIELDS, SKILL_FIELDS
from ipgym.envs.tasks.skills.terms import SKILL_EXTRAS
from ipgym.envs.terms.extra_terms import Context
from ipgym.simulation.physics import Physics


class SkillComponent(Component):
    """Draws the scene of the skill with this name, works the grasp, and tracks the errands."""

    fields, terms = SKILL_FIELDS | SCENE_FIELDS, SKILL_EXTRAS
    info_fields = ("is_success", "errands_done", "challenge")
    action_names = ("grasp",)

    def __init__(self, name: str) -> None:
        self.scene_name, self._skill = name, SKILLS[name]

    def check_robot(self, robot: Robot) -> None:
        if not robot.arms:
            raise InputError(f"the skills are for the humanoid, and this is a {robot.kind}")

    def build_model(self, robot: Robot) -> mujoco.MjModel:
        return model_with_props(robot, self._skill.props)

    def attach(self, context: Context, physics: Physics) -> None:
        self._states, self._physics = context.states, physics
        self._size, model, prop_set = scale_factors(context.robot).length, physics.model, self._skill.props
        self._props = box(props_record(context.robot, prop_set, physics))
        self._blocks = np.array([model.body(block_name(k)).id for k in range(len(prop_set.blocks))], int)
        self._grips = physics.bind("eq_active") if prop_set.crate else np.zeros((len(self._states), 0), bool)
        if prop_set.crate:
            self._crate, self._unit_inertia = model.body(CRATE).id, model.body(CRATE).inertia.copy()

    def detach(self) -> None:
        del self._grips

    def before_reset(self, env_mask: Array) -> None:
        for env in np.flatnonzero(env_mask).tolist():
            state, scene = self._states[env], Scene(self._size)
            self._skill.draw(scene, np.random.RandomState(int(uniform(state["scene_stream"], 0.0, 2.0**32))))
            self._store_scene(state, scene)
        self.update_models(env_mask)

    def _store_scene(self, state: Record, scene: Scene) -> None:
        """Write a new scene into an env's state."""
        for name in self.fields:
            state[name] = 0
        for name in ("challenge", "stairs", "crate_mass"):
            state[name] = getattr(scene, name)
        for k, errand in enumerate(scene.errands):
            state["errands"][k], state["goals"][k], state["stands"][k] = errand
        for k, (pose, shape) in enumerate(zip(scene.blocks, self._skill.props.blocks, strict=True)):
            state["blocks"][k], (state["block_roles"][k], state["block_sizes"][k]) = pose, shape
        for k, bar in enumerate(scene.bars):
            state["bars"][k] = bar
        if crate := self._skill.props.crate:
            state["crate_position"] = scene.crate[:3]
            state["crate_rotation"] = _yaw_quaternion(scene.crate[3])
            state["crate_size"] = crate.half_size

    def update_models(self, env_mask: Array) -> None:
        """Give these envs' models the blocks' poses and the crate's mass that their states hold."""
        physics, count = self._physics, len(self._blocks)
        for env in np.flatnonzero(env_mask) if count else ():
            blocks = self._states["blocks"][env, :count]
            physics.model_field("body_pos")[env, self._blocks] = blocks[:, :3]
            rotations = [_yaw_quaternion(yaw) for yaw in blocks[:, 3]]
            physics.model_field("body_quat")[env, self._blocks] = rotations
        if self._skill.props.crate:
            masses = self._states["crate_mass"][env_mask]
            physics.model_field("body_mass")[env_mask, self._crate] = masses
            physics.model_field("body_inertia")[env_mask, self._crate] = np.outer(masses, self._unit_inertia)
            physics.update_constants(env_mask)

    def reset(self, env_mask: Array) -> None:
        if self._skill.props.crate:
            states = self._states[env_mask]
            crate_pose = np.c_[states["crate_position"], states["crate_rotation"]]
            self._physics.readings.qpos[env_mask, -7:] = crate_pose

    def before_step(self, actions: Array, env_mask: Array) -> None:
        grasp(self._states, np.ascontiguousarray(actions[:, -1]), self._grips, env_mask)

    def sense(self, env_mask: Array, elapsed: float) -> None:
        sense_props(self._states, self._props, self._physics.readings, env_mask, elapsed)

    def after_step(self, env_mask: Array, elapsed: float) -> None:
        update_errands(self._states, env_mask, elapsed)


def _yaw_quaternion(yaw: float) -> tuple[float, float, float, float]:
    return (math.cos(yaw / 2), 0.0, 0.0, math.sin(yaw / 2))
