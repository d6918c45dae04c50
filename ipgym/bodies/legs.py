"""What a leg or an arm is made of."""

import dataclasses

import mujoco

Part = tuple[mujoco.mjtObj, str]
"""A geom, or a body with all that hangs from it, by its type and its name."""


@dataclasses.dataclass(frozen=True)
class Leg:
    """The names of a leg's joints from the trunk outward, and of the geom or the body that is its foot."""

    hip: tuple[str, ...]
    knee: str
    ankle: tuple[str, ...]
    foot: str
    phase: float
    """Its lead on the gait clock, as a share of a stride."""

    @property
    def joints(self) -> tuple[str, ...]:
        return (*self.hip, self.knee, *self.ankle)

    def foot_part(self, spec: mujoco.MjSpec) -> Part:
        """What may touch the ground. That includes all that lies beyond an ankle."""
        if self.ankle:
            return mujoco.mjtObj.mjOBJ_XBODY, spec.joint(self.ankle[-1]).parent.name
        return mujoco.mjtObj.mjOBJ_GEOM if spec.geom(self.foot) else mujoco.mjtObj.mjOBJ_XBODY, self.foot


@dataclasses.dataclass(frozen=True)
class Arm:
    """The names of an arm's joints from the shoulder to the elbow, and of the body that is its hand."""

    joints: tuple[str, ...]
    hand: str
