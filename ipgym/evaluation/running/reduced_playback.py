"""Running a policy on a reduced model, to be watched."""

from typing import Any

import gymnasium as gym
import numpy as np

from ipgym.core.errors import InputError, check_count, check_number
from ipgym.evaluation.entries import Entry
from ipgym.policies.interface import simulation_of
from ipgym.policies.loading import load_policy
from ipgym.viewing.moment import Clip


def record_steps(
    entry: Entry,
    env_id: str,
    seed: int = 0,
    command: Any = None,
    seconds: float = 8.0,
    impulse: float = 0.0,
    direction: float = 90.0,
    push_time: float = 3.0,
    **conditions: Any,
) -> Clip:
    """Play for some seconds, or to a fall. With no impulse, the only disturbances are the task's own."""
    if conditions:
        raise InputError(f"{env_id} is a reduced model: it takes no {' or '.join(conditions)}")
    check_number("seconds", seconds, 0, 600)
    check_number("the push's time", push_time, 0, seconds if impulse else np.inf)
    options = {"command": command, "disturbance": float(not impulse), **(entry.env_options or {})}
    env = gym.make(env_id, **options).unwrapped
    sim, policy = simulation_of(env), load_policy(entry.source, env, normalize=entry.normalize)
    observation, _ = env.reset(seed=check_count("seed", seed, 0))
    moments = [sim.moment(0)]
    if impulse:
        sim.push(impulse, direction, 0.1, max(push_time - moments[0].state.time, 0))
    sim.on_tick = lambda rows: moments.extend([sim.moment(0)] * int(rows[0]))
    state, starts, has_fallen = None, np.ones(1, bool), False
    while moments[-1].state.time < seconds and not has_fallen:
        action, state = policy.predict(observation, state=state, episode_start=starts, deterministic=True)
        observation, _, has_fallen, *_ = env.step(np.ravel(action))
        starts = np.zeros(1, bool)
    shown = [moment for moment in moments if moment.state.time <= seconds + 1e-9] or moments
    return Clip(entry.label, sim.dt, shown)
