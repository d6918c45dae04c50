"""What the numbers in `simbicon.toml` mean, and where `ipgym tune` looks for them."""

from ipgym.policies.parameters import Parameter

from ..common.parameters import SHARED

_TIMING = {
    "lift_time": Parameter(0.15, 0.45, "s", "how long the first state lasts"),
    "lift_blend": Parameter(0.02, 0.3, "s", "how long the first state's pose takes to come in"),
    "strike_blend": Parameter(0.02, 0.3, "s", "and the second's"),
    "knee_blend": Parameter(0.02, 0.3, "s", "and the second's swing knee"),
    "knee_lead": Parameter(-0.05, 0.15, "s", "how early that knee begins"),
    "hurry": Parameter(0.0, 3.0, "s/m", "the rise in the timer's rate for each m/s of speed error"),
    "calm_speed": Parameter(0.1, 0.7, "m/s", "beyond this much"),
    "blocked_hurry": Parameter(
        0.0, 60.0, "1/rad", "its rise for the angle that the stance leg denies the swing"
    ),
    "calm_blocked": Parameter(0.0, 0.3, "rad", "beyond this much"),
    "most_hurry": Parameter(1.0, 8.0, "", "the timer's highest rate"),
}


def _state(name: str, hip: tuple[float, float], knee: tuple[float, float]) -> dict[str, Parameter]:
    return {
        f"{name}_hip": Parameter(*hip, "rad", "the swing thigh's forward angle from the vertical"),
        f"{name}_stride": Parameter(-0.15, 0.4, "rad s/m", "added for a forward command"),
        f"{name}_cd": Parameter(0.0, 1.6, "rad/m", "added for the mass's lead over the stance ankle"),
        f"{name}_cv": Parameter(0.0, 0.6, "rad s/m", "added for each m/s too fast"),
        f"{name}_width": Parameter(-0.2, 0.2, "rad", "the swing thigh's outward angle"),
        f"{name}_lateral_cv": Parameter(0.0, 0.6, "rad s/m", "added for the mass's sideways speed"),
        f"{name}_inward": Parameter(-0.1, 0.2, "rad", "how far the swing thigh may turn to the stance leg"),
        f"{name}_knee": Parameter(*knee, "rad", "the swing knee"),
        f"{name}_ankle": Parameter(-0.2, 0.6, "rad", "the swing ankle, toes up"),
        f"{name}_stance_knee": Parameter(0.0, 0.55, "rad", "the stance knee"),
    }


_SWING = {
    "lateral_cd": Parameter(0.0, 1.4, "rad/m", "added to the thigh's leftward angle for the mass's offset"),
    "lateral_stride": Parameter(-0.1, 0.35, "rad s/m", "added to it for a sideways command"),
    "narrowing": Parameter(-0.05, 0.15, "rad s/m", "taken off its outward angle for the commanded speed"),
    "backward_stride": Parameter(-0.15, 0.4, "rad s/m", "taken off its forward angle for a backward command"),
    "fast_stride": Parameter(-0.1, 0.4, "rad s/m", "taken off it for a fast forward command"),
    "fast_speed": Parameter(0.3, 0.9, "m/s", "beyond this much"),
    "most_outward": Parameter(0.3, 0.9, "rad", "how far the swing thigh may go out"),
    "most_forward": Parameter(0.3, 1.0, "rad", "forward"),
    "forward_room": Parameter(0.0, 0.4, "rad s/m", "and further for a forward command"),
    "most_backward": Parameter(0.0, 0.6, "rad", "how far it may go back"),
}

_STANCE = {
    "stance_ankle": Parameter(-0.1, 0.35, "rad", "the stance ankle, toes up"),
    "ankle_cd": Parameter(-0.6, 1.2, "rad/m", "added for the mass's lead over it"),
    "push_off": Parameter(-0.2, 0.4, "rad s/m", "taken off in the second state, for the commanded speed"),
    "ankle_cv": Parameter(0.0, 0.9, "rad s/m", "taken off for each m/s too fast"),
    "most_ankle": Parameter(0.1, 0.7, "rad", "the bound on that"),
    "lateral_ankle_cv": Parameter(0.0, 0.6, "rad s/m", "the same sideways"),
    "most_lateral_ankle": Parameter(0.02, 0.6, "rad", "its bound"),
    "knee_cv": Parameter(0.0, 0.6, "rad s/m", "more bend in the stance knee for each m/s of error"),
    "lean": Parameter(-0.05, 0.12, "rad", "the trunk's forward lean"),
    "lean_speed": Parameter(-0.05, 0.12, "rad s/m", "more lean for each m/s commanded"),
    "lean_cv": Parameter(-0.7, 0.1, "rad s/m", "and for each m/s too fast"),
    "most_lean": Parameter(0.2, 0.8, "rad", "the bound on its lean"),
    "side_lean": Parameter(-0.05, 0.15, "rad", "the trunk's lean over the stance leg"),
}

_UPSET = {
    "calm_upset": Parameter(0.15, 0.6, "m/s", "a speed error beyond this much is an upset"),
    "upset_trim": Parameter(0.1, 1.0, "", "the share of the speed error that is integrated during one"),
    "forward_lead": Parameter(-0.02, 0.06, "s²/m", "added to the thigh's forward angle as an upset grows"),
    "outward_lead": Parameter(-0.02, 0.08, "s²/m", "and to its outward angle"),
    "knee_in": Parameter(0.0, 1.0, "rad s/m", "the thigh's inward turn, for an upset toward its side"),
    "upset_knee": Parameter(0.0, 0.8, "rad s/m", "more lift in the swing knee, for a sideways upset"),
    "upset_lean": Parameter(0.0, 0.7, "rad s/m", "the trunk's lean against a sideways upset"),
}

WALK = (
    _TIMING
    | _state("lift", hip=(0.0, 0.9), knee=(0.5, 1.6))
    | _state("strike", hip=(-0.4, 0.4), knee=(0.0, 0.6))
    | _SWING
    | _STANCE
    | _UPSET
    | SHARED
)
