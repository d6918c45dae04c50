import gymnasium as gym
import numpy as np

from ipgym.core.records import box, record
from ipgym.policies.interface import robot_simulation_of


def test_equal_records_share_one_type_so_that_kernels_need_not_compare_them():
    first, second = (box(record(mass=mass, inner=record(arm=np.zeros(3)))) for mass in (1.0, 2.0))
    assert first.dtype is second.dtype
    assert (first["mass"], second["mass"]) == (1.0, 2.0)


def test_a_second_env_has_the_first_ones_record_types(env):
    assert robot_simulation_of(gym.make("IPBiped-v0")).states.dtype is robot_simulation_of(env).states.dtype
