"""The tables that describe the code: terms, fields and joints."""

import math
from collections.abc import Iterator, Mapping

from ipgym.baselines.coros_style import PLAIN, STYLES
from ipgym.bodies.stock import KINDS, stock_robot
from ipgym.envs import foothold_terms, observation_terms, reward_terms
from ipgym.envs.episodes import TASK_FIELDS
from ipgym.envs.footholds import FOOTHOLD_FIELDS
from ipgym.envs.randomize import RANDOM_FIELDS, SETTINGS
from ipgym.envs.registration import BODIES, FOOTHOLD_TASKS, TASK_MEANINGS
from ipgym.evaluation.tables import Table
from ipgym.simulation.state import BALANCE_FIELDS, BODY_FIELDS, Field, shape_of

_BIPED = stock_robot("biped")


def measure() -> Iterator[Table]:
    yield Table("bodies", ["body", ""], [[f"`{stem}`", meaning] for stem, (_, meaning) in BODIES.items()])
    tasks = [[f"`{task}`" if task else "(none)", meaning] for task, meaning in TASK_MEANINGS.items()]
    yield Table("tasks", ["task", ""], tasks)
    yield _fields("balance", BALANCE_FIELDS)
    yield _fields("state", BODY_FIELDS | TASK_FIELDS | RANDOM_FIELDS)
    yield _observations()
    yield _rewards()
    yield from _footholds()
    yield _randomize()
    yield _styles()
    yield from map(_joints, KINDS)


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
        plain, noise = "yes" * (name in observation_terms.PLAIN_TERMS), observation_terms.NOISE.get(name, "")
        rows.append([f"`{name}`", place, plain, str(noise), field.meaning])
        start += size
    return Table("observations", ["term", "slice", 'in `"plain"`', "noise", "meaning"], rows)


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


def _footholds() -> Iterator[Table]:
    yield Table(
        "foothold tasks",
        ["id", ""],
        [[f"`IPBiped{task}-v0`", meaning] for task, meaning in FOOTHOLD_TASKS.items()],
    )
    yield _fields("foothold observations", foothold_terms.FOOTHOLD_TERMS)
    yield _fields("foothold state", FOOTHOLD_FIELDS)
    weights = foothold_terms.FOOTHOLD_WEIGHTS
    rows = [[f"`{name}`", f"{weights[name]:g}", getattr(foothold_terms, name).__doc__] for name in weights]
    yield Table("foothold rewards", ["term", "weight", "meaning"], rows)


def _randomize() -> Table:
    rows = [
        [f"`{name}`", *("{:g} to {:g}".format(*bounds) for bounds in (usual, valid)), meaning]
        for name, (usual, valid, meaning) in SETTINGS.items()
    ]
    return Table("randomize", ["setting", "usual", "valid", ""], rows)


def _styles() -> Table:
    rows = [
        [f"`{name}`", f"{PLAIN[name]:g}", f"{low:g} to {high:g} {unit}".strip(), meaning]
        for name, (low, high, unit, meaning) in STYLES.items()
    ]
    return Table("styles", ["style", "plain", "range", ""], rows)


def _joints(kind: str) -> Table:
    robot = stock_robot(kind)
    figures = (robot.nominal_pose, robot.action_range, robot.kp, robot.kv, robot.torque_limits)
    rows = [
        [
            name.partition("left_")[2],
            "{:g} to {:g}".format(*robot.joint_limits[joint]),
            *(f"{values[joint]:g}" for values in figures),
        ]
        for joint, name in enumerate(robot.legs[0].joints)
    ]
    header = ["joint", "limits, rad", "nominal", "action range", "kp", "kv", "torque limit, N m"]
    return Table(f"joints of the {kind}", header, rows)
