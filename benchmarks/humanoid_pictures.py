"""The pictures of the humanoid: a strip of frames for each skill, and one of the arm styles."""

import contextlib
import tempfile
from pathlib import Path

import gymnasium as gym
import numpy as np
from PIL import Image

import ipgym
from benchmarks.pages import ROOT
from ipgym.baselines.humanoid import ARM_STYLES, HumanoidCoros
from ipgym.core.records import Array
from ipgym.evaluation.playback import Player, Script
from ipgym.policies.interface import world_of
from ipgym.viewing.camera import Camera

_SIZE = (200, 230)
_STRIPS: dict[
    str, tuple[int, float, list[float]]
] = {  # The seed, the camera's azimuth, and the time of each frame.
    "Reach": (3, 90, [2, 4, 6, 7, 7.5, 8, 9, 11]),
    "Carry": (3, 90, [2, 4, 5, 6, 8, 12, 17, 20]),
    "Crate": (3, 90, [2, 4, 5, 6, 8, 10, 12, 14]),
    "Obstacles": (3, 90, [2, 4, 5, 6, 8, 10, 12, 14]),
    "Stairs": (3, 90, [2, 4, 5, 6, 8, 10, 12, 14]),
    "Course": (3, 90, [2, 4, 8, 10, 12, 14, 16, 20]),
}


def draw(into_docs: bool) -> Path:
    folder = ROOT / "docs" / "skills" if into_docs else Path(tempfile.mkdtemp())
    folder.mkdir(exist_ok=True)
    strips = {task.lower(): _strip(task, *shot) for task, shot in _STRIPS.items()} | {"arms": _arm_styles()}
    for name, strip in strips.items():
        Image.fromarray(strip).save(folder / f"{name}.jpg", quality=85)
    return folder


def _strip(task: str, seed: int, azimuth: float, times: list[float]) -> Array:
    player = Player(ipgym.Entry("coros"), Script(f"IPHumanoid{task}-v0", seed, seconds=max(times)))
    clip = player.record()
    with contextlib.closing(Camera(player.world.robot, *_SIZE, azimuth)) as camera:
        return np.hstack([camera.draw(clip.moments[round(time / clip.period)]) for time in times])


def _arm_styles() -> Array:
    """Each as the left foot lands."""
    env = gym.make("IPHumanoid-v0", command=(0.9, 0, 0))
    world, frames = world_of(env), []
    policy, (observation, _) = HumanoidCoros(env), env.reset(seed=0)
    with contextlib.closing(Camera(world.robot, *_SIZE)) as camera:
        for style in ARM_STYLES:
            policy.set_arms(style)
            due = world.states["time"][0] + 2
            while world.states["time"][0] < due or not world.states["touchdown"][0, 0]:
                observation, *_ = env.step(policy.predict(observation)[0])
            frames.append(camera.draw(world.moment(0)))
    return np.hstack(frames)
