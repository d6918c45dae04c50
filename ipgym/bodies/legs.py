"""The joints and parts of a leg and of an arm, by their names in the MuJoCo model."""

import dataclasses

import mujoco

ContactObject = tuple[mujoco.mjtObj, str]
"""One side of a contact sensor: a geom, or a body with its subtree, by its type and its name."""


@dataclasses.dataclass(frozen=True)
class Leg:
    """One leg of a robot, by the names in its MuJoCo model.

    Attributes:
        hip: The hip joints, from the trunk outward.
        knee: The knee joint.
        ankle: The ankle joints, from the knee outward. A point foot has none.
        foot: The geom or the body that is the foot.
        phase: How far this leg is ahead of the gait clock, as a fraction of a stride.
    """

    hip: tuple[str, ...]
    knee: str
    ankle: tuple[str, ...]
    foot: str
    phase: float

    @property
    def joints(self) -> tuple[str, ...]:
        """All of its joints, from the trunk outward."""
        return (*self.hip, self.knee, *self.ankle)

    def foot_part(self, spec: mujoco.MjSpec) -> ContactObject:
        """Find the part of this leg that may touch the ground. With an ankle, it is everything beyond it.

        Args:
            spec: The robot's spec.

        Returns:
            The part's MuJoCo object type, which is a geom or a body with its subtree, and its name.
        """
        if self.ankle:
            return mujoco.mjtObj.mjOBJ_XBODY, spec.joint(self.ankle[-1]).parent.name
        return mujoco.mjtObj.mjOBJ_GEOM if spec.geom(self.foot) else mujoco.mjtObj.mjOBJ_XBODY, self.foot


@dataclasses.dataclass(frozen=True)
class Arm:
    """One arm of a robot, by the names in its MuJoCo model.

    Attributes:
        joints: Its joints, from the shoulder to the elbow.
        hand: The body that is the hand.
    """

    joints: tuple[str, ...]
    hand: str
