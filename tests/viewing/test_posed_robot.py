"""What a picture holds, worked out without OpenGL."""

import math

import glfw
import mujoco
import numpy as np
import pytest

import ipgym
from ipgym.bodies.choice import choose_robot
from ipgym.envs.registration import robot_kind_of
from ipgym.evaluation.running.playback import PolicyPlayer, Scenario
from ipgym.viewing.posed_robot import PosedRobot
from ipgym.viewing.steering import press


def posed_at_reset(env_id="IPBiped-v0", shape=None, **script):
    """A posed robot at the start of an episode, the moment that it shows, and the point to look at."""
    sim = PolicyPlayer(
        ipgym.Entry("hold"), Scenario(env_id, robot=choose_robot(robot_kind_of(env_id), shape), **script)
    ).sim
    posed = PosedRobot(sim.robot, mujoco.MjData(sim.robot.model))
    return posed, sim.moment(0), posed.set_pose(sim.moment(0))


@pytest.mark.parametrize("aspect", [240 / 272, 640 / 480])
@pytest.mark.parametrize(
    ("env_id", "shape"),
    [
        ("IPBiped-v0", {"leg_ratio": 0.35}),
        ("IPBiped-v0", {"height": 1.0, "leg_ratio": 0.65}),
        ("IPBiped2D-v0", None),
        ("IPQuadruped-v0", None),
    ],
)
def test_the_whole_robot_is_in_the_picture_and_fills_much_of_it(env_id, shape, aspect):
    posed, _, lookat = posed_at_reset(env_id, shape)
    model, view = posed.robot.model, mujoco.MjvCamera()
    posed.fit_camera(view, 90, aspect)
    tilt, parts = math.radians(view.elevation), model.geom_bodyid > 0
    axes = np.array([(1, 0, 0), (0, -math.sin(tilt), math.cos(tilt)), (0, math.cos(tilt), math.sin(tilt))])
    right, up, away = axes @ (posed.data.geom_xpos[parts] - lookat).T
    half_height = (away + view.distance) * math.tan(math.radians(model.vis.global_.fovy / 2))
    radii = model.geom_size[parts, 0]
    reach = np.maximum((np.abs(right) + radii) / aspect, np.abs(up) + radii) / half_height
    assert 0.55 < reach.max() < 0.97


def test_the_light_and_the_camera_rise_with_the_robot():
    posed, moment, lookat = posed_at_reset(terrain=ipgym.Slope(10))
    light = posed.data.light_xpos[0].copy()
    moment.qpos[2] += 5
    moment.state.com[2] += 5
    np.testing.assert_allclose(
        [posed.set_pose(moment) - lookat, posed.data.light_xpos[0] - light], [(0, 0, 5)] * 2
    )


def test_marks_lie_on_the_ground_and_not_on_the_robot():
    slope, angle = posed_at_reset(terrain=ipgym.Slope(10))[0], math.radians(10)
    point, normal = slope.project_to_ground((1.6, 0.3))
    np.testing.assert_allclose(point, (1.6, 0.3, math.tan(angle)), atol=1e-3)
    np.testing.assert_allclose(normal, (-math.sin(angle), 0, math.cos(angle)), atol=1e-6)
    assert slope.project_to_ground((0, 0))[0][2] == pytest.approx(0, abs=1e-6)


def test_a_mark_stays_on_the_edge_of_a_stair_and_does_not_drop_from_a_bridge():
    stairs, bridge = (
        posed_at_reset(terrain=terrain)[0] for terrain in (ipgym.Stairs(-0.1), ipgym.Bridge(swing=0))
    )
    assert [stairs.project_to_ground((x, 0))[0][2] for x in (0.902, 1.0)] == pytest.approx([-0.1, -0.2])
    assert [bridge.project_to_ground((4.6, y))[0][2] for y in (0, 3)] == pytest.approx([-0.2, 0], abs=0.01)


def test_a_planar_robot_ignores_the_sideways_keys_and_is_pushed_forward():
    player = PolicyPlayer(ipgym.Entry("hold"), Scenario("IPBiped2D-v0", command=(0.3, 0, 0)))
    for key in (glfw.KEY_HOME, glfw.KEY_LEFT, glfw.KEY_UP, glfw.KEY_ENTER):
        press(player, key, impulse=10)
    player.step()
    np.testing.assert_allclose(
        [player.env.state.command, player.env.state.push_force], [(0.4, 0, 0), (100, 0, 0)]
    )
