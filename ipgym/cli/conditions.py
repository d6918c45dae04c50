"""The flags for the robot, the terrain and domain randomization, which several commands share."""

import dataclasses
from pathlib import Path
from typing import Any

import tyro

from ipgym.core.errors import InputError, check_names
from ipgym.core.files import read_toml
from ipgym.core.paths import resolve_options


@tyro.conf.configure(tyro.conf.OmitArgPrefixes)
@dataclasses.dataclass(frozen=True)
class ConditionFlags:
    """The robot, the terrain and domain randomization. All are off-protocol, except a robot in push-v2."""

    robot: Path | None = None
    """Your own robot: its MJCF file, or its description from `ipgym inspect`."""
    terrain: str | None = None
    """As in slope:5, steps:-0.1, stairs:0.05,0.4, rough:0.03, bridge, bridge:swing=0.2, course or level."""
    randomize: tuple[str, ...] | None = None
    """Domain randomization: NAME=VALUE, NAME=LOW:HIGH, or NAME alone for its default range. NAME is mass,
    friction, motor_strength, sensor_noise or action_delay; "all" gives these five. "full" adds link_mass,
    com_offset, kp, kd, joint_friction, armature, encoder_bias, imu_bias and gyro_bias."""
    height: float | None = None
    """The height of the 3D biped or the humanoid, in m."""
    mass: float | None = None
    """Its mass, in kg."""
    leg_ratio: float | None = None
    """Its leg length divided by its height."""
    leg_asymmetry: float | None = None
    """How much longer its left leg is than its right, as a fraction."""

    def env_options(self) -> dict[str, Any]:
        """The flags that were given, as env options."""
        shape = {name: value for name, value in vars(self).items() if isinstance(value, int | float)}
        if shape and self.robot:
            flag = min(shape).replace("_", "-")
            raise InputError(f"--{flag} shapes the built-in biped, and cannot go with --robot")
        options: dict[str, Any] = {"robot": shape or self.robot} if shape or self.robot else {}
        if self.terrain is not None:
            options["terrain"] = parse_terrain(self.terrain)
        if self.randomize is not None:
            options["randomize"] = parse_randomize(self.randomize or ("all",))
        return options


DEFAULT_CONDITIONS = ConditionFlags()


def read_options(path: Path | None, robot: Path | None) -> dict[str, Any]:
    """The env options in a TOML file, whose paths are relative to the file. --robot overrides its robot."""
    options = resolve_options(path.parent, read_toml(path)) if path else {}
    return options | ({"robot": robot} if robot else {})


def parse_terrain(text: str) -> dict[str, Any] | None:
    """The `terrain` option for --terrain KIND[:ARGUMENTS], whose arguments are positional or NAME=VALUE."""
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


def parse_randomize(words: tuple[str, ...]) -> dict[str, tuple[float, float] | bool]:
    """The `randomize` option for the words of --randomize. True stands for a setting's default range."""
    from ipgym.envs.randomize import ALL_SETTINGS, SETTINGS

    presets = {"all": SETTINGS, "full": ALL_SETTINGS}
    defaults = {name: True for word in words for name in presets.get(word, ())}
    named = tuple(word for word in words if word not in presets)
    return defaults | _parse_ranges("--randomize", named, list(ALL_SETTINGS))


def parse_disturbances(words: tuple[str, ...]) -> dict[str, Any]:
    """The `disturbances` option for the words of --disturbances, as data that a run folder stores."""
    from ipgym.envs.disturbances.choice import DISTURBANCES

    names, stems = [name.removesuffix("-v1") for name in DISTURBANCES], (w.replace("-v1", "") for w in words)
    ranges = _parse_ranges("--disturbances", tuple(stems), names)
    return {f"{name}-v1": bounds if bounds is True else list(bounds) for name, bounds in ranges.items()}


def _parse_ranges(flag: str, words: tuple[str, ...], names: list[str]) -> dict[str, Any]:
    """A range, or True for the default one, from each NAME, NAME=VALUE or NAME=LOW:HIGH; or from "all"."""
    ranges: dict[str, Any] = dict.fromkeys(names, True) if "all" in words else {}
    assignments = [word.partition("=") for word in words if word != "all"]
    for name, has_value, value in assignments:
        check_names(f"setting of {flag}", [name], names)
        if sum(other == name for other, _, _ in assignments) > 1:
            raise InputError(f"{flag} gives {name} twice")
        ends = value.split(":", 1) if has_value else []
        bounds = [parse_number(f"the {name} of {flag}", end) for end in ends]
        ranges[name] = (bounds[0], bounds[-1]) if bounds else True
    return ranges


def parse_terminations(words: tuple[str, ...]) -> dict[str, str]:
    """The `terminations` option for the words of --terminations."""
    rules: dict[str, str] = {}
    for word in words:
        name, _, function = word.partition("=")
        if ":" not in function:
            raise InputError(
                f"--terminations takes NAME=module:function, as in tilt=rules.py:tilt; got {word!r}"
            )
        if name in rules:
            raise InputError(f"--terminations gives {name} twice")
        rules[name] = function
    return rules


def parse_number(name: str, text: str) -> float:
    """Convert text to a number. `name` says what it is, in the error."""
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{name} must be a number; got {text!r}") from None
