"""The spaces of one env."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box


def action_space(world: Any) -> Box:
    return Box(-1, 1, (len(world.action_names),), np.float32)


def observation_space(world: Any) -> Box:
    return Box(-np.inf, np.inf, world.observer.latest.shape[1:], np.float32)
