"""The faster PPO against SB3's own, and what it adds."""

import json
import zipfile

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecNormalize

import ipgym
from ipgym.core.thread_pool import ThreadPool
from ipgym.learning.ppo.model import RecipePPO, UpdateRules
from ipgym.learning.ppo.optimiser import orthogonalise
from ipgym.learning.settings import Settings
from ipgym.learning.setup import new_learner


def model_of(rules=None, **keywords):
    """SB3's PPO, or with `rules` ours. A rollout has both falls and time limits in it."""
    venv = VecNormalize(ipgym.make_sb3_vec_env("IPBiped-v0", 8, max_episode_steps=45, num_threads=1))
    policy = {"activation_fn": torch.nn.ELU, "log_std_init": -1.0}
    keywords = {"n_steps": 64, "batch_size": 200, "n_epochs": 2, "policy_kwargs": policy} | keywords
    algorithm, extra = (RecipePPO, {"rules": rules}) if rules else (PPO, {})
    model = algorithm("MlpPolicy", venv, seed=3, device="cpu", **keywords, **extra)
    model.set_logger(Logger(None, []))
    return model


@pytest.mark.filterwarnings("ignore:You have specified a mini-batch")
class TestRecipePPO:
    def test_a_rollout_is_that_of_sb3(self):
        buffers = []
        for rules in (None, UpdateRules()):
            model = model_of(rules)
            _, callback = model._setup_learn(512)
            model.collect_rollouts(model.env, callback, model.rollout_buffer, 64)
            buffers.append(model.rollout_buffer)
        lengths = {episode["l"] for episode in model.ep_info_buffer}
        assert 45 in lengths
        assert min(lengths) < 45
        for name in ("observations", "actions", "log_probs", "rewards", "episode_starts", "advantages"):
            np.testing.assert_allclose(
                *(getattr(buffer, name) for buffer in buffers), atol=0.02, err_msg=name
            )

    @pytest.mark.parametrize(
        "keywords",
        [{}, {"ent_coef": 0.05, "clip_range_vf": 0.01, "normalize_advantage": False}, {"target_kl": 1e-5}],
    )
    def test_an_update_is_that_of_sb3(self, keywords):
        theirs = model_of(batch_size=512, n_epochs=4, **keywords)
        start = theirs.policy.parameters_to_vector()
        _, callback = theirs._setup_learn(512)
        theirs.collect_rollouts(theirs.env, callback, theirs.rollout_buffer, 64)
        ours = model_of(UpdateRules(), batch_size=512, n_epochs=4, **keywords)
        ours.rollout_buffer, ours.num_timesteps = theirs.rollout_buffer, 512
        ours.train()
        theirs.train()
        assert np.abs(theirs.policy.parameters_to_vector() - start).max() > 2e-4
        np.testing.assert_allclose(
            *(model.policy.parameters_to_vector() for model in (ours, theirs)), atol=5e-6
        )

    def test_the_weights_have_the_same_bits_on_one_thread_and_on_two(self):
        before = torch.get_num_threads()
        torch.set_num_threads(1)
        rules = [UpdateRules(orthogonal_steps=True, threads=ThreadPool(count)) for count in (1, 2)]
        models = [model_of(each).learn(1024) for each in rules]
        torch.set_num_threads(before)
        np.testing.assert_array_equal(*(model.policy.parameters_to_vector() for model in models))

    def test_the_actors_rate_falls_until_updates_have_the_desired_kl_divergence(self):
        def last_kl(desired_kl):
            model = model_of(UpdateRules(desired_kl=desired_kl), learning_rate=3e-3, n_steps=16)
            return model.learn(12 * 128).logger.name_to_value["train/kl"]

        assert last_kl(0) > 0.03
        assert last_kl(0.005) == pytest.approx(0.005, rel=0.6)

    def test_the_noise_is_brought_down_to_its_final_share(self):
        model = model_of(UpdateRules(final_noise=0.25)).learn(1024)
        np.testing.assert_allclose(model.policy.log_std.detach().exp(), 0.25 / np.e, rtol=1e-5)

    def test_what_it_saves_names_nothing_of_ipgym(self, tmp_path):
        model = model_of(UpdateRules(orthogonal_steps=True)).learn(512)
        model.save(tmp_path / "model.zip")
        data = json.loads(zipfile.ZipFile(tmp_path / "model.zip").read("data"))
        assert "ipgym" not in json.dumps(data)
        plain = PPO.load(tmp_path / "model.zip", model.env)
        np.testing.assert_array_equal(
            plain.policy.parameters_to_vector(), model.policy.parameters_to_vector()
        )
        assert plain.learn(512).policy.optimizer.state[plain.policy.log_std]["step"] == 12


@pytest.mark.parametrize("shape", [(128, 90), (32, 64)])
def test_an_orthogonalised_step_keeps_its_norm_and_its_singular_vectors(shape):
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=shape), full_matrices=False)
    step = torch.tensor(left * np.geomspace(1, 0.03, min(shape)) @ right)
    result = orthogonalise(step).numpy()
    values = left.T @ result @ right.T
    np.testing.assert_allclose(values, np.diag(values.diagonal()), atol=1e-9)
    assert values.diagonal().max() < 2 * values.diagonal().min()
    assert np.linalg.norm(result) == pytest.approx(float(step.norm()))
    assert not orthogonalise(torch.zeros(shape)).any()


def test_early_restarts_are_time_limits_and_are_left_out_of_the_episode_statistics():
    options = {"command": (0.5, 0, 0), "max_episode_steps": 320}
    recipe = {"envs": 4, "restart_share": 0.5, "model": {"batch_size": 16}}
    learner = new_learner(Settings(options=options, recipe=recipe), threads=1)
    venv, endings = learner.base_env, {}
    policy, observations = ipgym.load_policy("coros", venv), venv.reset()
    for step in range(1, 321):
        observations, _, dones, infos = venv.step(policy.predict(observations)[0])
        for env in np.flatnonzero(dones):
            endings.setdefault(env, (step, infos[env]["TimeLimit.truncated"], "episode" in infos[env]))
    assert endings == {
        0: (100, True, False),
        1: (300, True, False),
        2: (320, True, True),
        3: (320, True, True),
    }
