"""`ipgym train`: reinforcement learning with Stable-Baselines3."""

import itertools
import shlex
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ipgym.cli.conditions import parse_disturbances, read_options
from ipgym.cli.console import progress_bar, sigterm_as_interrupt
from ipgym.core.errors import InputError

if TYPE_CHECKING:
    from ipgym.learning.settings import Settings


def main(
    env: str | None = None,
    out: Path | None = None,
    robot: Path | None = None,
    algo: str | None = None,
    steps: int | None = None,
    seed: int | None = None,
    curriculum: bool = False,
    mirror: bool = False,
    residual: str | None = None,
    imitate: str | None = None,
    reference: str | None = None,
    start: str | None = None,
    options: Path | None = None,
    settings: Path | None = None,
    threads: int = 0,
    resume: bool = False,
    allow_imports: bool = False,
    disturbances: tuple[str, ...] = (),
    recipe: str | None = None,
    interface: Path | None = None,
) -> None:
    """Train a policy with Stable-Baselines3.

    Args:
        env: The env id. By default IPBiped-v0, or that for the robot's kind; with --recipe deploy, its
            Joystick env.
        out: The run folder. By default, a new one under runs/.
        robot: Your own robot: its MJCF file, or its description from `ipgym inspect`.
        algo: The algorithm: ppo (the default) or sac.
        steps: The total number of env steps. By default, the recipe's.
        seed: The random seed; 0 by default.
        curriculum: Use a push curriculum: the pushes get harder as the policy gets better.
        mirror: Make the network left-right symmetric.
        residual: Residual RL: learn a correction to the actions of this baseline, such as coros.
        imitate: Start with behaviour cloning of this policy, such as coros, then fine-tune with RL.
        reference: Add a reward for actions that are close to this policy's.
        start: Warm-start from the network in this run folder.
        options: A TOML file of env options, such as rewards and observations.
        settings: A TOML file of any of the above, and of hyperparameters. Flags override it.
        threads: The number of threads; 0 uses every core.
        resume: Resume the run in --out from its last checkpoint.
        allow_imports: Let a resumed run import the functions that it names. This runs their code.
        disturbances: Draw these at random: NAME, NAME=VALUE or NAME=LOW:HIGH, or all. NAME is force, floor,
            slip, trip, drop, payload or delay.
        recipe: A named recipe, such as robust or deploy; `ipgym list` shows them. Other flags override it.
        interface: A policy description, whose scene, observations, actions and gains the new network gets.
    """
    from ipgym.bodies.choice import is_robot_file
    from ipgym.learning import training
    from ipgym.learning.progress import TrainingProgress
    from ipgym.learning.settings import merge_settings, read_settings

    flags = {"env": env, "algo": algo, "steps": steps, "seed": seed, "start": start}
    flags |= {"residual": residual, "imitate": imitate, "reference": reference, "recipe": recipe}
    env_options = read_options(options, robot) | ({"interface": interface} if interface else {})
    if disturbances:
        env_options["disturbances"] = parse_disturbances(disturbances)
    switches = {"curriculum": curriculum, "mirror": mirror, "options": env_options}
    given: dict[str, Any] = {name: value for name, value in flags.items() if value is not None}
    given |= {name: value for name, value in switches.items() if value}
    given = merge_settings(read_settings(settings) if settings else {}, given)
    requested = _parse_and_print_changes(_with_recipe_of(out, given) if resume else given)
    if resume:
        _check_resumable(out, {name: getattr(requested, name) for name in given if name != "steps"})
    elif "name" in requested.recipe:
        print(_recipe_line(requested))
    if not resume and is_robot_file(requested.options.get("robot")) and "interface" not in requested.options:
        print("The robot is imported. run.json records how it differs from its file, as ipgym inspect shows.")
    folder = out or _new_folder(f"{requested.env}-{requested.algo}")

    bar = progress_bar()
    task = bar.add_task("training", total=None, note="starting")

    def update(progress: TrainingProgress) -> None:
        note = f"episodes {progress.episode_seconds:.1f} s, speed error {progress.speed_error:.2f} m/s"
        note += f", pushes to {progress.push:.0f} N s" if progress.push else ""
        bar.update(task, completed=progress.steps, total=progress.total, note=note)

    runtime = training.RuntimeOptions(threads, update, allow_imports=allow_imports)
    try:
        with sigterm_as_interrupt(), bar:
            if not resume:
                training.train(folder, requested, runtime)
            elif not training.resume(folder, requested.steps, runtime):
                bar.update(task, note="it has its steps already: give more with --steps")
            bar.update(task, completed=1, total=1)
    except KeyboardInterrupt:
        if folder.exists():
            print(f"To go on: {shlex.join(['ipgym', 'train', '--resume', '--out', str(folder)])}")
        raise
    print(f"The run is in {folder}")


def _with_recipe_of(folder: Path | None, given: dict[str, Any]) -> dict[str, Any]:
    """The flags of --resume, with the run's recipe if that is deploy, which changes what --robot means."""
    from ipgym.learning.named_recipes import DEPLOY
    from ipgym.policies.run_folder import Run

    is_deployed = folder and Run.load(folder).recipe.get("name") == DEPLOY
    return {"recipe": DEPLOY} | given if is_deployed else given


def _parse_and_print_changes(given: dict[str, Any]) -> "Settings":
    """Check the settings, and print what that changes in the user's robot."""
    from ipgym.learning.settings import Settings
    from ipgym.learning.trained_robot import GainsWarning

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", GainsWarning)
        settings = Settings.parse(given)
    for each in caught:
        if each.category is GainsWarning:
            print(each.message)
        else:
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
    return settings


def _recipe_line(settings: "Settings") -> str:
    """Which recipe this is, and the flags that are in force with it."""
    flags = [f"--{name}" for name in ("curriculum", "mirror") if getattr(settings, name)]
    flags += [f"--{name} {value}" for name in ("imitate", "residual") if (value := getattr(settings, name))]
    with_flags = f", with {' '.join(flags)}" if flags else ""
    return f"The recipe is {settings.recipe['name']}{with_flags}. run.json records its rewards and pushes."


def _check_resumable(folder: Path | None, given: dict[str, object]) -> None:
    """Refuse to resume without a run folder, or with settings that differ from the run's."""
    from ipgym.learning.named_recipes import CLASSIC
    from ipgym.policies.run_folder import Run

    if folder is None:
        raise InputError("--resume needs the run folder: give --out")
    run = Run.load(folder)
    for name, value in given.items():
        if name == "recipe" and value == {"name": run.recipe.get("name", CLASSIC)}:
            continue
        if value != (old := run.settings.get(name)):
            raise InputError(f"the run {folder} has {name} {old!r}: it cannot go on with {value!r}")


def _new_folder(name: str) -> Path:
    """The first of runs/NAME-1, runs/NAME-2 and so on that does not exist."""
    folders = (Path("runs", f"{name}-{number}") for number in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())
