"""Controllers for the reduced models."""

from functools import partial

from ipgym.policies.baseline import Baseline

_reduced = partial(Baseline, package=__name__, default_gait=None)

CAPTURE = _reduced(
    "capture", "capture-point stepping (Pratt et al. 2006)", classes={"lipm": "capture:Capture"}
)
HOPPER = _reduced("hopper", "the hopper's foot placement (Raibert 1986)", classes={"slip": "hopper:Hopper"})
LQR = _reduced("lqr", "once-a-step feedback on the return map", classes={"compass": "lqr:Lqr"})
