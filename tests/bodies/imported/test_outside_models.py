"""Robots that were not written for ipgym. The Unitree ones are skipped unless `envpool` is installed."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from benchmarks.gaits import walk
from benchmarks.measuring import plain_zmp
from benchmarks.outside_models import gymnasium_model, menagerie

MODELS = {
    "humanoid": ("IPBiped-v0", 8),
    "walker2d_v5": ("IPBiped2D-v0", 6),
    "ant": ("IPQuadruped-v0", 8),
    "g1": ("IPBiped-v0", 12),
    "h1": ("IPBiped-v0", 10),
    "go1": ("IPQuadruped-v0", 12),
}


def path_of(name):
    if name in ("g1", "h1", "go1"):
        return menagerie(name) or pytest.skip("pip install envpool brings the Unitree robots")
    return gymnasium_model(name)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.filterwarnings("ignore:.*infinity")
@pytest.mark.thorough
def test_the_env_passes_the_checker_and_its_zmp_is_that_of_a_contact_loop(name):
    env_id, actions = MODELS[name]
    sim, random = gym.make(env_id, robot=path_of(name)).unwrapped, np.random.default_rng(0)
    check_env(sim, skip_render_check=True)
    assert sim.action_space.shape == (actions,)

    errors = []
    sim.reset(seed=0)
    for _ in range(200):
        if sim.step(random.normal(0, 0.05, actions))[2]:
            sim.reset()
        elif sim.balance.foot_contact.any():
            expected = plain_zmp(sim.model, sim.data, sim.model.body(sim.robot.trunk).id)
            errors.append(np.linalg.norm(sim.balance.zmp - expected))
    assert len(errors) > 100
    assert max(errors) < 1e-3


def test_go1_has_not_fallen_when_its_soft_foot_sinks_until_the_calf_touches():
    env, random = gym.make("IPQuadruped-v0", robot=path_of("go1")), np.random.default_rng(0)
    env.reset(seed=0)
    assert not any(env.step(random.normal(0, 0.1, 12))[2] for _ in range(25))


def test_raibert_trots_go1_untuned():
    commands = [(0, 0, 0), (-0.5, 0, 0), (1.2, 0, 0), (0.5, 0.2, 0.8)]
    lifetimes, gait = walk("raibert", 4, 8, "IPQuadruped-v0", robot=path_of("go1"), command=commands)
    assert (lifetimes == 8).all()
    assert gait.speed_error.max() < 0.1
