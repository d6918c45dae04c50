"""Capture-point stepping for `IPLipm-v0` (Pratt et al., 2006; Koolen et al., 2012)."""

import math

import numpy as np

from ipgym.core.records import Array
from ipgym.policies.stepwise import Stepwise


class Capture(Stepwise):
    """It steps as often as it may, short of the capture point by the lead that gives the commanded velocity.

    If that is out of reach it steps straight toward the capture point, which saves all that can be saved.
    """

    def control(self, obs: dict[str, Array]) -> Array:
        model, capture = self.model, obs["capture_offset"]
        lead = obs["command"] * model.step_time / math.expm1(model.omega * model.step_time)
        longest = capture * model.reach / np.maximum(_size(capture), model.reach)
        stride = np.where(_size(capture - lead) <= model.reach, capture - lead, longest)
        return np.column_stack([stride - obs["com_offset"], np.full(len(stride), -1)])


def _size(vectors: Array) -> Array:
    return np.linalg.norm(vectors, axis=1, keepdims=True)
