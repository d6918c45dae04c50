"""`raibert`, measured. Raibert's own results are for other machines, so none is set beside these."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import ipgym
from benchmarks.claims import SECONDS, SEEDS, Claim, walkers
from benchmarks.gaits import FIRST_SEED, walk
from ipgym.core.records import Array
from ipgym.envs.registration import make_batch
from ipgym.policies.interface import robot_simulation_of

_ENV = "IPQuadruped-v0"


def claims() -> Iterator[Claim]:
    for test, ours in _measure():
        yield Claim(test, "-", ours)


def _measure() -> Iterator[tuple[str, str]]:
    yield "trots at -0.5 to 1.5 m/s", _follows("raibert", np.linspace((-0.5, 0, 0), (1.5, 0, 0), SEEDS))
    yield "goes sideways at up to 0.5 m/s", _follows("raibert", np.linspace((0, -0.5, 0), (0, 0.5, 0), SEEDS))
    turns = np.resize([(0, 0, 2), (0, 0, -2), (1, 0, 1.5), (1, 0, -1.5)], (SEEDS, 3))
    yield "turns at 2 rad/s on the spot, and 1.5 at 1 m/s", _follows("raibert", turns)
    yield "stands, and takes 8 N s without a step", f"{(steps_after_push(8, SEEDS) == 0).sum()} of {SEEDS}"
    yield "steps for 60 N s, and stands again", f"{(steps_after_push(60, SEEDS) > 0).sum()} of {SEEDS}"
    walks = np.linspace((-0.3, 0, 0), (0.6, 0, 0), SEEDS)
    yield "`raibert:walk` at -0.3 to 0.6 m/s", _follows("raibert:walk", walks)
    share = (footfalls("raibert:walk", 0.4).sum(axis=1) >= 3).mean()
    yield "`raibert:walk` has three feet down at 0.4 m/s", f"{share:.0%} of the time"

    for task in ("Push", "Stand", "Joystick", "Terrain"):
        lifetimes, _ = walk("raibert", SEEDS, SECONDS, f"IPQuadruped{task}-v0")
        yield f"lasts the {task} task", f"{(lifetimes == SECONDS).sum()} of {SEEDS}"
    yield "0.6 m/s with `randomize=True`", walkers("raibert", _ENV, command=(0.6, 0, 0), randomize=True)
    yield "0.6 m/s with `control_hz=100`", walkers("raibert", _ENV, command=(0.6, 0, 0), control_hz=100)


def _follows(source: str, commands: Array) -> str:
    """A table cell on how well it follows these commands, one for each seed."""
    lifetimes, gait = walk(source, SEEDS, SECONDS, _ENV, command=commands)
    errors = f"{gait.speed_error.max():.3f} m/s and {gait.heading_error.max():.2f} rad"
    return f"{(lifetimes == SECONDS).sum()} of {SEEDS}, within {errors}"


def footfalls(source: str, speed: float) -> Array:
    """(actions, feet): which feet are loaded over 8 s of a steady gait."""
    states = _play(source, 1, 10, (speed, 0, 0))
    return np.array([state["foot_contact"][0] > 0 for state in states][100:])


def steps_after_push(impulse: float, seeds: int) -> Array:
    """How many steps each standing robot takes after a push in its own direction; -1 if it never stands."""
    states = np.array(list(_play("raibert", seeds, 7, (0, 0, 0), impulse)))
    stands = states["foot_contact"][-50:].all(axis=(0, 2)) & ~states["fallen"][-1]
    return np.where(stands, states["touchdown"].sum(axis=(0, 2), dtype=int), -1)


def _play(source: str, seeds: int, seconds: float, command: Any, impulse: float = 0) -> Iterator[Array]:
    """Yield the envs' states after each step. At 1 s each is pushed with `impulse` N s from its own side."""
    envs = make_batch(_ENV, seeds, autoreset_mode="Disabled", command=command)
    sim, policy = robot_simulation_of(envs), ipgym.load_policy(source, envs)
    observations, _ = envs.reset(seed=FIRST_SEED)
    sim.push(impulse, np.linspace(0, 360, seeds, endpoint=False), 0.1, delay=1.0)
    for _ in range(round(seconds / sim.dt)):
        observations, *_ = envs.step(policy.predict(observations)[0])
        yield sim.states.copy()
