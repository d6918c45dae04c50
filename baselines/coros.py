"""Generalized biped walking control (Coros, Beaudoin and van de Panne, 2010).

Splines give the style of a step, an inverted pendulum says where it lands, and a virtual force on the centre
of mass tunes the speed in between. `docs/coros.md` says where this departs from the paper.
"""

from typing import Any, ClassVar

import numpy as np

from ipgym.bodies.stock import extra_width
from ipgym.core.errors import InputError
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, box
from ipgym.core.vectors import ZERO, norm, put, vector
from ipgym.policies.parameters import scale_to
from ipgym.policies.scripted import Scripted

from .coros_ground import feel_height, feel_slope
from .coros_parameters import PLANAR_TABLE, TABLE
from .coros_stance import is_settled, must_step, stand, support, tune_speed
from .coros_style import SHAPE, STYLE, STYLES, follow_style, shape_step, style_rows
from .coros_swing import foot_yaw, foothold, lift_off, swing, urgency
from .figure import NEEDS, follow_command, has_landed, new_figure, read_pose

_EARLIEST_LANDING = 0.6  # phase


class Coros(Scripted):
    name = "coros"
    needs: ClassVar[tuple[str, ...]] = NEEDS
    speed_range = (-0.6, 1.7)
    can_stand = True
    table = TABLE
    memory_type = np.dtype(
        [
            ("is_stepping", np.bool_),
            ("swing", np.int64),
            ("phase", float),
            ("time", float),
            ("speed", float, 2),  # the command, approached at a bounded acceleration
            ("trim", float, 2),
            ("slope", float, 2),  # the ground's rise, forward and leftward, as the feet have felt it
            ("ground", float),  # its height under the stance ankle, from the hips
            ("style", STYLE),  # the user's, approached smoothly
            ("noise_seed", np.int64),
            ("shape", SHAPE),
            ("lift_off", float, 3),  # the swing ankle's start, from the stance ankle
            ("last_goal", float, 6),  # the swing leg's angles, as asked for at the last action
        ],
        align=True,
    )

    def __init__(self, env: Any, parameters: Any = None, gait: str = "") -> None:
        super().__init__(env, parameters, gait)
        self._figure = box(new_figure(self.robot, self.period, self.speed_range))
        self.set_style()

    def use(self, values: Array) -> None:
        """Where the hips are wide for the legs, the feet keep farther apart by half the excess."""
        super().use(values)
        spread = extra_width(self.robot) / 2
        self._tuning["half_width"] += spread / 2
        for gap in ("clearance", "calm_widest", "calm_narrowest"):
            self._tuning[gap] += spread

    def set_style(self, **style: Any) -> None:
        """Change to this style within a second, even in mid-stride. What is not named goes back to plain.

        Each of `lean`, `knee_bend`, `step_height`, `period` and `noise` is one number, or one for each env.
        """
        self._styles = scale_to(self.robot, STYLES, style_rows(style))

    def control(self, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
        self._check_styles(len(seen))
        self._drive(seen, memory, tuning, targets)

    def _check_styles(self, count: int) -> None:
        if len(self._styles) not in (1, count):
            raise InputError(f"the style is for {len(self._styles)} envs, and the observation of {count}")

    def _drive(self, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
        _control(self._figure, seen, memory, tuning, self._styles, targets)


class PlanarCoros(Coros):
    """The same controller, with every sideways parameter at zero."""

    table = PLANAR_TABLE

    def use(self, values: Array) -> None:
        full = np.zeros((len(values), len(TABLE)))
        full[:, [list(TABLE).index(name) for name in self.table]] = values
        self._tuning = scale_to(self.robot, TABLE, full)


@kernel
def _control(boxed: Boxed, seen: Array, memory: Array, tuning: Array, styles: Array, targets: Array) -> None:
    figure = boxed[()]
    for i in range(len(seen)):
        follow_style(figure, seen[i], memory[i], styles[i % len(styles)])
        _act(figure, seen[i], memory[i], tuning[i % len(tuning)])
        put(targets[i], figure.target)


@kernel
def _act(figure: Record, seen: Record, m: Record, p: Record) -> None:
    prepare(figure, seen, m, p)
    move(figure, seen, m, p)


@kernel
def prepare(figure: Record, seen: Record, m: Record, p: Record) -> None:
    read_pose(figure, seen)
    _take_command(figure, seen, m, p)
    feel_slope(figure, seen, m, p)
    shape_step(figure, seen, m, p)
    _choose_mode(figure, seen, m, p)


@kernel
def move(figure: Record, seen: Record, m: Record, p: Record) -> None:
    if m.is_stepping:
        feel_height(figure, seen, m)
        landing = foothold(figure, seen, m, p)
        m.phase += urgency(m, p, landing) * figure.period / m.shape.time
        swing(figure, seen, m, p, landing, foot_yaw(figure, seen, m, p))
        support(figure, seen, m, p, tune_speed(figure, seen, m, p))
    else:
        put(m.trim, ZERO)
        stand(figure, seen, m, p, 0.0)


@kernel
def _take_command(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """A brisk walk has little push to spare, so it is reached more slowly."""
    fastest = max(m.speed[0] + p.brisk_acceleration * figure.period, p.brisk_speed)
    follow_command(figure, seen, m, p)
    m.speed[0] = min(m.speed[0], fastest)


@kernel
def _choose_mode(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """End a step when its foot lands, stop when all is calm, and start again for a command or a push."""
    is_told_to_stand = norm(vector(seen.command)) < 1e-3
    if not m.is_stepping:
        if not is_told_to_stand or must_step(figure, seen):
            goes_right = seen.com_velocity[1] + seen.command[1] < 0
            lift_off(figure, m, int(goes_right))
    elif m.phase > p.latest_landing or (m.phase > _EARLIEST_LANDING and has_landed(seen, m.swing)):
        if is_told_to_stand and is_settled(figure, seen):
            m.is_stepping = False
        else:
            lift_off(figure, m, 1 - m.swing)
