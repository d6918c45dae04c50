"""A trial as it looks from above, for the report."""

import math
from typing import Any

import numpy as np

from ipgym.core.rotations import to_euler
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.evaluation.running.runner import Runner
from ipgym.evaluation.trials import Outcome, Trial

_BEFORE, _AFTER = 1.2, 2.5  # seconds around the push
_POINT = 0.08  # metres: how wide a point is drawn


def telling_traces(runner: Runner, trials: list[Trial]) -> dict[str, Any]:
    """The hardest push that the policy survived and the gentlest that felled it, leftward if possible."""
    kinds = {"recovery": (Outcome.RECOVERED, -1), "fall": (Outcome.FELL, 1)}
    traces = {}
    for kind, (outcome, order) in kinds.items():
        if candidates := [
            (abs(t.direction - 90), t.direction, order * t.impulse, t.plan)
            for t in trials
            if t.outcome is outcome
        ]:
            traces[kind] = _trace(runner, min(candidates)[-1])
    return traces


def _trace(runner: Runner, plan: Any) -> dict[str, Any]:
    states, footprints, robot = [], [], getattr(runner.sim, "robot", None)  # The pendulum has none.

    def watch(sim: RobotSimulation) -> None:
        state = sim.public_states[0]
        states.append(
            (state.time, *state.com[:2], *state.zmp[:2], *state.capture_point, *state.push_force[:2])
        )
        for foot in np.flatnonzero(state.touchdown | (state.time == 0)):
            yaw = (
                to_euler(tuple(sim.physics.readings.xquat[0, sim.constants["foot"][foot]]))[2] if robot else 0
            )
            footprints.append((state.time, foot, *state.foot_position[foot, :2], yaw))

    trial = runner.replay(plan, watch)
    rows = np.array([row for row in states if -_BEFORE <= row[0] - trial.push_time <= _AFTER]).reshape(-1, 9)
    begins = trial.push_time - _BEFORE
    planted = {foot: time for time, foot, *_ in footprints if time <= begins}
    prints = np.array([row for row in footprints if planted[row[1]] <= row[0] <= trial.push_time + _AFTER])
    prints[:, 0] -= trial.push_time
    x, y = rows[:, 7:].sum(axis=0)
    sole = 2 * np.add(robot.soles[0].half_size, robot.soles[0].rounding) if robot else np.full(2, _POINT)
    return {
        "seed": trial.seed,
        "direction": trial.direction,
        "impulse": trial.impulse,
        "bearing": round(math.atan2(y, x), 3),
        "feet": [leg.foot.replace("_", " ") for leg in robot.legs] if robot else ["left foot", "right foot"],
        "sole": sole.round(3).tolist(),
        "time": (rows[:, 0] - trial.push_time).round(3).tolist(),
        "com": rows[:, 1:3].round(3).tolist(),
        "zmp": rows[:, 3:5].round(3).tolist(),
        "capture_point": rows[:, 5:7].round(3).tolist(),
        "footprints": prints.round(3).tolist(),  # time, foot, x, y, yaw
    }
