"""The biped's walkers on the humanoid. They swing each arm with the other leg."""

from typing import Any

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import check_names
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record, record
from ipgym.core.vectors import mix
from ipgym.policies.scripted import Scripted

from .coros import Coros
from .coros_footholds import FootholdCoros
from .figure import outward
from .humanoid_reflexes import REFLEXES, react
from .simbicon import Simbicon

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
_ARM_MEMORY = [("arm_style", float, 5)]


def fields_before(fields: list[Any], memory: np.dtype) -> np.dtype:
    """Numba takes a record for another that it begins with, so a layer's own fields come first."""
    return np.dtype([*fields, *((name, memory[name]) for name in memory.names or ())], align=True)


def arms_record(robot: Robot, period: float) -> Record:
    index = robot.joint_names.index
    return record(
        joint=[[index(name) for name in arm.joints] for arm in robot.arms],
        waist=[index(name) for name in robot.waist],
        hip=[[index(name) for name in leg.hip] for leg in robot.legs],
        hip_axis=[[robot.model.joint(name).axis for name in leg.hip] for leg in robot.legs],
        lag=robot.kv[index(robot.arms[0].joints[0])] / robot.kp[index(robot.arms[0].joints[0])] + period,
        change=min(period / (_CHANGE_TIME * robot.time_scale), 1.0),
        usual=ARM_STYLES["swing"],
        wanted=ARM_STYLES["swing"],
    )


class SwingingArms(Scripted):
    """To go before a walker among a class's bases."""

    def __init__(self, env: Any, parameters: Any = None, gait: str = "") -> None:
        super().__init__(env, parameters, gait)
        self._arms = arms_record(self.robot, self.period)

    def set_arms(self, style: str = "swing") -> None:
        """Change to one of swing, still, march, bent, wide and forward, within a second."""
        check_names("arm style", [style], ARM_STYLES)
        self._arms["wanted"] = ARM_STYLES[style]

    def control(self, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
        super().control(seen, memory, tuning, targets)  # type: ignore[safe-super]
        _control(self._arms, seen, memory, targets)


class Reflexes(SwingingArms):
    further_table = REFLEXES

    def control(self, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
        super().control(seen, memory, tuning, targets)
        react(self._arms, seen, memory, tuning, targets)


class HumanoidCoros(Reflexes, Coros):
    memory_type = fields_before(_ARM_MEMORY, Coros.memory_type)


class HumanoidFootholdCoros(SwingingArms, FootholdCoros):
    memory_type = HumanoidCoros.memory_type


class HumanoidSimbicon(Reflexes, Simbicon):
    memory_type = fields_before(_ARM_MEMORY, Simbicon.memory_type)


@kernel
def _control(arms: Record, seen: Array, memory: Array, targets: Array) -> None:
    for i in range(len(seen)):
        swing_arms(arms, seen[i], memory[i], targets[i])


@kernel
def swing_arms(arms: Record, seen: Record, m: Record, targets: Array) -> None:
    """The memory holds the style less the usual one, since it starts at zero."""
    for k in range(len(m.arm_style)):
        m.arm_style[k] = mix(m.arm_style[k], arms.wanted[k] - arms.usual[k], arms.change)
    pitch, roll, bend, swing, elbow_swing = m.arm_style + arms.usual
    left, right = arms.hip[0, -1], arms.hip[1, -1]
    spread = seen.joint_angles[right] - seen.joint_angles[left]
    spread += arms.lag * (seen.joint_rates[right] - seen.joint_rates[left])
    for arm in range(2):
        shoulder_pitch, shoulder_roll, _, elbow = arms.joint[arm]
        forward = outward(arm) * spread / 2
        targets[shoulder_pitch] = pitch + swing * forward
        targets[shoulder_roll] = outward(arm) * roll
        targets[elbow] = bend + elbow_swing * max(forward, 0.0)
