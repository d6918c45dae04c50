"""Robots that were not written for ipgym."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from benchmarks.gaits import walk
from benchmarks.measuring import plain_zmp
from benchmarks.outside_models import MENAGERIE
from ipgym.bodies.imported.assembly import import_robot
from ipgym.bodies.imported.standing import standing_fault
from tests.robots import real_robot

pytestmark = pytest.mark.thorough

MODELS = {
    "humanoid": ("IPBiped-v0", 8),
    "walker2d_v5": ("IPBiped2D-v0", 6),
    "ant": ("IPQuadruped-v0", 8),
    "dm_control/walker": ("IPBiped2D-v0", 6),
    "g1": ("IPBiped-v0", 12),
    "h1": ("IPBiped-v0", 10),
    "go1": ("IPQuadruped-v0", 12),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.filterwarnings("ignore:.*infinity")
def test_the_env_passes_the_checker_and_its_zmp_is_that_of_a_contact_loop(name):
    env_id, actions = MODELS[name]
    sim, random = gym.make(env_id, robot=real_robot(name)).unwrapped, np.random.default_rng(0)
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


@pytest.mark.parametrize(
    "name", [*MENAGERIE, *(f"dm_control/{name}" for name in ("humanoid", "walker", "dog"))]
)
@pytest.mark.filterwarnings("ignore:.*left free")
def test_it_differs_from_its_file_only_as_listed_and_holds_its_pose(name):
    robot = import_robot(real_robot(name))
    assert any("physics options differ" in change for change in robot.changes)
    assert standing_fault(robot) is None


def test_a_missing_robot_is_skipped_unless_assets_are_required(monkeypatch):
    monkeypatch.delenv("IPGYM_REQUIRE_ASSETS", raising=False)
    with pytest.raises(pytest.skip.Exception, match="pip install --no-deps dm_control"):
        real_robot("dm_control/absent")
    monkeypatch.setenv("IPGYM_REQUIRE_ASSETS", "1")
    with pytest.raises(pytest.fail.Exception, match="pip install --no-deps dm_control"):
        real_robot("dm_control/absent")


def test_go1_has_not_fallen_when_its_soft_foot_sinks_until_the_calf_touches():
    env, random = gym.make("IPQuadruped-v0", robot=real_robot("go1")), np.random.default_rng(0)
    env.reset(seed=0)
    assert not any(env.step(random.normal(0, 0.1, 12))[2] for _ in range(25))


def test_raibert_trots_go1_untuned():
    commands = [(0, 0, 0), (-0.5, 0, 0), (1.2, 0, 0), (0.5, 0.2, 0.8)]
    lifetimes, gait = walk("raibert", 4, 8, "IPQuadruped-v0", robot=real_robot("go1"), command=commands)
    assert (lifetimes == 8).all()
    assert gait.speed_error.max() < 0.1
