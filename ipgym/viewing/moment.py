"""Recorded states, which are all that rendering needs from a simulation."""

from typing import NamedTuple

from ipgym.core.records import Array, Record


class Moment(NamedTuple):
    """One env at one instant: a frame of a recording.

    Attributes:
        qpos: MuJoCo's generalized positions. A reduced model is drawn from `state` alone.
        state: A copy of the env's state record, with fields such as `time`, `com` and `zmp`, in SI units.
    """

    qpos: Array
    state: Record


class Clip(NamedTuple):
    """A recorded episode, from its reset.

    Attributes:
        name: Its label in a video or a trace: the policy's name.
        period: The time between moments, in s.
        moments: The frames, in order.
    """

    name: str
    period: float
    moments: list[Moment]
