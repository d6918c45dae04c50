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
    states, footprints, robot = [], [], runner.sim.robot  # The pendulum has no robot.

    def record(sim: Any) -> None:
        state = sim.public_states[0]
        states.append(sim.public_states[:1].copy())
        for foot in np.flatnonzero(state.touchdown | (state.time == 0)):
            rotation = sim.physics.readings.xquat[0, sim.constants["foot"][foot]] if robot else None
            yaw = 0 if rotation is None else to_euler(tuple(rotation))[2]
            footprints.append((state.time, foot, *state.foot_position[foot, :2], yaw))

    trial = runner.replay(plan, record)
    path = np.concatenate(states)
    since_push = path["time"] - trial.push_time
    path = path[(since_push >= -_BEFORE) & (since_push <= _AFTER)]
    # Each foot's first print is the one that it stood on as the trace begins.
    planted_at = {foot: time for time, foot, *_ in footprints if time <= trial.push_time - _BEFORE}
    prints = np.array([row for row in footprints if planted_at[row[1]] <= row[0] <= trial.push_time + _AFTER])
    prints[:, 0] -= trial.push_time
    push_x, push_y = path["push_force"][:, :2].sum(axis=0)
    sole = 2 * np.add(robot.soles[0].half_size, robot.soles[0].rounding) if robot else np.full(2, _POINT_SIZE)
    return {
        "seed": trial.seed,
        "direction": trial.direction,
        "impulse": trial.impulse,
        "bearing": round(math.atan2(push_y, push_x), 3),
        "feet": [leg.foot.replace("_", " ") for leg in robot.legs] if robot else ["left foot", "right foot"],
        "sole": sole.round(3).tolist(),
        "time": (path["time"] - trial.push_time).round(3).tolist(),
        "com": path["com"][:, :2].round(3).tolist(),
        "zmp": path["zmp"][:, :2].round(3).tolist(),
        "capture_point": path["capture_point"].round(3).tolist(),
        "footprints": prints.round(3).tolist(),  # time, foot, x, y, yaw
    }
