"""Generalized biped walking control (Coros et al. 2010). Start reading at `controller.py`."""

from ipgym.policies.baseline import Baseline

COROS = Baseline(
    name="coros",
    description="generalized biped walking control (Coros et al. 2010)",
    package=__name__,
    classes={
        "biped": "controller:Coros",
        "biped2d": "controller:PlanarCoros",
        "humanoid": "controller:HumanoidCoros",
    },
    task_classes={
        ("biped", "footholds"): "footholds.controller:FootholdCoros",
        ("humanoid", "footholds"): "footholds.controller:HumanoidFootholdCoros",
        ("humanoid", "errand"): "skills.controller:SkilledCoros",
    },
)
