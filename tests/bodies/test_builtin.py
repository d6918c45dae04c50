from pathlib import Path

import gymnasium as gym
import mujoco
import numpy as np
import pytest

from ipgym import InputError, Morphology
from ipgym.bodies.builtin import KINDS, builtin_robot
from ipgym.envs.registration import ROBOTS

BIPED = builtin_robot("biped")
every_kind = pytest.mark.parametrize("kind", KINDS)


def pinned_trajectory(stem):
    """`qpos` every 0.1 s of a scripted squat, stamp and push, which needs no controller."""
    sim = gym.make(f"{stem}-v0").unwrapped
    sim.reset(seed=0)
    rows = []
    for step in range(60):
        if step == 20:
            sim.push(40 * (sim.robot.mass / 70), 180 if sim.robot.is_planar else 120)
        sim.step(0.15 * np.sin(0.25 * step + np.arange(sim.model.nu)))
        rows.append(sim.data.qpos.copy())
    return np.array(rows[4::5])


@pytest.mark.parametrize("stem", ROBOTS)
def test_the_dynamics_are_those_that_were_recorded(stem):
    """Gaits, recipes and published scores rest on them. A change needs new env ids, not a new recording."""
    recording = Path(__file__).with_name(f"{ROBOTS[stem][0]}_trajectory.csv")
    np.testing.assert_allclose(pinned_trajectory(stem), np.loadtxt(recording, delimiter=","), atol=1e-5)


def test_the_biped_has_human_limits():
    limits = dict(zip(BIPED.joint_names, BIPED.torque_limits, strict=True))
    foot = BIPED.model.geom("left_foot")
    assert (BIPED.mass, BIPED.leg_length, len(limits)) == (pytest.approx(70), pytest.approx(0.91), 12)
    assert all(limit <= (150 if "ankle" in name else 250) for name, limit in limits.items())
    assert (2 * foot.size[:2] <= (0.26, 0.11)).all()
    assert 0.8 <= max(foot.friction[0], BIPED.model.geom("scene/floor").friction[0]) <= 1.0


def test_the_planar_biped_is_that_of_the_simbicon_paper():
    robot = builtin_robot("biped2d")
    model, sole = robot.model, robot.soles[0]
    parts = [model.body(name) for name in ("trunk", "left_thigh", "left_shank", "left_foot")]
    assert [part.mass[0] for part in parts] == [70, 5, 4, 1]
    assert [part.pos[2] for part in parts[2:]] == [-0.45, -0.45]
    assert (robot.mass, 2 * (sole.half_size[0] + sole.rounding)) == pytest.approx((90, 0.2))
    assert (set(robot.kp), set(robot.kv), model.nv) == ({300}, {30}, 9)


@every_kind
def test_no_joint_can_chatter_when_its_actuator_saturates(kind):
    robot = builtin_robot(kind)
    assert (robot.kv * robot.model.opt.timestep * robot.model.dof_invweight0[-len(robot.kv) :] < 2).all()


@pytest.mark.parametrize(
    ("kind", "joint", "angle"),
    [("biped", "left_hip_roll", -0.2), ("quadruped", "front_left_hip_roll", -0.46)],
)
def test_the_legs_collide_with_each_other(kind, joint, angle):
    model = builtin_robot(kind).model
    data = mujoco.MjData(model)
    data.qpos[2] = 2
    data.joint(joint).qpos = angle
    mujoco.mj_forward(model, data)
    assert data.ncon > 0


def test_actions_and_targets_convert_both_ways():
    action = np.linspace(-1, 1, 12)
    np.testing.assert_allclose(BIPED.to_action(BIPED.to_targets(action)), action, atol=1e-7)
    np.testing.assert_array_equal(BIPED.to_targets(np.zeros(12)), BIPED.nominal_pose)


@pytest.mark.parametrize("env_id", ["IPBiped2D-v0", "IPQuadruped-v0"])
def test_a_morphology_is_only_for_the_3d_biped_and_the_humanoid(env_id):
    with pytest.raises(InputError, match="only the 3D biped and the humanoid have a height"):
        gym.make(env_id, robot=Morphology(height=1.5))


def test_a_planar_body_refuses_sideways_commands_and_pushes():
    sim = gym.make("IPBiped2D-v0").unwrapped
    sim.reset(seed=0)
    with pytest.raises(InputError, match=r"only commands of \(forward, 0, 0\)"):
        sim.set_command((0.5, 0, 0.1))
    with pytest.raises(InputError, match="only at 0 or 180 degrees"):
        sim.push(10, 90)
