"""The paths of the CoM, the ZMP, the capture point and the feet around a push, for the report's top views."""

import math
from typing import Any

import numpy as np

from ipgym.core.rotations import to_euler
from ipgym.evaluation.results.summary import Trace
from ipgym.evaluation.running.runner import TrialRunner
from ipgym.evaluation.trials import Outcome, Trial, TrialPlan

_BEFORE, _AFTER = 1.2, 2.5  # seconds around the push
_POINT_SIZE = 0.08  # metres: how wide the pendulum's feet are drawn


def example_traces(runner: TrialRunner, trials: list[Trial]) -> dict[str, Trace]:
    """Trace the hardest push that was survived and the gentlest that caused a fall, leftward if possible."""
    traces = {}
    for name, outcome, sign in (("recovery", Outcome.RECOVERED, -1), ("fall", Outcome.FELL, 1)):
        plans = [trial.plan for trial in trials if trial.outcome is outcome]
        if ranked := [(abs(p.direction - 90), p.direction, sign * p.magnitude, p) for p in plans]:
            traces[name] = _trace(runner, min(ranked)[-1])
    return traces


def _trace(runner: TrialRunner, plan: TrialPlan) -> Trace:
    samples, footprints, robot = [], [], runner.sim.robot  # The pendulum has no robot.

    def record(sim: Any) -> None:
        state = sim.public_states[0]
        points = (*state.com[:2], *state.zmp[:2], *state.capture_point)
        samples.append((state.time, *points, *state.push_force[:2]))
        for foot in np.flatnonzero(state.touchdown | (state.time == 0)):
            rotation = sim.physics.readings.xquat[0, sim.constants["foot"][foot]] if robot else None
            yaw = 0 if rotation is None else to_euler(tuple(rotation))[2]
            footprints.append((state.time, foot, *state.foot_position[foot, :2], yaw))

    trial = runner.replay(plan, record)
    rows = np.array([row for row in samples if -_BEFORE <= row[0] - trial.push_time <= _AFTER]).reshape(-1, 9)
    # Each foot's first print is the one that it stood on as the trace begins.
    planted_at = {foot: time for time, foot, *_ in footprints if time <= trial.push_time - _BEFORE}
    prints = np.array([row for row in footprints if planted_at[row[1]] <= row[0] <= trial.push_time + _AFTER])
    prints[:, 0] -= trial.push_time
    push_x, push_y = rows[:, 7:].sum(axis=0)
    sole = 2 * np.add(robot.soles[0].half_size, robot.soles[0].rounding) if robot else np.full(2, _POINT_SIZE)
    return {
        "seed": trial.seed,
        "direction": trial.direction,
        "impulse": trial.impulse,
        "bearing": round(math.atan2(push_y, push_x), 3),
        "feet": [leg.foot.replace("_", " ") for leg in robot.legs] if robot else ["left foot", "right foot"],
        "sole": sole.round(3).tolist(),
        "time": (rows[:, 0] - trial.push_time).round(3).tolist(),
        "com": rows[:, 1:3].round(3).tolist(),
        "zmp": rows[:, 3:5].round(3).tolist(),
        "capture_point": rows[:, 5:7].round(3).tolist(),
        "footprints": prints.round(3).tolist(),  # time, foot, x, y, yaw
    }
