"""Point masses on a chain of links that is pinned at the stance foot: the mechanics of the walkers.

An angle is a link's from the vertical, counter-clockwise. So it is positive when the link's foot is ahead.
"""

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.records import Array


def upward(angles: Array) -> Array:
    """The unit vector (x, z) up each link."""
    return np.array([-np.sin(angles), np.cos(angles)]).T


def turning(angles: Array) -> Array:
    """The derivative of `upward`."""
    return np.array([-np.cos(angles), -np.sin(angles)]).T


class Linkage:
    def __init__(self, masses: ArrayLike, arms: ArrayLike) -> None:
        """From the foot, mass i is reached by going `arms[i][j]` metres up each link j."""
        self.masses, self.arms = np.array(masses, float), np.array(arms, float)
        self._inertia = self.arms.T @ (self.masses[:, None] * self.arms)
        self._moments = self.masses @ self.arms

    def positions(self, angles: Array) -> Array:
        return self.arms @ upward(angles)

    def velocities(self, angles: Array, rates: Array) -> Array:
        return self.arms @ (rates[:, None] * turning(angles))

    def accelerations(self, angles: Array, rates: Array, gravity: float, torques: Array) -> Array:
        between = angles[:, None] - angles
        spin = (self._inertia * np.sin(between)) @ rates**2
        weight = gravity * self._moments * np.sin(angles)
        return np.linalg.solve(self._inertia * np.cos(between), torques + weight - spin)

    def after_impact(self, angles: Array, velocities: Array, impulses: ArrayLike = 0.0) -> Array:
        """The rates that keep all the momentum that this chain can, of masses that had these velocities.

        `impulses` are any more angular impulses on the links.
        """
        momenta = (self.arms.T @ (self.masses[:, None] * velocities) * turning(angles)).sum(axis=1)
        return np.linalg.solve(self._inertia * np.cos(angles[:, None] - angles), momenta + impulses)

    def energy(self, angles: Array, rates: Array, gravity: float, foot_height: float) -> float:
        kinetic = (self.velocities(angles, rates) ** 2).sum(axis=1) / 2
        return float(self.masses @ (kinetic + gravity * (foot_height + self.positions(angles)[:, 1])))
