"""The usual mistakes in a description, as the changes that would correct them."""

import dataclasses

from ipgym.bodies.robot import Robot
from ipgym.envs.description.format import PolicyDescription
from ipgym.evaluation.diagnosis.mistakes.change import Change
from ipgym.evaluation.diagnosis.mistakes.joint_order import joint_order_changes, single_swap_changes
from ipgym.evaluation.diagnosis.mistakes.scales import scale_changes
from ipgym.evaluation.diagnosis.mistakes.term_order import history_changes, term_order_changes
from ipgym.evaluation.diagnosis.mistakes.timing import clock_changes, rate_changes


def usual_changes(description: PolicyDescription, robot: Robot) -> list[Change]:
    """Each distinct change that is worth trying. One that has several names keeps its most common."""
    changes = [
        *clock_changes(description),
        *joint_order_changes(description, robot),
        *single_swap_changes(description, robot),
        *term_order_changes(description),
        *history_changes(description),
        *scale_changes(description, robot),
        *rate_changes(description, robot),
    ]
    distinct: dict[PolicyDescription, Change] = {}
    for change in sorted(changes, key=lambda change: change.rarity):
        distinct.setdefault(_canonical(change.description), change)
    distinct.pop(_canonical(description), None)
    return list(distinct.values())


def _canonical(description: PolicyDescription) -> PolicyDescription:
    """The description with one spelling for each term's scale and index."""
    terms = tuple(
        dataclasses.replace(
            term,
            scale=term.scale[:1] if len(set(term.scale)) == 1 else term.scale,
            index=None if term.name == "command" and term.index == (0, 1, 2) else term.index,
        )
        for term in description.observations
    )
    return dataclasses.replace(description, observations=terms)
