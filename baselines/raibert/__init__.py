"""A quadruped as coupled pendulums (Raibert 1986)."""

from ipgym.policies.baseline import Baseline

RAIBERT = Baseline(
    name="raibert",
    description="four legs as coupled pendulums (Raibert 1986)",
    package=__name__,
    classes={"quadruped": "controller:Raibert"},
    default_gait="trot",
)
