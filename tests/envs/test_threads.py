"""A batch and its baseline on several threads: the bits, forks, pickles and `close`."""

import copy
import gc
import multiprocessing
import pickle
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import ipgym

COUNT = 11
TASKS = Path("/proc/self/task")


def thorough(*values):
    return pytest.param(*values, marks=pytest.mark.thorough)


@pytest.fixture(autouse=True)
def _split_small_batches(monkeypatch):
    monkeypatch.setattr("ipgym.envs.robot_simulation._MIN_SHARE", 1)
    monkeypatch.setattr("ipgym.policies.scripted._MIN_SHARE", 1)


def started(threads, env_id="IPBiped-v0", name="coros", **options):
    envs = gym.make_vec(env_id, COUNT, num_threads=threads, max_episode_steps=25, **options)
    envs.reset(seed=0)
    return envs, ipgym.load_policy(name, envs)


def course(envs, policy, steps=40):
    """All that a walk returns. Pushes fell some robots early, and the others are reset together."""
    envs.push(np.arange(COUNT) % 3 * 6 * envs.robot.mass)
    observations, results = envs.simulation.observations.copy(), []
    for _ in range(steps):
        actions = policy.predict(observations)[0]
        observations, *rest, info = envs.step(actions)
        results.append((actions, observations, *rest, info["reward_terms"]))
    return results


@pytest.mark.parametrize(
    ("env_id", "name", "options"),
    [
        ("IPBiped-v0", "coros", {}),
        ("IPBiped-v0", "simbicon", {"randomize": True, "history": 2, "autoreset_mode": "SameStep"}),
        ("IPQuadruped-v0", "raibert", {}),
        thorough("IPBiped-v0", "preview", {}),
        thorough("IPBiped-v0", "simbicon:run", {}),
        thorough("IPBiped-v0", "simbicon:track", {}),
        thorough("IPBipedTerrain-v0", "coros", {}),
        thorough("IPBiped2D-v0", "simbicon", {}),
        thorough("IPBipedFootsteps-v0", "coros", {}),
        thorough("IPBipedFootsteps-v0", "preview", {}),
        thorough("IPHumanoidCarry-v0", "coros", {}),
    ],
)
def test_any_number_of_threads_gives_the_same_bits(env_id, name, options):
    envs, policy = started(1, env_id, name, **options)
    expected = course(envs, policy)
    assert sum(step[3].sum() for step in expected) > 0
    assert sum(step[4].sum() for step in expected) > 1
    for threads in (2, 3, 5):
        envs, policy = started(threads, env_id, name, **options)
        assert policy.thread_pool.size == threads
        np.testing.assert_equal(course(envs, policy), expected)
        envs.close()


def test_parameters_and_styles_for_each_env_stay_with_their_envs():
    courses = []
    for threads in (1, 3):
        envs, policy = started(threads)
        policy.set_parameters(np.outer(np.linspace(0.9, 1.1, COUNT), list(policy.parameters.values())))
        policy.set_style(lean=np.linspace(0, 0.3, COUNT))
        courses.append(course(envs, policy, 10))
    np.testing.assert_equal(*courses)


def test_a_pickled_batch_and_baseline_go_on_alike():
    pair = started(3)
    course(*pair, 5)
    twins = pickle.loads(pickle.dumps(pair))
    np.testing.assert_equal(course(*twins), course(*pair))


def test_a_forked_child_can_copy_close_and_drop_a_batch_and_run_its_baseline():
    inherited = [started(3)[0], *started(3)]
    course(*inherited[1:], 5)
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def child():
        with pytest.raises(ipgym.InputError, match="made before a fork"):
            inherited[0].step(np.zeros((COUNT, 12)))
        results = course(copy.deepcopy(inherited[1]), inherited[2])
        inherited[1].close()
        inherited.clear()
        gc.collect()
        sender.send(results)

    (process := context.Process(target=child)).start()
    sender.close()
    try:
        assert receiver.poll(120), "the child hangs"
        np.testing.assert_equal(receiver.recv(), course(*inherited[1:]))
    finally:
        process.kill()
        process.join()


def still_running(threads):
    """Those of some threads that do not end. One that was joined may stay listed for a moment."""
    for _ in range(500):
        if not (threads := threads & set(TASKS.iterdir())):
            break
        time.sleep(0.01)
    return threads


@pytest.mark.skipif(not TASKS.exists(), reason="only Linux lists a process's threads")
@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("IPBiped-v0", {"randomize": True}),
        thorough("IPBiped-v0", {"disturbances": "all"}),
        thorough("IPBipedNavigate-v0", {}),
        thorough("IPHumanoidCarry-v0", {}),
    ],
)
def test_close_ends_the_threads_and_the_batch_goes_on_without_them(env_id, options):
    reference = started(1, env_id, **options)
    course(*reference, 5)
    before = set(TASKS.iterdir())
    envs, policy = started(3, env_id, **options)
    course(envs, policy, 5)
    threads = set(TASKS.iterdir()) - before
    assert len(threads) > 2
    envs.close()
    assert not still_running(threads)
    np.testing.assert_array_equal(envs.snapshot().physics, reference[0].snapshot().physics)
    np.testing.assert_equal(course(envs, policy), course(*reference))
    assert set(TASKS.iterdir()) <= before


def test_a_batch_that_was_closed_can_be_reset_or_restored():
    reference = gym.make_vec("IPBiped-v0", 3, num_threads=1)
    first, second = (gym.make_vec("IPBiped-v0", 3, num_threads=2) for _ in range(2))
    for envs in (first, second):
        envs.close()
    np.testing.assert_array_equal(first.reset(seed=0)[0], reference.reset(seed=0)[0])
    second.restore(reference.snapshot())
    np.testing.assert_equal(second.step(np.zeros((3, 12))), reference.step(np.zeros((3, 12))))
