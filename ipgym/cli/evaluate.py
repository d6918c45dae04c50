"""`ipgym evaluate`"""

import itertools
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tyro.conf import Positional

from ipgym.cli.conditions import USUAL, ConditionFlags, parse_number, read_options
from ipgym.cli.console import progress_bar
from ipgym.cli.report import method_of, show
from ipgym.core.errors import InputError

_EPISODES, _QUICK_EPISODES = 100, 25


def main(
    policies: Positional[list[str]],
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
    protocol: str = "push-v1",
    speed: float | None = None,
    duration: float | None = None,
    at: str | None = None,
    directions: tuple[float, ...] | None = None,
    phase: float | None = None,
    conditions: ConditionFlags = USUAL,
) -> None:
    """Measure how hard a push each policy survives, and write a report. On a skill, measure its success rate.

    Args:
        policies: Names, run folders, SB3 .zip files, tuned .toml files or module:factory.
        env: The env id, which gives the body. The one that the policies need if not given.
        out: The folder for the results, which replace any that are there. If not given, the first of report,
            report-2 and so on (or sweep) that holds none. Interrupted pushes go on from it.
        quick: Few trials, so wide intervals.
        sweep: NAME VALUE VALUE ... evaluates at each value, and plots J50 against it.
            NAME is mass (a factor), friction, motor_strength,
            sensor_noise, action_delay, slope, steps, stairs,
            rough, bridge, bridge_sag, height, body_mass,
            leg_ratio or leg_asymmetry.
        normalize: The VecNormalize file of a .zip, if it is not beside it.
        options: A TOML file of the observations, history, control and control_hz of each .zip and factory.
        methods: NAME=PATTERN groups policies as the seeds of one method, as in 'ppo=runs/ppo-*'.
        people: A gait database, or a folder of clips. Each policy's gait is scored for its likeness to it.
        allow_imports: Let run folders import the observation functions that they name.
        threads: 0 uses every core. The results do not depend on it.
        protocol: push-v1, simbicon-2d or simbicon-3d.
        speed: Off-protocol: the forward command in m/s; 0 is standing.
        duration: Off-protocol: the push's length in seconds.
        at: Off-protocol: trunk, chest, head, pelvis or swing_foot.
        directions: Off-protocol: angles in degrees; 0 pushes forward and 90 to the left.
        phase: Off-protocol: push at this phase of the stride, from 0 as the left foot lands to 1.
    """
    from ipgym.envs.registration import SKILL_ENVS
    from ipgym.evaluation.env_choice import trained_env
    from ipgym.evaluation.push_recovery import evaluate_push_recovery
    from ipgym.evaluation.results.storage import RESULTS, SWEEP
    from ipgym.evaluation.sweep import sweep_push_recovery

    entries = make_entries(policies, normalize, options, methods)
    given = {"speed": speed, "duration": duration, "at": at, "directions": directions, "phase": phase}
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    settings |= conditions.options() | {"env_id": env, "quick": quick, "protocol": protocol}
    settings |= {"num_threads": threads, "allow_imports": allow_imports, "people": people}
    if (skill := env or trained_env(entries)) in SKILL_ENVS:
        _measure_success(entries, out or _lacking(f"{skill}.json", "report"), settings | {"sweep": sweep})
        return
    if sweep is None:
        out = out or _lacking(RESULTS, "report")
        show(_watched(evaluate_push_recovery, entries, out=out, **settings), out)
        return
    if len(sweep) < 2:
        raise InputError("--sweep takes a name and its values, as in: --sweep friction 0.4 0.6 0.9")
    out, values = out or _lacking(SWEEP, "sweep"), [parse_number("a value of --sweep", v) for v in sweep[1:]]
    found = _watched(sweep_push_recovery, entries, sweep[0], values, out=out, **settings)
    print(f"\n{found}\n\nThe plot is {out / 'sweep.png'}, and each value has its report beside it")


def _measure_success(entries: list[Any], out: Path, settings: dict[str, Any]) -> None:
    from ipgym.evaluation.success import evaluate_success

    episodes = _QUICK_EPISODES if settings.pop("quick") else _EPISODES
    given = {name: value for name, value in settings.items() if value not in (None, "push-v1")}
    if unused := given.keys() - {"env_id", "robot", "randomize", "num_threads", "allow_imports"}:
        raise InputError(f"a skill is scored by its success rate, which takes no --{min(unused)}")
    rates = _watched(evaluate_success, entries, episodes=episodes, out=out, **given)
    print(f"\n{rates}\n\nEach episode is in {out / f'{rates.env}.json'}")


def _lacking(file: str, stem: str) -> Path:
    """The first of STEM, STEM-2 and so on in which these results would replace none."""
    folders = (Path(stem if number == 1 else f"{stem}-{number}") for number in itertools.count(1))
    return next(folder for folder in folders if not (folder / file).exists())


def _watched(evaluate: Callable[..., Any], *arguments: Any, **settings: Any) -> Any:
    """Evaluate with a bar for each name. Then print the warnings that the result does not show itself."""
    tasks: dict[str, Any] = {}
    with progress_bar() as bar, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)

        def report(name: str, done: int, expected: int) -> None:
            if name not in tasks:
                tasks[name] = bar.add_task(name, note="")
            bar.update(tasks[name], completed=done, total=expected, note=f"{done} trials")

        result = evaluate(*arguments, progress=report, **settings)
    shown = getattr(result, "summary", {}).get("warnings", [])
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        if message not in shown:
            print(f"WARNING: {message}", file=sys.stderr)
    return result


def make_entries(
    policies: Sequence[str], normalize: Path | None, options: Path | None, methods: Sequence[str] = ()
) -> list[Any]:
    from ipgym.evaluation.entries import Entry
    from ipgym.policies.source import resolve_policy

    sources = list(map(resolve_policy, policies))
    others = {str(source.text) for source in sources if not source.is_builtin_format}
    if (normalize or options) and not others:
        raise InputError(
            "--normalize and --options are for a .zip or a factory; these policies know their own"
        )
    if normalize and len(others) > 1:
        raise InputError(
            f"--normalize gives one model's statistics, and cannot serve {' and '.join(sorted(others))}: "
            "put each one's file beside its zip"
        )
    own: dict[str, Any] = {"normalize": normalize, "env_options": read_options(options, None) or None}
    method = method_of([source.name for source in sources], methods)
    return [
        Entry(source, method=method.get(source.name), **({} if source.is_builtin_format else own))
        for source in sources
    ]
