"""Making a gait file for `simbicon` from a clip's mean stride, and seeing how well it is tracked."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ipgym.core.errors import InputError
from ipgym.core.files import make_folder
from ipgym.core.records import Array
from ipgym.envs.registration import make_batch
from ipgym.evaluation.entries import Entry
from ipgym.evaluation.motion_capture import capture_motion
from ipgym.evaluation.running.playback import PolicyPlayer, Scenario
from ipgym.gait.cycle import CURVES, Cycle, cycle_of, flat_footed_step
from ipgym.gait.database import extract_steps, join_databases
from ipgym.gait.polar import TIME_SCALE
from ipgym.policies.parameters import read_parameters, write_parameters
from ipgym.policies.registry import load_baseline

TRACKER = "simbicon:track"
SECONDS = 20.0
"""How long each test walk lasts."""

_LONGEST_STEP = 0.8  # seconds. A slower clip is sped up: in a longer step, the robot topples sideways.


class Tracking(NamedTuple):
    """How well a gait file was tracked.

    Attributes:
        walked: On how many seeds the robot took steps and did not fall.
        seeds: How many were tried.
        cycle: The mean stride of those that walked, if any did.
    """

    walked: int
    seeds: int
    cycle: Cycle | None

    def errors(self, clip: Cycle) -> Array:
        """The RMS difference of each joint angle's curve from the clip's, in degrees."""
        if self.cycle is None:
            return np.full(len(CURVES), math.nan)
        return np.degrees(np.sqrt(np.mean((self.cycle.curves - clip.curves) ** 2, axis=1)))


def write_gait(path: Path, cycle: Cycle, env_id: str) -> float:
    """Write a stride, scaled to this env's robot, with the default gains. Returns its speed, in m/s."""
    tracker = load_baseline(TRACKER, make_batch(env_id, 1))
    time_factor = tracker.robot.usual_step_time / math.pi / TIME_SCALE
    step_time = min(cycle.step_time, _LONGEST_STEP)
    speed = flat_footed_step(cycle.curves) / step_time * time_factor
    stride = {"step_time": step_time * time_factor, "speed": speed}
    for name, curve in zip(CURVES, cycle.curves, strict=True):
        stride |= {f"{name}_{k}": angle for k, angle in enumerate(curve)}
    make_folder(path.parent)
    values = np.array([*(tracker.parameters | stride).values()])
    write_parameters(path, TRACKER, env_id, tracker.table, values)
    return speed


def try_gait(path: Path, env_id: str, seeds: Iterable[int]) -> Tracking:
    """Walk from rest at the file's speed. The stride is measured as a clip's is, not by the controller."""
    command = (read_parameters(path).values["speed"], 0.0, 0.0)
    scenario = Scenario(env_id, command=command, seconds=SECONDS, terrain=None, task_pushes=False)
    player = PolicyPlayer(Entry(path), scenario)
    walks, seeds = [], list(seeds)
    for seed in seeds:
        player.restart(seed)
        clip = player.record()
        try:
            walks += [] if player.has_ended else [extract_steps(capture_motion(player.robot, clip))]
        except InputError:
            continue  # It shuffled on the spot.
    return Tracking(len(walks), len(seeds), cycle_of(join_databases(walks)) if walks else None)
