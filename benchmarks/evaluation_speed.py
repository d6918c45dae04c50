"""An evaluation's speed against the released commit's, on the same trials. Run it on a quiet machine."""

import concurrent.futures
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.against_release import RELEASE, checked_out
from benchmarks.pages import ROOT
from ipgym.evaluation.results.tables import Table

_WORKER = """if True:
    import json, sys, time, ipgym
    evaluate, times = ipgym.evaluate_push_recovery, [time.perf_counter()]
    evaluate("coros", progress=lambda *_: times.append(time.perf_counter()), **json.loads(sys.argv[1]))
    print(times[-1] - times[0])
"""


class _Run(NamedTuple):
    """One evaluation in a new process: its trials, and its times in s."""

    trials: list[dict[str, str]]
    search: float
    whole: float
    processor: float


def measure() -> Iterator[Table]:
    with checked_out(RELEASE) as release:
        sources = (ROOT, release)
        with concurrent.futures.ThreadPoolExecutor() as pool:  # Both compile, so that no timed run does.
            list(pool.map(lambda source: _evaluate(source, quick=True, directions=[0]), sources))
        rows = [row for quick in (True, False) for row in _rows(quick, *sources)]
    header = ["search", "trials", "what is timed", "now, s", "released, s", "ratio"]
    yield Table("evaluation against the release", header, rows)


def _rows(quick: bool, source: Path, release: Path) -> Iterator[list[str]]:
    now, released = _evaluate(source, quick=quick), _evaluate(release, quick=quick)
    in_released_columns = [{name: trial[name] for name in released.trials[0]} for trial in now.trials]
    assert in_released_columns == released.trials, "the two versions ran different trials"
    for what, seconds, released_seconds in (
        ("the trials", now.search, released.search),
        ("the whole process, with its report", now.whole, released.whole),
        ("the same, in processor time", now.processor, released.processor),
    ):
        times = [f"{seconds:.1f}", f"{released_seconds:.1f}", f"{released_seconds / seconds:.2f}"]
        yield ["quick" if quick else "default", f"{len(now.trials):,}", what, *times]


def _evaluate(source: Path, **settings: Any) -> _Run:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-c", _WORKER, json.dumps(settings | {"out": out})]
        began, used = time.perf_counter(), _processor_time()
        search = subprocess.check_output(command, cwd=source, env=os.environ | {"PYTHONPATH": str(source)})
        whole, processor = time.perf_counter() - began, _processor_time() - used
        with Path(out, "trials.csv").open(encoding="utf-8", newline="") as file:
            return _Run(list(csv.DictReader(file)), float(search), whole, processor)


def _processor_time() -> float:
    """That of all the child processes that have ended, in s."""
    times = os.times()
    return times.children_user + times.children_system
