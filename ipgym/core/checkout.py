"""Running from a checkout, where two subpackages stand beside the package and not inside it."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any


def adopt_siblings(root: Path, names: Sequence[str]) -> None:
    """Make `ipgym.NAME` import the folder `root/NAME`, and expose nothing else that is in `root`."""
    adopted = {f"ipgym.{name}" for name in names}

    class SiblingFinder:
        @staticmethod
        def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
            return PathFinder.find_spec(name, [str(root)]) if name in adopted else None

    sys.meta_path.insert(0, SiblingFinder)
