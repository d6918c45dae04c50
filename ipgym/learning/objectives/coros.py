"""What `coros` is tuned for."""

from ipgym.learning.objectives.trials import Objective, PushTrials, Study
from ipgym.learning.objectives.walking import GaitTrials


def objective(study: Study) -> Objective:
    pushes, gaits = PushTrials(study), GaitTrials(study)
    return lambda candidates, random: (pushes.impulse(candidates, random), gaits.faults(candidates, random))
