"""`preview` in an env that gives footholds: they replace the footsteps that it plans from the command."""

import cmath

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.vectors import assign

from ..common.model import side_sign
from .controller import Preview, follow_plan, update_plan
from .footsteps import NEXT, STANCE, step_duration
from .geometry import horizontal, to_local
from .replanning import clamp_to_reach, to_plan_frame


class FootholdPreview(Preview):
    """`preview` where the observation holds the coming footholds, as (forward, left, heading) each."""

    required_terms = ("footholds", "foothold_side", *Preview.required_terms)

    def control(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        self.run_kernel(_control, [self._models, self._gain_sums], obs, memories, all_params, targets)


@kernel(nogil=True)
def _control(
    boxed: Boxed, gain_sums: Array, obs: Array, memories: Array, all_params: Array, targets: Array
) -> None:
    """The control step of `Preview`, with the footholds written into the plan before it is followed."""
    models = boxed[()]
    for i in range(len(obs)):
        memory, params = memories[i], all_params[i % len(all_params)]
        old_preview = update_plan(models, gain_sums, obs[i], memory, params)
        if obs[i].foothold_side[0] != 0 and not _is_recovery_step(obs[i], memory, params):
            _plan_from_footholds(obs[i], memory, params)
        follow_plan(models, gain_sums, obs[i], memory, params, old_preview)
        assign(targets[i], models.robot.pd_targets)


@kernel
def _is_recovery_step(obs: Record, memory: Record, params: Record) -> bool:
    """Whether a foot is landing far from its foothold. The later footsteps then follow the foot instead."""
    if _first_foothold_index(obs, memory) == STANCE:
        foothold = to_plan_frame(memory, horizontal(obs.footholds))
        return abs(memory.steps[STANCE].position - foothold) > params.calm_length
    return abs(memory.adjustment) > params.calm_length


@kernel
def _plan_from_footholds(obs: Record, memory: Record, params: Record) -> None:
    """Write the footholds into the queue, plus the step adjustment. Beyond them, the last stride repeats."""
    steps, first = memory.steps, _first_foothold_index(obs, memory)
    if first == NEXT + 2:  # The command would have the other foot go first, so that one stays where it is.
        idle, stance = steps[NEXT + 1], steps[STANCE]
        idle.position, idle.heading, idle.velocity, idle.is_step = stance.position, stance.heading, 0j, False
    adjustment = memory.adjustment if first <= NEXT else 0j
    for k in range(max(first, NEXT), len(steps)):
        step, other, start = steps[k], steps[k - 1], 3 * (k - first)
        if start < len(obs.footholds):
            forward, left, heading = obs.footholds[start : start + 3]
            step.position = to_plan_frame(memory, complex(forward, left)) + adjustment
            step.heading = memory.heading * cmath.rect(1.0, heading)
        else:
            step.position = other.position + steps[k - 2].position - steps[k - 3].position
            step.heading = other.heading
        beside = other.heading * complex(0.0, -side_sign(other.leg) * params.width)  # a step on the spot
        if k == NEXT:
            nominal = other.position + beside
            step.position = clamp_to_reach(other, params, side_sign(step.leg), nominal, step.position)
        travel = to_local(step.position - other.position - beside, other.heading)
        step.velocity, step.is_step = travel * (1 / params.step_time), True
        if k > NEXT:
            step.duration = step_duration(params, step.velocity)


@kernel
def _first_foothold_index(obs: Record, memory: Record) -> int:
    """Where the first foothold goes in the queue, given that a foot lands a little early or late.

    From standing, the weight needs one footstep in which to move across.
    """
    is_next = side_sign(memory.steps[NEXT].leg) == obs.foothold_side[0]
    if not memory.steps[NEXT].is_step:
        return NEXT + 2 if is_next else NEXT + 1
    if is_next:
        return NEXT
    return STANCE if memory.phase < 0.5 and memory.steps[STANCE].is_step else NEXT + 1
