"""Running a policy to be watched: freely, or in a trial of an earlier evaluation."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_count, check_number
from ipgym.envs.registration import robot_kind_of
from ipgym.evaluation.entries import Entry, as_entry, check_imports, interface_options
from ipgym.evaluation.results.storage import load_results, numbered_trials
from ipgym.evaluation.running.runner import Runner
from ipgym.evaluation.trials import Trial
from ipgym.policies.interface import robot_simulation_of
from ipgym.policies.loading import load_policy
from ipgym.viewing.moment import Clip


@dataclasses.dataclass(frozen=True)
class Script:
    """What happens in an episode. With no impulse, the only pushes are the task's own."""

    env_id: str = "IPBiped-v0"
    seed: int = 0
    command: tuple[float, float, float] | None = None
    seconds: float = 8.0
    impulse: float = 0.0
    direction: float | None = None
    """None is to the left, or forward for a planar body."""
    push_time: float = 3.0
    robot: Robot | None = None
    terrain: Any = "task"
    randomize: Any = None
    is_calm: bool = False
    """Whether the task's own pushes are off."""

    def __post_init__(self) -> None:
        robot_kind_of(self.env_id)
        check_count("seed", self.seed, 0)
        check_number("seconds", self.seconds, 0, 600)
        check_number("the push's impulse", self.impulse, 0)
        check_number("direction", self.direction or 0)
        check_number("the push's time", self.push_time, 0, self.seconds if self.impulse else np.inf)


class Player:
    """One policy in one env, a step at a time."""

    def __init__(self, entry: Entry, script: Script, allow_imports: bool = False) -> None:
        self.name, self.script = entry.label, script
        options = interface_options(entry, allow_imports)
        options |= {"pushes": None} if script.impulse or script.is_calm else {}
        options |= {name: getattr(script, name) for name in ("command", "robot", "terrain", "randomize")}
        self.env: Any = gym.make(script.env_id, **options).unwrapped
        self.sim = robot_simulation_of(self.env)
        usual = 0.0 if self.sim.robot.is_planar else 90.0
        self.direction = usual if script.direction is None else script.direction
        self._policy = load_policy(entry.source, self.env, normalize=entry.normalize)
        self.restart(script.seed)

    @property
    def has_ended(self) -> bool:
        return bool(self.sim.terminated()[0])

    def restart(self, seed: int | None = None) -> None:
        self._observation, _ = self.env.reset(seed=seed)
        self._state, self._starts = None, np.ones(1, bool)
        self.sim.push(self.script.impulse, self.direction, 0.1, self.script.push_time)

    def step(self) -> None:
        action, self._state = self._policy.predict(
            self._observation, state=self._state, episode_start=self._starts, deterministic=True
        )
        self._observation, *_ = self.env.step(np.ravel(action))
        self._starts = np.zeros(1, bool)

    def record(self) -> Clip:
        """Play to the end of the script, or to a fall."""
        moments = [self.sim.moment(0)]
        while len(moments) <= round(self.script.seconds / self.sim.dt) and not self.has_ended:
            self.step()
            moments.append(self.sim.moment(0))
        return Clip(self.name, self.sim.dt, moments)


@dataclasses.dataclass(frozen=True)
class Replay:
    robot: Robot | None
    """None for a reduced model."""
    clip: Clip
    stored: Trial
    replayed: Trial
    """Equal to `stored`, unless the policy, the libraries or the kind of processor differ."""


def replay_trial(
    folder: str | os.PathLike[str], number: int, entry: Any = None, allow_imports: bool = False
) -> Replay:
    """Run the trial with this number in `trials.csv` again.

    Loading a zip or a factory runs code, so those must be given as `entry`, whatever the results name:
    an `Entry`, or anything that `load_policy` takes.
    """
    entry = None if entry is None else as_entry(entry)
    results = load_results(Path(folder))
    trials = numbered_trials(results)
    result, trial = trials[check_count("the trial's number", number, 0, len(trials) - 1)]
    if result.is_wrapped and not (entry and entry.wrap):
        raise InputError(
            f"{result.name} ran behind wrappers, so replay it from Python: "
            "ipgym.replay_trial(folder, number, ipgym.Entry(policy, wrap=...))"
        )
    if entry is None and not (result.source and Entry(result.source).source.is_builtin_format):
        raise InputError(
            f"trial {number} is of {result.name}, which is not a baseline or a run folder that is here: "
            f"name the policy too, as in: ipgym view POLICY --trial {number} --results DIR"
        )
    entry = entry or as_entry(str(result.source))
    if not entry.env_options:
        check_imports(result.env_options, f"the results in {folder}", allow_imports)
        entry = dataclasses.replace(entry, env_options=result.env_options)

    setup = results.setup
    runner = Runner(
        entry, setup.env, interface_options(entry, allow_imports) | setup.env_options(), setup.protocol
    )
    moments = []
    replayed = runner.replay(trial.plan, lambda sim: moments.append(sim.moment(0)))
    return Replay(
        getattr(runner.sim, "robot", None),
        Clip(result.name, runner.sim.dt, moments),
        trial,
        replayed,
    )
