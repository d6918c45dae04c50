import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

import ipgym
from ipgym.learning.tuning import tune
from ipgym.policies import registry

CROUCHER = {
    "__init__.py": """
from ipgym.policies.baseline import Baseline

CROUCHER = Baseline("croucher", "bends its knees", __name__, {"biped2d": "controller:Croucher"}, "stand")
""",
    "controller.py": """
from ipgym.policies.parameters import Parameter
from ipgym.policies.scripted import BaselineController

from . import CROUCHER


class Croucher(BaselineController):
    baseline = CROUCHER
    name = "croucher"
    table = {"left": Parameter(0, 1, "rad", "left knee"), "right": Parameter(0, 1, "rad", "right knee")}

    def control(self, obs, memory, params, targets):
        for side, leg in zip(self.table, self.robot.legs):
            targets[:, self.robot.joint_names.index(leg.knee)] = params[side]
""",
    "objective.py": """
import numpy as np

from ipgym.baselines.common.tuning import Trials


def objective(problem):
    trials = Trials(problem, 1)

    def score(candidates, random):
        trials.start(candidates, None, random)
        return np.full(len(candidates), np.nan), {"knee": trials.mean(trials.measure_gait(0.2).stance_knee)}

    return score
""",
    "gaits/biped2d/croucher.toml": 'format_version = 1\nbaseline = "croucher"\n'
    "[parameters]\nleft = 0.5\nright = 0.5",
    "gaits/biped2d/croucher.limp.toml": 'format_version = 1\nbaseline = "croucher:limp"\n'
    "[parameters]\nleft = 0.8",
}


@pytest.fixture
def croucher(tmp_path, monkeypatch):
    """A new baseline: one folder, and one line of the registry."""
    for name, text in CROUCHER.items():
        (path := tmp_path / "croucher" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    registry.register("croucher")
    yield
    del registry.BASELINES["croucher"], registry.NAMED["croucher"]
    for module in [name for name in sys.modules if name.startswith("croucher")]:
        del sys.modules[module]


def test_a_new_baseline_loads_by_name_with_each_of_its_gaits(croucher):
    env = gym.make("IPBiped2D-v0")
    robot, (observation, _) = env.unwrapped.robot, env.reset(seed=0)
    knees = [robot.joint_names.index(leg.knee) for leg in robot.legs]
    for source, bends in {"croucher": (0.5, 0.5), "croucher:limp": (0.8, 0.5)}.items():
        action, _ = ipgym.load_policy(source, env).predict(observation)
        np.testing.assert_allclose(robot.to_targets(action)[knees], bends, atol=1e-6)
    assert registry.BASELINES["croucher"].gaits("biped2d") == ["stand", "limp"]
    with pytest.raises(ipgym.InputError, match=r"croucher cannot drive a biped.*Try: coros"):
        ipgym.load_policy("croucher", gym.make("IPBiped-v0"))


def test_a_new_baseline_is_tuned_by_the_objective_in_its_folder(croucher):
    generation = next(tune("croucher", "IPBiped2D-v0", population=8, spread=0.2))
    assert list(generation.penalties) == ["knee"]
    assert generation.values.mean() < 0.5


def test_listing_the_baselines_imports_no_controller():
    script = (
        "import sys; from ipgym.policies.registry import BASELINES;"
        "[baseline.gaits(kind) for baseline in BASELINES.values() for kind in baseline.classes];"
        "print(max(name.count('.') for name in sys.modules if name.startswith('ipgym.baselines')))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "2"
