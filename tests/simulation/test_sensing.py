import copy
import itertools
import math

import gymnasium as gym
import mujoco
import numpy as np
import pytest
from scipy.spatial import ConvexHull


def ground_contacts(sim):
    """The slow, plain way: each ground contact's geom, position and force on the body."""
    floor = sim.model.geom("scene/floor").id
    for index, contact in enumerate(sim.data.contact):
        if floor in contact.geom:
            wrench = np.zeros(6)
            mujoco.mj_contactForce(sim.model, sim.data, index, wrench)
            force = contact.frame.reshape(3, 3).T @ wrench[:3] * (1 if contact.geom[0] == floor else -1)
            yield sim.model.geom(contact.geom[contact.geom != floor][0]).name, contact.pos.copy(), force


def point_of_no_moment(points, forces):
    """On the plane at the load-weighted height of the contacts."""
    middle = np.average(points, axis=0, weights=forces[:, 2])
    moment = np.cross(points - middle, forces).sum(axis=0)
    return middle + np.cross((0, 0, 1), moment) / forces[:, 2].sum()


def pushed_walk(env, walk):
    for step, _ in enumerate(walk(env, 250)):
        if step == 100:
            env.unwrapped.push(60, 70)
        yield env.unwrapped


def test_a_standing_body_presses_with_its_weight_under_its_centre_of_mass(walk):
    env = gym.make("IPBiped-v0", command=(0, 0, 0))
    *_, _ = walk(env, 200)
    balance = env.unwrapped.balance
    np.testing.assert_allclose(balance.foot_force.sum(axis=0) / (70 * 9.81), (0, 0, 1), atol=0.01)
    np.testing.assert_allclose([balance.zmp[:2], balance.capture_point], [balance.com[:2]] * 2, atol=2e-3)
    assert balance.foot_contact.all()
    assert balance.zmp_margin > 0.05
    assert balance.steps_to_capture == 0


def test_zmp_forces_and_centres_of_pressure_match_a_loop_over_the_contacts(env, walk):
    checked = 0
    for sim in pushed_walk(env, walk):
        balance, contacts = sim.balance, [contact for contact in ground_contacts(sim) if contact[2][2] > 0]
        assert balance.zmp_valid == bool(contacts)
        places = {"": balance.zmp, "left": balance.foot_cop[0], "right": balance.foot_cop[1]}
        forces = {
            "": balance.foot_force.sum(axis=0),
            "left": balance.foot_force[0],
            "right": balance.foot_force[1],
        }
        for side, place in places.items():
            if own := [(point, force) for name, point, force in contacts if name.startswith(side)]:
                points, loads = np.transpose(own, (1, 0, 2))
                assert np.linalg.norm(place - point_of_no_moment(points, loads)) < 1e-3
                np.testing.assert_allclose(forces[side], loads.sum(axis=0), atol=1e-6)
                checked += 1
    assert checked > 450


def test_the_polygon_is_the_hull_of_the_contacts_and_holds_the_zmp(env, walk):
    sizes = set()
    for sim in pushed_walk(env, walk):
        balance, points = sim.balance, np.array([point[:2] for _, point, _ in ground_contacts(sim)])
        sizes.add(int(balance.support_size))
        if len(points) >= 3:
            polygon = balance.support_polygon[: balance.support_size]
            assert ConvexHull(polygon).volume == pytest.approx(ConvexHull(points).volume)
        if points.size:  # Friction at corners that sink unequally can shift it a little outside.
            assert balance.zmp_margin > -3e-3
    assert {2, 4} < sizes


def test_motion_describes_the_state_just_returned(env, walk):
    for sim in pushed_walk(env, walk):
        fresh, balance = copy.copy(sim.data), sim.balance
        mujoco.mj_forward(sim.model, fresh)
        mujoco.mj_subtreeVel(sim.model, fresh)
        trunk = fresh.body("trunk")
        np.testing.assert_allclose(balance.com, trunk.subtree_com, atol=1e-12)
        np.testing.assert_allclose(balance.com_velocity, trunk.subtree_linvel, atol=1e-10)
        np.testing.assert_allclose(balance.angular_momentum, trunk.subtree_angmom, atol=1e-9)
        omega = math.sqrt(9.81 / (balance.com[2] - balance.zmp[2]))
        np.testing.assert_allclose(balance.capture_point, (balance.com + balance.com_velocity / omega)[:2])


def test_the_cart_table_zmp_accounts_for_the_change_in_velocity(env, walk):
    rows = [env.unwrapped.balance for _ in walk(env, 100)]
    for before, after in itertools.pairwise(rows):
        acceleration = 9.81 * (after.com[:2] - after.cart_table_zmp) / (after.com[2] - after.zmp[2])
        np.testing.assert_allclose(before.com_velocity[:2] + 0.02 * acceleration, after.com_velocity[:2])


def test_in_flight_the_zmp_is_marked_and_lies_under_the_centre_of_mass(env):
    env.reset(seed=0)
    env.unwrapped.data.qpos[2] += 0.5
    observation, *_ = env.step(np.zeros(12))
    balance = env.unwrapped.balance
    assert (balance.zmp_valid, balance.support_size, balance.foot_contact.any()) == (False, 0, False)
    np.testing.assert_allclose(balance.zmp, (*balance.com[:2], 0), atol=2e-3)
    assert np.isfinite(observation).all()


def test_a_low_trunk_is_a_fall_even_with_only_the_feet_down(env):
    env.reset(seed=0)
    squat = env.unwrapped.robot.to_action([0, 0, 1.6, 2.2, 0.65, 0] * 2)
    while not env.step(squat)[2]:
        assert env.unwrapped.state.trunk_position[2] >= 0.6 * env.unwrapped.robot.trunk_height - 2e-3
    assert all(name.endswith("foot") for name, _, _ in ground_contacts(env.unwrapped))


def test_the_head_on_the_ground_is_a_fall_even_with_a_high_trunk(env):
    env.reset(seed=0)
    env.unwrapped.data.qpos[2:7] = (0.835, 0, 1, 0, 0)
    assert env.step(np.zeros(12))[4]["fallen"]
    assert env.unwrapped.state.trunk_position[2] > 0.8
