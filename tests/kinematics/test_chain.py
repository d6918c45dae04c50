import mujoco
import numpy as np
import pytest

from ipgym import Morphology
from ipgym.bodies.builtin import build_biped
from ipgym.core.rotations import from_euler
from ipgym.kinematics.chain import gravity_torque, jacobian_column, leg_chains, pose_type, set_pose
from ipgym.kinematics.inverse import solve_leg_ik, solve_orientation

ROBOT = build_biped(Morphology())
CHAINS = leg_chains(ROBOT)


def posed(leg, angles, base=(1.0, 0.0, 0.0, 0.0)):
    pose = np.zeros(1, pose_type(CHAINS))[0]
    set_pose(CHAINS[leg], pose, np.array(angles), base)
    return pose


@pytest.mark.parametrize("leg", range(2))
@pytest.mark.parametrize("seed", range(3))
def test_positions_jacobians_and_gravity_torques_are_mujocos(leg, seed):
    random = np.random.default_rng(seed)
    model, data = ROBOT.model, mujoco.MjData(ROBOT.model)
    angles, base = random.uniform(*ROBOT.joint_limits.T), from_euler(*random.uniform(-0.5, 0.5, 3))
    data.qpos[:] = (0, 0, 0, *base, *angles)
    mujoco.mj_forward(model, data)
    foot, jacobian = data.body(ROBOT.legs[leg].foot), np.zeros((3, model.nv))
    mujoco.mj_jacBody(model, data, jacobian, None, foot.id)

    pose, dofs = posed(leg, angles, base), 6 + CHAINS[leg]["joint"]
    columns = [jacobian_column(pose, k, tuple(foot.xpos)) for k in range(6)]
    torques = [gravity_torque(CHAINS[leg], pose, k, ROBOT.gravity) for k in range(6)]
    np.testing.assert_allclose(pose["anchor"][-1], foot.xpos, atol=1e-12)
    np.testing.assert_allclose(columns, jacobian[:, dofs].T, atol=1e-12)
    np.testing.assert_allclose(torques, data.qfrc_bias[dofs], atol=1e-9)


@pytest.mark.parametrize("ankle", [(0.3, 0.1, -0.72), (-0.25, 0.3, -0.7), (0.1, -0.05, -0.75)])
def test_inverse_kinematics_puts_a_level_foot_where_it_is_asked(ankle):
    pose, level = posed(0, ROBOT.nominal_pose), from_euler(0.0, 0.0, 0.0)
    solve_leg_ik(CHAINS[0], pose, ankle, 0.0)
    np.testing.assert_allclose(pose["anchor"][-1], ankle, atol=2e-3)
    solve_orientation(CHAINS[0], pose, 4, 6, level)
    assert abs(pose["rotation"][-1][1:3]).max() < 0.07  # The ankle may be at its limit.


def test_a_goal_out_of_reach_gets_a_straight_leg_that_points_at_it():
    pose = posed(0, ROBOT.nominal_pose)
    solve_leg_ik(CHAINS[0], pose, (1.2, 0.09, -1.6), 0.0)
    np.testing.assert_allclose(pose["anchor"][-1], (0.84 * 0.6, 0.09, -0.84 * 0.8), atol=1e-3)
