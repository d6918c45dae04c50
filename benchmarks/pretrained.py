"""The pretrained networks beside each body's best baseline, and the clone of coros beside its teacher."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import ipgym
from benchmarks.gaits import GAIT_HEADER, gait_row, walk
from ipgym.evaluation.results.tables import Table, format_estimate
from ipgym.learning.settings import Settings
from ipgym.learning.training import train

_BEST = {"IPBiped-v0": "simbicon", "IPBiped2D-v0": "simbicon", "IPQuadruped-v0": "raibert"}


def measure() -> Iterator[Table]:
    header = ["env", "J50, N s (95%)", "weakest", "best baseline", "paired difference", "early failures"]
    yield Table("pretrained", header, [_score_row(env_id, name) for env_id, name in _BEST.items()])
    rows = [[f"`{env_id}`", *gait_row("pretrained", None, env_id)[1:]] for env_id in _BEST]
    yield Table("gait of pretrained", ["env", *GAIT_HEADER[1:]], rows)
    yield clone_table()


def _score_row(env_id: str, baseline: str) -> list[str]:
    summary = ipgym.evaluate_push_recovery(["pretrained", baseline], env_id).summary
    ours, theirs = summary["policies"]
    assert ours["weakest"]
    return [
        f"`{env_id}`",
        format_estimate(ours["j50"]),
        f"{ours['weakest']['j50']:.0f} at {ours['weakest']['degrees']:g}°",
        f"{baseline}, {theirs['j50']['value']:.1f}",
        format_estimate(summary["differences"][0]["j50"], "+"),
        f"{ours['failed_before_push']} of {ours['trials']}",
    ]


def clone_table() -> Table:
    with tempfile.TemporaryDirectory() as folder:
        train(Path(folder), Settings(steps=400_000, imitate="coros"))
        lifetimes, _ = walk(Path(folder, "clone"), seeds=100, seconds=20)
        clone, teacher = ipgym.evaluate_push_recovery([Path(folder, "clone"), "coros"]).summary["policies"]
    kept = (clone["j50"]["value"] or math.nan) / (teacher["j50"]["value"] or math.nan)
    row = [f"{(lifetimes == 20).sum()} of 100", format_estimate(clone["j50"]), f"{kept:.0%}"]
    return Table("clone", ["walks for 20 s", "J50, N s (95%)", "of coros's"], [row])
