import itertools

import gymnasium as gym
import numpy as np
import pytest

import ipgym
from ipgym.core.errors import InputError

pytestmark = pytest.mark.thorough

FOOTSTEPS = "IPBipedFootsteps-v0"


def as_complex(points):
    return points[..., 0] + 1j * points[..., 1]


@pytest.fixture(scope="module")
def episode():
    """The state, the observation's terms and the info after each action of a walk."""
    env = gym.make(FOOTSTEPS)
    policy, (observation, _) = ipgym.load_policy("preview", env), env.reset(seed=3)
    sim, moments = env.unwrapped, []
    for _ in range(1000):
        observation, *_, info = env.step(policy.predict(observation)[0])
        moments.append(
            (sim.state, {name: observation[at] for name, at in sim.observation_terms.items()}, info)
        )
    return moments


def test_footholds_stay_on_the_ground_and_are_used_up_by_the_feet_in_turn(episode):
    for (before, _, _), (after, _, info) in itertools.pairwise(episode):
        np.testing.assert_array_equal(after.footholds[:2], before.footholds[info["landed"] :][:2])
        assert (after.foothold_leg != before.foothold_leg) == info["landed"]
        if info["landed"]:
            sole = after.foot_position[before.foothold_leg]
            assert info["foothold_miss"] == pytest.approx(
                abs(as_complex(sole) - as_complex(before.footholds[0]))
            )


def test_steps_vary_in_length_width_and_turn(episode):
    places = np.array([s.last_footholds[1 - s.foothold_leg] for s, _, info in episode if info["landed"]])
    turns = np.diff(places[:, 2])
    strides = np.diff(as_complex(places)) * np.exp(-1j * (places[:-1, 2] + turns / 2))
    for values, low, high in (
        (strides.real, 0.09, 0.51),
        (abs(strides.imag), 0.15, 0.34),
        (turns, -0.35, 0.35),
    ):
        assert low <= values.min() < values.max() <= high
        assert np.ptp(values) > 0.7 * (high - low)
    assert (strides.imag[1:] * strides.imag[:-1] < 0).all()


def test_the_observation_shows_them_from_the_trunk(episode):
    for state, obs, _ in episode[::37]:
        facing, shown = as_complex(state.facing), obs["footholds"].reshape(3, 3)
        places = as_complex(state.footholds[:3])
        np.testing.assert_allclose(
            as_complex(state.trunk_position) + as_complex(shown) * facing, places, atol=1e-5
        )
        np.testing.assert_allclose(
            np.exp(1j * shown[:, 2]) * facing, np.exp(1j * state.footholds[:3, 2]), atol=1e-5
        )
        assert obs["foothold_side"] == (1, -1)[state.foothold_leg]
        sole = as_complex(state.foot_position[state.foothold_leg])
        assert sole + as_complex(obs["foothold_offset"]) * facing == pytest.approx(places[0], abs=1e-5)


def test_landing_on_them_pays_more_than_following_the_command_and_standing_pays_nothing():
    pay = {}
    for name in ("preview", "preview:walk", "hold"):
        env = gym.make(FOOTSTEPS)
        policy, (observation, _) = ipgym.load_policy(name, env), env.reset(seed=0)
        pay[name] = 0
        for _ in range(40 if name == "hold" else 300):
            observation, *_, info = env.step(policy.predict(observation)[0])
            pay[name] += info["reward_terms"]["foothold"]
    assert pay["preview"] > 2 * pay["preview:walk"] > pay["hold"] == 0


def test_a_command_gets_even_footholds_and_one_of_zero_gets_none(walk):
    env = gym.make(FOOTSTEPS, command=(0.6, 0, 0))
    *_, _ = walk(env, 200, name="preview")
    sim = env.unwrapped
    np.testing.assert_allclose(
        np.diff(sim.state.footholds[:3, 0]), 0.6 * sim.robot.usual_step_time, atol=0.01
    )
    sim.set_command((0, 0, 0))
    *_, observation = walk(env, 100, name="preview")
    assert observation[sim.observation_terms["foothold_side"]] == 0
    assert sim.balance.foot_contact.all()


def test_the_terms_can_be_dropped_and_other_tasks_do_not_have_them():
    env = gym.make(FOOTSTEPS, observations={"preset": "plain", "foot_path": False}, rewards={"foothold": 0})
    env.reset(seed=0)
    assert list(env.unwrapped.observation_terms)[-3:] == [
        "foothold_side",
        "foothold_offset",
        "foot_path_offset",
    ]
    assert "foothold" not in env.step(np.zeros(12))[4]["reward_terms"]
    with pytest.raises(InputError, match="unknown observation term 'footholds'"):
        gym.make("IPBiped-v0", observations=["footholds"])
    with pytest.raises(InputError, match="unknown reward term 'foothold'"):
        gym.make("IPBiped-v0", rewards={"foothold": 1})
    with pytest.raises(InputError, match="for a 3D biped"):
        gym.make(FOOTSTEPS, body="quadruped")
