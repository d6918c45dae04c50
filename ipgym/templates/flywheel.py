"""The linear inverted pendulum with a flywheel for a trunk: the hip strategy of push recovery."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from ipgym.core.records import Array
from ipgym.templates.feet import clip_norm
from ipgym.templates.linear import ANKLE_GAIN, LevelMass
from ipgym.templates.model import Event, Pose, Rates, norm, parameter


class FlywheelState(NamedTuple):
    """The state of a `FlywheelPendulum`.

    Attributes:
        position: Of the mass, in the world frame, in m.
        velocity: Of the mass, in m/s.
        foot: The centre of the foot, in m.
        lean: How far the flywheel has turned in rad, as a horizontal vector the way that its top has gone.
        spin: The rate of `lean`, in rad/s.
        torque: On the flywheel in N m, as a vector of the same kind.
        phase: "ready", and then "spinning", "braking" and "spent".
    """

    position: Array
    velocity: Array
    foot: Array
    lean: Array
    spin: Array
    torque: Array
    phase: str = "ready"


@dataclasses.dataclass(frozen=True, kw_only=True)
class FlywheelPendulum(LevelMass):
    """A standing linear inverted pendulum whose trunk is a flywheel (after Pratt et al., 2006).

    If the capture point leaves the foot it lunges once, bang-bang: at full torque one way and then the other.
    Its state is a `FlywheelState`, and its events are "lunge", "brake", "stop" and "fall".

    Attributes:
        dimensions: 2 to move in the plane (x, z), or 3 in space (x, y, z).
        mass: In kg.
        gravity: In m/s².
        height: Of the mass above the ground, in m.
        foot_radius: How far the centre of pressure can move from the foot's centre, in m.
        inertia: Of the flywheel, in kg m².
        torque_limit: On the flywheel, in N m.
        lean_limit: How far the flywheel may turn, in rad.
    """

    foot_radius: float = parameter(0.1)
    inertia: float = parameter(6.0)
    torque_limit: float = parameter(150.0)
    lean_limit: float = parameter(1.0)

    cycle = 0  # It only stands.

    def start(self) -> FlywheelState:
        return self.from_section(np.zeros(2 * (self.dimensions - 1)))

    def flow(self, s: FlywheelState) -> Rates:
        # During a lunge the centre of pressure is at the foot's edge. The torque moves the pivot further out.
        if s.phase in ("spinning", "braking"):
            pressure = self.foot_radius * self._direction(s)
        else:
            pressure = clip_norm(ANKLE_GAIN * self.capture_offset(s), self.foot_radius)
        lever = self.offset(s) - pressure - s.torque / (self.mass * self.gravity)
        flywheel = {"lean": s.spin, "spin": s.torque / self.inertia}
        return {"position": s.velocity, "velocity": self.omega**2 * lever, **flywheel}

    def events(self, s: FlywheelState) -> list[Event]:
        def lunge(s: FlywheelState) -> FlywheelState:
            direction = self.capture_offset(s) / norm(self.capture_offset(s))
            return s._replace(torque=self.torque_limit * direction, phase="spinning")

        def brake(s: FlywheelState) -> FlywheelState:
            return s._replace(torque=-s.torque, phase="braking")

        def stop(s: FlywheelState) -> FlywheelState:
            return s._replace(spin=self.vector(), torque=self.vector(), phase="spent")

        by_phase = {
            "ready": [Event("lunge", lambda s: self.foot_radius - norm(self.capture_offset(s)), lunge)],
            "spinning": [Event("brake", self._brake_guard, brake)],
            "braking": [Event("stop", lambda s: s.spin @ self._direction(s), stop)],
        }
        return [*by_phase.get(s.phase, []), self._fall_event()]

    def _direction(self, s: FlywheelState) -> Array:
        """The horizontal unit vector along which it lunges."""
        return s.torque / self.torque_limit * (1 if s.phase == "spinning" else -1)

    def _brake_guard(self, s: FlywheelState) -> float:
        """Positive while there is room to spin, and braking now would leave the capture point too far out."""
        pivot = self.foot_radius - self.torque_limit / (self.mass * self.gravity)
        growth = math.exp(self.omega * norm(s.spin) * self.inertia / self.torque_limit)
        final = pivot + growth * (self.capture_offset(s) @ self._direction(s) - pivot)
        return min(final - self.foot_radius / 2, self.lean_limit / 2 - norm(s.lean))

    def pose(self, s: FlywheelState) -> Pose:
        angle = norm(s.lean)
        half = self.height / 3 * (s.lean * np.sinc(angle / math.pi) + self.vector(up=math.cos(angle)))
        return Pose([s.position], [[s.position, s.foot], [s.position - half / 2, s.position + half]])

    def from_section(self, point: Array) -> FlywheelState:
        return FlywheelState(*self._unpack(point), self.vector(), self.vector(), self.vector())
