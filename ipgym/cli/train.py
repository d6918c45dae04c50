"""`ipgym train`"""

import contextlib
import itertools
import shlex
from collections.abc import Iterator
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
) -> None:
    """Train a policy with Stable-Baselines3.

    Args:
        env: The env id. If not given, IPBiped-v0, or the plain id that suits --robot.
        out: The run folder. A new one under runs/ if not given.
        robot: A robot of your own: its MJCF file, or its description.
        algo: ppo (if not given) or sac.
        steps: How many steps to take in all. The recipe's own if not given.
        seed: 0 if not given.
        curriculum: Push the learner, harder as it gets better.
        mirror: Tie the network's left and right sides.
        residual: Learn a correction to this baseline, such as coros.
        imitate: Clone this policy first, such as coros, and then improve on it.
        reference: Reward acting as this policy would.
        start: Begin with what this run folder has learnt.
        options: A TOML file of env options, such as rewards and observations.
        settings: A TOML file of any of the above and of changes to the recipe. Flags overrule it.
        threads: 0 uses every core.
        resume: Continue the run in --out from its last checkpoint.
        allow_imports: Let a resumed run import the functions that it names.
    """
    from ipgym.learning import training
    from ipgym.learning.progress import Progress
    from ipgym.learning.settings import Settings, merged, read_settings

    flags = {"env": env, "algo": algo, "steps": steps, "seed": seed, "start": start}
    flags |= {"residual": residual, "imitate": imitate, "reference": reference}
    switches = {"curriculum": curriculum, "mirror": mirror, "options": read_options(options, robot)}
    given: dict[str, Any] = {name: value for name, value in flags.items() if value is not None}
    given |= {name: value for name, value in switches.items() if value}
    given = merged(read_settings(settings) if settings else {}, given)
    asked = Settings.parse(given)
    if resume:
        out = _resumable(out, {name: getattr(asked, name) for name in given if name != "steps"})
    folder = out or _new_folder(f"{asked.env}-{asked.algo}")

    with _told_how_to_resume(folder), progress_bar() as bar:
        task = bar.add_task("training", total=None, note="starting")

        def report(progress: Progress) -> None:
            note = f"episodes {progress.episode_seconds:.1f} s, speed error {progress.speed_error:.2f} m/s"
            note += f", pushes to {progress.push:.0f} N s" if progress.push else ""
            bar.update(task, completed=progress.steps, total=progress.total, note=note)

        session = training.Session(threads, report, allow_imports=allow_imports)
        if not resume:
            training.train(folder, asked, session)
        elif not training.resume(folder, asked.steps, session):
            bar.update(task, note="it has its steps already: give more with --steps")
        bar.update(task, completed=1, total=1)
    print(f"The run is in {folder}")


@contextlib.contextmanager
def _told_how_to_resume(folder: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if folder.exists():
            print(f"To go on: {shlex.join(['ipgym', 'train', '--resume', '--out', str(folder)])}")
        raise


def _resumable(folder: Path | None, given: dict[str, Any]) -> Path:
    from ipgym.policies.run_folder import Run

    if folder is None:
        raise InputError("--resume needs the run folder: give --out")
    own = Run.load(folder).settings
    for name, value in given.items():
        if value != own.get(name):
            raise InputError(f"the run {folder} has {name} {own.get(name)!r}: it cannot go on with {value!r}")
    return folder


def _new_folder(name: str) -> Path:
    folders = (Path("runs", f"{name}-{number}") for number in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())
