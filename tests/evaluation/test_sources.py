"""Each entry point finds out what a policy is only once."""

from pathlib import Path

import pytest

import ipgym
from ipgym.evaluation.replay import replay_trial
from ipgym.learning.settings import Settings
from ipgym.learning.training import train

pytestmark = [pytest.mark.thorough, pytest.mark.filterwarnings("ignore:.*before the push")]

FEW = {"quick": True, "directions": [0]}


@pytest.fixture
def reads(monkeypatch):
    """Every opening of a `run.json`."""
    opened, open_path = [], Path.open

    def counting_open(path, *arguments, **options):
        if path.name == "run.json":
            opened.append(path)
        return open_path(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", counting_open)
    return opened


def test_an_evaluation_and_a_replay_each_read_a_run_once(run_folder, reads, tmp_path):
    ipgym.evaluate_push_recovery({"ours": run_folder}, out=tmp_path, **FEW)
    assert reads == [run_folder / "run.json"]
    for entry in (None, ipgym.Entry(run_folder)):
        reads.clear()
        replay_trial(tmp_path, 0, entry)
        assert reads == [run_folder / "run.json"]


def test_a_sweep_reads_a_run_once_for_all_its_values(run_folder, reads):
    ipgym.sweep_push_recovery(run_folder, "friction", [0.5, 0.9], **FEW)
    assert reads == [run_folder / "run.json"]


def test_success_rates_read_a_run_once(reads, tmp_path):
    recipe = {"envs": 2, "model": {"n_steps": 8, "batch_size": 16}}
    train(tmp_path, Settings("IPHumanoidReach-v0", steps=16, recipe=recipe))
    reads.clear()
    ipgym.evaluate_success(tmp_path, episodes=1)
    assert reads == [tmp_path / "run.json"]


def test_an_entry_that_is_used_again_reads_its_run_again(run_folder, reads):
    """The run may have been trained further in between."""
    entry = ipgym.Entry(run_folder)
    for _ in range(2):
        ipgym.evaluate_push_recovery(entry, **FEW)
    assert len(reads) == 2
