"""`coros` in an env that gives footholds.

The footholds say where the capture point must be at the next landing. The virtual force steers it there, and
the step is timed for it. As far as that will not do, the foot goes where the pendulum of `coros` puts it.
"""

import math

from ipgym.balance.pendulum import natural_frequency
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.vectors import Vector, clamp, mix, put
from ipgym.policies.parameters import Parameter

from .coros import Coros, move, prepare
from .coros_ground import feel_height
from .coros_parameters import TABLE
from .coros_stance import capture_offset, must_step, stand, support, tune_speed
from .coros_style import follow_style
from .coros_swing import foot_yaw, foothold, lift_off, swing, urgency
from .figure import ankle_of, balance_point, outward, sole_of
from .preview_footsteps import into_box

AIMING = {
    "pivot_ahead": Parameter(
        -0.05, 0.08, "m", "where the pendulum stands with no virtual force, from the ankle"
    ),
    "pivot_inward": Parameter(-0.04, 0.04, "m", "the same sideways"),
    "pendulum_rate": Parameter(0.7, 1.2, "", "its frequency, over that of a point mass at this height"),
    "aim_gain": Parameter(0.5, 3.0, "", "on the virtual force that would bring the capture point to its aim"),
    "lateral_aim_gain": Parameter(0.5, 3.0, "", "the same sideways"),
    "timing_gain": Parameter(0.0, 8.0, "1/m", "the rise in step rate for each metre past the aim, forward"),
    "lateral_timing_gain": Parameter(0.0, 10.0, "1/m", "and outward"),
    "most_delay": Parameter(0.0, 0.5, "", "the largest fall in step rate"),
    "slack_length": Parameter(
        0.03, 0.3, "m", "the capture point may miss its aim by this before the foot does"
    ),
    "slack_width": Parameter(0.02, 0.2, "m", "the same sideways"),
    "dodge_gain": Parameter(0.0, 1.5, "", "how much of the rest the foot then moves by"),
    "giving_up": Parameter(0.03, 0.4, "m", "the further miss at which the foothold counts for nothing"),
    "overreach": Parameter(
        -0.15, 0.1, "", "how far past the foothold the foot aims, as a share of its stride"
    ),
    "aim_ahead": Parameter(-0.05, 0.05, "m", "and how far ahead of it"),
    "aim_outward": Parameter(-0.04, 0.04, "m", "and outward"),
}

_SHIFT = 0.4  # From standing, the capture point first goes this share of the way to the foot that stays.


class FootholdCoros(Coros):
    name = "coros_footholds"
    needs = ("footholds", "foothold_side", *Coros.needs)
    table = AIMING | TABLE  # Its own come first: Numba takes a record for another that it begins with.

    def _drive(self, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
        _control(self._figure, seen, memory, tuning, self._styles, targets)


@kernel
def _control(boxed: Boxed, seen: Array, memory: Array, tuning: Array, styles: Array, targets: Array) -> None:
    figure = boxed[()]
    for i in range(len(seen)):
        follow_style(figure, seen[i], memory[i], styles[i % len(styles)])
        _act(figure, seen[i], memory[i], tuning[i % len(tuning)])
        put(targets[i], figure.target)


@kernel
def _act(figure: Record, seen: Record, m: Record, p: Record) -> None:
    was_standing, side = not m.is_stepping, seen.foothold_side[0]
    prepare(figure, seen, m, p)
    if was_standing and side != 0:
        half_gap = (sole_of(figure, 0)[1] - sole_of(figure, 1)[1]) / 2
        if -side * capture_offset(figure, seen)[1] < _SHIFT * half_gap and not must_step(figure, seen):
            m.is_stepping = False
            m.speed[:] = 0.0
            stand(figure, seen, m, p, -side * half_gap)
            return
        lift_off(figure, m, int(side < 0))
    if m.is_stepping and side == outward(m.swing):
        _step(figure, seen, m, p)
    else:  # There is no foothold for this foot.
        move(figure, seen, m, p)


@kernel
def _step(figure: Record, seen: Record, m: Record, p: Record) -> None:
    feel_height(figure, seen, m)
    time = m.shape.time
    landing, yaw, push = aim_step(figure, seen, m, p, seen.footholds, (time, time, time))
    swing(figure, seen, m, p, landing, yaw)
    support(figure, seen, m, p, push)


@kernel
def aim_step(
    figure: Record, seen: Record, m: Record, p: Record, footholds: Array, times: Vector
) -> tuple[Vector, float, Vector]:
    """Advance the phase, and return the foot's landing, its yaw and the virtual force.

    `times` holds the time for which a foot is to stand alone on each of the three footholds.
    """
    side = outward(m.swing)
    miss, push = _capture_miss(figure, seen, m, p, footholds, times)
    excess = miss - into_box(miss, 1 + 0j, p.slack_length, p.slack_width)
    alarm = min(abs(excess) / p.giving_up, 1.0)

    place, catch = _ankle_place(figure, footholds, m, 0), foothold(figure, seen, m, p)
    place += p.overreach * (place - complex(m.lift_off[0], m.lift_off[1]))
    place += complex(p.aim_ahead, side * p.aim_outward) + p.dodge_gain * excess
    landing = (mix(place.real, catch[0], alarm), mix(place.imag, catch[1], alarm), 0.0)
    timing = (
        p.timing_gain * miss.real * clamp(m.speed[0], -1.0, 1.0) + p.lateral_timing_gain * side * miss.imag
    )
    rate = mix(clamp(1 + timing, 1 - p.most_delay, p.most_hurry), urgency(m, p, catch), alarm)
    m.phase += rate * figure.period / m.shape.time

    yaw, usual = mix(footholds[2], foot_yaw(figure, seen, m, p), alarm), tune_speed(figure, seen, m, p)
    return landing, yaw, (mix(push[0], usual[0], alarm), mix(push[1], usual[1], alarm), 0.0)


@kernel
def _capture_miss(
    figure: Record, seen: Record, m: Record, p: Record, footholds: Array, times: Vector
) -> tuple[complex, Vector]:
    """How far from its aim the capture point is headed, and the virtual force against that, over the mass."""
    stance, side = 1 - m.swing, outward(m.swing)
    height = max(figure.com[2] - sole_of(figure, stance)[2], 0.2 * figure.leg_length)
    omega = p.pendulum_rate * natural_frequency(height, figure.gravity)

    # Backward from the last foothold: over a step, the capture point's offset from the pivot grows.
    first = _ankle_place(figure, footholds, m, 0) + complex(p.pivot_ahead, -side * p.pivot_inward)
    second = _ankle_place(figure, footholds, m, 1) + complex(p.pivot_ahead, side * p.pivot_inward)
    third = _ankle_place(figure, footholds, m, 2) + complex(p.pivot_ahead, -side * p.pivot_inward)
    aim = third + (second - first) * math.exp(-omega * times[2])
    aim = second + (aim - second) * math.exp(-omega * times[1])
    aim = first + (aim - first) * math.exp(-omega * times[0])

    ankle, pivot = ankle_of(figure, stance), complex(p.pivot_ahead, side * p.pivot_inward)
    x, y, _ = balance_point(figure)
    com = complex(x - ankle[0], y - ankle[1])
    capture = com + complex(seen.com_velocity[0], seen.com_velocity[1]) * (1 / omega)
    growth = math.exp(omega * max(1 - m.phase, 0.0) * m.shape.time)
    miss = pivot + (capture - pivot) * growth - aim
    push = -miss * (omega**2 / max(growth - 1, 0.3))
    return miss, (
        clamp(p.aim_gain * push.real, -p.most_braking, p.most_thrust),
        clamp(p.lateral_aim_gain * push.imag, -p.most_lateral, p.most_lateral),
        0.0,
    )


@kernel
def _ankle_place(figure: Record, footholds: Array, m: Record, k: int) -> complex:
    """Where the ankle is on foothold k, from the stance ankle: forward + i leftward."""
    forward, left, heading = footholds[3 * k : 3 * k + 3]
    chain, stance = figure.chain[m.swing], ankle_of(figure, 1 - m.swing)
    behind = chain.sole[0] - chain.anchor[-1, 0]
    return complex(
        forward - behind * math.cos(heading) - stance[0], left - behind * math.sin(heading) - stance[1]
    )
