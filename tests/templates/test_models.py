"""Each model against a closed form, or against what it is for."""

import dataclasses
import math

import numpy as np
import pytest

from ipgym.balance.pendulum import capture_limit, stopping_distance
from ipgym.core.errors import InputError
from ipgym.templates import (
    CartPendulum,
    DrivenWalker,
    FlywheelPendulum,
    ImpulsePendulum,
    LinearPendulum,
    Matsuoka,
    PendulumChain,
    RigidPendulum,
    SimplestWalker,
    SpringLeg,
    SpringRunner,
    periodic_gait,
    simulate,
)

in_plane_and_space = pytest.mark.parametrize("dimensions", [2, 3])


def kicked(model, speed):
    way = model.vector(0.6, 0.8)
    return model.start()._replace(velocity=speed * way / np.linalg.norm(way))


def step_times(motion, name="step"):
    return np.array([event.time for event in motion.transitions if event.name == name])


@pytest.mark.parametrize(("share", "side"), [(0.99, 1), (1.01, -1)])
def test_a_rigid_pendulum_just_vaults_over_the_stopping_distance(share, side):
    height, speed = 0.9, 1.0
    ahead = share * stopping_distance(speed, height, 9.81)
    model = RigidPendulum(leg_length=math.hypot(ahead, height))
    motion = simulate(model, model.from_section(np.array([-ahead, speed * height / model.leg_length])))
    assert np.sign(motion.end.position[0]) == side


def test_the_rimless_wheel_rolls_at_its_known_speed():
    model = ImpulsePendulum(push_off=0.0, slope=0.08)
    half = math.asin(0.3)
    rate = math.sqrt(4 * 9.81 * math.sin(half) * math.sin(0.08)) / math.tan(2 * half)
    gait = periodic_gait(model)
    assert np.linalg.norm(gait.state.velocity) == pytest.approx(rate, abs=1e-8)
    assert gait.eigenvalues == pytest.approx([math.cos(2 * half) ** 2], abs=1e-6)


def test_a_push_off_sustains_the_speed_that_it_just_turns():
    model = ImpulsePendulum()
    speed = model.push_off / model.mass / math.tan(math.asin(0.3))
    assert np.linalg.norm(periodic_gait(model).state.velocity) == pytest.approx(speed, abs=1e-8)


@in_plane_and_space
def test_the_cart_catches_its_pendulum_and_a_free_cart_keeps_its_momentum(dimensions):
    driven, free = CartPendulum(dimensions=dimensions), CartPendulum(dimensions=dimensions, force_limit=0.0)
    assert abs(driven.to_section(simulate(driven, kicked(driven, 1), seconds=10).end)).max() < 1e-3
    motion = simulate(free, kicked(free, 1))
    momentum = free.mass * motion.end.velocity + free.cart_mass * motion.end.foot_velocity
    assert motion.fell
    assert momentum[:-1] == pytest.approx(free.mass * kicked(free, 1).velocity[:-1], abs=1e-9)


@in_plane_and_space
@pytest.mark.parametrize("steps", [0, 1, 2, math.inf])
def test_a_standing_linear_pendulum_needs_the_steps_that_capturability_says(dimensions, steps):
    model = LinearPendulum(dimensions=dimensions, step_length=0.0, foot_radius=0.1, step_time=0.3)
    limit = model.omega * capture_limit(float(steps), model.omega, model.reach, model.step_time, 0.1)
    under, over = (
        simulate(model, kicked(model, share * limit), seconds=6, tolerance=1e-8) for share in (0.99, 1.01)
    )
    assert not under.fell
    assert over.fell if steps == math.inf else (len(under.steps), len(over.steps)) == (steps, steps + 1)


@in_plane_and_space
@pytest.mark.parametrize(("share", "falls"), [(0.99, False), (1.01, True)])
def test_a_flywheel_widens_the_foot_by_its_closed_form(dimensions, share, falls):
    model = FlywheelPendulum(dimensions=dimensions)
    time = math.sqrt(model.inertia * model.lean_limit / model.torque_limit)
    more = model.torque_limit / (model.mass * model.gravity) * (1 - math.exp(-model.omega * time)) ** 2
    start = kicked(model, share * model.omega * (model.foot_radius + more))
    motion = simulate(model, start, seconds=5, tolerance=1e-8)
    assert motion.fell == falls
    assert np.linalg.norm(motion.end.lean) <= model.lean_limit + 1e-6


@in_plane_and_space
def test_the_spring_leg_steps_at_its_threshold_and_holds_its_way_over_hills(dimensions):
    model = SpringLeg(dimensions=dimensions, ground=lambda x: 0.1 * math.sin(x))
    motion = simulate(model, steps=20, tolerance=1e-7)
    assert not motion.fell
    assert motion.end.position[0] > 6
    for step in motion.steps:
        leg = step.before.position - step.before.foot
        assert math.acos(leg[-1] / np.linalg.norm(leg)) == pytest.approx(model.threshold, abs=1e-9)
        assert step.after.foot[-1] == pytest.approx(0.1 * math.sin(step.after.foot[0]))


def test_a_shorter_leg_limps():
    even, limping = (np.diff(step_times(simulate(SpringLeg(limp=limp), steps=12)))[-2:] for limp in (0, 0.04))
    assert np.ptp(even) < 1e-5
    assert np.ptp(limping) > 0.03


def test_noise_varies_the_steps_by_its_seed():
    one, same, other = (
        step_times(simulate(SpringLeg(noise=0.05, seed=seed), steps=14, tolerance=1e-7)) for seed in (1, 1, 2)
    )
    assert list(one) == list(same) != list(other)
    assert np.ptp(np.diff(one)[5:]) > 0.02


@pytest.mark.parametrize(("pairs", "dimensions"), [(2, 2), (2, 3), (6, 2)])
@pytest.mark.thorough
def test_a_chain_walks_as_one_with_its_pairs_out_of_step(pairs, dimensions):
    model = PendulumChain(
        pairs=pairs, pendulum=dataclasses.replace(PendulumChain.pendulum, dimensions=dimensions)
    )
    motion = simulate(model, steps=14, tolerance=1e-6)
    assert not motion.fell
    assert -np.diff(motion.end.position[:, 0]) == pytest.approx(model.spacing, rel=0.1)
    (before, last), following = step_times(motion)[-2:], step_times(motion, "landing 1")[-1]
    assert (following - before) / (last - before) == pytest.approx(0.5, abs=0.2)


def test_the_oscillators_drive_scales_only_its_amplitude():
    weak, strong = (simulate(Matsuoka(drive=drive), steps=2) for drive in (1, 3))
    assert strong.duration == pytest.approx(weak.duration)
    assert strong.end.potentials == pytest.approx(3 * weak.end.potentials)


@pytest.mark.parametrize("slower", [0.8, 1.0, 1.3])
@pytest.mark.thorough
def test_the_oscillator_entrains_to_the_walker_on_level_ground(slower):
    model = DrivenWalker(oscillator=Matsuoka(rise_time=0.15 * slower, fatigue_time=0.3 * slower))
    motion = simulate(model, steps=20, tolerance=1e-6)
    stride = motion.duration - motion.steps[-3].time
    assert not motion.fell
    assert motion.end.foot[0] > 8
    assert motion.end.foot[1] == pytest.approx(0, abs=1e-9)
    assert stride == pytest.approx(1.19, abs=0.03)
    assert abs(model.oscillator.approximate_period - stride) > 0.1


def test_the_walker_falls_if_the_oscillator_senses_nothing():
    assert simulate(DrivenWalker(angle_gain=0, rate_gain=0), steps=20, tolerance=1e-6).fell


def test_the_legs_of_a_kneed_walker_are_continuous_and_bend_one_way():
    model = DrivenWalker()
    motion = simulate(model, steps=2, tolerance=1e-7)
    legs = model.legs(motion, np.linspace(0, motion.duration, 300))
    assert abs(np.diff(legs.thigh_angles, axis=0)).max() < 0.02
    assert legs.knee_angles.min() > -1e-9
    assert (legs.knee_angles.max(axis=0) > 0.3).all()


@pytest.mark.parametrize(
    ("model", "point"), [(RigidPendulum(), [-0.3, 0.5]), (CartPendulum(force_limit=0), [0, 0.2, 0, 0])]
)
def test_a_rod_keeps_its_length_after_a_nudge_along_it(model, point):
    leaning = model.from_section(np.array(point))
    end = simulate(model, leaning._replace(velocity=leaning.velocity + np.array([0.3, 0])), seconds=0.4).end
    assert np.linalg.norm(end.position - end.foot) == pytest.approx(1, abs=1e-8)
    with pytest.raises(InputError, match="must start 1 m from the foot"):
        simulate(model, leaning._replace(position=[0, 2]))


def test_steps_are_counted_past_a_minute():
    assert len(simulate(SimplestWalker(), steps=17).steps) == 17


def test_an_oscillator_at_rest_has_no_gait():
    with pytest.raises(InputError, match="does not oscillate"):
        periodic_gait(Matsuoka(inhibition=1.2))


def test_a_splayed_leg_pushes_the_runner_sideways():
    ends = [simulate(SpringRunner(dimensions=3, splay=splay), steps=1).end for splay in (-0.1, 0.0, 0.1)]
    inward, straight, outward = (end.velocity[1] for end in ends)
    assert straight == 0
    assert outward == pytest.approx(-inward)
    assert abs(outward) > 0.01
