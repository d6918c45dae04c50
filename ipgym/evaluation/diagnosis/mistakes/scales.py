"""Changes of one scale, of a term or of the action, to a value that training code customarily uses."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.toml_text import inline_toml
from ipgym.envs.description.format import Numbers, PolicyDescription, Term
from ipgym.envs.description.writing import compact_numbers
from ipgym.evaluation.diagnosis.mistakes.change import COMMON, RARE, VERY_RARE, Change, Kind
from ipgym.evaluation.diagnosis.mistakes.term_order import label

# Each customary scale, with its rarity. Any term may also have none.
_TERM_SCALES: dict[str, dict[float, float]] = {
    "base_lin_vel": {2.0: COMMON},
    "base_ang_vel": {0.25: COMMON, 0.2: RARE / 2, 0.5: VERY_RARE},
    "projected_gravity": {-1.0: RARE},
    "command": {2.0: VERY_RARE},
    "joint_vel": {0.05: COMMON, 0.1: RARE / 2},
}
_OTHER_SCALES = {0.25: VERY_RARE, 0.1: VERY_RARE, 2.0: VERY_RARE, 5.0: VERY_RARE}  # for a user's function
_COMMAND_SCALES = {(2.0, 2.0, 0.25): COMMON, (2.0, 2.0, 1.0): VERY_RARE}
_ACTION_SCALES = {
    0.25: COMMON,
    0.5: COMMON,
    1.0: COMMON,
    0.1: RARE,
    0.2: VERY_RARE,
    0.3: VERY_RARE,
    0.75: VERY_RARE,
}
_EFFORT_SHARE = 0.25  # In mjlab and BeyondMimic, an action of 1 asks for this share of the torque limit.


def scale_changes(description: PolicyDescription, robot: Robot) -> Iterator[Change]:
    """Each term's scale added, removed or replaced, and then the action's."""
    terms = description.observations
    for place, term in enumerate(terms):
        for scale, rarity in _scales_of(term):
            changed = (*terms[:place], dataclasses.replace(term, scale=scale), *terms[place + 1 :])
            new = dataclasses.replace(description, observations=changed)
            yield Change(Kind.SCALE, _advice(term, scale), new, rarity)
    for words, scale, rarity in _action_scales(description, robot):
        yield Change(Kind.SCALE, words, dataclasses.replace(description, action_scale=scale), rarity)
    yield _legged_gym_scales(description)


def _scales_of(term: Term) -> Iterator[tuple[Numbers, float]]:
    yield (1.0,), COMMON
    for value, rarity in (_OTHER_SCALES if term.is_function else _TERM_SCALES.get(term.name, {})).items():
        yield (value,), rarity
    if term.name == "command":
        for values, rarity in _COMMAND_SCALES.items():
            yield tuple(values[k] for k in term.index or range(3)), rarity


def _advice(term: Term, scale: Numbers) -> str:
    old, new = (inline_toml(compact_numbers(values)) for values in (term.scale, scale))
    if new == "1":
        return f"remove the scale of {label(term)}"
    if old == "1":
        return f"give {label(term)} its missing scale, {new}"
    return f"scale {label(term)} by {new}, not by {old}"


def _action_scales(description: PolicyDescription, robot: Robot) -> Iterator[tuple[str, Numbers, float]]:
    old, count = description.action_scale, len(description.joints)
    for value, rarity in _ACTION_SCALES.items():
        yield f"set action_scale to {value:g}", (value,) * count, rarity
    for factor in (0.25, 0.5, 2.0, 4.0) if len(set(old)) > 1 else ():
        yield f"multiply action_scale by {factor:g}", tuple(factor * value for value in old), RARE
    limits, kp = robot.torque_limits[:count], robot.kp[:count]
    if np.isfinite(limits).all() and kp.all():
        words = f"set each joint's action_scale to {_EFFORT_SHARE:g} * its torque limit / kp, as mjlab does"
        yield words, tuple((_EFFORT_SHARE * limits / kp).round(3).tolist()), RARE


def _legged_gym_scales(description: PolicyDescription) -> Change:
    """A user who missed one of legged_gym's scales has often missed them all."""

    def scaled(term: Term) -> Term:
        common = (scale for scale, rarity in _scales_of(term) if rarity == COMMON and scale != (1.0,))
        return dataclasses.replace(term, scale=next(common, term.scale)) if term.scale == (1.0,) else term

    new = dataclasses.replace(description, observations=tuple(map(scaled, description.observations)))
    return Change(Kind.SCALE, "give the terms their missing scales, as in legged_gym", new, RARE)
