"""What the numbers in `coros_skills.toml` mean. Stairs, bars and a load each have a gait."""

from ipgym.policies.parameters import Parameter

from ..controller import Coros
from ..footholds.controller import FootholdCoros

_OWN = {
    "pace": Parameter(0.3, 0.8, "m/s", "the speed to slow to"),
    "stride": Parameter(0.2, 0.45, "m", "the length of the steps that lead up to it"),
    "width": Parameter(0.14, 0.3, "m", "between the feet"),
    "before": Parameter(0.15, 0.38, "m", "from the middle of the last sole before it, to it"),
    "beyond": Parameter(0.1, 0.4, "m", "from it to the middle of the first sole past it, or on it"),
    "onward": Parameter(0.05, 0.4, "m", "the step after that, on the level"),
    "lead_time": Parameter(-0.2, 1.2, "s/m", "more time for the first foot over, for the height"),
    "trail_time": Parameter(-0.2, 1.2, "s/m", "for the second"),
    "lead_start": Parameter(0.0, 0.5, "", "the phase at which the first foot over starts forward"),
    "trail_start": Parameter(0.0, 0.6, "", "the second"),
    "lead_end": Parameter(0.6, 1.0, "", "the phase at which the first is over its foothold"),
    "trail_end": Parameter(0.6, 1.0, "", "the second"),
    "lead_risen": Parameter(0.1, 0.6, "", "the phase at which the first is at its height"),
    "trail_risen": Parameter(0.05, 0.6, "", "the second"),
    "lead_kick": Parameter(-0.3, 0.6, "", "how far back the first foot goes as it rises, for the height"),
    "trail_kick": Parameter(-0.3, 0.8, "", "the second"),
    "lead_roll": Parameter(-0.3, 0.8, "rad/m", "how far the first foot's hip is raised, for the height"),
    "trail_roll": Parameter(-0.3, 0.8, "rad/m", "the second's"),
    "lead_sinking": Parameter(0.5, 0.9, "", "the phase at which the first starts down"),
    "trail_sinking": Parameter(0.5, 0.9, "", "the second"),
    "lead_margin": Parameter(0.0, 0.25, "m", "how far above it the first foot passes"),
    "trail_margin": Parameter(0.0, 0.3, "m", "the second"),
    "lead_pitch": Parameter(-0.5, 0.6, "rad", "the first foot's pitch in mid-step, toes down"),
    "trail_pitch": Parameter(-0.3, 1.5, "rad", "the second's"),
    "lead_flare": Parameter(-0.3, 0.8, "", "how far out the first foot swings, for the height"),
    "trail_flare": Parameter(-0.3, 1.0, "", "the second"),
    "lead_turn": Parameter(-2.5, 2.5, "rad/m", "how far out the first knee turns, for the height"),
    "trail_turn": Parameter(-2.5, 2.5, "rad/m", "the second"),
    "lead_lean": Parameter(-1.0, 1.5, "rad/m", "more lean as the first foot goes over, for the height"),
    "trail_lean": Parameter(-1.0, 2.0, "rad/m", "the second"),
    "lead_pivot": Parameter(-0.4, 0.4, "", "how far the pendulum's pivot moves ahead then, for the height"),
    "trail_pivot": Parameter(-0.4, 0.4, "", "the second"),
    "lead_heel": Parameter(0.0, 8.0, "rad/m", "more push of the stance ankle then, for the height"),
    "trail_landing_knee": Parameter(
        0.0, 7.0, "rad/m", "more bend in the first leg as it lands, for the height"
    ),
    "trail_mid_knee": Parameter(-1.0, 4.0, "rad/m", "and at phase 1/2"),
}

_BORROWED = (
    *("step_time", "latest_landing", "rate_following", "press", "toe_off_pitch", "heel_strike_pitch"),
    *("most_braking", "most_thrust", "most_lateral", "weight_share", "knee_support", "lean", "side_lean"),
    *("landing_knee", "mid_stance_knee", "leaving_knee", "most_extension", "ankle_stiffness"),
    *("trunk_stiffness", "swing_reaction", "turn_stiffness", "pivot_ahead", "pivot_inward", "pendulum_rate"),
    *("aim_gain", "lateral_aim_gain", "timing_gain", "lateral_timing_gain", "most_delay", "slack_width"),
    *("dodge_gain", "overreach", "aim_ahead"),
)
"""The parameters of the walk on footholds that take new values."""

_LADEN = (
    *(
        "step_time",
        "half_width",
        "lateral_step_gain",
        "lateral_foresight",
        "step_gain",
        "step_offset",
        "lead",
    ),
    *("weight_share", "knee_support", "lean", "trunk_stiffness", "trunk_damping", "turn_stiffness"),
    *("thigh_following", "swing_reaction", "standing_gain", "most_standing", "standing_knee"),
)
"""Those of the plain walk that take new values under a load."""

_WIDER = {
    "step_time": (0.34, 0.8),
    "lean": (-0.1, 0.35),
    "side_lean": (-0.1, 0.2),
    "pivot_inward": (-0.04, 0.08),
    "turn_stiffness": (0.1, 2.5),
    "standing_knee": (0.1, 0.7),
}

GAIT = _OWN | FootholdCoros.table
"""The fields of each gait, as its kernels read it."""

CHANGES = {
    "stair": ("coros_footholds", (*_OWN, *_BORROWED)),
    "bar": ("coros_footholds", (*_OWN, *_BORROWED)),
    "laden": ("coros", _LADEN),
}
"""Each gait after the plain walk: the one that it starts from, and what it changes."""

_CHANGED = {
    f"{gait}_{name}": Parameter(*_WIDER.get(name, GAIT[name][:2]), GAIT[name].unit, meaning)
    for gait, (start, names) in CHANGES.items()
    for name in names
    for meaning in [_OWN[name].meaning if name in _OWN else f"in the place of that in {start}.toml"]
}

STARTS = {start.name: start.table for start in (Coros, FootholdCoros)}

TABLE = _CHANGED | {f"{start}_{name}": table[name] for start, table in STARTS.items() for name in table}
"""With the gaits that it starts from, so that a tuned file or a run folder keeps those too."""
