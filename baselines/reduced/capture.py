"""Capture-point stepping for `IPLipm-v0` (Pratt et al., 2006; Koolen et al., 2012)."""

import math

import numpy as np

from ipgym.core.records import Array
from ipgym.policies.reduced_controller import ReducedController


class Capture(ReducedController):
    """Steps short of the capture point (the DCM) by the offset that gives the commanded velocity.

    It steps as often as the model allows. If that foothold is out of reach, it steps straight toward the
    capture point, which recovers from every state that can be recovered from.
    """

    def control(self, obs: dict[str, Array]) -> Array:
        """The actions: the next foothold from the CoM (m), and -1 for the shortest step time."""
        model, dcm = self.model, obs["capture_offset"]
        dcm_offset = obs["command"] * model.step_time / math.expm1(model.omega * model.step_time)
        toward_dcm = dcm * model.reach / np.maximum(_length(dcm), model.reach)
        step = np.where(_length(dcm - dcm_offset) <= model.reach, dcm - dcm_offset, toward_dcm)
        return np.column_stack([step - obs["com_offset"], np.full(len(step), -1)])


def _length(vectors: Array) -> Array:
    return np.linalg.norm(vectors, axis=1, keepdims=True)
