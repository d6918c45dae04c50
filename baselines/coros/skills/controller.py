"""`coros` in an env that gives errands. `docs/skills.md` describes each layer."""

from typing import Any

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, box, record
from ipgym.core.vectors import ZERO, add, assign, lerp
from ipgym.envs.tasks.skills.terms import SKILL_TERMS
from ipgym.policies.parameters import scale_to

from ...common.arms import SwingingArms, prepend_fields, swing_arms
from ..controller import Coros, HumanoidCoros, move, prepare
from ..style import STYLE, follow_style
from .crossing import LEVEL, obstacle_ahead, step_across, stoop_to_duck
from .handling import (
    borne_force,
    brace_knees,
    stoop_to_reach,
    take_up_load,
    use_hands,
    wants_grasp,
)
from .parameters import CHANGES, GAIT, STARTS, TABLE
from .upper_body import bend_waist, new_upper_body, weigh_upper_body

_LADEN = 1 + list(CHANGES).index("laden")
_GRASP = 0.5  # the action, which leaves a residual room to overrule it
_STOOPING = 1.5  # time scales: the lag of the waist, which is that of a style


class SkilledCoros(SwingingArms, Coros):
    name = "coros_skills"
    required_terms = (*SKILL_TERMS, "trunk_height", *Coros.required_terms)
    table = TABLE
    memory_type = prepend_fields(
        [
            ("obstacle", np.int64),
            ("stands_at", float),  # the stance foot, from the obstacle
            ("left_from", float),  # the same in the last step
            ("heights", float, 2),  # what the swing foot leads over, and trails over
            ("footholds", float, 9),
            ("squat", float),
            ("waist", float),
            ("burden", float),  # the share of the crate's weight that is taken up
            ("hand_force", float, 3),  # on both, as expected
            ("hand_goal", float, (2, 3)),
            ("arm_use", float, 2),  # from 0 for an arm that swings to 1 for one that follows its goal
            ("grasps", np.bool_),
        ],
        HumanoidCoros.memory_type,
    )

    def __init__(self, env: Any, parameters: Any = None, gait: str = "") -> None:
        super().__init__(env, parameters, gait)
        parts = {"upper": new_upper_body(self.robot), "style": np.zeros((), STYLE)}
        self._model = box(record(figure=self._model, **parts))

    def _default_parameters(self) -> dict[str, float]:
        starts = {start: self.baseline.gait_parameters(self.robot.kind, stem=start) for start in STARTS}
        return super()._default_parameters() | {
            f"{start}_{name}": value for start, values in starts.items() for name, value in values.items()
        }

    def set_parameters(self, values: Array) -> None:
        """Each row becomes a record for each gait: the plain walk, then those of `CHANGES`."""
        given = dict(zip(TABLE, values.T, strict=True))
        rows = np.zeros((len(values), 1 + len(CHANGES), len(GAIT)))
        for index, (gait, (start, _)) in enumerate({"plain": ("coros", ()), **CHANGES}.items()):
            for column, name in enumerate(GAIT):
                rows[:, index, column] = given.get(f"{gait}_{name}", given.get(f"{start}_{name}", 0.0))
        self._params = scale_to(self.robot, GAIT, rows).reshape(len(values), -1)

    def control(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        self._check_styles(len(obs))
        _control(self._model, self._arms, obs, memories, all_params, self._styles, targets)

    def _to_actions(self, targets: Array) -> Array:
        actions = super()._to_actions(targets)
        actions[:, -1] = np.where(self.memory["grasps"], _GRASP, -_GRASP)
        return actions


@kernel
def _control(
    boxed: Boxed, arms: Record, obs: Array, memories: Array, all_params: Array, styles: Array, targets: Array
) -> None:
    model = boxed[()]
    figure, upper = model.figure, model.upper
    for i in range(len(obs)):
        memory = memories[i]
        take_up_load(figure, upper, obs[i], memory)
        weigh_upper_body(figure, upper, obs[i], memory)
        _stoop(figure, obs[i], memory, styles[i % len(styles)], model.style)
        _walk(figure, obs[i], memory, all_params[i % len(all_params)])
        swing_arms(arms, obs[i], memory, figure.target)
        bend_waist(figure, upper, memory.waist, borne_force(memory))
        use_hands(figure, upper, obs[i], memory)
        memory.grasps = wants_grasp(figure, obs[i], memory)
        assign(targets[i], figure.target)


@kernel
def _stoop(model: Record, obs: Record, memory: Record, own: Record, style: Record) -> None:
    """A stoop is added to the user's own style."""
    lean, knees, waist = add(stoop_to_reach(model, obs, memory), stoop_to_duck(model, obs))
    style.lean, style.knee_bend = own.lean + lean, own.knee_bend + knees
    style.step_height, style.period, style.noise = own.step_height, own.period, own.noise
    follow_style(model, obs, memory, style)
    memory.waist = lerp(memory.waist, waist, model.dt / (_STOOPING * model.time_scale))


@kernel
def _walk(model: Record, obs: Record, memory: Record, gaits: Array) -> None:
    """The gait changes only between steps."""
    if memory.obstacle != LEVEL:
        assign(obs.command, (gaits[memory.obstacle].pace, 0.0, 0.0))
        obs.heading_error[0] = -obs.lane[1]
        assign(memory.speed_integral, ZERO)
    swing, walk = memory.swing, gaits[_LADEN if memory.burden > 0 else LEVEL]
    prepare(model, obs, memory, walk if memory.obstacle == LEVEL else gaits[memory.obstacle])
    if memory.swing != swing:
        obstacle = obstacle_ahead(model, obs)
        memory.obstacle, memory.left_from = (
            obstacle,
            memory.stands_at if obstacle == memory.obstacle else -np.inf,
        )
    if memory.obstacle == LEVEL or not memory.is_stepping:
        move(model, obs, memory, walk)
        brace_knees(model, obs, memory, walk)
    else:
        step_across(model, obs, memory, gaits[memory.obstacle])
