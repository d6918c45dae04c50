"""The foot placement of Raibert's hopper (1986), for `IPSlip-v0`."""

import numpy as np

from ipgym.core.records import Array
from ipgym.envs.reduced.slip import LANDING_ANGLES
from ipgym.policies.stepwise import Stepwise

SPEED_GAIN = 0.15
"""How much further ahead the foot lands for each m/s too many, in metres."""


class Hopper(Stepwise):
    """The foot lands ahead by half of what a stance covers, and further ahead to slow down."""

    def control(self, obs: dict[str, Array]) -> Array:
        speed, leg = obs["speed"], self.model.leg_length
        ahead = speed * obs["stance_time"] / 2 + SPEED_GAIN * (speed - obs["command"])
        steepest = np.arcsin(np.clip(0.995 * obs["height"] / leg, 0, 1))  # Any steeper, and it would trip.
        angle = np.minimum(np.arccos(np.clip(ahead / leg, -1, 1)), steepest)
        return np.interp(angle, LANDING_ANGLES, (-1, 1))
