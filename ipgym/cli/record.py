"""`ipgym record`: a policy's episodes as an offline RL data set."""

from pathlib import Path

from tyro.conf import Positional

from ipgym.cli.conditions import read_options
from ipgym.cli.console import progress_bar
from ipgym.core.errors import InputError


def main(
    policy: Positional[str],
    env: str | None = None,
    episodes: int = 100,
    seed: int = 0,
    noise: float = 0.0,
    name: str | None = None,
    out: Path | None = None,
    robot: Path | None = None,
    options: Path | None = None,
    normalize: Path | None = None,
    allow_imports: bool = False,
) -> None:
    """Record a policy's episodes, with their balance quantities, as a Minari data set.

    Args:
        policy: A baseline, pretrained, a policy description, a run folder, an SB3 .zip, or module:factory.
        env: The env id. By default, a run's own with its options, or the basic env of the policy's robot.
        episodes: The number of episodes.
        seed: The first episode's seed. Each later episode adds 1.
        noise: The standard deviation of the noise that is added to each action.
        name: The data set's id. By default, ipgym/ENV/POLICY-v0.
        out: The root folder of data sets. By default, Minari's own.
        robot: Your own robot: its MJCF file, or its description from `ipgym inspect`.
        options: A TOML file of env options, such as rewards and terrain.
        normalize: The VecNormalize file of an SB3 .zip, if it is not in the same folder.
        allow_imports: Let a run folder import the functions that it names. This runs their code.
    """
    from ipgym.cli.entries import make_entries
    from ipgym.evaluation.env_choice import env_for, trained_task
    from ipgym.learning.datasets import Recording, record_dataset

    (entry,) = make_entries([policy], normalize, None)
    env_id, env_options = env_for(entry, env, read_options(options, robot), allow_imports)
    if env is None:
        env_options = trained_task(entry, env_options, allow_imports)
    if env_options.get("critic_observations") is not None:
        raise InputError("a data set holds only the policy's observations: remove critic_observations")
    recording = Recording(entry, env_id, env_options, episodes, seed, noise)
    with progress_bar() as bar:
        task = bar.add_task("recording", total=episodes, note="")
        name, folder = record_dataset(recording, name, out, lambda done: bar.update(task, completed=done))
    print(f"The data set {name} is in {folder}")
