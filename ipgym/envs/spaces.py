"""The spaces of one env."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box


def action_space(sim: Any) -> Box:
    return Box(-1, 1, (len(sim.action_names),), np.float32)


def observation_space(sim: Any) -> Box:
    return Box(-np.inf, np.inf, sim.observations.shape[1:], np.float32)
