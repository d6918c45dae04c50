"""The parameters of the planar SIMBICON's gaits: tuning bounds, units and meanings.

The values are in `../gaits/biped2d/`. A state's parameters are named STATE_FIELD, as in `lift_knee`.
"""

from collections.abc import Mapping

import numpy as np

from ipgym.bodies.builtin import scale_factors
from ipgym.bodies.robot import Robot
from ipgym.core.records import Array, layout, record_type
from ipgym.policies.parameters import Parameter, scale_to_robot

from ...common.parameters import SHARED
from .paper_gaits import CONTACT, STATES, TABLE_1, paper_parameters

_STATE_FIELDS = {
    "time": Parameter(-0.1, 0.1, "s", "duration of the state"),
    "cd": Parameter(-1.2, 1.2, "rad/m", "balance gain on d, the hips ahead of the stance ankle"),
    "cv": Parameter(-0.4, 0.4, "rad s/m", "balance gain on v, the forward speed"),
    "lean": Parameter(-0.4, 0.4, "rad", "trunk's forward lean"),
    "hip": Parameter(-0.8, 0.8, "rad", "swing thigh's forward angle from the vertical"),
    "knee": Parameter(-0.8, 0.8, "rad", "swing knee's bend"),
    "ankle": Parameter(-0.5, 0.5, "rad", "swing ankle's angle, toes up"),
    "stance_knee": Parameter(-0.5, 0.5, "rad", "stance knee's bend"),
    "stance_ankle": Parameter(-0.5, 0.5, "rad", "stance ankle's angle, toes up"),
}
"""The columns of the paper's Table 1. These bounds are relative to the paper's value."""

_STATE_SPEED_SLOPES = {
    "hip_slope": Parameter(-0.9, 0.5, "rad s/m", "added to the swing thigh per m/s commanded over 1 m/s"),
    "knee_slope": Parameter(-0.5, 0.7, "rad s/m", "added to the swing knee per m/s commanded over 1 m/s"),
    "ankle_slope": Parameter(-0.5, 0.3, "rad s/m", "added to the stance ankle per m/s commanded over 1 m/s"),
}

_THIGH_LIMITS = {
    "most_forward": Parameter(0.6, 3.0, "rad", "swing thigh's maximum forward angle"),
    "most_backward": Parameter(0.1, 1.3, "rad", "swing thigh's maximum backward angle"),
}

_SPEED_CONTROL = {
    "ankle_cv": Parameter(0.0, 1.0, "rad s/m", "stance ankle's toes-down (braking) angle per m/s too fast"),
    "calm_speed": Parameter(0.15, 0.7, "m/s", "deadband: the speed error beyond it counts as a disturbance"),
    "hurry": Parameter(0.0, 2.5, "s/m", "speed-up of the state timer per m/s of disturbance"),
    "alarm_knee": Parameter(-0.3, 0.8, "rad s/m", "extra stance knee bend per m/s of disturbance"),
    "alarm_lift": Parameter(-0.6, 1.0, "rad s/m", "extra swing knee bend per m/s of disturbance"),
    "alarm_lean": Parameter(-0.6, 0.6, "rad s/m", "extra lean along a disturbance, per m/s"),
} | {name: SHARED[name] for name in ("acceleration", "trim_rate", "trim_error", "trim_limit")}

_LEARNING = {"learning_rate": Parameter(0.0, 0.5, "", "share of the feedback torque learned at each step")}

_GAIT_FIELDS = _THIGH_LIMITS | _SPEED_CONTROL | _LEARNING
_STATE = record_type(dict.fromkeys(_STATE_FIELDS | _STATE_SPEED_SLOPES, ()))
GAIT = layout([("state", _STATE, (len(STATES),)), *((name, float, ()) for name in _GAIT_FIELDS)])
"""The record in which a kernel takes any gait. A field that the gait has no parameter for is zero."""


def follows_command(gait: str) -> bool:
    """Whether a gait is the walk or a variant of it. The paper's other gaits keep their own speed."""
    return gait == "walk" or gait not in TABLE_1


def parameter_table(gait: str) -> dict[str, Parameter]:
    """A gait's parameters by name, with tuning bounds around the paper's values."""
    table = {}
    for name, value in paper_parameters(gait).items():
        below, above, unit, meaning, *_ = _STATE_FIELDS[name.partition("_")[2]]
        table[name] = Parameter(value + below, value + above, unit, f"{meaning} (paper: {value:.2f})")
    table |= _THIGH_LIMITS
    if follows_command(gait):
        for state in TABLE_1["walk"]:
            del table[f"{state}_lean"]  # The walk stays upright, as in the paper.
            table |= {f"{state}_{field}": parameter for field, parameter in _STATE_SPEED_SLOPES.items()}
        table |= _SPEED_CONTROL
    return table | (_LEARNING if gait == "learning" else {})


def gait_records(robot: Robot, table: Mapping[str, Parameter], values: Array) -> Array:
    """Rows of values, in the order of `table`, as `GAIT` records scaled to this robot."""
    scaled = scale_to_robot(robot, table, values)
    gaits = np.zeros(len(scaled), GAIT)
    for name in table:
        state, _, field = name.partition("_")
        if state in STATES:
            gaits["state"][field][:, STATES.index(state)] = scaled[name]
        else:
            gaits[name] = scaled[name]
    if "strike_hip" in table:
        gaits["state"]["time"][:, STATES.index("strike")] = CONTACT * scale_factors(robot)[1]
    return gaits
