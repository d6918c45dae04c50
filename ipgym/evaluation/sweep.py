"""Push recovery against one condition: an ordinary evaluation at each of its values."""

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ipgym.bodies.builtin import builtin_robot
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_names, check_number
from ipgym.envs.registration import robot_kind_of
from ipgym.evaluation.entries import named_entries
from ipgym.evaluation.env_choice import choose_env_and_robot
from ipgym.evaluation.push_recovery import Progress, discard_journals, run_evaluation
from ipgym.evaluation.results.sweep import Sweep, point_name, save_sweep
from ipgym.evaluation.results.sweep_variables import VARIABLES
from ipgym.evaluation.setup import Setup, set_up


def sweep_push_recovery(
    policies: Any,
    variable: str,
    values: Iterable[float],
    env_id: str | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    people: Any = None,
    num_threads: int = 0,
    allow_imports: bool = False,
    progress: Progress = lambda name, done, expected: None,
    **settings: Any,
) -> Sweep:
    """Evaluate the policies at each value of one variable. The rest is as in `evaluate_push_recovery`.

    Args:
        variable: A setting of `randomize`; "slope", "steps", "stairs", "rough", "bridge" or "bridge_sag";
            or "height", "body_mass", "leg_ratio" or "leg_asymmetry".
        values: All are checked before any is run.
        out: A folder for the table, the plot and each value's results. An interrupted sweep continues.
    """
    entries = named_entries(policies)
    env_id, settings["robot"] = choose_env_and_robot(entries, env_id, settings.get("robot"))
    plans = _plan(variable, values, env_id, settings)
    folder = None if out is None else Path(out)
    points = {}
    for value, (setup, robot) in plans.items():
        name = point_name(variable, value)

        def report(policy: str, done: int, expected: int, name: str = name) -> None:
            progress(f"{policy}, {name}", done, expected)

        points[value] = run_evaluation(
            entries, setup, robot, folder and folder / name, num_threads, allow_imports, report, people
        )
    sweep = Sweep(variable, points)
    if folder:
        from ipgym.evaluation.report.sweep_plot import write_plot  # Matplotlib is slow to import.

        save_sweep(sweep, folder)
        write_plot(sweep, folder)
        for value, results in points.items():  # Only now, so that an interruption costs no finished point.
            discard_journals(results, folder / point_name(variable, value))
    for warning in sweep.summary["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return sweep


def _plan(
    name: str, values: Iterable[float], env_id: str, settings: Mapping[str, Any]
) -> dict[float, tuple[Setup, Robot]]:
    check_names("variable to sweep", [name], VARIABLES)
    kind = robot_kind_of(env_id)
    if name == "bridge" and builtin_robot(kind).is_planar:
        raise InputError("the bridge does not swing under a planar body: sweep bridge_sag")
    given = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
    if not given:
        raise InputError(f"a sweep needs a list of one or more values of {name}")
    # Rounded, so that 0.1 + 0.2 names its folder 0.3.
    ordered = sorted({round(check_number(f"a value of {name}", value), 9) + 0.0 for value in given})
    if name == "mass" and ordered[0] >= 15:
        raise InputError(f"mass is a factor on the body's, as in 0.8; body_mass takes kg. Got {ordered[0]:g}")
    return {
        value: set_up(env_id, **VARIABLES[name].settings_at(value, env_id, settings)) for value in ordered
    }
