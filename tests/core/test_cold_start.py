"""First uses of a copy of the package, in which nothing is compiled yet."""

import os
import shutil
import subprocess
import sys

import pytest

from benchmarks.pages import ROOT

pytestmark = pytest.mark.thorough

PROGRAM = """if True:
    import gymnasium, ipgym
    env = gymnasium.make("IPLipm-v0")
    env.reset(seed=0)
    print(env.step([0.1, 0.1, 0.1])[0].tolist())
"""


@pytest.fixture
def copy(tmp_path):
    for folder in ("ipgym", "baselines", "envs_assets"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def started(copy, count=1, program=PROGRAM):
    """What each of several processes prints, and whether it says that it compiles."""
    variables = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    variables |= {"PYTHONPATH": str(copy), "XDG_CACHE_HOME": str(copy / "home")}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    runs = [
        subprocess.Popen([sys.executable, "-c", program], cwd=copy, env=variables, **pipes)
        for _ in range(count)
    ]
    outputs = [run.communicate() for run in runs]
    assert [run.returncode for run in runs] == [0] * count, outputs
    return [(out, "is compiling" in err) for out, err in outputs]


def test_processes_that_start_together_agree_and_leave_a_cache_of_only_what_they_used(copy):
    printed, notices = zip(*started(copy, 3), strict=True)
    assert (len(set(printed)), any(notices)) == (1, True)
    assert started(copy) == [(printed[0], False)]
    assert not [*(copy / "baselines").rglob("*.nbc"), *(copy / "ipgym" / "navigation").rglob("*.nbc")]


@pytest.mark.parametrize("has_a_home", [True, False])
def test_a_read_only_install_caches_in_the_users_home_or_else_compiles_each_time(copy, has_a_home):
    for folder in [path for path in copy.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()  # A file in the folder's place stops root too.
    if not has_a_home:
        (copy / "home").touch()
    first, second = started(copy) + started(copy)
    assert (first[1], second) == (True, (first[0], not has_a_home))


def test_an_edit_to_a_constant_of_the_protocol_reaches_the_compiled_judge(copy):
    program = """if True:
        import ipgym
        results = ipgym.evaluate_push_recovery("capture", quick=True, directions=[0])
        print(sum(trial.recovered for trial in results.policies[0].trials))
    """
    assert int(started(copy, program=program)[0][0]) > 0
    (path,) = [p for p in (copy / "ipgym/evaluation").rglob("*.py") if "\nTOLERANCE = 0.15" in p.read_text()]
    path.write_text(path.read_text().replace("\nTOLERANCE = 0.15", "\nTOLERANCE = -1.0"))
    assert started(copy, program=program) == [("0\n", True)]
