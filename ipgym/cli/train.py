"""`ipgym train`"""

import itertools
from pathlib import Path
from typing import Any

from ipgym.cli.conditions import read_options
from ipgym.cli.console import progress_bar
from ipgym.core.errors import InputError


def main(
    env: str | None = None,
    out: Path | None = None,
    robot: Path | None = None,
    algo: str | None = None,
    steps: int | None = None,
    seed: int | None = None,
    options: Path | None = None,
    resume: bool = False,
) -> None:
    """Train a policy with Stable-Baselines3.

    Args:
        env: The env id. If not given, IPBiped-v0, or the plain id that suits --robot.
        out: The run folder. A new one under runs/ if not given.
        robot: A robot of your own: its MJCF file, or its description.
        algo: ppo (if not given) or sac.
        steps: How many steps to take in all. The recipe's own if not given.
        seed: 0 if not given.
        options: A TOML file of env options, such as rewards and observations.
        resume: Continue the run in --out from its last checkpoint.
    """
    from ipgym.bodies.choice import names_a_file
    from ipgym.bodies.imported.assembly import import_robot
    from ipgym.bodies.stock import KINDS
    from ipgym.learning import training

    env_options, usual_env = read_options(options, robot) or None, "IPBiped-v0"
    if env_options and names_a_file(env_options.get("robot")):
        own = import_robot(
            env_options["robot"]
        )  # The run keeps the description, whatever becomes of its file.
        env_options["robot"], usual_env = own.description, KINDS[own.kind]
    if resume:
        out = _resumable(out, {"env": env, "algo": algo, "seed": seed, "env_options": env_options})
    env, algo = env or usual_env, algo or "ppo"
    folder = out or _new_folder(f"{env}-{algo}")

    with progress_bar() as bar:
        task = bar.add_task("training", total=None, note="starting")

        def report(progress: training.Progress) -> None:
            note = f"episodes {progress.episode_seconds:.1f} s, speed error {progress.speed_error:.2f} m/s"
            bar.update(task, completed=progress.steps, total=progress.total, note=note)

        if resume:
            if not training.resume(folder, steps=steps, report=report):
                bar.update(task, note="it has its steps already: give more with --steps")
        else:
            training.train(
                folder,
                env,
                algo=algo,
                steps=steps,
                seed=seed or 0,
                env_options=env_options,
                report=report,
            )
        bar.update(task, completed=1, total=1)
    print(f"The run is in {folder}")


def _resumable(folder: Path | None, given: dict[str, Any]) -> Path:
    from ipgym.policies.run_folder import Run

    if folder is None:
        raise InputError("--resume needs the run folder: give --out")
    run = Run.load(folder)
    for name, value in given.items():
        if value is not None and value != getattr(run, name):
            raise InputError(
                f"the run {folder} has {name} {getattr(run, name)!r}: it cannot go on with {value!r}"
            )
    return folder


def _new_folder(name: str) -> Path:
    folders = (Path("runs", f"{name}-{number}") for number in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())
