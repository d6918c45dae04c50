"""The parameters of `simbicon:track`: a clip's mean stride, and the gains with which it is tracked.

The values are in `../gaits/KIND/simbicon_track.toml`.
"""

from ipgym.core.records import record_type
from ipgym.gait.cycle import CURVES, KNOTS
from ipgym.policies.parameters import Parameter

from ...common.parameters import SHARED

_TIMING = {
    "earliest_landing": Parameter(0.55, 0.95, "", "fraction of a step after which a touchdown ends it"),
    "pace": Parameter(0.8, 1.0, "", "playback rate at the clip's speed, relative to the clip"),
    "slow_pace": Parameter(0.7, 1.6, "", "playback rate at a command of zero, relative to the clip"),
    "slow_stride": Parameter(0.0, 0.6, "", "legs' sweep at a command of zero, relative to the clip"),
    "hurry": Parameter(0.0, 3.0, "s/m", "speed-up of the playback per m/s of speed error"),
    "calm_speed": Parameter(0.1, 0.6, "m/s", "deadband on the speed error, for hurry"),
    "late_knee": Parameter(0.0, 1.5, "rad", "extra stance knee bend per step that the swing foot is late"),
    "anticipation": Parameter(0.0, 1.3, "", "feedforward gain on the clip's knee and ankle rates"),
    "hip_anticipation": Parameter(0.0, 1.3, "", "feedforward gain on the clip's swing thigh rate"),
}

_SWING = {
    "hip": Parameter(-0.2, 0.2, "rad", "added to the swing thigh's forward angle at touchdown"),
    "cd": Parameter(0.0, 1.8, "rad/m", "balance gain on d, the hips ahead of where the clip has them"),
    "cv": Parameter(0.0, 0.6, "rad s/m", "balance gain on v, the forward speed error"),
    "most_feedback": Parameter(0.15, 0.8, "rad", "maximum of that balance feedback"),
    "clearance": Parameter(0.0, 0.12, "m", "swing ankle's minimum height over the other, at mid-swing"),
    "lift": Parameter(0.0, 0.4, "rad", "extra swing knee bend at mid-swing"),
    "hip_lift": Parameter(-0.1, 0.3, "rad", "extra forward thigh angle at mid-swing"),
    "toes_up": Parameter(0.0, 0.5, "rad", "extra toes-up ankle angle at mid-swing"),
    "landing_knee": Parameter(-0.15, 0.25, "rad", "extra swing knee bend at touchdown"),
}

_STANCE = {
    "knee_stiffness": Parameter(0.0, 3.0, "", "extra stiffness of the stance knee, in multiples of its kp"),
    "stance_knee": Parameter(-0.25, 0.15, "rad", "extra stance knee bend"),
    "stance_ankle": Parameter(-0.2, 0.25, "rad", "extra toes-up angle of the stance ankle"),
    "push_off": Parameter(-0.1, 0.6, "rad", "toes-down angle at the end of the step"),
    "ankle_cv": Parameter(0.0, 1.0, "rad s/m", "toes-down (braking) angle per m/s too fast"),
    "most_ankle": Parameter(0.05, 0.6, "rad", "maximum braking angle of the ankle"),
    "lean": Parameter(-0.05, 0.12, "rad", "trunk's forward lean"),
    "lean_cv": Parameter(-0.5, 0.1, "rad s/m", "extra lean per m/s too fast"),
}

LATERAL = {
    "width": Parameter(-0.15, 0.15, "rad", "swing thigh's outward angle"),
    "lateral_cd": Parameter(0.0, 1.8, "rad/m", "balance gain on the CoM's lateral offset from the ankle"),
    "lateral_cv": Parameter(0.0, 0.6, "rad s/m", "balance gain on the lateral speed error"),
    "inward": Parameter(-0.1, 0.15, "rad", "maximum swing thigh angle toward the stance leg"),
    "lateral_ankle_cv": Parameter(0.0, 0.6, "rad s/m", "braking ankle roll per m/s of lateral speed error"),
    "side_lean": Parameter(-0.05, 0.12, "rad", "trunk's roll over the stance leg"),
}

GAINS = _TIMING | _SWING | _STANCE | LATERAL | SHARED
GAINS["trunk_stiffness"] = SHARED["trunk_stiffness"]._replace(high=6.0)  # The planar biped's hips are soft.

_ANGLES = {"thigh": "thigh's forward angle", "knee": "knee's bend", "ankle": "ankle's angle, toes up"}

CYCLE = {
    "step_time": Parameter(1.0, 1.0, "s", "duration of a step of the clip"),
    "speed": Parameter(1.0, 1.0, "m/s", "speed of the clip's stride on flat feet"),
} | {
    f"{curve}_{k}": Parameter(0.0, 0.0, "rad", f"{_ANGLES[curve]}, {k}/{KNOTS} of a stride after touchdown")
    for curve in CURVES
    for k in range(KNOTS)
}
"""The clip's gait cycle. Each pair of bounds is equal, so `ipgym tune` leaves these values as they are."""

TRACK = GAINS | CYCLE
RECORD = record_type(dict.fromkeys([*GAINS, "step_time", "speed"], ()) | dict.fromkeys(CURVES, (KNOTS,)))
"""The values of `TRACK` as a kernel takes them, with each curve's knots in one array."""
