"""What `simbicon` is tuned for."""

from ..common.tuning import Objective, PushTrials, TuningProblem
from ..common.walk_objective import GaitTrials
from .planar import objective as simbicon_planar
from .push_objective import PaperPushTrials
from .run_objective import RunTrials


def objective(problem: TuningProblem) -> Objective:
    if problem.baseline().robot.is_planar:
        return simbicon_planar.objective(problem)
    return _running(problem) if problem.source.endswith(":run") else _walking(problem)


def _walking(problem: TuningProblem) -> Objective:
    pushes, gaits, papers = PushTrials(problem), GaitTrials(problem), PaperPushTrials(problem)
    return lambda candidates, random: (
        pushes.impulse(candidates, random),
        gaits.faults(candidates, random) | papers.faults(candidates, random),
    )


def _running(problem: TuningProblem) -> Objective:
    pushes, runs = PushTrials(problem, trials=8, speed=2.0), RunTrials(problem)
    return lambda candidates, random: (pushes.impulse(candidates, random), runs.faults(candidates, random))
