"""Walking a batch of robots at a steady command, and measuring each one's gait."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Protocol

import gymnasium as gym
import numpy as np

from ipgym.bodies.builtin import KINDS
from ipgym.bodies.robot import Robot
from ipgym.core.records import Array
from ipgym.envs.description.format import PolicyDescription
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.evaluation.gait_metrics import GaitMetrics, gait_means
from ipgym.policies.interface import robot_simulation_of
from ipgym.policies.networks import NetworkRunner

SPEED = 0.6
"""The commanded speed, in m/s."""
_SATURATED = 0.99  # of a joint's torque limit


@dataclasses.dataclass(frozen=True)
class WalkSettings:
    """The duration, seed and command of a test walk.

    Attributes:
        seconds: Its duration.
        settling: How much of its start is left out of the means, in s.
        seed: It decides the small velocity at the start.
        command: Forward and leftward in m/s, and the turn rate in rad/s.
    """

    seconds: float = 20.0
    settling: float = 2.0
    seed: int = 0
    command: tuple[float, float, float] = (SPEED, 0.0, 0.0)


@dataclasses.dataclass(frozen=True)
class Walk:
    """The measurements of one walk. Means start after the settling time, or at 0 if it ended before that.

    Attributes:
        settings: What was asked for.
        seconds: How long it lasted.
        failure: Why it ended early: "fell", "diverged" (the simulation) or "not finite" (the actions).
        forward: The CoM's velocity along the heading, in m/s.
        leftward: Its velocity to the left of the heading, in m/s.
        turn_rate: In rad/s, positive to the left.
        tilt: The trunk's angle from the vertical, in rad.
        wobble: The RMS of the trunk's roll and pitch rates, in rad/s.
        slip: How fast the loaded feet slide, in m/s.
        step_rate: Touchdowns per second.
        roughness: The RMS of the second difference of the network's output from step to step.
        saturation: For each joint that has a torque limit, the share of the control steps that end at it.
        any_saturation: The share that end with any joint at its limit.
    """

    settings: WalkSettings
    seconds: float
    failure: str | None
    forward: float
    leftward: float
    turn_rate: float
    tilt: float
    wobble: float
    slip: float
    step_rate: float
    roughness: float
    saturation: dict[str, float]
    any_saturation: float


class NetworkAdapter(Protocol):
    """What stands between a simulation and a network."""

    sim: RobotSimulation

    def observe(self, rows: Array) -> Array:
        """The network's input for these rows. It is called once after the reset and once after each step."""

    def actions(self, outputs: Array) -> Array:
        """The simulation's actions for the network's outputs, in every row."""


class EnvAdapter:
    """One robot in the description's own env, on the scene of `robot`."""

    def __init__(self, description: PolicyDescription, robot: Robot) -> None:
        self.env = gym.make_vec(KINDS[robot.kind], 1, interface=description, robot=robot)
        self.sim = robot_simulation_of(self.env)

    def observe(self, rows: Array) -> Array:
        return self.sim.observations[rows]

    def actions(self, outputs: Array) -> Array:
        return outputs


def walk(
    adapter: NetworkAdapter,
    runner: NetworkRunner,
    settings: WalkSettings,
    advance: Callable[[float], None] | None = None,
) -> Sequence[Walk]:
    """Walk each robot from rest, until it falls or the time is up. `advance` gets each step's share of it."""
    sim = adapter.sim
    sim.set_command(settings.command)
    sim.seed([settings.seed] * sim.num_envs)
    sim.reset(sim.all_envs)
    recorder, running = _Recorder(sim, runner.output_width), sim.all_envs.copy()
    outputs, memory = np.zeros((sim.num_envs, runner.output_width)), runner.initial_memory(sim.num_envs)
    steps = max(round(settings.seconds / sim.dt), 1)
    for step in range(steps):
        if step == round(settings.settling / sim.dt):
            recorder.restart(running)
        rows = np.flatnonzero(running)
        outputs[rows], parts = runner.run(adapter.observe(rows), tuple(part[rows] for part in memory))
        for part, new in zip(memory, parts, strict=True):
            part[rows] = new
        is_finite = np.isfinite(outputs).all(axis=1)
        outputs[~is_finite] = 0
        running &= is_finite
        actions = adapter.actions(outputs)
        sim.step(actions, running, actions.shape)
        recorder.add(outputs, running)
        running &= ~(sim.states["fallen"] | sim.states["diverged"])
        if advance:
            advance(1 / steps if running.any() else 1 - step / steps)
        if not running.any():
            break
    return recorder.walks(settings, running)


class _Recorder:
    """Keeps the running totals from which each robot's `Walk` is computed."""

    def __init__(self, sim: RobotSimulation, output_width: int) -> None:
        self._sim, self._gait = sim, GaitMetrics(sim)
        self._start = self._gait.totals.copy()
        self._last_outputs = np.zeros((2, sim.num_envs, output_width))
        # Steps, wobble squared, roughness squared, steps with any joint saturated, then those of each joint.
        self._sums = np.zeros((sim.num_envs, 4 + len(sim.robot.joint_names)))

    def restart(self, env_mask: Array) -> None:
        """Leave all that came before out of these robots' means."""
        self._start[env_mask], self._sums[env_mask] = self._gait.totals[env_mask], 0

    def add(self, outputs: Array, env_mask: Array) -> None:
        states, (before_last, last) = self._sim.states, self._last_outputs
        self._gait.add(env_mask)
        wobble = np.square(states["trunk_angular_velocity"][:, :2]).sum(axis=1)
        roughness = np.square(outputs - 2 * last + before_last).mean(axis=1)
        at_limit = np.abs(states["joint_torques"]) >= _SATURATED * self._sim.robot.torque_limits
        values = np.column_stack([env_mask, wobble, roughness, at_limit.any(axis=1), at_limit])
        self._sums[env_mask] += values[env_mask]
        self._last_outputs = np.stack([last, outputs])

    def walks(self, settings: WalkSettings, has_finished: Array) -> list[Walk]:
        robot, gait = self._sim.robot, gait_means(self._start, self._gait.totals)
        limited = np.flatnonzero(np.isfinite(robot.torque_limits))
        means = self._sums[:, 1:] / self._sums[:, :1].clip(min=1)
        walks = []
        for row, state in enumerate(self._sim.states):
            wobble, roughness, any_saturation, *saturation = means[row].tolist()
            failure = "diverged" if state["diverged"] else "fell" if state["fallen"] else "not finite"
            walks.append(
                Walk(
                    settings=settings,
                    seconds=float(state["time"]),
                    failure=None if has_finished[row] else failure,
                    forward=float(gait.velocity[row, 0]),
                    leftward=float(gait.velocity[row, 1]),
                    turn_rate=float(gait.turn_rate[row]),
                    tilt=float(gait.tilt[row]),
                    wobble=wobble**0.5,
                    slip=float(gait.slip[row]),
                    step_rate=float(gait.step_rate[row]),
                    roughness=roughness**0.5,
                    saturation={robot.joint_names[joint]: saturation[joint] for joint in limited},
                    any_saturation=any_saturation,
                )
            )
        return walks
