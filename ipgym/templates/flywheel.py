"""The linear pendulum with a trunk that it can swing."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from ipgym.core.records import Array
from ipgym.templates.feet import within
from ipgym.templates.linear import ANKLE_GAIN, LevelMass
from ipgym.templates.model import Event, Pose, Rates, figure, length


class FlywheelState(NamedTuple):
    position: Array
    velocity: Array
    foot: Array
    lean: Array
    """How far the flywheel has turned, as a horizontal vector the way that its top has gone."""
    spin: Array
    torque: Array
    """Likewise."""
    phase: str = "ready"
    """Then "spinning", "braking" and "spent"."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class FlywheelPendulum(LevelMass):
    """The extended linear pendulum: a standing one whose trunk is a flywheel (after Pratt et al., 2006).

    If the capture point leaves the foot it lunges once, at full torque one way and then the other.
    """

    foot_radius: float = figure(0.1)
    inertia: float = figure(6.0)
    torque_limit: float = figure(150.0)
    lean_limit: float = figure(1.0)

    def start(self) -> FlywheelState:
        return self.from_section(np.zeros(2 * (self.dimensions - 1)))

    def flow(self, s: FlywheelState) -> Rates:
        """During a lunge it presses on the edge of the foot. The torque moves the pivot further still."""
        if s.phase in ("spinning", "braking"):
            pressed = self.foot_radius * self._way(s)
        else:
            pressed = within(ANKLE_GAIN * self.capture_offset(s), self.foot_radius)
        lean = self.offset(s) - pressed - s.torque / (self.mass * self.gravity)
        spinning = {"lean": s.spin, "spin": s.torque / self.inertia}
        return {"position": s.velocity, "velocity": self.omega**2 * lean, **spinning}

    def events(self, s: FlywheelState) -> list[Event]:
        def lunge(s: FlywheelState) -> FlywheelState:
            way = self.capture_offset(s) / length(self.capture_offset(s))
            return s._replace(torque=self.torque_limit * way, phase="spinning")

        def stop(s: FlywheelState) -> FlywheelState:
            return s._replace(spin=self.vector(), torque=self.vector(), phase="spent")

        following = {
            "ready": [Event("lunge", lambda s: self.foot_radius - length(self.capture_offset(s)), lunge)],
            "spinning": [Event("brake", self._need, lambda s: s._replace(torque=-s.torque, phase="braking"))],
            "braking": [Event("stop", lambda s: s.spin @ self._way(s), stop)],
        }
        return [*following.get(s.phase, []), self._fall()]

    def _way(self, s: FlywheelState) -> Array:
        return s.torque / self.torque_limit * (1 if s.phase == "spinning" else -1)

    def _need(self, s: FlywheelState) -> float:
        """Positive while there is room to spin, and braking now would leave the capture point far out."""
        pivot = self.foot_radius - self.torque_limit / (self.mass * self.gravity)
        growth = math.exp(self.omega * length(s.spin) * self.inertia / self.torque_limit)
        left_at = pivot + growth * (self.capture_offset(s) @ self._way(s) - pivot)
        return min(left_at - self.foot_radius / 2, self.lean_limit / 2 - length(s.lean))

    def pose(self, s: FlywheelState) -> Pose:
        angle = length(s.lean)
        half = self.height / 3 * (s.lean * np.sinc(angle / math.pi) + self.vector(up=math.cos(angle)))
        return Pose([s.position], [[s.position, s.foot], [s.position - half / 2, s.position + half]])

    @property
    def cycle(self) -> int:
        return 0

    def from_section(self, point: Array) -> FlywheelState:
        return FlywheelState(*self._place(point), self.vector(), self.vector(), self.vector())
