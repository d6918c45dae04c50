"""The parameters of the 3D SIMBICON's walk and run: tuning bounds, units and meanings.

The values are in `gaits/`. As in the paper, d is the CoM's offset from the stance ankle and `cd` its gain;
v is the CoM's velocity error and `cv` its gain. Thigh angles are from the vertical, in the world frame.
"""

from ipgym.policies.parameters import Parameter

from ..common.parameters import SHARED

_WALK_TIMING = {
    "lift_time": Parameter(0.15, 0.45, "s", "duration of the lift state"),
    "lift_blend": Parameter(0.02, 0.3, "s", "time to blend into the lift pose"),
    "strike_blend": Parameter(0.02, 0.3, "s", "time to blend into the strike pose"),
    "knee_blend": Parameter(0.02, 0.3, "s", "time to blend the swing knee into the strike pose"),
    "knee_lead": Parameter(-0.05, 0.15, "s", "how early the swing knee starts that blend"),
    "hurry": Parameter(0.0, 3.0, "s/m", "speed-up of the state timer per m/s of speed error"),
    "calm_speed": Parameter(0.1, 0.7, "m/s", "deadband on the speed error, for hurry"),
    "blocked_hurry": Parameter(0.0, 60.0, "1/rad", "timer speed-up per rad that the stance leg blocks"),
    "calm_blocked": Parameter(0.0, 0.3, "rad", "deadband on the blocked swing angle, for blocked_hurry"),
    "most_hurry": Parameter(1.0, 8.0, "", "maximum rate of the state timer"),
}


def _walk_state(name: str, hip: tuple[float, float], knee: tuple[float, float]) -> dict[str, Parameter]:
    """The target pose and feedback gains of one state, given the bounds of its swing hip and knee."""
    return {
        f"{name}_hip": Parameter(*hip, "rad", "swing thigh's forward angle from the vertical"),
        f"{name}_stride": Parameter(-0.15, 0.4, "rad s/m", "added to it per m/s of forward command"),
        f"{name}_cd": Parameter(0.0, 1.6, "rad/m", "balance gain on d, the CoM ahead of the stance ankle"),
        f"{name}_cv": Parameter(0.0, 0.6, "rad s/m", "balance gain on v, the forward speed error"),
        f"{name}_width": Parameter(-0.2, 0.2, "rad", "swing thigh's outward angle"),
        f"{name}_lateral_cv": Parameter(0.0, 0.6, "rad s/m", "balance gain on the lateral speed error"),
        f"{name}_inward": Parameter(-0.1, 0.2, "rad", "maximum swing thigh angle toward the stance leg"),
        f"{name}_knee": Parameter(*knee, "rad", "swing knee's bend"),
        f"{name}_ankle": Parameter(-0.2, 0.6, "rad", "swing ankle's angle, toes up"),
        f"{name}_stance_knee": Parameter(0.0, 0.55, "rad", "stance knee's bend"),
    }


_WALK_SWING = {
    "lateral_cd": Parameter(0.0, 1.4, "rad/m", "balance gain on the CoM's lateral offset from the ankle"),
    "lateral_stride": Parameter(-0.1, 0.35, "rad s/m", "leftward thigh angle per m/s of lateral command"),
    "narrowing": Parameter(-0.05, 0.15, "rad s/m", "inward thigh angle per m/s of commanded speed"),
    "backward_stride": Parameter(-0.15, 0.4, "rad s/m", "backward thigh angle per m/s of backward command"),
    "fast_stride": Parameter(-0.1, 0.4, "rad s/m", "backward thigh angle per m/s commanded over fast_speed"),
    "fast_speed": Parameter(0.3, 0.9, "m/s", "forward command above which fast_stride acts"),
    "most_outward": Parameter(0.3, 0.9, "rad", "swing thigh's maximum outward angle"),
    "most_forward": Parameter(0.3, 1.0, "rad", "swing thigh's maximum forward angle"),
    "forward_room": Parameter(0.0, 0.4, "rad s/m", "added to most_forward per m/s of forward command"),
    "most_backward": Parameter(0.0, 0.6, "rad", "swing thigh's maximum backward angle"),
}

_WALK_STANCE = {
    "stance_ankle": Parameter(-0.1, 0.35, "rad", "stance ankle's angle, toes up"),
    "ankle_cd": Parameter(-0.6, 1.2, "rad/m", "added to it per metre of CoM ahead of the ankle"),
    "push_off": Parameter(-0.2, 0.4, "rad s/m", "toes-down angle in the strike state, per m/s commanded"),
    "ankle_cv": Parameter(0.0, 0.9, "rad s/m", "toes-down (braking) angle per m/s too fast"),
    "most_ankle": Parameter(0.1, 0.7, "rad", "maximum braking angle of the ankle"),
    "lateral_ankle_cv": Parameter(0.0, 0.6, "rad s/m", "braking ankle roll per m/s of lateral speed error"),
    "most_lateral_ankle": Parameter(0.02, 0.6, "rad", "maximum braking roll of the ankle"),
    "knee_cv": Parameter(0.0, 0.6, "rad s/m", "extra stance knee bend per m/s of speed error"),
    "lean": Parameter(-0.05, 0.12, "rad", "trunk's forward lean"),
    "lean_speed": Parameter(-0.05, 0.12, "rad s/m", "extra lean per m/s commanded"),
    "lean_cv": Parameter(-0.7, 0.1, "rad s/m", "extra lean per m/s too fast"),
    "most_lean": Parameter(0.2, 0.8, "rad", "maximum lean"),
    "side_lean": Parameter(-0.05, 0.15, "rad", "trunk's roll over the stance leg"),
}

_WALK_DISTURBANCE = {
    "calm_upset": Parameter(0.15, 0.6, "m/s", "deadband: the speed error beyond it counts as a disturbance"),
    "upset_trim": Parameter(0.1, 1.0, "", "factor on the speed error's integration during a disturbance"),
    "forward_lead": Parameter(-0.02, 0.06, "s²/m", "forward thigh angle per m/s² of disturbance growth"),
    "outward_lead": Parameter(-0.02, 0.08, "s²/m", "outward thigh angle per m/s² of disturbance growth"),
    "knee_in": Parameter(0.0, 1.0, "rad s/m", "inward thigh yaw per m/s of disturbance to the swing side"),
    "upset_knee": Parameter(0.0, 0.8, "rad s/m", "extra swing knee bend per m/s of lateral disturbance"),
    "upset_lean": Parameter(0.0, 0.7, "rad s/m", "trunk roll against a lateral disturbance, per m/s"),
}

_LIFT = _walk_state("lift", hip=(0.0, 0.9), knee=(0.5, 1.6))
_STRIKE = _walk_state("strike", hip=(-0.4, 0.4), knee=(0.0, 0.6))
WALK = _WALK_TIMING | _LIFT | _STRIKE | _WALK_SWING | _WALK_STANCE | _WALK_DISTURBANCE | SHARED

_RUN_TIMING = {
    "stance_time": Parameter(0.14, 0.32, "s", "duration of the state, from the stance foot's touchdown"),
    "quickening": Parameter(-0.03, 0.12, "s/m", "speed-up of the state timer per m/s commanded"),
    "thrust_start": Parameter(-0.02, 0.2, "s", "time from touchdown to the start of the thrust"),
    "thrust_blend": Parameter(0.02, 0.2, "s", "time to blend into the thrust pose"),
}

_RUN_SWING = {
    "trail_hip": Parameter(0.0, 1.0, "rad", "trailing thigh's forward angle from the vertical, in flight"),
    "trail_stride": Parameter(-0.2, 0.2, "rad s/m", "added to it per m/s commanded"),
    "trail_width": Parameter(-0.15, 0.15, "rad", "trailing thigh's outward angle"),
    "lift_hip": Parameter(0.2, 1.2, "rad", "swing thigh's forward angle while the other foot is down"),
    "lift_stride": Parameter(-0.05, 0.3, "rad s/m", "added to it per m/s commanded"),
    "lift_width": Parameter(-0.2, 0.2, "rad", "swing thigh's outward angle"),
    "lift_inward": Parameter(-0.1, 0.2, "rad", "swing thigh's maximum inward angle"),
    "lift_knee": Parameter(0.6, 1.8, "rad", "swing knee's bend"),
    "heel_lift": Parameter(-0.05, 0.35, "rad s/m", "added to it per m/s commanded"),
    "lift_ankle": Parameter(-0.2, 0.7, "rad", "swing ankle's angle, toes up"),
    "land_hip": Parameter(0.0, 0.5, "rad", "landing thigh's forward angle"),
    "land_stride": Parameter(-0.1, 0.1, "rad s/m", "added to it per m/s commanded"),
    "land_width": Parameter(-0.2, 0.1, "rad", "landing thigh's outward angle"),
    "land_inward": Parameter(0.0, 0.4, "rad", "landing thigh's maximum inward angle"),
    "land_knee": Parameter(0.1, 0.8, "rad", "landing knee's bend"),
    "land_crouch": Parameter(-0.1, 0.15, "rad s/m", "added to it per m/s commanded"),
    "land_ankle": Parameter(-0.3, 0.5, "rad", "landing ankle's angle, toes up"),
    "narrowing": Parameter(-0.02, 0.04, "rad s/m", "inward thigh angle per m/s commanded"),
    "lateral_stride": Parameter(0.0, 0.3, "rad s/m", "leftward thigh angle per m/s of lateral command"),
    "cd": Parameter(-0.2, 0.8, "rad/m", "balance gain on d, the CoM ahead of the stance ankle"),
    "cv": Parameter(0.0, 0.4, "rad s/m", "balance gain on v, the forward speed error"),
    "lateral_cd": Parameter(-0.2, 1.0, "rad/m", "balance gain on the CoM's lateral offset from the ankle"),
    "lateral_cv": Parameter(0.0, 0.45, "rad s/m", "balance gain on the lateral speed error"),
}

_RUN_STANCE = {
    "stance_knee": Parameter(-0.2, 0.9, "rad", "rest angle of the stance knee's spring at touchdown"),
    "thrust_knee": Parameter(-0.9, 0.4, "rad", "rest angle of that spring in the thrust"),
    "thrust_stride": Parameter(-0.1, 0.2, "rad s/m", "subtracted from it per m/s commanded"),
    "knee_stiffness": Parameter(0.15, 1.0, "", "stiffness of that spring, as a fraction of the knee's kp"),
    "knee_following": Parameter(0.0, 0.9, "", "fraction of the stance knee's damping that is cancelled"),
    "stance_ankle": Parameter(-0.1, 0.7, "rad", "stance ankle's angle at touchdown, toes up"),
    "thrust_ankle": Parameter(-0.5, 0.5, "rad", "stance ankle's angle in the thrust, toes up"),
    "push_off": Parameter(-0.05, 0.35, "rad s/m", "subtracted from it per m/s commanded"),
    "ankle_cv": Parameter(0.0, 0.9, "rad s/m", "toes-down (braking) angle per m/s too fast"),
    "lean": Parameter(-0.05, 0.15, "rad", "trunk's forward lean"),
    "lean_speed": Parameter(-0.04, 0.06, "rad s/m", "extra lean per m/s commanded"),
    "side_lean": Parameter(-0.05, 0.15, "rad", "trunk's roll over the stance leg"),
    "land_twist": Parameter(-0.3, 0.3, "rad s/m", "trunk yaw to the swing side at touchdown, per m/s"),
    "thrust_twist": Parameter(-0.1, 0.5, "rad s/m", "trunk yaw to the swing side at take-off, per m/s"),
}

RUN = _RUN_TIMING | _RUN_SWING | _RUN_STANCE | SHARED
