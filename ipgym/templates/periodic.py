"""Periodic gaits (limit cycles) and their stability, from the Poincaré return map."""

import dataclasses
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.errors import InputError, check_array, check_count
from ipgym.core.records import Array
from ipgym.templates.model import State, Template, norm
from ipgym.templates.motion import MAX_STEP_TIME, Motion, check_model, simulate

STANDING_CYCLE = 1.0
"""The time in s that counts as one cycle for a model that only stands."""

_DELTA = 1e-5
_TOLERANCE = 1e-9
_MAX_ITERATIONS = 25
_Map = Callable[[Array], Array]


class NoGaitError(InputError):
    """The model falls or stops from this state, or has no periodic gait near it."""


@dataclasses.dataclass(frozen=True, eq=False)
class PeriodicGait:
    """A limit cycle of a model, and its linear stability. `periodic_gait` returns one.

    Attributes:
        state: The state with which each cycle begins.
        point: That state in the model's section coordinates: the fixed point of the return map.
        motion: One cycle, from `state`.
        distance: How far the main mass goes in one cycle, in m.
        jacobian: Of the return map: what a cycle does to a small error in `point`.
    """

    state: State
    point: Array
    motion: Motion
    distance: float
    jacobian: Array

    @property
    def period(self) -> float:
        """The duration of one cycle, in s."""
        return self.motion.duration

    @property
    def eigenvalues(self) -> Array:
        """The eigenvalues of the Jacobian (Floquet multipliers), the largest in magnitude first."""
        values = np.linalg.eigvals(self.jacobian)
        return values[np.argsort(-np.abs(values), kind="stable")]

    @property
    def is_stable(self) -> bool:
        """Whether small errors die out: every eigenvalue is below 1 in magnitude."""
        return bool(abs(self.eigenvalues[0]) < 1)


def return_map(model: Template, point: ArrayLike, cycles: int = 1) -> Array:
    """The Poincaré return map: where a point of the model's section is after some cycles.

    Args:
        model: Any reduced model.
        point: Section coordinates, as from `model.to_section`.
        cycles: How many cycles to simulate. For a model that only stands, a cycle is 1 s.

    Returns:
        The section coordinates after them.

    Raises:
        NoGaitError: If the model falls or stops stepping first.

    Example:
        >>> import numpy as np
        >>> from ipgym.templates import CompassGait, periodic_gait, return_map
        >>> gait = periodic_gait(CompassGait())
        >>> np.allclose(return_map(CompassGait(), gait.point), gait.point)
        True
    """
    shape = check_model(model).to_section(model.start()).shape
    start = model.from_section(check_array("the point", point, shape))
    return model.to_section(_run_cycles(model, start, check_count("cycles", cycles)).end)


def periodic_gait(
    model: Template, guess: State | None = None, *, cycles: int = 1, settle: int = 0
) -> PeriodicGait:
    """Find the periodic gait nearest to a guess, stable or not, by Newton's method on the return map.

    Args:
        model: Any reduced model.
        guess: A state just after a step, such as that of the gait for nearby parameters. By default it is
            `model.start()`.
        cycles: After how many cycles the gait repeats. 2 looks for a period-doubled gait, which limps.
        settle: How many cycles to run first, which brings a poor guess closer to a stable gait.

    Returns:
        The gait, with its period and its stability.

    Raises:
        NoGaitError: If the model falls from the guess, or has no periodic gait near it.

    Example:
        >>> from ipgym.templates import CompassGait, periodic_gait
        >>> gait = periodic_gait(CompassGait())
        >>> round(gait.period, 3), gait.is_stable
        (0.734, True)
    """
    start = simulate(model, guess, seconds=0).end
    if check_count("settle", settle, 0):
        start = _run_cycles(model, start, settle).end
    point = model.to_section(start)

    def next_point(point: Array) -> Array:
        return return_map(model, point, cycles)

    error = next_point(point) - point
    for _ in range(_MAX_ITERATIONS):
        jacobian = _jacobian(next_point, point)
        if norm(error) < _TOLERANCE:
            state = model.from_section(point)
            motion = _run_cycles(model, state, cycles)
            travel = model.pose(motion.end).masses[0] - model.pose(state).masses[0]
            return PeriodicGait(state, point, motion, norm(travel), jacobian)
        change = np.linalg.lstsq(np.eye(len(point)) - jacobian, error, rcond=1e-7)[0]
        if (closer := _line_search(next_point, point, change, norm(error))) is None:
            break
        point, error = closer
    raise NoGaitError(
        f"{model} has no periodic gait near this guess: the best state misses itself by {norm(error):.2g}. "
        "Start from the gait of nearby parameters, or give settle="
    )


def _run_cycles(model: Template, start: State, cycles: int) -> Motion:
    """Simulate whole cycles. Raises `NoGaitError` if the model falls or stops stepping first."""
    steps = cycles * model.cycle
    seconds = steps * MAX_STEP_TIME or cycles * STANDING_CYCLE
    motion = simulate(model, start, seconds=seconds, steps=steps or None)
    if motion.fell or len(motion.steps) < steps:
        ending = f"meets {motion.transitions[-1].name!r}" if motion.fell else "has stopped stepping"
        raise NoGaitError(
            f"{model} {ending} after {motion.duration:.3g} s from this state: "
            "start from the gait of nearby parameters"
        )
    return motion


def _jacobian(function: _Map, point: Array) -> Array:
    """By central differences."""
    deltas = _DELTA * np.eye(len(point))
    differences = [function(point + delta) - function(point - delta) for delta in deltas]
    return np.transpose(differences) / (2 * _DELTA)


def _line_search(next_point: _Map, point: Array, change: Array, miss: float) -> tuple[Array, Array] | None:
    """Backtrack along a Newton step until the model does not fall and the error's norm is below `miss`.

    Returns that point and its error, or None.
    """
    for scale in 0.5 ** np.arange(10):
        moved = point + scale * change
        try:
            error = next_point(moved) - moved
        except NoGaitError:
            continue
        if norm(error) < miss:
            return moved, error
    return None
