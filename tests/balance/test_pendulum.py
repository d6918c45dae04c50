import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from ipgym.balance import pendulum

GRAVITY, HEIGHT = 9.81, 0.95
OMEGA = math.sqrt(GRAVITY / HEIGHT)
STEPPING = (OMEGA, 0.7, 0.25, 0.09)  # and the reach, the step time and the foot's radius


def integrate(offset, speed, seconds):
    solution = solve_ivp(
        lambda _, y: (y[1], OMEGA**2 * y[0]), (0, seconds), (offset, speed), rtol=1e-11, atol=1e-13
    )
    return solution.y[:, -1]


def test_propagation_follows_the_equation_of_motion_and_keeps_the_orbital_energy():
    end = pendulum.propagate_lipm(-0.2, 0.9, OMEGA, 0.6)
    np.testing.assert_allclose(end, integrate(-0.2, 0.9, 0.6), rtol=1e-8)
    assert pendulum.orbital_energy(*end, OMEGA) == pytest.approx(pendulum.orbital_energy(-0.2, 0.9, OMEGA))


def test_a_pendulum_that_stands_on_its_capture_point_comes_to_rest():
    com, velocity = (0.3, -0.1, HEIGHT), (0.8, -0.4, 0.0)
    foot = pendulum.capture_point(com, velocity, pendulum.natural_frequency(HEIGHT, GRAVITY))
    for axis in range(2):
        np.testing.assert_allclose(integrate(com[axis] - foot[axis], velocity[axis], 2.5), 0, atol=1e-3)


def test_the_step_target_turns_all_kinetic_energy_into_height():
    target = pendulum.step_target((1.0, 2.0, HEIGHT), (0.9, -1.2, 0.0), HEIGHT, GRAVITY)
    step = np.subtract(target, (1, 2))
    leg = math.hypot(*step, HEIGHT)
    assert GRAVITY * (leg - HEIGHT) == pytest.approx(1.5**2 / 2)
    np.testing.assert_allclose(step / np.linalg.norm(step), (0.6, -0.8))


@pytest.mark.parametrize("distance", np.linspace(0.01, 0.9, 40))
def test_steps_to_capture_counts_the_steps_of_a_pendulum_that_does_its_best(distance):
    _, reach, step_time, radius = STEPPING
    steps, lead = 0, distance
    while lead > radius and steps < pendulum.MAX_CAPTURE_STEPS:
        offset, speed = integrate(-radius, OMEGA * lead, step_time)  # It presses on the foot's front edge.
        lead, steps = radius + offset + speed / OMEGA - reach, steps + 1
    assert pendulum.steps_to_capture(distance, *STEPPING) == steps


def test_swinging_thighs_go_round_a_circle():
    times = np.linspace(0, 0.49, 20)
    polar = [pendulum.gait_polar(0.4 * math.cos(6 * t), -2.4 * math.sin(6 * t), 1 / 6) for t in times]
    np.testing.assert_allclose(polar, np.column_stack([np.full(20, 0.4), 6 * times]), atol=1e-12)
