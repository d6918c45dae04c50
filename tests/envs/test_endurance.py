import gc
import tracemalloc

import numpy as np
import pytest

from benchmarks.endurance import abuse
from ipgym.envs.registration import ENVS, REDUCED, make_batch
from tests.tiers import tiered


@pytest.mark.parametrize("env_id", tiered([*ENVS, *REDUCED]))
def test_wild_actions_and_huge_pushes_end_episodes_and_nothing_worse(env_id):
    envs = make_batch(env_id, 6, autoreset_mode="SameStep")
    envs.reset(seed=0)
    assert abuse(envs, 100, np.random.default_rng(0)).falls >= 3


@pytest.mark.thorough
def test_nothing_piles_up_over_steps_pushes_and_resets():
    envs, random, sizes = make_batch("IPBipedPush-v0", 6), np.random.default_rng(0), []
    envs.reset(seed=0)
    abuse(envs, 100, random)
    tracemalloc.start()
    for _ in range(2):
        abuse(envs, 400, random)
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 30_000  # Python's own caches still grow by some kilobytes.
