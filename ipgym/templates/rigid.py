"""Inverted pendulums of a fixed length: pinned to the ground, stepping with impulses, and on a cart."""

import dataclasses
import functools
import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_continuous_are

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.templates.model import Event, PointMass, Rates, norm, parameter
from ipgym.templates.periodic import NoGaitError


class RigidState(NamedTuple):
    """The state of a `RigidPendulum` or an `ImpulsePendulum`.

    Attributes:
        position: Of the mass, in the world frame, in m.
        velocity: Of the mass, in m/s.
        foot: The position of the stance foot, in m.
        side: 1 on the left foot, and -1 on the right.
    """

    position: Array
    velocity: Array
    foot: Array
    side: int = 1


class CartState(NamedTuple):
    """The state of a `CartPendulum`.

    Attributes:
        position: Of the mass, in the world frame, in m.
        velocity: Of the mass, in m/s.
        foot: The position of the cart, in m.
        foot_velocity: The velocity of the cart, in m/s.
    """

    position: Array
    velocity: Array
    foot: Array
    foot_velocity: Array


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Rod(PointMass):
    """The base class of models whose mass is on a rigid, massless rod."""

    leg_length: float = parameter(1.0)

    cycle = 0  # It only stands, unless a subclass steps.

    def _rod_axis(self, s: RigidState | CartState) -> Array:
        """The unit vector up the rod. Raises `InputError` if the mass is not a rod's length from the foot."""
        rod = s.position - s.foot
        if not math.isclose(norm(rod), self.leg_length, rel_tol=1e-6):
            raise InputError(f"the mass must start {self.leg_length:g} m from the foot; got {norm(rod):g}")
        return rod / norm(rod)

    def leaning(self, offset: Array, drift: Array) -> tuple[Array, Array]:
        """Complete the mass's position and velocity, relative to the foot, from their horizontal parts.

        Args:
            offset: The horizontal position, (x,) or (x, y), in m.
            drift: The horizontal velocity, in m/s.

        Returns:
            The position in m and the velocity in m/s, each with the z that keeps the rod's length.

        Raises:
            NoGaitError: If the offset is as long as the rod.
        """
        if norm(offset) >= self.leg_length:
            raise NoGaitError(f"a leg of {self.leg_length:g} m cannot lean {norm(offset):g} m")
        height = math.sqrt(self.leg_length**2 - offset @ offset)
        return np.append(offset, height), np.append(drift, -(offset @ drift) / height)


@dataclasses.dataclass(frozen=True, kw_only=True)
class RigidPendulum(_Rod):
    """An inverted pendulum that vaults over a pinned foot.

    It never steps, so its one gait is to stand upright. Its state is a `RigidState`, and its one event is the
    "fall" of its mass to the ground.

    Attributes:
        dimensions: 2 to move in the plane (x, z), or 3 in space (x, y, z).
        mass: In kg.
        gravity: In m/s².
        leg_length: In m.
    """

    def start(self) -> RigidState:
        return self.from_section(np.zeros(2 * (self.dimensions - 1)))

    def constrained(self, s: RigidState) -> RigidState:
        along = self._rod_axis(s)
        return s._replace(velocity=s.velocity - (s.velocity @ along) * along)

    def flow(self, s: RigidState) -> Rates:
        leg = s.position - s.foot
        thrust = (self.gravity * leg[-1] - s.velocity @ s.velocity) / (leg @ leg)
        return {"position": s.velocity, "velocity": thrust * leg - self.vector(up=self.gravity)}

    def events(self, s: RigidState) -> list[Event]:
        return [Event("fall", lambda s: s.position[-1] - s.foot[-1])]

    def to_section(self, s: RigidState) -> Array:
        """A state's coordinates on the Poincaré section.

        Args:
            s: The state.

        Returns:
            The horizontal offset of the mass from the foot in m, and then its horizontal velocity in m/s.
        """
        return np.append((s.position - s.foot)[:-1], s.velocity[:-1])

    def from_section(self, point: Array) -> RigidState:
        return RigidState(*self.leaning(*point.reshape(2, -1)), self.vector())


@dataclasses.dataclass(frozen=True, kw_only=True)
class ImpulsePendulum(RigidPendulum):
    """The rigid pendulum on evenly spaced footholds, with a push-off and a plastic collision at each.

    With a slope and no push-off it is the rimless wheel. In space it topples sideways, since it does not
    choose its footholds. Its state is a `RigidState`, and its "step" is the collision.

    Attributes:
        dimensions: 2 to move in the plane (x, z), or 3 in space (x, y, z).
        mass: In kg.
        gravity: In m/s².
        leg_length: In m.
        step_length: Along the slope, in m.
        step_width: Between the feet, in m; only in space.
        slope: Of the ground, positive downhill, in rad.
        push_off: An impulse along the trailing leg just before the collision, in N s.
    """

    step_length: float = parameter(0.6)
    step_width: float = parameter(0.1, 0)
    slope: float = parameter(0.0, -0.5, 0.5)
    push_off: float = parameter(30.0, 0)

    cycle = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if norm(self._stride(1)) >= math.sqrt(2) * self.leg_length:
            raise InputError(
                "the legs must meet at less than a right angle: shorten step_length or step_width"
            )

    def _stride(self, side: int) -> Array:
        """From the stance foot on this side to the next foothold."""
        run, drop = self.step_length * math.cos(self.slope), self.step_length * math.sin(self.slope)
        return self.vector(run, -side * self.step_width, -drop)

    def start(self) -> RigidState:
        speed = 0.4 * math.sqrt(self.gravity * self.leg_length)
        sideways = [-self.step_width / 2, self.step_width] if self.dimensions == 3 else []
        return self.from_section(np.array([speed, *sideways]))

    def events(self, s: RigidState) -> list[Event]:
        def gap(s: RigidState) -> float:
            return norm(s.position - s.foot - self._stride(s.side)) - self.leg_length

        return [Event("step", gap, self._collide), *super().events(s)]

    def _collide(self, s: RigidState) -> RigidState:
        """The state just after the push-off and the collision."""
        foot = s.foot + self._stride(s.side)
        trailing, leading = (s.position - s.foot) / self.leg_length, (s.position - foot) / self.leg_length
        velocity = s.velocity + self.push_off / self.mass * trailing
        return RigidState(s.position, velocity - (velocity @ leading) * leading, foot, -s.side)

    def to_section(self, s: RigidState) -> Array:
        """A state's coordinates on the Poincaré section, as on the left foot.

        Args:
            s: A state on the section.

        Returns:
            The forward velocity in m/s. In space, also the leftward offset in m and velocity in m/s.
        """
        offset, velocity = self.mirrored(s.position - s.foot, s.side), self.mirrored(s.velocity, s.side)
        return np.array([velocity[0], *offset[1:-1], *velocity[1:-1]])

    def from_section(self, point: Array) -> RigidState:
        middle = -self._stride(-1) / 2  # of the two feet, from each of which the mass is a leg's length
        left = self.vector(left=point[1] if self.dimensions == 3 else 0)
        along = (middle @ middle - left @ middle) / (-self.step_length / 2)
        if (spare := self.leg_length**2 - along**2 - left @ left) <= 0:
            raise NoGaitError(f"the legs cannot reach a mass that is {point[1]:g} m to the side")
        forward = along * math.cos(self.slope) + math.sqrt(spare) * math.sin(self.slope)
        offset = (self.vector(float(forward)) + left)[:-1]
        return RigidState(*self.leaning(offset, point[::2]), self.vector())


@dataclasses.dataclass(frozen=True, kw_only=True)
class CartPendulum(_Rod):
    """The cart-pole: a pendulum that an LQR balances by moving its pivot.

    In space the cart rolls both ways, and the pivot is a ball. Its state is a `CartState`, and its one event
    is a "fall".

    Attributes:
        dimensions: 2 to move in the plane (x, z), or 3 in space (x, y, z).
        mass: At the top of the rod, in kg.
        gravity: In m/s².
        leg_length: Of the rod, in m.
        cart_mass: In kg.
        force_limit: The most that the controller may push the cart, in N. With 0 it rolls freely.
    """

    mass: float = parameter(0.1)
    cart_mass: float = parameter(1.0)
    force_limit: float = parameter(20.0, 0)

    @functools.cached_property
    def gains(self) -> Array:
        """The LQR gains on the cart's position and the mass's offset (N/m), and on their rates (N s/m)."""
        omega_squared, ratio = self.gravity / self.leg_length, self.mass / self.cart_mass
        a = np.eye(4, k=2)
        a[2:, 1] = (-ratio * omega_squared, (1 + ratio) * omega_squared)
        b = np.array([0, 0, 1, -1])  # for each unit of force over the cart's mass
        return self.cart_mass * b @ solve_continuous_are(a, b[:, None], np.diag([10, 100, 1, 1]), [[1]])

    def force(self, s: CartState) -> Array:
        """The controller's force on the cart.

        Args:
            s: The state.

        Returns:
            The horizontal force in N, within `force_limit`.
        """
        wanted = -self.gains @ self.to_section(s).reshape(4, -1)
        return np.append(wanted * min(1, self.force_limit / max(norm(wanted), 1e-300)), 0)

    def start(self) -> CartState:
        return self.from_section(np.zeros(4 * (self.dimensions - 1)))

    def constrained(self, s: CartState) -> CartState:
        along = self._rod_axis(s)
        level, rolling = np.append(along[:-1], 0), np.append(s.foot_velocity[:-1], 0)
        impulse = (s.velocity - rolling) @ along / (1 / self.mass + level @ level / self.cart_mass)
        rolling = rolling + impulse / self.cart_mass * level
        return s._replace(velocity=s.velocity - impulse / self.mass * along, foot_velocity=rolling)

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

    def to_section(self, s: CartState) -> Array:
        """A state's coordinates on the Poincaré section.

        Args:
            s: The state.

        Returns:
            The horizontal parts of the cart's position and of the mass's offset from it, in m, and then of
            their rates, in m/s.
        """
        parts = (s.foot, s.position - s.foot, s.foot_velocity, s.velocity - s.foot_velocity)
        return np.concatenate([part[:-1] for part in parts])

    def from_section(self, point: Array) -> CartState:
        position, lean, speed, drift = point.reshape(4, -1)
        (rod, swing), cart, rolling = self.leaning(lean, drift), np.append(position, 0), np.append(speed, 0)
        return CartState(cart + rod, rolling + swing, cart, rolling)
