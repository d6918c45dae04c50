"""SIMBICON (Yin et al. 2007)."""

from ipgym.policies.baseline import Baseline, Variant

_TRACK_DESCRIPTION = "simbicon on a person's stride; `ipgym gait track` takes one from a clip"

SIMBICON = Baseline(
    name="simbicon",
    description="a state machine with balance feedback (Yin et al. 2007)",
    package=__name__,
    classes={
        "biped": "controller:Simbicon",
        "biped2d": "planar.controller:PlanarSimbicon",
        "humanoid": "controller:HumanoidSimbicon",
    },
    variants={"track": Variant("tracking.controller:TrackingSimbicon", _TRACK_DESCRIPTION)},
)
