import gymnasium as gym
import mujoco
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from ipgym import InputError, Morphology
from ipgym.bodies.builtin import build_biped

shapes = st.builds(
    Morphology,
    height=st.floats(1.0, 2.5),
    mass=st.floats(15, 200),
    leg_ratio=st.floats(0.35, 0.65),
    leg_asymmetry=st.floats(-0.1, 0.1),
)


@settings(max_examples=25)
@given(shapes)
def test_the_body_has_the_proportions_asked_for_and_cannot_chatter(shape):
    robot = build_biped(shape)
    model, data = robot.model, mujoco.MjData(robot.model)
    mujoco.mj_kinematics(model, data)
    hips = data.body("trunk").xpos[2]
    left, right = (hips - data.geom(leg.foot).xpos[2] + model.geom(leg.foot).size[2] for leg in robot.legs)
    height = data.geom("head").xpos[2] + model.geom("head").size[0] - hips + (left + right) / 2
    measured = (
        height,
        model.body_mass.sum(),
        (left + right) / 2 / height,
        2 * (left - right) / (left + right),
    )
    assert measured == pytest.approx(
        (shape.height, shape.mass, shape.leg_ratio, shape.leg_asymmetry), abs=1e-6
    )
    assert (robot.kv * model.opt.timestep * model.dof_invweight0[6:] < 2).all()


def test_gains_and_limits_grow_with_the_weight_times_the_leg_length():
    default, other = build_biped(Morphology()), build_biped(Morphology(height=1.4, mass=40, leg_ratio=0.45))
    factor = (40 * 1.4 * 0.45) / (70 * 0.91)
    np.testing.assert_allclose([other.kp / default.kp, other.torque_limits / default.torque_limits], factor)


def test_unequal_legs_start_with_both_soles_on_the_ground():
    sim = gym.make("IPBiped-v0", robot=Morphology(leg_asymmetry=0.05)).unwrapped
    sim.reset(seed=0)
    np.testing.assert_allclose(sim.state.foot_position[:, 2], 0, atol=0.006)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"height": 175}, r"height must be .* from 1.0 to 2.5; got 175"),
        ({"leg_ratio": 52}, r"leg_ratio must be .* from 0.35 to 0.65; got 52"),
        ({"leg_asymmetry": 5}, r"leg_asymmetry must be .* from -0.1 to 0.1; got 5"),
    ],
)
def test_an_impossible_morphology_is_told_the_valid_range(setting, message):
    with pytest.raises(InputError, match=message):
        Morphology(**setting)
