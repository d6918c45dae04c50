"""The push benchmark, from a list of policies to their results."""

import dataclasses
import json
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from ipgym.bodies.choice import RobotLike
from ipgym.bodies.robot import Robot
from ipgym.bodies.terrain import TerrainLike
from ipgym.core.errors import check_count
from ipgym.core.files import make_folder
from ipgym.core.versions import library_versions
from ipgym.envs.options import RandomizeOption
from ipgym.envs.registration import robot_kind_of
from ipgym.evaluation.entries import Entry, Policies, Progress, named_entries, policy_env_options
from ipgym.evaluation.env_choice import choose_env_and_robot
from ipgym.evaluation.results.results import PolicyResult, Results
from ipgym.evaluation.results.storage import save_results
from ipgym.evaluation.robot_identity import outline_of
from ipgym.evaluation.running.journal import Journal
from ipgym.evaluation.running.likeness import DatabaseLike, LikenessScorer
from ipgym.evaluation.running.runner import TrialRunner
from ipgym.evaluation.running.search import planned_trials, search_threshold
from ipgym.evaluation.running.traces import example_traces
from ipgym.evaluation.setup import Setup, make_setup
from ipgym.evaluation.trials import Trial, TrialPlan
from ipgym.policies.source import default_name


def evaluate_push_recovery(
    policies: Policies,
    env_id: str | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    quick: bool = False,
    protocol: str | None = None,
    robot: RobotLike = None,
    terrain: TerrainLike = "task",
    randomize: RandomizeOption = None,
    people: DatabaseLike | None = None,  # reference gaits
    num_threads: int = 0,
    allow_imports: bool = False,
    progress: Progress = lambda name, done, expected: None,
    **changes: Any,  # overrides of the protocol's settings
) -> Results:
    """Measure how hard a push each policy survives: J50, the impulse that it recovers from half of the time.

    `docs/evaluation.md` gives the rules. An off-protocol setting is recorded in the results, which are then
    not comparable with the protocol's scores.

    Args:
        policies: Anything that `load_policy` takes, or an `Entry`, or a list of these, or a dict by name.
        env_id: Gives the robot: by default, the one that the policies need. The task's own commands and
            pushes are off, and its terrain stays.
        out: A folder for the results and the report. An interrupted evaluation continues from it.
        quick: Take a quarter of the trials or fewer, which gives wider intervals.
        protocol: "push-v1", "push-v2", "simbicon-2d" or "simbicon-3d". By default "push-v2" if any policy is
            a description, and else "push-v1".
        robot: As in `gym.make`: other proportions, or a robot from a file, for every policy. By default, a
            description's scene or a training run's imported robot. It is off-protocol except under `push-v2`.
        terrain: Off-protocol, as in `gym.make`: uneven ground.
        randomize: Off-protocol, as in `gym.make`: domain randomization, drawn from each trial's seed.
        people: Reference gaits of humans: a gait database, its file or a folder of motion clips. Each
            policy's gait is scored for its likeness to them.
        num_threads: How many threads step the physics. 0 uses every core. The results do not depend on it.
        allow_imports: Whether a run folder may import the observation functions that it names.
        progress: Called with a policy's name, its number of trials so far, and the number expected.
        changes: Overrides of the protocol's settings: `speed` (m/s), `duration` (s), `at` (the point or the
            body that is pushed), `directions` (degrees), `pushes` (in each trial) and `phase` (0 to 1).

    Returns:
        Each policy's trials and scores. Print it for the tables, or index it by a policy's name.

    Example:
        >>> results = ipgym.evaluate_push_recovery("coros", quick=True, directions=[90])
        >>> results["coros"].j50.value > 50  # N s
        True
    """
    entries = named_entries(policies)  # An `Entry` is a policy with its name and the env options it needs.
    env_id, robot = choose_env_and_robot(entries, env_id, robot)
    conditions: dict[str, Any] = {"robot": robot, "terrain": terrain, "randomize": randomize}
    setup, robot = make_setup(env_id, quick=quick, protocol=protocol, **conditions, **changes)
    folder = None if out is None else Path(out)
    results = PushEvaluator(entries, people, num_threads, allow_imports).run(setup, robot, folder, progress)
    discard_journals(results, folder)
    for warning in results.summary["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return results


@dataclasses.dataclass(frozen=True)
class PushEvaluator:
    """Evaluates the same policies under any setup. The fields are from `evaluate_push_recovery`."""

    entries: Sequence[Entry]
    reference_gaits: DatabaseLike | None
    num_threads: int
    allow_imports: bool

    def run(self, setup: Setup, robot: Robot | None, folder: Path | None, progress: Progress) -> Results:
        """Check every entry, run the trials, and write the folder. Journals stay until `discard_journals`."""
        check_count("num_threads", self.num_threads, 0, 1024)
        scorer = None
        if self.reference_gaits is not None:
            robot_kind_of(setup.env)  # This refuses a reduced model, which has no gait to compare.
            scorer = LikenessScorer(self.reference_gaits, cast(Robot, robot))
        policy_options = [policy_env_options(entry, self.allow_imports) for entry in self.entries]
        conditions = setup.env_options(robot)
        runners = [
            TrialRunner(entry, setup.env, options | conditions, setup.protocol, self.num_threads)
            for entry, options in zip(self.entries, policy_options, strict=True)
        ]
        if folder:
            make_folder(folder)

        policy_results = []
        for runner, options in zip(runners, policy_options, strict=True):
            result = _policy_result(runner, options, _run_search(runner, setup, folder, progress))
            traces = example_traces(runner, result.trials) if folder else {}
            likeness = scorer.score(runner, result.trials) if scorer else None
            policy_results.append(dataclasses.replace(result, traces=traces, gait_likeness=likeness))
        outline = outline_of(robot, setup.push_point.body) if robot and setup.push_point else None
        results = Results(setup, policy_results, library_versions(), outline)
        if folder:
            from ipgym.evaluation.report.page import write_report  # Matplotlib is slow to import.

            save_results(results, folder)
            write_report(results, folder)
        return results


def discard_journals(results: Results, folder: Path | None) -> None:
    """Delete the journals of an evaluation whose results are safely written."""
    for result in results.policies:
        Journal(folder, results.setup, result.name).discard()


def _run_search(runner: TrialRunner, setup: Setup, folder: Path | None, progress: Progress) -> list[Trial]:
    """Search for one policy's thresholds. A trial that is in its journal is not run again."""
    name = str(runner.entry.name)
    journal = Journal(folder, setup, name)
    journal.resume(runner.replay)
    expected, planned = planned_trials(setup.protocol.directions, setup.quick), 0

    def run(plans: Sequence[TrialPlan]) -> list[Trial]:
        nonlocal planned
        planned += len(plans)
        for trials in runner.run([plan for plan in plans if plan not in journal.trials]):
            journal.add(trials)
            progress(name, min(len(journal.trials), planned), max(expected, planned))
        return [journal.trials[plan] for plan in plans]

    measurements = setup.robot | {"mass": setup.mass}  # `setup.robot` is a dict of the robot's measurements.
    initial_search_range = setup.protocol.make_disturbance().first_range(measurements)
    trials = search_threshold(run, setup.protocol.directions, initial_search_range, setup.quick)
    progress(name, len(trials), len(trials))
    return trials


def _policy_result(runner: TrialRunner, options: dict[str, Any], trials: list[Trial]) -> PolicyResult:
    """The trials and the policy's metadata, as data that JSON can hold. `options` are its env options."""
    entry = runner.entry
    trained_on = training.robot_description if (training := entry.source.training) else None
    other_robot = trained_on if trained_on != runner.sim.robot_description else None
    normalize_file = os.fspath(entry.normalize) if isinstance(entry.normalize, str | os.PathLike) else None
    return PolicyResult(
        name=str(entry.name),
        trials=trials,
        method=entry.method,  # the group of training seeds that it belongs to
        source=entry.source.text,
        normalize=False if entry.normalize is False else normalize_file,
        env_options=json.loads(json.dumps(options, default=default_name)),
        other_body=other_robot,  # the robot that it was trained on, if that is not this one
        is_wrapped=entry.wrap is not None,
        control=runner.sim.options.control,
        control_hz=runner.sim.options.control_hz,
        seconds_per_action=runner.seconds_per_action,
    )
