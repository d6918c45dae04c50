"""Train PPO with ipgym's recipe, and push it beside a baseline. `python train_with_sb3.py [STEPS]`"""

import sys

from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import ipgym

recipe = ipgym.recipe("IPBipedPush-v0")
venv = VecNormalize(ipgym.make_sb3_vec_env("IPBipedPush-v0", n_envs=256, seed=0), gamma=recipe["gamma"])
model = PPO(env=venv, seed=0, **recipe).learn(
    int(sys.argv[1]) if sys.argv[1:] else 2_000_000, progress_bar=True
)
print(ipgym.evaluate_push_recovery({"ppo": model, "coros": "coros"}, quick=True, directions=[0, 90]))
