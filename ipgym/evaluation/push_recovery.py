"""The push benchmark, from a list of policies to their results."""

import dataclasses
import functools
import json
import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ipgym.bodies.robot import Robot
from ipgym.core.errors import check_count
from ipgym.core.files import make_folder
from ipgym.core.versions import library_versions
from ipgym.envs.registration import robot_kind_of
from ipgym.evaluation.entries import (
    Entry,
    interface_options,
    named_entries,
)
from ipgym.evaluation.env_choice import choose_env_and_robot
from ipgym.evaluation.results.results import PolicyResult, Results
from ipgym.evaluation.results.storage import save_results
from ipgym.evaluation.running.journal import Journal
from ipgym.evaluation.running.likeness import Judge
from ipgym.evaluation.running.runner import Runner
from ipgym.evaluation.running.search import planned_trials, search
from ipgym.evaluation.running.traces import telling_traces
from ipgym.evaluation.setup import Setup, set_up
from ipgym.evaluation.trials import Plan, Trial
from ipgym.policies.source import default_name

Progress = Callable[[str, int, int], None]


def evaluate_push_recovery(
    policies: Any,
    env_id: str | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    quick: bool = False,
    protocol: str = "push-v1",
    robot: Any = None,
    terrain: Any = "task",
    randomize: Any = None,
    people: Any = None,
    num_threads: int = 0,
    allow_imports: bool = False,
    progress: Progress = lambda name, done, expected: None,
    **changes: Any,
) -> Results:
    """Measure how hard a push each policy survives. `docs/evaluation.md` gives the rules.

    Args:
        policies: Anything that `load_policy` takes, or an `Entry`, or a list of these, or a dict by name.
        env_id: Gives the body: by default, the one that the policies need. The task's own commands and
            pushes are off, and its ground stays.
        out: A folder for the results and the report. An interrupted evaluation continues from it.
        quick: A quarter of the trials or fewer, so wider intervals.
        protocol: "push-v1", "simbicon-2d" or "simbicon-3d".
        robot: Off-protocol, as in `gym.make`: other proportions, or a robot from a file, for every policy.
            A run that was trained on a robot from a file brings it.
        terrain: Likewise, uneven ground.
        randomize: Likewise, bodies that are drawn from each trial's seed.
        people: A gait database, its file or a folder of clips. Each gait is scored for its likeness to it.
        num_threads: 0 uses every core. The results do not depend on it.
        allow_imports: Whether a run folder may import the observation functions that it names.
        progress: Called with a policy's name, its trials so far, and how many are expected.
        changes: Off-protocol settings: `speed`, `duration`, `at`, `directions`, `pushes` and `phase`.
    """
    entries = named_entries(policies)
    env_id, robot = choose_env_and_robot(entries, env_id, robot)
    conditions = {"robot": robot, "terrain": terrain, "randomize": randomize}
    setup, body = set_up(env_id, quick=quick, protocol=protocol, **conditions, **changes)
    folder = None if out is None else Path(out)
    results = run_evaluation(entries, setup, body, folder, num_threads, allow_imports, progress, people)
    discard_journals(results, folder)
    for warning in results.summary["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return results


def run_evaluation(
    entries: Sequence[Entry],
    setup: Setup,
    robot: Robot,
    folder: Path | None,
    threads: int,
    allow_imports: bool,
    progress: Progress,
    people: Any = None,
) -> Results:
    """Run the trials and write the folder. Its journals stay, until `discard_journals`."""
    check_count("num_threads", threads, 0, 1024)
    if people is not None:
        robot_kind_of(setup.env)  # A reduced model has no gait to compare.
    judge = None if people is None else Judge(people, robot)
    options = [interface_options(entry, allow_imports) for entry in entries]
    runners = [
        Runner(entry, setup.env, own | setup.env_options(robot), setup.protocol, threads)
        for entry, own in zip(entries, options, strict=True)
    ]
    if folder:
        make_folder(folder)

    policy_results = []
    for entry, own, runner in zip(entries, options, runners, strict=True):
        name = str(entry.name)
        trials = _run_trials(runner, Journal(folder, setup, name), setup, functools.partial(progress, name))
        result = _entrant(entry, own, runner, trials, with_traces=folder is not None)
        likeness = judge.score(runner, trials) if judge else None
        policy_results.append(dataclasses.replace(result, gait_likeness=likeness))
    results = Results(setup, policy_results, library_versions())
    if folder:
        from ipgym.evaluation.report.page import write_report  # Matplotlib is slow to import.

        save_results(results, folder)
        write_report(results, folder)
    return results


def discard_journals(results: Results, folder: Path | None) -> None:
    for result in results.policies:
        Journal(folder, results.setup, result.name).discard()


def _run_trials(runner: Runner, journal: Journal, setup: Setup, report: Callable[..., None]) -> list[Trial]:
    journal.recall(runner.replay)
    expected, planned = planned_trials(setup.protocol.directions, setup.quick), 0

    def run(plans: Sequence[Plan]) -> list[Trial]:
        nonlocal planned
        planned += len(plans)
        for trials in runner.run([plan for plan in plans if plan not in journal.trials]):
            journal.add(trials)
            report(min(len(journal.trials), planned), max(expected, planned))
        return [journal.trials[plan] for plan in plans]

    trials = search(run, setup.protocol.directions, setup.mass, setup.quick)
    report(len(trials), len(trials))
    return trials


def _entrant(
    entry: Entry, options: dict[str, Any], runner: Runner, trials: list[Trial], with_traces: bool
) -> PolicyResult:
    size = entry.source.training and entry.source.training.robot_description
    return PolicyResult(
        name=str(entry.name),
        trials=trials,
        method=entry.method,
        source=entry.source.text,
        normalize=False if entry.normalize is False else _text(entry.normalize),
        env_options=json.loads(json.dumps(options, default=default_name)),
        other_body=size if size != runner.sim.robot_description else None,
        is_wrapped=entry.wrap is not None,
        control=runner.sim.options.control,
        control_hz=runner.sim.options.control_hz,
        seconds_per_action=runner.seconds_per_action,
        traces=telling_traces(runner, trials) if with_traces else {},
    )


def _text(value: Any) -> str | None:
    return os.fspath(value) if isinstance(value, str | os.PathLike) else None
