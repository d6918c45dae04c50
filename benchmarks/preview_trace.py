"""Recording a walk of `preview` beside its plan, to measure how well it tracks that."""

import dataclasses
from typing import Any

import numpy as np

from benchmarks.gaits import FIRST_SEED
from ipgym.core.records import Array
from ipgym.envs.registration import make_batch
from ipgym.policies.interface import robot_simulation_of
from ipgym.policies.registry import load_baseline

FORESIGHT = 0.48
"""How far ahead the plan is also read, in s: a little over one step."""

_XY = np.array([1, 1j])


@dataclasses.dataclass(frozen=True)
class Trace:
    """A recorded walk. Arrays are (control steps, seeds), and points are x + iy in the world frame, in m."""

    period: float
    is_up: Array
    zmp: Array
    com: Array
    planned_zmp: Array
    foreseen_zmp: Array
    """The ZMP that is planned for FORESIGHT later."""
    cart: Array
    foothold: Array
    leg: Array
    soles: Array
    """The soles' measured positions, with a last axis for the leg."""

    def zmp_error(self) -> Array:
        """Each seed's RMS distance between the measured ZMP and the reference, in m."""
        return _rms(self.zmp - self.planned_zmp)

    def foresight_error(self) -> Array:
        """The same from the plan of FORESIGHT earlier, which knew nothing of where the last foot landed."""
        lag = round(FORESIGHT / self.period)
        return _rms(self.zmp[lag:] - self.foreseen_zmp[:-lag])

    def landing_errors(self) -> Array:
        """How far each sole stood from where it was planned before it lifted, a step after it landed."""
        errors = []
        for seed in range(self.leg.shape[1]):
            starts = np.flatnonzero(np.diff(self.leg[:, seed])) + 1
            planned, stood = starts[:-2], starts[2:]
            errors.append(self.soles[stood, seed, self.leg[planned, seed]] - self.foothold[planned, seed])
        return np.abs(np.concatenate(errors))


def trace(seeds: int, seconds: float, first_seed: int = FIRST_SEED, **options: Any) -> Trace:
    """Record a walk of each seed, at every control step from the reset on."""
    envs = make_batch("IPBiped-v0", seeds, autoreset_mode="Disabled", max_episode_steps=-1, **options)
    sim, policy = robot_simulation_of(envs), load_baseline("preview", envs)
    observations, _ = envs.reset(seed=first_seed)
    rows = []
    for _ in range(round(seconds / sim.dt)):
        actions, _ = policy.predict(observations)
        state, plan = sim.public_states, policy.plan()
        com, facing = state["com"][:, :2] @ _XY, state["facing"] @ _XY
        points = (plan.zmp, policy.plan(FORESIGHT).zmp, plan.com, plan.foothold)
        planned = [com + facing * (point @ _XY) for point in points]
        zmp, soles = state["zmp"][:, :2] @ _XY, state["foot_position"][..., :2] @ _XY
        rows.append((~sim.terminated(), zmp, com, *planned, plan.leg, soles))
        observations, *_ = envs.step(actions)
    return Trace(sim.dt, *map(np.array, zip(*rows, strict=True)))


def error_between_actions(seeds: int, seconds: float, first_seed: int = FIRST_SEED, **options: Any) -> Array:
    """Each seed's RMS ZMP error over every physics step, so that no brief impact falls between samples."""
    policy = load_baseline("preview", make_batch("IPBiped-v0", seeds, **options))
    timestep = policy.robot.model.opt.timestep
    options |= {"autoreset_mode": "Disabled", "max_episode_steps": -1, "control_hz": 1 / timestep}
    envs = make_batch("IPBiped-v0", seeds, **options)
    state, errors = robot_simulation_of(envs).public_states, []
    observations, _ = envs.reset(seed=first_seed)
    for _ in range(round(seconds / policy.dt)):
        actions, _ = policy.predict(observations)
        com, facing = state["com"][:, :2] @ _XY, state["facing"] @ _XY
        for count in range(1, round(policy.dt / timestep) + 1):
            observations, *_ = envs.step(actions)
            reference = policy.plan(count * timestep).zmp @ _XY
            errors.append(state["zmp"][:, :2] @ _XY - com - facing * reference)
    return _rms(np.array(errors))


def _rms(errors: Array) -> Array:
    return np.sqrt(np.mean(np.abs(errors) ** 2, axis=0))
