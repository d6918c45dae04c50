"""Generalized biped walking control (Coros, Beaudoin and van de Panne, 2010).

Splines give the style of a step, an inverted pendulum says where it lands, and a virtual force on the centre
of mass tunes the speed in between. `docs/coros.md` says where this departs from the paper.
"""

from typing import Any, ClassVar

import numpy as np

from ipgym.bodies.builtin import extra_width
from ipgym.core.errors import InputError
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, box
from ipgym.core.vectors import ZERO, assign, norm, vector
from ipgym.policies.parameters import scale_to
from ipgym.policies.scripted import BaselineController

from ..common.arms import ARM_MEMORY, Reflexes, prepend_fields
from ..common.model import (
    OBSERVATIONS,
    controller_model,
    has_landed,
    track_command,
    update_kinematics,
)
from . import COROS
from .ground import feel_height, feel_slope
from .parameters import PLANAR_TABLE, TABLE
from .stance import is_settled, must_step, stand, support, tune_speed
from .style import SHAPE, STYLE, STYLES, follow_style, shape_step, style_rows
from .swing import foot_yaw, foothold, lift_off, swing, urgency

_EARLIEST_LANDING = 0.6  # phase


class Coros(BaselineController):
    baseline = COROS
    name = "coros"
    required_terms: ClassVar[tuple[str, ...]] = OBSERVATIONS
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
            ("speed_integral", float, 2),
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
        self._model = box(controller_model(self.robot, self.dt, self.speed_range))
        self.set_style()

    def set_parameters(self, values: Array) -> None:
        """Where the hips are wide for the legs, the feet keep farther apart by half the excess."""
        super().set_parameters(values)
        spread = extra_width(self.robot) / 2
        self._params["half_width"] += spread / 2
        for gap in ("clearance", "calm_widest", "calm_narrowest"):
            self._params[gap] += spread

    def set_style(self, **style: Any) -> None:
        """Change to this style within a second, even in mid-stride. What is not named goes back to plain.

        Each of `lean`, `knee_bend`, `step_height`, `period` and `noise` is one number, or one for each env.
        """
        self._styles = scale_to(self.robot, STYLES, style_rows(style))

    def control(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        self._check_styles(len(obs))
        self._drive(obs, memories, all_params, targets)

    def _check_styles(self, count: int) -> None:
        if len(self._styles) not in (1, count):
            raise InputError(f"the style is for {len(self._styles)} envs, and the observation of {count}")

    def _drive(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        _control(self._model, obs, memories, all_params, self._styles, targets)


class PlanarCoros(Coros):
    """The same controller, with every sideways parameter at zero."""

    table = PLANAR_TABLE

    def set_parameters(self, values: Array) -> None:
        full = np.zeros((len(values), len(TABLE)))
        full[:, [list(TABLE).index(name) for name in self.table]] = values
        self._params = scale_to(self.robot, TABLE, full)


class HumanoidCoros(Reflexes, Coros):
    memory_type = prepend_fields(ARM_MEMORY, Coros.memory_type)


@kernel
def _control(
    boxed: Boxed, obs: Array, memories: Array, all_params: Array, styles: Array, targets: Array
) -> None:
    model = boxed[()]
    for i in range(len(obs)):
        follow_style(model, obs[i], memories[i], styles[i % len(styles)])
        _act(model, obs[i], memories[i], all_params[i % len(all_params)])
        assign(targets[i], model.target)


@kernel
def _act(model: Record, obs: Record, memory: Record, params: Record) -> None:
    prepare(model, obs, memory, params)
    move(model, obs, memory, params)


@kernel
def prepare(model: Record, obs: Record, memory: Record, params: Record) -> None:
    update_kinematics(model, obs)
    _take_command(model, obs, memory, params)
    feel_slope(model, obs, memory, params)
    shape_step(model, obs, memory, params)
    _choose_mode(model, obs, memory, params)


@kernel
def move(model: Record, obs: Record, memory: Record, params: Record) -> None:
    if memory.is_stepping:
        feel_height(model, obs, memory)
        landing = foothold(model, obs, memory, params)
        memory.phase += urgency(memory, params, landing) * model.dt / memory.shape.time
        swing(model, obs, memory, params, landing, foot_yaw(model, obs, memory, params))
        support(model, obs, memory, params, tune_speed(model, obs, memory, params))
    else:
        assign(memory.speed_integral, ZERO)
        stand(model, obs, memory, params, 0.0)


@kernel
def _take_command(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """A brisk walk has little push to spare, so it is reached more slowly."""
    fastest = max(memory.speed[0] + params.brisk_acceleration * model.dt, params.brisk_speed)
    track_command(model, obs, memory, params)
    memory.speed[0] = min(memory.speed[0], fastest)


@kernel
def _choose_mode(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """End a step when its foot lands, stop when all is calm, and start again for a command or a push."""
    is_told_to_stand = norm(vector(obs.command)) < 1e-3
    if not memory.is_stepping:
        if not is_told_to_stand or must_step(model, obs):
            goes_right = obs.com_velocity[1] + obs.command[1] < 0
            lift_off(model, memory, int(goes_right))
    elif memory.phase > params.latest_landing or (
        memory.phase > _EARLIEST_LANDING and has_landed(obs, memory.swing)
    ):
        if is_told_to_stand and is_settled(model, obs):
            memory.is_stepping = False
        else:
            lift_off(model, memory, 1 - memory.swing)
