"""The envs' kernels against the templates, which are integrated in another way."""

import dataclasses
import math

import gymnasium as gym
import numpy as np
import pytest

from ipgym.envs.reduced.compass import WALKER
from ipgym.envs.reduced.lipm import PENDULUM
from ipgym.envs.reduced.slip import RUNNER
from ipgym.templates import simulate


def started(env_id, seed=0, disturbance=0):
    env = gym.make(env_id, disturbance=disturbance).unwrapped
    env.reset(seed=seed)
    return env


def test_a_step_of_the_pendulum_is_the_templates_and_keeps_within_reach():
    env = started("IPLipm-v0")
    for action in ([-0.05, 0.02, 0], [0.1, -0.1, -1], [0.7, -0.5, -1]):
        before = env.state
        env.step(action)
        model = dataclasses.replace(PENDULUM, step_time=0.55 + 0.25 * action[2])
        start = model.start()._replace(position=before.com, velocity=before.com_velocity, foot=env.state.zmp)
        end = simulate(model, start, seconds=env.state.time - before.time).end
        assert [*env.state.com, *env.state.com_velocity] == pytest.approx([*end.position, *end.velocity])
        wanted = (before.com - before.zmp)[:2] + action[:2]
        assert (env.state.zmp - before.zmp)[:2] == pytest.approx(wanted * min(1, 0.8 / np.hypot(*wanted)))
        assert env.state.time - before.time == pytest.approx(model.step_time)
    assert np.hypot(*wanted) > 0.8


def test_a_push_gives_the_pendulum_its_impulse():
    env = started("IPLipm-v0")
    env.step([0, 0, -1 + 4 * (-env.state.time % 0.02)])  # It is still at rest, and now at a tick.
    env.push(7, direction=90, duration=0.1)
    env.step([0, 0, -1])
    w, force = PENDULUM.omega, 70
    moved = force / (PENDULUM.mass * w**2) * (math.exp(0.3 * w) - math.exp(0.2 * w))
    assert env.state.capture_point == pytest.approx([0, moved])


@pytest.mark.parametrize("degrees", [66, 70, 73])
def test_a_step_of_the_runner_is_the_templates_and_holds_its_energy_over_uneven_ground(degrees):
    env = started("IPSlip-v0", disturbance=1)
    observation = env.step([0])[0]
    before = env.state
    model = dataclasses.replace(RUNNER, landing_angle=math.radians(degrees))
    height = before.com[2] - before.foot_ground[0]
    start = model.start()._replace(position=(before.com[0], height), velocity=before.com_velocity[::2])
    motion = simulate(model, start, steps=1)
    env.step([(degrees - 70) / 25])
    after = env.state
    assert before.foot_ground[0] != after.foot_ground[0] != 0
    assert observation[0] == pytest.approx(height)
    assert (after.fallen, motion.fell) == (False, False)
    assert after.time - before.time == pytest.approx(motion.duration, abs=1e-6)
    assert after.com[::2] - (0, before.foot_ground[0]) == pytest.approx(motion.end.position, abs=1e-6)
    energies = [9.81 * s.com[2] + s.com_velocity @ s.com_velocity / 2 for s in (before, after)]
    assert energies[1] == pytest.approx(energies[0], rel=1e-8)


@pytest.mark.parametrize(("torque", "push_off"), [(0.5, 4.0), (2.0, 0.0), (1.0, 9.0), (-3.0, 4.0)])
def test_a_step_of_the_compass_gait_is_the_templates(torque, push_off):
    env, model = started("IPCompass-v0"), dataclasses.replace(WALKER, hip_torque=torque, push_off=push_off)
    motion = simulate(model, model.from_section(env.state.legs[[0, 2, 3]]), steps=1)
    fallen = env.step([torque / 3, push_off / 5 - 1])[2]
    assert fallen == motion.fell == (torque < 0)
    if not fallen:
        assert env.state.time == pytest.approx(motion.duration, abs=1e-6)
        assert env.state.legs == pytest.approx([*motion.end.angles, *motion.end.rates], abs=1e-6)
        assert env.state.foot_position[1, ::2] == pytest.approx(motion.end.foot, abs=1e-6)
