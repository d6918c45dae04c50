"""Gait likeness, as a reward term and as a score."""

import gymnasium as gym
import numpy as np
import pytest

import ipgym
from ipgym.cli import main
from ipgym.evaluation.motion_capture import record_walks
from ipgym.evaluation.results.storage import load_results
from ipgym.gait import build_database
from ipgym.gait.database import join_databases
from ipgym.gait.likeness import Likeness


def recorded(name, env_id="IPBiped-v0"):
    return join_databases(list(record_walks(ipgym.Entry(name), env_id, pytest.fail, speeds=[0.6], seconds=4)))


@pytest.mark.parametrize("env_id", ["IPBiped-v0", "IPBiped2D-v0"])
def test_the_reward_from_the_state_agrees_with_the_score_of_a_recording(env_id, people):
    steps = recorded("coros", env_id)
    for database, least, most in ((steps, 0.9, 1), (build_database(people), 0.1, 0.8)):
        env = gym.make(env_id, command=(0.6, 0, 0), rewards={"gait_likeness": (database, 0.5)})
        policy, (observation, _), terms = ipgym.load_policy("coros", env), env.reset(seed=1), []
        for _ in range(350):
            observation, reward, *_, info = env.step(policy.predict(observation)[0])
            terms.append(info["reward_terms"]["gait_likeness"] / 0.5)
        assert reward == pytest.approx(sum(info["reward_terms"].values()))
        assert np.mean(terms[150:]) == pytest.approx(Likeness(database).of_steps(steps), abs=0.05)
        assert least < np.mean(terms[150:]) <= most


@pytest.mark.thorough
def test_a_policy_is_most_like_its_own_recording_and_the_report_keeps_that(tmp_path):
    recorded("coros").save(tmp_path / "coros.npz")
    options = ["--quick", "--directions", "0", "--people", str(tmp_path / "coros.npz")]
    main(["evaluate", "coros", "simbicon", "--out", str(tmp_path / "out"), *options])
    own, other = (policy.gait_likeness["value"] for policy in load_results(tmp_path / "out").policies)
    assert own > 0.9 > other
    for name in ("table.md", "report.html"):
        assert "gait likeness" in (tmp_path / "out" / name).read_text(encoding="utf-8")


@pytest.mark.thorough
def test_training_takes_the_term_from_a_file_of_options(people, tmp_path):
    build_database(people).save(tmp_path / "people.npz")
    (tmp_path / "o.toml").write_text(f"[rewards]\ngait_likeness = ['{tmp_path / 'people.npz'}', 0.5]\n")
    main(["train", "--out", str(tmp_path / "run"), "--steps", "1", "--options", str(tmp_path / "o.toml")])
    assert "people.npz" in (tmp_path / "run" / "run.json").read_text()
    (tmp_path / "people.npz").unlink()  # A trained policy does not need it.
    env = gym.make("IPBiped-v0")
    assert ipgym.load_policy(tmp_path / "run", env).predict(env.reset(seed=0)[0])[0] in env.action_space


@pytest.mark.parametrize(
    ("env_id", "given", "message"),
    [
        ("IPBiped-v0", 0.5, "takes a database and a weight"),
        ("IPBiped-v0", ("nowhere.npz", 0.5), "no database file"),
        ("IPQuadruped-v0", ("nowhere.npz", 0.5), "two legs"),
    ],
)
def test_a_term_that_cannot_be_scored_is_refused(env_id, given, message):
    with pytest.raises(ipgym.InputError, match=message):
        gym.make(env_id, rewards={"gait_likeness": given})
