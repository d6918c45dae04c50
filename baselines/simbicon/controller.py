"""SIMBICON (Yin, Loken and van de Panne, 2007): a state machine of poses, with balance feedback.

`docs/simbicon.md` says where this departs from the paper.
"""

from typing import Any

import numpy as np

from ipgym.core.records import Array, box
from ipgym.policies.scripted import Scripted

from ..common.arms import ARM_MEMORY, Reflexes, fields_before
from ..common.model import OBSERVATIONS, controller_model
from .parameters import WALK
from .run import run
from .run_parameters import RUN
from .walk import walk


class Simbicon(Scripted):
    name = "simbicon"
    objective = "ipgym.baselines.simbicon.objective"
    needs = OBSERVATIONS
    can_stand = False
    memory_type = np.dtype(
        [
            ("swing", np.int64),
            ("time", float),  # in this step
            ("speed", float, 2),
            ("speed_integral", float, 2),
            ("upset", float, 2),  # walking: the speed error beyond an ordinary step's
            ("upset_rate", float, 2),
            ("lead", float, 2),  # running: the paper's d, which is held in flight
            ("is_down", np.bool_),  # running: whether the stance foot has landed yet
        ],
        align=True,
    )

    def __init__(self, env: Any, parameters: Any = None, gait: str = "") -> None:
        self._machine, self.table, self.speed_range = (
            (run, RUN, (0.0, 2.4)) if gait == "run" else (walk, WALK, (-0.5, 1.0))
        )
        super().__init__(env, parameters, gait)
        self._model = box(controller_model(self.robot, self.dt, self.speed_range))

    def control(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        self._machine(self._model, obs, memories, all_params, targets)


class HumanoidSimbicon(Reflexes, Simbicon):
    memory_type = fields_before(ARM_MEMORY, Simbicon.memory_type)
