"""Generalized biped walking control (Coros, Beaudoin and van de Panne, 2010).

Splines give the style of a step, an inverted pendulum says where it lands, and a virtual force on the centre
of mass tunes the speed in between. `docs/baselines.md` says where this departs from the paper.
"""

from typing import Any

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, box
from ipgym.core.vectors import ZERO, norm, put, vector
from ipgym.policies.scripted import Scripted

from .coros_parameters import TABLE
from .coros_stance import is_settled, must_step, stand, support
from .coros_swing import foothold, lift_off, swing, urgency
from .figure import NEEDS, follow_command, has_landed, new_figure, read_pose

_EARLIEST_LANDING = 0.6  # phase
_LATEST_LANDING = 1.4


class Coros(Scripted):
    name = "coros"
    needs = NEEDS
    speed_range = (-0.6, 1.3)
    can_stand = True
    table = TABLE
    memory_type = np.dtype(
        [
            ("is_stepping", np.bool_),
            ("swing", np.int64),
            ("phase", float),
            ("step_time", float),
            ("speed", float, 2),  # the command, approached at a bounded acceleration
            ("trim", float, 2),
            ("lift_off", float, 3),  # the swing ankle's start, from the stance ankle
            ("last_goal", float, 6),  # the swing leg's angles, as asked for at the last action
        ],
        align=True,
    )

    def __init__(self, env: Any, parameters: Any = None, gait: str = "") -> None:
        super().__init__(env, parameters, gait)
        self._figure = box(new_figure(self.robot, self.period, self.speed_range))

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
    follow_command(figure, seen, m, p)
    _choose_mode(figure, seen, m, p)
    if m.is_stepping:
        m.step_time = max(p.step_time - p.step_time_speed * abs(m.speed[0]), p.step_time / 2)
        landing = foothold(figure, seen, m, p)
        m.phase += urgency(figure, m, p, landing) * figure.period / m.step_time
        swing(figure, seen, m, p, landing)
        support(figure, seen, m, p)
    else:
        put(m.trim, ZERO)
        stand(figure, seen, p)


@kernel
def _choose_mode(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """End a step when its foot lands, stop when all is calm, and start again for a command or a push."""
    is_told_to_stand = norm(vector(seen.command)) < 1e-3
    if not m.is_stepping:
        if not is_told_to_stand or must_step(figure, seen):
            goes_right = seen.com_velocity[1] + seen.command[1] < 0
            lift_off(figure, m, int(goes_right))
    elif m.phase > _LATEST_LANDING or (m.phase > _EARLIEST_LANDING and has_landed(seen, m.swing)):
        if is_told_to_stand and is_settled(figure, seen):
            m.is_stepping = False
        else:
            lift_off(figure, m, 1 - m.swing)
