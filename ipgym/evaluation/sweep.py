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
from ipgym.evaluation.entries import Policies, Progress, named_entries
from ipgym.evaluation.evaluator import PushEvaluator, discard_journals
from ipgym.evaluation.output import GroupFolder
from ipgym.evaluation.push_recovery import choose_experiment
from ipgym.evaluation.results.layout import SWEEP
from ipgym.evaluation.results.sweep import Sweep, point_name
from ipgym.evaluation.results.sweep_variables import VARIABLES
from ipgym.evaluation.running.likeness import DatabaseLike
from ipgym.evaluation.setup import Setup, make_setup


def sweep_push_recovery(
    policies: Policies,
    variable: str,
    values: Iterable[float],
    env_id: str | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    people: DatabaseLike | None = None,
    num_threads: int = 0,
    allow_imports: bool = False,
    progress: Progress = lambda name, done, expected: None,
    **settings: Any,
) -> Sweep:
    """Measure push recovery at each value of one variable, such as the friction or the slope.

    Args:
        policies: Anything that `load_policy` takes, or an `Entry`, or a list of these, or a dict by name.
        variable: A setting of `randomize`: "mass", "motor_strength" or "sensor_noise" (factors), "friction"
            (the coefficient) or "action_delay" (s). A terrain: "slope" (degrees), or "steps", "stairs",
            "rough", "bridge" or "bridge_sag" (m). Or a proportion of the robot: "height" (m), "body_mass"
            (kg), "leg_ratio" or "leg_asymmetry".
        values: The variable's values. All are checked before any is run.
        env_id: Gives the robot: by default, the one that the policies need.
        out: A folder for the table, the plot and each value's results. An interrupted sweep continues.
        people: Reference gaits of humans: a gait database, its file or a folder of motion clips. Each
            policy's gait is scored for its likeness to them.
        num_threads: How many cores run the trials and draw the figures; 0 for all. It changes no result.
        allow_imports: Whether a run folder may import the observation functions that it names.
        progress: Called with a policy's name and the value, its trials so far, and the number expected.
        settings: Any other arguments of `evaluate_push_recovery`, such as `quick`. They hold at every value.

    Returns:
        The evaluation at each value. Print it for the table, or index it by a value.

    Example:
        >>> sweep = ipgym.sweep_push_recovery("coros", "friction", [0.2, 0.9], quick=True, directions=[90])
        >>> list(sweep.points)
        [0.2, 0.9]
    """
    entries = named_entries(policies)
    protocol, robot = settings.get("protocol"), settings.get("robot")
    settings["protocol"], env_id, settings["robot"] = choose_experiment(entries, protocol, env_id, robot)
    setups = _setups(variable, values, env_id, settings)
    names = {value: point_name(variable, value) for value in setups}
    evaluator, points = PushEvaluator(entries, people, num_threads, allow_imports), {}
    with GroupFolder(None if out is None else Path(out), SWEEP, names.values(), num_threads) as folder:
        for value, name in names.items():

            def on_progress(policy: str, done: int, expected: int, name: str = name) -> None:
                progress(f"{policy}, {name}", done, expected)

            points[value] = evaluator.run(*setups[value], folder.part(name), on_progress)
            folder.add(name, points[value])
        sweep = Sweep(variable, points)
        folder.write_sweep(sweep)
        for value, name in names.items():  # Only now, so that an interruption costs no finished point.
            discard_journals(points[value], folder.part(name))
    for warning in sweep.summary["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return sweep


def _setups(
    name: str, values: Iterable[float], env_id: str, settings: Mapping[str, Any]
) -> dict[float, tuple[Setup, Robot | None]]:
    """The checked setup and the robot at each value of the variable `name`, in rising order."""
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
    settings_at = VARIABLES[name].settings_at
    return {value: make_setup(env_id, **settings_at(value, env_id, settings)) for value in ordered}
