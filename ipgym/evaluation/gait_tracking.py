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
from ipgym.evaluation.motion_capture import capture
from ipgym.evaluation.running.playback import Player, Script
from ipgym.gait.cycle import CURVES, Cycle, cycle_of, flat_footed_step
from ipgym.gait.database import join, steps_of
from ipgym.gait.polar import TIME_SCALE
from ipgym.policies.parameters import read_parameters, write_parameters
from ipgym.policies.registry import TRACKER, load_baseline

SECONDS = 20.0
LONGEST_STEP = 0.8
"""Seconds. A slower clip is played at this pace: in a longer step, the body topples sideways."""


class Tracking(NamedTuple):
    walked: int
    """On how many seeds it stayed up and took steps."""
    seeds: int
    cycle: Cycle | None
    """The mean stride of those."""

    def errors(self, clip: Cycle) -> Array:
        """The RMS difference of each curve from the clip's, in degrees."""
        if self.cycle is None:
            return np.full(len(CURVES), math.nan)
        return np.degrees(np.sqrt(np.mean((self.cycle.curves - clip.curves) ** 2, axis=1)))


def write_gait(path: Path, cycle: Cycle, env_id: str) -> float:
    """The stride, brought to the size of this env's body, with the shipped gains. Returns its speed."""
    tracker = load_baseline(TRACKER, make_batch(env_id, 1))
    slowness = tracker.robot.usual_step_time / math.pi / TIME_SCALE
    step_time = min(cycle.step_time, LONGEST_STEP)
    speed = flat_footed_step(cycle.curves) / step_time * slowness
    stride = {"step_time": step_time * slowness, "speed": speed}
    for name, curve in zip(CURVES, cycle.curves, strict=True):
        stride |= {f"{name}_{k}": angle for k, angle in enumerate(curve)}
    make_folder(path.parent)
    write_parameters(
        path, TRACKER, env_id, tracker.table, np.array([*(tracker.parameters | stride).values()])
    )
    return speed


def try_gait(path: Path, env_id: str, seeds: Iterable[int]) -> Tracking:
    """Walk from rest at the file's speed. The stride is measured as a clip's is, not by the controller."""
    command = (read_parameters(path).values["speed"], 0.0, 0.0)
    player = Player(Entry(path), Script(env_id, command=command, seconds=SECONDS, terrain=None, is_calm=True))
    walks, seeds = [], list(seeds)
    for seed in seeds:
        player.restart(seed)
        clip = player.record()
        try:
            walks += [] if player.has_ended else [steps_of(capture(player.sim.robot, clip))]
        except InputError:
            continue  # It shuffled on the spot.
    return Tracking(len(walks), len(seeds), cycle_of(join(walks)) if walks else None)
