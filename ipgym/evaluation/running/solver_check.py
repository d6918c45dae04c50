"""The solver check: whether a scene's constraint solver converges along a policy's own walk.

Scenes that are made for training on a GPU often allow only a few iterations. Their score is then partly
that of the solver's error, so the evaluation also gives a quick one with a solver that converges.
"""

import copy
import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.records import Array
from ipgym.evaluation.running.runner import TrialRunner
from ipgym.evaluation.trials import Trial

CONVERGED_ERROR = 1e-3
"""The largest `solver_error` of a solver that counts as converged."""

_ITERATIONS, _LINE_SEARCH_ITERATIONS = 1000, 50
_TOLERANCE, _LINE_SEARCH_TOLERANCE = 1e-8, 0.01  # MuJoCo's defaults
_FULL_STATE = mujoco.mjtState.mjSTATE_INTEGRATION.value


def with_converged_solver(robot: Robot) -> Robot:
    """The same robot, with only the solver's iteration limits and tolerances changed."""
    return dataclasses.replace(robot, model=_converged(robot.model))


def solver_error(runner: TrialRunner, trials: Sequence[Trial]) -> float:
    """The RMS error of the robot's acceleration along the policy's longest trial, as a fraction of gravity.

    Each control step is taken twice from the same state: with the scene's solver, and with a converged one.
    The difference of the two velocities is measured by its kinetic energy, so that each part counts by its
    mass.
    """
    sim: Any = runner.sim
    states: list[tuple[Array, Array]] = []

    def record(sim: Any) -> None:
        states.append((sim.physics.get_state()[0].copy(), sim.physics.ctrl[0].copy()))

    runner.replay(max(trials, key=lambda trial: trial.end_time).plan, record)
    models = (sim.physics.model, _converged(sim.physics.model))
    datas, decimation = [mujoco.MjData(model) for model in models], round(sim.dt / models[0].opt.timestep)
    is_robot = models[0].body_rootid[models[0].dof_bodyid] == models[0].body(sim.robot.trunk).id
    momentum, squares = np.zeros(models[0].nv), []
    for (state, _), (_, ctrl) in itertools.pairwise(states):
        for model, data in zip(models, datas, strict=True):
            mujoco.mj_setState(model, data, state, _FULL_STATE)
            data.ctrl = ctrl
            mujoco.mj_step(model, data, decimation)
        difference = (datas[0].qvel - datas[1].qvel) * is_robot
        mujoco.mj_mulM(models[1], datas[1], momentum, difference)
        squares.append(difference @ momentum / sim.robot.mass)
    error = np.sqrt(np.mean(squares or [0.0])) / sim.dt / sim.robot.gravity
    return float(f"{np.nan_to_num(error, nan=1e9, posinf=1e9):.3g}")  # A diverged solver gets a huge error.


def _converged(model: mujoco.MjModel) -> mujoco.MjModel:
    model = copy.copy(model)
    option = model.opt
    option.iterations = max(option.iterations, _ITERATIONS)
    option.ls_iterations = max(option.ls_iterations, _LINE_SEARCH_ITERATIONS)
    option.tolerance = min(option.tolerance or _TOLERANCE, _TOLERANCE)  # With 0 it would never stop early.
    option.ls_tolerance = min(option.ls_tolerance, _LINE_SEARCH_TOLERANCE)
    return model
