"""The flags for the body and its ground, which several commands share."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import tyro

from ipgym.core.errors import InputError, check_names
from ipgym.core.files import read_toml
from ipgym.core.paths import resolve_options


@dataclasses.dataclass(frozen=True)
class Conditions:
    """The body and its ground. In an evaluation, each of these is off-protocol."""

    robot: Path | None = None
    """A robot of your own: its MJCF file, or its description from `ipgym inspect`."""
    terrain: str | None = None
    """slope:5, steps:-0.1, stairs:0.05,0.4, rough:0.03, bridge, bridge:swing=0.2, course or level."""
    randomize: tuple[str, ...] | None = None
    """NAME=VALUE, NAME=LOW:HIGH, or NAME for its usual range, of mass, friction, motor_strength,
    sensor_noise and action_delay; or all."""
    height: float | None = None
    """The 3D biped's or the humanoid's height in m."""
    mass: float | None = None
    """Its mass in kg."""
    leg_ratio: float | None = None
    """Its leg length over its height."""
    leg_asymmetry: float | None = None
    """How much longer its left leg is than its right, as a fraction."""

    def options(self) -> dict[str, Any]:
        """The env options that were given."""
        shape = {name: value for name, value in vars(self).items() if isinstance(value, int | float)}
        if shape and self.robot:
            raise InputError(
                f"--{min(shape).replace('_', '-')} shapes the built-in biped, and cannot go with --robot"
            )
        options: dict[str, Any] = {"robot": shape or self.robot} if shape or self.robot else {}
        if self.terrain is not None:
            options["terrain"] = parse_terrain(self.terrain)
        if self.randomize is not None:
            options["randomize"] = parse_randomize(self.randomize or ("all",))
        return options


ConditionFlags = Annotated[Conditions, tyro.conf.OmitArgPrefixes]
USUAL = Conditions()


def read_options(path: Path | None, robot: Path | None) -> dict[str, Any]:
    """The env options in a file, with --robot in place of its own. A path in it is relative to it."""
    options = resolve_options(path.parent, read_toml(path)) if path else {}
    return options | ({"robot": robot} if robot else {})


def parse_terrain(text: str) -> dict[str, Any] | None:
    """KIND, then perhaps a colon and the arguments of its class, with or without their names."""
    from ipgym.bodies.terrain import TERRAINS

    kind, _, arguments = text.partition(":")
    check_names("terrain", [kind], [*TERRAINS, "level"])
    fields = [field.name for field in dataclasses.fields(TERRAINS[kind])] if kind in TERRAINS else []
    parts = arguments.split(",") if arguments else []
    if len(parts) > len(fields):
        raise InputError(f"the terrain {kind} takes {', '.join(fields) or 'no figures'}; got {text!r}")
    settings: dict[str, Any] = {}
    for field, part in zip(fields, parts, strict=False):
        name, _, value = part.rpartition("=")
        name = name.strip() or field
        check_names(f"setting of the terrain {kind}", [name], fields)
        if name in settings:
            raise InputError(f"--terrain {text} gives {name} twice")
        settings[name] = parse_number(f"the {name} of --terrain {kind}", value)
    return {"kind": kind, **settings} if fields else None


def parse_randomize(words: tuple[str, ...]) -> dict[str, Any]:
    from ipgym.envs.randomize import SETTINGS

    ranges: dict[str, Any] = dict.fromkeys(SETTINGS, True) if "all" in words else {}
    for word in words:
        if word != "all":
            name, has_value, value = word.partition("=")
            check_names("setting of --randomize", [name], SETTINGS)
            if sum(other.partition("=")[0] == name for other in words) > 1:
                raise InputError(f"--randomize gives {name} twice")
            ends = value.split(":", 1) if has_value else []
            bounds = [parse_number(f"the {name} of --randomize", end) for end in ends]
            ranges[name] = (bounds[0], bounds[-1]) if bounds else True
    return ranges


def parse_number(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{name} must be a number; got {text!r}") from None
