"""The 3D `simbicon`, measured against the results of its paper."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

import ipgym
from benchmarks.claims import SECONDS, SEEDS, Claim, walkers
from benchmarks.gaits import FIRST_SEED, walk
from ipgym.baselines.simbicon.objective import DIRECTIONS, FORCES, IMPULSES, PROTOCOL
from ipgym.core.records import Array
from ipgym.envs.registration import make_batch
from ipgym.evaluation.running.runner import TrialRunner
from ipgym.evaluation.trials import FIRST_SEED as FIRST_TRIAL_SEED, TrialPlan
from ipgym.policies.interface import robot_simulation_of

_ENV = "IPBiped-v0"
_SWAY, _SWAY_PERIOD = 0.9, 24.0  # the paper's heading is 0.9 sin(pi t / 12)


def claims() -> Iterator[Claim]:
    """Walking, following a weaving heading, running, and the paper's eight pushes."""
    for speed in (-0.5, 0.6, 1.0):
        yield Claim(f"walks at {speed} m/s", "-", walkers("simbicon", _ENV, command=(speed, 0, 0)))
    is_up, error = weave("simbicon", SEEDS, speed=0.6)
    ours = f"{is_up.sum()} of {SEEDS}, within {error[is_up].max(initial=0):.2f} rad RMS"
    yield Claim("follows the heading 0.9 sin(πt/12)", "yes", ours)

    yield Claim("runs, for a command of 2 m/s", "runs", _run_summary((2.0, 0, 0)))
    yield Claim("runs, for 2.4 m/s", "-", _run_summary((2.4, 0, 0)))
    yield Claim("runs at 2 m/s, turning 0.5 rad/s", "-", _run_summary((2.0, 0, 0.5)))

    counts = recoveries(range(FIRST_TRIAL_SEED, FIRST_TRIAL_SEED + SEEDS))
    for (lateral, sagittal), count in zip(FORCES, counts, strict=True):
        yield Claim(f"({lateral}, {sagittal}) N for 0.4 s, at phase 0.1", "survives", f"{count} of {SEEDS}")


def weave(source: str, seeds: int, speed: float) -> tuple[Array, Array]:
    """Which seeds stay up for one period of the paper's heading, and their RMS error from it."""
    envs = make_batch(_ENV, seeds, autoreset_mode="Disabled", max_episode_steps=-1, command=(speed, 0, 0))
    sim, policy = robot_simulation_of(envs), ipgym.load_policy(source, envs)
    observations, _ = envs.reset(seed=FIRST_SEED)
    headings = _SWAY * np.sin(math.tau * np.arange(0, _SWAY_PERIOD, sim.dt) / _SWAY_PERIOD)
    errors = []
    for heading, change in zip(headings[1:], np.diff(headings), strict=True):
        envs.set_command((speed, 0, change / sim.dt))
        observations, *_ = envs.step(policy.predict(observations)[0])
        errors.append(sim.states["trunk_angles"][:, 2] - heading)
    return ~sim.terminated(), np.sqrt(np.mean(np.square(errors), axis=0))


def recoveries(seeds: Sequence[int]) -> list[int]:
    """For each of the paper's pushes, how many of these seeds stay up and regain their speed."""
    pushes = list(zip(DIRECTIONS.tolist(), IMPULSES.tolist(), strict=True))
    plans = [TrialPlan(seed, *push) for seed in seeds for push in pushes]
    runner = TrialRunner(ipgym.Entry("simbicon"), _ENV, {}, PROTOCOL)
    trials = [trial for done in runner.run(plans) for trial in done]
    return [sum(trial.recovered for trial in trials if trial.direction == degrees) for degrees, _ in pushes]


def _run_summary(command: tuple[float, float, float]) -> str:
    """A table cell on the run at this command: how many seeds stay up, their speed, flight and slip."""
    lifetimes, gait = walk("simbicon:run", SEEDS, SECONDS, _ENV, command=command)
    is_up = lifetimes == SECONDS
    if not is_up.any():
        return f"0 of {SEEDS}"
    speed, flight, slip = (metric[is_up].mean() for metric in (gait.velocity[:, 0], gait.flight, gait.slip))
    return f"{is_up.sum()} of {SEEDS}, at {speed:.2f} m/s; {flight:.0%} in flight, slip {slip:.2f} m/s"
