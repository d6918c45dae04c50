from pathlib import Path

import gymnasium as gym
import mujoco
import numpy as np
import pytest

from ipgym import InputError, Morphology
from ipgym.bodies.morphology import build_biped

BIPED = build_biped(Morphology())
RECORDING = Path(__file__).with_name("biped_trajectory.csv")


def pinned_trajectory():
    """`qpos` every 0.1 s of a scripted squat, stamp, push and fall, which needs no controller."""
    sim = gym.make("IPBiped-v0").unwrapped
    sim.reset(seed=0)
    rows = []
    for step in range(60):
        if step == 20:
            sim.push(40, 120)
        sim.step(0.15 * np.sin(0.25 * step + np.arange(12)))
        rows.append(sim.data.qpos.copy())
    return np.array(rows[4::5])


def test_the_dynamics_are_those_that_were_recorded():
    """Gaits, recipes and published scores rest on them. A change needs new env ids, not a new recording."""
    np.testing.assert_allclose(pinned_trajectory(), np.loadtxt(RECORDING, delimiter=","), atol=1e-5)


def test_the_body_has_human_limits():
    limits = dict(zip(BIPED.joint_names, BIPED.torque_limits, strict=True))
    foot = BIPED.model.geom("left_foot")
    assert (BIPED.mass, BIPED.leg_length, len(limits)) == (pytest.approx(70), pytest.approx(0.91), 12)
    assert all(limit <= (150 if "ankle" in name else 250) for name, limit in limits.items())
    assert (2 * foot.size[:2] <= (0.26, 0.11)).all()
    assert 0.8 <= max(foot.friction[0], BIPED.model.geom("scene/floor").friction[0]) <= 1.0


def test_no_joint_can_chatter_when_its_actuator_saturates():
    model = BIPED.model
    assert (BIPED.kv * model.opt.timestep * model.dof_invweight0[6:] < 2).all()


def test_the_legs_collide_with_each_other():
    model, data = BIPED.model, mujoco.MjData(BIPED.model)
    data.qpos[2] = 2
    data.joint("left_hip_roll").qpos = -0.2
    mujoco.mj_forward(model, data)
    assert data.ncon > 0


def test_actions_and_targets_convert_both_ways():
    action = np.linspace(-1, 1, 12)
    np.testing.assert_allclose(BIPED.to_action(BIPED.to_targets(action)), action, atol=1e-7)
    np.testing.assert_array_equal(BIPED.to_targets(np.zeros(12)), BIPED.nominal_pose)


def test_a_morphology_gives_the_height_and_mass_asked_for():
    robot = build_biped(Morphology(height=1.4, mass=40))
    assert (robot.mass, robot.leg_length) == pytest.approx((40, 0.91 * 1.4 / 1.75))


def test_an_impossible_morphology_is_told_the_valid_range():
    with pytest.raises(InputError, match=r"height must be .* from 1.0 to 2.5; got 175"):
        Morphology(height=175)
