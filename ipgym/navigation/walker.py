"""A walker's size, the limits on its steps, and how hard it searches."""

import dataclasses
import math
from typing import Any

from ipgym.core.errors import InputError, check_count, check_number

_ASCENDING = (
    ("min_step_time", "step_time", "max_step_time"),
    ("min_step_width", "step_width", "max_step_width"),
    ("min_step_length", "step_width", "max_step_length"),
    ("torso_depth", "torso_width"),
)


def _ranged(default: float, low: float, high: float) -> Any:
    """Declare a field with its valid range."""
    return dataclasses.field(default=default, metadata={"range": (low, high)})


@dataclasses.dataclass(frozen=True)
class Walker:
    """A walker's size, the limits on its steps, and the settings of its search. The defaults are a person's.

    Attributes:
        speed: The preferred speed, which is also the highest, in m/s.
        max_speed_change: From one stride to the next, and in starting and stopping, in m/s.
        step_time: The preferred duration of a step, in s.
        min_step_time: The shortest, in s.
        max_step_time: The longest, in s.
        min_step_length: The shortest straight distance from one foot to the next, in m.
        max_step_length: The longest, in m.
        step_width: Between the feet when it stands, in m.
        min_step_width: The least distance from one foot to the next across the line of the walk, in m.
        max_step_width: The greatest, in m. It sets the size of a side step.
        back_step: The length of a step backwards, in m. 0 forbids them.
        max_turn: How far a foot may point outwards from the one before, in rad.
        max_toe_in: How far it may point inwards, in rad.
        max_twist: How far the shoulders may turn from the line of the walk, to slip through a gap, in rad.
        torso_width: Across the shoulders, in m. It may be 3 times `torso_depth` at most.
        torso_depth: The diameter of each of the torso's three collision circles, in m.
        foot_radius: Of a circle that holds the whole sole, in m.
        height: Of the centre of mass, in m.
        time_cost: The power that it spends whatever it does, in W/kg.
        turn_cost: The weight in a step's cost of the work that bends its path. It has no unit.
        horizon: How long a plan lasts before it comes to a stop, in s.
        max_nodes: How many nodes one search may expand.

    Example:
        >>> from ipgym.navigation import Walker
        >>> Walker(speed=0.6, max_turn=0.5).step_time
        0.6
    """

    speed: float = _ranged(1.3, 0.1, 3)
    max_speed_change: float = _ranged(1.5, 0.05, 3)
    step_time: float = _ranged(0.6, 0.1, 2)
    min_step_time: float = _ranged(0.2, 0.1, 2)
    max_step_time: float = _ranged(0.8, 0.1, 2)
    min_step_length: float = _ranged(0.1, 0, 2)
    max_step_length: float = _ranged(1.0, 0.1, 2)
    step_width: float = _ranged(0.2, 0.02, 1)
    min_step_width: float = _ranged(0.1, 0, 1)
    max_step_width: float = _ranged(0.5, 0.02, 2)
    back_step: float = _ranged(0.25, 0, 1)
    max_turn: float = _ranged(math.pi / 2, 0.05, math.pi / 2)
    max_toe_in: float = _ranged(0.15, 0, math.pi / 4)
    max_twist: float = _ranged(0.9, 0, math.pi / 2)
    torso_width: float = _ranged(0.6, 0.05, 2)
    torso_depth: float = _ranged(0.3, 0.05, 2)
    foot_radius: float = _ranged(0.13, 0.01, 0.5)
    height: float = _ranged(1.0, 0.2, 3)
    time_cost: float = _ranged(2.0, 0.01, 100)
    turn_cost: float = _ranged(0.3, 0, 10)
    horizon: float = _ranged(4.0, 1, 10)
    max_nodes: int = 300

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if bounds := field.metadata.get("range"):
                value = check_number(field.name, getattr(self, field.name), *bounds)
                object.__setattr__(self, field.name, value)
        check_count("max_nodes", self.max_nodes, 10, 20_000)
        for names in _ASCENDING:
            values = [getattr(self, name) for name in names]
            if values != sorted(values):
                raise InputError(f"a walker needs {' <= '.join(names)}; got {', '.join(map(str, values))}")
        if self.torso_width > 3 * self.torso_depth:
            raise InputError(
                f"three circles of torso_depth {self.torso_depth} do not cover torso_width {self.torso_width}"
            )
