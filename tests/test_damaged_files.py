"""Each reader gets its file with one word spoilt, and must read it or raise an `InputError`.

Clips and scenes are spoilt beside their other tests.
"""

import contextlib
import re
import shutil

import gymnasium as gym
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

import ipgym
from benchmarks.pages import ROOT
from ipgym.bodies.imported.assembly import import_robot
from ipgym.cli.conditions import read_options
from ipgym.evaluation.results.storage import load_results
from ipgym.learning.recipes import resolve_recipe
from ipgym.learning.settings import Settings, read_settings
from ipgym.learning.studies.study import read_study
from tests.robots import write_humanoid

WORD = re.compile(rb'"[^"\n]*"|[\w.+-]+|\[[^][{}]*\]|\{[^][{}]*\}|[^\s\w]')
SPOILERS = [b"", b"0", b"-1", b"0.5", b"1e300", b"9" * 30, b"nan", b"NaN", b"true", b"null", b"[]", b"{}"]
SPOILERS += [b'""', b'"x"', b"[1, 2]", b"[[]]", b'["x"]', b"\xff", b"2026-01-01", b"[" * 5000]

OPTIONS = """command = [0.6, 0, 0]
pushes = { impulse = [10, 50] }
terrain = { kind = "slope", degrees = -6 }
robot = { height = 1.5, mass = 60 }
randomize = { friction = [0.5, 1.0], action_delay = 0.02 }
observations = { preset = "plain", zmp = true }
rewards = { gait = false, zmp_margin = 0.2 }
history = 2
control = "position"
control_hz = 50
"""
SETTINGS = """env = "IPBiped-v0"
algo = "ppo"
steps = 1000
curriculum = true
residual = "coros"
options = { rewards = { foot_slip = 1.5 } }
recipe = { fall_share = 0.1, model = { gamma = 0.98 } }
"""
STUDY = f"""format_version = 1
seeds = [0, 1]
evaluate = {{ quick = true, directions = [0, 90] }}
variants = {{ plain = {{ options = {{ rewards = "plain" }} }} }}
[train]
{SETTINGS}"""
PARAMETERS = 'format_version = 1\nbaseline = "coros"\nbody = "biped"\nparameters = { step_time = 0.5 }\n'
DESCRIPTION = """format_version = 1
model = "{}"
solver = "file"
timestep = 0.005
joints = {{ "left knee" = {{ nominal = 0.4, kp = 150 }} }}
legs = [{{ foot = "left foot" }}, {{ foot = "right foot", knee = "right knee" }}]
"""


def _policy(source):
    return ipgym.load_policy(source, gym.make("IPBiped-v0"))


def _results(path):
    return str(load_results(path.parent))


READERS = {
    "options.toml": lambda path: gym.make("IPBiped-v0", **read_options(path, None)),
    "settings.toml": lambda path: resolve_recipe(Settings(**read_settings(path))),
    "study.toml": read_study,
    "parameters.toml": _policy,
    "description.toml": import_robot,
    "run-1/run.json": lambda path: _policy(path.parent),
    "run-1/policy.npz": lambda path: _policy(path.parent),
    "results-1/results.json": _results,
    "results-1/trials.csv": _results,
    "results-1/traces.json": _results,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for name in ("run-1", "results-1"):
        shutil.copytree(ROOT / "tests" / "pins" / name, folder / name)
    description = DESCRIPTION.format(write_humanoid(folder / "robot").as_posix())
    for name, text in zip(READERS, (OPTIONS, SETTINGS, STUDY, PARAMETERS, description), strict=False):
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("name", READERS)
def test_it_is_read_whole_and_as_windows_saves_it(folder, name):
    path = folder / name
    whole = path.read_bytes()
    assert READERS[name](path)
    if path.suffix != ".npz":
        for encoding in ("utf-8-sig", "utf-16"):
            path.write_text(whole.decode(), encoding, newline="\r\n")
            assert READERS[name](path)
    path.write_bytes(whole)


@pytest.mark.parametrize("name", READERS)
@settings(suppress_health_check=list(HealthCheck))
@given(st.randoms(use_true_random=True))
@pytest.mark.thorough
def test_one_spoilt_word_is_read_or_refused(folder, name, random):
    path = folder / name
    whole = path.read_bytes()
    word = random.choice(list(WORD.finditer(whole)))
    path.write_bytes(whole[: word.start()] + random.choice(SPOILERS) + whole[word.end() :])
    try:
        with contextlib.suppress(ipgym.InputError):
            assert READERS[name](path)
    finally:
        path.write_bytes(whole)


@pytest.mark.parametrize(
    ("name", "whole", "spoilt"),
    [
        ("run.json", b'"joint_angles"', b"0"),
        ("policy.npz", b"PK\x01\x02-\x03-", b"PK\x01\x02-\x03\xff"),
        ("policy.npz", b"{'descr'", b"{(descr'"),
    ],
)
def test_a_run_with_a_spoilt_name_or_header_is_refused(folder, tmp_path, name, whole, spoilt):
    run = shutil.copytree(folder / "run-1", tmp_path / "run")
    (run / name).write_bytes((run / name).read_bytes().replace(whole, spoilt))
    with pytest.raises(ipgym.InputError, match=r"damaged|does not fit"):
        _policy(run)
