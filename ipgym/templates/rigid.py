"""Pendulums of a fixed length: on the ground, stepping with impulses, and on a cart."""

import dataclasses
import functools
import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_continuous_are

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.templates.model import Event, PointMass, Pose, Rates, figure, length
from ipgym.templates.periodic import NoGaitError


class RigidState(NamedTuple):
    position: Array
    velocity: Array
    foot: Array
    side: int = 1


class CartState(NamedTuple):
    position: Array
    velocity: Array
    foot: Array
    """The cart."""
    foot_velocity: Array


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Rod(PointMass):
    leg_length: float = figure(1.0)

    def pose(self, s: RigidState | CartState) -> Pose:
        return Pose([s.position], [[s.position, s.foot]])

    def _along(self, s: RigidState | CartState) -> Array:
        """The rod's direction."""
        rod = s.position - s.foot
        if not math.isclose(length(rod), self.leg_length, rel_tol=1e-6):
            raise InputError(f"the mass must start {self.leg_length:g} m from the foot; got {length(rod):g}")
        return rod / length(rod)

    def leaning(self, offset: Array, drift: Array) -> tuple[Array, Array]:
        """The mass's position and velocity from the foot, given their horizontal parts."""
        if length(offset) >= self.leg_length:
            raise NoGaitError(f"a leg of {self.leg_length:g} m cannot lean {length(offset):g} m")
        height = math.sqrt(self.leg_length**2 - offset @ offset)
        return np.append(offset, height), np.append(drift, -(offset @ drift) / height)


@dataclasses.dataclass(frozen=True, kw_only=True)
class RigidPendulum(_Rod):
    """A mass that vaults over a pinned foot. It never steps, so its one gait is to stand upright."""

    def start(self) -> RigidState:
        return self.from_section(np.zeros(2 * (self.dimensions - 1)))

    def constrained(self, s: RigidState) -> RigidState:
        along = self._along(s)
        return s._replace(velocity=s.velocity - (s.velocity @ along) * along)

    def flow(self, s: RigidState) -> Rates:
        leg = s.position - s.foot
        thrust = (self.gravity * leg[-1] - s.velocity @ s.velocity) / (leg @ leg)
        return {"position": s.velocity, "velocity": thrust * leg - self.vector(up=self.gravity)}

    def events(self, s: RigidState) -> list[Event]:
        return [Event("fall", lambda s: s.position[-1] - s.foot[-1])]

    @property
    def cycle(self) -> int:
        return 0

    def to_section(self, s: RigidState) -> Array:
        """The horizontal offset from the foot, and the horizontal velocity."""
        return np.append((s.position - s.foot)[:-1], s.velocity[:-1])

    def from_section(self, point: Array) -> RigidState:
        return RigidState(*self.leaning(*point.reshape(2, -1)), self.vector())


@dataclasses.dataclass(frozen=True, kw_only=True)
class ImpulsePendulum(RigidPendulum):
    """The rigid pendulum on evenly spaced footholds, with a push-off and a plastic collision at each.

    With a slope and no push-off it is the rimless wheel. In space it topples sideways, since it does not
    choose its footholds.
    """

    step_length: float = figure(0.6)
    step_width: float = figure(0.1, 0)
    slope: float = figure(0.0, -0.5, 0.5)
    """Downhill."""
    push_off: float = figure(30.0, 0)
    """An impulse along the trailing leg, just before the collision."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if length(self._stride(1)) >= math.sqrt(2) * self.leg_length:
            raise InputError(
                "the legs must meet at less than a right angle: shorten step_length or step_width"
            )

    def _stride(self, side: int) -> Array:
        run, drop = self.step_length * math.cos(self.slope), self.step_length * math.sin(self.slope)
        return self.vector(run, -side * self.step_width, -drop)

    def start(self) -> RigidState:
        speed = 0.4 * math.sqrt(self.gravity * self.leg_length)
        sideways = [-self.step_width / 2, self.step_width] if self.dimensions == 3 else []
        return self.from_section(np.array([speed, *sideways]))

    def events(self, s: RigidState) -> list[Event]:
        def gap(s: RigidState) -> float:
            return length(s.position - s.foot - self._stride(s.side)) - self.leg_length

        return [Event("step", gap, self._collide), *super().events(s)]

    def _collide(self, s: RigidState) -> RigidState:
        foot = s.foot + self._stride(s.side)
        trailing, leading = (s.position - s.foot) / self.leg_length, (s.position - foot) / self.leg_length
        velocity = s.velocity + self.push_off / self.mass * trailing
        return RigidState(s.position, velocity - (velocity @ leading) * leading, foot, -s.side)

    @property
    def cycle(self) -> int:
        return 1

    def to_section(self, s: RigidState) -> Array:
        """The forward velocity, and in space the leftward offset and velocity, as on the left foot."""
        offset, velocity = self.mirrored(s.position - s.foot, s.side), self.mirrored(s.velocity, s.side)
        return np.array([velocity[0], *offset[1:-1], *velocity[1:-1]])

    def from_section(self, point: Array) -> RigidState:
        """The mass is a leg's length from both feet."""
        middle = -self._stride(-1) / 2
        left = self.vector(left=point[1] if self.dimensions == 3 else 0)
        along = (middle @ middle - left @ middle) / (-self.step_length / 2)
        if (spare := self.leg_length**2 - along**2 - left @ left) <= 0:
            raise NoGaitError(f"the legs cannot reach a mass that is {point[1]:g} m to the side")
        forward = along * math.cos(self.slope) + math.sqrt(spare) * math.sin(self.slope)
        offset = (self.vector(float(forward)) + left)[:-1]
        return RigidState(*self.leaning(offset, point[::2]), self.vector())


@dataclasses.dataclass(frozen=True, kw_only=True)
class CartPendulum(_Rod):
    """A pendulum balanced by moving its pivot. In space the cart rolls both ways, and the pivot is a ball."""

    mass: float = figure(0.1)
    cart_mass: float = figure(1.0)
    force_limit: float = figure(20.0, 0)
    """The most that the controller may push the cart. With 0 it rolls freely."""

    @functools.cached_property
    def gains(self) -> Array:
        """The LQR's, on one axis: on the cart's place, the lean in metres, and the rate of each."""
        fall, share = self.gravity / self.leg_length, self.mass / self.cart_mass
        a = np.eye(4, k=2)
        a[2:, 1] = (-share * fall, (1 + share) * fall)
        b = np.array([0, 0, 1, -1])  # for each unit of force over the cart's mass
        return self.cart_mass * b @ solve_continuous_are(a, b[:, None], np.diag([10, 100, 1, 1]), [[1]])

    def force(self, s: CartState) -> Array:
        wanted = -self.gains @ self.to_section(s).reshape(4, -1)
        return np.append(wanted * min(1, self.force_limit / max(length(wanted), 1e-300)), 0)

    def start(self) -> CartState:
        return self.from_section(np.zeros(4 * (self.dimensions - 1)))

    def constrained(self, s: CartState) -> CartState:
        along = self._along(s)
        level, rolling = np.append(along[:-1], 0), np.append(s.foot_velocity[:-1], 0)
        impulse = (s.velocity - rolling) @ along / (1 / self.mass + level @ level / self.cart_mass)
        return s._replace(
            velocity=s.velocity - impulse / self.mass * along,
            foot_velocity=rolling + impulse / self.cart_mass * level,
        )

    def flow(self, s: CartState) -> Rates:
        rod, swing, force = s.position - s.foot, s.velocity - s.foot_velocity, self.force(s)
        level = np.append(rod[:-1], 0)
        # The thrust for each metre of rod that keeps its length.
        shortening = self.gravity * rod[-1] + force @ rod / self.cart_mass - swing @ swing
        thrust = shortening / (rod @ rod / self.mass + level @ level / self.cart_mass)
        return {
            "position": s.velocity,
            "velocity": thrust * rod / self.mass - self.vector(up=self.gravity),
            "foot": s.foot_velocity,
            "foot_velocity": (force - thrust * level) / self.cart_mass,
        }

    def events(self, s: CartState) -> list[Event]:
        return [Event("fall", lambda s: s.position[-1])]

    def energy(self, s: CartState) -> float:
        return super().energy(s) + float(self.cart_mass * s.foot_velocity @ s.foot_velocity / 2)

    @property
    def cycle(self) -> int:
        return 0

    def to_section(self, s: CartState) -> Array:
        """The horizontal parts of the cart's place, the lean, and their rates."""
        parts = (s.foot, s.position - s.foot, s.foot_velocity, s.velocity - s.foot_velocity)
        return np.concatenate([part[:-1] for part in parts])

    def from_section(self, point: Array) -> CartState:
        place, lean, speed, drift = point.reshape(4, -1)
        (rod, swing), cart, rolling = self.leaning(lean, drift), np.append(place, 0), np.append(speed, 0)
        return CartState(cart + rod, rolling + swing, cart, rolling)
