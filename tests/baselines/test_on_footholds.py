import itertools

import numpy as np
import pytest

import ipgym
from benchmarks.footsteps import FOOTSTEPS, NAVIGATE, PUSH_TIME, play
from ipgym.learning.tuning import tune

pytestmark = pytest.mark.thorough


@pytest.mark.parametrize(("name", "limit"), [("preview", 0.05), ("coros", 0.1)])
def test_every_landing_is_near_its_foothold(name, limit):
    episodes = play(name, FOOTSTEPS, 8, seconds=12)
    assert not episodes.last.fallen.any()
    assert np.isfinite(episodes.misses).sum(axis=0).min() >= 20
    assert np.nanmax(episodes.misses) < limit


@pytest.mark.parametrize("name", ["preview", "coros"])
def test_a_push_is_caught_by_stepping_out_and_then_the_footholds_are_kept_again(name):
    episodes = play(name, FOOTSTEPS, 8, seconds=PUSH_TIME + 7, impulse=60)
    assert not episodes.last.fallen.any()
    assert np.median(np.nanmax(episodes.misses, axis=0)) > 0.15
    assert np.nanmax(episodes.misses[-100:]) < 0.1


def test_preview_sets_off_with_whichever_foot_the_plan_names():
    assert np.nanmax(play("preview", NAVIGATE, 32, seconds=2.5).misses) < 0.05


def test_preview_follows_the_footholds_of_a_smaller_body():
    episodes = play("preview", FOOTSTEPS, 2, seconds=8, robot=ipgym.Morphology(height=1.3, mass=35))
    assert np.isfinite(episodes.misses).sum() > 30
    assert np.nanmax(episodes.misses) < 0.05


@pytest.mark.slow
def test_tuning_on_footholds_moves_their_parameters_and_leaves_the_standing_ones():
    first, second = (
        dict(zip(generation.table, generation.values, strict=True))
        for generation in itertools.islice(tune("coros", FOOTSTEPS, population=4), 2)
    )
    assert first["aim_gain"] != second["aim_gain"]
    assert first["standing_gain"] == second["standing_gain"]
