"""Every kind of entrant is scored fairly. Each hides the same controller, so all must get its score."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import ipgym
from ipgym import Entry, InputError
from ipgym.envs.terms.observation_terms import PRESETS
from ipgym.evaluation.protocols.push import PushProtocol
from ipgym.evaluation.running.runner import TrialRunner
from ipgym.evaluation.trials import FIRST_SEED, Outcome, TrialPlan
from ipgym.learning.settings import Settings
from ipgym.learning.training import train

pytestmark = pytest.mark.thorough

FEW = {"quick": True, "directions": [90]}


def coros(**options):
    return ipgym.load_policy("coros", gym.make("IPBiped-v0", **options))


class Recurrent:
    """Its memory is all in `state`, and is cleared only by `episode_start`."""

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        assert deterministic
        state = coros() if episode_start.all() else state
        return state.predict(observation)[0], state


class OneAtATime:
    def __init__(self):
        self.inner = coros()

    def predict(self, observation, state=None, episode_start=None, deterministic=True):
        return self.inner.predict(observation.reshape(90))


def mirrored(env):
    env = gym.wrappers.TransformObservation(env, lambda observation: -observation, env.observation_space)
    return gym.wrappers.TransformAction(env, lambda action: -action, env.action_space)


class Mirrored(OneAtATime):
    def predict(self, observation, state=None, episode_start=None, deterministic=True):
        return -self.inner.predict(-observation)[0], None


def test_recurrent_wrapped_reordered_and_plain_entries_share_one_table_and_one_score():
    inner, reordered = coros(), {"observations": PRESETS["default"][::-1], "history": 2}
    entries = [
        "coros",
        Recurrent(),
        OneAtATime(),
        Entry(Mirrored(), wrap=mirrored),
        Entry("coros", name="reordered", env_options=reordered),
        lambda observation: inner.predict(observation)[0],
    ]
    results = ipgym.evaluate_push_recovery(entries, **FEW)
    assert [p.name for p in results.policies] == [
        "coros",
        "Recurrent",
        "OneAtATime",
        "Mirrored",
        "reordered",
        "lambda",
    ]
    assert results["coros"].j50.value > 50
    for result in results.policies:
        assert result.trials == results["coros"].trials, result.name


@pytest.mark.parametrize(("algorithm", "kind"), [(PPO, "MlpPolicy"), (RecurrentPPO, "MlpLstmPolicy")])
def test_a_live_model_brings_its_normalisation_its_options_and_its_memory(algorithm, kind):
    venv = VecNormalize(ipgym.make_sb3_vec_env("IPBiped-v0", 4, seed=0, observations="plain"))
    model = algorithm(kind, venv, n_steps=16, batch_size=32, n_epochs=1, seed=0).learn(64)
    with torch.no_grad():
        model.policy.action_net.weight *= 10
    with pytest.warns(UserWarning, match="before the push"):
        (result,) = ipgym.evaluate_push_recovery(model, **FEW).policies

    env = gym.make("IPBiped-v0", observations="plain", command=(0.6, 0, 0))
    for trial in result.trials[:5]:  # It cannot walk, so each trial ends at a fall or at the push.
        (observation, _), state, has_fallen = env.reset(seed=trial.seed), None, False
        while not has_fallen and env.unwrapped.state.time != pytest.approx(trial.push_time):
            # As many rows as in the evaluation, since torch rounds a single row differently.
            batch = np.tile(venv.normalize_obs(observation), (128, 1))
            actions, state = model.predict(batch, state, deterministic=True)
            observation, _, has_fallen, _, _ = env.step(actions[0])
        assert trial.end_time == pytest.approx(env.unwrapped.state.time)


@pytest.mark.filterwarnings("ignore:.*before the push")
def test_a_run_folder_and_a_torque_policy_bring_their_own_interfaces(run_folder):
    limp = Entry(lambda _: np.zeros(12), name="limp", env_options={"control": "torque", "control_hz": 200})
    run, torque = ipgym.evaluate_push_recovery([run_folder, limp], **FEW).policies
    assert run.env_options == {"observations": "plain", "history": 2}
    assert (torque.control, torque.control_hz) == ("torque", 200)
    assert [(t.seed, t.push_time) for t in run.trials] == [(t.seed, t.push_time) for t in torque.trials]


@pytest.mark.parametrize(("fault", "error"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: np.nan, "NaN")])
def test_a_policy_that_raises_or_returns_nan_loses_only_those_trials(env, fault, error):
    sideways = env.unwrapped.observation_terms["com_velocity"].start + 1

    class Brittle:
        def predict(self, observation, state=None, episode_start=None, deterministic=True):
            inner = coros() if episode_start.all() else state
            is_shoved = observation[..., sideways, None] > 1
            return np.where(
                is_shoved, fault() if is_shoved.any() else 0, inner.predict(observation)[0]
            ), inner

    plans = [TrialPlan(FIRST_SEED, 90, 5), TrialPlan(FIRST_SEED + 1, 90, 120)]
    trials = {
        t.impulse: t
        for some in TrialRunner(Entry(Brittle()), "IPBiped-v0", {}, PushProtocol()).run(plans)
        for t in some
    }
    assert (trials[5].outcome, trials[120].outcome) == (Outcome.RECOVERED, Outcome.POLICY_ERROR)
    assert error in trials[120].error


def test_an_entry_cannot_change_what_the_protocol_owns():
    with pytest.raises(InputError, match="the protocol decides robot"):
        ipgym.evaluate_push_recovery(Entry("coros", env_options={"robot": {"mass": 150}}))


def test_a_bad_entry_is_refused_before_any_trial_runs():
    started = []
    with pytest.raises(InputError, match="did you mean 'simbicon'"):
        ipgym.evaluate_push_recovery(["coros", "simbicom"], progress=lambda *counts: started.append(counts))
    assert not started


def test_a_policy_that_would_mix_up_the_rows_of_a_batch_is_not_given_one(env):
    attitude = env.unwrapped.observation_terms["trunk_attitude"]

    class GivesUp:
        def __init__(self):
            self.inner = coros()

        def predict(self, observation, state=None, episode_start=None, deterministic=True):
            is_lost = np.linalg.norm(observation[..., attitude]) > 1.5
            return self.inner.predict(observation)[0] * (not is_lost), None

    one = GivesUp()
    entries = {"plain": "coros", "object": GivesUp(), "function": lambda obs: one.predict(obs)[0]}
    plain, *others = ipgym.evaluate_push_recovery(entries, **FEW).policies
    assert [result.name for result in others] == ["object", "function"]
    assert [result.j50 for result in others] == [plain.j50] * 2


@pytest.mark.filterwarnings("ignore:.*(before the push|trained on)")
def test_a_runs_zip_keeps_its_control_and_a_change_of_body_is_reported(tmp_path):
    train(tmp_path, Settings("IPBiped-v0", steps=1, options={"control": "torque", "robot": {"mass": 25}}))
    results = ipgym.evaluate_push_recovery(tmp_path / "model.zip", **FEW)
    assert results.policies[0].control == "torque"
    assert "trained on another body, of 25 kg" in results.summary["warnings"][0]
    with pytest.warns(UserWarning, match="trained on a body of 25 kg .* not 70 kg"):
        ipgym.load_policy(tmp_path, gym.make("IPBiped-v0", control="torque"))
    with pytest.raises(InputError, match="needs control='torque'"):
        ipgym.load_policy(tmp_path / "model.zip", gym.make("IPBiped-v0"))
