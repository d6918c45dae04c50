"""The recipes and the baselines on the Unitree G1 and Go1. `pip install envpool` brings them."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ipgym
from benchmarks.gaits import walk
from benchmarks.outside_models import menagerie
from ipgym.cli import main
from ipgym.envs.registration import EPISODE_SECONDS
from ipgym.evaluation.results.tables import Table, format_estimate

ENVS = {"g1": "IPBiped-v0", "go1": "IPQuadruped-v0"}
HEADER = ["robot", "policy", "command", "up", "speed error, m/s", "slip, m/s", "J50, N s (95%)"]
TUNING = ["--generations", "40", "--population", "16", "--spread", "0.1"]


def rows(robot: str, label: str, policy: Any, commands: list[Any], is_pushed: bool = True) -> list[list[str]]:
    """A row for the task's own commands, with the J50, and one for each of these."""
    env_id, path, found = ENVS[robot], menagerie(robot), []
    for command in (None, *commands):
        lifetimes, gait = walk(policy, 100, EPISODE_SECONDS, env_id, robot=path, command=command)
        is_up = lifetimes == EPISODE_SECONDS
        errors = [
            f"{values[is_up].mean():.3f}" if is_up.any() else "-" for values in (gait.speed_error, gait.slip)
        ]
        found.append(["", "", str(command or "the task's"), str(is_up.sum()), *errors, ""])
    found[0][:2] = robot.capitalize(), label
    if is_pushed:
        summary = ipgym.evaluate_push_recovery(policy, env_id, robot=path, quick=True).summary
        found[0][-1] = format_estimate(summary["policies"][0]["j50"])
    return found


def table(folder: Path) -> Table:
    """`folder` holds a run for each robot, and the tuned parameters."""
    found = [
        *rows("g1", "PPO", folder / "g1", [], is_pushed=False),
        *rows("g1", "`coros`, untuned", "coros", [], is_pushed=False),
        *rows("g1", "`coros`, tuned once", folder / "g1.toml", [(-0.4, 0, 0), (0.5, 0, 0.6)]),
        *rows("go1", "PPO", folder / "go1", [], is_pushed=False),
        *rows("go1", "`raibert`, untuned", "raibert", [(-0.5, 0, 0), (1.5, 0, 0), (0.5, 0, 1.0)]),
    ]
    return Table("unitree", HEADER, found)


def measure() -> Iterator[Table]:
    if menagerie("g1") is None:
        raise SystemExit("this benchmark needs the Unitree robots: pip install envpool")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for robot in ENVS:
            main(
                [
                    "train",
                    "--recipe",
                    "classic",
                    "--robot",
                    str(menagerie(robot)),
                    "--out",
                    str(folder / robot),
                ]
            )
        main(["tune", "coros", "--robot", str(menagerie("g1")), "--out", str(folder / "g1.toml"), *TUNING])
        yield table(folder)
