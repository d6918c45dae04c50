import dataclasses

import numpy as np
import pytest

from ipgym import InputError
from ipgym.gait import check_balance
from ipgym.gait.landmarks import landmark_pair
from ipgym.gait.motion import Motion, fill_landmarks

TIMES = np.arange(400) / 100
HEIGHTS = {"hip": 0.91, "knee": 0.49, "ankle": 0.07}


def standing(moves, with_feet=False):
    """A body that faces x, and is moved by (frames, 3)."""
    paths = {
        f"{side}_{part}": np.tile((0, y, z), (len(TIMES), 1))
        for side, y in (("left", 0.09), ("right", -0.09))
        for part, z in HEIGHTS.items()
    }
    still = fill_landmarks(paths, 0.84)
    points, feet = still + np.reshape(moves, (-1, 1, 3)), landmark_pair("ankle") + landmark_pair("toe")
    if not with_feet:
        points[:, feet] = still[:, feet]
    return Motion("made up", 0.01, points)


def test_a_body_that_slides_to_and_fro_has_the_zmp_of_a_cart_on_a_table():
    check = check_balance(standing(np.outer(0.03 * np.sin(4 * TIMES), (1, 0, 0)), with_feet=True))
    expected = check.com[:, 0] + check.com[:, 2] / 9.81 * 16 * 0.03 * np.sin(4 * check.times)
    assert check.zmp[:, 0] == pytest.approx(expected, abs=0.002)
    assert check.com[:, 2] == pytest.approx(0.56 * 1.72, abs=0.04)


def test_standing_is_balanced_and_leaning_past_the_toes_is_not():
    tilted = standing((0.4, 0, -0.2))
    upright, leaning = check_balance(standing((0, 0, 0))), check_balance(tilted)
    assert upright.balanced == 1
    assert upright.margin == pytest.approx(upright.com[:, 0] + 0.07)
    assert leaning.balanced == 0
    assert leaning.margin == pytest.approx(0.19 * tilted.leg_length / 0.84 - leaning.com[:, 0])
    assert f"{-100 * leaning.margin[0]:.1f} cm outside" in str(leaning)


def test_gliding_on_no_foot_is_not_balanced():
    check = check_balance(standing(np.outer(TIMES, (1.5, 0, 0)), with_feet=True))
    assert check.balanced == 0
    assert "100% of the time it has no foot still" in str(check)


def test_free_fall_needs_no_foot():
    check = check_balance(standing(np.outer(-9.81 / 2 * (TIMES - 2) ** 2, (0, 0, 1)), with_feet=True))
    assert np.isnan(check.margin).all()
    assert check.balanced == 1


def test_a_clip_that_is_too_short_says_so(motion):
    with pytest.raises(InputError, match="too short"):
        check_balance(dataclasses.replace(motion, points=motion.points[:30]))


@pytest.mark.parametrize(
    ("acceleration", "share"), [((0, 0, -9.81), 1), ((0, 0, -30), 0), ((20, 0, -9.81), 0)]
)
def test_only_a_free_fall_counts_as_flight(acceleration, share):
    flight = standing(np.outer((TIMES - 0.45) ** 2 / 2, acceleration), with_feet=True)
    assert check_balance(dataclasses.replace(flight, points=flight.points[:90])).balanced == share
