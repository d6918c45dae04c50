"""What pins an env id. `python -m tests.pins.recording` records each id that has no recording yet."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np

from ipgym.envs.registration import ENVS, REDUCED

FOLDER = Path(__file__).with_name("envs")
IDS = [*ENVS, *REDUCED]


def record(env_id):
    """A scripted squat and push, which needs no controller, and is too short for rounding to matter."""
    env = gym.make(env_id)
    sim, is_reduced = env.unwrapped, env_id in REDUCED
    first, _ = env.reset(seed=0)
    if not is_reduced:
        sim.push(0.3 * sim.robot.mass, 180)
    rewards = []
    for step in range(2 if is_reduced else 30):
        action = 0.1 * np.sin(0.25 * step + np.arange(env.action_space.shape[0]))
        last, reward, *_, info = env.step(action)
        rewards.append(reward)
    names = {
        "observation terms": [[name, part.start, part.stop] for name, part in sim.observation_terms.items()],
        "actions": list(sim._world.action_names),
        "spaces": [str(env.observation_space), str(env.action_space)],
        "episode steps": env.spec.max_episode_steps,
        "info": list(info),
        "reward terms": list(info["reward_terms"]),
    }
    numbers = {
        "first observation": first,
        "last observation": last,
        "rewards": rewards,
        "last reward terms": list(info["reward_terms"].values()),
    }
    if not is_reduced:
        push = sim._world.pushes[0, 0]
        numbers["the task's next push"] = [push[name] for name in ("start", "impulse", "direction")]
        numbers["the scene"] = [
            sim.model.ngeom,
            *sim.data.geom_xpos.mean(axis=0),
            sim.model.hfield_data.sum(),
        ]
    return names, {name: np.round(np.array(values, float), 5).tolist() for name, values in numbers.items()}


if __name__ == "__main__":
    for env_id in IDS:
        if not (path := FOLDER / f"{env_id}.json").exists():
            names, numbers = record(env_id)
            lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in (names | numbers).items()]
            path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
