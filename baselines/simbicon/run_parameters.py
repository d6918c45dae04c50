"""What the numbers in `simbicon.run.toml` mean, and where `ipgym tune` looks for them."""

from ipgym.policies.parameters import Parameter

from ..common.parameters import SHARED

_TIMING = {
    "stance_time": Parameter(0.14, 0.32, "s", "how long the state lasts after its stance foot lands"),
    "quickening": Parameter(-0.03, 0.12, "s/m", "the rise in the timer's rate for each m/s commanded"),
    "thrust_start": Parameter(-0.02, 0.2, "s", "when the stance leg begins its thrust"),
    "thrust_blend": Parameter(0.02, 0.2, "s", "how long that pose takes to come in"),
}

_FREE_LEG = {
    "trail_hip": Parameter(0.0, 1.0, "rad", "the thigh's forward angle from the vertical, after take-off"),
    "trail_stride": Parameter(-0.2, 0.2, "rad s/m", "added for the commanded speed"),
    "trail_width": Parameter(-0.15, 0.15, "rad", "its outward angle"),
    "lift_hip": Parameter(0.2, 1.2, "rad", "its forward angle while the other foot is down"),
    "lift_stride": Parameter(-0.05, 0.3, "rad s/m", "added for the commanded speed"),
    "lift_width": Parameter(-0.2, 0.2, "rad", "its outward angle"),
    "lift_inward": Parameter(-0.1, 0.2, "rad", "the most that it turns inward"),
    "lift_knee": Parameter(0.6, 1.8, "rad", "the knee"),
    "heel_lift": Parameter(-0.05, 0.35, "rad s/m", "added for the commanded speed"),
    "lift_ankle": Parameter(-0.2, 0.7, "rad", "the ankle, toes up"),
    "land_hip": Parameter(0.0, 0.5, "rad", "the thigh's forward angle for landing"),
    "land_stride": Parameter(-0.1, 0.1, "rad s/m", "added for the commanded speed"),
    "land_width": Parameter(-0.2, 0.1, "rad", "its outward angle"),
    "land_inward": Parameter(0.0, 0.4, "rad", "the most that it turns inward"),
    "land_knee": Parameter(0.1, 0.8, "rad", "the knee"),
    "land_crouch": Parameter(-0.1, 0.15, "rad s/m", "added for the commanded speed"),
    "land_ankle": Parameter(-0.3, 0.5, "rad", "the ankle, toes up"),
    "narrowing": Parameter(-0.02, 0.04, "rad s/m", "taken off the outward angles for the commanded speed"),
    "lateral_stride": Parameter(0.0, 0.3, "rad s/m", "added to the leftward angles for a sideways command"),
}

_FEEDBACK = {
    "cd": Parameter(-0.2, 0.8, "rad/m", "added to the forward angles for the mass's lead over the ankle"),
    "cv": Parameter(0.0, 0.4, "rad s/m", "and for each m/s too fast"),
    "lateral_cd": Parameter(-0.2, 1.0, "rad/m", "added to the leftward angles for the mass's offset"),
    "lateral_cv": Parameter(0.0, 0.45, "rad s/m", "and for its sideways speed"),
}

_STANCE = {
    "stance_knee": Parameter(-0.2, 0.9, "rad", "the rest angle of the stance knee's spring, at landing"),
    "thrust_knee": Parameter(-0.9, 0.4, "rad", "and in the thrust"),
    "thrust_stride": Parameter(-0.1, 0.2, "rad s/m", "taken off that for the commanded speed"),
    "knee_stiffness": Parameter(0.15, 1.0, "", "that spring's, as a share of the knee's kp"),
    "knee_following": Parameter(0.0, 0.9, "", "how much of the knee's rate escapes its damping"),
    "stance_ankle": Parameter(-0.1, 0.7, "rad", "the stance ankle at landing, toes up"),
    "thrust_ankle": Parameter(-0.5, 0.5, "rad", "and in the thrust"),
    "push_off": Parameter(-0.05, 0.35, "rad s/m", "taken off that for the commanded speed"),
    "ankle_cv": Parameter(0.0, 0.9, "rad s/m", "taken off both for each m/s too fast"),
    "lean": Parameter(-0.05, 0.15, "rad", "the trunk's forward lean"),
    "lean_speed": Parameter(-0.04, 0.06, "rad s/m", "more lean for each m/s commanded"),
    "side_lean": Parameter(-0.05, 0.15, "rad", "the trunk's lean over the stance leg"),
    "land_twist": Parameter(-0.3, 0.3, "rad s/m", "its turn to the swing side at landing, for the speed"),
    "thrust_twist": Parameter(-0.1, 0.5, "rad s/m", "and at take-off"),
}

RUN = _TIMING | _FREE_LEG | _FEEDBACK | _STANCE | SHARED
