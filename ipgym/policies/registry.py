"""The policies that have names."""

from typing import Any

import numpy as np

from ipgym.core.errors import check_names
from ipgym.core.imports import import_function
from ipgym.core.records import Array
from ipgym.policies.interface import world_of

BASELINES = {
    "coros": ("ipgym.baselines.coros:Coros", "generalized biped walking control (Coros et al. 2010)"),
    "simbicon": (
        "ipgym.baselines.simbicon:Simbicon",
        "a state machine with balance feedback (Yin et al. 2007)",
    ),
}
"""Where each scripted controller is, and what it is."""

NAMED = BASELINES | {
    "hold": ("ipgym.policies.registry:Hold", "the zero action, which holds the nominal pose")
}


def baseline_class(name: str) -> Any:
    check_names("baseline", [name], BASELINES)
    return import_function(BASELINES[name][0])


class Hold:
    def __init__(self, env: Any) -> None:
        self._joints = len(world_of(env).robot.joint_names)

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, None]:
        return np.zeros((*np.shape(observation)[:-1], self._joints), np.float32), None
