"""The spaces of one env."""

import numpy as np
from gymnasium.spaces import Box

from ipgym.envs.world import World


def action_space(world: World) -> Box:
    return Box(-1, 1, (len(world.robot.joint_names),), np.float32)


def observation_space(world: World) -> Box:
    return Box(-np.inf, np.inf, world.observer.latest.shape[1:], np.float32)
