"""Finding a baseline's parameters with CMA-ES."""

import importlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import cma
import numpy as np

from ipgym.baselines.common.tuning import TuningProblem
from ipgym.core.errors import check_count, check_number
from ipgym.core.records import Array
from ipgym.policies.parameters import Parameter


class Generation(NamedTuple):
    """The state of the search after one generation."""

    table: Mapping[str, Parameter]
    values: Array
    """The search's mean, in the order of the table. Unlike the best candidate, it owes nothing to luck."""
    impulse: float
    """The impulse at which the median candidate falls, in N s: a guide, not a score. NaN if none is tried."""
    penalties: dict[str, float]
    """The median over the candidates of each penalty."""


def tune(
    name: str,
    env_id: str,
    *,
    start: Mapping[str, float] | None = None,
    population: int = 24,
    spread: float = 0.05,
    seed: int = 0,
    env_options: Mapping[str, Any] | None = None,
) -> Iterator[Generation]:
    """Search without end for the natural gait that takes the hardest pushes.

    Args:
        name: The baseline, as "NAME" or "NAME:GAIT". The `objective.py` beside its class scores a candidate.
        env_id: The env, which gives the robot and the task.
        start: Parameter values to start from, in the place of the gait file's.
        population: The candidates in each generation.
        spread: The first step size, as a fraction of each parameter's range.
        seed: Seeds the search and its trials. Each generation draws new trials.
        env_options: Keyword arguments of the env.

    Yields:
        Each generation's result.
    """
    population = check_count("population", population, 4, 1024)
    problem = TuningProblem(name, env_id, population, dict(env_options or {}))
    random = np.random.default_rng(check_count("seed", seed, 0))
    baseline = problem.baseline(start)
    package = type(baseline).__module__.rpartition(".")[0]
    module = importlib.import_module(f"{package}.objective")
    objective = module.objective(problem)
    fixed = module.fixed_parameters(problem) if hasattr(module, "fixed_parameters") else ()

    low, high = np.array([(parameter.low, parameter.high) for parameter in baseline.table.values()]).T
    initial = np.array(list(baseline.parameters.values()))
    free = (low < high) & [name not in fixed for name in baseline.table]  # The others keep their values.

    def values_at(points: Array) -> Array:
        """Parameter values, from the search's points, which span each free parameter's range by 0 to 1."""
        values = np.broadcast_to(initial, (*points.shape[:-1], len(initial))).copy()
        values[..., free] = low[free] + points * (high - low)[free]
        return values

    options = {"bounds": [0, 1], "popsize": population, "seed": np.nan, "verbose": -9}
    options["randn"] = lambda *shape: random.standard_normal(shape)  # Else CMA uses NumPy's global generator.
    first_point = np.clip((initial - low)[free] / (high - low)[free], 0, 1)
    search = cma.CMAEvolutionStrategy(first_point, check_number("spread", spread, 1e-4, 0.5), options)
    while True:
        points = search.ask()
        candidates = values_at(np.array(points))
        impulse, penalties = objective(candidates, random)
        search.tell(points, (sum(penalties.values()) - np.log(np.nan_to_num(impulse, nan=1))).tolist())
        medians = {term: float(np.median(costs)) for term, costs in penalties.items()}
        mean = values_at(search.result.xfavorite)
        yield Generation(baseline.table, mean, impulse=float(np.median(impulse)), penalties=medians)
