"""What the numbers in `gaits/biped2d/simbicon*.toml` mean, and where `ipgym tune` looks for them."""

from collections.abc import Mapping

import numpy as np

from ipgym.bodies.builtin import size_ratios
from ipgym.bodies.robot import Robot
from ipgym.core.records import Array, layout, record_type
from ipgym.policies.parameters import Parameter, scale_to

from ...common.parameters import SHARED
from .paper_gaits import CONTACT, STATES, TABLE_1, published

_AROUND_THE_TABLE = {
    "time": Parameter(-0.1, 0.1, "s", "how long the state lasts"),
    "cd": Parameter(-1.2, 1.2, "rad/m", "swing thigh, for the hips' lead over the stance ankle"),
    "cv": Parameter(-0.4, 0.4, "rad s/m", "swing thigh, for the speed"),
    "lean": Parameter(-0.4, 0.4, "rad", "trunk, forward of the vertical"),
    "hip": Parameter(-0.8, 0.8, "rad", "swing thigh, forward of the vertical"),
    "knee": Parameter(-0.8, 0.8, "rad", "swing knee"),
    "ankle": Parameter(-0.5, 0.5, "rad", "swing ankle, toes up"),
    "stance_knee": Parameter(-0.5, 0.5, "rad", "stance knee"),
    "stance_ankle": Parameter(-0.5, 0.5, "rad", "stance ankle, toes up"),
}
"""These bounds are relative to the paper's value."""

_REACH = {
    "most_forward": Parameter(0.6, 3.0, "rad", "how far forward the swing thigh is sent"),
    "most_backward": Parameter(0.1, 1.3, "rad", "and how far back"),
}

_FOR_THE_COMMAND = {
    "hip_slope": Parameter(-0.9, 0.5, "rad s/m", "swing thigh, for each m/s commanded over 1"),
    "knee_slope": Parameter(-0.5, 0.7, "rad s/m", "swing knee, likewise"),
    "ankle_slope": Parameter(-0.5, 0.3, "rad s/m", "stance ankle, likewise"),
}

_WALKING = {
    "ankle_cv": Parameter(0.0, 1.0, "rad s/m", "taken off the stance ankle for each m/s too fast"),
    "calm_speed": Parameter(0.15, 0.7, "m/s", "the speed error beyond which it is alarmed"),
    "hurry": Parameter(0.0, 2.5, "s/m", "the rise in the timer's rate for each m/s of alarm"),
    "alarm_knee": Parameter(-0.3, 0.8, "rad s/m", "more bend in the stance knee, likewise"),
    "alarm_lift": Parameter(-0.6, 1.0, "rad s/m", "more bend in the swing knee, likewise"),
    "alarm_lean": Parameter(-0.6, 0.6, "rad s/m", "the trunk's lean in the direction of the alarm"),
} | {name: SHARED[name] for name in ("acceleration", "trim_rate", "trim_error", "trim_limit")}

_LEARNING = {
    "learning_rate": Parameter(0.0, 0.5, "", "the share of the trunk's feedback torque learned at each step"),
}

_WHOLE_GAIT = _REACH | _WALKING | _LEARNING
_STATE = record_type(dict.fromkeys(_AROUND_THE_TABLE | _FOR_THE_COMMAND, ()))
GAIT = layout([("state", _STATE, (len(STATES),)), *((name, float, ()) for name in _WHOLE_GAIT)])
"""Any gait, as a kernel takes it. Whatever the gait has no parameter for is zero."""


def follows_command(gait: str) -> bool:
    return gait == "walk" or gait not in TABLE_1


def table_of(gait: str) -> dict[str, Parameter]:
    table = {}
    for name, value in published(gait).items():
        below, above, unit, meaning = _AROUND_THE_TABLE[name.partition("_")[2]]
        table[name] = Parameter(value + below, value + above, unit, f"{meaning} (paper: {value:.2f})")
    table |= _REACH
    if follows_command(gait):
        for state in TABLE_1["walk"]:
            del table[f"{state}_lean"]  # It stays upright, as in the paper.
            table |= {f"{state}_{field}": parameter for field, parameter in _FOR_THE_COMMAND.items()}
        table |= _WALKING
    return table | (_LEARNING if gait == "learning" else {})


def as_gaits(robot: Robot, table: Mapping[str, Parameter], values: Array) -> Array:
    """Rows of values, in the order of `table`, as `GAIT` records for this robot."""
    scaled = scale_to(robot, table, values)
    gaits = np.zeros(len(scaled), GAIT)
    for name in table:
        state, _, field = name.partition("_")
        if state in STATES:
            gaits["state"][field][:, STATES.index(state)] = scaled[name]
        else:
            gaits[name] = scaled[name]
    if "strike_hip" in table:
        gaits["state"]["time"][:, STATES.index("strike")] = CONTACT * size_ratios(robot)[1]
    return gaits
