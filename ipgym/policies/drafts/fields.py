"""Checking the values in a config or in metadata. Each error names the value's place in the file."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from ipgym.core.errors import InputError, check_count, check_number

Pair = tuple[float, float]
"""The lower and the upper bound of a clip. Either may be infinite."""


def table(place: str, value: Any, *required: str) -> Mapping[str, Any]:
    """A mapping with text for keys, among them the required ones."""
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise InputError(f"{place} must be a table of names and values; got {_brief(value)}")
    if missing := [key for key in required if key not in value]:
        raise InputError(f"{place} lacks {', '.join(missing)}")
    return value


def items(place: str, value: Any) -> list[Any]:
    """A list that is not empty."""
    if not isinstance(value, list) or not value:
        raise InputError(f"{place} must be a list of one value or more; got {_brief(value)}")
    return value


def names(place: str, value: Any) -> list[str]:
    """A list of different names."""
    for name in items(place, value):
        if not isinstance(name, str) or not name:
            raise InputError(f"each of {place} must be a name; got {_brief(name)}")
    return _different(place, value)


def indices(place: str, value: Any, count: float = math.inf) -> list[int]:
    """A list of different positions in a list of length `count`."""
    found = [check_count(f"each of {place}", item, 0, count - 1) for item in items(place, value)]
    return _different(place, found)


def subset(place: str, ids: Any, joints: list[str]) -> list[str]:
    """The joints that a `joint_ids` picks: by a list, by a Python slice, or all of them."""
    if ids in (None, [], "slice(None, None, None)"):
        return joints
    if isinstance(ids, slice):
        try:
            ids = list(range(len(joints))[ids])
        except (TypeError, ValueError):
            raise InputError(f"{place} is not a valid slice: {ids}") from None
    return [joints[index] for index in indices(place, ids, len(joints))]


def flag(place: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{place} must be true or false; got {_brief(value)}")
    return value


def number(place: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number. One that was a float32, such as 0.20000000298023224, gets its short form back."""
    value = check_number(place, value, low, high)
    is_single = abs(value) < 1e30 and float(np.float32(value)) == value
    return float(str(np.float32(value))) if is_single else value


def numbers(place: str, value: Any, count: int | None = None, low: float = -math.inf) -> list[float]:
    """A list of finite numbers, of length `count` if that is given. One number stands for a list of it."""
    if not isinstance(value, list):
        return [number(place, value, low)] * (count or 1)
    if count is not None and len(value) != count:
        raise InputError(f"{place} has {len(value)} values, where {count} are needed")
    return [number(f"each of {place}", item, low) for item in items(place, value)]


def by_joint(place: str, value: Any, joints: Sequence[str], low: float = -math.inf) -> dict[str, float]:
    """A number for each of these joints."""
    return dict(zip(joints, numbers(place, value, len(joints), low), strict=True))


def pair(place: str, value: Any) -> Pair:
    """[low, high], in that order."""
    if isinstance(value, list) and len(value) == 2:
        low, high = (end if end in (-math.inf, math.inf) else number(place, end) for end in value)
        if low < high:
            return low, high
    raise InputError(f"{place} must be [low, high], in that order; got {_brief(value)}")


def pairs(place: str, value: Any, count: int) -> list[Pair]:
    """A pair for each of `count` joints."""
    if len(items(place, value)) != count:
        raise InputError(f"{place} has {len(value)} values, where {count} pairs [low, high] are needed")
    return [pair(f"each of {place}", item) for item in value]


def unread(place: str, given: Mapping[str, Any], known: Collection[str]) -> list[str]:
    """A note that names the keys that hold something and are not known, if there are any."""
    others = [key for key, value in given.items() if key not in known and value not in (None, {}, [])]
    return [f"Not read from {place}, so not in the draft: {', '.join(others)}."] if others else []


def command_ranges(source: str, ranges: Any) -> list[str]:
    """A note that gives the ranges of the commands that a policy was made for, if there are any."""
    spans = [
        "{} {:g} to {:g}".format(name, *numbers(f"the range of {name}", span, 2))
        for name, span in table("the commands' ranges", ranges or {}).items()
        if span is not None and name != "heading"
    ]
    note = f"The commands in {source} run: {', '.join(spans)}. A description does not limit them."
    return [note] if spans else []


def _different(place: str, values: list[Any]) -> list[Any]:
    if repeated := [value for value, count in Counter(values).items() if count > 1]:
        raise InputError(f"{place} has {repeated[0]!r} more than once")
    return values


def _brief(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 120 else f"{text[:120]}..."
