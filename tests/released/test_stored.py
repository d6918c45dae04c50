"""A failure here calls for an entry in `ipgym/core/released_paths.py`, and never for new files."""

import dataclasses
import importlib
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import ipgym
from ipgym.core.released_paths import MOVED
from tests.released import stored

FOLDER = Path(__file__).with_name("0.1.0")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
QUICK = ("env", "reduced-env", "sb3-env", "residual-coros", "network", "entry", "results")


def assert_as_released(name, values):
    np.testing.assert_allclose(np.ravel(values), EXPECTED[name], rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=() if name in QUICK else pytest.mark.thorough) for name in stored.PICKLES],
)
def test_a_pickle_of_the_release_goes_on_as_it_did(name):
    assert_as_released(name, stored.use_pickle(FOLDER, name))


def test_a_data_set_of_the_release_recovers_its_env():
    assert_as_released("dataset", stored.use_dataset(FOLDER))


def test_a_sac_zip_of_the_release_acts_as_it_did():
    assert_as_released("sac", stored.use_sac(FOLDER))


def test_a_released_module_has_its_names_and_no_others():
    for module, name in (path.split(":") for path in MOVED):
        found = importlib.import_module(f"ipgym.{module}")
        assert callable(getattr(found, name))
        assert not hasattr(found, "NoSuchClass")


def test_a_snapshot_fits_whether_a_size_was_given_as_a_whole_number_or_a_float():
    env = gym.make("IPBiped-v0", robot=ipgym.Morphology(mass=61.0)).unwrapped
    observation, _ = env.reset(seed=0)
    saved = env.snapshot()
    assert "mass=61.0" in saved.kind
    as_given = dataclasses.replace(saved, kind=saved.kind.replace("mass=61.0", "mass=61"))
    np.testing.assert_array_equal(env.restore(as_given), observation)
    with pytest.raises(ipgym.InputError, match="other envs"):
        env.restore(dataclasses.replace(saved, kind=saved.kind.replace("mass=61.0", "mass=61.05")))
