"""The skills' scenes, their grasp, and what counts as success."""

import pickle

import gymnasium as gym
import mujoco
import numpy as np
import pytest

import ipgym
from ipgym import InputError
from ipgym.envs.registration import SKILL_ENVS, make_batch
from ipgym.envs.tasks.skills.state import Errand

pytestmark = pytest.mark.thorough

CLOSED = np.eye(23)[-1]


def played(task, until, seed=0, change=lambda action: action, **options):
    """An env in which coros has acted until something holds, and that coros."""
    sim = gym.make(f"IPHumanoid{task}-v0", **options).unwrapped
    policy, (observation, _) = ipgym.load_policy("coros", sim), sim.reset(seed=seed)
    while not until(sim.state):
        observation, _, fallen, _, _ = sim.step(change(policy.predict(observation)[0]))
        assert not fallen
        assert sim.state.time < 30
    return sim, policy, observation


@pytest.fixture(scope="module")
def laden():
    return played("Carry", lambda s: s.errand == Errand.DELIVER and s.time > 10)[0]


@pytest.mark.parametrize(
    ("task", "low", "high"),
    [
        ("Reach", 0.3, 1.9),
        ("Carry", 5, 25),
        ("Crate", -60, 60),
        ("Obstacles", 0.1, 0.45),
        ("Stairs", 0.1, 0.2),
    ],
)
def test_each_episode_draws_its_scene_over_the_whole_range(task, low, high):
    envs = make_batch(f"IPHumanoid{task}-v0", 200)
    envs.reset(seed=0)
    shares = (envs.state.challenge - low) / (high - low)
    assert 0 <= shares.min() < 0.2
    assert 0.97 < shares.max() <= 1


@pytest.mark.parametrize("env_id", SKILL_ENVS)
def test_the_simulated_scene_is_the_one_in_the_state(env_id):
    sim = gym.make(env_id).unwrapped
    for seed in range(2):
        sim.reset(seed=seed)
        for k in np.flatnonzero(sim.state.block_sizes.any(axis=1)):
            np.testing.assert_allclose(sim.data.body(f"scene/block{k}").xpos, sim.state.blocks[k, :3])
        if sim.state.crate_mass:
            assert sim.model.body("scene/crate").mass[0] == sim.state.crate_mass


def test_the_grasp_needs_both_the_hands_there_and_the_action():
    sim = gym.make("IPHumanoidCarry-v0").unwrapped
    sim.reset(seed=0)
    sim.step(CLOSED)
    assert not sim.data.eq_active.any()
    sim, _, _ = played("Carry", lambda s: s.time > 8, change=lambda action: action - CLOSED)
    assert np.abs(sim.state.hand_position - sim.state.handle_position).max() < 0.03
    assert (sim.state.errand, sim.data.eq_active.any()) == (Errand.GRIP, False)
    sim.step([*sim.state.action, 1])
    assert sim.data.eq_active.all()


def test_an_open_hand_drops_the_crate(laden):
    sim = pickle.loads(pickle.dumps(laden))
    height, action = sim.state.crate_position[2], [*sim.state.action, -1]
    for _ in range(12):
        sim.step(action)
    assert not sim.state.is_carrying
    assert sim.state.crate_position[2] < height - 0.1


def test_the_balance_quantities_count_a_carried_crate(laden):
    model, data, balance = laden.model, laden.data, laden.balance
    mujoco.mj_subtreeVel(model, data)
    both = data.body("world")  # Nothing else in it has mass.
    np.testing.assert_allclose(balance.com, both.subtree_com, atol=1e-9)
    np.testing.assert_allclose(balance.com_velocity, both.subtree_linvel, atol=1e-9)
    np.testing.assert_allclose(balance.angular_momentum, both.subtree_angmom, atol=1e-6)
    omega = np.sqrt(9.81 / (balance.com[2] - laden.state.support_height))
    np.testing.assert_allclose(balance.capture_point, (both.subtree_com + both.subtree_linvel / omega)[:2])
    assert np.linalg.norm(balance.com - data.body("trunk").subtree_com) > 0.02


def test_at_rest_the_zmp_is_under_body_and_crate_together_and_the_hands_feel_its_weight():
    sim, policy, observation = played("Carry", lambda s: s.errand == Errand.DELIVER and s.time > 9)
    sim.set_command((0, 0, 0))
    for _ in range(300):
        observation, *_ = sim.step(policy.predict(observation)[0])
    np.testing.assert_allclose(sim.balance.zmp[:2], sim.balance.com[:2], atol=0.005)
    assert sim.state.hand_force[:, 2].sum() == pytest.approx(-9.81 * sim.state.crate_mass, rel=0.05)


def test_a_hauled_crate_resists_with_its_friction_and_is_no_load():
    """It is a heavy one, which slides steadily. A light one stops and starts with each step."""
    sim, policy, observation = played("Crate", lambda s: s.errand == Errand.HAUL and s.time > 9, seed=2)
    forces = []
    for _ in range(200):
        observation, *_ = sim.step(policy.predict(observation)[0])
        forces.append(sim.state.hand_force.sum(axis=0))
        assert not sim.state.is_carrying
    level, _, lift = np.mean(forces, axis=0)
    assert abs(level) == pytest.approx(0.3 * (9.81 * sim.state.crate_mass + lift), rel=0.1)


def test_a_snapshot_brings_back_the_scene_and_the_grip(laden):
    sim, action = gym.make("IPHumanoidCarry-v0").unwrapped, [*laden.state.action, 1]
    twin = pickle.loads(pickle.dumps(laden))
    sim.reset(seed=5)
    sim.restore(laden.snapshot())
    for _ in range(5):
        np.testing.assert_array_equal(sim.step(action)[0], twin.step(action)[0])
    assert sim.state.is_carrying
    with pytest.raises(InputError, match="scene of Carry"):
        gym.make("IPHumanoidCourse-v0").unwrapped.restore(laden.snapshot())


def test_walking_into_a_bar_or_around_it_is_no_success():
    envs = make_batch("IPHumanoidObstacles-v0", 2, autoreset_mode="Disabled")
    envs.set_command([(0.8, 0, 0), (0.4, 0.3, 0)])
    policy, (observations, _) = ipgym.load_policy("simbicon", envs), envs.reset(seed=0)
    for _ in range(500):
        observations, *_, info = envs.step(policy.predict(observations)[0])
    assert envs.state.is_fouled.all()
    assert not envs.state.touches_bar[1]
    assert not info["is_success"].any()


def test_a_fall_takes_a_success_back():
    sim, policy, observation = played("Reach", lambda s: s.is_success)
    sim.push(600, 90)
    outcomes = []
    while not sim.state.fallen:
        observation, *_, info = sim.step(policy.predict(observation)[0])
        outcomes.append(info["is_success"])
    assert (outcomes[0], outcomes[-1]) == (True, False)


def test_a_skill_refuses_a_terrain():
    with pytest.raises(InputError, match="terrain=None"):
        gym.make("IPHumanoidStairs-v0", terrain=ipgym.Slope(3))


def test_a_body_that_its_user_leads_away_is_no_longer_there():
    sim, policy, observation = played("Reach", lambda s: s.time > 1 and not s.command.any())
    place = sim.observation_terms["is_there"]
    assert observation[place] == 1
    sim.set_command((-0.4, 0, 0))
    for _ in range(150):
        observation = sim.step(policy.predict(observation)[0])[0]
    assert observation[place] == 0


def test_a_named_gait_only_walks_and_the_skills_controller_holds_all_the_walkers_numbers():
    env = gym.make("IPHumanoidReach-v0")
    plain, named = (ipgym.load_policy(name, env) for name in ("coros", "coros:walk"))
    walker = ipgym.load_policy("coros", gym.make("IPBiped-v0"))
    assert type(named) is type(ipgym.load_policy("coros", gym.make("IPHumanoid-v0"))) is not type(plain)
    assert {name: plain.parameters[f"coros_{name}"] for name in walker.parameters} == walker.parameters
