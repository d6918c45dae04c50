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
from ipgym.core.vectors import put
from ipgym.policies.scripted import Scripted

from .figure import NEEDS, read_pose
from .raibert_figure import LEGS, feel_ground, new_quadruped
from .raibert_gait import advance_gait, follow_command
from .raibert_parameters import GAITS, check_parameters, table_of
from .raibert_stance import support
from .raibert_swing import swing


class Raibert(Scripted):
    name = "raibert"
    needs = (*NEEDS, "trunk_velocity")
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
            ("trim", float, 2),  # the integral of the speed error
        ],
        align=True,
    )

    def __init__(self, env: Any, parameters: Any = None, gait: str = "") -> None:
        check_names("gait of raibert", [gait or "trot"], GAITS)
        self.pattern = GAITS[gait or "trot"]
        self.table, self.speed_range = table_of(self.pattern), self.pattern.speed_range
        super().__init__(env, parameters, gait)
        check_parameters(self.parameters)
        self._figure = box(new_quadruped(self.robot, self.period, self.pattern))

    def control(self, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
        _control(self._figure, seen, memory, tuning, targets)


@kernel
def _control(boxed: Boxed, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
    figure = boxed[()]
    for i in range(len(seen)):
        _act(figure, seen[i], memory[i], tuning[i % len(tuning)])
        put(targets[i], figure.target)


@kernel
def _act(figure: Record, seen: Record, m: Record, p: Record) -> None:
    read_pose(figure, seen)
    feel_ground(figure, seen, m, p)
    follow_command(figure, seen, m, p)
    advance_gait(figure, seen, m, p)
    support(figure, seen, m, p)
    for leg in range(LEGS):
        if m.is_swinging[leg]:
            swing(figure, seen, m, p, leg)
