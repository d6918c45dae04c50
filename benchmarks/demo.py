"""`make demo` as committed: its time against the released one's, and its agent against the baselines."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.against_release import RELEASE, checked_out
from ipgym.evaluation.results.tables import Table, format_estimate

_SEEDS = (0, 1, 2)
HEADER = ["demo", "seed", "minutes", "J50, N s (95%)", "minus coros", "minus simbicon"]


def measure() -> Iterator[Table]:
    with checked_out(RELEASE) as folder:
        released = run_demo(folder, 0)
        rows = [row("released", 0, f"{released / 60:.1f}", folder)]
    with checked_out("HEAD") as folder:
        for seed in _SEEDS:
            seconds = run_demo(folder, seed)
            is_cold = seed == _SEEDS[0]  # Only the first compiles, as a newcomer's does.
            minutes = f"{seconds / 60:.1f} ({seconds / released:.0%})" if is_cold else "-"
            rows.append(row("now", seed, minutes, folder))
    yield Table("demo", HEADER, rows)


def run_demo(folder: Path, seed: int) -> float:
    """Run the demo in a checkout, with this Python's packages, and return its time in s."""
    for output in ("runs", "report"):
        shutil.rmtree(folder / output, ignore_errors=True)
    command = ["make", "demo", f"BIN={Path(sys.executable).parent}", "READY=", f"SEED={seed}"]
    began = time.perf_counter()
    subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(folder)}, check=True)
    return time.perf_counter() - began


def row(name: str, seed: int, minutes: str, folder: Path) -> list[str]:
    summary = json.loads((folder / "report" / "results.json").read_text(encoding="utf-8"))
    differences = [format_estimate(each["j50"], "+") for each in summary["differences"][:2]]
    return [name, str(seed), minutes, format_estimate(summary["policies"][0]["j50"]), *differences]
