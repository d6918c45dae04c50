"""How much of a described policy's evaluation is physics. Run it on a quiet machine.

It needs the released policies, in the folder `policies` of IPGYM_TEST_DATA.
"""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import ipgym
from benchmarks.pages import ROOT
from benchmarks.policy_speed import timing_physics
from ipgym.core.cores import available_cores
from ipgym.envs.description.reading import read_description
from ipgym.evaluation.results.tables import Table
from ipgym.policies.networks import is_torch_file

POLICIES = Path(os.environ.get("IPGYM_TEST_DATA", ROOT.parent / "shared" / "data")) / "policies"
G1_POLICIES = (
    "rl_mjlab_g1",
    "holosoma_ppo_g1",
    "holosoma_fastsac_g1",
    "rl_lab_g1",
    "rl_gym_g1",
    "playground_g1",
)


def physics_share(path: Path) -> list[str]:
    """The share of a quick evaluation's wall time in `BatchPhysics.step`, once everything is compiled."""
    ipgym.evaluate_push_recovery(path, quick=True, directions=[0])
    with timing_physics() as in_physics:
        began = time.perf_counter()
        trials = len(ipgym.evaluate_push_recovery(path, quick=True).policies[0].trials)
        seconds = time.perf_counter() - began
    runtime = "TorchScript" if is_torch_file(read_description(path).network) else "ONNX"
    share = f"{sum(in_physics) / seconds:.0%}"
    return [f"`{path.stem}`", runtime, str(available_cores()), f"{trials:,}", f"{seconds:.0f}", share]


def measure() -> Iterator[Table]:
    if not POLICIES.is_dir():
        print(f"Skipped: the released policies are not in {POLICIES}. Set IPGYM_TEST_DATA.")
        return
    rows = [physics_share(POLICIES / name / f"{name}.toml") for name in G1_POLICIES]
    yield Table("description speed", ["policy", "network", "cores", "trials", "seconds", "in physics"], rows)
