"""What `simbicon` is tuned for."""

from ipgym.learning.objectives import simbicon_planar
from ipgym.learning.objectives.trials import Objective, PushTrials, Study
from ipgym.learning.objectives.walking import GaitTrials


def objective(study: Study) -> Objective:
    if study.baseline().robot.is_planar:
        return simbicon_planar.objective(study)
    pushes, gaits = PushTrials(study), GaitTrials(study)
    return lambda candidates, random: (pushes.impulse(candidates, random), gaits.faults(candidates, random))
