"""What every model promises, and the tools that take any of them."""

import dataclasses
import itertools
import math

import numpy as np
import pytest

from ipgym import InputError, templates
from ipgym.templates import (
    CartPendulum,
    CompassGait,
    DrivenWalker,
    ImpulsePendulum,
    KneedWalker,
    LinearPendulum,
    Matsuoka,
    NoGaitError,
    PendulumChain,
    RigidPendulum,
    SimplestWalker,
    SpringLeg,
    SpringRunner,
    SpringWalker,
    Template,
    periodic_gait,
    return_map,
    simulate,
)

CLASSES = [
    kind
    for kind in map(vars(templates).get, templates.__all__)
    if isinstance(kind, type) and issubclass(kind, Template) and kind is not Template
]
MODELS = [kind() for kind in CLASSES] + [
    kind(dimensions=3) for kind in CLASSES if hasattr(kind, "dimensions")
]


def name_of(model):
    return f"{type(model).__name__}{getattr(model, 'dimensions', '')}"


def disturbed(model, size=0.02):
    point = model.to_section(model.start())
    return model.from_section(point + size * np.cos(np.arange(len(point))))


@pytest.mark.parametrize(
    "model",
    [pytest.param(m, marks=[pytest.mark.slow] * isinstance(m, DrivenWalker | PendulumChain)) for m in MODELS],
    ids=name_of,
)
@pytest.mark.thorough
def test_every_model_has_a_gait_that_repeats_and_whose_jacobian_predicts_an_error(model):
    gait = periodic_gait(model, settle=3 * isinstance(model, PendulumChain))
    assert model.to_section(gait.state) == pytest.approx(gait.point, abs=1e-12)
    twice = simulate(model, gait.state, steps=2 * model.cycle or None, seconds=2 * gait.period + 0.1)
    assert model.to_section(twice.end) == pytest.approx(gait.point, abs=1e-6)
    error = 1e-6 * np.sin(1 + np.arange(len(gait.point)))
    assert return_map(model, gait.point + error) - gait.point == pytest.approx(
        gait.jacobian @ error, abs=2e-8
    )
    pose = model.pose(gait.state)
    assert {len(point) for limb in (pose.masses, *pose.limbs) for point in limb} == {
        getattr(model, "dimensions", 2)
    }


CONSERVATIVE = [
    *(
        kind(dimensions=dimensions, **settings)
        for dimensions in (2, 3)
        for kind, settings in {
            RigidPendulum: {},
            ImpulsePendulum: {},
            CartPendulum: {"force_limit": 0.0},
            LinearPendulum: {},
            SpringRunner: {},
            SpringWalker: {},
            SpringLeg: {"damping": 0.0},
        }.items()
    ),
    PendulumChain(
        damping=0.0, pendulum=dataclasses.replace(PendulumChain.pendulum, damping=0.0, dimensions=3)
    ),
    SimplestWalker(),
    CompassGait(),
    KneedWalker(),
]


@pytest.mark.parametrize("model", CONSERVATIVE, ids=name_of)
def test_energy_is_held_between_events(model):
    start = model.start() if isinstance(model, KneedWalker | SimplestWalker) else disturbed(model)
    motion = simulate(model, start, seconds=8, steps=3)
    edges = sorted({0, motion.duration, *(transition.time for transition in motion.transitions)})
    assert motion.duration > 0.5
    for begin, end in itertools.pairwise(edges):
        energies = [model.energy(motion.at(time)) for time in np.linspace(begin, end, 8, endpoint=False)]
        assert energies == pytest.approx([energies[0]] * 8, rel=1e-8)


@pytest.mark.parametrize("model", [SpringRunner(), SpringWalker()], ids=name_of)
def test_springs_hold_their_energy_through_every_event(model):
    motion = simulate(model, steps=20)
    assert len(motion.steps) == 20
    assert model.energy(motion.end) == pytest.approx(model.total_energy, rel=1e-8)


@pytest.mark.parametrize("model", [CompassGait(), KneedWalker()], ids=name_of)
def test_a_heel_strikes_exactly_on_the_slope_and_impacts_only_lose_energy(model):
    motion = simulate(model, steps=4)
    for step in motion.steps:
        assert step.after.foot @ (math.sin(model.slope), math.cos(model.slope)) == pytest.approx(0, abs=1e-11)
    assert all(model.energy(event.after) < model.energy(event.before) for event in motion.transitions)


def test_a_fall_ends_a_motion_and_is_named_by_the_search():
    model = CompassGait()
    still = model.start()._replace(rates=[0, 0])
    assert simulate(model, still).fell
    with pytest.raises(NoGaitError, match="meets 'fall'"):
        periodic_gait(model, still)


def test_a_passive_walker_has_no_gait_uphill():
    with pytest.raises(NoGaitError):
        periodic_gait(CompassGait(slope=-0.02))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: CompassGait(hip_mass=-1), "hip_mass of a CompassGait"),
        (lambda: CompassGait(leg_centre=2), "within the leg_length"),
        (lambda: SpringLeg(dimensions=4), "from 2 to 3"),
        (lambda: SpringLeg(stiffness=math.nan), "finite"),
        (lambda: SpringLeg(ground=0.1), "function of x"),
        (lambda: DrivenWalker(oscillator=3), "Matsuoka"),
        (lambda: PendulumChain(pendulum=RigidPendulum()), "SpringLeg"),
        (lambda: Matsuoka(inhibition=1).approximate_period, "does not oscillate"),
        (lambda: simulate(CompassGait), "an instance"),
        (lambda: simulate(CompassGait(), KneedWalker().start()), "WalkerState"),
        (lambda: simulate(CompassGait(), CompassGait().start()._replace(rates=[1])), "shape"),
        (lambda: simulate(CompassGait(), seconds=1).at(2), "from 0 to 1"),
        (lambda: simulate(CompassGait(), seconds=1).track("angle", [0]), "did you mean 'angles'"),
        (lambda: return_map(CompassGait(), [1, 2]), r"shape \(3,\)"),
        (lambda: periodic_gait(SpringLeg(noise=0.1)), "no gait repeats"),
        (lambda: SpringRunner(total_energy=100).start(), "total_energy"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
