"""A quadruped as coupled pendulums, after Raibert's *Legged Robots That Balance* (1986).

The gait couples the legs, so that those on the ground act as one virtual leg. Control then has the three
parts of his one-legged hopper: the leg's thrust holds the height, its hip holds the attitude, and the place
where it lands sets the speed. `docs/raibert.md` says where this departs from the book.
"""

from typing import Any

import numpy as np

from ipgym.core.errors import check_names
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, box
from ipgym.core.vectors import assign
from ipgym.policies.scripted import Scripted

from ..common.model import OBSERVATIONS, update_kinematics
from .model import LEGS, feel_ground, new_quadruped
from .parameters import GAITS, check_parameters, table_of
from .stance import support
from .swing import swing
from .timing import advance_gait, follow_command


class Raibert(Scripted):
    name = "raibert"
    objective = "ipgym.baselines.raibert.objective"
    needs = (*OBSERVATIONS, "trunk_velocity")
    can_stand = True
    memory_type = np.dtype(
        [
            ("is_stepping", np.bool_),
            ("phase", float),  # of the stride
            ("haste", float),  # the stride rate over the usual one
            ("stride_time", float),
            ("is_swinging", np.uint8, LEGS),
            ("progress", float, LEGS),  # of each swing, from 0 to 1
            ("footprint", float, (LEGS, 3)),  # where each foot stands, or last stood
            ("slope", float, 2),  # the ground's rise for each metre forward and leftward
            ("command", float, 3),  # approached at a bounded acceleration
            ("speed_integral", float, 2),  # the integral of the speed error
        ],
        align=True,
    )

    def __init__(self, env: Any, parameters: Any = None, gait: str = "") -> None:
        check_names("gait of raibert", [gait or "trot"], GAITS)
        self.pattern = GAITS[gait or "trot"]
        self.table, self.speed_range = table_of(self.pattern), self.pattern.speed_range
        super().__init__(env, parameters, gait)
        check_parameters(self.parameters)
        self._model = box(new_quadruped(self.robot, self.dt, self.pattern))

    def control(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        _control(self._model, obs, memories, all_params, targets)


@kernel
def _control(boxed: Boxed, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
    model = boxed[()]
    for i in range(len(obs)):
        _act(model, obs[i], memories[i], all_params[i % len(all_params)])
        assign(targets[i], model.target)


@kernel
def _act(model: Record, obs: Record, memory: Record, params: Record) -> None:
    update_kinematics(model, obs)
    feel_ground(model, obs, memory, params)
    follow_command(model, obs, memory, params)
    advance_gait(model, obs, memory, params)
    support(model, obs, memory, params)
    for leg in range(LEGS):
        if memory.is_swinging[leg]:
            swing(model, obs, memory, params, leg)
