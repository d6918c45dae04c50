"""Sensing on uneven and moving ground, and with other feet, against plain loops over MuJoCo's own data."""

import gymnasium as gym
import mujoco
import numpy as np
import pytest
from scipy.spatial import ConvexHull

from ipgym import Bridge, Course, Rough, Slope, Stairs, Steps

TERRAINS = [Slope(-10), Steps(0.04, 0.7), Stairs(-0.03, 0.3), Rough(0.04), Bridge(), Course()]


def ground_contacts(sim):
    """The position of each loaded ground contact, the force on the body there, and the ground's part."""
    model = sim.model
    for index, contact in enumerate(sim.data.contact):
        is_ground = model.body_rootid[model.geom_bodyid[contact.geom]] != model.body("trunk").id
        wrench = np.zeros(6)
        mujoco.mj_contactForce(model, sim.data, index, wrench)
        if is_ground.any() and wrench[0] > 0:
            force = contact.frame.reshape(3, 3).T @ wrench[:3] * (1 if is_ground[0] else -1)
            yield contact.pos.copy(), force, model.geom_bodyid[contact.geom[is_ground][0]]


@pytest.mark.parametrize("terrain", TERRAINS, ids=repr)
@pytest.mark.thorough
def test_the_zmp_and_the_capture_point_are_those_of_the_real_support(terrain, walk):
    env = gym.make("IPBiped-v0", terrain=terrain, command=(0.8, 0, 0))
    sim, heights = env.unwrapped, []
    for _ in walk(env, 250):
        if not (contacts := list(ground_contacts(sim))):
            continue
        points, forces, _ = map(np.array, zip(*contacts, strict=True))
        balance = sim.balance
        moment = np.cross(points - balance.zmp, forces).sum(axis=0)
        assert np.linalg.norm(moment[:2]) / forces[:, 2].sum() < 1e-3
        assert points[:, 2].min() - 1e-6 <= balance.zmp[2] <= points[:, 2].max() + 1e-6
        lead = (balance.com_velocity - sim.state.support_velocity)[:2]
        omega = np.sqrt(9.81 / (balance.com[2] - balance.zmp[2]))
        np.testing.assert_allclose(balance.capture_point, balance.com[:2] + lead / omega)
        heights.append(balance.zmp[2])
    assert not sim.state.fallen
    assert np.ptp(heights) > 0.015


def test_the_support_moves_with_the_plank_and_a_foot_on_it_does_not_slip(walk):
    env = gym.make("IPBiped-v0", terrain=Bridge(swing=0.1), command=(0.6, 0, 0))
    sim, speeds, slips = env.unwrapped, [], []
    for _ in walk(env, 400):
        contacts = list(ground_contacts(sim))
        if len({part for *_, part in contacts}) == 1 and sim.balance.foot_contact.sum() == 1:
            jacobian = np.zeros((3, sim.model.nv))
            mujoco.mj_jac(sim.model, sim.data, jacobian, None, sim.balance.zmp, contacts[0][2])
            speeds.append((sim.state.support_velocity, jacobian @ sim.data.qvel))
            slips.append(sim.state.foot_slip.sum())
    ours, plain = np.transpose(speeds, (1, 0, 2))
    assert np.percentile(np.abs(ours - plain), 98) < 1e-3
    assert np.median(slips) < 0.3 * np.median(np.linalg.norm(plain, axis=1))


@pytest.mark.parametrize("terrain", TERRAINS, ids=repr)
def test_the_height_scan_is_what_rays_find(terrain, walk):
    env = gym.make("IPBiped-v0", terrain=terrain, command=(0.8, 0, 0.1), observations={"height_scan": True})
    *_, observation = walk(env, 100)
    sim, state = env.unwrapped, env.unwrapped.state
    sim.model.geom_group[sim.model.body_rootid[sim.model.geom_bodyid] == sim.model.body("trunk").id] = 5
    only_ground, down = np.array([1, 0, 0, 0, 0, 0], np.uint8), np.array([0, 0, -1.0])
    (c, s), expected = state.facing, []
    for ahead in np.linspace(-0.4, 1.4, 10) * 0.91:
        for left in np.array([-0.3, 0, 0.3]) * 0.91:
            start = state.trunk_position + np.array([c * ahead - s * left, s * ahead + c * left, 0])
            depth = mujoco.mj_ray(sim.model, sim.data, start, down, only_ground, True, -1, None)
            expected.append(start[2] - depth - state.support_height)
    np.testing.assert_allclose(observation[sim.observation_terms["height_scan"]], expected, atol=1e-5)


def test_four_point_feet_span_their_polygon_and_a_lifted_one_leaves_it():
    sim = gym.make("IPQuadruped-v0").unwrapped
    sim.reset(seed=0)
    action = np.zeros(12)
    for lifted, size in ((0.0, 4), (0.4, 3)):
        action[sim.robot.joint_names.index("front_left_knee")] = lifted
        for _ in range(40 if size == 4 else 5):
            sim.step(action)
        balance, feet = sim.balance, sim.state.foot_position
        assert balance.support_size == balance.foot_contact.sum() == size
        np.testing.assert_allclose(feet[balance.foot_contact, 2], 0, atol=2e-3)
        hull = ConvexHull(feet[balance.foot_contact, :2])
        assert balance.zmp_margin == pytest.approx(-(hull.equations @ (*balance.zmp[:2], 1)).max(), abs=2e-3)
    assert feet[0, 2] > 0.03


def test_a_planar_margin_is_the_distance_to_the_heel_or_the_toe():
    sim = gym.make("IPBiped2D-v0").unwrapped
    sim.reset(seed=0)
    for _ in range(15):
        sim.step(np.zeros(6))
    places, zmp = [point[0] for point, *_ in ground_contacts(sim)], sim.balance.zmp[0]
    assert sim.balance.zmp_margin == pytest.approx(min(zmp - min(places), max(places) - zmp), abs=1e-3)
    assert sim.balance.zmp_margin > 0.02
