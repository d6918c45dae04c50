"""Running a trial of an earlier evaluation again."""

import dataclasses
import os
from pathlib import Path

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_count
from ipgym.evaluation.entries import Entry, check_imports, policy_env_options, resolved_entry
from ipgym.evaluation.results.storage import load_results, numbered_trials
from ipgym.evaluation.running.runner import TrialRunner
from ipgym.evaluation.trials import Trial
from ipgym.policies.source import PolicyLike
from ipgym.viewing.moment import Clip


@dataclasses.dataclass(frozen=True)
class Replay:
    """A stored trial, run again.

    Attributes:
        robot: The robot on its terrain, or None for a reduced model.
        clip: The state after the reset and after each step.
        stored: The trial as it is in `trials.csv`.
        replayed: The trial as it went now. It equals `stored`, unless the policy, the libraries or the kind
            of processor differ.
    """

    robot: Robot | None
    clip: Clip
    stored: Trial
    replayed: Trial


def replay_trial(
    folder: str | os.PathLike[str],
    number: int,
    entry: "PolicyLike | Entry | None" = None,
    allow_imports: bool = False,
) -> Replay:
    """Run one trial of a stored evaluation again, and record it.

    Args:
        folder: A results folder that `evaluate_push_recovery` wrote.
        number: The trial's number in `trials.csv`.
        entry: The policy: an `Entry`, or anything that `load_policy` takes. A baseline or a run folder is
            found from the results. Loading a zip or a factory runs code, so those must be given here,
            whatever the results name.
        allow_imports: Whether the results or a run folder may import the observation functions they name.

    Returns:
        The recorded states, and the trial both as stored and as replayed.

    Example:
        >>> results = ipgym.evaluate_push_recovery("coros", out="report", quick=True, directions=[90])
        >>> replay = ipgym.replay_trial("report", 7)
        >>> replay.replayed == replay.stored
        True
    """
    entry = None if entry is None else resolved_entry(entry)
    results = load_results(Path(folder))
    trials, setup = numbered_trials(results), results.setup
    result, trial = trials[check_count("the trial's number", number, 0, len(trials) - 1)]
    if result.is_wrapped and not (entry and entry.wrap):
        raise InputError(
            f"{result.name} ran behind wrappers, so replay it from Python: "
            "ipgym.replay_trial(folder, number, ipgym.Entry(policy, wrap=...))"
        )
    if entry is None:
        entry = resolved_entry(result.source or "")
        if not entry.source.is_builtin_format:
            raise InputError(
                f"trial {number} is of {result.name}, which is not a baseline or a run folder that is here: "
                f"name the policy too, as in: ipgym view POLICY --trial {number} --results DIR"
            )
    if not entry.env_options:
        check_imports(result.env_options, f"the results in {folder}", allow_imports)
        entry = dataclasses.replace(entry, env_options=result.env_options)

    options = policy_env_options(entry, allow_imports) | setup.env_options()
    runner, moments = TrialRunner(entry, setup.env, options, setup.protocol), []
    replayed = runner.replay(trial.plan, lambda sim: moments.append(sim.moment(0)))
    return Replay(runner.sim.robot, Clip(result.name, runner.sim.dt, moments), trial, replayed)
