"""What `simbicon` is tuned for."""

from ipgym.learning.objectives import simbicon_planar
from ipgym.learning.objectives.simbicon_pushes import PaperPushTrials
from ipgym.learning.objectives.simbicon_running import RunTrials
from ipgym.learning.objectives.trials import Objective, PushTrials, Study
from ipgym.learning.objectives.walking import GaitTrials


def objective(study: Study) -> Objective:
    if study.baseline().robot.is_planar:
        return simbicon_planar.objective(study)
    return _running(study) if study.source.endswith(":run") else _walking(study)


def _walking(study: Study) -> Objective:
    pushes, gaits, papers = PushTrials(study), GaitTrials(study), PaperPushTrials(study)
    return lambda candidates, random: (
        pushes.impulse(candidates, random),
        gaits.faults(candidates, random) | papers.faults(candidates, random),
    )


def _running(study: Study) -> Objective:
    pushes, runs = PushTrials(study, trials=8, speed=2.0), RunTrials(study)
    return lambda candidates, random: (pushes.impulse(candidates, random), runs.faults(candidates, random))
