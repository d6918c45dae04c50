"""Changes of the gait clock and of the control rate."""

import dataclasses
import math
from collections.abc import Iterator

from ipgym.bodies.robot import Robot
from ipgym.core.toml_text import inline_toml
from ipgym.envs.description.format import PolicyDescription
from ipgym.evaluation.diagnosis.mistakes.change import COMMON, RARE, VERY_COMMON, VERY_RARE, Change, Kind

_OTHER_WAVE = {"clock_sin": "clock_cos", "clock_cos": "clock_sin"}
_PERIODS = (0.4, 0.5, 0.6, 0.666667, 0.8, 1.0, 1.2)  # s
_OFFSETS: dict[int, list[tuple[float, ...]]] = {
    2: [(0.0, 0.5), (0.0, 0.0)],
    4: [(0.0, 0.5, 0.5, 0.0), (0.0, 0.5, 0.0, 0.5), (0.0, 0.0, 0.5, 0.5), (0.0, 0.5, 0.75, 0.25)],
}
_RATES = {
    50.0: VERY_COMMON,
    100.0: RARE,
    25.0: RARE,
    200.0: VERY_RARE,
    60.0: VERY_RARE,
    30.0: VERY_RARE,
}  # Hz


def clock_changes(description: PolicyDescription) -> Iterator[Change]:
    """The sine for the cosine, other periods and other offsets."""
    clock, terms = description.clock, description.observations
    if clock is None or not any(term.name in _OTHER_WAVE for term in terms):
        return
    swapped = tuple(dataclasses.replace(term, name=_OTHER_WAVE.get(term.name, term.name)) for term in terms)
    advice = "exchange clock_sin and clock_cos"
    yield Change(
        Kind.SINE_COSINE, advice, dataclasses.replace(description, observations=swapped), VERY_COMMON
    )

    # A step's time may have been given for a stride's, or a frequency for a period.
    related = [clock.period * 2, clock.period / 2, 1 / clock.period]
    related = [next((p for p in _PERIODS if abs(p - period) < 2e-3), round(period, 6)) for period in related]
    for period in (*related, *_PERIODS):
        rarity = COMMON if period in related and period in _PERIODS else VERY_RARE
        new = dataclasses.replace(description, clock=dataclasses.replace(clock, period=period))
        yield Change(Kind.CLOCK, f"set the clock's period to {period:g} s", new, rarity)
    # Offsets may have been given in rad.
    in_periods = tuple(round(offset / math.tau, 3) for offset in clock.offsets)
    for offsets in (*_OFFSETS.get(len(clock.offsets), ()), in_periods):
        new = dataclasses.replace(description, clock=dataclasses.replace(clock, offsets=offsets))
        yield Change(Kind.CLOCK, f"set the clock's offsets to {inline_toml(offsets)}", new, RARE / 2)


def rate_changes(description: PolicyDescription, robot: Robot) -> Iterator[Change]:
    """Half, double and the customary rates. One that does not divide the physics rate gets a finer step."""
    old, timestep = description.control_hz, robot.model.opt.timestep
    for rate, rarity in ({old / 2: VERY_RARE, old * 2: VERY_RARE} | _RATES).items():
        if not 10 <= rate <= max(200, old):
            continue
        new = dataclasses.replace(description, control_hz=rate)
        advice, decimation = f"set control_hz to {rate:g}, not {old:g}", 1 / (rate * timestep)
        if not math.isclose(decimation, round(decimation), rel_tol=1e-6):
            new = dataclasses.replace(new, timestep=round(1 / (rate * math.ceil(decimation)), 12))
            advice += f", with a timestep of {new.timestep:.4g} s, which divides it"
        yield Change(Kind.RATE, advice, new, rarity)
