import numpy as np
import pytest

from ipgym.core.errors import InputError
from ipgym.templates.preview import cart_table, follow, preview_gains

# The integral gain, the state gains, then the preview gains 2, 3, 10, 100 and all the samples ahead.
# The first two are constants in ROBOTIS's THORMANG3 walking module. The third was computed separately.
ROBOTIS_LOW = (608.900142915, 35904.179066, 8609.630923, 112.710623)
ROBOTIS_LOW += (760.1988656, 921.629618, 953.0295724, 39.4187387, 1.080340156)
ROBOTIS_HIGH = (583.938789770, 37452.749707, 9756.074536, 121.001738)
ROBOTIS_HIGH += (750.9225137, 918.1585887, 924.332612, 50.60457551, 1.940412033)
KAJITA = (618.701624, 72719.4389, 21549.5977, 177.012657)
KAJITA += (777.507331, 952.261292, 1103.335178, 229.019733, 5.028223)

MODEL = cart_table(0.814, 0.005)
STAIRCASE = np.repeat([0, 0, 0, 0.3, 0.6, 0.9, 0.9, 0.9, 0.9], 160)


@pytest.mark.parametrize(
    ("model", "samples", "weights", "expected"),
    [
        (cart_table(0.5, 0.008, 9.8), 200, (1, 1, 0), ROBOTIS_LOW),
        (cart_table(0.6, 0.008, 9.8), 200, (1, 1, 0), ROBOTIS_HIGH),
        (MODEL, 320, (0, 0, 0), KAJITA),
    ],
)
def test_the_gains_match_the_tables_to_six_digits(model, samples, weights, expected):
    gains = preview_gains(model, samples, state_weights=weights)
    ours = [gains.integral, *gains.state, *gains.preview[[1, 2, 9, 99, -1]]]
    np.testing.assert_allclose(ours, expected, rtol=5e-7)
    assert gains.preview[0] == pytest.approx(gains.integral)


def test_the_slowest_pole_is_the_pendulums_own():
    slowest = np.abs(preview_gains(MODEL, 320).poles).max()
    assert slowest == pytest.approx(0.982792, abs=5e-7)
    assert slowest == pytest.approx(np.exp(-0.005 * np.sqrt(9.81 / 0.814)), abs=1e-5)


def test_the_cart_moves_before_a_step_as_the_closed_form_says():
    time = 0.005 * (np.arange(1200) - 599.5)
    states = follow(MODEL, preview_gains(MODEL, 600), time > 0)
    tail = np.exp(-np.sqrt(9.81 / 0.814) * np.abs(time)) / 2
    np.testing.assert_allclose(states[:, 0], np.where(time > 0, 1 - tail, tail), atol=2e-3)


def test_a_short_preview_follows_worse():
    def error(samples):
        return np.abs(follow(MODEL, preview_gains(MODEL, samples), STAIRCASE) @ MODEL.c - STAIRCASE).mean()

    assert error(320) < 0.003 < error(80) / 2


def test_the_motion_does_not_depend_on_the_origin():
    gains = preview_gains(MODEL, 160)
    moved = follow(MODEL, gains, STAIRCASE + 100) - (100, 0, 0)
    np.testing.assert_allclose(moved, follow(MODEL, gains, STAIRCASE), atol=1e-7)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cart_table(0, 0.005), "height must be .* from 0.01 to 100"),
        (lambda: cart_table(0.8, np.nan), "period must be"),
        (lambda: cart_table(0.8, 0.005, -9.81), "gravity must be"),
        (lambda: preview_gains(MODEL, 1.6), "samples must be a whole number"),
        (lambda: preview_gains(MODEL, 320, 0), "jerk_weight must be"),
        (lambda: preview_gains(MODEL, 320, state_weights=(1, -1, 0)), "0 or more"),
        (lambda: follow(MODEL, preview_gains(MODEL, 9), np.zeros((4, 2))), "reference must have shape"),
        (lambda: follow(MODEL, preview_gains(MODEL, 9), []), "1 or more samples"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(InputError, match=message):
        call()
