"""A batch of bodies doing a task: the one implementation behind the single and the vector env."""

import dataclasses
from typing import Any

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_array, check_names
from ipgym.core.kernel import with_fixed_types
from ipgym.core.records import Array, box, record
from ipgym.envs import episodes
from ipgym.envs.commands import check_robot_command
from ipgym.envs.options import Options
from ipgym.envs.randomize import RANDOM_FIELDS, Randomizer, choose_ranges, resting_history
from ipgym.envs.simulation import Simulation, Snapshot
from ipgym.envs.tasks.definitions import TASKS, task_record
from ipgym.envs.tasks.foothold_task import FootholdTask
from ipgym.envs.tasks.footholds import FOOTHOLD_FIELDS
from ipgym.envs.tasks.skills.state import SCENE_FIELDS, SKILL_FIELDS
from ipgym.envs.tasks.skills.task import GRASP, SkillTask
from ipgym.envs.terms.extra_terms import extra_terms_of
from ipgym.envs.terms.observations import ObservationBuilder
from ipgym.envs.terms.rewards import RewardComputer, with_likeness
from ipgym.kinematics.chain import leg_chains, pose_type
from ipgym.simulation.ground import choose_start, relief_of, survey
from ipgym.simulation.physics import BatchPhysics, Physics, SinglePhysics
from ipgym.simulation.pushes import exert
from ipgym.simulation.sensing import robot_constants, sense
from ipgym.simulation.state import new_states


class RobotSimulation(Simulation):
    """Every array here has a leading batch axis, and `rows` is a mask over it."""

    robot: Robot
    options: Options
    _stream_fields = ("stream", "scene_stream")

    def __init__(self, kind: str, task: Any, options: Options, count: int | None, threads: int = 0) -> None:
        """With a `count` of None there is one body, in an ordinary `MjData`."""
        check_names("task", [task], TASKS)
        self.options = options
        self.robot = options.build_robot(kind, TASKS[task])
        skill = TASKS[task].skill
        self.action_names = (*self.robot.joint_names, GRASP) if skill else self.robot.joint_names
        self.dt = 1 / options.control_hz
        model = options.build_model(self.robot, TASKS[task])
        self._substeps = options.substeps(model)
        in_scene = dataclasses.replace(self.robot, model=model)
        self.constants = robot_constants(in_scene, is_torque_driven=options.control == "torque")
        self._task = task_record(TASKS[task], self.robot, options.pushes, self.dt)
        self._boxed_body, self._boxed_both = (
            box(self.constants),
            box(record(body=self.constants, task=self._task)),
        )
        self._usual_pushes = self._task["push_impulse"].copy(), bool(self._task["is_pushed"])
        self._chains = leg_chains(self.robot)
        self._pose = np.zeros(1, pose_type(self._chains))[0]

        fields = episodes.TASK_FIELDS | RANDOM_FIELDS | episodes.PRIVATE_FIELDS
        fields |= FOOTHOLD_FIELDS if TASKS[task].has_footholds else {}
        fields |= SKILL_FIELDS | SCENE_FIELDS if skill else {}
        super().__init__(*new_states(self.robot, fields, count or 1))
        self._pushed_body = self.constants["torso"]
        extras, rewards = extra_terms_of(self.robot, TASKS[task]), with_likeness(options.rewards, self.robot)
        self.observer = ObservationBuilder(
            self.robot, self.constants, self.states, self.public_states, options, extras
        )
        self.scorer = RewardComputer(self.constants, self.states, self.public_states, rewards, extras)
        self.kind = self.robot.kind
        self.observation_terms, self.observations = self.observer.terms, self.observer.latest
        self.reward_names, self.reward_terms = self.scorer.names, self.scorer.terms
        self.rewards = self.scorer.totals
        self.set_command(options.command)
        self._actions = np.zeros((self.num_envs, len(self.action_names)))
        self._held = {model.joint(name).qposadr[0]: angle for name, angle in self.robot.held.items()}
        self.physics: Physics = SinglePhysics(model) if count is None else BatchPhysics(model, count, threads)
        self._randomizer = Randomizer(self.robot, choose_ranges(options.randomize), self.physics, self.states)
        self._resting_history = resting_history(model, self.constants["ctrl_centre"])
        self._relief = relief_of(self.robot, self.robot.terrain.landscape()) if self.robot.terrain else None
        self._guide = FootholdTask(self.constants, self.states) if TASKS[task].has_footholds else None
        if TASKS[task].has_goal:
            from ipgym.envs.tasks.navigation_task import NavigationTask  # The planner is slow to import.

            self._guide = NavigationTask(
                self.robot, self.constants, self.states, self.physics.bind("mocap_pos")
            )
        self._director = SkillTask(skill, self.robot, self.states, self.physics) if skill else None
        self._scene = f"the scene of {task}" if skill or TASKS[task].has_goal else "level ground"
        self.info_fields = getattr(self._guide or self._director, "info_fields", ())
        """The further fields of the state that go into `info`."""
        self._apply_actions, self._sense = with_fixed_types(episodes.apply_actions), with_fixed_types(sense)
        self._advance = with_fixed_types(episodes.advance)

    def reset(self, env_mask: Array) -> None:
        physics = self.physics
        self._substeps = self.options.substeps(physics.model)
        self._randomizer.draw(env_mask)
        if self._director:
            self._director.draw(env_mask)
        physics.clear(env_mask)
        episodes.start_episodes(self.states, self.pushes, self.constants, self._task, env_mask)
        qpos, qvel = physics.readings.qpos, physics.readings.qvel
        for place, angle in self._held.items():
            qpos[env_mask, place] = angle
        for row in np.flatnonzero(env_mask):
            episodes.stand_up(
                self.states[row], self.constants, self._chains, self._pose, qpos[row], qvel[row]
            )
            if self._relief:
                choose_start(self.states[row], self.constants, self._relief, qpos[row], qvel[row])
        physics.ctrl[env_mask], physics.history[env_mask] = (
            self.constants["ctrl_centre"],
            self._resting_history,
        )
        if self._guide:
            self._guide.start(env_mask)
        if self._director:
            self._director.place_crate(env_mask)
        physics.forward(env_mask)
        self._catch_up(env_mask, steps=0)
        self.is_started = True

    def step(self, actions: Any, env_mask: Array, shape: tuple[int, ...]) -> None:
        """Apply actions of this shape to these rows. The others stay as they are."""
        self.require_started("step")
        if not (isinstance(actions, np.ndarray) and actions.shape == shape and actions.dtype.kind == "f"):
            actions = check_array("the action", actions, shape)
        self._actions[:] = actions
        outcome = self._apply_actions(
            self.states, self.pushes, self._boxed_both, self._actions, self.physics.ctrl, env_mask
        )
        if outcome == episodes.NOT_FINITE:
            check_array("the action", actions, shape)
        if self._director:
            self._director.act(self._actions, env_mask)
        if outcome == episodes.PUSHED:
            self._step_pushed(env_mask)
        else:
            self.physics.step(self._substeps, env_mask)
        self._catch_up(env_mask, steps=1)
        self.scorer.update(env_mask)

    def _step_pushed(self, env_mask: Array) -> None:
        """Add the pushes to whatever force the user has written, and leave that force as it was."""
        physics = self.physics
        users = physics.xfrc_applied.copy()
        exert(self.pushes, physics.readings.xquat, physics.xfrc_applied)
        physics.step(self._substeps, env_mask)
        physics.xfrc_applied[:] = users

    def _catch_up(self, env_mask: Array, steps: int) -> None:
        physics, elapsed = self.physics, steps * self.dt
        self._sense(self.states, self._boxed_body, physics.readings, physics.warnings, env_mask, elapsed)
        if self._relief:
            scans = "height_scan" in self.observation_terms
            survey(self.states, self._boxed_body, self._relief, physics.readings, env_mask, scans)
        if self._director:
            self._director.sense(env_mask, elapsed)
        self._advance(self.states, self.pushes, self._boxed_both, env_mask, steps)
        if self._director:
            self._director.update(env_mask, elapsed)
        if self._guide:
            self._guide.update(env_mask)
        self.observer.update(env_mask, is_reset=steps == 0)

    def _physics_state(self) -> Array:
        return self.physics.get_state()

    def _qpos(self, env: int) -> Array:
        return self.physics.readings.qpos[env, : self.robot.model.nq].copy()

    def scale_pushes(self, factor: float | None) -> None:
        """From now on draw pushes this many times their usual size, in any task. None undoes that."""
        impulse, is_pushed = self._usual_pushes
        for task in (self._task, self._boxed_both["task"]):
            task["push_impulse"], task["is_pushed"] = impulse * (factor or 1), is_pushed or factor is not None

    @property
    def largest_push(self) -> float:
        """Of those that the task draws, in N s."""
        return float(self._task["push_impulse"][1] * self._task["is_pushed"])

    def set_command(self, command: Any) -> None:
        states = self.states
        if command is not None:
            states["user_command"] = check_robot_command(command, self.num_envs, self.robot)
        states["has_user_command"] = command is not None
        states["command"] = states["task_command" if command is None else "user_command"]

    def restore(self, saved: Snapshot) -> None:
        if not isinstance(saved, Snapshot):
            raise InputError(f"restore takes what snapshot() returned; got {type(saved).__name__}")
        if saved.kind != self._snapshot_kind or saved.states.dtype != self.states.dtype:
            raise InputError(
                f"the snapshot is of other envs: it is of {saved.kind}, not {self._snapshot_kind}"
            )
        self.states[:] = saved.states
        self._randomizer.apply(self.all_envs)
        if self._director:
            self._director.apply(self.all_envs)
        self.physics.set_state(saved.physics)
        self.pushes = saved.pushes.copy()
        self.observer.restore(saved.observations)
        self.is_started = True

    @property
    def robot_description(self) -> str:
        return self.robot.size

    @property
    def _snapshot_kind(self) -> str:
        control = f"{self.options.control} control at {self.options.control_hz:g} Hz"
        ground, ranges = self.robot.terrain or self._scene, self._randomizer.ranges
        scene = f"{self.robot.size} on {ground}, shape={self.robot.morphology}, randomize={ranges}"
        return f"{scene}, {control} and observations of shape {self.observations.shape}"
