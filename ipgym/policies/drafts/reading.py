"""What one source says about a policy, and how the readings of two sources are combined."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

from ipgym.core.toml_text import inline_toml

# Unitree's files keep three digits or one decimal, and mjlab's metadata keeps three decimals.
_RELATIVE_ROUNDING, _ABSOLUTE_ROUNDING = 0.01, 5.1e-4


@dataclasses.dataclass(frozen=True)
class Gap:
    """A value that the user must write.

    Attributes:
        advice: Why it is missing, and what to write.
        is_unstated: True if the source only fails to state it, so that another source may. False if the
            source states something that a description cannot, which no other source makes up for.
    """

    advice: str
    is_unstated: bool = False


@dataclasses.dataclass
class SourceFields:
    """What one source says.

    Attributes:
        source: Its name, such as "deploy.yaml".
        format: Whose format it is in, such as "Unitree's deploy.yaml".
        values: A description's keys. A key is absent if the source does not mention it, and None if the
            source says that there is none. Each term is a table that also has its "label" in the source, and
            if known its "width" and its number of "frames".
        notes: What else the user should know, such as settings that a description cannot hold.
        assumptions: Notes about what the source leaves out. They lapse if a config states it.
    """

    source: str
    format: str
    values: dict[str, Any] = dataclasses.field(default_factory=dict)
    notes: list[str] = dataclasses.field(default_factory=list)
    assumptions: list[str] = dataclasses.field(default_factory=list)


def combine(config: SourceFields, metadata: SourceFields) -> SourceFields:
    """Join two readings. A value on which they disagree becomes a gap that quotes both."""
    rounded: list[str] = []
    notes = config.notes + metadata.notes

    def join_tables(first: Mapping[str, Any], second: Mapping[str, Any], place: str) -> dict[str, Any]:
        shared = [key for key in first if key in second and key not in ("label", "width", "frames")]
        if isinstance(second.get("term"), Gap) and isinstance(first["term"], str):
            notes.append(
                f"{second['label']} in {metadata.source} is taken as {config.source}'s {first['label']}."
            )
        return {**second, **first} | {key: join(first[key], second[key], place + key) for key in shared}

    def join(first: Any, second: Any, place: str) -> Any:
        if isinstance(first, Gap) or isinstance(second, Gap):
            return _join_gap(first, second)
        if place == "observations":
            if len(first) == len(second):
                pairs = enumerate(zip(first, second, strict=True))
                return [join_tables(one, other, f"{place}[{number}].") for number, (one, other) in pairs]
            first, second = ([term["label"] for term in terms] for terms in (first, second))
        elif first == second:
            return first
        elif _agree(first, second):
            rounded.append(place)
            return first
        first, second = ("none" if value is None else inline_toml(value) for value in (first, second))
        return Gap(f"The sources disagree. {config.source} has {first}, and {metadata.source} has {second}.")

    values = join_tables(config.values, metadata.values, "")
    if rounded:
        notes.append(
            f"{config.source} and {metadata.source} differ by 1% or less, as rounding does, in: "
            f"{', '.join(rounded)}. The values are those of {config.source}."
        )
    return SourceFields(f"{config.source} and {metadata.source}", "", values, notes)


def _join_gap(first: Any, second: Any) -> Any:
    """Join two values of which one or both are gaps."""
    if isinstance(first, Gap) and not first.is_unstated:
        return first
    if isinstance(second, Gap):
        return first if second.is_unstated else second
    return second


def _agree(first: Any, second: Any) -> bool:
    """Whether two values are equal but for rounding. A number stands for a list of it."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(_agree(first[key], second[key]) for key in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(_agree, first, second))
    if isinstance(first, list) or isinstance(second, list):
        items, number = (first, second) if isinstance(first, list) else (second, first)
        return all(_agree(item, number) for item in items)
    if isinstance(first, float) and isinstance(second, float):
        return math.isclose(first, second, rel_tol=_RELATIVE_ROUNDING, abs_tol=_ABSOLUTE_ROUNDING)
    return bool(first == second)
