import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from ipgym import InputError

HOLD = np.zeros((2, 12))


def test_next_step_is_the_default_autoreset():
    assert gym.make_vec("IPBiped-v0", num_envs=2).metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_autoreset_is_declared_and_matches_gymnasiums_own(mode):
    ours = gym.make_vec("IPBiped-v0", num_envs=2, autoreset_mode=mode, max_episode_steps=25)
    theirs = gym.vector.SyncVectorEnv(
        [lambda: gym.make("IPBiped-v0", max_episode_steps=25)] * 2, autoreset_mode=mode
    )
    assert ours.metadata["autoreset_mode"] is mode
    ours.reset(seed=0)
    theirs.reset(seed=0)
    ends = np.zeros(2)
    for _ in range(80):
        actions = HOLD + np.c_[[0, 1]]
        our, their = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(our[:4], their[:4])
        np.testing.assert_equal(list(our[4].get("final_obs", [])), list(their[4].get("final_obs", [])))
        ends += (our[2].sum(), our[3].sum())
    assert ends.all()


def masks_in(info, path=()):
    masks = {(*path, key): value.tolist() for key, value in info.items() if key.startswith("_")}
    for key, value in info.items():
        masks |= masks_in(value, (*path, key)) if isinstance(value, dict) else {}
    return masks


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_nested_info_has_the_masks_of_gymnasiums_own(mode):
    ours = gym.make_vec("IPBiped-v0", num_envs=2, autoreset_mode=mode)
    theirs = gym.vector.SyncVectorEnv([lambda: gym.make("IPBiped-v0")] * 2, autoreset_mode=mode)
    seen = []
    for envs in (ours, theirs):
        envs.reset(seed=0)
    for _ in range(40):
        our, their = (envs.step(HOLD + np.c_[[0, 1]])[4] for envs in (ours, theirs))
        if "final_info" in their:
            our, their = our["final_info"], their["final_info"]
        assert masks_in(our) == masks_in(their)
        seen.append(our["reward_terms"]["_alive"].tolist())
    assert ([True, False] if mode is AutoresetMode.NEXT_STEP else [False, True]) in seen


def test_each_mask_of_the_info_is_an_array_of_its_own():
    envs = gym.make_vec("IPBiped-v0", num_envs=2)
    envs.reset(seed=0)
    info = envs.step(HOLD)[4]
    info["reward_terms"]["_alive"][:] = False
    assert [path for path, mask in masks_in(info).items() if not all(mask)] == [("reward_terms", "_alive")]


def test_without_autoreset_an_ended_env_waits_for_its_mask():
    envs = gym.make_vec("IPBiped-v0", num_envs=2, autoreset_mode="Disabled")
    envs.reset(seed=0)
    envs.push([500, 0])
    while not (last := envs.step(HOLD))[2][0]:
        pass
    waiting = envs.step(HOLD)
    np.testing.assert_array_equal(waiting[0][0], last[0][0])
    observations, _ = envs.reset(options={"reset_mask": np.array([True, False])})
    assert observations[:, envs.observation_terms["first_step"]].ravel().tolist() == [1, 0]
    np.testing.assert_array_equal(observations[1], waiting[0][1])


def test_gymnasiums_vector_wrappers_take_it():
    envs = gym.wrappers.vector.RecordEpisodeStatistics(
        gym.make_vec("IPBiped-v0", num_envs=2, max_episode_steps=5)
    )
    envs.reset(seed=0)
    steps = [envs.step(HOLD) for _ in range(5)]
    np.testing.assert_allclose(steps[-1][4]["episode"]["r"], sum(step[1] for step in steps))


def test_a_batch_made_before_a_fork_says_so_and_does_not_hang(monkeypatch):
    envs = gym.make_vec("IPBiped-v0", num_envs=2, num_threads=2)
    envs.reset(seed=0)
    monkeypatch.setattr("os.getpid", lambda: -1)
    with pytest.raises(InputError, match="made before a fork"):
        envs.step(HOLD)
