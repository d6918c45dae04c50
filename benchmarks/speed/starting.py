"""What a new process pays: the time to its first step, with the kernels cached, and memory."""

import os
import subprocess
import sys

import numpy as np

from benchmarks.speed.stepping import ENV
from ipgym.evaluation.results.tables import Table

_ROUNDS = 9
_FIRST_STEP = "env = gymnasium.make('{}'); env.reset(seed=0); env.step(env.action_space.sample())"
_STARTS = {
    f"`{ENV}`": "import gymnasium, ipgym; " + _FIRST_STEP.format(ENV),
    "`Humanoid-v5`": "import gymnasium; " + _FIRST_STEP.format("Humanoid-v5"),
    "`import numba`": "import numba",
}
_TIMED = "import time; began = time.perf_counter(); {}; print(time.perf_counter() - began)"
_WEIGHED = f"""
import gymnasium, ipgym, numpy, pathlib, re
envs = gymnasium.make_vec("{ENV}", {{}})
envs.reset(seed=0)
for _ in range(20):
    envs.step(numpy.zeros(envs.action_space.shape))
print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""


def table() -> Table:
    rounds = [[_printed(_TIMED.format(start)) for start in _STARTS.values()] for _ in range(_ROUNDS)]
    return Table("start", ["", *_STARTS], [["seconds", *(f"{s:.2f}" for s in np.median(rounds, axis=0))]])


def memory_table() -> Table:
    counts = (1, 256, 1024, 4096)
    megabytes = [f"{_printed(_WEIGHED.format(count)) / 1024:,.0f}" for count in counts]
    return Table("memory", ["envs", *(f"{count:,}" for count in counts)], [["peak memory, MiB", *megabytes]])


def _printed(program: str) -> float:
    """An installed package has its bytecode, so a checkout must be let write its own."""
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return float(subprocess.check_output([sys.executable, "-c", program], env=variables))
