"""The push benchmark, from a list of policies to their results."""

import dataclasses
import json
import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ipgym.bodies.morphology import Morphology
from ipgym.bodies.robot import Robot
from ipgym.bodies.stock import choose_robot, stock_robot
from ipgym.core.errors import InputError, check_count
from ipgym.core.files import make_folder
from ipgym.core.versions import library_versions
from ipgym.envs.registration import body_of
from ipgym.evaluation.entries import Entry, default_name, interface_options, trained_body
from ipgym.evaluation.journal import Journal
from ipgym.evaluation.protocol import choose_protocol
from ipgym.evaluation.results import Entrant, Results, Setup
from ipgym.evaluation.runner import Runner
from ipgym.evaluation.search import search, usual_trials
from ipgym.evaluation.storage import save_results
from ipgym.evaluation.traces import telling_traces
from ipgym.evaluation.trials import Plan, Trial

Progress = Callable[[str, int, int], None]


def evaluate_push_recovery(
    policies: Any,
    env_id: str = "IPBiped-v0",
    *,
    out: str | os.PathLike[str] | None = None,
    quick: bool = False,
    protocol: str = "push-v1",
    robot: Any = None,
    num_threads: int = 0,
    allow_imports: bool = False,
    progress: Progress = lambda name, done, expected: None,
    **changes: Any,
) -> Results:
    """Measure how hard a push each policy survives. `docs/evaluation.md` gives the rules.

    Args:
        policies: Anything that `load_policy` takes, or an `Entry`, or a list of these, or a dict by name.
        env_id: Gives the body. The task's own commands and pushes are off.
        out: A folder for the results and the report. An interrupted evaluation continues from it.
        quick: A quarter of the trials or fewer, so wider intervals.
        protocol: "push-v1", "simbicon-2d" or "simbicon-3d".
        robot: Another body for every policy, as in `gym.make`.
        num_threads: 0 uses every core. The results do not depend on it.
        allow_imports: Whether a run folder may import the observation functions that it names.
        progress: Called with a policy's name, its trials so far, and how many are expected.
        changes: Off-protocol settings: `speed`, `duration`, `at`, `directions`, `pushes` and `phase`.
    """
    check_count("num_threads", num_threads, 0, 1024)
    body = choose_robot(body_of(env_id), robot)
    is_standard_body = _measurements(body) == _measurements(stock_robot(body.kind))
    if body.is_planar:
        changes.setdefault("directions", (0, 180))
    setup = Setup(env_id, choose_protocol(protocol, **changes), _measurements(body), is_standard_body, quick)
    entries = _named(policies)
    options = [interface_options(entry, allow_imports) for entry in entries]
    runners = [
        Runner(entry, env_id, own | {"robot": body}, setup.protocol, num_threads)
        for entry, own in zip(entries, options, strict=True)
    ]
    folder = None if out is None else Path(out)
    if folder:
        make_folder(folder)

    entrants, journals = [], []
    for entry, own, runner in zip(entries, options, runners, strict=True):
        journals.append(Journal(folder, setup, str(entry.name)))
        trials = _run_trials(
            runner, journals[-1], setup, lambda *counts, e=entry: progress(str(e.name), *counts)
        )
        entrants.append(_entrant(entry, own, runner, trials, with_traces=folder is not None))
    results = Results(setup, entrants, library_versions())
    if folder:
        from ipgym.evaluation.report import write_report  # Matplotlib is slow to import.

        save_results(results, folder)
        write_report(results, folder)
        for journal in journals:
            journal.discard()
    for warning in results.summary["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return results


def _run_trials(runner: Runner, journal: Journal, setup: Setup, report: Callable[..., None]) -> list[Trial]:
    journal.recall(runner.replay)
    expected, planned = usual_trials(setup.protocol.directions, setup.quick), 0

    def run(plans: Sequence[Plan]) -> list[Trial]:
        nonlocal planned
        planned += len(plans)
        for trials in runner.run([plan for plan in plans if plan not in journal.trials]):
            journal.add(trials)
            report(min(len(journal.trials), planned), max(expected, planned))
        return [journal.trials[plan] for plan in plans]

    trials = search(run, setup.protocol.directions, setup.robot["mass"], setup.quick)
    report(len(trials), len(trials))
    return trials


def _entrant(
    entry: Entry, options: dict[str, Any], runner: Runner, trials: list[Trial], with_traces: bool
) -> Entrant:
    body = trained_body(entry)
    return Entrant(
        name=str(entry.name),
        trials=trials,
        method=entry.method,
        source=_text(entry.policy),
        normalize=False if entry.normalize is False else _text(entry.normalize),
        env_options=json.loads(json.dumps(options, default=default_name)),
        other_body=body.size if body and body.size != runner.world.robot.size else None,
        is_wrapped=entry.wrap is not None,
        control=runner.world.options.control,
        control_hz=runner.world.options.control_hz,
        seconds_per_action=runner.seconds_per_action,
        traces=telling_traces(runner, trials) if with_traces else {},
    )


def _text(value: Any) -> str | None:
    return os.fspath(value) if isinstance(value, str | os.PathLike) else None


def _named(policies: Any) -> list[Entry]:
    """The policies as entries, each with a name of its own on one line."""
    if isinstance(policies, Mapping):
        policies = [
            dataclasses.replace(p if isinstance(p, Entry) else Entry(p), name=name)
            for name, p in policies.items()
        ]
    is_many = isinstance(policies, Iterable) and not isinstance(policies, str) and not callable(policies)
    entries = [p if isinstance(p, Entry) else Entry(p) for p in (policies if is_many else [policies])]
    if not entries:
        raise InputError("there is nothing to evaluate: give at least one policy, such as 'coros'")
    uses: Counter[str] = Counter()
    named = []
    for entry in entries:
        name = stem = " ".join(str(entry.name or default_name(entry.policy)).split())
        while uses[name]:
            uses[stem] += 1
            name = f"{stem} ({uses[stem]})"
        uses[name] += 1
        named.append(dataclasses.replace(entry, name=name))
    return named


def _measurements(robot: Robot) -> dict[str, float]:
    """What tells one body from another, and what the report's pendulum needs."""
    standard = stock_robot("biped")
    figures = {
        "height": Morphology.height * robot.leg_length / standard.leg_length,
        "timestep": robot.model.opt.timestep,
    }
    for name in ("mass", "gravity", "com_height", "foot_radius", "step_reach", "shortest_step_time"):
        figures[name] = getattr(robot, name)
    return {name: round(float(value), 6) for name, value in figures.items()}
