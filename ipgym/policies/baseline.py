"""What a baseline's package states about itself in its `__init__.py`.

Classes are named as text, "module:Class" within the package, so that listing the baselines loads no kernels.
"""

from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from ipgym.core.imports import import_function
from ipgym.policies.parameters import read_parameters


class Variant(NamedTuple):
    """A controller with a class of its own, asked for as "NAME:VARIANT" on any of its baseline's robots."""

    location: str
    description: str


class Baseline(NamedTuple):
    """A named controller, and where to find its classes and its gait files.

    A gait is a set of parameter values. For each kind of robot, the package's `gaits/KIND/NAME.toml` holds
    the default gait, and `NAME.GAIT.toml` beside it the one that is asked for as "NAME:GAIT".

    Attributes:
        name: What `load_policy` and the command line call it.
        description: One line, for `ipgym list`.
        package: The `__name__` of its package.
        classes: Its class for each kind of robot, or of reduced model.
        default_gait: The name of the gait in `NAME.toml`. None for a reduced model, which has no gaits.
        task_classes: For a (robot kind, observation term), the class to use if the env has that term, such as
            "footholds". A gait that is asked for by name always gets the class in `classes`.
        variants: Further controllers, by the name that follows the colon.
    """

    name: str
    description: str
    package: str
    classes: Mapping[str, str]
    default_gait: str | None = "walk"
    task_classes: Mapping[tuple[str, str], str] = {}
    variants: Mapping[str, Variant] = {}

    def import_class(self, location: str) -> Any:
        """The class at "module:Class" within the package."""
        return import_function(f"{self.package}.{location}")

    def gaits(self, kind: str) -> list[str]:
        """The names of its gaits on a kind of robot, with the default first."""
        files = self._gait_folders(kind)[0].glob(f"{self.name}.*.toml")
        return [self.default_gait or "", *sorted(path.suffixes[0].lstrip(".") for path in files)]

    def gait_parameters(self, kind: str, gait: str = "", stem: str = "") -> dict[str, float]:
        """A gait's parameter values on a kind of robot. Any that its file omits are the default gait's.

        `stem` replaces NAME in the file names, for a class that has files of its own.
        """
        stem = stem or self.name
        stems = [stem, f"{stem}.{gait}"] if gait and gait != self.default_gait else [stem]
        base, *overlays = self._gait_folders(kind)
        paths = [base / f"{name}.toml" for name in stems]
        paths += [folder / f"{stems[-1]}.toml" for folder in overlays]
        files = map(read_parameters, filter(Path.exists, paths))
        return {name: value for file in files for name, value in file.values.items()}

    def _gait_folders(self, kind: str) -> list[Path]:
        """The humanoid has the biped's legs and mass, so its files hold only what differs from those."""
        gaits = Path(str(resources.files(self.package))) / "gaits"
        return [gaits / "biped", gaits / kind] if kind == "humanoid" else [gaits / kind]
