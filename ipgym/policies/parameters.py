"""A scripted controller's parameters: their units, their scaling to a robot's size, and their TOML file."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ipgym.bodies.builtin import KINDS, scale_factors
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_names, check_number
from ipgym.core.files import check_format, read_toml, write_text
from ipgym.core.records import Array, record_type
from ipgym.envs.registration import robot_kind_of

FORMAT_VERSION = 1

_BASE_UNITS = {"1": (0, 0), "rad": (0, 0), "m": (1, 0), "s": (0, 1), "s²": (0, 2)}
"""The powers of length and of time in each factor that a unit may have."""


class Parameter(NamedTuple):
    """One tunable value of a scripted controller, stated for a robot of the built-in size.

    Attributes:
        low: The least value that a search tries. A value that is set by hand may lie outside the range.
        high: The greatest.
        unit: Such as "", "rad", "m", "s", "m/s²", "1/s" or "rad s/m". On a robot of another size the value is
            scaled by this unit's powers of length and time, so that the motion stays dynamically similar.
        meaning: What it does, in a few words.
        default: Its value unless another is given. A baseline's defaults are in its gait files instead.

    Example:
        >>> ipgym.Parameter(0.3, 0.6, "s", "the duration of a step", default=0.4).default
        0.4
    """

    low: float
    high: float
    unit: str
    meaning: str
    default: float | None = None

    @property
    def is_duration(self) -> bool:
        """Whether it is a time that cannot be zero."""
        return self.unit == "s" and self.low > 0


def scale_to_robot(robot: Robot, table: Mapping[str, Parameter], values: Array) -> Array:
    """Values as records with the fields of `table`, scaled so that this robot moves as the built-in one.

    The last axis of `values` follows `table`. The result has one axis, with a record for each set of values.
    """
    ratios = np.array(scale_factors(robot))
    factors = [np.prod(ratios ** _dimensions(parameter.unit)) for parameter in table.values()]
    scaled = np.ascontiguousarray(values * factors)
    return np.ndarray(scaled.shape[:-1], record_type(dict.fromkeys(table, ())), scaled).ravel()


def _dimensions(unit: str) -> Array:
    """A unit's powers of length and of time: (-1, 1) for "rad s/m"."""
    numerator, _, denominator = (part.split() for part in unit.partition("/"))
    check_names("unit", numerator + denominator, _BASE_UNITS)
    above, below = ([_BASE_UNITS[factor] for factor in part] for part in (numerator, denominator))
    return np.sum(above, axis=0) - np.sum(below, axis=0)


class ParameterFile(NamedTuple):
    """The content of a gait file, or of a file that `ipgym tune` wrote."""

    baseline: str
    """As in "simbicon" or "simbicon:run"."""
    body: str | None
    """The kind of robot that the values are for, if the file says."""
    values: dict[str, float]

    def require_body(self, kind: str, path: Path) -> None:
        """Refuse the file if it says that it is for another kind of robot."""
        if self.body not in (None, kind):
            raise InputError(f"{path} holds parameters for a {self.body}, and this env is for a {kind}")


def read_parameters(path: Path) -> ParameterFile:
    """Read a parameter file and check its form. The parameters' names are checked by the controller."""
    content = read_toml(path)
    check_names(f"key of {path}", content, ["format_version", "baseline", "body", "parameters"])
    check_format(path, content, FORMAT_VERSION)
    baseline, body, values = (content.get(key) for key in ("baseline", "body", "parameters"))
    if not isinstance(baseline, str) or not isinstance(values, dict):
        raise InputError(f'{path} must hold `baseline = "NAME"` and a [parameters] table')
    if body is not None:
        check_names(f"body in {path}", [body], KINDS)
    numbers = {name: check_number(f"{name} in {path}", value) for name, value in values.items()}
    return ParameterFile(baseline, body, numbers)


def write_parameters(
    path: Path, baseline: str, env_id: str, table: Mapping[str, Parameter], values: Array
) -> None:
    """Write a parameter file, with each value's unit and meaning beside it. `values` follows `table`."""
    lines = [
        f"# To tune these: ipgym tune {baseline} --env {env_id} --out FILE",
        f"format_version = {FORMAT_VERSION}",
        f'baseline = "{baseline}"',
        f'body = "{robot_kind_of(env_id)}"',
        "",
        "[parameters]",
    ]
    for (name, parameter), value in zip(table.items(), values, strict=True):
        unit = f"{parameter.unit}: " if parameter.unit else ""
        lines.append(f"{f'{name} = {value:.4f}':31} # {unit}{parameter.meaning}")
    write_text(path, "\n".join(lines) + "\n")
