"""Fixed points, periods and eigenvalues from an independent integration of each paper's equations."""

import math

import numpy as np
import pytest

from ipgym.templates import (
    CompassGait,
    GravityCompensatedPendulum,
    KneedWalker,
    Matsuoka,
    SimplestWalker,
    SpringRunner,
    SpringWalker,
    periodic_gait,
    simulate,
)


def six_places(value):
    return pytest.approx(value, abs=1e-6)


def three_places(value):
    return pytest.approx(value, abs=5e-4)


def times_of(gait):
    return {transition.name: transition.time for transition in gait.motion.transitions}


def test_the_kneed_walker():
    gait = periodic_gait(KneedWalker())
    assert gait.point == six_places([0.188166, -1.108947, -0.057718])
    assert times_of(gait) == six_places({"knee strike": 0.348816, "step": 0.564578})
    assert gait.distance == six_places(0.472557)
    assert abs(gait.eigenvalues) == three_places([0.655, 0.655, 0.144])


def test_the_start_that_is_quoted_for_the_kneed_walker_is_the_fixed_point_of_forward_euler():
    model = KneedWalker()
    s = start = model.start()

    def euler(s, span):
        return s._replace(**{name: getattr(s, name) + span * rate for name, rate in model.flow(s).items()})

    while s.side == start.side:
        event, before, s = model.events(s)[0], s, euler(s, 1e-3)
        if (past := event.guard(s)) < 0 and event.applies(s):
            s = event.jump(euler(before, 1e-3 / (1 - past / event.guard(before))))
    assert model.to_section(s) == pytest.approx(model.to_section(start), abs=1e-5)


def test_the_compass_gait():
    gait = periodic_gait(CompassGait())
    assert gait.state.angles == six_places([0.218775, -0.323775])
    assert gait.state.rates == six_places([-1.092867, -0.376135])
    assert (gait.period, gait.distance) == six_places((0.734461, 0.535919))
    assert abs(gait.eigenvalues) == three_places([0.580, 0.580, 0.131])


@pytest.mark.slow
def test_the_compass_gait_doubles_its_period_near_4_4_degrees():
    gait = None
    for degrees in (3.5, 4.0, 4.3, 4.5):
        model = CompassGait(slope=math.radians(degrees))
        gait = periodic_gait(model, gait and gait.state)
        assert gait.is_stable == (degrees < 4.4)
    limping = periodic_gait(
        model, gait.state._replace(rates=gait.state.rates + np.array([0, 0.1])), cycles=2, settle=9
    )
    first, second = np.diff([0, *(step.time for step in limping.motion.steps)])
    assert limping.is_stable
    assert abs(first - second) > 0.01


def test_the_simplest_walker():
    gait = periodic_gait(SimplestWalker())
    assert gait.point == pytest.approx([0.2003109, -0.1998325], abs=1e-7)
    assert gait.period == six_places(3.882464)
    assert abs(gait.eigenvalues) == three_places([0.589, 0.589])


@pytest.mark.parametrize(("slope", "is_stable"), [(0.0150, True), (0.0152, False)])
def test_the_simplest_walker_is_stable_up_to_a_slope_of_0_0151(slope, is_stable):
    assert periodic_gait(SimplestWalker(slope=slope)).is_stable == is_stable


@pytest.mark.parametrize(
    ("inhibition", "adaptation", "period", "formula"),
    [(2.5, 2.5, 0.8921, 0.8886), (2, 2, 0.8973, 0.8886), (1.6, 2.5, 0.6545, 0.6544)],
)
def test_the_oscillator(inhibition, adaptation, period, formula):
    model = Matsuoka(inhibition=inhibition, adaptation=adaptation)
    *_, before, last = simulate(model, steps=6, tolerance=1e-8).steps
    assert (last.time - before.time, model.approximate_period) == pytest.approx((period, formula), abs=5e-5)


def test_spring_mass_walking():
    gait = periodic_gait(SpringWalker())
    times = times_of(gait)
    assert (gait.state.position[1], *gait.state.velocity) == six_places((0.970835, 1.096980, 0))
    assert (gait.distance, gait.period) == six_places((0.514236, 0.444533))
    assert times["lift-off"] - times["touchdown"] == six_places(0.166563)
    assert abs(gait.eigenvalues[0]) == three_places(0.978)


def test_spring_mass_running():
    model = SpringRunner()
    assert (model.start().position[1], model.start().velocity[0]) == six_places((1, 5))
    gait = periodic_gait(model)
    times = times_of(gait)
    assert (gait.state.position[1], gait.state.velocity[0]) == six_places((0.940267, 5.115854))
    assert times["lift-off"] - times["touchdown"] == six_places(0.149240)
    assert abs(gait.eigenvalues) == three_places([0.161])


@pytest.mark.parametrize("swing_mass", [0.0, 12.0])
def test_the_gravity_compensated_pendulum_follows_its_closed_form(swing_mass):
    model = GravityCompensatedPendulum(swing_mass=swing_mass)
    w, swing, times = model.omega, math.pi / model.step_time, np.linspace(0, 0.499, 20)
    forced = swing_mass / model.mass * model.step_length * w**2 / (w**2 + swing**2)
    x, v = model.start().position[0], model.start().velocity[0]
    expected = (x - forced) * np.cosh(w * times) + v / w * np.sinh(w * times) + forced * np.cos(swing * times)
    assert simulate(model, steps=1).track("position", times)[:, 0] == pytest.approx(expected, abs=1e-9)
