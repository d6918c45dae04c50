import numpy as np
from hypothesis import given, strategies as st
from scipy import stats
from scipy.spatial.transform import Rotation

from ipgym.core.random import streams_from, uniform
from ipgym.core.rotations import from_euler, rotate, rotation_error, to_euler

angles = st.tuples(st.floats(-3, 3), st.floats(-1.5, 1.5), st.floats(-3, 3))


@given(angles)
def test_angles_and_rotation_agree_with_scipy(given_angles):
    rotation, reference = from_euler(*given_angles), Rotation.from_euler("xyz", given_angles)
    np.testing.assert_allclose(rotate(rotation, (1.0, 2.0, 3.0)), reference.apply((1, 2, 3)), atol=1e-12)
    np.testing.assert_allclose(to_euler(rotation), given_angles, atol=1e-9)


@given(angles, angles)
def test_the_difference_turns_one_rotation_into_the_other(goal, current):
    turn = rotation_error(from_euler(*goal), from_euler(*current))
    reached = Rotation.from_rotvec(turn) * Rotation.from_euler("xyz", current)
    assert reached.approx_equal(Rotation.from_euler("xyz", goal), atol=1e-9)
    assert np.linalg.norm(turn) <= np.pi + 1e-9


def test_the_first_draws_of_neighbouring_seeds_are_uniform():
    draws = [uniform(streams_from(seed, 1), 2.0, 5.0) for seed in range(2000)]
    assert stats.kstest(draws, stats.uniform(2, 3).cdf).pvalue > 0.01
