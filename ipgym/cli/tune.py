"""`ipgym tune`"""

import itertools
import math
from pathlib import Path

from tyro.conf import Positional

from ipgym.cli.conditions import read_options
from ipgym.core.errors import InputError, check_count
from ipgym.core.files import make_folder


def main(
    baseline: Positional[str],
    out: Path,
    env: str | None = None,
    robot: Path | None = None,
    generations: int = 100,
    population: int = 24,
    spread: float = 0.05,
    seed: int = 0,
    options: Path | None = None,
) -> None:
    """Search a baseline's parameters with CMA-ES, for the sturdiest natural gait.

    Args:
        baseline: A name, such as coros or simbicon:run, or a TOML file of parameters to start from.
        out: The new TOML file, rewritten after each generation. It loads as a policy.
        env: The env id, which gives the body. By default, the first that the baseline or its file suits.
        robot: A robot of your own: its MJCF file, or its description.
        generations: How many generations to run.
        population: The candidates in each.
        spread: The first step size, as a share of each parameter's range.
        seed: Seeds the search and its trials.
        options: A TOML file of env options, such as robot and control_hz.
    """
    from ipgym.envs.registration import robot_kind_of
    from ipgym.evaluation.entries import Entry
    from ipgym.evaluation.env_choice import choose_env_and_robot
    from ipgym.learning.tuning import tune
    from ipgym.policies.parameters import read_parameters, write_parameters

    env_options = read_options(options, robot)
    env, env_options["robot"] = choose_env_and_robot([Entry(baseline)], env, env_options.get("robot"))
    name, start, kind = baseline, None, robot_kind_of(env)
    if baseline.endswith(".toml"):
        file = read_parameters(Path(baseline))
        file.require_body(kind, Path(baseline))
        name, start = file.baseline, file.values
    check_count("generations", generations)
    if out.suffix != ".toml" or out.exists():
        raise InputError(f"--out must name a .toml file that does not exist yet; got {out}")
    search = tune(
        name, env, start=start, population=population, spread=spread, seed=seed, env_options=env_options
    )

    for number, generation in enumerate(itertools.islice(search, generations), 1):
        make_folder(out.parent)
        write_parameters(out, name, env, generation.table, generation.values)
        faults = ", ".join(
            f"{fault} {cost:.2f}" for fault, cost in generation.faults.items() if cost >= 0.005
        )
        pushed = "" if math.isnan(generation.impulse) else f"falls at {generation.impulse:.0f} N s; "
        print(f"{number}/{generations}: {pushed}faults: {faults}", flush=True)
    print(f"The parameters are in {out}")
