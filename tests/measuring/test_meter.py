"""The meter on whole robots: ipgym's own against their envs, and others' against plain loops."""

import copy
import dataclasses
import pickle
import subprocess
import sys

import gymnasium as gym
import mujoco
import numpy as np
import pytest

import ipgym
from benchmarks.measuring import GYMNASIUM, UNITREE, load, plain_zmp, stagger
from benchmarks.pages import ROOT
from ipgym.measuring.sensing import sense
from tests.robots import real_robot


def assert_alike(ours, theirs, atol, skip=()):
    for name, expected in dataclasses.asdict(theirs).items():
        value = getattr(ours, name)
        assert (type(value), value.dtype, value.shape) == (type(expected), expected.dtype, expected.shape)
        if name not in skip:
            np.testing.assert_allclose(value, expected, atol=atol, rtol=0, err_msg=name)


@pytest.mark.parametrize(
    ("env_id", "policy", "terrain"),
    [
        ("IPBiped-v0", "coros", None),
        ("IPBiped-v0", "coros", ipgym.Stairs(-0.03, 0.3)),
        ("IPBiped-v0", "coros", ipgym.Rough(0.04)),
        ("IPBiped2D-v0", "simbicon:run", None),
        ("IPQuadruped-v0", "raibert", None),
    ],
    ids=str,
)
@pytest.mark.thorough
def test_on_our_own_envs_it_gives_the_envs_balance(env_id, policy, terrain, walk):
    env = gym.make(env_id, command=(0.8, 0, 0 if "2D" in env_id else 0.2), terrain=terrain)
    sim = env.unwrapped
    meter, steps_needed = ipgym.BalanceMeter(sim.model), set()
    assert meter.feet == tuple(leg.foot for leg in sim.robot.legs)
    for step, _ in enumerate(walk(env, 200, name=policy)):
        ours, theirs = meter.measure(sim.data), sim.balance
        if step == 100:
            sim.push(0.5 * sim.robot.mass)
        if step >= 5:  # By now both have a last velocity and a last support.
            # A flight's ZMP is on the ground itself.
            assert_alike(ours, theirs, 1e-9, skip=["zmp", "support_polygon"])
            np.testing.assert_allclose(ours.zmp, theirs.zmp, atol=1e-9 if theirs.zmp_valid else 5e-3)
            corners = (np.unique(balance.support_polygon.round(8), axis=0) for balance in (ours, theirs))
            np.testing.assert_allclose(*corners, atol=2e-8)
            steps_needed.add(int(ours.steps_to_capture))
    assert len(steps_needed) > 1


def test_on_the_bridge_the_capture_point_is_over_the_planks_as_in_the_env(walk):
    env = gym.make("IPBiped-v0", terrain=ipgym.Bridge(swing=0.1), command=(0.6, 0, 0))
    sim = env.unwrapped
    meter, errors, sways = ipgym.BalanceMeter(sim.model), [], []
    for _ in walk(env, 300):
        ours = meter.measure(sim.data)
        errors.append(np.linalg.norm(ours.capture_point - sim.balance.capture_point))
        sways.append(np.linalg.norm(sim.state.support_velocity))
    assert np.percentile(errors, 95) < 1e-3
    assert np.median(sways[150:]) > 0.03


@pytest.mark.parametrize("robot", GYMNASIUM | UNITREE)
@pytest.mark.thorough
def test_on_others_robots_the_zmp_is_that_of_a_plain_loop_and_the_motion_is_fresh(robot):
    model = mujoco.MjModel.from_xml_path(str(real_robot((GYMNASIUM | UNITREE)[robot])))
    meter, fresh, supported = ipgym.BalanceMeter(model), mujoco.MjData(model), 0
    for data in stagger(model, episodes=2, seed=1):
        balance, expected = meter.measure(data), plain_zmp(model, data)
        assert all(np.isfinite(value).all() for value in vars(balance).values())
        assert balance.zmp_valid == (expected is not None)
        if balance.zmp_valid:
            assert np.linalg.norm(balance.zmp - expected) < 1e-6
            supported += 1
        fresh.qpos, fresh.qvel = data.qpos, data.qvel
        mujoco.mj_forward(model, fresh)
        jacobian, spin = np.zeros((2, 3, model.nv))
        mujoco.mj_jacSubtreeCom(model, fresh, jacobian, 1)
        mujoco.mj_angmomMat(model, fresh, spin, 1)
        np.testing.assert_allclose(balance.com, fresh.subtree_com[1], atol=1e-12)
        np.testing.assert_allclose(balance.com_velocity, jacobian @ data.qvel, atol=1e-9)
        np.testing.assert_allclose(balance.angular_momentum, spin @ data.qvel, atol=1e-9)
    assert supported > 30
    assert len(sense.signatures) == 1, "every robot must share the compiled code"


@pytest.mark.parametrize("robot", ["Humanoid-v5", "Ant-v5", "Walker2d-v5"])
def test_a_single_call_agrees_with_a_new_meter_and_neither_changes_a_bit(robot):
    model = load(robot)
    meter, written, flights = ipgym.BalanceMeter(model), pickle.dumps(model), set()
    for step, data in enumerate(stagger(model, episodes=1)):
        if step % 5 == 0:
            before = pickle.dumps(data)
            meter.reset()
            balance = ipgym.measure_balance(model, data)
            assert_alike(balance, meter.measure(data), 1e-12)
            assert pickle.dumps(data) == before
            flights.add(bool(balance.zmp_valid))
    assert pickle.dumps(model) == written
    assert flights == {False, True}


def test_a_single_call_compiles_nothing():
    program = """if True:
        import mujoco, numba.core.event
        from ipgym import measure_balance
        from benchmarks.measuring import load
        model = load("Hopper-v5")
        data = mujoco.MjData(model)
        mujoco.mj_step(model, data, 200)
        with numba.core.event.install_recorder("numba:compiler_lock") as recorder:
            print(measure_balance(model, data).zmp_valid, len(recorder.buffer))
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=ROOT)
    assert done.stdout.split() == ["True", "0"], done.stderr


@pytest.fixture
def hopper():
    model = load("Hopper-v5")
    data = mujoco.MjData(model)
    data.qvel[0] = 0.5
    mujoco.mj_step(model, data, 100)
    return model, data


def acceleration(balance):
    return 9.81 * (balance.com[0] - balance.cart_table_zmp[0]) / (balance.com[2] - balance.zmp[2])


def test_a_first_call_takes_the_acceleration_of_the_instant_and_later_ones_the_mean(hopper):
    model, data = hopper
    meter = ipgym.BalanceMeter(model)
    data.xfrc_applied[1, 0] = 40
    mujoco.mj_forward(model, data)
    first, soon = meter.measure(data), copy.copy(data)
    soon.qvel += 1e-7 * data.qacc
    soon.qpos += 1e-7 * data.qvel
    change = ipgym.measure_balance(model, soon).com_velocity[0] - first.com_velocity[0]
    assert acceleration(first) == pytest.approx(change / 1e-7, rel=1e-3)

    mujoco.mj_step(model, data, 10)
    later = meter.measure(data)
    assert acceleration(later) == pytest.approx((later.com_velocity - first.com_velocity)[0] / 0.02)
    assert_alike(meter.measure(data), later, 0)


@pytest.mark.parametrize("change", ["rewind", "other data", "new pose", "pickle"])
def test_the_meter_forgets_what_does_not_lead_up_to_the_data(change, hopper):
    model, data = hopper
    meter = ipgym.BalanceMeter(model)
    meter.measure(data)
    mujoco.mj_step(model, data, 10)
    meter.measure(data)
    if change == "new pose":
        data.qvel[0] += 1
    else:
        mujoco.mj_step(model, data, 10)
    data.time *= change != "rewind"
    data = copy.copy(data) if change == "other data" else data
    meter = pickle.loads(pickle.dumps(meter)) if change == "pickle" else meter
    mujoco.mj_forward(model, data)
    assert_alike(meter.measure(data), ipgym.measure_balance(model, data), 1e-12)


def test_a_short_reach_takes_more_steps(hopper):
    model, data = hopper
    data.qvel[0] = 1.5
    assert ipgym.BalanceMeter(model).measure(data).steps_to_capture == 1
    assert ipgym.BalanceMeter(model, step_reach=0.05).measure(data).steps_to_capture == 5


def test_bad_arguments_are_named(hopper):
    model, data = hopper
    with pytest.raises(ipgym.InputError, match=r"must be a mujoco\.MjModel; got MjData"):
        ipgym.measure_balance(data, model)
    with pytest.raises(ipgym.InputError, match=r"must be a mujoco\.MjData; got NoneType"):
        ipgym.measure_balance(model, None)
    with pytest.raises(ipgym.InputError, match="of another model: its qpos has length 15, not 6"):
        ipgym.measure_balance(model, mujoco.MjData(load("Ant-v5")))
    with pytest.raises(ipgym.InputError, match="step_reach must be a finite number"):
        ipgym.BalanceMeter(model, step_reach=-1)
    data.qpos[0] = np.nan
    with pytest.raises(ipgym.InputError, match="must be finite"):
        ipgym.measure_balance(model, data)
    model.opt.gravity = (0, -9.81, 0)
    with pytest.raises(ipgym.InputError, match="gravity must point down the z axis"):
        ipgym.BalanceMeter(model)


@pytest.mark.parametrize("name", ["hopper", "ant", "humanoid"])
def test_after_mj_step1_the_forces_are_those_that_the_next_step_applies(name):
    model = mujoco.MjModel.from_xml_path(str(real_robot(name)))
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_EULER
    data, meter, reference = mujoco.MjData(model), ipgym.BalanceMeter(model), ipgym.BalanceMeter(model)
    random, loads = np.random.default_rng(0), []
    for _ in range(200):
        mujoco.mj_step1(model, data)
        before, solved = pickle.dumps(data), copy.copy(data)
        mujoco.mj_forward(model, solved)
        forces = meter.measure(data).foot_force
        np.testing.assert_allclose(forces, reference.measure(solved).foot_force, atol=1e-4)
        assert pickle.dumps(data) == before
        loads.append(forces[:, 2].sum())
        data.ctrl[:] = random.uniform(-0.2, 0.2, model.nu)
        mujoco.mj_step2(model, data)
    assert max(loads) > 9.81 * model.body_mass.sum()


@pytest.mark.parametrize("integrator", mujoco.mjtIntegrator.__members__.values(), ids=str)
@pytest.mark.parametrize("solver", mujoco.mjtSolver.__members__.values(), ids=str)
def test_after_mj_step_the_forces_are_never_solved_again(integrator, solver, monkeypatch):
    model = mujoco.MjModel.from_xml_path(str(real_robot("ant")))
    model.opt.integrator, model.opt.solver = integrator, solver
    data, meter, random = mujoco.MjData(model), ipgym.BalanceMeter(model), np.random.default_rng(0)
    monkeypatch.setattr(mujoco, "mj_forward", lambda *_: pytest.fail(f"solved again at {data.time} s"))
    for _ in range(200):
        data.ctrl[:] = random.uniform(-1, 1, model.nu)
        mujoco.mj_step(model, data)
        meter.update(data)


def test_a_sleeping_robot_is_supported_and_stays_asleep():
    model = mujoco.MjModel.from_xml_string("""<mujoco><option><flag sleep="enable"/></option><worldbody>
        <geom type="plane" size="0 0 1"/>
        <body pos="0 0 0.1"><freejoint/><geom name="foot" type="box" size=".2 .1 .1" mass="5"/></body>
        </worldbody></mujoco>""")
    data, meter = mujoco.MjData(model), ipgym.BalanceMeter(model, feet=["foot"])
    mujoco.mj_step(model, data, 500)
    for _ in range(30):
        balance = meter.measure(data)
        assert balance.foot_force[0, 2] == pytest.approx(5 * 9.81, rel=0.01)
        assert (data.tree_asleep[0] >= 0, data.ncon, balance.zmp_valid) == (True, 0, True)
        mujoco.mj_step(model, data)
