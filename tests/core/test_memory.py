import tracemalloc

import gymnasium as gym
import pytest

import ipgym
from ipgym.core import memory
from ipgym.learning.recipes import resolve_recipe
from ipgym.learning.settings import Settings


@pytest.fixture(autouse=True)
def _on_a_small_machine(monkeypatch):
    monkeypatch.setattr(memory, "installed_memory", lambda: 2**31)


@pytest.mark.parametrize(
    ("count", "history", "cause"),
    [(10**9, 1, "num_envs must be"), (10_000, 1, "10,000 envs.*2 GiB"), (4096, 1000, "history of 1000")],
)
def test_a_batch_that_cannot_fit_is_refused_before_it_is_made(count, history, cause):
    gym.make_vec("IPBiped-v0", 1)  # The imports are not to be counted.
    tracemalloc.start()
    with pytest.raises(ipgym.InputError, match=cause):
        gym.make_vec("IPBiped-v0", count, history=history)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


@pytest.mark.parametrize(
    ("algo", "recipe", "cause"),
    [
        ("ppo", {"model": {"n_steps": 10**9}}, "n_steps times envs"),
        ("ppo", {"model": {"batch_size": 10**12}}, "batch_size"),
        ("ppo", {"model": {"policy_kwargs": {"net_arch": [10**5, 10**5]}}}, "net_arch"),
        ("ppo", {"cloning_steps": 10**11}, "cloning_steps"),
        ("sac", {"model": {"buffer_size": 10**11}}, "buffer_size"),
    ],
)
def test_a_recipe_that_cannot_fit_is_refused_by_name(algo, recipe, cause):
    with pytest.raises(ipgym.InputError, match=f"{cause}.*would take about"):
        resolve_recipe(Settings("IPBiped-v0", algo, recipe=recipe))
