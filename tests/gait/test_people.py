"""On the CMU clips."""

import functools

import numpy as np
import pytest

from benchmarks.gait_space import CMU, cmu_clips, leave_one_out
from ipgym.gait import check_balance, read_clip, rebuild
from ipgym.gait.motion import Motion
from ipgym.gait.poses import poses_of, side_columns
from ipgym.gait.queries import METHODS

pytestmark = pytest.mark.skipif(
    not CMU.is_dir(), reason="the CMU clips are outside data: set IPGYM_TEST_DATA"
)


@pytest.fixture(scope="module")
def clips():
    return cmu_clips()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.thorough
def test_each_query_rebuilds_held_out_knees_within_ten_degrees(clips, method):
    errors, *_ = leave_one_out(clips, functools.partial(rebuild, method=method))
    assert len(errors) == 17
    assert np.sqrt(np.mean([knee**2 for knee, *_ in errors.values()])) < 10


def test_one_capture_has_the_same_legs_in_both_formats_and_the_knee_that_its_file_states():
    amc, bvh = (poses_of(read_clip(CMU / f"02_01.{kind}")) for kind in ("amc", "bvh"))
    legs = side_columns("thigh") + side_columns("knee")
    assert np.degrees(np.abs(amc[:, legs] - bvh[-len(amc) :, legs])).max() < 1
    lines = (CMU / "02_01.amc").read_text().splitlines()
    stated = [float(line.split()[1]) for line in lines if line.startswith("ltibia")]
    assert np.degrees(amc[:, side_columns("knee")[0]]) == pytest.approx(stated, abs=3)


def test_people_are_balanced_but_not_at_twice_the_speed(clips):
    for clip in clips:
        assert check_balance(clip).balanced > 0.95
        assert check_balance(Motion(clip.name, clip.period / 2, clip.points)).balanced < 0.75
