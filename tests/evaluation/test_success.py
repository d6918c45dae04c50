import json

import gymnasium as gym
import pytest

import ipgym
from ipgym.cli import main
from ipgym.evaluation.success_rates import Episode, SuccessRates
from ipgym.learning.settings import Settings
from ipgym.learning.training import train

pytestmark = pytest.mark.thorough

REACH = "IPHumanoidReach-v0"


def test_the_interval_is_wilsons_and_the_bands_split_the_range():
    episodes = [Episode(k, 0.3 + 0.016 * k, "success" if k < 90 else "fell", 0) for k in range(100)]
    rates = SuccessRates(REACH, {}, {"a": episodes})
    rate = rates.rate("a")
    assert (rate.value, rate.low, rate.high) == pytest.approx((0.9, 0.8256, 0.9448), abs=1e-4)
    overall, bands = rates.tables()
    assert overall.rows == [["a", "90% (83% to 94%)", "10", "0", "0"]]
    assert (bands.header[-1], bands.rows[0][-1]) == ("1.5 to 1.9", "15 of 25")


def test_a_policy_behind_wrappers_meets_the_same_episodes_one_by_one():
    wrapped = ipgym.Entry("coros", "wrapped", wrap=gym.wrappers.RecordEpisodeStatistics)
    episodes = ipgym.evaluate_success(["coros", wrapped, "hold"], REACH, episodes=2).episodes
    assert episodes["coros"] == episodes["wrapped"]
    assert [episode.outcome for episode in episodes["coros"] + episodes["hold"]] == ["success"] * 2 + [
        "fell"
    ] * 2


def test_a_residual_run_is_evaluated_on_its_own_skill(tmp_path, capsys):
    recipe = {"envs": 8, "warm_up_steps": 0, "model": {"n_steps": 16, "batch_size": 128}}
    train(tmp_path / "run", Settings(REACH, steps=256, residual="coros", recipe=recipe))
    main(["evaluate", str(tmp_path / "run"), "--quick", "--out", str(tmp_path / "out")])
    assert "success (95%)" in capsys.readouterr().out
    (policy,) = json.loads((tmp_path / "out" / f"{REACH}.json").read_text())["policies"]
    assert (len(policy["episodes"]), policy["success"]["value"] > 0.8) == (25, True)


def test_pushes_and_success_each_refuse_the_others_envs_and_flags(capsys):
    with pytest.raises(ipgym.InputError, match="success rate"):
        ipgym.evaluate_push_recovery("coros", REACH)
    with pytest.raises(ipgym.InputError, match="IPHumanoidReach-v0"):
        ipgym.evaluate_success("coros", "IPHumanoid-v0")
    with pytest.raises(SystemExit):
        main(["evaluate", "coros", "--env", REACH, "--speed", "1"])
    assert "takes no --speed" in capsys.readouterr().err


def test_a_built_robot_is_recorded_by_what_builds_it(tmp_path):
    robot = gym.make(REACH, robot=ipgym.Morphology(mass=60)).unwrapped.robot
    ipgym.evaluate_success("hold", REACH, episodes=1, robot=robot, randomize={"mass": 1.1}, out=tmp_path)
    conditions = json.loads((tmp_path / f"{REACH}.json").read_text())["conditions"]
    assert conditions == {"robot": {"mass": 60}, "randomize": {"mass": 1.1}}
