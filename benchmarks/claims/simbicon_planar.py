"""The planar SIMBICON, against sections 7.1 to 7.3 of its paper."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import ipgym
from benchmarks.claims import SECONDS, SEEDS, Claim, walkers
from benchmarks.gaits import FIRST_SEED, walk
from benchmarks.planar_gaits import GAITS
from ipgym.core.records import Array
from ipgym.envs.registration import make_batch
from ipgym.policies.interface import robot_simulation_of

ENV_ID = "IPBiped2D-v0"
TOUR = (
    *("walk", "fast_walk", "run", "fast_run", "run", "walk", "high_step", "half_bent", "bent", "crouch"),
    *("walk", "scissor_hop", "walk", "skip", "walk", "in_place", "backwards", "in_place", "walk"),
)

_AIRBORNE = ("scissor_hop", "fast_run", "run", "skip")
_GAIT_TIME = 4.0  # seconds, on average, in each gait of a tour
_PUSH_INTERVAL, _PUSH_TIME = 5.0, 0.1  # seconds
_SWAY_TIME = 4.0  # seconds at the end of a walk, over which the sway is measured


def claims() -> Iterator[Claim]:
    """The twelve gaits, changes between them, pushes, terrain, learning and the speed range."""
    for name in GAITS:
        yield Claim(f"the gait `{name}`", "shown", _gait_row(name))
    yield Claim("a tour of all twelve gaits, on the move", "-", _count(tour(TOUR, SEEDS)))
    for newtons, way in ((600, "forward"), (-500, "backward")):
        survivors = _count(pushed(newtons, SEEDS))
        yield Claim(f"ten pushes of {abs(newtons)} N {way}, 0.1 s", "survived", survivors)
    for ground, terrain in (
        ("up 6 degrees", ipgym.Slope(6)),
        ("down 6 degrees", ipgym.Slope(-6)),
        ("down steps of 0.2 m", ipgym.Steps(-0.2)),
    ):
        yield Claim(f"blind, {ground}", "walks", walkers("simbicon", ENV_ID, terrain=terrain))
    before, after = (sway(source, SEEDS).mean() for source in ("simbicon", "simbicon:learning"))
    ours = f"{before:.2f} to {after:.2f} degrees, {before / after:.1f} times less"
    yield Claim("trunk sway, without and with learning", "5 to 0.5 degrees", ours)
    yield Claim("commands from -0.5 to 1.2 m/s", "-", _speed_row())


class _Batch:
    """A batch with the task's own commands, and one policy for it."""

    def __init__(self, source: str, seeds: int, first_seed: int) -> None:
        self.envs = make_batch(ENV_ID, seeds, autoreset_mode="Disabled", max_episode_steps=-1)
        self.sim = robot_simulation_of(self.envs)
        self.policy: Any = ipgym.load_policy(source, self.envs)
        self.observations, _ = self.envs.reset(seed=first_seed)

    def run(self, seconds: float) -> Iterator[float]:
        """Yield the time after each action."""
        for step in range(round(seconds / self.sim.dt)):
            self.observations, *_ = self.envs.step(self.policy.predict(self.observations)[0])
            yield (step + 1) * self.sim.dt


def tour(gaits: Sequence[str], seeds: int, first_seed: int = FIRST_SEED) -> Array:
    """Whether each seed stays up through these gaits. Each changes gait at its own times."""
    batch = _Batch("simbicon", seeds, first_seed)
    jitter = np.random.default_rng(first_seed).uniform(-0.5, 0.5, (seeds, len(gaits) - 1))
    changes = _GAIT_TIME * np.arange(1, len(gaits)) + jitter
    batch.policy.set_gait(gaits[0])
    for time in batch.run(_GAIT_TIME * len(gaits)):
        batch.policy.set_gait(np.take(gaits, (changes < time).sum(axis=1)))
    return ~batch.sim.terminated()


def pushed(newtons: float, seeds: int, first_seed: int = FIRST_SEED, pushes: int = 10) -> Array:
    """Whether each seed's walk survives all the pushes. Each seed meets them at its own phases."""
    batch = _Batch("simbicon", seeds, first_seed)
    first = np.random.default_rng(first_seed).uniform(3, 4, seeds)
    for push in range(pushes):
        delay = first + push * _PUSH_INTERVAL
        batch.sim.push(abs(newtons) * _PUSH_TIME, 180 * (newtons < 0), _PUSH_TIME, delay)
    list(batch.run(4 + pushes * _PUSH_INTERVAL))
    return ~batch.sim.terminated()


def sway(source: str, seeds: int, first_seed: int = FIRST_SEED, seconds: float = 40.0) -> Array:
    """The range of each trunk's pitch over the last few seconds of a walk, in degrees. NaN if it fell."""
    batch = _Batch(source, seeds, first_seed)
    pitch = batch.sim.states["trunk_angles"][:, 1]
    history = [pitch.copy() for time in batch.run(seconds) if time > seconds - _SWAY_TIME]
    return np.where(batch.sim.terminated(), np.nan, np.degrees(np.ptp(history, axis=0)))


def _gait_row(name: str) -> str:
    lifetimes, gait = walk(f"simbicon:{name}", SEEDS, SECONDS, ENV_ID)
    is_up = lifetimes == SECONDS
    flight = f", {gait.flight[is_up].mean():.0%} in flight" if name in _AIRBORNE else ""
    speed = gait.velocity[is_up, 0].mean()
    return f"{_count(is_up)}, at {speed:z.2f} m/s{flight}; {_distance_from_paper(name)}"


def _distance_from_paper(name: str) -> str:
    """The mean distance of a gait's angles from the paper's."""
    policy: Any = ipgym.load_policy(f"simbicon:{name}", make_batch(ENV_ID, 1))
    angles = [key for key in policy.published if key in policy.table and policy.table[key].unit == "rad"]
    distance = np.mean([abs(policy.parameters[key] - policy.published[key]) for key in angles])
    return f"{distance:.2f} rad from the table"


def _speed_row() -> str:
    commands = np.linspace(-0.5, 1.2, SEEDS)[:, None] * (1, 0, 0)
    lifetimes, gait = walk("simbicon", SEEDS, SECONDS, ENV_ID, command=commands)
    return f"{_count(lifetimes == SECONDS)}, within {gait.speed_error.max():.2f} m/s"


def _count(is_up: Array) -> str:
    return f"{is_up.sum()} of {len(is_up)}"
