"""The ten released policies load as they are, and walk as in the reference. `pytest -s` prints the speeds."""

import numpy as np
import pytest

import ipgym
from tests.descriptions.plain_loop import PlainLoop
from tests.descriptions.released import NAMES, REFERENCE_SPEEDS, needs_released, released
from tests.descriptions.side_by_side import follow_batch, make

pytestmark = [pytest.mark.thorough, needs_released]

SETTLING, MEASURED = 100, 750  # Control steps: 2 s and 15 s.


@pytest.mark.parametrize("name", NAMES)
def test_it_walks_at_the_reference_speed(name):
    speeds = []
    with make(released(name)) as env:
        policy, memory = ipgym.load_policy(released(name), env), None
        obs, _ = env.reset(seed=0)
        for _ in range(SETTLING + MEASURED):
            action, memory = policy.predict(obs, memory)
            obs, _, terminated, _, _ = env.step(action)
            assert not terminated
            state = env.unwrapped.state
            speeds.append(state.com_velocity[:2] @ state.facing)
    speed = np.mean(speeds[SETTLING:])
    print(f"\n{name}: {speed:.3f} m/s; the reference is {REFERENCE_SPEEDS[name]}")
    assert speed == pytest.approx(REFERENCE_SPEEDS[name], abs=0.05)


@pytest.mark.parametrize("name", NAMES)
def test_the_plain_loop_gives_the_reference_speed(name):
    walk = PlainLoop(released(name), "servos").walk(17)
    assert len(walk) == SETTLING + MEASURED
    assert walk[SETTLING:, 0].mean() == pytest.approx(REFERENCE_SPEEDS[name], abs=0.02)


@pytest.mark.parametrize("name", NAMES)
def test_a_batch_gives_the_plain_loops_observations_and_actions_through_resets(name):
    follow_batch(released(name), 20, pd="servos")
