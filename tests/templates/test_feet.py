import numpy as np
import pytest
from hypothesis import given, strategies as st

from ipgym import InputError
from ipgym.templates import coherent_noise, nearest_support, swing_path

places = st.tuples(st.floats(-1, 1), st.floats(-1, 1))
PHASES = np.linspace(0, 1, 401)


@given(places, places, places)
def test_the_nearest_support_agrees_with_a_search(point, left, right):
    gap = np.linalg.norm(np.linspace(left, right, 3001) - point, axis=1).min()
    found = nearest_support(point, [left, right], 0.1)
    assert np.linalg.norm(found - point) == pytest.approx(max(gap - 0.1, 0), abs=1e-3)


@given(places, places, st.sampled_from([1, -1]))
def test_a_swing_keeps_clear_of_the_stance_foot_and_never_passes_on_its_far_side(lift_off, landing, side):
    path = swing_path((*lift_off, 0), (*landing, 0.1), side, PHASES)
    assert path[[0, -1]] == pytest.approx(np.array([(*lift_off, 0), (*landing, 0.1)]), abs=1e-9)
    distances = np.hypot(path[:, 0], path[:, 1])
    assert distances.min() >= min(0.15, *distances[[0, -1]]) - 1e-9
    passes = path[:-1, 0] * path[1:, 0] < -1e-20
    assert (side * path[1:][passes, 1] > 0).all()


def test_a_swing_starts_and_ends_at_rest_and_rises_as_asked():
    path = swing_path((-0.4, 0.2, 0), (0.4, 0.2, 0), 1, PHASES, height=0.1)
    speeds = np.linalg.norm(np.diff(path, axis=0), axis=1)
    assert speeds[[0, -1]].max() < 0.02 * speeds.max()
    assert path[:, 2].max() == pytest.approx(0.1)


def test_noise_is_bounded_smooth_and_forgets():
    noise = coherent_noise(np.arange(-500, 500, 0.01), seed=3)
    assert 0.8 < abs(noise).max() <= 1
    assert abs(np.diff(noise, 2)).max() < 0.003
    assert np.corrcoef(noise[:-5], noise[5:])[0, 1] > 0.95
    assert abs(np.corrcoef(noise[:-200], noise[200:])[0, 1]) < 0.1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: swing_path((0, 0.2), (0, 0.2, 0), 1, 0.5), "lift_off"),
        (lambda: swing_path((0, 0.2, 0), (0, 0.2, 0), 0, 0.5), "side"),
        (lambda: swing_path((0, 0.2, 0), (0, 0.2, 0), 1, [2]), "from 0 to 1"),
        (lambda: nearest_support((0, 0), [(0, 0)] * 3, 0.1), "feet"),
        (lambda: coherent_noise([np.nan]), "finite"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
