"""The foot placement of Raibert's hopper (1986), for `IPSlip-v0`."""

import numpy as np

from ipgym.core.records import Array
from ipgym.envs.reduced.slip import LANDING_ANGLES
from ipgym.policies.reduced_controller import ReducedController

SPEED_GAIN = 0.15
"""Raibert's k: how much further ahead the foot lands, in m, for each m/s too fast."""


class Hopper(ReducedController):
    """The Raibert heuristic: the foot lands v Ts/2 + k (v - v_d) ahead of the CoM. Ts is the stance time."""

    def control(self, obs: dict[str, Array]) -> Array:
        """The action: the leg's angle from the ground at touchdown, mapped to [-1, 1]."""
        speed, leg_length = obs["speed"], self.model.leg_length
        ahead = speed * obs["stance_time"] / 2 + SPEED_GAIN * (speed - obs["command"])
        steepest = np.arcsin(np.clip(0.995 * obs["height"] / leg_length, 0, 1))  # A steeper leg would trip.
        angle = np.minimum(np.arccos(np.clip(ahead / leg_length, -1, 1)), steepest)
        return np.interp(angle, LANDING_ANGLES, (-1, 1))
