"""The kernel cache, and running without it, each in fresh processes."""

import json
import os
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

import ipgym
from tests.tiers import tiered

FILES = {
    "rules.py": """
import enum, os, typing
import numpy as np
LIMIT, OFFSET, TABLE = 2.0, 10.0, np.array([100.0])
PADDED = np.frombuffer(os.urandom(16), np.dtype([("is_on", bool), ("gain", float)], align=True)).copy()
PADDED["is_on"], PADDED["gain"] = True, 1.0
class Mode(enum.IntEnum):
    FAST = 1000
class Pair(typing.NamedTuple):
    low: float
    high: float
""",
    "callee.py": """
from ipgym.core.kernel import kernel
from rules import LIMIT
@kernel(inline=True)
def limited(value):
    '''At most the limit.'''
    return min(value, LIMIT)
""",
    "caller.py": """
import rules
from callee import limited
from ipgym.core.kernel import kernel
from rules import PADDED, TABLE, Mode
@kernel
def total(pair):
    return limited(pair.high) + rules.OFFSET + TABLE[0] * PADDED[0].gain + Mode.FAST.value
""",
}
TOTAL = (
    "import caller, rules; print([caller.total(rules.Pair(1.0, 5.0)), len(caller.total.stats.cache_hits)])"
)
WALK = """if True:
    import gymnasium as gym, ipgym
    env = gym.make({!r})
    policy, (observation, _) = ipgym.load_policy({!r}, env), env.reset(seed=0)
    for _ in range({}):
        observation = env.step(policy.predict(observation)[0])[0]
    print(observation.tolist())
"""


def run(program, folder=None, **variables):
    variables = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", **variables}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=folder, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


def walk(env_id, name, steps):
    env = gym.make(env_id)
    policy, (observation, _) = ipgym.load_policy(name, env), env.reset(seed=0)
    for _ in range(steps):
        observation = env.step(policy.predict(observation)[0])[0]
    return observation


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.thorough
def test_a_cached_kernel_follows_every_edit_that_it_depends_on_and_no_other(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    assert [run(TOTAL, tmp_path)[0] for _ in range(2)] == [[1112, 0], [1112, 1]]
    edits = [
        ("rules.py", "2.0,", "3.0,", [1113, 0]),
        ("rules.py", "10.0,", "20.0,", [1123, 0]),
        ("rules.py", "[100.0]", "[200.0]", [1223, 0]),
        ("rules.py", "= 1000", "= 2000", [2223, 0]),
        ("rules.py", "low: float\n    high", "high: float\n    low", [2221, 0]),
        ("callee.py", "min(", "max(", [2223, 0]),
        ("rules.py", "True, 1.0", "True, 2.0", [2423, 0]),
        ("callee.py", "At most", "At least", [2423, 1]),
        ("rules.py", "import enum", "UNUSED = 1\nimport enum", [2423, 1]),
    ]
    for name, old, new, expected in edits:
        edit(tmp_path / name, old, new)
        assert run(TOTAL, tmp_path)[0] == expected, new


@pytest.mark.thorough
@pytest.mark.parametrize(
    "removal",
    [
        "import numba.core.caching as c, numba.core.ccallback; del c.FunctionCache",
        "import numba.core.caching as c; del c.Cache._load_overload",
        "import numba.core.cpu as c; del c.CPUTargetOptions.__base__._nrt",
    ],
)
def test_kernels_run_on_a_numba_that_lacks_the_internals(removal):
    observation, messages = run(f"{removal}\n{WALK.format('IPLipm-v0', 'capture', 3)}")
    assert "cannot cache its kernels" in messages
    np.testing.assert_array_equal(observation, walk("IPLipm-v0", "capture", 3))


BASELINES = {
    "IPBiped-v0": ["coros"],
    "IPBipedTerrain-v0": ["simbicon", "preview", "pretrained"],
    "IPBipedFootsteps-v0": ["coros", "preview"],
    "IPBiped2D-v0": ["simbicon"],
    "IPQuadrupedJoystick-v0": ["raibert"],
    "IPHumanoidCourse-v0": ["coros"],
    "IPSlip-v0": ["hopper"],
    "IPCompass-v0": ["lqr"],
}


@pytest.mark.parametrize("env_id", tiered(BASELINES))
def test_an_env_and_its_baselines_run_as_plain_python_and_agree(env_id):
    steps = 2 if env_id in ("IPSlip-v0", "IPCompass-v0") else 30
    for name in BASELINES[env_id]:
        observation, messages = run(WALK.format(env_id, name, steps), NUMBA_DISABLE_JIT="1")
        assert messages == ""
        np.testing.assert_allclose(observation, walk(env_id, name, steps), atol=1e-2, err_msg=name)
