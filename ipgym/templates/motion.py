"""Simulating a reduced model, with each event located to the precision of the integrator."""

import bisect
import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import DOP853
from scipy.optimize import brentq

from ipgym.core.errors import InputError, check_array, check_count, check_names, check_number
from ipgym.core.records import Array
from ipgym.templates.model import Event, Rates, State, Template

_MAX_LENGTH = 20_000  # steps or seconds: a motion keeps some 45 kB for each
MAX_STEP_TIME = 20.0  # seconds: a model that takes longer over a step has stopped

_MAX_TIMESTEP = 0.1  # seconds
_PROBES = 4  # in each piece, since a guard may dip and rise again within one
_INSTANT = 1e-9  # seconds
_MAX_EVENTS = 1000  # More events than this in one instant will never end: Zeno behaviour.


class Transition(NamedTuple):
    """An event that happened during a `Motion`.

    Attributes:
        name: The event's, such as "step" or "fall".
        time: In s from the start of the motion.
        before: The state just before.
        after: The state just after. For a fall it is the same.
    """

    name: str
    time: float
    before: State
    after: State


class _Piece(NamedTuple):
    """One step of the integrator, or the part of it before an event: its end time, and its dense output."""

    end: float
    state_at: Callable[[float], State]


@dataclasses.dataclass(frozen=True, eq=False)
class Motion:
    """A model's simulated trajectory, which `simulate` returns.

    Attributes:
        duration: In s.
        end: The last state.
        fell: Whether it ended in a fall: an event that has no jump.
        transitions: All the events that happened, in order.
    """

    duration: float
    end: State
    fell: bool
    transitions: list[Transition] = dataclasses.field(repr=False)
    _pieces: list[_Piece] = dataclasses.field(repr=False)

    @property
    def steps(self) -> list[Transition]:
        """The transitions that are named "step", in order."""
        return [transition for transition in self.transitions if transition.name == "step"]

    def at(self, time: float) -> State:
        """The state at any time.

        Args:
            time: In s, from 0 to `duration`.

        Returns:
            The state. At an event, it is the one just after.
        """
        time = check_number("the time", time, 0, self.duration)
        index = bisect.bisect_right(self._pieces, time, key=lambda piece: piece.end)
        return self._pieces[index].state_at(time) if index < len(self._pieces) else self.end

    def track(self, field: str, times: ArrayLike) -> Array:
        """Sample one field of the state over time.

        Args:
            field: Its name, such as "position" or "angles".
            times: In s, from 0 to `duration`.

        Returns:
            The field's values, with a row for each time.
        """
        check_names("field of the state", [field], self.end._fields)
        return np.array([getattr(self.at(time), field) for time in np.ravel(times)])


def simulate(
    model: Template,
    start: State | None = None,
    *,
    seconds: float | None = None,
    steps: int | None = None,
    tolerance: float = 1e-11,
) -> Motion:
    """Integrate a model until it falls, has taken `steps`, or has run for `seconds`.

    Args:
        model: Any reduced model, such as `CompassGait()`.
        start: The initial state, of the type that `model.start()` returns. That one is the default.
        seconds: The longest time to run, in s. By default it is 20 s for each of `steps`, or else 60 s.
        steps: How many "step" events to run for. By default there is no limit.
        tolerance: The relative and absolute tolerance of the integrator, which is DOP853.

    Returns:
        The trajectory, with its events.

    Example:
        >>> from ipgym.templates import CompassGait, simulate
        >>> motion = simulate(CompassGait(), steps=3)
        >>> len(motion.steps), motion.fell
        (3, False)
        >>> motion.track("angles", [0.0, 0.5, 1.0]).shape
        (3, 2)
    """
    state = _initial_state(model, start)
    steps_left = math.inf if steps is None else check_count("steps", steps, 1, _MAX_LENGTH)
    default = steps * MAX_STEP_TIME if steps else 60.0
    seconds = default if seconds is None else check_number("seconds", seconds, 0, _MAX_LENGTH)
    tolerance = check_number("tolerance", tolerance, 1e-13, 1e-2)
    pieces: list[_Piece] = []
    transitions: list[Transition] = []
    time = 0.0
    while time < seconds and steps_left:
        time, state, event = _run_phase(model, state, time, seconds, tolerance, pieces)
        if event is None:
            break
        transitions.append(Transition(event.name, time, state, event.jump(state) if event.jump else state))
        if event.jump is None:
            return Motion(time, state, True, transitions, pieces)
        state, steps_left = transitions[-1].after, steps_left - (event.name == "step")
        if len(transitions) > _MAX_EVENTS and time - transitions[-_MAX_EVENTS].time < _INSTANT:
            raise InputError(f"{model} meets {event.name!r} without end at {time:g} s: start it otherwise")
    return Motion(time, state, False, transitions, pieces)


def check_model(model: Template) -> Template:
    """Return the model, or raise `InputError` if it is not an instance of one."""
    if not isinstance(model, Template):
        raise InputError(f"the model must be an instance, such as CompassGait(); got {model!r}")
    return model


def _initial_state(model: Template, start: State | None) -> State:
    """The validated initial state, with arrays of floats where the user gave lists."""
    default = check_model(model).start()
    if start is None:
        return default
    if type(start) is not (kind := type(default)):
        raise InputError(f"start must be a {kind.__name__}, as from the model's start(); got {start!r}")
    numbers = {
        name: check_array(f"the start's {name}", getattr(start, name), np.shape(value))[()]
        for name, value in default._asdict().items()
        if isinstance(value, float | np.ndarray)
    }
    return model.constrained(start._replace(**numbers))


def _run_phase(
    model: Template, start: State, begin: float, end: float, tolerance: float, pieces: list[_Piece]
) -> tuple[float, State, Event | None]:
    """Integrate from the time `begin` to the first event or to `end`, and append the trajectory to `pieces`.

    Returns the time and the state at which it stopped, and the event if there was one.
    """
    events = model.events(start)
    for event in events:
        if event.guard(start) <= 0 and event.applies(start):
            return begin, start, event

    packer = _StatePacker(start, list(model.flow(start)))

    def derivative(_: float, values: Array) -> Array:
        return packer.pack(model.flow(packer.unpack(values)))

    initial = packer.pack(start._asdict())
    solver = DOP853(derivative, begin, initial, end, max_step=_MAX_TIMESTEP, rtol=tolerance, atol=tolerance)
    while solver.status == "running":
        if failure := solver.step():
            raise InputError(f"{model} cannot be integrated past {solver.t:g} s: {failure}")
        state_at = packer.dense_output(solver.dense_output())
        time, found = _first_event(events, state_at, solver.t_old, solver.t)
        pieces.append(_Piece(time, state_at))
        if found:
            return time, state_at(time), found
    return solver.t, packer.unpack(solver.y), None


def _first_event(
    events: Sequence[Event], state_at: Callable[[float], State], begin: float, end: float
) -> tuple[float, Event | None]:
    """The earliest event within one step of the integrator and its time, or `end` and None."""
    times = np.linspace(begin, end, _PROBES + 1).tolist()
    states = [state_at(time) for time in times]
    first: tuple[float, Event | None] = (end, None)
    for event in events:
        probes = zip(times, map(event.guard, states), strict=True)
        for (early, above), (late, below) in itertools.pairwise(probes):
            if above > 0 >= below:
                time = brentq(lambda t, guard=event.guard: guard(state_at(t)), early, late, xtol=1e-14)
                if time <= first[0] and event.applies(state_at(time)):
                    first = (time, event)
    return first


class _StatePacker:
    """Packs the moving fields of a state into the one vector that the integrator needs, and unpacks them."""

    def __init__(self, state: State, names: Sequence[str]) -> None:
        self._state = state
        self._indices: dict[str, Array] = {}
        self._size = 0
        for name in names:
            shape = np.shape(getattr(state, name))
            self._indices[name] = self._size + np.arange(math.prod(shape)).reshape(shape)
            self._size += math.prod(shape)

    def pack(self, fields: Rates) -> Array:
        values = np.empty(self._size)
        for name, index in self._indices.items():
            values[index] = fields[name]
        return values

    def unpack(self, values: Array) -> State:
        return self._state._replace(**{name: values[index] for name, index in self._indices.items()})

    def dense_output(self, values_at: Callable[[float], Array]) -> Callable[[float], State]:
        """Turn the integrator's dense output into a function from time to state."""
        return lambda time: self.unpack(values_at(time))
