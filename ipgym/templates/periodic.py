"""Periodic gaits and their stability, from the return map: where a state is, one cycle later."""

import dataclasses
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.errors import InputError, check_array, check_count
from ipgym.core.records import Array
from ipgym.templates.model import State, Template, length
from ipgym.templates.motion import LONGEST_STEP, Motion, check_model, simulate

STANDING_CYCLE = 1.0
"""The seconds after which a model that only stands is looked at again."""

_NUDGE = 1e-5
_CLOSE_ENOUGH = 1e-9
_MOST_ITERATIONS = 25


class NoGaitError(InputError):
    """The model falls or stops from this state, or has no periodic gait near it."""


@dataclasses.dataclass(frozen=True, eq=False)
class PeriodicGait:
    state: State
    point: Array
    """That state in the model's section coordinates: the fixed point of the return map."""
    motion: Motion
    """One cycle."""
    distance: float
    """How far the main mass goes in it."""
    jacobian: Array
    """Of the return map: what a cycle does to a small error in `point`."""

    @property
    def period(self) -> float:
        return self.motion.duration

    @property
    def eigenvalues(self) -> Array:
        """Those of the Jacobian, the largest in magnitude first."""
        values = np.linalg.eigvals(self.jacobian)
        return values[np.argsort(-np.abs(values), kind="stable")]

    @property
    def is_stable(self) -> bool:
        return bool(abs(self.eigenvalues[0]) < 1)


def return_map(model: Template, point: ArrayLike, cycles: int = 1) -> Array:
    """Where a point of the model's section is after some cycles."""
    shape = check_model(model).to_section(model.start()).shape
    start = model.from_section(check_array("the point", point, shape))
    return model.to_section(_cycles(model, start, check_count("cycles", cycles)).end)


def periodic_gait(model: Template, guess: State = None, *, cycles: int = 1, settle: int = 0) -> PeriodicGait:
    """The gait nearest to a guess, stable or not, by Newton's method on the return map.

    Args:
        guess: A state just after a step, such as that of the gait for nearby parameters. The model's own
            start by default.
        cycles: 2 looks for a gait that repeats only every second cycle.
        settle: How many cycles to run first, which brings a poor guess closer to a stable gait.
    """
    start = simulate(model, guess, seconds=0).end
    if check_count("settle", settle, 0):
        start = _cycles(model, start, settle).end
    point = model.to_section(start)

    def onward(point: Array) -> Array:
        return return_map(model, point, cycles)

    error = onward(point) - point
    for _ in range(_MOST_ITERATIONS):
        jacobian = _jacobian(onward, point)
        if length(error) < _CLOSE_ENOUGH:
            state = model.from_section(point)
            motion = _cycles(model, state, cycles)
            travel = model.pose(motion.end).masses[0] - model.pose(state).masses[0]
            return PeriodicGait(state, point, motion, length(travel), jacobian)
        change = np.linalg.lstsq(np.eye(len(point)) - jacobian, error, rcond=1e-7)[0]
        if (closer := _closer(onward, point, change, length(error))) is None:
            break
        point, error = closer
    raise NoGaitError(
        f"{model} has no periodic gait near this guess: the best state misses itself by {length(error):.2g}. "
        "Start from the gait of nearby parameters, or give settle="
    )


def _cycles(model: Template, start: State, cycles: int) -> Motion:
    steps = cycles * model.cycle
    seconds = steps * LONGEST_STEP or cycles * STANDING_CYCLE
    motion = simulate(model, start, seconds=seconds, steps=steps or None)
    if motion.fell or len(motion.steps) < steps:
        ending = f"meets {motion.transitions[-1].name!r}" if motion.fell else "has stopped stepping"
        raise NoGaitError(
            f"{model} {ending} after {motion.duration:.3g} s from this state: "
            "start from the gait of nearby parameters"
        )
    return motion


def _jacobian(function: Callable[[Array], Array], point: Array) -> Array:
    nudges = _NUDGE * np.eye(len(point))
    return np.transpose([function(point + nudge) - function(point - nudge) for nudge in nudges]) / (
        2 * _NUDGE
    )


def _closer(
    onward: Callable[[Array], Array], point: Array, change: Array, miss: float
) -> tuple[Array, Array] | None:
    """The first of ever shorter moves that does not fall and misses by less, with its error."""
    for share in 0.5 ** np.arange(10):
        moved = point + share * change
        try:
            error = onward(moved) - moved
        except NoGaitError:
            continue
        if length(error) < miss:
            return moved, error
    return None
