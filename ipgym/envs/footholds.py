"""Footholds: places on the ground for the two feet in turn, and the command that leads over them.

They stay where they were laid, and each is used up when its foot lands. They have no times.
"""

import math

import numpy as np

from ipgym.bodies.room import HOLES, WALLS
from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import along
from ipgym.core.vectors import ZERO, Vector, clamp, ground_distance, mix, put, vector, wrap_angle
from ipgym.simulation.state import Field

SHOWN = 3
"""How many footholds a policy sees."""
MOST_FOOTHOLDS = 16

FOOTHOLD_FIELDS = {
    "footholds": Field((MOST_FOOTHOLDS, 3), "x, y and heading of the middle of each coming sole"),
    "foothold_count": Field((), "how many of those are in use; with none, the body is to stand", np.int64),
    "foothold_leg": Field((), "whose the first one is: 0 is the left", np.int64),
    "last_footholds": Field(("feet", 3), "the one that each foot had last"),
    "landed": Field((), "whether a foothold has just been used up", np.bool_),
    "foothold_miss": Field((), "how far from it the foot landed, m"),
    "landing_time": Field((), "when that was; before the first, minus infinity"),
    "goal": Field((2,), "`Navigate`: where to go"),
    "arrived": Field((), "`Navigate`: whether the body is there", np.bool_),
    "walls": Field((WALLS, 4), "`Navigate`: each one's lowest x and y, then its highest"),
    "holes": Field((HOLES, 4), "`Navigate`: the same"),
}

LENGTHS, LENGTH_CHANGE, WIDTHS = (0.1, 0.55), 0.17, (0.17, 0.33)  # leg lengths
TURN, TURN_CHANGE = 0.35, 0.25  # radians

_COMMANDED_LENGTHS, _COMMANDED_WIDTH = (-0.3, 0.55), 0.2  # leg lengths
_TURN_ROOM = 0.1  # leg lengths of width for each radian, so that toes and heels do not meet


@kernel
def note_landings(states: Array, boxed: Boxed, rows: Array, lost: float) -> None:
    """Use up a foothold whose foot has landed. A foot over `lost` leg lengths off drops all the rest."""
    body = boxed[()]
    for i in range(len(states)):
        if not rows[i]:
            continue
        s = states[i]
        s.landed = False
        if s.steps == 0:
            s.foothold_count, s.foothold_miss, s.landing_time = 0, 0.0, -math.inf
            s.foothold_leg = 0 if (s.clock + body.foot_phase[0]) % 1.0 >= 0.5 else 1
        for leg in (1 - s.foothold_leg, s.foothold_leg):
            if s.touchdown[leg]:
                _land(s, leg, lost * body.leg_length)
        if s.foothold_count == 0:
            for leg in range(2):
                put(
                    s.last_footholds[leg],
                    (s.foot_position[leg, 0], s.foot_position[leg, 1], s.trunk_angles[2]),
                )


@kernel
def _land(s: Record, leg: int, lost: float) -> None:
    if leg == s.foothold_leg and s.foothold_count > 0:
        put(s.last_footholds[leg], s.footholds[0])
        s.foothold_miss = ground_distance(s.foot_position[leg], s.footholds[0])
        s.landed, s.landing_time = True, s.time
        s.foothold_count -= 1
        for k in range(s.foothold_count):
            put(s.footholds[k], s.footholds[k + 1])
    s.foothold_leg = 1 - leg
    if ground_distance(s.foot_position[leg], s.last_footholds[leg]) > lost:
        s.foothold_count = 0


@kernel
def lay_footholds(states: Array, boxed: Boxed, rows: Array) -> None:
    """Top up the footholds of these rows: at random, or evenly for a command that the user has set."""
    body = boxed[()]
    for i in range(len(states)):
        s = states[i]
        if not rows[i] or (s.has_user_command and vector(s.user_command) == ZERO):
            continue
        for k in range(s.foothold_count, SHOWN):
            side = 1.0 - 2.0 * ((s.foothold_leg + k) % 2)
            length, turn = _stride_before(s, body, k)
            length, width, turn = (
                _commanded(s, body, side, length) if s.has_user_command else _drawn(s, length, turn)
            )
            x, y, heading = foothold_at(s, k - 1)
            ahead, aside = length * body.leg_length, side * (width + _TURN_ROOM * abs(turn)) * body.leg_length
            cos, sin = math.cos(heading + turn / 2), math.sin(heading + turn / 2)
            put(
                s.footholds[k], (x + ahead * cos - aside * sin, y + ahead * sin + aside * cos, heading + turn)
            )
            s.foothold_count = k + 1


@kernel
def foothold_at(s: Record, k: int) -> Vector:
    """Foothold k. Before the first come the feet's last ones, and after the last each foot keeps its own."""
    while k >= s.foothold_count:
        k -= 2
    return vector(s.footholds[k]) if k >= 0 else vector(s.last_footholds[(s.foothold_leg + k) % 2])


@kernel
def _stride_before(s: Record, body: Record, k: int) -> tuple[float, float]:
    """The length and the turn of the step before foothold k. A fresh start goes by the body's speed."""
    if k == 0:
        length = along(s.facing, vector(s.com_velocity))[0] * body.usual_step_time / body.leg_length
        return clamp(length, 0.0, LENGTHS[1]), 0.0
    start, end = foothold_at(s, k - 2), foothold_at(s, k - 1)
    turn = wrap_angle(end[2] - start[2])
    heading = start[2] + turn / 2
    length = (end[0] - start[0]) * math.cos(heading) + (end[1] - start[1]) * math.sin(heading)
    return length / body.leg_length, turn


@kernel
def _drawn(s: Record, length: float, turn: float) -> Vector:
    """The length, width and turn of a step that follows one with this length and turn."""
    return (
        _wander(s, length, LENGTH_CHANGE, LENGTHS[0], LENGTHS[1]),
        uniform(s.scene_stream, WIDTHS[0], WIDTHS[1]),
        _wander(s, turn, TURN_CHANGE, -TURN, TURN),
    )


@kernel
def _wander(s: Record, value: float, change: float, low: float, high: float) -> float:
    return uniform(s.scene_stream, clamp(value - change, low, high), clamp(value + change, low, high))


@kernel
def _commanded(s: Record, body: Record, side: float, length: float) -> Vector:
    """Only the leading foot steps sideways: the other closes up."""
    pace = body.usual_step_time / body.leg_length
    wanted = clamp(s.user_command[0] * pace, _COMMANDED_LENGTHS[0], _COMMANDED_LENGTHS[1])
    return (
        clamp(wanted, length - LENGTH_CHANGE, length + LENGTH_CHANGE),
        _COMMANDED_WIDTH + clamp(2 * side * s.user_command[1] * pace, 0.0, _COMMANDED_WIDTH),
        clamp(s.user_command[2] * body.usual_step_time, -TURN, TURN),
    )


@kernel
def lead(states: Array, boxed: Boxed, rows: Array) -> None:
    """Set the command and the heading of a walk over the footholds at the usual step time."""
    time = boxed[()].usual_step_time
    for i in range(len(states)):
        if not rows[i]:
            continue
        s = states[i]
        before, stance, first, second = (
            foothold_at(s, -2),
            foothold_at(s, -1),
            foothold_at(s, 0),
            foothold_at(s, 1),
        )
        sole = s.foot_position[1 - s.foothold_leg]
        forward, left, _ = along(s.facing, (second[0] - sole[0], second[1] - sole[1], 0.0))
        start, end = wrap_angle(before[2] - stance[2]) / 2, wrap_angle(first[2] - stance[2]) / 2
        put(s.command, (forward / (2 * time), left / (2 * time), (end - start) / time))
        if s.foothold_count == 0:
            put(s.command, ZERO)
        s.heading_goal = stance[2] + mix(start, end, min((s.time - s.landing_time) / time, 1.0))
        s.heading_error = wrap_angle(s.heading_goal - s.trunk_angles[2])
