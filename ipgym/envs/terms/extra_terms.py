"""The terms that only some envs have: those with a waist and arms, with footholds, or with a skill."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ipgym.bodies.robot import Robot
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.envs.tasks import foothold_terms
from ipgym.envs.tasks.definitions import Task
from ipgym.envs.tasks.skills import terms as skill_terms
from ipgym.envs.terms.reward_terms import near
from ipgym.simulation.state import Field

Writer = Callable[[Array, Boxed, Array, Array], None]
"""A kernel that writes terms for some rows: (states, body, terms, rows)."""


class ExtraTerms(NamedTuple):
    weights: Mapping[str, float]
    score: Writer
    overrules: Mapping[str, float] = {}
    """New weights for terms that come before these."""
    observations: Mapping[str, Field] = {}
    observe: Writer | None = None


@kernel
def _score_upper_body(states: Array, boxed: Boxed, terms: Array, env_mask: Array) -> None:
    for i in range(len(states)):
        if env_mask[i]:
            terms[i].upper_body = upper_body(states[i], boxed[()])


@kernel
def upper_body(state: Record, body: Record) -> float:
    """Bonus: the waist and the arms are near their nominal pose."""
    total, joints = 0.0, range(body.first_upper_joint, len(state.joint_angles))
    for joint in joints:
        total += (state.joint_angles[joint] - body.nominal_pose[joint]) ** 2
    return near(math.sqrt(total / len(joints)), 0.2)


UPPER_BODY = ExtraTerms({"upper_body": 0.5}, _score_upper_body)
FOOTHOLDS = ExtraTerms(
    foothold_terms.FOOTHOLD_WEIGHTS,
    foothold_terms.score_footholds,
    foothold_terms.OVERRULED_WEIGHTS,
    foothold_terms.FOOTHOLD_TERMS,
    foothold_terms.observe_footholds,
)
SKILL = ExtraTerms(
    skill_terms.SKILL_WEIGHTS,
    skill_terms.score_skills,
    skill_terms.SKILL_OVERRULES,
    skill_terms.SKILL_TERMS,
    skill_terms.observe_skills,
)


def extra_terms_of(robot: Robot, task: Task) -> list[ExtraTerms]:
    cases = [(UPPER_BODY, robot.arms), (FOOTHOLDS, task.has_footholds), (SKILL, task.skill)]
    return [terms for terms, applies in cases if applies]
