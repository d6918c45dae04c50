"""`ipgym evaluate`: the push benchmark, a sweep of it, or a skill's success rate."""

import contextlib
import functools
import itertools
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from tyro.conf import Positional

from ipgym.cli.conditions import DEFAULT_CONDITIONS, ConditionFlags, parse_number, parse_terminations
from ipgym.cli.console import progress_bar
from ipgym.core.errors import InputError

if TYPE_CHECKING:
    from ipgym.evaluation.entries import Entry

_Result = TypeVar("_Result")
_EPISODES, _QUICK_EPISODES = 100, 25


def main(
    policies: Positional[tuple[str, ...]] = (),
    env: str | None = None,
    out: Path | None = None,
    quick: bool = False,
    sweep: tuple[str, ...] | None = None,
    normalize: Path | None = None,
    options: Path | None = None,
    methods: tuple[str, ...] = (),
    people: Path | None = None,
    allow_imports: bool = False,
    threads: int = 0,
    protocol: tuple[str, ...] = (),
    speed: float | None = None,
    duration: float | None = None,
    at: str | None = None,
    directions: tuple[float, ...] | None = None,
    phase: float | None = None,
    conditions: ConditionFlags = DEFAULT_CONDITIONS,
    terminations: tuple[str, ...] = (),
) -> None:
    """Measure how hard a push, or another disturbance, each policy survives, and write a report.

    The score is the magnitude from which a policy recovers half the time: for a push, the impulse J50 in N s.
    On a skill it is the success rate.

    Args:
        policies: Baseline names, policy descriptions, run folders, SB3 .zip files, tuned .toml files or
            module:factory.
        env: The env id, which selects the robot. By default, the one that the policies need.
        out: The folder for the results. By default, the first of report, report-2 and so on (or sweep) that
            is free. Earlier results in it move to replaced/. An interrupted push evaluation resumes from it.
        quick: Run fewer trials, which gives wider intervals.
        sweep: NAME VALUE VALUE ... evaluates at each value, and plots J50 against it.
            NAME is mass (a factor), friction, motor_strength,
            sensor_noise, action_delay, slope, steps, stairs,
            rough, bridge, bridge_sag, height, body_mass,
            leg_ratio or leg_asymmetry.
        normalize: The VecNormalize file of an SB3 .zip, if it is not in the same folder.
        options: A TOML file of the observations, history, control and control_hz of each .zip and factory.
        methods: NAME=PATTERN groups policies as the training seeds of one method, as in 'ppo=runs/ppo-*'.
        people: A gait database, or a folder of motion capture clips. Each gait is scored for its likeness.
        allow_imports: Let run folders import the observation functions that they name. This runs their code.
        threads: How many cores run the trials and draw the figures; 0 for all. It changes no result.
        protocol: The rules of the trials: push-v1, push-v2, force-v1, floor-v1, slip-v1, trip-v1, drop-v1,
            payload-v1, delay-v1, simbicon-2d or simbicon-3d. Several, or all, give a scorecard. By default
            push-v2 if any policy is a description, and else push-v1.
        speed: Off-protocol: the commanded forward speed, in m/s; 0 is standing.
        duration: Off-protocol: how long the push lasts, in s.
        at: Off-protocol: where the push acts: com, trunk, chest, head, pelvis, swing_foot or a body's name.
        directions: Off-protocol: the push directions, in degrees; 0 is forward and 90 to the left.
        phase: Off-protocol: the gait phase at which to push, from 0 (left touchdown) to 1.
        terminations: Off-protocol: stricter rules for a fall, each as NAME=module:function or
            NAME=file.py:function. The function takes the batch's state, and gives a boolean for each env.
    """
    from ipgym.cli.entries import make_entries
    from ipgym.envs.registration import SKILL_ENVS
    from ipgym.evaluation.env_choice import trained_env
    from ipgym.evaluation.push_recovery import evaluate_push_recovery
    from ipgym.evaluation.results.layout import RESULTS, SCORECARD, SWEEP
    from ipgym.evaluation.robustness import evaluate_robustness
    from ipgym.evaluation.sweep import sweep_push_recovery

    if not policies:  # as in `ipgym evaluate --protocol push-v2 coros`, where the flag takes every word
        protocol, policies = _split_protocols(protocol)
    entries = make_entries(policies, normalize, options, methods)
    given = {"speed": speed, "duration": duration, "at": at, "directions": directions, "phase": phase}
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    settings |= conditions.env_options() | {"env_id": env, "quick": quick}
    settings["protocol"] = " ".join(protocol) or None
    settings |= {"terminations": parse_terminations(terminations)} if terminations else {}
    settings |= {"num_threads": threads, "allow_imports": allow_imports, "people": people}
    if (skill := env or trained_env(entries)) in SKILL_ENVS:
        with _folder(out, "report", f"{skill}.json") as out:
            _measure_success(entries, out, settings | {"sweep": sweep})
    elif len(protocol) > 1 or protocol == ("all",):
        if sweep is not None:
            raise InputError("--sweep takes one protocol: run it for each")
        del settings["protocol"]
        with _folder(out, "report", SCORECARD, RESULTS) as out:
            card = _with_progress(evaluate_robustness, entries, protocols=protocol, out=out, **settings)
        print(f"\n{card}\n\nThe scorecard is {out / 'scorecard.html'}. It links to each protocol's report")
    elif sweep is None:
        with _folder(out, "report", RESULTS, SCORECARD) as out:
            results = _with_progress(evaluate_push_recovery, entries, out=out, **settings)
        print(f"\n{results}\n\nThe report is {out / 'report.html'}")
    elif len(sweep) < 2:
        raise InputError("--sweep takes a name and its values, as in: --sweep friction 0.4 0.6 0.9")
    else:
        variable, values = sweep[0], [parse_number("a value of --sweep", word) for word in sweep[1:]]
        with _folder(out, "sweep", SWEEP) as out:
            swept = _with_progress(sweep_push_recovery, entries, variable, values, out=out, **settings)
        print(f"\n{swept}\n\nThe plot is {out / 'sweep.png'}, and each value has its report beside it")


def _split_protocols(words: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The protocols with which these words begin, and the policies that follow them."""
    from ipgym.evaluation.protocols.registry import PROTOCOLS

    count = 1 + len(list(itertools.takewhile(lambda word: word in (*PROTOCOLS, "all"), words[1:])))
    return words[:count], words[count:]


def _measure_success(entries: list["Entry"], out: Path, settings: dict[str, Any]) -> None:
    """Score a skill by its success rate, refusing the flags that apply only to pushes."""
    from ipgym.evaluation.success import evaluate_success

    episodes = _QUICK_EPISODES if settings.pop("quick") else _EPISODES
    given = {name: value for name, value in settings.items() if value not in (None, "push-v1")}
    if unused := given.keys() - {"env_id", "robot", "randomize", "num_threads", "allow_imports"}:
        raise InputError(f"a skill is scored by its success rate, which takes no --{min(unused)}")
    rates = _with_progress(evaluate_success, entries, episodes=episodes, out=out, **given)
    print(f"\n{rates}\n\nEach episode is in {out / f'{rates.env}.json'}")


def _folder(out: Path | None, stem: str, *files: str) -> contextlib.AbstractContextManager[Path]:
    """The folder that was given, or else the first of STEM, STEM-2 and so on that is free of these files."""
    from ipgym.core.folders import free_folder

    return contextlib.nullcontext(out) if out else free_folder(stem, *files)


def _with_progress(evaluate: Callable[..., _Result], *args: object, **kwargs: object) -> _Result:
    """Call an evaluation with a progress bar for each policy. Then print any warning that its tables omit."""
    with progress_bar() as bar, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        task_of = functools.cache(lambda name: bar.add_task(name, note=""))

        def update(name: str, done: int, expected: int) -> None:
            bar.update(task_of(name), completed=done, total=expected, note=f"{done} trials")

        result = evaluate(*args, progress=update, **kwargs)
    summary = getattr(result, "summary", {})
    in_tables = [*summary.get("warnings", []), *summary.get("notes", [])]
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        if message not in in_tables:
            print(f"WARNING: {message}", file=sys.stderr)
    return result
