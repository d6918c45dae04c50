import copy
import dataclasses
import math
import pickle

import gymnasium as gym
import mujoco
import numpy as np
import pytest

from ipgym import InputError

KINDS = {
    "single": lambda **options: gym.make("IPBipedJoystick-v0", **options).unwrapped,
    "vector": lambda **options: gym.make_vec("IPBipedJoystick-v0", num_envs=3, **options),
}


def play(env, actions):
    """Everything that these actions bring about, with a reset half way."""
    record = []
    for step, action in enumerate(actions):
        record += [*env.step(action)[:4], *dataclasses.astuple(env.balance)]
        if step == len(actions) // 2:
            record.append(env.reset()[0])
    return record


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("is_another_env", [False, True])
@pytest.mark.thorough
def test_a_restore_replays_bit_for_bit_from_the_middle_of_a_push(kind, is_another_env):
    options = {"pushes": {"interval": 0.2, "impulse": (1, 9)}, "history": 3}
    env = KINDS[kind](**options)
    actions = np.random.default_rng(0).normal(0, 0.05, (180, *env.action_space.shape))
    env.reset(seed=3)
    env.push(15, 45, 0.5)
    for action in actions[:10]:
        observation = env.step(action)[0]
    saved, balance = env.snapshot(), env.balance
    first = play(env, actions)

    env = KINDS[kind](**options) if is_another_env else env
    np.testing.assert_array_equal(env.restore(pickle.loads(pickle.dumps(saved))), observation)
    np.testing.assert_array_equal(env.balance.foot_force, balance.foot_force)
    np.testing.assert_equal(play(env, actions), first)


def test_a_snapshot_of_other_envs_is_refused():
    single, vector = (make() for make in KINDS.values())
    vector.reset(seed=0)
    with pytest.raises(InputError, match="snapshot is of other envs"):
        single.restore(vector.snapshot())
    single.reset(seed=0)
    with pytest.raises(InputError, match=r"it is of 70 kg .* not 40 kg"):
        gym.make("IPBiped-v0", robot={"mass": 40}).unwrapped.restore(single.snapshot())


def test_balance_is_safe_to_keep(env, walk):
    kept = [env.unwrapped.balance.com for _ in walk(env, 100)]
    assert kept[-1][0] - kept[0][0] > 0.3


def test_a_command_holds_across_resets_until_it_is_taken_back():
    sim = gym.make("IPBiped-v0").unwrapped
    place = sim.observation_terms["command"]
    own = sim.reset(seed=0)[0][place]
    sim.set_command((0.25, 0, -0.5))
    assert sim.step(np.zeros(12))[0][place].tolist() == sim.reset()[0][place].tolist() == [0.25, 0, -0.5]
    sim.set_command(None)
    np.testing.assert_array_equal(sim.reset(seed=0)[0][place], own)


def test_fill_data_rebuilds_the_motion_in_the_heading_frame(walk):
    env = gym.make("IPBiped-v0", command=(0.6, 0, 0.7))
    *_, observation = walk(env, 150)
    sim = env.unwrapped
    data = mujoco.MjData(sim.model)
    sim.fill_data(observation, data)
    mujoco.mj_forward(sim.model, data)
    mujoco.mj_subtreeVel(sim.model, data)
    assert sim.state.trunk_angles[2] > math.pi / 2
    for name, rebuilt in (("com_velocity", "subtree_linvel"), ("angular_momentum", "subtree_angmom")):
        per_mass = getattr(data.body("trunk"), rebuilt) / (70 if name == "angular_momentum" else 1)
        np.testing.assert_allclose(per_mass, observation[sim.observation_terms[name]], atol=1e-5)


def test_a_copy_from_before_the_first_reset_keeps_the_command(env):
    env.unwrapped.set_command((0.1, 0.2, 0.3))
    twin = copy.deepcopy(env)
    np.testing.assert_array_equal(twin.reset(seed=0)[0], env.reset(seed=0)[0])


def test_a_copied_env_goes_on_from_the_same_state():
    env, action = gym.make("IPBiped-v0", randomize=True).unwrapped, np.full(12, 0.05)
    env.reset(seed=0)
    env.step(action)
    twin = pickle.loads(pickle.dumps(env))
    np.testing.assert_array_equal(twin.step(action)[0], env.step(action)[0])


def test_a_snapshot_of_other_proportions_is_refused():
    even, uneven = (gym.make("IPBiped-v0", robot={"leg_asymmetry": a}).unwrapped for a in (0, 0.05))
    even.reset(seed=0)
    with pytest.raises(InputError, match="leg_asymmetry"):
        uneven.restore(even.snapshot())
