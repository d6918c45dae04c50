import gymnasium as gym
import mujoco
import numpy as np
import pytest

import ipgym
from ipgym.envs.mirror import reflections
from ipgym.policies.interface import robot_simulation_of


def mirrored_start(env, other, action):
    """Put `other` into the image of the state of `env`, by MuJoCo's own coordinates."""
    own, image, body = env.data, other.data, robot_simulation_of(env).constants
    image.qpos[:], image.qvel[:] = own.qpos, own.qvel
    if not env.robot.is_planar:
        image.qpos[:7] *= (1, -1, 1, 1, -1, 1, -1)
        image.qvel[:6] *= (1, -1, 1, -1, 1, -1)
    image.qpos[body["joint_qpos"]] = action(own.qpos[body["joint_qpos"]])
    image.qvel[body["joint_qvel"]] = action(own.qvel[body["joint_qvel"]])
    mujoco.mj_forward(other.model, image)
    states = robot_simulation_of(other).states
    states["clock"] += 0.5
    states["stance_foot"] = 1


@pytest.mark.parametrize(
    ("env_id", "name", "command"),
    [
        ("IPBiped-v0", "coros", (0.5, 0.2, 0.4)),
        ("IPBiped2D-v0", "simbicon", (0.5, 0, 0)),
        ("IPQuadruped-v0", "raibert", (0.5, 0.2, 0.4)),
    ],
)
def test_mirrored_actions_give_mirrored_observations(env_id, name, command):
    options = {"history": 2, "observations": {"height_scan": True}}
    env = gym.make(env_id, command=command, **options).unwrapped
    other = gym.make(env_id, command=np.multiply(command, (1, -1, -1)), **options).unwrapped
    observation, action = reflections(robot_simulation_of(env))
    policy = ipgym.load_policy(name, env)
    obs, _ = env.reset(seed=0)
    other.reset(seed=0)
    mirrored_start(env, other, action)
    errors = []
    for _ in range(30):
        chosen = policy.predict(obs)[0]
        obs, image = env.step(chosen)[0], other.step(action(chosen))[0]
        errors.append(np.abs(observation(obs) - image))
    assert np.max(errors[3:]) < 2e-3


@pytest.mark.parametrize(
    ("env_id", "options", "term"),
    [
        ("IPBipedFootsteps-v0", {}, "footholds"),
        ("IPBiped-v0", {"observations": {"mine": lambda state: state.com}}, "mine"),
    ],
)
def test_a_term_with_no_known_image_is_named(env_id, options, term):
    with pytest.raises(ipgym.InputError, match=term):
        reflections(robot_simulation_of(gym.make(env_id, **options)))
