"""What the numbers in a gait file of `simbicon:track` mean: a clip's stride, and the gains that hold it."""

from ipgym.core.records import record_type
from ipgym.gait.cycle import CURVES, KNOTS
from ipgym.policies.parameters import Parameter

from ...common.parameters import SHARED

_TIMING = {
    "earliest_landing": Parameter(0.55, 0.95, "", "the share of a step after which a landing ends it"),
    "pace": Parameter(0.8, 1.0, "", "the phase's rate, over the clip's"),
    "slow_pace": Parameter(0.7, 1.6, "", "the same for a command of zero"),
    "slow_stride": Parameter(0.0, 0.6, "", "the legs' sweep for a command of zero, over the clip's"),
    "hurry": Parameter(0.0, 3.0, "s/m", "the rise in the phase's rate for each m/s of speed error"),
    "calm_speed": Parameter(0.1, 0.6, "m/s", "beyond this much"),
    "late_knee": Parameter(0.0, 1.5, "rad", "more bend in the stance knee for each step that a foot is late"),
    "anticipation": Parameter(0.0, 1.3, "", "how much of the clip's rates escapes the joints' damping"),
    "hip_anticipation": Parameter(0.0, 1.3, "", "the same for the swing hip"),
}

_SWING = {
    "hip": Parameter(-0.2, 0.2, "rad", "added to the swing thigh's forward angle as it lands"),
    "cd": Parameter(0.0, 1.8, "rad/m", "added for the hips' lead over the stance ankle, beyond the clip's"),
    "cv": Parameter(0.0, 0.6, "rad s/m", "added for each m/s too fast"),
    "most_feedback": Parameter(0.15, 0.8, "rad", "the bound on those"),
    "clearance": Parameter(
        0.0, 0.12, "m", "the least height of the swing ankle over the other, at mid-swing"
    ),
    "lift": Parameter(0.0, 0.4, "rad", "more bend in the swing knee, at mid-swing"),
    "hip_lift": Parameter(-0.1, 0.3, "rad", "and in its hip"),
    "toes_up": Parameter(0.0, 0.5, "rad", "and in its ankle"),
    "landing_knee": Parameter(-0.15, 0.25, "rad", "more bend in the swing knee as it lands"),
}

_STANCE = {
    "knee_stiffness": Parameter(0.0, 3.0, "", "added to the stance knee's, in multiples of its kp"),
    "stance_knee": Parameter(-0.25, 0.15, "rad", "added to its bend"),
    "stance_ankle": Parameter(-0.2, 0.25, "rad", "added to the stance ankle, toes up"),
    "push_off": Parameter(-0.1, 0.6, "rad", "taken off it as the step ends"),
    "ankle_cv": Parameter(0.0, 1.0, "rad s/m", "taken off it for each m/s too fast"),
    "most_ankle": Parameter(0.05, 0.6, "rad", "the bound on that"),
    "lean": Parameter(-0.05, 0.12, "rad", "the trunk's forward lean"),
    "lean_cv": Parameter(-0.5, 0.1, "rad s/m", "more lean for each m/s too fast"),
}

_SIDEWAYS = {
    "width": Parameter(-0.15, 0.15, "rad", "the swing thigh's outward angle"),
    "lateral_cd": Parameter(0.0, 1.8, "rad/m", "added to its leftward angle for the mass's offset"),
    "lateral_cv": Parameter(0.0, 0.6, "rad s/m", "and for the mass's sideways speed"),
    "inward": Parameter(-0.1, 0.15, "rad", "how far the swing thigh may turn to the stance leg"),
    "lateral_ankle_cv": Parameter(0.0, 0.6, "rad s/m", "the stance ankle's roll against a sideways speed"),
    "side_lean": Parameter(-0.05, 0.12, "rad", "the trunk's lean over the stance leg"),
}

GAINS = _TIMING | _SWING | _STANCE | _SIDEWAYS | SHARED
GAINS["trunk_stiffness"] = SHARED["trunk_stiffness"]._replace(high=6.0)  # The planar body's hips are soft.

_MEANINGS = {
    "thigh": "the thigh, forward of the vertical",
    "knee": "the knee's bend",
    "ankle": "the ankle, toes up",
}

CYCLE = {
    "step_time": Parameter(1.0, 1.0, "s", "how long a step of the clip takes"),
    "speed": Parameter(1.0, 1.0, "m/s", "the speed of that stride on flat feet"),
} | {
    f"{curve}_{k}": Parameter(0.0, 0.0, "rad", f"{_MEANINGS[curve]}, {k}/{KNOTS} of a stride after landing")
    for curve in CURVES
    for k in range(KNOTS)
}
"""Their bounds are equal, so `ipgym tune` leaves them as they are."""

TRACK = GAINS | CYCLE
RECORD = record_type(dict.fromkeys([*GAINS, "step_time", "speed"], ()) | dict.fromkeys(CURVES, (KNOTS,)))
"""A row of `TRACK`, with each curve as an array."""
