import gymnasium as gym
import numpy as np
import pytest

import ipgym
from benchmarks.gaits import FIRST_SEED, walk as measure_walk
from ipgym.evaluation.gait_tracking import try_gait, write_gait
from ipgym.gait import build_database
from ipgym.gait.cycle import cycle_of
from ipgym.learning.tuning import tune
from ipgym.policies.parameters import read_parameters

pytestmark = pytest.mark.thorough

bodies = pytest.mark.parametrize("env_id", ["IPBiped-v0", "IPBiped2D-v0"])


@pytest.fixture(scope="module")
def cycles(people):
    """A short, slow stride and a long, quick one."""
    steps = build_database(people)
    return [
        cycle_of(steps[np.char.endswith(steps.clips, f"{name}.bvh")]) for name in ("0.7-0.65", "1.1-0.55")
    ]


@bodies
def test_it_walks_each_clip_nearer_to_that_clip_than_to_another(env_id, cycles, tmp_path):
    for own, other in (cycles, cycles[::-1]):
        write_gait(tmp_path / "a.toml", own, env_id)
        tracking = try_gait(tmp_path / "a.toml", env_id, [FIRST_SEED, FIRST_SEED + 1])
        assert tracking.walked == 2
        assert tracking.errors(own)[0] < 6
        assert (tracking.errors(own) < tracking.errors(other))[:2].all()
        assert tracking.cycle.step_time == pytest.approx(own.step_time, rel=0.2)


@bodies
def test_the_shipped_stride_walks_upright_at_slower_commands_too(env_id):
    speeds = np.linspace(0.3, 1.1, 16)
    lifetimes, gait = measure_walk("simbicon:track", 16, 12, env_id, command=np.outer(speeds, (1, 0, 0)))
    assert (lifetimes == 12).all()
    assert gait.speed_error.max() < 0.15
    assert gait.tilt.max() < 0.15
    assert gait.swing_height.min() > 0.03


@bodies
def test_it_is_the_balance_feedback_that_keeps_it_up_when_pushed(env_id, tmp_path):
    def push(policy, envs, step):
        if step == 200:
            envs.push(0.6 * envs.robot.mass, 180 * (np.arange(8) % 2))

    gains = "".join(
        f"{name} = 0\n" for name in ("cd", "cv", "lateral_cd", "lateral_cv", "ankle_cv", "lean_cv")
    )
    (tmp_path / "a.toml").write_text(
        f'format_version = 1\nbaseline = "simbicon:track"\n[parameters]\n{gains}'
    )
    shipped, without = (
        np.sum(measure_walk(source, 8, 9, env_id, direct=push, command=(0.6, 0, 0))[0] == 9)
        for source in ("simbicon:track", tmp_path / "a.toml")
    )
    assert shipped >= 7
    assert without <= 4


def test_tuning_changes_the_gains_and_leaves_the_stride(cycles, tmp_path):
    write_gait(tmp_path / "a.toml", cycles[0], "IPBiped2D-v0")
    start = read_parameters(tmp_path / "a.toml").values
    generation = next(tune("simbicon:track", "IPBiped2D-v0", start=start, population=4))
    changed = {name for name, value in zip(start, generation.values, strict=True) if value != start[name]}
    assert "cd" in changed
    assert changed.isdisjoint({"step_time", "speed", "thigh_0", "knee_7", "ankle_15"})


def test_a_stride_that_goes_nowhere_is_refused(tmp_path):
    (tmp_path / "a.toml").write_text(
        'format_version = 1\nbaseline = "simbicon:track"\n[parameters]\nspeed = 0'
    )
    with pytest.raises(ipgym.InputError, match="the clip's speed"):
        ipgym.load_policy(tmp_path / "a.toml", gym.make("IPBiped-v0"))
