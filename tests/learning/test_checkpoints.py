"""Whatever stops a run, it goes on from its last checkpoint."""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch

import ipgym
from ipgym import InputError
from ipgym.learning import checkpoints
from ipgym.learning.checkpoints import read_checkpoint
from ipgym.learning.learner import Learner
from ipgym.learning.ppo.model import RecipePPO
from ipgym.learning.settings import Settings
from ipgym.learning.training import RuntimeOptions, resume, train
from ipgym.policies.run_folder import Run

pytestmark = pytest.mark.thorough

SMALL = {"envs": 16, "model": {"n_steps": 16, "batch_size": 128}}
PUSHES = {"pushes": {"interval": 0.1}}
EAGER = """if True:
    import signal, sys
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs ignore it.
    from ipgym.cli import main
    from ipgym.learning import checkpoints
    checkpoints._SAVE_INTERVAL = 0
    main(sys.argv[1:])
"""
posix = pytest.mark.skipif(os.name != "posix", reason="it needs signals and resource limits")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoints") / "run"
    train(folder, Settings(steps=2048, curriculum=True, options=PUSHES, recipe=SMALL))
    return folder


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def adam_steps(state):
    return int(state["parameters"]["policy.optimizer"]["state"][0]["step"])


def test_a_checkpoint_restores_the_optimiser_the_normalisation_and_the_curriculum(run):
    saved, learner = read_checkpoint(run), Learner(Run.load(run), 1)
    learner.restore(saved)
    again = learner.checkpoint()
    for name in ("policy", "policy.optimizer"):
        own, other = (state["parameters"][name] for state in (saved, again))
        torch.testing.assert_close(own.get("state", own), other.get("state", other), rtol=0, atol=0)
    assert again["statistics"] == saved["statistics"]
    assert saved["push_scale"] != 1
    assert learner.sim.largest_push == pytest.approx(70 * saved["push_scale"], rel=1e-3)


@posix
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_process_is_resumed_with_every_update_counted(run, stop):
    command = [sys.executable, "-c", EAGER, "train", "--resume", "--out", run, "--steps", "10000000"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and read_checkpoint(run)["steps"] < 3000:
            time.sleep(0.05)
        with pytest.raises(InputError, match="another process"):
            resume(run)
        process.send_signal(getattr(signal, stop))
    assert process.returncode == {"SIGINT": 130, "SIGTERM": 143, "SIGKILL": -9}[stop]
    stopped = read_checkpoint(run)
    assert stopped["steps"] >= 3000
    assert adam_steps(stopped) == stopped["steps"] // 256 * 10
    assert resume(run, stopped["steps"] + 256)
    assert adam_steps(read_checkpoint(run)) == adam_steps(stopped) + 10


@posix
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGTERM SIGTERM"])
def test_a_signal_inside_an_update_waits_for_it_then_saves_and_is_passed_on(run, stop, monkeypatch):
    numbers, update = [getattr(signal, name) for name in stop.split()], RecipePPO.train
    number = numbers[0]
    monkeypatch.setattr(RecipePPO, "train", lambda model: (*map(signal.raise_signal, numbers), update(model)))
    earlier = signal.signal(number, lambda *_: sys.exit(read_checkpoint(run)["steps"]))
    with pytest.raises(SystemExit) as stopped:
        resume(run, 100_000)
    assert signal.signal(number, earlier).__name__ == "<lambda>"
    assert stopped.value.code == 2048 + 256 + 16
    assert adam_steps(read_checkpoint(run)) == 90


@pytest.mark.filterwarnings("ignore:.*(overflow|invalid value|n_steps=)")
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"recipe": SMALL | {"model": SMALL["model"] | {"learning_rate": 1e6}}}, "gradient.*learning_rate"),
        ({"recipe": SMALL | {"model": SMALL["model"] | {"learning_rate": 3.0}}}, "learning_rate"),
        ({"algo": "sac", "recipe": {"envs": 4, "model": {"learning_rate": 1e6}}}, "not finite"),
        ({"recipe": SMALL, "options": {"rewards": {"huge": ["huge.py:term", 1]}}}, "rewards overflowed"),
    ],
)
def test_a_run_that_diverges_stops_with_the_cause_and_keeps_a_good_checkpoint(
    tmp_path, monkeypatch, env, settings, cause
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(checkpoints, "_SAVE_INTERVAL", 0)
    (tmp_path / "huge.py").write_text("def term(state):\n    return 1e300 * (state.time > 0.5)")
    with pytest.raises(InputError, match=f"diverged.*{cause}") as error:
        train(tmp_path / "run", Settings(steps=2048, **settings))
    saved = read_checkpoint(tmp_path / "run")
    assert f"of step {saved['steps']}, is kept" in str(error.value)
    assert all(weights.isfinite().all() for weights in saved["parameters"]["policy"].values())
    assert np.isfinite(ipgym.load_policy(tmp_path / "run", env).predict(env.reset(seed=0)[0])[0]).all()


@posix
def test_a_write_that_fails_half_way_leaves_the_last_checkpoint(run, env):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))\n"
    before = (run / "checkpoint.pt").read_bytes()
    command = [sys.executable, "-c", limit + EAGER, "train", "--resume", "--out", run, "--steps", "4096"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "checkpoint.pt" in done.stderr
    assert "Traceback" not in done.stderr
    assert (run / "checkpoint.pt").read_bytes() == before
    assert not list(run.glob(".draft*"))
    assert resume(run)
    assert read_checkpoint(run)["steps"] == 4096


def test_a_run_that_was_killed_before_its_first_checkpoint_starts_again(run):
    for path in run.glob("*.*"):
        if path.name != "run.json":
            path.unlink()
    assert resume(run, 256)
    assert read_checkpoint(run)["steps"] == 256


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0xFF
    path.write_bytes(data)


@pytest.mark.parametrize(
    "damage",
    [
        flip_a_byte,
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: torch.save({"steps": 3}, path),
    ],
)
def test_a_damaged_checkpoint_is_refused_by_name_and_nothing_is_overwritten(run, damage):
    damage(run / "checkpoint.pt")
    before = {path: path.read_bytes() for path in run.glob("*.*")}
    with pytest.raises(InputError, match=r"checkpoint\.pt"):
        resume(run, 4096)
    assert {path: path.read_bytes() for path in run.glob("*.*")} == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"format_version": 2}, "format version 2"), ({"recipe": {}}, "damaged"), ({"steps": "x"}, "damaged")],
)
def test_a_newer_or_damaged_description_is_refused_by_name(run, change, cause):
    path = run / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=rf"run\.json.*{cause}"):
        resume(run, 4096)


class Marker:
    """Unpickling it makes a folder."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_neither_loading_nor_resuming_runs_a_pickle(run, env, tmp_path):
    marker = Marker(tmp_path / "ran")
    for name in ("model.zip", "vecnormalize.pkl"):
        (run / name).write_bytes(pickle.dumps(marker))
    ipgym.load_policy(run, env)
    assert resume(run, 2304)
    torch.save(marker, run / "checkpoint.pt")
    with pytest.raises(InputError, match="damaged"):
        resume(run, 4096)
    assert not marker.path.exists()


@pytest.mark.parametrize("way", ["rewards", "reference"])
def test_resuming_imports_a_named_function_only_when_allowed(tmp_path, way):
    marker, module = tmp_path / "ran", tmp_path / "mine.py"
    module.write_text(
        f"open({str(marker)!r}, 'w').close()\n"
        "def rewards(state): return state.time\n"
        "def reference(env): return lambda observation: observation[:12]\n"
    )
    named = {"rewards": {"options": {"rewards": {"mine": [f"{module}:rewards", 1]}}}}
    settings = named.get(way, {"reference": f"{module}:reference"})
    train(tmp_path / "run", Settings(steps=256, recipe=SMALL, **settings))
    marker.unlink()
    with pytest.raises(InputError, match="--allow-imports"):
        resume(tmp_path / "run", 512)
    assert not marker.exists()
    assert resume(tmp_path / "run", 512, RuntimeOptions(allow_imports=True))
