"""The env ids. Importing this loads neither MuJoCo nor Numba."""

from typing import Any

import gymnasium as gym

from ipgym.core.errors import check_names

EPISODE_SECONDS = 20

ENVS = {
    "IPBiped-v0": ("", "walk straight at a speed drawn per episode, 0.3 to 1.0 m/s"),
    "IPBipedPush-v0": ("Push", "the same under random pushes"),
    "IPBipedStand-v0": ("Stand", "stay put under random pushes; stepping is allowed"),
    "IPBipedJoystick-v0": ("Joystick", "follow commands in every direction, turning and stopping"),
}
"""Each id's task, and what it asks for."""


def register() -> None:
    for env_id, (task, _) in ENVS.items():
        gym.register(
            env_id,
            entry_point="ipgym.envs.single:LeggedEnv",
            vector_entry_point="ipgym.envs.vector:LeggedVectorEnv",
            max_episode_steps=EPISODE_SECONDS * 50,
            kwargs={"task": task},
        )


def make_batch(env_id: str, count: int, **options: Any) -> Any:
    """`gym.make_vec` for one of our ids, with episodes of the usual length at any control rate."""
    check_names("env", [env_id], ENVS)
    if isinstance(rate := options.get("control_hz"), int | float) and 1 <= rate < 1e6:
        options.setdefault("max_episode_steps", round(EPISODE_SECONDS * rate))
    return gym.make_vec(env_id, num_envs=count, **options)
