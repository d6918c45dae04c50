"""Changes of where things lie in the observation: the order of its terms, and the layout of its history."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

from ipgym.envs.description.format import History, PolicyDescription, Term
from ipgym.evaluation.diagnosis.mistakes.change import COMMON, RARE, VERY_RARE, Change, Kind

_BASE = "base_lin_vel base_ang_vel projected_gravity base_euler"
_JOINTS = "joint_pos joint_vel last_action"
_CUSTOMARY_ORDERS = {
    "the order of legged_gym and Isaac Lab": f"{_BASE} command {_JOINTS} clock_sin clock_cos",
    "the order of MuJoCo Playground's humanoids": f"{_BASE} command {_JOINTS} clock_cos clock_sin",
    "the order of mjlab and of Playground's quadrupeds": f"{_BASE} {_JOINTS} command clock_sin clock_cos",
    "the order of Unitree's mjlab tasks": f"{_BASE} command clock_sin clock_cos {_JOINTS}",
    "the order of HIMLoco": f"command {_BASE} {_JOINTS} clock_sin clock_cos",
    "the order of humanoid-gym": f"clock_sin clock_cos command {_JOINTS} {_BASE}",
    "the order of Booster Gym": f"projected_gravity base_ang_vel command clock_cos clock_sin {_JOINTS}",
    "the order of walk-these-ways": f"projected_gravity command {_JOINTS} clock_sin clock_cos",
    # Training code sorts its own names: actions, base_ang_vel, command, cos_phase, dof_pos, and so on.
    "the alphabetical order of holosoma's names for them": (
        "last_action base_ang_vel base_euler base_lin_vel command clock_cos joint_pos joint_vel "
        "projected_gravity clock_sin"
    ),
    "the alphabetical order of Isaac Lab's names for them": (
        "last_action base_ang_vel base_euler base_lin_vel clock_sin clock_cos joint_pos joint_vel "
        "projected_gravity command"
    ),
}
_PAIRS = ({"clock_sin", "clock_cos"}, {"joint_pos", "joint_vel"}, {"base_lin_vel", "base_ang_vel"})
_COMMAND_ELEMENTS = ("forward", "leftward", "turn")


def term_order_changes(description: PolicyDescription) -> Iterator[Change]:
    """Two terms swapped, one moved, the customary orders, and the orders of the command's elements."""
    terms = description.observations
    for advice, changed, rarity in (*_customary(terms), *_swaps(terms), *_moves(terms), *_commands(terms)):
        yield Change(Kind.TERM_ORDER, advice, dataclasses.replace(description, observations=changed), rarity)


def history_changes(description: PolicyDescription) -> Iterator[Change]:
    """Each other way to stack the frames."""
    old = description.history
    choices = itertools.product(("by_term", "by_frame"), ("last", "first"), ("first", "zeros"))
    for new in (History(old.length, *choice) for choice in choices if old.length > 1):
        settings = [f'{key} = "{value}"' for key, value in vars(new).items() if value != getattr(old, key)]
        advice, changed = f"set {' and '.join(settings)}", dataclasses.replace(description, history=new)
        # The fill shows only in the first steps, so a walk cannot tell which is right unless one falls.
        yield Change(Kind.HISTORY, advice, changed, COMMON if new.fill == old.fill else VERY_RARE)


def label(term: Term) -> str:
    """A term's name, without the file of a user's function."""
    return term.name.rpartition(":")[2]


_Order = tuple[str, tuple[Term, ...], float]


def _customary(terms: Sequence[Term]) -> Iterator[_Order]:
    yield "put the terms in alphabetical order", tuple(sorted(terms, key=label)), COMMON
    for words, listed in _CUSTOMARY_ORDERS.items():
        names = listed.split()
        known = iter(sorted((t for t in terms if t.name in names), key=lambda t: names.index(t.name)))
        ordered = tuple(next(known) if term.name in names else term for term in terms)
        if sum(new != old for new, old in zip(ordered, terms, strict=True)) > 2:  # Else it is a plain swap.
            yield f"put the terms in {words}", ordered, COMMON
    yield "reverse the terms", tuple(terms[::-1]), RARE


def _swaps(terms: Sequence[Term]) -> Iterator[_Order]:
    for first, second in itertools.combinations(range(len(terms)), 2):
        swapped = list(terms)
        swapped[first], swapped[second] = terms[second], terms[first]
        yield f"swap {label(terms[first])} and {label(terms[second])}", tuple(swapped), COMMON


def _moves(terms: Sequence[Term]) -> Iterator[_Order]:
    """Each term, and each pair of neighbours that belong together, moved to each other place."""
    for size, start in itertools.product((1, 2), range(len(terms))):
        block, rest = terms[start : start + size], [*terms[:start], *terms[start + size :]]
        if size == 1 or {term.name for term in block} in _PAIRS:
            for place in range(len(rest) + 1):
                where = f"after {label(rest[place - 1])}" if place else "to the front"
                advice = f"move {' and '.join(map(label, block))} {where}"
                yield advice, (*rest[:place], *block, *rest[place:]), COMMON


def _commands(terms: Sequence[Term]) -> Iterator[_Order]:
    """A scale for each element may have been written for the old order, or for the network's."""
    for place, term in enumerate(terms):
        old = term.index or (0, 1, 2)
        if term.name != "command" or len(old) > 3:
            continue
        for shuffle in itertools.permutations(range(len(old))):
            index = tuple(old[k] for k in shuffle)
            advice = f"give the command's elements as {', '.join(_COMMAND_ELEMENTS[k] for k in index)}"
            moved_scale = tuple(term.scale[k] for k in shuffle) if len(term.scale) > 1 else term.scale
            for scale in (term.scale, moved_scale):
                new = dataclasses.replace(term, index=None if index == (0, 1, 2) else index, scale=scale)
                rarity = COMMON if index in ((0, 1, 2), (2, 0, 1)) else RARE
                yield advice, (*terms[:place], new, *terms[place + 1 :]), rarity
