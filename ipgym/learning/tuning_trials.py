"""The trials on which `ipgym tune` scores a whole population of parameter sets at once.

Every candidate meets the same seeds, commands and pushes. The figures here are for the default biped.
"""

from typing import Any

import numpy as np

from ipgym.core.records import Array
from ipgym.envs.registration import make_batch
from ipgym.evaluation.tally import Gait, Tally, gait_between
from ipgym.policies.interface import world_of

_DIRECTIONS = 8
_PUSHES = 6
_PUSH_GROWTH = 1.13
_PUSH_GAP = 2.0  # seconds
_COMMAND_TIMES = (3.0, 3.5, 3.5)  # seconds; each command is judged over its last two
_GAIT_TRIALS = 8


class _Trials:
    def __init__(
        self, baseline: Any, env_id: str, population: int, trials: int, options: dict[str, Any]
    ) -> None:
        self.population, self.trials = population, trials
        self.envs = make_batch(
            env_id,
            population * trials,
            autoreset_mode="Disabled",
            max_episode_steps=-1,
            pushes=None,
            **options,
        )
        self.world = world_of(self.envs)
        self.policy = baseline(self.envs)

    def start(self, candidates: Array, command: Array, random: np.random.Generator) -> None:
        self.policy.use(np.repeat(candidates, self.trials, axis=0))
        self.envs.set_command(command)
        self.observations, _ = self.envs.reset(
            seed=self.for_all(random.integers(2**32, size=self.trials)).tolist()
        )
        self.tally = Tally(self.world)

    def run(self, seconds: float) -> None:
        for _ in range(round(seconds / self.world.period)):
            standing = ~self.world.terminated()
            if not standing.any():
                return
            self.observations, *_ = self.envs.step(self.policy.predict(self.observations)[0])
            self.tally.add(standing)

    def for_all(self, per_trial: Array) -> Array:
        return np.concatenate([per_trial] * self.population)

    def mean(self, per_row: Array) -> Array:
        return per_row.reshape(self.population, self.trials).mean(axis=1)


class PushTrials(_Trials):
    """Each body is pushed again and again from one side, harder each time, until it falls."""

    def __init__(self, baseline: Any, env_id: str, population: int, options: dict[str, Any]) -> None:
        super().__init__(baseline, env_id, population, 2 * _DIRECTIONS, options)
        self._first_kick = np.full(_DIRECTIONS, 0.6)

    def impulse(self, candidates: Array, random: np.random.Generator) -> Array:
        """The impulse that fells each candidate, in N s: a harmonic mean, so that no side is left weak."""
        self.start(candidates, np.array([0.6, 0, 0]), random)
        side = np.arange(self.trials) % _DIRECTIONS
        degrees = self.for_all((side + random.uniform(-0.3, 0.3, self.trials)) * 360 / _DIRECTIONS)
        first = self.for_all(self._first_kick[side] * _PUSH_GROWTH ** random.uniform(-0.5, 0.5, self.trials))
        for push in range(_PUSHES):
            delay = self.for_all(1.8 + push * _PUSH_GAP + random.uniform(-0.25, 0.25, self.trials))
            self.world.push(first * _PUSH_GROWTH**push * self.world.robot.mass, degrees, 0.1, delay)
        self.run(2.3 + _PUSHES * _PUSH_GAP)

        # A fall takes most of a second. Counting time, not pushes, also ranks bodies that cannot yet walk.
        survived = (self.world.states["time"] - 2.8) / _PUSH_GAP
        survived = np.where(survived < 0, 3 * survived, survived)
        felling = np.log(first) + survived * np.log(_PUSH_GROWTH)
        usual = np.exp(np.median(felling.reshape(-1, _DIRECTIONS), axis=0))
        self._first_kick += 0.3 * (np.maximum(usual / _PUSH_GROWTH**2, 0.2) - self._first_kick)
        return self.world.robot.mass / self.mean(np.exp(-felling))


class GaitTrials(_Trials):
    """Each body follows a few commands in turn."""

    def __init__(self, baseline: Any, env_id: str, population: int, options: dict[str, Any]) -> None:
        super().__init__(baseline, env_id, population, _GAIT_TRIALS, options)

    def faults(self, candidates: Array, random: np.random.Generator) -> dict[str, Array]:
        """What is wrong with each candidate's gait. A fault of 0.1 costs a tenth of the impulse."""
        faults: dict[str, Array] = {}
        for index, (seconds, commands) in enumerate(zip(_COMMAND_TIMES, self._commands(random), strict=True)):
            command = self.for_all(commands)
            if index == 0:
                self.start(candidates, command, random)
            self.envs.set_command(command)
            self.run(seconds - 2)
            start = self.tally.totals.copy()
            self.run(2)
            is_up = ~self.world.terminated()
            stands = ~command.any(axis=1) & self.policy.can_stand
            for name, fault in _gait_faults(gait_between(start, self.tally.totals), command, stands).items():
                share = np.where(is_up, np.minimum(fault, 1), 0) / len(_COMMAND_TIMES)
                faults[name] = faults.get(name, 0) + self.mean(share)
        lost = 1 - self.world.states["time"] / sum(_COMMAND_TIMES)
        return faults | {"falls": self.mean(self.world.terminated() + 3 * lost)}

    def _commands(self, random: np.random.Generator) -> Array:
        """(turns, trials, 3). Every set has the protocol's speed from rest, both extremes, and stops."""
        low, high = self.policy.speed_range
        commands = np.zeros((len(_COMMAND_TIMES), self.trials, 3))
        commands[..., 0] = random.uniform(low, high, commands.shape[:2])
        commands[0, :4, 0] = (0.6, 0.6, high - 0.2, low + 0.1)
        commands[1, :4, 0] = (0, high, high, low)
        commands[2, :4, 0] = (0.6, 0.6, 0, 0)
        commands[1:, 4:, 1] = random.uniform(-0.3, 0.3, commands[1:, 4:, 1].shape)
        commands[1:, 5:, 2] = random.uniform(-1.0, 1.0, commands[1:, 5:, 2].shape)
        return commands


def _gait_faults(gait: Gait, command: Array, stands: Array) -> dict[str, Array]:
    """Each limit is inside the one in `docs/baselines.md`, to leave a margin."""

    def over(values: Array, limit: float, weight: Any) -> Array:
        return weight * np.maximum(values - limit, 0)

    is_straight = ~command[:, 1:].any(axis=1)
    return {
        "speed": over(gait.speed_error, 0.05, 4.5),
        "heading": over(gait.heading_error, 0.08, 0.5),
        "tilt": over(gait.tilt, 0.07, 3.0),
        "step rate": np.where(
            stands, 0.1 * gait.step_rate, over(gait.step_rate, 2.5, 0.8 * is_straight + 0.1)
        ),
        "scuffs": over(gait.scuff_rate, 0.0, 0.04),
        "flight": over(gait.flight, 0.0, 2.0),
        "knee": over(gait.stance_knee, 0.33, 3.0),
        "slip": over(gait.slip, 0.008, 8.0),
        "clearance": np.where(
            stands, 0, over(-gait.swing_height, -0.04, 8.0) + over(gait.swing_height, 0.08, 4.0)
        ),
        "width": over(gait.width, 0.24, 2.0 * is_straight),
        "effort": over(gait.effort, 0.0, 3.0),
    }
