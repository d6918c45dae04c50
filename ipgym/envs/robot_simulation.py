"""A batch of robots doing a task in MuJoCo: the one implementation behind the single and the vector env."""

import dataclasses
import re
from typing import cast

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_array, error_context
from ipgym.core.kernel import with_fixed_types
from ipgym.core.records import Array, box, record
from ipgym.envs import episodes
from ipgym.envs.commands import check_robot_command
from ipgym.envs.description.observations import DescribedObservations
from ipgym.envs.hardware import HardwareVariation
from ipgym.envs.options import Options
from ipgym.envs.randomize import Randomizer, choose_ranges
from ipgym.envs.simulation import Simulation, Snapshot
from ipgym.envs.starting import Starter
from ipgym.envs.tasks.definitions import EPISODE_FIELDS, Task, choose_task, new_components, task_record
from ipgym.envs.terms.extra_terms import UPPER_BODY_TERMS, Context
from ipgym.envs.terms.observations import ObservationBuilder, SensorErrors
from ipgym.envs.terms.rewards import RewardComputer, with_likeness
from ipgym.envs.terms.terminations import TerminationRules
from ipgym.envs.torque_speed import TorqueSpeedLimit
from ipgym.simulation.constants import robot_constants
from ipgym.simulation.ground import ground_geometry, sense_ground
from ipgym.simulation.physics import BatchPhysics, Physics, SinglePhysics
from ipgym.simulation.pushes import SCHEDULED_SLOT, aim_at_com, apply_push_forces
from ipgym.simulation.sensing import sense
from ipgym.simulation.state import sized_states, sizes_of

_MIN_SHARE = 64  # envs: the kernels take about as long for these as it takes to wake a thread


class RobotSimulation(Simulation):
    """Full robots in MuJoCo. It draws commands and pushes, and leaves the rest of a task to its components.

    Args:
        kind: The kind of robot.
        task: A task, or the name of a built-in one.
        options: The env's options.
        count: The size of the batch. None gives one env in an ordinary `MjData`.
        threads: How many threads step a batch; 0 for one on each core.

    Attributes:
        constants: The robot's constants, as a record for kernels.
        physics: The MuJoCo back end.
        hardware: The randomization of single links, joints and sensors.
        disturber: The component that runs the option `disturbances`, if there are any.
        reset_counts: How often each env has been reset. A policy with memory can tell a new episode by it.
        aims_scheduled_push_at_com: Whether the protocol's push acts along a line through the robot's CoM. In
            a scene as written, a user's pushes do.
    """

    aims_scheduled_push_at_com = False
    robot: Robot
    options: Options
    physics: Physics
    observation_builder: ObservationBuilder | DescribedObservations
    _stream_fields = ("stream", "scene_stream")

    def __init__(
        self, kind: str, task: str | Task, options: Options, count: int | None, threads: int = 0
    ) -> None:
        task = choose_task(task)
        self.options, self.dt = options, 1 / options.control_hz
        self.robot = robot = options.build_robot(kind, task)
        self.kind, self.robot_description = robot.kind, robot.size
        self.description = description = options.interface
        self.action_names = description.joints if description else robot.joint_names
        self.disturber = options.build_disturber(robot)
        self._components = new_components(task) + ([self.disturber] if self.disturber else [])
        model = options.build_model(robot, self._components)
        self._decimation = options.decimation(model)
        bounds = description.action_bounds if description else None
        self.constants = robot_constants(
            dataclasses.replace(robot, model=model), options.control == "torque", bounds
        )
        self._num_driven = int(self.constants["num_driven"])
        self._pushed_body = model.body(robot.hip_body if robot.scene else robot.torso).id
        self._task = task_record(
            task, robot, options.pushes, self.dt, description.clock if description else None
        )
        self._default_pushes = self._task["push_impulse"].copy(), bool(self._task["is_pushed"])
        self._boxed_robot = box(self.constants)
        self._boxed_robot_and_task = box(record(robot=self.constants, task=self._task))

        fields = dict(EPISODE_FIELDS)
        for component in self._components:
            fields |= component.fields
            self.action_names += component.action_names
            self.info_fields += component.info_fields
        super().__init__(*sized_states(sizes_of(robot), fields, count or 1), threads if count else 1)
        self._ranges, speeds = choose_ranges(options.randomize), options.torque_speed_limit
        self._motors = None if speeds is None else TorqueSpeedLimit(speeds, robot, model, self.states)
        self.hardware = HardwareVariation(robot, model, self._ranges, self.states)
        self._context = Context(robot, self.constants, self.states, self.public_states, self.dt)
        self._build_terms(self._context)  # This checks that the batch fits in memory, before the physics.
        self.set_command(options.command)

        self._ground = ground_geometry(robot, robot.terrain.landscape()) if robot.terrain else None
        self._attach(SinglePhysics(model) if count is None else self._batch_physics(model))
        self._snapshot_kind = self._describe_envs()

        self.reset_counts = np.zeros(self.num_envs, int)
        self._actions = np.zeros((self.num_envs, len(self.action_names)))
        self._apply_actions, self._sense = with_fixed_types(episodes.apply_actions), with_fixed_types(sense)
        self._advance = with_fixed_types(episodes.advance)
        self._start_episodes = with_fixed_types(episodes.start_episodes)

    def _batch_physics(self, model: mujoco.MjModel) -> BatchPhysics:
        return BatchPhysics(model, self.num_envs, self.thread_pool.size, self._decimation)

    def _attach(self, physics: Physics) -> None:
        """Run on this physics from now on."""
        robot, self.physics, self._is_detached = self.robot, physics, False
        self._randomizer = Randomizer(robot, self._ranges, physics, self.states)
        self._starter = Starter(robot, self.constants, physics, self._ground)
        for component in self._components:
            component.attach(self._context, physics)
        self._share_readings()

    def _share_readings(self) -> None:
        if isinstance(self.observation_builder, DescribedObservations):
            self.observation_builder.readings = self.physics.readings

    def _build_terms(self, context: Context) -> None:
        extras = [UPPER_BODY_TERMS] if self.robot.arms else []
        extras += [component.terms for component in self._components]
        options, rewards = self.options, with_likeness(self.options.rewards, self.robot)
        errors = SensorErrors(
            "sensor_noise" in self._ranges, self.hardware if self.hardware.has_biases else None
        )
        builder = self.observation_builder = (
            DescribedObservations(context, self.description, errors)
            if self.description
            else ObservationBuilder(context, extras, options.observations, options.history, errors)
        )
        self._builders = [builder]
        if options.critic_observations is not None:
            with error_context("critic_observations"):
                critic = ObservationBuilder(context, extras, options.critic_observations, 1, SensorErrors())
            self.critic_terms, self.critic_observations = critic.terms, critic.latest
            self._builders.append(critic)
        self.reward_computer = computer = RewardComputer(context, rewards, extras)
        self.observation_terms, self.observations = builder.terms, builder.latest
        self.reward_names, self.reward_terms, self.rewards = computer.names, computer.terms, computer.totals
        self._rules = TerminationRules(self.options.terminations, self.public_states, self.info_fields)
        self.rule_flags = self._rules.flags
        self.terminations |= self.rule_flags

    def reset(self, env_mask: Array) -> None:
        if self._is_detached:
            self._reopen()
        physics = self.physics
        if isinstance(physics, SinglePhysics):  # Its model is live, so its timestep may have changed.
            self._decimation = self.options.decimation(physics.model)
        for component in self._components:
            component.release_models(env_mask)
        self._randomizer.draw(env_mask)
        self.hardware.draw(physics, env_mask)
        for component in self._components:
            component.before_reset(env_mask)
        physics.clear(env_mask)
        self.thread_pool.run_masked(self._start, env_mask, _MIN_SHARE)
        for component in self._components:
            component.reset(env_mask)
        physics.forward(env_mask)
        self._update_states(env_mask, steps=0)
        self._rules.clear(env_mask)
        self.reset_counts += env_mask
        self.is_started = True

    def _start(self, env_mask: Array) -> None:
        self._start_episodes(self.states, self.pushes, self._boxed_robot_and_task, env_mask)
        self._starter.place(self.states, env_mask)

    def step(self, actions: ArrayLike, env_mask: Array, expected_shape: tuple[int, ...]) -> None:
        self.require_started("step")
        if self._is_detached:
            self._reopen()
        if not (
            isinstance(actions, np.ndarray) and actions.shape == expected_shape and actions.dtype.kind == "f"
        ):
            actions = check_array("the action", actions, expected_shape)
        self._actions[:] = actions
        outcome = self._apply_actions(
            self.states, self.pushes, self._boxed_robot_and_task, self._actions, self.physics.ctrl, env_mask
        )
        if outcome == episodes.NOT_FINITE:
            check_array("the action", actions, expected_shape)  # It raises, and says which entry.
        self.hardware.offset_targets(self.physics.ctrl, self._num_driven, env_mask)
        for component in self._components:
            component.before_step(self._actions, env_mask)
        if outcome == episodes.PUSHED:
            self._step_with_pushes(env_mask)
        else:
            self._step_physics(self._decimation, env_mask)
        self._update_states(env_mask, steps=1)
        self.reward_computer.update(env_mask, self._rules.update(env_mask) if self.rule_flags else None)

    def _step_with_pushes(self, env_mask: Array) -> None:
        """Take a control step's physics steps. A push through the CoM is aimed again before each of them."""
        if self.aims_scheduled_push_at_com or self.robot.scene:
            slot_mask = np.full(self.pushes.shape[1], self.robot.scene is not None)
            slot_mask[SCHEDULED_SLOT] = self.aims_scheduled_push_at_com
            is_aimed = env_mask & self.pushes["force"][:, slot_mask].any(axis=(1, 2))
            data, body_ipos = self.physics.readings, self.hardware.body_ipos
            for substep in range(self._decimation if is_aimed.any() else 0):
                aim_at_com(self.pushes, slot_mask, data, body_ipos, self.constants["trunk"])
                if substep == 0:  # The viewer draws the strongest push where it begins the step.
                    strongest = np.square(self.pushes["force"][is_aimed]).sum(axis=2).argmax(axis=1)
                    self.states["last_push_arm"][is_aimed] = self.pushes["arm"][is_aimed, strongest]
                self._step_physics_with_pushes(1, is_aimed)
            if not (env_mask := env_mask & ~is_aimed).any():
                return
        self._step_physics_with_pushes(self._decimation, env_mask)

    def _step_physics_with_pushes(self, substeps: int, env_mask: Array) -> None:
        """Step with the pushes added to the user's own `xfrc_applied`, and then put the user's back."""
        physics = self.physics
        user_forces = physics.xfrc_applied.copy()
        apply_push_forces(self.pushes, physics.readings.xquat, physics.xfrc_applied)
        self._step_physics(substeps, env_mask)
        physics.xfrc_applied[:] = user_forces

    def _step_physics(self, substeps: int, env_mask: Array) -> None:
        if self._motors:
            self._motors.step(self.physics, substeps, env_mask)
        else:
            self.physics.step(substeps, env_mask)

    def _update_states(self, env_mask: Array, steps: int) -> None:
        """Update the states and the terms from MuJoCo, after one step or, with `steps=0`, a reset."""
        run = self.thread_pool.run_masked
        if self._components:  # Their hooks may call users' code, so they run on this thread.
            run(lambda mask: self._read_physics(mask, steps), env_mask, _MIN_SHARE)
            for component in self._components:
                component.sense(env_mask, steps * self.dt)
            self._advance(self.states, self.pushes, self._boxed_robot_and_task, env_mask, steps)
            for component in self._components:
                component.after_step(env_mask, steps * self.dt)
            run(lambda mask: self._compute_terms(mask, steps), env_mask, _MIN_SHARE)
        else:
            run(lambda mask: self._run_all_kernels(mask, steps), env_mask, _MIN_SHARE)
        for builder in self._builders:
            builder.update(env_mask, is_reset=steps == 0)

    def _run_all_kernels(self, env_mask: Array, steps: int) -> None:
        self._read_physics(env_mask, steps)
        self._advance(self.states, self.pushes, self._boxed_robot_and_task, env_mask, steps)
        self._compute_terms(env_mask, steps)

    def _read_physics(self, env_mask: Array, steps: int) -> None:
        states, robot, physics = self.states, self._boxed_robot, self.physics
        self._sense(states, robot, physics.readings, physics.warnings, env_mask, steps * self.dt)
        if self._ground:
            has_scan = "height_scan" in self.observation_terms or "height_scan" in self.critic_terms
            sense_ground(states, robot, self._ground, physics.readings, env_mask, has_scan)

    def _compute_terms(self, env_mask: Array, steps: int) -> None:
        for builder in self._builders:
            builder.run_kernels(env_mask)
        if steps:
            self.reward_computer.run_kernels(env_mask)

    def scale_pushes(self, factor: float | None) -> None:
        """From now on draw random pushes of `factor` times the default size, in any task. None undoes it."""
        impulse, is_pushed = self._default_pushes
        for task in (self._task, self._boxed_robot_and_task["task"]):
            task["push_impulse"], task["is_pushed"] = impulse * (factor or 1), is_pushed or factor is not None

    def forget_heading(self, seconds: float) -> None:
        """From now on let `heading_error` fade with this time constant.

        It is then a low-passed error of the turn rate. A policy without a compass can keep that small.
        """
        for task in (self._task, self._boxed_robot_and_task["task"]):
            task["heading_leak"] = 1 / seconds

    @property
    def largest_push(self) -> float:
        """The largest impulse that the task's random pushes can have, in N s; 0 if it has none."""
        return float(self._task["push_impulse"][1] * self._task["is_pushed"])

    def set_command(self, command: ArrayLike | None) -> None:
        states = self.states
        if command is not None:
            states["user_command"] = check_robot_command(command, self.num_envs, self.robot)
        states["has_user_command"] = command is not None
        states["command"] = states["task_command" if command is None else "user_command"]

    def snapshot(self) -> Snapshot:
        return dataclasses.replace(super().snapshot(), hardware=self.hardware.draws.copy())

    def restore(self, saved: Snapshot) -> None:
        if not isinstance(saved, Snapshot):
            raise InputError(f"restore takes what snapshot() returned; got {type(saved).__name__}")
        kind = self._snapshot_kind
        is_same_kind = len({re.sub(r"\.0\b", "", text) for text in (saved.kind, kind)}) == 1  # 60 is 60.0
        if not is_same_kind or saved.states.dtype != self.states.dtype:
            raise InputError(f"the snapshot is of other envs: it is of {saved.kind}, not {kind}")
        if self._is_detached:
            self._attach(self._batch_physics(self.physics.model))
        self.states[:] = saved.states
        for component in self._components:
            component.release_models(self.all_envs)
        self._randomizer.update_models(self.all_envs)
        if saved.hardware is not None:
            self.hardware.draws[:] = saved.hardware
        self.hardware.update_models(self.physics, self.all_envs)
        for component in self._components:
            component.update_models(self.all_envs)
        self.physics.set_state(saved.physics)
        self.pushes = saved.pushes.copy()
        self.observation_builder.restore(saved.observations)
        for critic in self._builders[1:]:  # It has no history, so the states decide it.
            critic.run_kernels(self.all_envs)
            critic.update(self.all_envs, is_reset=True)
        for name, flag in self.rule_flags.items():
            flag[:] = (saved.rule_flags or {}).get(name, False)
        self.is_started = True

    @property
    def can_copy_envs(self) -> bool:
        """Whether `copy_env` is exact. A task's component or a user's function may have a hidden memory."""
        if not isinstance(self.physics, BatchPhysics) or self.physics.has_hidden_state or self.rule_flags:
            return False
        has_user_terms = any(builder.user_terms for builder in self._builders)
        return not has_user_terms and all(part is self.disturber for part in self._components)

    def copy_env(self, source: int, targets: Array) -> None:
        """Make the envs `targets` of a batch go on as the env `source` does, if `can_copy_envs`.

        Their models are not copied, so all must have been reset with the same seed, and none disturbed. Until
        their next step the readings of their physics are stale, so no push may act in that step.
        """
        cast(BatchPhysics, self.physics).copy_state(source, targets)
        for array in (self.states, self.pushes, self.observations):
            array[targets] = array[source]

    def close(self) -> None:
        has_threads = self.thread_pool.size > 1
        super().close()
        if has_threads and isinstance(self.physics, BatchPhysics):
            for component in self._components:
                component.detach()
            self.physics.close()
            self._share_readings()
            self._is_detached = True

    def _reopen(self) -> None:
        """Go on from where `close` left off, on new physics without threads."""
        if self.is_started:
            self.restore(self.snapshot())
        else:
            self._attach(self._batch_physics(self.physics.model))

    def _describe_envs(self) -> str:
        """The text for `_snapshot_kind`."""
        robot, ranges = self.robot, self._ranges
        scenes = [f"the scene of {part.scene_name}" for part in self._components if part.scene_name]
        ground = robot.terrain or robot.scene or (scenes[0] if scenes else "level ground")
        setting = f"{robot.size} on {ground}, shape={robot.morphology}, randomize={ranges}"
        if self.disturber:
            setting += f", disturbances={[each.disturbance.name for each in self.disturber.drawn]}"
        if self.options.weld_held:
            setting += ", with its held joints welded"
        if self._motors:
            setting += f", torque_speed_limit={self.options.torque_speed_limit}"
        control = f"{self.options.control} control at {self.options.control_hz:g} Hz"
        return f"{setting}, {control} and observations of shape {self.observations.shape}"

    def _physics_state(self) -> Array:
        return self.physics.get_state()

    def _qpos(self, env: int) -> Array:
        return self.physics.readings.qpos[env, : self.robot.model.nq].copy()
