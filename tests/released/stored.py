"""Files that name ipgym's classes by module path, as a release wrote them, and what using each one gives.

To write a release's folder, run this file in it with that release installed. It uses only public names.
"""

import gzip
import json
import os
import pickle
import shutil
import tempfile
from pathlib import Path

import gymnasium as gym
import mujoco
import numpy as np

import ipgym
from ipgym.cli import main

DATASET = "ipgym/IPBiped/coros-v0"
RUN = Path(__file__).resolve().parent.parent / "pins" / "run-1"


def step(env, steps=5):
    is_sb3 = hasattr(env, "step_async")
    shape = (env.num_envs, *env.action_space.shape) if is_sb3 else env.action_space.shape
    return [env.step(np.full(shape, 0.02, np.float32))[0] for _ in range(steps)][-1]


def started(env, steps=25):
    env.reset() if hasattr(env, "step_async") else env.reset(seed=0)
    step(env, steps)
    return env


def residual(env_id, baseline):
    return lambda: started(ipgym.with_residual(gym.make(env_id), baseline)), step


def restore(snapshot):
    env = gym.make("IPBipedFootsteps-v0").unwrapped
    env.restore(snapshot)
    return step(env)


def styled_coros():
    env = gym.make("IPHumanoid-v0")
    policy = ipgym.load_policy("coros", env)
    policy.set_style(lean=0.2)
    policy.set_arms("march")
    return started(ipgym.with_residual(env, policy))


def imported_robot():
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "robot.xml")
        file.write_text(gym.make("IPBiped-v0").unwrapped.robot.new_spec().to_xml())
        return gym.make("IPBiped-v0", robot=file).unwrapped.robot


def act(policy):
    return policy.predict(gym.make("IPBiped-v0").reset(seed=0)[0])[0]


def measure(meter):
    data = mujoco.MjData(meter.model)
    mujoco.mj_step(meter.model, data, 200)
    mujoco.mj_forward(meter.model, data)
    return meter.measure(data).com


PICKLES = {
    "env": (lambda: started(gym.make("IPBipedPush-v0", robot=ipgym.Morphology(mass=60))), step),
    "vector-env": (lambda: started(gym.make_vec("IPBiped-v0", 2, terrain=ipgym.Slope(3))), step),
    "reduced-env": (lambda: started(gym.make("IPLipm-v0"), 1), lambda env: step(env, 1)),
    "skill-env": (lambda: started(gym.make("IPHumanoidCarry-v0"), 5), step),
    "sb3-env": (lambda: started(ipgym.make_sb3_vec_env("IPBiped-v0", 2, seed=0).venv), step),
    "snapshot": (lambda: started(gym.make("IPBipedFootsteps-v0")).unwrapped.snapshot(), restore),
    "reference-env": (lambda: started(ipgym.with_reference_reward(gym.make("IPBiped-v0"), "hold")), step),
    "residual-coros": residual("IPBiped-v0", "coros"),
    "residual-planar": residual("IPBiped2D-v0", "simbicon:skip"),
    "residual-preview": residual("IPBiped-v0", "preview"),
    "residual-raibert": residual("IPQuadruped-v0", "raibert"),
    "residual-styled": (styled_coros, step),
    "residual-capture": (
        lambda: started(ipgym.with_residual(gym.make("IPLipm-v0"), "capture"), 1),
        lambda env: step(env, 1),
    ),
    "balance-wrapper": (lambda: ipgym.BalanceObservation(gym.make("Hopper-v5")), lambda e: step(started(e))),
    "meter": (lambda: ipgym.BalanceMeter(gym.make("Hopper-v5").unwrapped.model), measure),
    "network": (lambda: ipgym.load_policy(RUN, gym.make("IPBiped-v0")), act),
    "imported-robot": (imported_robot, lambda robot: step(started(gym.make("IPBiped-v0", robot=robot), 1))),
    "entry": (lambda: ipgym.Entry("hold", name="still"), lambda entry: len(entry.name)),
    "results": (
        lambda: ipgym.evaluate_push_recovery("capture", quick=True, directions=[0]),
        lambda results: [results.policies[0].j50.value, len(str(results))],
    ),
}
"""For each file: how to make the object, and how to use it once it is loaded again."""


def use_pickle(folder, name):
    return PICKLES[name][1](pickle.loads(gzip.decompress((folder / f"{name}.pkl.gz").read_bytes())))


def use_dataset(folder):
    """A data set stores its env's spec as JSON, with the entry point's path."""
    spec = gym.envs.registration.EnvSpec.from_json((folder / "dataset-env-spec.json").read_text())
    return gym.make(spec).reset(seed=0)[0]


def use_sac(folder):
    from stable_baselines3 import SAC

    return SAC.load(folder / "sac.zip").predict(np.ones(90, np.float32), deterministic=True)[0]


def store(folder):
    for name, (make, _) in PICKLES.items():
        (folder / f"{name}.pkl.gz").write_bytes(gzip.compress(pickle.dumps(make()), mtime=0))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MINARI_DATASETS_PATH"] = scratch
        main(["record", "coros", "--episodes", "1"])
        metadata = json.loads(Path(scratch, DATASET, "data", "metadata.json").read_text())
        (folder / "dataset-env-spec.json").write_text(metadata["env_spec"] + "\n")
        settings, run = Path(scratch, "small.toml"), Path(scratch, "run")
        settings.write_text("recipe.model.policy_kwargs.net_arch = [8]")
        main(["train", "--algo", "sac", "--steps", "64", "--settings", str(settings), "--out", str(run)])
        shutil.copy(run / "model.zip", folder / "sac.zip")
    values = {name: use_pickle(folder, name) for name in PICKLES}
    values |= {"dataset": use_dataset(folder), "sac": use_sac(folder)}
    rounded = {name: np.round(np.ravel(value).astype(float), 5).tolist() for name, value in values.items()}
    lines = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in rounded.items()]
    (folder / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    store(Path.cwd())
