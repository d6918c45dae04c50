import mujoco
import numpy as np
import pytest
from scipy.optimize import least_squares

from ipgym.bodies.builtin import builtin_robot
from ipgym.core.rotations import IDENTITY, from_euler
from ipgym.kinematics.chain import leg_chains, pose_type, set_pose
from ipgym.kinematics.point_foot import foot_centre, joint_velocities_for, solve_point_foot_ik

ROBOT = builtin_robot("quadruped")
CHAINS = leg_chains(ROBOT)


def posed(chain, angles, base=IDENTITY):
    pose = np.zeros(1, pose_type(CHAINS))[0]
    set_pose(chain, pose, np.array(angles), base)
    return pose


def mujocos_foot(leg, angles, base):
    """Its position and Jacobian."""
    data, jacobian = mujoco.MjData(ROBOT.model), np.zeros((3, ROBOT.model.nv))
    data.qpos[:] = (0, 0, 0, *base, *np.tile(angles, 4))
    mujoco.mj_fwdPosition(ROBOT.model, data)
    foot = data.geom(ROBOT.legs[leg].foot)
    mujoco.mj_jacGeom(ROBOT.model, data, jacobian, None, foot.id)
    return foot.xpos.copy(), jacobian[:, 6 + CHAINS[leg]["joint"]]


@pytest.mark.parametrize("leg", range(4))
def test_it_finds_the_angles_and_rates_with_which_mujoco_moved_the_foot(leg):
    random = np.random.default_rng(leg)
    for _ in range(20):
        angles, rates = random.uniform((-0.8, -1.5, 0.7), (0.8, 0.1, 2.2)), random.uniform(-1, 1, 3)
        base = from_euler(*random.uniform(-0.5, 0.5, 3))
        foot, jacobian = mujocos_foot(leg, angles, base)
        pose = posed(CHAINS[leg], ROBOT.nominal_pose, base)
        solve_point_foot_ik(CHAINS[leg], pose, tuple(foot))
        np.testing.assert_allclose(pose["angles"], angles, atol=1e-3)
        np.testing.assert_allclose(
            joint_velocities_for(pose, tuple(foot), tuple(jacobian @ rates)), rates, atol=0.03
        )


@pytest.mark.parametrize("seed", range(10))
def test_the_axes_may_be_skew_apart_and_of_either_sign(seed):
    random, chain = np.random.default_rng(seed), CHAINS.copy()[0]
    signs = random.choice([-1, 1], 3)
    axes = chain["axis"] * signs[:, None] + random.uniform(-0.2, 0.2, (3, 3))
    chain["axis"] = axes / np.linalg.norm(axes, axis=1, keepdims=True)
    chain["limits"] = np.sort(chain["limits"] * signs[:, None])
    chain["anchor"][0] += random.uniform(-0.08, 0.08, 3)
    start = ROBOT.nominal_pose[:3] * signs
    goal = foot_centre(chain, posed(chain, start + random.uniform(-0.6, 0.6, 3)))

    pose = posed(chain, start)
    solve_point_foot_ik(chain, pose, goal)
    np.testing.assert_allclose(foot_centre(chain, pose), goal, atol=1e-4)


@pytest.mark.parametrize("goal", [(0.6, 0.2, -0.5), (-0.3, 0.11, -0.4), (0.23, 0.7, -0.2), (3.0, 2.0, -6.0)])
def test_a_goal_out_of_reach_gets_the_nearest_pose_within_the_limits(goal):
    chain, pose = CHAINS[0], posed(CHAINS[0], ROBOT.nominal_pose)
    low, high = chain["limits"].T

    def miss(angles):
        return np.subtract(foot_centre(chain, posed(chain, angles)), goal)

    best = least_squares(miss, ROBOT.nominal_pose[:3], bounds=(low, high))
    solve_point_foot_ik(chain, pose, goal)
    assert ((low <= pose["angles"]) & (pose["angles"] <= high)).all()
    assert np.linalg.norm(miss(pose["angles"])) == pytest.approx(np.linalg.norm(best.fun), abs=2e-3)


def test_a_straight_leg_gets_finite_rates():
    pose = posed(CHAINS[0], np.zeros(12))
    assert np.abs(joint_velocities_for(pose, foot_centre(CHAINS[0], pose), (0.0, 0.0, -1.0))).max() < 1
