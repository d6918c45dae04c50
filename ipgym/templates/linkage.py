"""Point masses on a planar chain of links that is pinned at the stance foot: the dynamics of the walkers.

An angle is a link's from the vertical, anticlockwise, so it is positive when the link's lower end is ahead.
"""

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.records import Array


def link_axes(angles: Array) -> Array:
    """The unit vector (x, z) up each link."""
    return np.array([-np.sin(angles), np.cos(angles)]).T


def link_tangents(angles: Array) -> Array:
    """The derivative of `link_axes` with respect to each angle."""
    return np.array([-np.cos(angles), -np.sin(angles)]).T


class Linkage:
    """A chain of massless links that carries point masses. Units are SI, and vectors are (x, z).

    Args:
        masses: In kg.
        arms: From the foot, mass i is reached by going `arms[i][j]` metres up each link j.
    """

    def __init__(self, masses: ArrayLike, arms: ArrayLike) -> None:
        self.masses, self.arms = np.array(masses, float), np.array(arms, float)
        self._inertia = self.arms.T @ (self.masses[:, None] * self.arms)
        self._moments = self.masses @ self.arms

    def positions(self, angles: Array) -> Array:
        """Of each mass, from the foot."""
        return self.arms @ link_axes(angles)

    def velocities(self, angles: Array, rates: Array) -> Array:
        return self.arms @ (rates[:, None] * link_tangents(angles))

    def accelerations(self, angles: Array, rates: Array, gravity: float, torques: Array) -> Array:
        """Forward dynamics: the links' angular accelerations under gravity and a torque on each."""
        relative = angles[:, None] - angles
        centrifugal = (self._inertia * np.sin(relative)) @ rates**2
        weight = gravity * self._moments * np.sin(angles)
        return np.linalg.solve(self._inertia * np.cos(relative), torques + weight - centrifugal)

    def after_impact(self, angles: Array, velocities: Array, impulses: ArrayLike = 0.0) -> Array:
        """The links' rates after a plastic impact, before which the masses had these `velocities`.

        They keep all the momentum that this chain can. `impulses` are any further angular impulses on the
        links.
        """
        momenta = (self.arms.T @ (self.masses[:, None] * velocities) * link_tangents(angles)).sum(axis=1)
        return np.linalg.solve(self._inertia * np.cos(angles[:, None] - angles), momenta + impulses)

    def energy(self, angles: Array, rates: Array, gravity: float, foot_height: float) -> float:
        """Kinetic plus gravitational, with the foot at `foot_height`."""
        kinetic = (self.velocities(angles, rates) ** 2).sum(axis=1) / 2
        return float(self.masses @ (kinetic + gravity * (foot_height + self.positions(angles)[:, 1])))
