import itertools

import gymnasium as gym
import mujoco
import numpy as np
import pytest

import ipgym
from benchmarks.claims.raibert import footfalls, steps_after_push
from benchmarks.gaits import walk
from ipgym.bodies.builtin import builtin_robot
from ipgym.bodies.robot import build_robot
from ipgym.core.errors import InputError
from ipgym.learning.tuning import tune
from ipgym.policies.registry import load_baseline

ENV = "IPQuadruped-v0"
FRONT_LEFT, FRONT_RIGHT, HIND_LEFT, HIND_RIGHT = range(4)

both = pytest.mark.parametrize("name", ["raibert", "raibert:walk"])


def small_dog():
    """12.7 kg, and unlike the built-in quadruped wherever a controller might assume otherwise.

    The legs come in another order, the axes have other signs, each hip's two joints are apart, and the
    damping is in the joints instead of the actuators.
    """
    bodies, actuators, joints, legs = "", "", {}, []
    for leg, (end, side) in enumerate([(-1, 1), (1, -1), (-1, -1), (1, 1)]):
        bodies += f"""
        <body pos="{0.19 * end} {0.047 * side} 0">
          <joint name="roll{leg}" axis="{side} 0 0" range="-0.86 0.86"/>
          <geom type="sphere" size="0.04" mass="0.68"/>
          <body pos="0 {0.08 * side} 0">
            <joint name="pitch{leg}" range="-0.7 4.5"/>
            <geom fromto="0 0 0.02 0 0 -0.1" size="0.02" mass="1"/>
            <body name="shin{leg}" pos="0 0 -0.213">
              <joint name="knee{leg}" range="-2.8 -0.89"/>
              <geom fromto="0 0 0 0 0 -0.16" size="0.01" mass="0.15"/>
              <geom name="foot{leg}" type="sphere" pos="0 0 -0.213" size="0.023" mass="0.05"/>
            </body>
          </body>
        </body>"""
        for joint, nominal, limit in [("roll", 0, 24), ("pitch", 0.9, 24), ("knee", -1.8, 35)]:
            actuators += f'<position joint="{joint}{leg}" kp="100" forcerange="-{limit} {limit}"/>'
            joints[f"{joint}{leg}"] = {"nominal": nominal, "action_range": 1.8}
        hip = [f"roll{leg}", f"pitch{leg}"]
        legs.append({"hip": hip, "knee": f"knee{leg}", "ankle": [], "foot": f"foot{leg}", "phase": 0})
    text = f"""
    <mujoco>
      <compiler angle="radian"/>
      <default>
        <geom type="capsule" contype="0" conaffinity="1" friction="0.8"/>
        <joint axis="0 1 0" armature="0.01" damping="2"/>
      </default>
      <worldbody>
        <body name="trunk" pos="0 0 0.45">
          <freejoint/><geom fromto="-0.13 0 0 0.17 0 0" size="0.06" mass="5.2"/>{bodies}
        </body>
      </worldbody>
      <actuator>{actuators}</actuator>
    </mujoco>"""
    sizes = {"step_reach": 0.8, "shortest_step": 0.6, "usual_step": 1.1}
    description = {"kind": "quadruped", "trunk": "trunk", "joints": joints, "legs": legs} | sizes
    return build_robot(lambda: mujoco.MjSpec.from_string(text), description)


@pytest.mark.parametrize(
    ("name", "slowest", "fastest"), [("raibert", -0.5, 1.5), ("raibert:walk", -0.3, 0.6)]
)
def test_it_holds_any_speed_in_its_range_with_a_level_trunk_and_clean_steps(name, slowest, fastest):
    commands = np.linspace(slowest, fastest, 8)[:, None] * (1, 0, 0)
    lifetimes, gait = walk(name, 8, 8, ENV, command=commands)
    assert (lifetimes == 8).all()
    np.testing.assert_allclose(gait.velocity, commands[:, :2], atol=0.05)
    assert gait.tilt.max() < 0.05
    assert gait.slip.max() < 0.05
    assert gait.scuff_rate[commands[:, 0] < 1.3].max() < 0.5
    assert gait.swing_height.min() > 0.03


def test_it_does_not_scuff_at_full_speed():
    """At the default timestep a fast-rolling foot's load can read zero in mid-stance, like a scuff."""
    robot = builtin_robot("quadruped").with_timestep(0.005 / 4)
    _, gait = walk("raibert", 2, 6, ENV, command=(1.5, 0, 0), robot=robot)
    assert gait.step_rate.min() > 8
    assert gait.scuff_rate.max() < 0.1


@pytest.mark.parametrize(
    ("name", "commands"),
    [
        ("raibert", [(0, 0, 2), (1, 0, -1), (1.5, 0, 1), (0, 0.5, 0), (0.5, -0.4, 0)]),
        ("raibert:walk", [(0, 0, 1), (0.4, 0, -1), (0.6, 0, 0.5), (0, 0.2, 0), (0.3, -0.2, 0)]),
    ],
)
def test_it_turns_and_goes_sideways(name, commands):
    lifetimes, gait = walk(name, 5, 8, ENV, command=commands)
    assert (lifetimes == 8).all()
    assert gait.speed_error.max() < 0.1
    assert gait.heading_error.max() < 0.15


@pytest.mark.thorough
def test_the_trot_moves_diagonal_feet_together_two_to_three_times_a_second():
    loaded = footfalls("raibert", 0.8)
    assert (loaded[:, FRONT_LEFT] == loaded[:, HIND_RIGHT]).mean() > 0.9
    assert (loaded[:, FRONT_RIGHT] == loaded[:, HIND_LEFT]).mean() > 0.9
    assert (loaded[:, FRONT_LEFT] != loaded[:, FRONT_RIGHT]).mean() > 0.8
    strides = (loaded[1:] & ~loaded[:-1]).mean(axis=0) * 50
    assert 2 < strides.min() <= strides.max() < 3


@pytest.mark.parametrize("speed", [0.2, 0.6])
def test_the_walk_has_four_beats_in_lateral_sequence_on_three_feet(speed):
    loaded = footfalls("raibert:walk", speed)
    times, feet = np.nonzero(loaded[1:] & ~loaded[:-1])
    sequence = [HIND_LEFT, FRONT_LEFT, HIND_RIGHT, FRONT_RIGHT, HIND_LEFT]
    assert set(itertools.pairwise(feet)) == set(itertools.pairwise(sequence))
    assert np.diff(times).max() < 1.5 * np.diff(times).min()
    assert (loaded.sum(axis=1) >= 3).mean() > 0.9


@both
def test_it_stops_on_four_feet_at_its_nominal_height_and_starts_again(name):
    env, states = gym.make(ENV).unwrapped, []
    policy, (observation, _) = ipgym.load_policy(name, env), env.reset(seed=0)
    for step in range(600):
        env.set_command((0, 0, 0) if 100 <= step < 350 else (0.5, 0, 0))
        observation = env.step(policy.predict(observation)[0])[0]
        states.append(env.state)
    assert all(state.foot_contact.all() for state in states[250:350])
    assert np.linalg.norm(states[349].com - states[250].com) < 0.005
    assert states[349].trunk_position[2] == pytest.approx(env.robot.trunk_height, abs=0.025)
    assert states[599].com[0] - states[499].com[0] == pytest.approx(1.0, abs=0.1)


def test_standing_it_steps_only_for_a_large_push_and_then_stands_again():
    assert (steps_after_push(8, 8) == 0).all()
    steps = steps_after_push(50, 8)
    assert 0 < steps.min() <= steps.max() < 40


@both
@pytest.mark.parametrize("task", ["", "Push", "Stand", "Joystick", "Terrain"])
@pytest.mark.thorough
def test_it_lasts_in_every_task(name, task):
    lifetimes, _ = walk(name, 4, 10, f"IPQuadruped{task}-v0")
    assert (lifetimes == 10).all()


@both
@pytest.mark.parametrize("options", [{"randomize": True}, {"control_hz": 100}, {"history": 2}])
@pytest.mark.thorough
def test_it_needs_no_retuning_for_a_random_body_or_another_rate_or_layout(name, options):
    lifetimes, gait = walk(name, 6, 7, ENV, command=(0.5, 0, 0), **options)
    assert (lifetimes == 7).all()
    assert gait.speed_error.max() < 0.1


@both
@pytest.mark.thorough
def test_it_drives_a_quadruped_that_is_built_another_way(name):
    commands = [(0, 0, 0), (-0.25, 0, 0), (0.5, 0, 0), (0.3, 0.15, 0.8)]
    lifetimes, gait = walk(name, 4, 7, ENV, command=commands, robot=small_dog())
    assert (lifetimes == 7).all()
    assert gait.speed_error.max() < 0.1
    assert gait.heading_error.max() < 0.15
    assert gait.tilt.max() < 0.08


@both
def test_its_actions_are_finite_for_any_finite_observation(name):
    envs, random = gym.make_vec(ENV, 1), np.random.default_rng(0)
    policy, first_step = ipgym.load_policy(name, envs), envs.unwrapped.observation_terms["first_step"]
    sizes = np.repeat([0, 1e-20, 1, 10, 1e4, 1e12, 1e37], 20)[:, None]
    for _ in range(100):
        observations = sizes * random.normal(size=(len(sizes), *envs.single_observation_space.shape))
        observations[:, first_step] = 0
        assert np.isfinite(policy.predict(observations.astype(np.float32))[0]).all()


@pytest.mark.parametrize(("name", "value"), [("duty", 0), ("duty", 1), ("reach", 0), ("arrival", -1)])
def test_a_parameter_that_leaves_no_gait_is_refused(name, value):
    with pytest.raises(InputError, match=f"{name} of raibert must be .* 0"):
        load_baseline("raibert", gym.make(ENV), {name: value})


def test_it_recovers_from_four_metres_a_second_in_every_direction():
    envs = gym.make_vec(ENV, 16, command=(0.6, 0, 0))
    policy, (observations, _) = ipgym.load_policy("raibert", envs), envs.reset(seed=0)
    for step in range(300):
        envs.unwrapped.push(80 * (step == 75 + np.arange(16)), 45 * np.arange(16))
        observations, _, terminated, *_ = envs.step(policy.predict(observations)[0])
        assert not terminated.any()
    np.testing.assert_allclose(envs.unwrapped.balance.com_velocity[:, :2], [(0.6, 0)] * 16, atol=0.15)


@pytest.mark.slow
def test_its_mean_j50_is_at_least_five_metres_a_second_times_its_mass():
    assert ipgym.evaluate_push_recovery("raibert", ENV, quick=True)["raibert"].j50.low >= 100


@both
@pytest.mark.slow
def test_its_shipped_numbers_are_within_the_bounds_of_tuning_and_pass_its_trials(name):
    baseline = ipgym.load_policy(name, gym.make(ENV))
    assert all(low <= baseline.parameters[key] <= high for key, (low, high, *_) in baseline.table.items())
    generation = next(tune(name, ENV, population=4, spread=0.01))
    assert generation.impulse > 24
    assert generation.penalties["falls"] == 0
