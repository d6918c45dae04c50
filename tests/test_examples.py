import re
import runpy
import sys

import pytest

from benchmarks.pages import ROOT


def printed(name, capsys, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    return capsys.readouterr().out


def j50(name, text):
    return float(re.search(rf"^{name} +([\d.]+)", text, re.MULTILINE)[1])


@pytest.mark.thorough
def test_the_sb3_example_trains_and_scores(capsys, monkeypatch, recwarn):
    text = printed("train_with_sb3.py", capsys, monkeypatch, "1")
    assert j50("coros", text) > j50("ppo", text) + 80


def test_the_custom_reward_is_paid(capsys, monkeypatch):
    costs = re.findall(r"soft_steps is (\S+)", printed("custom_reward.py", capsys, monkeypatch))
    assert [-0.5 < float(cost) < 0 for cost in costs] == [True, True]


@pytest.mark.thorough
def test_the_torque_controller_stands_and_takes_less_than_one_that_steps(capsys, monkeypatch):
    text = printed("torque_controller.py", capsys, monkeypatch)
    assert 5 < j50("stander", text) < j50("raibert", text)


@pytest.mark.thorough
def test_the_crowd_walks(capsys, monkeypatch):
    text = printed("crowd.py", capsys, monkeypatch, "5")
    assert 0.5 < float(re.search(r"16 of 16 are up after 5 s, at (\S+)", text)[1]) < 0.7
