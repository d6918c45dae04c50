"""What the baselines derive from an imported robot's feet, inertia and actuators."""

import copy

import gymnasium as gym
import mujoco
import numpy as np
import pytest

import ipgym
from benchmarks.gaits import walk
from ipgym.baselines.common.gains import apparent_inertia
from ipgym.baselines.common.model import controller_model, update_kinematics
from ipgym.baselines.coros import COROS
from ipgym.baselines.coros.adaptation import adapt_gait, foot_extent
from ipgym.baselines.coros.controller import Coros
from ipgym.baselines.coros.ground import estimate_slope
from ipgym.baselines.raibert.model import quadruped_model
from ipgym.baselines.raibert.parameters import GAITS
from ipgym.bodies.builtin import builtin_robot, scale_factors
from ipgym.bodies.imported.assembly import import_robot
from ipgym.core.records import record
from tests.robots import real_robot, write_humanoid

DT = 0.02
GAIT = COROS.gait_parameters("biped")


def humanoid(folder, edits=None, **how):
    """The test humanoid, with pieces of its MJCF replaced."""
    scene = write_humanoid(folder, **how)
    text = (body := scene.with_name("body.xml")).read_text()
    for old, new in (edits or {}).items():
        assert old in text
        text = text.replace(old, new)
    body.write_text(text)
    return import_robot(scene)


def model_of(robot):
    return controller_model(robot, DT, Coros.speed_range)


def adapted(robot):
    return adapt_gait(GAIT, robot, model_of(robot))


def test_a_foot_is_measured_from_its_ankle(tmp_path):
    robot = humanoid(tmp_path)  # The box is 0.2 by 0.09 m, and its middle is 0.03 m ahead of the ankle.
    extent = np.multiply(foot_extent(robot), scale_factors(robot).length)
    np.testing.assert_allclose(extent, (0.07, 0.13, 0.045, 0.045), atol=1e-6)


def test_the_built_in_shape_needs_no_adaptation():
    assert adapted(builtin_robot("biped")) == pytest.approx(GAIT)


def test_thrust_keeps_the_centre_of_pressure_as_far_inside_a_short_heel(tmp_path):
    robot, builtin = humanoid(tmp_path, {'pos="0.03 0 -0.04"': 'pos="0.08 0 -0.04"'}), builtin_robot("biped")
    shift = adapted(robot)["most_thrust"] * robot.com_height / robot.gravity
    builtin_shift = GAIT["most_thrust"] * builtin.com_height / builtin.gravity
    assert shift / 0.02 == pytest.approx(builtin_shift / 0.08, rel=1e-4)  # over each heel's length


def test_the_gap_between_the_feet_is_the_same_for_wider_feet_and_hips(tmp_path):
    def gap(name, edits, foot_width):
        policy = ipgym.load_policy("coros", gym.make("IPBiped-v0", robot=humanoid(tmp_path / name, edits)))
        return policy._params["clearance"][0] - foot_width

    plain = gap("plain", {}, 0.09)
    assert gap("feet", {'size="0.1 0.045': 'size="0.1 0.07'}, 0.14) == pytest.approx(plain)
    assert gap("hips", {"0.08 -0.1": "0.16 -0.1"}, 0.09) == pytest.approx(plain)


def test_given_parameters_are_not_adapted(tmp_path):
    env = gym.make("IPBiped-v0", robot=humanoid(tmp_path))
    assert Coros(env, GAIT).parameters == GAIT
    assert Coros(env).parameters != GAIT
    assert Coros(gym.make("IPBiped-v0")).parameters == GAIT


def test_apparent_inertia_is_a_torque_over_the_acceleration_that_it_adds(tmp_path):
    robot = humanoid(tmp_path)
    model, data = copy.copy(robot.model), robot.posed(robot.nominal_pose)
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_EULER  # Then the gains add nothing to the inertia.
    for name, inertia in zip(robot.joint_names, apparent_inertia(robot), strict=True):
        dof, accelerations = model.joint(name).dofadr[0], []
        for torque in (0.0, 1.0):
            data.qfrc_applied[:] = torque * np.eye(model.nv)[dof]
            mujoco.mj_forward(model, data)
            accelerations.append(data.qacc_smooth[dof])
        assert inertia == pytest.approx(1 / np.ptp(accelerations))


def test_the_gains_imitated_on_soft_actuators_are_stable(tmp_path):
    robot = humanoid(tmp_path, {'kp="400" kv="15"': 'kp="60" kv="1"'}, actuator="position")
    model, inertia = model_of(robot), apparent_inertia(robot)
    assert (model["builtin_kp"] > robot.kp).all()
    angle, rate = np.ones(len(inertia)), np.zeros(len(inertia))
    for _ in range(500):  # Each joint alone, with the added torque held for a whole action.
        added = (model["builtin_kp"] - robot.kp) * angle + (
            model["builtin_damping"] - model["damping"]
        ) * rate
        for _ in range(20):
            rate -= (robot.kp * angle + robot.kv * rate + added) / inertia * DT / 20
            angle += rate * DT / 20
    assert np.abs(angle).max() < 0.01


def test_a_hip_yaws_no_faster_than_its_torque_can_drive_its_damper(tmp_path):
    robot = humanoid(tmp_path, {'yaw" axis': 'yaw" damping="120" axis'})
    assert model_of(robot)["max_hip_yaw_rate"] == pytest.approx(60 / 120)


def test_raibert_adds_nothing_to_the_built_in_actuators():
    robot = builtin_robot("quadruped")
    model = quadruped_model(robot, DT, GAITS["trot"])
    np.testing.assert_array_equal(model["builtin_damping"], model["damping"])
    assert model["height"] == robot.trunk_height


@pytest.mark.thorough
def test_a_foot_that_cannot_roll_measures_only_the_forward_slope():
    model, memory = model_of(import_robot(real_robot("h1"))), np.zeros(1, Coros.memory_type)[0]
    obs = record(
        joint_angles=np.zeros(10),
        joint_rates=np.zeros(10),
        trunk_attitude=(0.1, -0.2),  # The whole robot is rolled, and pitched toes up.
        trunk_angular_velocity=np.zeros(3),
        foot_force=(0.0, 0.0, 1.0, 0.0, 0.0, 0.0),
    )
    update_kinematics(model, obs)
    estimate_slope(model, obs, memory, record(slope_rate=1 / DT, steady_foot=1.0))
    np.testing.assert_allclose(memory["slope"], (np.tan(0.2), 0), atol=1e-9)


@pytest.mark.thorough
def test_coros_walks_on_small_feet_untuned(tmp_path):
    robot = humanoid(tmp_path, {'size="0.1 0.045': 'size="0.06 0.025'})
    lifetimes, gait = walk("coros", 3, 10, robot=robot, command=[(0.3, 0, 0), (0.6, 0, 0), (0.9, 0, 0)])
    assert (lifetimes == 10).all()
    assert gait.speed_error.max() < 0.1
    assert gait.slip.max() < 0.05
