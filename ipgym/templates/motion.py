"""Simulating a reduced model, with each event located to the precision of the integrator."""

import bisect
import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import DOP853
from scipy.optimize import brentq

from ipgym.core.errors import InputError, check_array, check_count, check_names, check_number
from ipgym.core.records import Array
from ipgym.templates.model import Event, State, Template

_MOST = 20_000  # steps or seconds: a motion keeps some 45 kB for each
LONGEST_STEP = 20.0  # seconds

_LONGEST_PIECE = 0.1  # seconds
_PROBES = 4  # in each piece, since a guard may dip and rise again within one
_INSTANT = 1e-9  # seconds
_MOST_AT_ONCE = 1000


class Transition(NamedTuple):
    """An event that happened."""

    name: str
    time: float
    before: State
    after: State


class _Piece(NamedTuple):
    """One step of the integrator, or the part of it before an event."""

    end: float
    state_at: Callable[[float], State]


@dataclasses.dataclass(frozen=True, eq=False)
class Motion:
    duration: float
    end: State
    fell: bool
    transitions: list[Transition] = dataclasses.field(repr=False)
    _pieces: list[_Piece] = dataclasses.field(repr=False)

    @property
    def steps(self) -> list[Transition]:
        return [transition for transition in self.transitions if transition.name == "step"]

    def at(self, time: float) -> State:
        """The state at any time. At an event, it is the state just after."""
        time = check_number("the time", time, 0, self.duration)
        index = bisect.bisect_right(self._pieces, time, key=lambda piece: piece.end)
        return self._pieces[index].state_at(time) if index < len(self._pieces) else self.end

    def track(self, field: str, times: ArrayLike) -> Array:
        """One field of the state, with a row for each time."""
        check_names("field of the state", [field], self.end._fields)
        return np.array([getattr(self.at(time), field) for time in np.ravel(times)])


def simulate(
    model: Template,
    start: State = None,
    *,
    seconds: float | None = None,
    steps: int | None = None,
    tolerance: float = 1e-11,
) -> Motion:
    """Run from `start`, or the model's own, until a fall, the last of `steps`, or the end of `seconds`.

    Without `seconds` it runs for a minute at most, or for `LONGEST_STEP` for each of `steps`.
    """
    state = _checked(model, start)
    steps_left = math.inf if steps is None else check_count("steps", steps, 1, _MOST)
    usual = steps * LONGEST_STEP if steps else 60.0
    seconds = usual if seconds is None else check_number("seconds", seconds, 0, _MOST)
    tolerance = check_number("tolerance", tolerance, 1e-13, 1e-2)
    pieces: list[_Piece] = []
    transitions: list[Transition] = []
    time = 0.0
    while time < seconds and steps_left:
        time, state, event = _run_phase(model, state, (time, seconds), tolerance, pieces)
        if event is None:
            break
        transitions.append(Transition(event.name, time, state, event.jump(state) if event.jump else state))
        if event.jump is None:
            return Motion(time, state, True, transitions, pieces)
        state, steps_left = transitions[-1].after, steps_left - (event.name == "step")
        if len(transitions) > _MOST_AT_ONCE and time - transitions[-_MOST_AT_ONCE].time < _INSTANT:
            raise InputError(f"{model} meets {event.name!r} without end at {time:g} s: start it otherwise")
    return Motion(time, state, False, transitions, pieces)


def check_model(model: Template) -> Template:
    if not isinstance(model, Template):
        raise InputError(f"the model must be an instance, such as CompassGait(); got {model!r}")
    return model


def _checked(model: Template, start: State) -> State:
    """The start, with arrays of floats where the user gave lists."""
    own = check_model(model).start()
    if start is None:
        return own
    if type(start) is not type(own):
        raise InputError(f"start must be a {type(own).__name__}, as from the model's start(); got {start!r}")
    numbers = {
        name: check_array(f"the start's {name}", getattr(start, name), np.shape(value))[()]
        for name, value in own._asdict().items()
        if isinstance(value, float | np.ndarray)
    }
    return model.constrained(start._replace(**numbers))


def _run_phase(
    model: Template, start: State, span: tuple[float, float], tolerance: float, pieces: list[_Piece]
) -> tuple[float, State, Event | None]:
    """Integrate to the first event, or to the end of the span, and add the way there to `pieces`."""
    events = model.events(start)
    for event in events:
        if event.guard(start) <= 0 and event.applies(start):
            return span[0], start, event

    layout = _Layout(start, list(model.flow(start)))
    solver = DOP853(
        lambda _, values: layout.pack(model.flow(layout.unpack(values))),
        span[0],
        layout.pack(start._asdict()),
        span[1],
        max_step=_LONGEST_PIECE,
        rtol=tolerance,
        atol=tolerance,
    )
    while solver.status == "running":
        if failure := solver.step():
            raise InputError(f"{model} cannot be integrated past {solver.t:g} s: {failure}")
        state_at = layout.along(solver.dense_output())
        time, found = _first_event(events, state_at, solver.t_old, solver.t)
        pieces.append(_Piece(time, state_at))
        if found:
            return time, state_at(time), found
    return solver.t, layout.unpack(solver.y), None


def _first_event(
    events: Sequence[Event], state_at: Callable[[float], State], begin: float, end: float
) -> tuple[float, Event | None]:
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


class _Layout:
    """The moving fields of a state, as the one vector that the integrator needs."""

    def __init__(self, state: State, names: Sequence[str]) -> None:
        self._state = state
        self._places: dict[str, Any] = {}
        size = 0
        for name in names:
            shape = np.shape(getattr(state, name))
            self._places[name] = size + np.arange(math.prod(shape)).reshape(shape)
            size += math.prod(shape)
        self._size = size

    def pack(self, fields: dict[str, Any]) -> Array:
        values = np.empty(self._size)
        for name, place in self._places.items():
            values[place] = fields[name]
        return values

    def unpack(self, values: Array) -> State:
        return self._state._replace(**{name: values[place] for name, place in self._places.items()})

    def along(self, values_at: Callable[[float], Array]) -> Callable[[float], State]:
        return lambda time: self.unpack(values_at(time))
