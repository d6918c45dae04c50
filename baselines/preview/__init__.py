"""ZMP preview control (Kajita et al. 2003)."""

from ipgym.policies.baseline import Baseline

PREVIEW = Baseline(
    name="preview",
    description="ZMP preview control (Kajita et al. 2003)",
    package=__name__,
    classes={"biped": "controller:Preview"},
    task_classes={("biped", "footholds"): "footholds:FootholdPreview"},
)
