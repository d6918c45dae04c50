"""The envs' speed against that of the released commit. Each version has a process, and the two take turns."""

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.pages import ROOT
from ipgym.evaluation.results.tables import Table

RELEASE = "2c2cf3c32142fd62e9676c7775688aedff6ba579"
_ROUNDS = 60
_CASES = {"one env": (1, 990), "256 envs": (256, 40)}
"""The number of envs, and of steps in a round."""
_WORKER = """if True:
    import sys, time, gymnasium as gym, ipgym
    count, steps = map(int, sys.argv[1:])
    env = gym.make("IPBiped-v0") if count == 1 else gym.make_vec("IPBiped-v0", count)
    policy, (observation, _), actions = ipgym.load_policy("coros", env), env.reset(seed=0), []
    for _ in range(steps):
        actions.append(policy.predict(observation)[0])
        observation = env.step(actions[-1])[0]
    for _ in sys.stdin:
        env.reset(seed=0)
        began = time.perf_counter()
        for action in actions:
            observation = env.step(action)[0]
        print(count * steps / (time.perf_counter() - began), observation.sum(dtype=float), flush=True)
"""


def measure() -> Iterator[Table]:
    with checked_out(RELEASE) as release:
        rows = [_row(name, release, *case) for name, case in _CASES.items()]
    yield Table("against the release", ["", "now, steps/s", "released, steps/s", "median ratio"], rows)


@contextlib.contextmanager
def checked_out(commit: str) -> Iterator[Path]:
    """A temporary folder with the files of this commit, and no compiled kernels."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield Path(folder)


def _row(name: str, release: Path, count: int, steps: int) -> list[str]:
    with _worker(ROOT, count, steps) as now, _worker(release, count, steps) as released:
        rates = []
        for _ in range(_ROUNDS):
            (rate, end), (old_rate, old_end) = now(), released()
            assert end == old_end, "the two versions took different walks"
            rates.append((rate, old_rate, rate / old_rate))
    rate, old_rate, ratio = np.median(rates, axis=0)
    return [name, f"{rate:,.0f}", f"{old_rate:,.0f}", f"{ratio:.3f}"]


@contextlib.contextmanager
def _worker(source: Path, count: int, steps: int) -> Iterator[Callable[[], list[float]]]:
    """A function that replays one walk on this source, and returns its rate and a checksum of its end."""
    command = [sys.executable, "-c", _WORKER, str(count), str(steps)]
    variables, pipe = os.environ | {"PYTHONPATH": str(source)}, subprocess.PIPE
    with subprocess.Popen(command, cwd=source, env=variables, stdin=pipe, stdout=pipe, text=True) as process:

        def replay() -> list[float]:
            assert process.stdout
            print(file=process.stdin, flush=True)
            return [float(word) for word in process.stdout.readline().split()]

        replay()  # Wait until it has compiled, so that it disturbs no round.
        yield replay
