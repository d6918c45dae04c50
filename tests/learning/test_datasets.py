import dataclasses
import os
import shutil
import subprocess
import sys

import minari
import numpy as np
import pytest

from ipgym.cli import main
from ipgym.policies.run_folder import Run


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "sets"))
    return tmp_path / "sets"


def record(*words):
    main(["record", *map(str, words)])


def test_minari_loads_the_episodes_and_its_env_replays_them_bit_for_bit(home, tmp_path):
    (tmp_path / "hard.toml").write_text("pushes = { impulse = [40, 150] }\nrewards = { alive = 2.0 }")
    options = ["--options", tmp_path / "hard.toml", "--env", "IPBipedPush-v0"]
    record("coros", "--episodes", 5, "--seed", 7, "--noise", 0.01, *options)
    dataset = minari.load_dataset("ipgym/IPBipedPush/coros-v0")
    env, endings = dataset.recover_environment(), set()
    seeds = [episode["seed"] for episode in dataset.storage.get_episode_metadata(range(5))]
    assert seeds == [7, 8, 9, 10, 11]
    for seed, episode in zip(seeds, dataset, strict=True):
        obs, zmps, outcomes = [env.reset(seed=int(seed))[0]], [env.unwrapped.balance.zmp], []
        for action in episode.actions:
            observation, *outcome, _ = env.step(action)
            obs.append(observation), zmps.append(env.unwrapped.balance.zmp), outcomes.append(outcome)
        np.testing.assert_array_equal(episode.observations, obs)
        np.testing.assert_array_equal(episode.infos["zmp"], zmps)
        np.testing.assert_array_equal(
            np.c_[episode.rewards, episode.terminations, episode.truncations], outcomes
        )
        assert episode.infos.keys() == vars(env.unwrapped.balance).keys()
        endings.add(tuple(outcomes[-1][1:]))
    assert endings == {(True, False), (False, True)}
    assert list(minari.list_local_datasets()) == ["ipgym/IPBipedPush/coros-v0"]


def test_a_policy_that_takes_no_batch_gets_one_observation_and_its_own_state(home, tmp_path, monkeypatch):
    (tmp_path / "short.toml").write_text("max_episode_steps = 4")
    (tmp_path / "count.py").write_text("""if True:
        class Counter:
            def __init__(self, env): pass
            def predict(self, observation, state, episode_start, deterministic):
                assert observation.ndim == 1 and episode_start.tolist() == [state is None]
                count = (state or 0) + 1
                return [count / 64] * 12, count
    """)
    monkeypatch.chdir(tmp_path)
    before = dict(os.environ)
    record("count.py:Counter", "--episodes", 2, "--options", "short.toml", "--name", "count-v0")
    assert os.environ == before
    counts = [(64 * episode.actions[:, 0]).tolist() for episode in minari.load_dataset("count-v0")]
    assert counts == [[1, 2, 3, 4]] * 2


@pytest.mark.thorough
def test_a_runs_data_set_gives_its_env_to_a_program_that_never_imports_ipgym(home, run_folder):
    record(run_folder, "--episodes", 70, "--name", "mine-v3")
    program = """if True:
        import minari
        data = minari.load_dataset("mine-v3")
        seen, _ = data.recover_environment().reset(seed=69)
        print(data.total_episodes, (seen == data[69].observations[0]).all())
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["70", "True"]


def test_a_failed_recording_leaves_nothing_and_a_data_set_is_never_overwritten(home, tmp_path, capsys):
    def refusal(*words):
        with pytest.raises(SystemExit):
            record(*words)
        return capsys.readouterr().err

    (tmp_path / "bad.py").write_text("def make(env): return lambda seen: seen[:12] * float('nan')")
    assert "finite" in refusal(f"{tmp_path / 'bad.py'}:make", "--episodes", 1)
    assert not list(home.iterdir())
    record("hold", "--episodes", 2)
    assert "already" in refusal("hold", "--episodes", 3)
    assert "must be like" in refusal("hold", "--name", "../up-v0")
    assert "episodes" in refusal("hold", "--episodes", 0)
    assert minari.load_dataset("ipgym/IPBiped/hold-v0").total_episodes == 2


def test_a_run_is_recorded_under_the_options_that_it_was_trained_with(home, run_folder, tmp_path, capsys):
    folder = shutil.copytree(run_folder, tmp_path / "run")
    run = Run.load(folder)
    options = run.env_options | {"command": [0.2, 0, 0], "max_episode_steps": 7}
    dataclasses.replace(run, env_options=options).save(folder)
    record(folder, "--episodes", 1, "--name", "own-v0")
    dataset = minari.load_dataset("own-v0")
    assert dataset.recover_environment().spec.kwargs["command"] == [0.2, 0, 0]
    assert dataset.total_steps == 7
    dataclasses.replace(run, env_options={"rewards": {"mine": ["os:getcwd", 1.0]}}).save(folder)
    with pytest.raises(SystemExit):
        record(folder)
    assert "would run os:getcwd" in capsys.readouterr().err
