"""Each published figure beside ours."""

import importlib
from collections.abc import Iterator

from ipgym.evaluation.results.tables import Table

_MODULES = {
    "simbicon_planar": "`simbicon`, planar",
    "simbicon": "`simbicon`, 3D",
    "coros": "`coros`",
    "preview": "`preview`",
    "raibert": "`raibert`",
}


def measure() -> Iterator[Table]:
    rows = [
        [baseline, *claim]
        for module, baseline in _MODULES.items()
        for claim in importlib.import_module(f"benchmarks.claims.{module}").claims()
    ]
    yield Table("published", ["baseline", "test", "published", "ours"], rows)
