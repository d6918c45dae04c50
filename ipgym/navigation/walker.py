"""A walker's size, the limits on its steps, and how hard it searches."""

import dataclasses
import math

from ipgym.core.errors import InputError, check_count, check_number

_RANGES = {
    "speed": (0.1, 3),
    "max_speed_change": (0.05, 3),
    "step_time": (0.1, 2),
    "min_step_time": (0.1, 2),
    "max_step_time": (0.1, 2),
    "min_step_length": (0, 2),
    "max_step_length": (0.1, 2),
    "step_width": (0.02, 1),
    "min_step_width": (0, 1),
    "max_step_width": (0.02, 2),
    "back_step": (0, 1),
    "max_turn": (0.05, math.pi / 2),
    "max_toe_in": (0, math.pi / 4),
    "max_twist": (0, math.pi / 2),
    "torso_width": (0.05, 2),
    "torso_depth": (0.05, 2),
    "foot_radius": (0.01, 0.5),
    "height": (0.2, 3),
    "time_cost": (0.01, 100),
    "turn_cost": (0, 10),
    "horizon": (1, 10),
}
_ASCENDING = (
    ("min_step_time", "step_time", "max_step_time"),
    ("min_step_width", "step_width", "max_step_width"),
    ("min_step_length", "step_width", "max_step_length"),
    ("torso_depth", "torso_width"),
)


@dataclasses.dataclass(frozen=True)
class Walker:
    """In metres, seconds and radians. The defaults are a person."""

    speed: float = 1.3
    """The usual speed, which is also the highest."""
    max_speed_change: float = 1.5
    """From one stride to the next, and in starting and stopping."""
    step_time: float = 0.6
    min_step_time: float = 0.2
    max_step_time: float = 0.8
    min_step_length: float = 0.1
    max_step_length: float = 1.0
    """The straight distance from one foot to the next."""
    step_width: float = 0.2
    """Between the feet when it stands."""
    min_step_width: float = 0.1
    max_step_width: float = 0.5
    """From one foot to the next, across the line of the walk. It sets the size of a side step."""
    back_step: float = 0.25
    """The length of a step backwards; 0 forbids them."""
    max_turn: float = math.pi / 2
    """How far a foot may point outwards from the one before."""
    max_toe_in: float = 0.15
    """How far it may point inwards."""
    max_twist: float = 0.9
    """How far the shoulders may turn from the line of the walk, to slip through a gap."""
    torso_width: float = 0.6
    torso_depth: float = 0.3
    """The diameter of each of the torso's three circles."""
    foot_radius: float = 0.13
    """Of a circle that holds the whole sole."""
    height: float = 1.0
    """Of the centre of mass."""
    time_cost: float = 2.0
    """W/kg spent whatever it does."""
    turn_cost: float = 0.3
    """The weight of the work that bends its path."""
    horizon: float = 4.0
    """A plan covers this long, and then comes to a stop."""
    max_nodes: int = 300
    """How many nodes one search may expand."""

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            object.__setattr__(self, name, check_number(name, getattr(self, name), low, high))
        check_count("max_nodes", self.max_nodes, 10, 20_000)
        for names in _ASCENDING:
            values = [getattr(self, name) for name in names]
            if values != sorted(values):
                raise InputError(f"a walker needs {' <= '.join(names)}; got {', '.join(map(str, values))}")
        if self.torso_width > 3 * self.torso_depth:
            raise InputError(
                f"three circles of torso_depth {self.torso_depth} do not cover torso_width {self.torso_width}"
            )
