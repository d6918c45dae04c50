import itertools

import gymnasium as gym
import numpy as np
import pytest

import ipgym
from benchmarks.claims.simbicon_planar import ENV_ID, TOUR, pushed, sway, tour
from benchmarks.gaits import walk
from benchmarks.planar_gaits import GAITS, draw_gaits
from ipgym.core.errors import InputError
from ipgym.learning.tuning import tune
from ipgym.policies.registry import load_baseline

pytestmark = pytest.mark.thorough

LOOKS = {
    "walk": {"speed": (0.3, 1.05), "tilt": (0, 0.05), "flight": (0, 0.01), "slip": (0, 0.05)},
    "in_place": {"speed": (-0.1, 0.1), "swing_height": (0.04, 0.15)},
    "fast_walk": {"speed": (1.4, 2.2), "flight": (0, 0.05)},
    "high_step": {"speed": (0.4, 1.3), "swing_height": (0.18, 0.5)},
    "half_bent": {"speed": (0.5, 1.8), "tilt": (0.3, 0.6)},
    "bent": {"speed": (0.5, 1.8), "tilt": (0.75, 1.3)},
    "crouch": {"speed": (0.4, 1.6), "stance_knee": (1.1, 1.6)},
    "scissor_hop": {"speed": (0.4, 2.3), "flight": (0.15, 0.7)},
    "backwards": {"speed": (-1.4, -0.5)},
    "fast_run": {"speed": (3.0, 5), "flight": (0.3, 0.8)},
    "run": {"speed": (2, 3.0), "flight": (0.3, 0.8)},
    "skip": {"speed": (0.4, 2.5), "flight": (0.15, 0.7)},
}


def actions_of(policy, envs, steps, before_step=lambda step: None):
    observations, _ = envs.reset(seed=[0] * envs.num_envs)
    actions = []
    for step in range(steps):
        before_step(step)
        actions.append(policy.predict(observations)[0])
        observations, *_ = envs.step(actions[-1])
    return np.array(actions)


@pytest.mark.parametrize("name", GAITS)
def test_each_gait_stays_up_and_looks_like_its_name(name):
    lifetimes, gait = walk(f"simbicon:{name}", 4, 20, ENV_ID)
    assert (lifetimes == 20).all()
    metrics = vars(gait) | {"speed": gait.velocity[:, 0]}
    for metric, (low, high) in LOOKS[name].items():
        assert low <= metrics[metric].mean() <= high, metric


def test_a_skip_lands_twice_on_each_foot_in_turn():
    env, landings = gym.make(ENV_ID), []
    policy, (observation, _) = ipgym.load_policy("simbicon:skip", env), env.reset(seed=0)
    for _ in range(700):
        observation, *_ = env.step(policy.predict(observation)[0])
        landings += np.flatnonzero(env.unwrapped.state.touchdown).tolist()
    runs = [len(list(run)) for _, run in itertools.groupby(landings)]
    assert runs[-9:-1] == [2] * 8


def test_the_papers_own_numbers_walk():
    shipped = ipgym.load_policy("simbicon", gym.make(ENV_ID))
    bare = {name: shipped.published.get(name, 0.0) for name in shipped.table}
    bare |= {"most_forward": 3.0, "most_backward": 1.5}
    lifetimes, gait = walk(load_baseline("simbicon", gym.make(ENV_ID), bare), 4, 10, ENV_ID)
    assert (lifetimes == 10).all()
    np.testing.assert_allclose(gait.velocity[:, 0], 1.0, atol=0.15)


def test_the_walk_holds_any_speed_in_its_range():
    speeds = np.linspace(-0.5, 1.2, 18)
    lifetimes, gait = walk("simbicon", 18, 12, ENV_ID, command=speeds[:, None] * (1, 0, 0))
    assert (lifetimes == 12).all()
    np.testing.assert_allclose(gait.velocity[:, 0], speeds, atol=0.1)


@pytest.mark.parametrize("newtons", [600, -500])
def test_the_walk_takes_the_papers_pushes(newtons):
    assert pushed(newtons, 8, pushes=3).all()


@pytest.mark.parametrize("terrain", [ipgym.Slope(6), ipgym.Slope(-6), ipgym.Steps(-0.2)], ids=str)
def test_the_walk_crosses_ground_that_it_cannot_see(terrain):
    lifetimes, gait = walk("simbicon", 6, 15, ENV_ID, terrain=terrain)
    assert (lifetimes == 15).all()
    assert gait.velocity[:, 0].min() > 0.2


def test_learning_cuts_the_trunks_sway_fivefold():
    assert sway("simbicon", 6).mean() > 5 * sway("simbicon:learning", 6).mean()


def test_it_tours_every_gait_without_stopping():
    assert set(TOUR) == set(GAITS)
    assert tour(TOUR, 4).all()


def test_an_env_that_is_given_a_gait_moves_as_if_it_were_loaded_with_it():
    envs = gym.make_vec(ENV_ID, 2)
    policy = ipgym.load_policy("simbicon", envs)
    policy.set_gait(["run", "crouch"])
    both = actions_of(policy, envs, 50)
    for row, name in enumerate(["run", "crouch"]):
        alone = actions_of(ipgym.load_policy(f"simbicon:{name}", envs), envs, 50)
        np.testing.assert_array_equal(both[:, row], alone[:, row])


def test_a_new_gait_waits_for_the_present_state_to_end():
    envs = gym.make_vec(ENV_ID, 2)
    policy = load_baseline("simbicon:crouch", envs, {"lift_time": 0.25})
    actions = actions_of(policy, envs, 20, lambda step: step == 3 and policy.set_gait(["crouch", "bent"]))
    assert np.flatnonzero((actions[:, 0] != actions[:, 1]).any(axis=1))[0] == 12


def test_a_state_that_ends_within_an_action_gets_its_share_of_it():
    envs = gym.make_vec(ENV_ID, 1)
    policy = load_baseline("simbicon:crouch", envs, {"lift_time": 0.205, "lift_knee": 2, "strike_knee": 1})
    knee = envs.unwrapped.robot.to_targets(actions_of(policy, envs, 12))[9:, 0, 1]
    np.testing.assert_allclose(knee, [2, 1.25, 1], atol=1e-5)


@pytest.mark.parametrize(
    ("gait", "message"),
    [
        ("skipp", "did you mean 'skip'"),
        (["run", "crouhc"], "did you mean 'crouch'"),
        (None, "Valid choices: walk"),
        (["run"] * 3, "one for each of the 2 envs; got 3"),
        ([], "got 0"),
    ],
)
def test_a_bad_gait_is_refused(gait, message):
    with pytest.raises(InputError, match=message):
        ipgym.load_policy("simbicon", gym.make_vec(ENV_ID, 2)).set_gait(gait)


def test_a_reset_clears_what_was_learned():
    envs = gym.make_vec(ENV_ID, 1)
    policy = ipgym.load_policy("simbicon:learning", envs)
    np.testing.assert_array_equal(actions_of(policy, envs, 150), actions_of(policy, envs, 150))


def test_any_finite_observation_gets_a_finite_action():
    envs = gym.make_vec(ENV_ID, 13)
    policy, random = ipgym.load_policy("simbicon", envs), np.random.default_rng(0)
    policy.set_gait(policy.gaits)
    for size in np.logspace(-2, 30, 100):
        assert np.isfinite(policy.predict(size * random.normal(size=envs.observation_space.shape))[0]).all()


@pytest.mark.parametrize("source", ["simbicon", "simbicon:in_place"])
def test_it_can_be_tuned(source):
    generation = next(tune(source, ENV_ID, population=4, spread=0.01))
    assert generation.penalties["falls"] == 0
    assert generation.penalties["distance"] > 0
    assert generation.impulse > 30


def test_the_picture_shows_each_gait_by_name_with_its_speed_and_its_posture(tmp_path):
    figure = draw_gaits(tmp_path / "gaits.png")
    assert (tmp_path / "gaits.png").read_bytes().startswith(b"\x89PNG")
    head_heights = {}
    for name, axes in zip(GAITS, figure.axes, strict=True):
        label, speed = axes.get_title("left").split()[:2]
        low, high = LOOKS[name]["speed"]
        assert label == f"{name}:"
        assert low - 0.1 <= float(speed) <= high + 0.1, name
        heads = [line.get_ydata()[0] for line in axes.lines if line.get_marker() == "o"]
        assert len(heads) == 10
        head_heights[name] = np.mean(heads)
    assert head_heights["bent"] < head_heights["half_bent"] < head_heights["walk"]
    assert head_heights["crouch"] < head_heights["walk"] - 0.1
