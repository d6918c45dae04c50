"""What the values in `coros_skills.toml` mean. Stairs, bars and carrying ("laden") each have a gait.

A name in the file is a gait's name, an underscore, and a name from `GAIT_PARAMETERS`. "Per metre" is per
metre of the height that the swing foot must clear, as the first foot over (leading) or the second (trailing).
"""

from ipgym.policies.parameters import Parameter

from ..controller import Coros
from ..footholds.controller import FootholdCoros

_OBSTACLE_PARAMETERS = {
    "pace": Parameter(0.3, 0.8, "m/s", "speed to slow to at the obstacle"),
    "stride": Parameter(0.2, 0.45, "m", "length of the steps that lead up to it"),
    "width": Parameter(0.14, 0.3, "m", "sideways distance between the feet"),
    "before": Parameter(0.15, 0.38, "m", "from the middle of the last sole before it, to its edge"),
    "beyond": Parameter(0.1, 0.4, "m", "from its edge to the middle of the first sole past it"),
    "onward": Parameter(0.05, 0.4, "m", "length of the step after that, over a bar"),
    "lead_time": Parameter(-0.2, 1.2, "s/m", "leading foot: extra step time, per metre to clear"),
    "trail_time": Parameter(-0.2, 1.2, "s/m", "trailing foot: extra step time, per metre to clear"),
    "lead_start": Parameter(0.0, 0.5, "", "leading foot: phase at which it starts forward"),
    "trail_start": Parameter(0.0, 0.6, "", "trailing foot: phase at which it starts forward"),
    "lead_end": Parameter(0.6, 1.0, "", "leading foot: phase at which it is over its foothold"),
    "trail_end": Parameter(0.6, 1.0, "", "trailing foot: phase at which it is over its foothold"),
    "lead_risen": Parameter(0.1, 0.6, "", "leading foot: phase at which it is at its height"),
    "trail_risen": Parameter(0.05, 0.6, "", "trailing foot: phase at which it is at its height"),
    "lead_kick": Parameter(-0.3, 0.6, "", "leading foot: backward travel as it rises, per metre to clear"),
    "trail_kick": Parameter(-0.3, 0.8, "", "trailing foot: backward travel as it rises, per metre to clear"),
    "lead_roll": Parameter(-0.3, 0.8, "rad/m", "leading foot: trunk roll to lift its hip, per metre"),
    "trail_roll": Parameter(-0.3, 0.8, "rad/m", "trailing foot: trunk roll to lift its hip, per metre"),
    "lead_sinking": Parameter(0.5, 0.9, "", "leading foot: phase at which it starts down"),
    "trail_sinking": Parameter(0.5, 0.9, "", "trailing foot: phase at which it starts down"),
    "lead_margin": Parameter(0.0, 0.25, "m", "leading foot: clearance above the obstacle"),
    "trail_margin": Parameter(0.0, 0.3, "m", "trailing foot: clearance above the obstacle"),
    "lead_pitch": Parameter(-0.5, 0.6, "rad", "leading foot: pitch in mid-step, toes down"),
    "trail_pitch": Parameter(-0.3, 1.5, "rad", "trailing foot: pitch in mid-step, toes down"),
    "lead_flare": Parameter(-0.3, 0.8, "", "leading foot: outward swing, per metre to clear"),
    "trail_flare": Parameter(-0.3, 1.0, "", "trailing foot: outward swing, per metre to clear"),
    "lead_turn": Parameter(-2.5, 2.5, "rad/m", "leading foot: outward yaw, per metre to clear"),
    "trail_turn": Parameter(-2.5, 2.5, "rad/m", "trailing foot: outward yaw, per metre to clear"),
    "lead_lean": Parameter(-1.0, 1.5, "rad/m", "leading foot: extra lean, per metre to clear"),
    "trail_lean": Parameter(-1.0, 2.0, "rad/m", "trailing foot: extra lean, per metre to clear"),
    "lead_pivot": Parameter(-0.4, 0.4, "", "leading foot: forward shift of the pivot, per metre to clear"),
    "trail_pivot": Parameter(-0.4, 0.4, "", "trailing foot: forward shift of the pivot, per metre to clear"),
    "lead_heel": Parameter(0.0, 8.0, "rad/m", "leading foot: extra stance heel rise, per metre"),
    "trail_landing_knee": Parameter(0.0, 7.0, "rad/m", "trailing foot: stance knee at phase 0, per metre"),
    "trail_mid_knee": Parameter(-1.0, 4.0, "rad/m", "trailing foot: stance knee at phase 1/2, per metre"),
}

_RETUNED_AT_OBSTACLES = (
    *("step_time", "latest_landing", "rate_following", "press", "toe_off_pitch", "heel_strike_pitch"),
    *("most_braking", "most_thrust", "most_lateral", "weight_share", "knee_support", "lean", "side_lean"),
    *("landing_knee", "mid_stance_knee", "leaving_knee", "most_extension", "ankle_stiffness"),
    *("trunk_stiffness", "swing_reaction", "turn_stiffness", "pivot_ahead", "pivot_inward", "pendulum_rate"),
    *("aim_gain", "lateral_aim_gain", "timing_gain", "lateral_timing_gain", "most_delay", "slack_width"),
    *("dodge_gain", "overreach", "aim_ahead"),
)
"""The parameters of the walk on footholds that take new values at stairs and bars."""

_RETUNED_UNDER_LOAD = (
    *("step_time", "half_width", "lateral_step_gain", "lateral_foresight", "step_gain", "step_offset"),
    *("lead", "weight_share", "knee_support", "lean", "trunk_stiffness", "trunk_damping", "turn_stiffness"),
    *("thigh_following", "swing_reaction", "standing_gain", "most_standing", "standing_knee"),
)
"""Those of the plain walk that take new values under a load."""

_WIDER_RANGES = {
    "step_time": (0.34, 0.8),
    "lean": (-0.1, 0.35),
    "side_lean": (-0.1, 0.2),
    "pivot_inward": (-0.04, 0.08),
    "turn_stiffness": (0.1, 2.5),
    "standing_knee": (0.1, 0.7),
}

GAIT_PARAMETERS = _OBSTACLE_PARAMETERS | FootholdCoros.table
"""The parameters of one gait, as the kernels read them."""

EXTRA_GAITS = {
    "stair": ("coros_footholds", (*_OBSTACLE_PARAMETERS, *_RETUNED_AT_OBSTACLES)),
    "bar": ("coros_footholds", (*_OBSTACLE_PARAMETERS, *_RETUNED_AT_OBSTACLES)),
    "laden": ("coros", _RETUNED_UNDER_LOAD),
}
"""Each gait besides the plain walk: the stem of the gait file that it builds on, and what it changes."""

BASE_PARAMETERS = {base.name: base.table for base in (Coros, FootholdCoros)}

_SEARCHED = GAIT_PARAMETERS | {
    name: GAIT_PARAMETERS[name]._replace(low=low, high=high) for name, (low, high) in _WIDER_RANGES.items()
}

PARAMETERS = {f"{gait}_{name}": _SEARCHED[name] for gait, (_, names) in EXTRA_GAITS.items() for name in names}
"""It includes the gaits that the others build on, so that a tuned file or a run folder keeps those too."""
PARAMETERS |= {f"{base}_{name}": table[name] for base, table in BASE_PARAMETERS.items() for name in table}
