import gymnasium as gym
import numpy as np
import pytest

import ipgym

SHORT = {"max_episode_steps": 20}
MAKERS = {
    "single": lambda: gym.make("IPBiped-v0"),
    "next step": lambda: gym.make_vec("IPBiped-v0", 3, **SHORT),
    "same step": lambda: gym.make_vec("IPBiped-v0", 3, autoreset_mode="SameStep", **SHORT),
    "sb3": lambda: ipgym.make_sb3_vec_env("IPBiped-v0", 3, seed=0, **SHORT),
}
each_kind = pytest.mark.parametrize("kind", MAKERS)


def start(env, kind):
    return env.reset() if kind == "sb3" else env.reset(seed=0)[0]


@each_kind
def test_a_residual_env_adds_the_action_to_the_baselines_across_resets(kind):
    wrapped, plain = ipgym.with_residual(MAKERS[kind](), "coros"), MAKERS[kind]()
    coros, random = ipgym.load_policy("coros", plain), np.random.default_rng(0)
    start(wrapped, kind)
    obs = start(plain, kind)
    for _ in range(50):
        own = coros.predict(obs)[0]
        correction = random.normal(0, 0.02, own.shape)
        obs = plain.step((own + correction).astype(np.float32))[0]
        np.testing.assert_array_equal(wrapped.step(correction)[0], obs)


@each_kind
@pytest.mark.parametrize(("offset", "bonus"), [(0.0, 0.5), (0.1, 0.25)])
def test_the_reference_term_is_whole_for_the_references_action_and_half_at_the_tolerance(kind, offset, bonus):
    plain = MAKERS[kind]()
    env = ipgym.with_reference_reward(MAKERS[kind](), "coros", weight=0.5)
    coros = ipgym.load_policy("coros", env)
    start(plain, kind)
    obs, gains = start(env, kind), []
    for _ in range(25):
        action = coros.predict(obs)[0]
        action = action - offset * np.where(action > 0, 1, -1)
        obs, reward, *_, info = env.step(action)
        gains.append(np.ravel(reward - plain.step(action)[1])[0])
        terms = (info[0] if kind == "sb3" else info)["reward_terms"]
        total = sum(value for name, value in terms.items() if not name.startswith("_"))
        assert np.ravel(total)[0] == pytest.approx(np.ravel(reward)[0], abs=1e-5)
    expected = np.where((np.arange(25) == 20) & (kind == "next step"), 0, bonus)
    np.testing.assert_allclose(gains, expected, atol=1e-5)


@pytest.mark.parametrize("kind", ["next step", "same step", "sb3"])
def test_a_guide_is_told_where_episodes_start(kind):
    class Watcher:
        def predict(self, observation, state, episode_start, deterministic):
            told.append((observation[:, first_step].ravel() == 1).tolist() == episode_start.tolist())
            return np.zeros((3, 12)), None

    told, first_step = [], gym.make("IPBiped-v0").unwrapped.observation_terms["first_step"]
    env = ipgym.with_residual(MAKERS[kind](), Watcher())
    start(env, kind)
    for _ in range(45):
        env.step(np.zeros((3, 12)))
    assert told == [True] * 45


@each_kind
def test_a_baseline_refuses_an_env_that_corrects_another(kind):
    with pytest.raises(ipgym.InputError, match="changes them"):
        ipgym.load_policy("simbicon", ipgym.with_residual(MAKERS[kind](), "coros"))


def test_a_bad_correction_is_refused_before_the_baseline_moves_on():
    env, twin = (ipgym.with_residual(gym.make("IPBiped-v0"), "coros") for _ in range(2))
    with pytest.raises(ipgym.InputError, match="reset"):
        env.step(np.zeros(12))
    env.reset(seed=0), twin.reset(seed=0)
    for bad in (np.zeros(3), np.full(12, np.nan), 0.0):
        with pytest.raises(ipgym.InputError, match="the action"):
            env.step(bad)
    np.testing.assert_array_equal(env.step(np.zeros(12))[0], twin.step(np.zeros(12))[0])


def test_a_guided_env_is_made_again_from_its_spec_with_a_baseline_of_its_own():
    env = ipgym.with_reference_reward(ipgym.with_residual(gym.make("IPBiped-v0"), "coros"), "hold", 2)
    twin, zero = gym.make(env.spec), np.zeros(env.action_space.shape, np.float32)
    env.reset(seed=0)
    twin.reset(seed=0)
    for _ in range(50):
        np.testing.assert_equal(twin.step(zero), env.step(zero))


def sync_envs():
    return gym.make_vec("IPBiped-v0", 3, vectorization_mode="sync")


PARTLY_RESET = {
    "own": lambda: gym.make_vec("IPBiped-v0", 3),
    "statistics": lambda: gym.wrappers.vector.RecordEpisodeStatistics(gym.make_vec("IPBiped-v0", 3)),
    "sync": sync_envs,
}


class Counter:
    """A policy whose memory, the steps since `episode_start`, shows in its action."""

    def predict(self, observation, state, episode_start, deterministic):
        self.steps = np.where(episode_start, 0, 0 if state is None else state + 1)
        return np.outer(self.steps / 100, np.ones(12)), self.steps


@pytest.mark.parametrize("kind", PARTLY_RESET)
@pytest.mark.parametrize("wrap", [ipgym.with_residual, ipgym.with_reference_reward])
def test_a_partial_reset_clears_only_those_envs_and_their_experts_memory(kind, wrap):
    counter, zero = Counter(), np.zeros((3, 12), np.float32)
    env = wrap(PARTLY_RESET[kind](), counter)
    env.reset(seed=0)
    for _ in range(3):
        before = env.step(zero)[0]
    options = {"reset_mask": np.array([False, True, False])}
    after, _ = env.reset(options=options)
    assert (after == before).all(axis=1).tolist() == [True, False, True]
    assert "reset_mask" in options
    env.step(zero)
    assert counter.steps.tolist() == [3, 0, 3]
    for env_mask in np.eye(3, dtype=bool)[:2]:
        env.reset(options={"reset_mask": env_mask})
    env.step(zero)
    assert counter.steps.tolist() == [0, 0, 4]


def test_a_partial_reset_keeps_the_start_of_an_episode_that_autoreset_began():
    counter, zero = Counter(), np.zeros((3, 12), np.float32)
    envs = gym.make_vec("IPBiped-v0", 3, autoreset_mode="SameStep", max_episode_steps=2)
    env = ipgym.with_residual(envs, counter)
    env.reset(seed=0)
    env.step(zero)
    assert env.step(zero)[3].all()
    env.reset(options={"reset_mask": np.array([True, False, False])})
    env.step(zero)
    assert counter.steps.tolist() == [0, 0, 0]


def test_a_wrapper_outside_a_guided_env_sees_the_reset_mask_and_the_terms_mask():
    env = gym.wrappers.vector.RecordEpisodeStatistics(ipgym.with_reference_reward(sync_envs(), "hold"))
    env.reset(seed=0)
    info = env.step(np.zeros((3, 12), np.float32))[-1]
    assert info["reward_terms"]["_reference"].tolist() == [True] * 3
    env.reset(options={"reset_mask": np.array([False, True, False])})
    assert env.episode_lengths.tolist() == [1, 0, 1]
