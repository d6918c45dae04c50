"""Keeping the module paths of released versions importable, since pickles name a class by its path.

When you move or rename a class that can end up in a stored file, add it to `MOVED`.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

MOVED = {
    "envs.world": {"Snapshot": "envs.robot_simulation:Snapshot"},
    "evaluation.storage": {
        "load_results": "evaluation.results.storage:load_results",
        "save_results": "evaluation.results.storage:save_results",
    },
}
"""For each released module of `ipgym`, where its names are now."""


class _Loader(SourceFileLoader):
    """Runs the module that has a released path today, if there is one, and gives it the names that moved."""

    def exec_module(self, module: ModuleType) -> None:
        moved = MOVED[module.__name__.removeprefix("ipgym.")]

        def find(name: str) -> Any:
            if name not in moved:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            home, _, new_name = moved[name].partition(":")
            return getattr(importlib.import_module(f"ipgym.{home}"), new_name or name)

        vars(module)["__getattr__"] = find
        if self.path:
            super().exec_module(module)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not name.startswith("ipgym.") or name.removeprefix("ipgym.") not in MOVED:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:
            spec = ModuleSpec(name, None, is_package=True)
        spec.loader = _Loader(name, spec.origin or "")
        return spec


def install() -> None:
    """Make the released paths importable from now on."""
    sys.meta_path.insert(0, _Finder)
