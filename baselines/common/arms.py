"""Mixins that let a biped's controller drive the humanoid, by swinging each arm with the opposite leg."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import check_names
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record, record
from ipgym.core.vectors import lerp
from ipgym.policies.scripted import BaselineController, EnvOrLayout

from .model import side_sign
from .reflexes import REFLEXES, apply_reflexes

ARM_STYLES = {
    # The shoulder's pitch and outward roll, the elbow's bend, then the shoulder's and the elbow's swing.
    "swing": (-0.1, 0.1, 0.3, 0.7, 0.4),
    "still": (-0.1, 0.1, 0.3, 0.0, 0.0),
    "march": (0.0, 0.1, 0.1, 1.5, 0.0),
    "bent": (-0.3, 0.15, 1.6, 0.8, 0.2),
    "wide": (0.0, 1.3, 0.2, 0.0, 0.0),
    "forward": (1.4, 0.0, 0.15, 0.1, 0.0),
}
"""In rad. A swing is a gain: rad for each rad of the angle between the thighs."""

_BLEND_TIME = 1.0  # the time constant of a change of style, in units of `robot.time_scale`
ARM_MEMORY = [("arm_style", float, 5)]  # the present style minus the default, since a memory starts at zero


def prepend_fields(fields: list[Any], base: np.dtype) -> np.dtype:
    """A record type with these fields before those of `base`.

    They go first because Numba mistakes a record type for another whose fields it begins with.
    """
    return np.dtype([*fields, *((name, base[name]) for name in base.names or ())], align=True)


def arms_record(robot: Robot, dt: float) -> Record:
    """The joint indices and constants that the arm kernels need, with the style to blend toward."""
    index = robot.joint_names.index
    shoulder = index(robot.arms[0].joints[0])
    return record(
        joint=[[index(name) for name in arm.joints] for arm in robot.arms],
        waist=[index(name) for name in robot.waist],
        hip=[[index(name) for name in leg.hip] for leg in robot.legs],
        hip_axis=[[robot.model.joint(name).axis for name in leg.hip] for leg in robot.legs],
        lag=robot.kv[shoulder] / robot.kp[shoulder] + dt,  # how long an arm trails its target, in s
        blend=min(dt / (_BLEND_TIME * robot.time_scale), 1.0),
        default_style=ARM_STYLES["swing"],
        target_style=ARM_STYLES["swing"],
    )


class SwingingArms(BaselineController):
    """Adds arm swing. List it before the walking controller among a class's bases."""

    def __init__(
        self, env: EnvOrLayout, parameters: Mapping[str, float] | None = None, gait: str = ""
    ) -> None:
        super().__init__(env, parameters, gait)
        self._arms = arms_record(self.robot, self.dt)

    def set_arms(self, style: str = "swing") -> None:
        """Change how the arms are held and swung. It takes about a second, even in mid-stride.

        Args:
            style: One of "swing", "still", "march", "bent", "wide" and "forward".
        """
        check_names("arm style", [style], ARM_STYLES)
        self._arms["target_style"] = ARM_STYLES[style]

    def control(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        super().control(obs, memories, all_params, targets)  # type: ignore[safe-super]
        _control(self._arms, obs, memories, targets)


class Reflexes(SwingingArms):
    """Adds arm swing, and the upper body's reactions to a push."""

    extra_table = REFLEXES

    def control(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        super().control(obs, memories, all_params, targets)
        apply_reflexes(self._arms, obs, memories, all_params, targets)


@kernel
def _control(arms: Record, obs: Array, memories: Array, targets: Array) -> None:
    for i in range(len(obs)):
        swing_arms(arms, obs[i], memories[i], targets[i])


@kernel
def swing_arms(arms: Record, obs: Record, memory: Record, targets: Array) -> None:
    """Set the arms' PD targets from the style and the angle between the thighs."""
    for k in range(len(memory.arm_style)):
        target = arms.target_style[k] - arms.default_style[k]
        memory.arm_style[k] = lerp(memory.arm_style[k], target, arms.blend)
    pitch, roll, bend, swing, elbow_swing = memory.arm_style + arms.default_style
    left, right = arms.hip[0, -1], arms.hip[1, -1]
    thigh_split = obs.joint_angles[right] - obs.joint_angles[left]
    thigh_split += arms.lag * (obs.joint_rates[right] - obs.joint_rates[left])
    for arm in range(2):
        shoulder_pitch, shoulder_roll, _, elbow = arms.joint[arm]
        forward = side_sign(arm) * thigh_split / 2
        targets[shoulder_pitch] = pitch + swing * forward
        targets[shoulder_roll] = side_sign(arm) * roll
        targets[elbow] = bend + elbow_swing * max(forward, 0.0)
