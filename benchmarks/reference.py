"""The tables that describe the code: terms, fields and joints."""

import math
from collections.abc import Iterator, Mapping

from ipgym.bodies.morphology import Morphology, build_biped
from ipgym.envs import observation_terms, reward_terms
from ipgym.envs.episodes import TASK_FIELDS
from ipgym.envs.registration import BODIES, TASK_MEANINGS
from ipgym.evaluation.tables import Table
from ipgym.simulation.state import BALANCE_FIELDS, BODY_FIELDS, Field, shape_of

_BIPED = build_biped(Morphology())


def measure() -> Iterator[Table]:
    yield Table("bodies", ["body", ""], [[f"`{stem}`", meaning] for stem, (_, meaning) in BODIES.items()])
    tasks = [[f"`{task}`" if task else "(none)", meaning] for task, meaning in TASK_MEANINGS.items()]
    yield Table("tasks", ["task", ""], tasks)
    yield _fields("balance", BALANCE_FIELDS)
    yield _fields("state", BODY_FIELDS | TASK_FIELDS)
    yield _observations()
    yield _rewards()
    yield _joints()


def _fields(title: str, fields: Mapping[str, Field]) -> Table:
    rows = [
        [f"`{name}`", str(shape_of(field, _BIPED) or ""), field.meaning] for name, field in fields.items()
    ]
    return Table(title, ["name", "shape", "meaning"], rows)


def _observations() -> Table:
    rows, start = [], 0
    for name, field in observation_terms.TERMS.items():
        size = math.prod(shape_of(field, _BIPED))
        is_default = name in observation_terms.PRESETS["default"]
        place = f"{start}:{start + size}" if is_default else f"optional, size {size}"
        rows.append([f"`{name}`", place, "yes" * (name in observation_terms.PLAIN_TERMS), field.meaning])
        start += size
    return Table("observations", ["term", "slice", 'in `"plain"`', "meaning"], rows)


def _rewards() -> Table:
    rows = [
        [
            f"`{name}`",
            f"{weight:g}",
            "yes" * (name in reward_terms.PLAIN_WEIGHTS),
            getattr(reward_terms, name).__doc__,
        ]
        for name, weight in reward_terms.WEIGHTS.items()
    ]
    return Table("rewards", ["term", "weight", 'in `"plain"`', "meaning"], rows)


def _joints() -> Table:
    figures = (_BIPED.nominal_pose, _BIPED.action_range, _BIPED.kp, _BIPED.kv, _BIPED.torque_limits)
    rows = [
        [
            name.removeprefix("left_"),
            "{:g} to {:g}".format(*_BIPED.joint_limits[joint]),
            *(f"{values[joint]:g}" for values in figures),
        ]
        for joint, name in enumerate(_BIPED.legs[0].joints)
    ]
    return Table(
        "joints", ["joint", "limits, rad", "nominal", "action range", "kp", "kv", "torque limit, N m"], rows
    )
