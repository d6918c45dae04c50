"""Walking a description, and searching the usual mistakes for the change that makes it walk best."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import mujoco

from ipgym.core.errors import InputError
from ipgym.envs.description.format import PolicyDescription
from ipgym.envs.description.robot import described_robot
from ipgym.evaluation.diagnosis.mistakes import usual_changes
from ipgym.evaluation.diagnosis.mistakes.change import Change
from ipgym.evaluation.diagnosis.variants import VariantBatch
from ipgym.evaluation.diagnosis.verdict import gait_cost, symptoms
from ipgym.evaluation.diagnosis.walk import EnvAdapter, Walk, WalkSettings, walk
from ipgym.policies.described import load_described

Progress = Callable[[str, float], None]
"""Is given a stage's name and the share of that stage that has just been done."""

_SCREENING = WalkSettings(seconds=3, settling=1)
# Walking straight ahead cannot show whether the command's other two elements are in place and to scale.
_STEERING = WalkSettings(seconds=6, settling=1.5, seed=1, command=(0.4, 0.2, 0.4))
_SECOND_SEED = WalkSettings(seed=1)
_KEPT_AFTER_SCREENING, _MAX_CONFIRMED, _MAX_FIXES = 20, 6, 3
_RARITY_PENALTY = 0.35
_FALL_IN_TURN_PENALTY = 2.0
_CLOSE = 0.4  # A gait whose cost is within this of the best is a runner-up.


def _ignore(stage: str, share: float) -> None:
    """The `Progress` that shows nothing."""


@contextlib.contextmanager
def _quiet_mujoco() -> Iterator[None]:
    """Keep MuJoCo's warnings off the console. A wrong interface may diverge, and its `Walk` says so."""

    def log_to_console(is_on: bool) -> bool:
        config = mujoco.MjLogConfig.get()
        was_on, config.logto_console = config.logto_console, is_on
        config.set()
        return was_on

    was_on = log_to_console(False)
    try:
        yield
    finally:
        log_to_console(was_on)


class Fix(NamedTuple):
    """A change that makes the policy walk on two seeds, and the first of those walks."""

    change: Change
    walk: Walk


class Findings(NamedTuple):
    """What a search tried, and its fixes: the best first, and then any that are nearly as good."""

    tried: list[Change]
    fixes: list[Fix]


class DescriptionChecker:
    """Holds a description's compiled scene and open network, for walks of it and of its variants.

    Args:
        description: The policy's.
        scene: Overrules the description's own.

    Raises:
        InputError: If the description does not fit its scene or its network.
    """

    def __init__(self, description: PolicyDescription, scene: Path | None = None) -> None:
        self.description = description
        self.robot = described_robot(description, scene)
        self._env = EnvAdapter(description, self.robot)
        self._runner = load_described(description, self._env.env).runner

    @_quiet_mujoco()
    def first_walk(self, progress: Progress = _ignore) -> Walk:
        """Walk the description as it is, for 20 s."""
        return walk(self._env, self._runner, WalkSettings(), lambda share: progress("walking", share))[0]

    @_quiet_mujoco()
    def search(self, progress: Progress = _ignore) -> Findings:
        """Try the usual changes in rounds: brief walks for all of them, and longer ones for the best."""
        tried = usual_changes(self.description, self.robot)
        walks = self._walk_each(tried, _SCREENING, f"trying {len(tried)} changes", progress)
        changes = _best(tried, list(map(gait_cost, walks)), _KEPT_AFTER_SCREENING)

        walks = self._walk_each(changes, WalkSettings(seconds=6), "walking the best further", progress)
        straight = {change: gait_cost(walk) for change, walk in zip(changes, walks, strict=True)}
        changes = [change for change, walk in zip(changes, walks, strict=True) if len(symptoms(walk)) == 0]
        costs = [straight[change] for change in changes]
        if not self.robot.is_planar:
            walks = self._walk_each(changes, _STEERING, "steering them", progress)
            costs = [
                (cost + (cost + _FALL_IN_TURN_PENALTY if walk.failure else gait_cost(walk))) / 2
                for cost, walk in zip(costs, walks, strict=True)
            ]
        totals = {change: _with_rarity(change, cost) for change, cost in zip(changes, costs, strict=True)}

        fixes: list[Fix] = []
        for number, change in enumerate(_best(changes, costs, _MAX_CONFIRMED), start=1):
            if len(fixes) == _MAX_FIXES or (fixes and totals[change] > totals[fixes[0].change] + _CLOSE):
                break
            if fix := self._confirm(change, number, progress):
                fixes.append(fix)
        return Findings(tried, fixes)

    def _walk_each(
        self, changes: Sequence[Change], settings: WalkSettings, stage: str, progress: Progress
    ) -> list[Walk]:
        """A walk for each change. Those with the same rate and timestep share a batch."""
        batches, walks = defaultdict(list), dict[Change, Walk]()
        for change in changes:
            batches[change.description.control_hz, change.description.timestep].append(change)
        for members in batches.values():
            batch = VariantBatch(self.description, self.robot, [change.description for change in members])

            def advance(share: float, weight: float = len(members) / len(changes)) -> None:
                progress(stage, share * weight)

            walks.update(zip(members, walk(batch, self._runner, settings, advance), strict=True))
        return [walks[change] for change in changes]

    def _confirm(self, change: Change, number: int, progress: Progress) -> Fix | None:
        """Walk a changed description in its own env, as `evaluate` would run it, for 20 s on two seeds."""
        try:
            env = EnvAdapter(change.description, self.robot)
        except InputError:  # Its pose is not one that the robot can stand in.
            return None
        walks, stage = list[Walk](), f"confirming change {number}"
        for settings in (WalkSettings(), _SECOND_SEED):
            walks += walk(env, self._runner, settings, lambda share: progress(stage, share / 2))
            if symptoms(walks[-1]):
                return None
        return Fix(change, walks[0])


def _with_rarity(change: Change, cost: float) -> float:
    return cost + _RARITY_PENALTY * change.rarity


def _best(changes: Sequence[Change], costs: Sequence[float], count: int) -> list[Change]:
    """The changes of least cost, best first, without those that fell."""
    ranked = sorted(zip(changes, costs, strict=True), key=lambda pair: _with_rarity(*pair))
    return [change for change, cost in ranked[:count] if math.isfinite(cost)]
