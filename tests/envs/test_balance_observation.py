import copy
import pickle

import gymnasium as gym
import mujoco
import numpy as np
import pytest
from gymnasium.envs.mujoco import MujocoEnv
from gymnasium.utils.env_checker import check_env

import ipgym
from benchmarks.measuring import GYMNASIUM, UNITREE, plain_zmp
from ipgym.envs.balance_observation import DEFAULT_TERMS
from tests.robots import real_robot

pytestmark = pytest.mark.filterwarnings("ignore:.*(infinity|unwrapped version|symmetric and normalized)")

ALL_TERMS = [*DEFAULT_TERMS, "support_polygon", "support_size"]


def wrapped(env_id, **options):
    return ipgym.BalanceObservation(gym.make(env_id), **options)


def actions(env, count):
    env.action_space.seed(0)
    return [0.3 * env.action_space.sample() for _ in range(count)]


@pytest.mark.parametrize("env_id", GYMNASIUM)
@pytest.mark.thorough
def test_it_passes_the_checker_and_leaves_the_env_as_it_was(env_id):
    env, bare = wrapped(env_id), gym.make(env_id)
    check_env(env, skip_render_check=True)
    size, supported = bare.observation_space.shape[0], 0
    np.testing.assert_array_equal(env.reset(seed=1)[0][:size], bare.reset(seed=1)[0])
    for action in actions(env, 60):
        (ours, *our_rest), (theirs, *their_rest) = env.step(action), bare.step(action)
        np.testing.assert_equal((ours[:size], our_rest), (theirs, their_rest))
        assert np.isfinite(ours).all()
        if ours[env.balance_terms["zmp_valid"]]:
            zmp = plain_zmp(bare.unwrapped.model, bare.unwrapped.data)
            distance = np.linalg.norm((zmp - env.balance.com)[:2])
            assert np.linalg.norm(ours[env.balance_terms["zmp"]]) == pytest.approx(distance, abs=1e-9)
            supported += 1
    assert supported > 10


class PlainEnv(MujocoEnv):
    def __init__(self, path):
        self.metadata = {"render_modes": ["human", "rgb_array", "depth_array", "rgbd_tuple"]}
        super().__init__(str(path), 10, None)
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (self.model.nq,), np.float64)

    def reset_model(self):
        self.set_state(self.model.key_qpos[0], self.np_random.normal(0, 0.1, self.model.nv))
        return self.data.qpos.copy()

    def step(self, action):
        self.do_simulation(action, self.frame_skip)
        return self.data.qpos.copy(), 0.0, False, False, {}


@pytest.mark.thorough
@pytest.mark.parametrize("name", UNITREE.values())
def test_an_env_around_a_unitree_robot_passes_the_checker(name):
    env = ipgym.BalanceObservation(PlainEnv(real_robot(name)))
    check_env(env, skip_render_check=True, skip_close_check=True)
    assert len(env.feet) == (4 if name == "go1" else 2)


def test_the_terms_are_those_of_our_own_envs():
    inner = gym.make("IPBiped-v0", command=(0.6, 0, 0.5), observations={"support_polygon": True})
    env, policy = ipgym.BalanceObservation(inner, terms=ALL_TERMS[:-1]), ipgym.load_policy("coros", inner)
    observation, _ = env.reset(seed=0)
    for step in range(100):
        observation = env.step(policy.predict(observation[: inner.observation_space.shape[0]])[0])[0]
        for name, place in env.balance_terms.items() if step >= 5 else ():
            own = observation[inner.unwrapped.observation_terms[name]]
            np.testing.assert_allclose(observation[place], own, atol=1e-6, err_msg=name)
    assert observation.dtype == np.float32


@pytest.mark.parametrize("env_id", ["Humanoid-v5", "Ant-v5", "Walker2d-v5"])
def test_the_terms_do_not_depend_on_position_or_yaw(env_id):
    """Beyond the part of the floor that is drawn. Elliptic cones, because pyramids have a direction."""
    runs = []
    for shift, yaw in ((0, 0), (150, 2.0)):
        env = wrapped(env_id, terms=ALL_TERMS)
        env.reset(seed=0)
        sim = env.unwrapped
        sim.model.opt.cone, sim.model.opt.tolerance = mujoco.mjtCone.mjCONE_ELLIPTIC, 1e-14
        sim.model.opt.solver = mujoco.mjtSolver.mjSOL_NEWTON
        qpos, qvel, turn = sim.data.qpos.copy(), sim.data.qvel.copy(), np.zeros(4)
        qpos[0] += shift
        if env_id != "Walker2d-v5":
            mujoco.mju_axisAngle2Quat(turn, np.array([0, 0, 1.0]), yaw)
            mujoco.mju_mulQuat(qpos[3:7], turn, qpos[3:7].copy())
            mujoco.mju_rotVecQuat(qvel[:3], qvel[:3].copy(), turn)
        sim.set_state(qpos, qvel)
        start = env.balance_terms["foot_contact"].start
        runs.append(np.array([env.step(action)[0][start:] for action in actions(env, 25)]))
    np.testing.assert_allclose(runs[0][1:], runs[1][1:], atol=1e-5)
    assert set(runs[0][:, env.balance_terms["zmp_valid"].start - start]) == {0, 1}


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_a_vector_env_gives_what_single_ones_do_across_resets(mode):
    single = wrapped("Hopper-v5")
    expected, is_over, resets = single.reset(seed=4)[0], False, 0
    envs = gym.make_vec("Hopper-v5", 2, vectorization_mode=mode, wrappers=[ipgym.BalanceObservation])
    np.testing.assert_array_equal(envs.reset(seed=3)[0][1], expected)
    for action in actions(single, 400):
        resets += is_over
        expected, _, is_over, *_ = (single.reset()[0], 0, False) if is_over else single.step(action)
        np.testing.assert_array_equal(envs.step(np.array([action, action]))[0][1], expected)
    envs.close()
    assert resets > 0


@pytest.mark.parametrize(
    "clone", [lambda env: pickle.loads(pickle.dumps(env)), copy.deepcopy, lambda env: gym.make(env.spec)]
)
def test_a_copy_observes_its_own_env(clone):
    env = wrapped("Walker2d-v5", feet=["foot_left", "foot"], terms=["foot_force", "zmp"])
    env.reset(seed=5)
    runs = []
    for each in (clone(env), env):
        each.reset(seed=0)
        runs.append([each.step(action)[0] for action in actions(env, 30)])
    np.testing.assert_array_equal(*runs)
    assert np.ptp(runs[0], axis=0)[env.balance_terms["zmp"]][0] > 0.01


def test_it_follows_an_env_that_builds_a_new_model():
    env = wrapped("Hopper-v5")
    sim = env.unwrapped
    sim.model = copy.copy(sim.model)
    sim.model.body_pos[1, 0] += 5
    sim.data = mujoco.MjData(sim.model)
    env.reset(seed=0)
    assert env.balance.com[0] == pytest.approx(5, abs=0.1)


def test_a_dict_gets_a_key_of_its_own():
    inner = gym.make("Hopper-v5")
    space = gym.spaces.Dict(body=inner.observation_space)
    env = ipgym.BalanceObservation(gym.wrappers.TransformObservation(inner, lambda o: {"body": o}, space))
    observation, _ = env.reset(seed=0)
    assert observation in env.observation_space
    np.testing.assert_allclose(observation["balance"], wrapped("Hopper-v5").reset(seed=0)[0][11:], atol=1e-6)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: wrapped("Swimmer-v5"), "not a legged robot"),
        (lambda: wrapped("InvertedPendulum-v5"), "not a legged robot"),
        (lambda: wrapped("Pusher-v5"), "not a legged robot"),
        (lambda: wrapped("CartPole-v1"), "CartPoleEnv is not a MuJoCo env"),
        (lambda: wrapped("Hopper-v5", terms=["zmq"]), "did you mean 'zmp'"),
        (lambda: wrapped("Hopper-v5", terms="zmp"), "terms must be a list"),
        (lambda: wrapped("Hopper-v5", feet=["fot"]), "did you mean 'foot'"),
        (lambda: wrapped("Hopper-v5").balance, r"call reset\(\)"),
        (lambda: ipgym.BalanceObservation(gym.make_vec("Hopper-v5")), r"wrappers=\[ipgym"),
        (
            lambda: ipgym.BalanceObservation(gym.wrappers.FrameStackObservation(gym.make("Hopper-v5"), 2)),
            "must be a flat Box",
        ),
    ],
)
def test_what_cannot_be_wrapped_is_refused_with_the_cause(make, message):
    with pytest.raises(ipgym.InputError, match=message):
        make()
