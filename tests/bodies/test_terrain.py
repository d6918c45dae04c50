import math

import gymnasium as gym
import mujoco
import numpy as np
import pytest

from ipgym import Bridge, Course, InputError, Rough, Slope, Stairs, Steps


def started(terrain, env_id="IPBiped-v0", seed=0, **options):
    sim = gym.make(env_id, terrain=terrain, **options).unwrapped
    sim.reset(seed=seed)
    return sim


def height_by_ray(sim, x, y=0.0):
    down = np.array([0, 0, -1.0])
    return 99 - mujoco.mj_ray(sim.model, sim.data, np.array([x, y, 99.0]), down, None, True, -1, None)


@pytest.mark.parametrize(
    ("terrain", "run", "rise"),
    [
        (Slope(10), 5, 5 * math.tan(math.radians(10))),
        (Slope(-6), 5, -5 * math.tan(math.radians(6))),
        (Steps(-0.2), 6, -0.6),
        (Stairs(rise=0.15, tread=0.3), 3, 1.5),
    ],
)
def test_the_ground_rises_as_asked(terrain, run, rise):
    sim = started(terrain)
    assert height_by_ray(sim, 2 + run) - height_by_ray(sim, 2) == pytest.approx(rise)


def test_rough_ground_spans_its_height():
    sim = started(Rough(0.05))
    heights = [height_by_ray(sim, x, 1.0) for x in np.arange(1, 12, 0.05)]
    assert 0 <= min(heights) < 0.015
    assert 0.035 < max(heights) <= 0.05


def test_the_bridge_hangs_with_its_sag_and_swings_by_itself():
    sim, sideways = started(Bridge(length=8, sag=0.3, swing=0.1)), []
    sim.push(50, 180)  # The body falls away from it.
    for _ in range(150):
        sim.step(np.zeros(12))
        sideways.append(sim.data.body("scene/plank5").xpos[1])
    assert sim.data.body("scene/plank5").xpos[2] == pytest.approx(-0.3, abs=0.03)
    assert (min(sideways), max(sideways)) == pytest.approx((-0.1, 0.1), abs=0.03)


@pytest.mark.parametrize("env_id", ["IPBipedTerrain-v0", "IPBiped2DTerrain-v0", "IPQuadrupedTerrain-v0"])
def test_the_terrain_task_starts_each_episode_standing_somewhere_else(env_id):
    envs = gym.make_vec(env_id, 16)
    envs.reset(seed=0)
    state = envs.unwrapped.state
    assert len(set(state.trunk_position[:, 0].round())) > 8
    assert not state.fallen.any()
    np.testing.assert_allclose(state.foot_position[..., 2], state.foot_ground, atol=0.01)


def test_the_option_overrides_the_task_and_can_be_plain_data():
    assert isinstance(gym.make("IPBipedTerrain-v0").unwrapped.robot.terrain, Course)
    assert gym.make("IPBipedTerrain-v0", terrain=None).unwrapped.robot.terrain is None
    assert started(Stairs(0.1, 0.4).settings()).robot.terrain == Stairs(0.1, 0.4)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Slope(80), "degrees of Slope must be a finite number from -35 to 35; got 80"),
        (lambda: Stairs(15, 30), "rise of Stairs must be .* from -0.3 to 0.3"),
        (lambda: Rough(-0.1), "height of Rough must be .* from 0 to 0.3"),
        (lambda: Bridge(sag=0), "sag of Bridge must be .* from 0.08 to 0.8"),
        (lambda: started({"kind": "slop", "degrees": 3}), "did you mean 'slope'"),
        (lambda: started("slope"), "needs a value for degrees"),
        (lambda: started(5), "terrain must be None, one such as ipgym.Slope"),
    ],
)
def test_an_impossible_terrain_is_told_what_is_valid(make, message):
    with pytest.raises(InputError, match=message):
        make()
