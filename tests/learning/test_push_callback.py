import pytest
from stable_baselines3 import PPO

import ipgym


@pytest.mark.parametrize(
    ("env_id", "options", "departures"),
    [
        ("IPBiped2DTerrain-v0", {"randomize": True}, {}),
        ("IPBiped-v0", {"robot": {"mass": 25}}, {"robot": {"mass": 25}}),
    ],
)
@pytest.mark.thorough
def test_the_callback_pushes_the_body_in_training_on_level_ground(env_id, options, departures):
    venv, callback = ipgym.make_sb3_vec_env(env_id, 2, seed=0, **options), ipgym.PushRecoveryCallback()
    PPO("MlpPolicy", venv, n_steps=4, batch_size=8, seed=0).learn(0, callback)
    setup = callback.history[0].setup
    assert (setup.env, setup.departures) == (env_id.replace("Terrain", ""), departures)
