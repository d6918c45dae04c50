"""The biped's walkers on the humanoid. They swing each arm with the other leg."""

from typing import Any

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import check_names
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record, record
from ipgym.core.vectors import lerp
from ipgym.policies.scripted import Scripted

from .model import side_sign
from .reflexes import REFLEXES, react

ARM_STYLES = {
    # The shoulder's pitch and outward roll, the elbow's bend, then the shoulder's and the elbow's swing.
    "swing": (-0.1, 0.1, 0.3, 0.7, 0.4),
    "still": (-0.1, 0.1, 0.3, 0.0, 0.0),
    "march": (0.0, 0.1, 0.1, 1.5, 0.0),
    "bent": (-0.3, 0.15, 1.6, 0.8, 0.2),
    "wide": (0.0, 1.3, 0.2, 0.0, 0.0),
    "forward": (1.4, 0.0, 0.15, 0.1, 0.0),
}
"""In radians. A swing is for each radian between the thighs."""

_CHANGE_TIME = 1.0  # time scales: the lag with which a new style is taken up
ARM_MEMORY = [("arm_style", float, 5)]


def fields_before(fields: list[Any], memories: np.dtype) -> np.dtype:
    """Numba takes a record for another that it begins with, so a layer's own fields come first."""
    return np.dtype([*fields, *((name, memories[name]) for name in memories.names or ())], align=True)


def arms_record(robot: Robot, dt: float) -> Record:
    index = robot.joint_names.index
    return record(
        joint=[[index(name) for name in arm.joints] for arm in robot.arms],
        waist=[index(name) for name in robot.waist],
        hip=[[index(name) for name in leg.hip] for leg in robot.legs],
        hip_axis=[[robot.model.joint(name).axis for name in leg.hip] for leg in robot.legs],
        lag=robot.kv[index(robot.arms[0].joints[0])] / robot.kp[index(robot.arms[0].joints[0])] + dt,
        change=min(dt / (_CHANGE_TIME * robot.time_scale), 1.0),
        usual=ARM_STYLES["swing"],
        wanted=ARM_STYLES["swing"],
    )


class SwingingArms(Scripted):
    """To go before a walker among a class's bases."""

    def __init__(self, env: Any, parameters: Any = None, gait: str = "") -> None:
        super().__init__(env, parameters, gait)
        self._arms = arms_record(self.robot, self.dt)

    def set_arms(self, style: str = "swing") -> None:
        """Change to one of swing, still, march, bent, wide and forward, within a second."""
        check_names("arm style", [style], ARM_STYLES)
        self._arms["wanted"] = ARM_STYLES[style]

    def control(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        super().control(obs, memories, all_params, targets)  # type: ignore[safe-super]
        _control(self._arms, obs, memories, targets)


class Reflexes(SwingingArms):
    further_table = REFLEXES

    def control(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        super().control(obs, memories, all_params, targets)
        react(self._arms, obs, memories, all_params, targets)


@kernel
def _control(arms: Record, obs: Array, memories: Array, targets: Array) -> None:
    for i in range(len(obs)):
        swing_arms(arms, obs[i], memories[i], targets[i])


@kernel
def swing_arms(arms: Record, obs: Record, memory: Record, targets: Array) -> None:
    """The memory holds the style less the usual one, since it starts at zero."""
    for k in range(len(memory.arm_style)):
        memory.arm_style[k] = lerp(memory.arm_style[k], arms.wanted[k] - arms.usual[k], arms.change)
    pitch, roll, bend, swing, elbow_swing = memory.arm_style + arms.usual
    left, right = arms.hip[0, -1], arms.hip[1, -1]
    spread = obs.joint_angles[right] - obs.joint_angles[left]
    spread += arms.lag * (obs.joint_rates[right] - obs.joint_rates[left])
    for arm in range(2):
        shoulder_pitch, shoulder_roll, _, elbow = arms.joint[arm]
        forward = side_sign(arm) * spread / 2
        targets[shoulder_pitch] = pitch + swing * forward
        targets[shoulder_roll] = side_sign(arm) * roll
        targets[elbow] = bend + elbow_swing * max(forward, 0.0)
