"""The ten released policies. They are outside data, so their tests are skipped without it."""

import os
from pathlib import Path

import pytest

POLICIES = Path(os.environ.get("IPGYM_TEST_DATA", Path(__file__).parents[3] / "shared" / "data")) / "policies"

# The mean over 15 s at a command of 0.6 m/s, from the README beside the data.
REFERENCE_SPEEDS = {
    "rl_mjlab_g1": 0.56,
    "holosoma_ppo_g1": 0.44,
    "holosoma_fastsac_g1": 0.49,
    "rl_lab_g1": 0.59,
    "rl_gym_g1": 0.68,
    "playground_g1": 0.66,
    "playground_go1": 0.62,
    "rl_gym_h1": 0.57,
    "booster_t1": 0.52,
    "robogauge_go2": 0.48,
}
NAMES = tuple(REFERENCE_SPEEDS)

needs_released = pytest.mark.skipif(
    not POLICIES.is_dir(), reason="the released policies are outside data: set IPGYM_TEST_DATA"
)


def released(name):
    """The path of a released policy's description."""
    return POLICIES / name / f"{name}.toml"
