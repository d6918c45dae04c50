"""What there is to draw of one body."""

from typing import NamedTuple

from ipgym.core.records import Array, Record


class Moment(NamedTuple):
    qpos: Array
    state: Record


class Clip(NamedTuple):
    """An episode from its reset, with a moment every `period` seconds."""

    name: str
    period: float
    moments: list[Moment]
