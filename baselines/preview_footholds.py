"""`preview` in an env that gives footholds: they take the place of the footsteps laid for the command."""

import cmath

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.vectors import put

from .figure import outward
from .preview import Preview, update_steps, walk
from .preview_footsteps import NEXT, STANCE, local
from .preview_stepping import within_reach


class FootholdPreview(Preview):
    needs = ("footholds", "foothold_side", *Preview.needs)

    def control(self, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
        _control(self._parts, self._preview, seen, memory, tuning, targets)


@kernel
def _control(boxed: Boxed, preview: Array, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
    parts = boxed[()]
    for i in range(len(seen)):
        m, p = memory[i], tuning[i % len(tuning)]
        expected = update_steps(parts, preview, seen[i], m, p)
        if seen[i].foothold_side[0] != 0 and not _is_stepping_out(seen[i], m, p):
            _take_footholds(seen[i], m, p)
        walk(parts, preview, seen[i], m, p, expected)
        put(targets[i], parts.figure.target)


@kernel
def _is_stepping_out(seen: Record, m: Record, p: Record) -> bool:
    """Whether a foot is coming down far from its foothold. The later footsteps then follow the foot."""
    if _first_slot(seen, m) == STANCE:
        foothold = m.hips + complex(seen.footholds[0], seen.footholds[1]) * m.facing
        return abs(m.steps[STANCE].place - foothold) > p.calm_length
    return abs(m.dodge) > p.calm_length


@kernel
def _take_footholds(seen: Record, m: Record, p: Record) -> None:
    """Write them into the queue, moved by the present dodge. Beyond them, the last stride is repeated."""
    steps, first = m.steps, _first_slot(seen, m)
    if first == NEXT + 2:  # The command would have the other foot go first.
        idle, stance = steps[NEXT + 1], steps[STANCE]
        idle.place, idle.facing, idle.velocity, idle.is_step = stance.place, stance.facing, 0j, False
    for k in range(max(first, NEXT), len(steps)):
        step, other, shown = steps[k], steps[k - 1], 3 * (k - first)
        if shown < len(seen.footholds):
            forward, left, heading = seen.footholds[shown : shown + 3]
            step.place = m.hips + complex(forward, left) * m.facing + (m.dodge if first <= NEXT else 0j)
            step.facing = m.facing * cmath.rect(1.0, heading)
        else:
            step.place, step.facing = other.place + steps[k - 2].place - steps[k - 3].place, other.facing
        if k == NEXT:
            step.place = within_reach(
                other, p, outward(step.leg), other.place + _beside(other, p), step.place
            )
        step.velocity = local(step.place - other.place - _beside(other, p), other.facing) * (1 / p.step_time)
        if k > NEXT:
            step.duration = max(p.step_time - p.step_time_speed * abs(step.velocity), p.step_time / 2)
        step.is_step = True


@kernel
def _beside(step: Record, p: Record) -> complex:
    """From a footstep to the usual place of the other foot."""
    return step.facing * complex(0.0, -outward(step.leg) * p.width)


@kernel
def _first_slot(seen: Record, m: Record) -> int:
    """Where the first foothold goes in the queue. A foot lands a little before or after its planned time.

    From standing, the weight must have one footstep in which to move across.
    """
    is_next = outward(m.steps[NEXT].leg) == seen.foothold_side[0]
    if not m.steps[NEXT].is_step:
        return NEXT + 2 if is_next else NEXT + 1
    if is_next:
        return NEXT
    return STANCE if m.phase < 0.5 and m.steps[STANCE].is_step else NEXT + 1
