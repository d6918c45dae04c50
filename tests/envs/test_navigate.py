import copy

import gymnasium as gym
import numpy as np
import pytest

import ipgym
from benchmarks.footsteps import NAVIGATE, play
from ipgym.core.errors import InputError

pytestmark = pytest.mark.thorough


def gaps(points, boxes):
    """From each point to each box."""
    outside = np.maximum(boxes[:, :2] - points[:, None, :2], points[:, None, :2] - boxes[:, 2:])
    return np.linalg.norm(np.maximum(outside, 0), axis=2)


def stand_at(env, point):
    env.unwrapped.data.qpos[:2] = point
    return env.step(np.zeros(12))


def test_preview_walks_to_the_goal_and_stays_there_clear_of_walls_and_holes(walk):
    env = gym.make(NAVIGATE)
    for _ in walk(env, 1000, name="preview"):
        state = env.unwrapped.state
        assert gaps(state.com[None], state.walls).min() > 0.15
        assert gaps(state.foot_position[state.foot_contact], state.holes).min(initial=1) > 0.1
    assert state.arrived
    assert np.linalg.norm(state.com[:2] - state.goal) < 0.4 < 6 < np.linalg.norm(state.goal)
    assert np.linalg.norm(state.com_velocity) < 0.02


def test_a_push_has_the_footholds_planned_again_from_where_the_foot_came_down():
    env = gym.make(NAVIGATE)
    policy, (observation, _) = ipgym.load_policy("preview", env), env.reset(seed=0)
    sim, replans = env.unwrapped, 0
    for step in range(1000):
        if step == 60:
            sim.push(60, 180)
        observation, *_, info = env.step(policy.predict(observation)[0])
        if info["landed"] and info["foothold_miss"] > 0.21:
            state, replans = sim.state, replans + 1
            stance = 1 - state.foothold_leg
            np.testing.assert_array_equal(state.last_footholds[stance, :2], state.foot_position[stance, :2])
            assert np.linalg.norm(state.footholds[0, :2] - state.foot_position[stance, :2]) < 0.61
    assert replans > 0
    assert info["arrived"]


def test_a_foot_that_bears_on_a_hole_ends_the_episode():
    env = gym.make(NAVIGATE)
    env.reset(seed=0)
    assert not stand_at(env, (-0.5, 0))[2]
    hole = env.unwrapped.state.holes[0]
    _, _, terminated, _, info = stand_at(env, (hole[:2] + hole[2:]) / 2)
    assert terminated
    assert info["fallen"]


def test_the_walls_are_solid_and_stand_where_the_state_says():
    env = gym.make(NAVIGATE)
    env.reset(seed=0)
    sim = env.unwrapped
    centres, halves = sim.data.geom_xpos[:, :2], sim.model.geom_size[:, :2]
    boxes = np.hstack([centres - halves, centres + halves])[
        sim.model.body_mocapid[sim.model.geom_bodyid] >= 0
    ]
    np.testing.assert_allclose(boxes, sim.state.walls, atol=1e-9)
    stand_at(env, (-1.2, 0))
    sim.push(60, 180)
    for _ in range(30):
        env.step(np.zeros(12))
    assert -1.5 < sim.state.com[0] < -1.3


def test_a_goal_with_no_way_to_it_leaves_the_body_standing():
    env = gym.make(NAVIGATE)
    env.reset(seed=0)
    env.unwrapped.simulation.states["foothold_count"] = 0
    for _ in range(20):
        observation, _, terminated, _, info = stand_at(env, (-4, 0))
    assert (terminated, info["arrived"]) == (False, False)
    assert observation[env.unwrapped.observation_terms["foothold_side"]] == 0


def test_a_snapshot_brings_its_room_along(walk):
    env, other = gym.make(NAVIGATE), gym.make(NAVIGATE)
    *_, observation = walk(env, 100, name="preview")
    other.reset(seed=5)
    assert not np.array_equal(other.unwrapped.state.walls, env.unwrapped.state.walls)
    other.unwrapped.restore(env.unwrapped.snapshot())
    twin, policy = copy.deepcopy(env), ipgym.load_policy("preview", env)
    np.testing.assert_array_equal(other.unwrapped.data.mocap_pos, env.unwrapped.data.mocap_pos)
    for _ in range(150):
        action = policy.predict(observation)[0]
        observation = env.step(action)[0]
        for follower in (other, twin):
            np.testing.assert_array_equal(follower.step(action)[0], observation)
    with pytest.raises(InputError, match="the scene of Navigate"):
        gym.make("IPBipedFootsteps-v0").unwrapped.restore(env.unwrapped.snapshot())


def test_a_command_takes_over_from_the_plan_after_the_footholds_in_view():
    env = gym.make(NAVIGATE)
    env.reset(seed=0)
    assert env.unwrapped.state.foothold_count > 3
    env.unwrapped.set_command((0, 0, 0))
    env.step(np.zeros(12))
    assert env.unwrapped.state.foothold_count <= 3


def test_a_terrain_is_refused():
    with pytest.raises(InputError, match="level ground"):
        gym.make(NAVIGATE, terrain=ipgym.Slope(5))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["preview", "coros"])
def test_a_baseline_arrives_in_ninety_of_a_hundred_rooms(name):
    episodes = play(name, NAVIGATE, 100)
    assert (np.isfinite(episodes.arrival) & ~episodes.last.fallen).sum() >= 90
