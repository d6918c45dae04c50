"""The rules of a push evaluation."""

import dataclasses
from typing import Any

import numpy as np

from ipgym.core.errors import InputError, check_array, check_count, check_names, check_number

FIRST_SEED = 2**48
"""Trials are seeded from here. Training and tuning draw seeds under 2^33."""

WINDOW = 2.0
"""The seconds over which the velocity is judged, before the first push and at the end."""
WATCH = 5.0
"""The seconds that follow each push."""
TOLERANCE = 0.15
"""How far the mean velocity may be from the command, in m/s."""

PLACES = ("trunk", "chest", "head", "pelvis", "swing_foot")
IN_PLANE = (0, 180)
"""The directions of every protocol on a planar body."""

_EARLIEST_PUSH, _LATEST_PUSH = 3.0, 7.0
_PUSH_GRID = 0.02


@dataclasses.dataclass(frozen=True)
class PushProtocol:
    """The defaults are `push-v1`. Anything else is off-protocol: fine to study, but not comparable."""

    speed: float = 0.6
    """The forward command in m/s; 0 is standing."""
    duration: float = 0.1
    at: str = "trunk"
    """Where the force acts. "trunk" is the trunk's centre of mass."""
    directions: tuple[float, ...] = (0, 45, 90, 135, 180, 225, 270, 315)
    """Degrees from the heading: 0 pushes the body forward, and 90 to its left."""
    pushes: int = 1
    """How many times the push is given, 5 s apart. One fall fails the trial."""
    phase: float | None = None
    """If given, each push waits for this phase of the stride, which starts as the (front) left foot lands."""

    def __post_init__(self) -> None:
        check_names("place to push", [self.at], PLACES)
        count = len(self.directions) if np.ndim(self.directions) == 1 else 0
        if not 1 <= count <= 72:
            raise InputError(f"directions must list 1 to 72 angles in degrees; got {self.directions!r}")
        checked = {
            "speed": check_number("speed", self.speed, -5, 5),
            "duration": check_number("duration", self.duration, 0, 2),
            "directions": tuple(
                sorted(set((check_array("directions", self.directions, (count,)) % 360).tolist()))
            ),
            "pushes": check_count("pushes", self.pushes, 1, 100),
            "phase": None if self.phase is None else check_number("phase", self.phase, 0, 1),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def longest_trial(self) -> float:
        """In seconds, not counting any wait for a phase."""
        return _LATEST_PUSH + self.pushes * WATCH


PROTOCOLS = {
    "push-v1": PushProtocol(),
    "simbicon-2d": PushProtocol(directions=IN_PLANE, pushes=10),
    "simbicon-3d": PushProtocol(duration=0.4, at="chest", phase=0.1),
}


def choose_protocol(name: str, **changes: Any) -> PushProtocol:
    """A named protocol with some settings changed."""
    check_names("protocol", [name], PROTOCOLS)
    check_names("protocol option", changes, [field.name for field in dataclasses.fields(PushProtocol)])
    return dataclasses.replace(PROTOCOLS[name], **changes)


def push_time(seed: int) -> float:
    """When the trials with this seed are pushed: the same for every policy, at any control rate."""
    ticks = np.random.default_rng(seed).integers(round((_LATEST_PUSH - _EARLIEST_PUSH) / _PUSH_GRID))
    return round(_EARLIEST_PUSH + _PUSH_GRID * int(ticks), 2)
