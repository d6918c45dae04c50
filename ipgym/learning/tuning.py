"""Finding a baseline's parameters with CMA-ES."""

import dataclasses
import importlib
from collections.abc import Iterator, Mapping
from typing import Any

import cma
import numpy as np

from ipgym.baselines.common.tuning import TuningProblem
from ipgym.core.errors import check_count, check_number
from ipgym.core.records import Array
from ipgym.policies.parameters import Parameter


@dataclasses.dataclass(frozen=True)
class Generation:
    table: Mapping[str, Parameter]
    values: Array
    """The search's mean, in the order of the table. Unlike the best, it owes nothing to luck."""
    impulse: float
    """The impulse that fells the median candidate, in N s: a guide, not a score. NaN if none is tried."""
    faults: dict[str, float]
    """The median candidate's gait faults."""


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
    """Search without end for the sturdiest natural gait, from the shipped values or those in `start`.

    `spread` is the first step size, as a share of each parameter's range. Each generation draws new trials.
    """
    study = TuningProblem(
        name, env_id, check_count("population", population, 4, 1024), dict(env_options or {})
    )
    random = np.random.default_rng(check_count("seed", seed, 0))
    baseline = study.baseline(start)
    aims = importlib.import_module(baseline.objective)
    objective = aims.objective(study)
    untried = aims.untried(study) if hasattr(aims, "untried") else ()

    low, high = np.array([(parameter.low, parameter.high) for parameter in baseline.table.values()]).T
    first = np.array(list(baseline.parameters.values()))
    free = (low < high) & [name not in untried for name in baseline.table]  # The others keep their values.

    def values_at(points: Array) -> Array:
        values = np.broadcast_to(first, (*points.shape[:-1], len(first))).copy()
        values[..., free] = low[free] + points * (high - low)[free]
        return values

    search = cma.CMAEvolutionStrategy(
        np.clip((first - low)[free] / (high - low)[free], 0, 1),
        check_number("spread", spread, 1e-4, 0.5),
        {
            "bounds": [0, 1],
            "popsize": population,
            "randn": lambda *shape: random.standard_normal(shape),
            "seed": np.nan,
            "verbose": -9,
        },
    )
    while True:
        points = search.ask()
        candidates = values_at(np.array(points))
        impulse, faults = objective(candidates, random)
        search.tell(points, (sum(faults.values()) - np.log(np.nan_to_num(impulse, nan=1))).tolist())
        yield Generation(
            table=baseline.table,
            values=values_at(search.result.xfavorite),
            impulse=float(np.median(impulse)),
            faults={fault: float(np.median(costs)) for fault, costs in faults.items()},
        )
