import gymnasium as gym
import numpy as np
import pytest

import ipgym
from benchmarks.gaits import walk as measure_walk
from benchmarks.preview_plot import draw_preview
from benchmarks.preview_trace import error_between_actions, trace
from ipgym.baselines.common.tuning import TuningProblem
from ipgym.baselines.preview.inverse_kinematics import LINKS, joint_angles, link_centres, solve_leg
from ipgym.baselines.preview.objective import ZmpTrials
from ipgym.core.errors import InputError
from ipgym.core.rotations import from_euler
from ipgym.kinematics.chain import leg_chains, link_point, pose_type, set_pose
from ipgym.policies.registry import load_baseline

pytestmark = pytest.mark.thorough

SPEEDS = np.linspace(0.3, 1.0, 8)[:, None] * (1, 0, 0)


@pytest.fixture(scope="module")
def walked():
    return trace(8, 10, command=SPEEDS)


def test_the_measured_zmp_is_within_3_cm_rms_of_the_plan(walked):
    assert walked.is_up.all()
    assert walked.zmp_error().max() < 0.03
    assert walked.foresight_error().max() < 0.03


def test_that_holds_between_the_actions_too():
    assert error_between_actions(8, 20, command=SPEEDS).max() < 0.03


def test_the_feet_land_where_they_were_planned(walked):
    errors = walked.landing_errors()
    assert len(errors) > 8 * 15
    assert errors.max() < 0.03


def test_the_cart_obeys_the_cart_table_equation_and_the_mass_stays_with_it(walked, env):
    cart, zmp = walked.cart[150:], walked.planned_zmp[151:-1]
    acceleration = np.diff(cart, 2, axis=0) / walked.period**2
    implied = cart[1:-1] - env.unwrapped.robot.com_height / 9.81 * acceleration
    assert np.median(np.abs(implied - zmp)) < 0.02
    assert np.abs(walked.com - walked.cart)[150:].max() < 0.04


def test_a_push_shows_as_an_error_since_the_plan_is_not_fitted_to_the_measurement():
    pushed = trace(4, 6, command=(0.6, 0, 0), pushes={"impulse": 25, "interval": 1})
    assert pushed.is_up.all()
    assert pushed.zmp_error().min() > 0.03


@pytest.mark.slow
def test_a_hundred_seeds_walk_for_20_s():
    walk = trace(100, 20)
    assert walk.is_up[-1].sum() >= 95
    assert walk.zmp_error().max() < 0.03


def test_it_follows_commands_upright_and_without_skating():
    straight = [(speed, 0, 0) for speed in (-0.6, -0.2, 0.1, 0.6, 1.1)]
    commands = [*straight, (0, 0.3, 0), (0.3, -0.25, 0), (0.6, 0, 0.8), (0.5, 0, -0.6), (0, 0, 1)]
    lifetimes, gait = measure_walk("preview", len(commands), 10, command=commands)
    assert (lifetimes == 10).all()
    assert gait.speed_error.max() < 0.06
    assert gait.heading_error.max() < 0.15
    assert gait.tilt.max() < 0.06
    assert gait.slip.max() < 0.02
    assert gait.stance_knee.max() < 0.75
    assert gait.swing_height.min() > 0.025
    assert 0.35 < 1 / gait.step_rate.max() < 1 / gait.step_rate.min() < 0.7


def test_its_feet_do_not_creep_while_it_stands():
    soles = trace(4, 20, command=(0, 0, 0)).soles
    assert np.abs(soles[50:] - soles[50]).max() < 0.003


def test_it_stops_with_its_feet_side_by_side_and_starts_again(env, walk):
    sim, states = env.unwrapped, []
    for step, _ in enumerate(walk(env, 750, name="preview")):
        sim.set_command((0, 0, 0) if 150 <= step < 500 else (0.6, 0, 0))
        states.append(sim.state)
    assert all(state.foot_contact.all() for state in states[350:500])
    assert np.linalg.norm(states[499].com - states[400].com) < 0.01
    assert abs(np.diff(states[499].foot_position[:, 0])[0]) < 0.05
    assert states[749].com[0] - states[649].com[0] == pytest.approx(1.2, abs=0.1)
    assert np.ptp([state.trunk_position[2] for state in states[650:]]) < 0.015


@pytest.mark.parametrize("direction", [0, 90, 180, 270])
@pytest.mark.parametrize(("impulse", "steps"), [(12, False), (50, True)])
def test_standing_it_steps_only_for_a_large_push_and_stands_again(walk, direction, impulse, steps):
    env, landings = gym.make("IPBiped-v0", command=(0, 0, 0)), []
    for step, _ in enumerate(walk(env, 350, name="preview")):
        if step == 75:
            env.unwrapped.push(impulse, direction)
        landings.append(env.unwrapped.state.touchdown.any())
    assert (any(landings), any(landings[-50:]), env.unwrapped.state.fallen) == (steps, False, False)


def test_a_moderate_push_trips_it_from_no_side_at_no_phase():
    envs = gym.make_vec("IPBiped-v0", 32, command=(0.6, 0, 0), num_threads=1)
    policy, (observations, _) = ipgym.load_policy("preview", envs), envs.reset(seed=0)
    phase, side = np.divmod(np.arange(32), 4)
    for step in range(300):
        envs.unwrapped.push(45 * (step == 100 + 6 * phase), 90 * side)
        observations, _, terminated, *_ = envs.step(policy.predict(observations)[0])
        assert not terminated.any()


@pytest.mark.parametrize(
    "options",
    [
        {"robot": {"height": 1.2, "mass": 30}},
        {"robot": {"height": 2.1, "mass": 120, "leg_ratio": 0.45, "leg_asymmetry": 0.04}},
        {"control_hz": 100},
    ],
)
def test_it_walks_on_another_size_or_rate_without_retuning(options):
    lifetimes, gait = measure_walk("preview", 4, 8, **options)
    assert (lifetimes == 8).all()
    assert gait.speed_error.max() < 0.05


def test_its_actions_depend_on_nothing_but_the_observations_since_the_first_step(env, walk):
    observations = np.array([env.reset(seed=0)[0], *walk(env, 80, name="preview")])
    policy = ipgym.load_policy("preview", gym.make("IPBiped-v0"))
    for _ in range(2):
        actions = [policy.predict(observation)[0] for observation in observations[:-1]]
        np.testing.assert_array_equal(
            actions, observations[1:, env.unwrapped.observation_terms["last_action"]]
        )


@pytest.mark.parametrize("size", [0, 1, 1e3, 1e30])
def test_any_finite_observation_gives_a_finite_action(env, size):
    policy, random = ipgym.load_policy("preview", env), np.random.default_rng(0)
    for _ in range(100):
        observations = size * random.standard_normal((16, *env.observation_space.shape))
        observations[:, env.unwrapped.observation_terms["first_step"]] = 0
        assert np.isfinite(policy.predict(observations)[0]).all()


def test_its_inverse_kinematics_undoes_the_forward_kinematics(env):
    chains, random = leg_chains(env.unwrapped.robot), np.random.default_rng(0)
    posed = np.zeros(1, pose_type(chains))[0]
    for chain in [*chains] * 20:
        angles = random.uniform(-0.4, 0.4, 12)
        angles[[3, 9]] = random.uniform(0.2, 1.5)
        set_pose(chain, posed, angles, from_euler(*random.uniform(-0.3, 0.3, 3)))
        leg = solve_leg(
            chain, tuple(posed["trunk_rotation"]), tuple(posed["anchor"][-1]), tuple(posed["rotation"][-1])
        )
        np.testing.assert_allclose(joint_angles(chain, leg), posed["angles"], atol=1e-9)
        centres = [link_point(chain, posed, link, tuple(chain["com"][link])) for link in LINKS]
        np.testing.assert_allclose(link_centres(chain, leg), centres, atol=1e-9)


def test_bad_input_is_refused_by_name(env):
    policy = ipgym.load_policy("preview", env)
    with pytest.raises(InputError, match="call predict first"):
        policy.plan()
    with pytest.raises(InputError, match=r"ahead must be .* 0 or more"):
        policy.plan(-1)
    with pytest.raises(InputError, match=r"transfer of preview must be .* from 0\.05 to 0\.6"):
        load_baseline("preview", env, {"transfer": 1})


def test_tuning_penalises_a_candidate_whose_zmp_strays():
    trials = ZmpTrials(TuningProblem("preview", "IPBiped-v0", 2, {"num_threads": 1}))
    shipped = trials.policy.parameters
    candidates = np.array([list(values.values()) for values in (shipped, shipped | {"head_start": 0.04})])
    penalties = trials.penalties(candidates, np.random.default_rng(0))
    assert penalties["falls"][0] == 0
    assert penalties["zmp"][1] > penalties["zmp"][0] + 0.1


def test_the_picture_is_drawn(tmp_path):
    assert draw_preview(tmp_path).read_bytes().startswith(b"\x89PNG")
