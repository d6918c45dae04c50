"""`preview` in an env that gives footholds: they take the place of the footsteps laid for the command."""

import cmath

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.vectors import assign

from ..common.model import side_sign
from .controller import Preview, update_steps, walk
from .footsteps import NEXT, STANCE, local
from .stepping import within_reach


class FootholdPreview(Preview):
    needs = ("footholds", "foothold_side", *Preview.needs)

    def control(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        _control(self._parts, self._preview, obs, memories, all_params, targets)


@kernel
def _control(
    boxed: Boxed, preview: Array, obs: Array, memories: Array, all_params: Array, targets: Array
) -> None:
    parts = boxed[()]
    for i in range(len(obs)):
        memory, params = memories[i], all_params[i % len(all_params)]
        expected = update_steps(parts, preview, obs[i], memory, params)
        if obs[i].foothold_side[0] != 0 and not _is_stepping_out(obs[i], memory, params):
            _take_footholds(obs[i], memory, params)
        walk(parts, preview, obs[i], memory, params, expected)
        assign(targets[i], parts.figure.target)


@kernel
def _is_stepping_out(obs: Record, memory: Record, params: Record) -> bool:
    """Whether a foot is coming down far from its foothold. The later footsteps then follow the foot."""
    if _first_slot(obs, memory) == STANCE:
        foothold = memory.hips + complex(obs.footholds[0], obs.footholds[1]) * memory.facing
        return abs(memory.steps[STANCE].place - foothold) > params.calm_length
    return abs(memory.dodge) > params.calm_length


@kernel
def _take_footholds(obs: Record, memory: Record, params: Record) -> None:
    """Write them into the queue, moved by the present dodge. Beyond them, the last stride is repeated."""
    steps, first = memory.steps, _first_slot(obs, memory)
    if first == NEXT + 2:  # The command would have the other foot go first.
        idle, stance = steps[NEXT + 1], steps[STANCE]
        idle.place, idle.facing, idle.velocity, idle.is_step = stance.place, stance.facing, 0j, False
    for k in range(max(first, NEXT), len(steps)):
        step, other, shown = steps[k], steps[k - 1], 3 * (k - first)
        if shown < len(obs.footholds):
            forward, left, heading = obs.footholds[shown : shown + 3]
            step.place = (
                memory.hips + complex(forward, left) * memory.facing + (memory.dodge if first <= NEXT else 0j)
            )
            step.facing = memory.facing * cmath.rect(1.0, heading)
        else:
            step.place, step.facing = other.place + steps[k - 2].place - steps[k - 3].place, other.facing
        if k == NEXT:
            step.place = within_reach(
                other, params, side_sign(step.leg), other.place + _beside(other, params), step.place
            )
        step.velocity = local(step.place - other.place - _beside(other, params), other.facing) * (
            1 / params.step_time
        )
        if k > NEXT:
            step.duration = max(
                params.step_time - params.step_time_speed * abs(step.velocity), params.step_time / 2
            )
        step.is_step = True


@kernel
def _beside(step: Record, params: Record) -> complex:
    """From a footstep to the usual place of the other foot."""
    return step.facing * complex(0.0, -side_sign(step.leg) * params.width)


@kernel
def _first_slot(obs: Record, memory: Record) -> int:
    """Where the first foothold goes in the queue. A foot lands a little before or after its planned time.

    From standing, the weight must have one footstep in which to move across.
    """
    is_next = side_sign(memory.steps[NEXT].leg) == obs.foothold_side[0]
    if not memory.steps[NEXT].is_step:
        return NEXT + 2 if is_next else NEXT + 1
    if is_next:
        return NEXT
    return STANCE if memory.phase < 0.5 and memory.steps[STANCE].is_step else NEXT + 1
