"""Footholds: places on the ground for the two feet in turn, and the command that leads over them.

They stay where they were laid, and each is used up when its foot lands. They have no times.
"""

import math

import numpy as np

from ipgym.bodies.room import HOLES, WALLS
from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import to_heading_frame
from ipgym.core.vectors import ZERO, Vector, assign, clamp, ground_distance, lerp, vector, wrap_angle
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
def note_landings(states: Array, boxed: Boxed, env_mask: Array, lost: float) -> None:
    """Use up a foothold whose foot has landed. A foot over `lost` leg lengths off drops all the rest."""
    body = boxed[()]
    for i in range(len(states)):
        if not env_mask[i]:
            continue
        state = states[i]
        state.landed = False
        if state.steps == 0:
            state.foothold_count, state.foothold_miss, state.landing_time = 0, 0.0, -math.inf
            state.foothold_leg = 0 if (state.clock + body.foot_phase[0]) % 1.0 >= 0.5 else 1
        for leg in (1 - state.foothold_leg, state.foothold_leg):
            if state.touchdown[leg]:
                _land(state, leg, lost * body.leg_length)
        if state.foothold_count == 0:
            for leg in range(2):
                assign(
                    state.last_footholds[leg],
                    (state.foot_position[leg, 0], state.foot_position[leg, 1], state.trunk_angles[2]),
                )


@kernel
def _land(state: Record, leg: int, lost: float) -> None:
    if leg == state.foothold_leg and state.foothold_count > 0:
        assign(state.last_footholds[leg], state.footholds[0])
        state.foothold_miss = ground_distance(state.foot_position[leg], state.footholds[0])
        state.landed, state.landing_time = True, state.time
        state.foothold_count -= 1
        for k in range(state.foothold_count):
            assign(state.footholds[k], state.footholds[k + 1])
    state.foothold_leg = 1 - leg
    if ground_distance(state.foot_position[leg], state.last_footholds[leg]) > lost:
        state.foothold_count = 0


@kernel
def lay_footholds(states: Array, boxed: Boxed, env_mask: Array) -> None:
    """Top up the footholds of these rows: at random, or evenly for a command that the user has set."""
    body = boxed[()]
    for i in range(len(states)):
        state = states[i]
        if not env_mask[i] or (state.has_user_command and vector(state.user_command) == ZERO):
            continue
        for k in range(state.foothold_count, SHOWN):
            side = 1.0 - 2.0 * ((state.foothold_leg + k) % 2)
            length, turn = _stride_before(state, body, k)
            length, width, turn = (
                _commanded(state, body, side, length)
                if state.has_user_command
                else _drawn(state, length, turn)
            )
            x, y, heading = foothold_at(state, k - 1)
            ahead, aside = length * body.leg_length, side * (width + _TURN_ROOM * abs(turn)) * body.leg_length
            cos, sin = math.cos(heading + turn / 2), math.sin(heading + turn / 2)
            assign(
                state.footholds[k],
                (x + ahead * cos - aside * sin, y + ahead * sin + aside * cos, heading + turn),
            )
            state.foothold_count = k + 1


@kernel
def foothold_at(state: Record, k: int) -> Vector:
    """Foothold k. Before the first come the feet's last ones, and after the last each foot keeps its own."""
    while k >= state.foothold_count:
        k -= 2
    return (
        vector(state.footholds[k]) if k >= 0 else vector(state.last_footholds[(state.foothold_leg + k) % 2])
    )


@kernel
def _stride_before(state: Record, body: Record, k: int) -> tuple[float, float]:
    """The length and the turn of the step before foothold k. A fresh start goes by the body's speed."""
    if k == 0:
        length = (
            to_heading_frame(state.facing, vector(state.com_velocity))[0]
            * body.usual_step_time
            / body.leg_length
        )
        return clamp(length, 0.0, LENGTHS[1]), 0.0
    start, end = foothold_at(state, k - 2), foothold_at(state, k - 1)
    turn = wrap_angle(end[2] - start[2])
    heading = start[2] + turn / 2
    length = (end[0] - start[0]) * math.cos(heading) + (end[1] - start[1]) * math.sin(heading)
    return length / body.leg_length, turn


@kernel
def _drawn(state: Record, length: float, turn: float) -> Vector:
    """The length, width and turn of a step that follows one with this length and turn."""
    return (
        _wander(state, length, LENGTH_CHANGE, LENGTHS[0], LENGTHS[1]),
        uniform(state.scene_stream, WIDTHS[0], WIDTHS[1]),
        _wander(state, turn, TURN_CHANGE, -TURN, TURN),
    )


@kernel
def _wander(state: Record, value: float, change: float, low: float, high: float) -> float:
    return uniform(state.scene_stream, clamp(value - change, low, high), clamp(value + change, low, high))


@kernel
def _commanded(state: Record, body: Record, side: float, length: float) -> Vector:
    """Only the leading foot steps sideways: the other closes up."""
    pace = body.usual_step_time / body.leg_length
    wanted = clamp(state.user_command[0] * pace, _COMMANDED_LENGTHS[0], _COMMANDED_LENGTHS[1])
    return (
        clamp(wanted, length - LENGTH_CHANGE, length + LENGTH_CHANGE),
        _COMMANDED_WIDTH + clamp(2 * side * state.user_command[1] * pace, 0.0, _COMMANDED_WIDTH),
        clamp(state.user_command[2] * body.usual_step_time, -TURN, TURN),
    )


@kernel
def lead(states: Array, boxed: Boxed, env_mask: Array) -> None:
    """Set the command and the heading of a walk over the footholds at the usual step time."""
    time = boxed[()].usual_step_time
    for i in range(len(states)):
        if not env_mask[i]:
            continue
        state = states[i]
        before, stance, first, second = (
            foothold_at(state, -2),
            foothold_at(state, -1),
            foothold_at(state, 0),
            foothold_at(state, 1),
        )
        sole = state.foot_position[1 - state.foothold_leg]
        forward, left, _ = to_heading_frame(state.facing, (second[0] - sole[0], second[1] - sole[1], 0.0))
        start, end = wrap_angle(before[2] - stance[2]) / 2, wrap_angle(first[2] - stance[2]) / 2
        assign(state.command, (forward / (2 * time), left / (2 * time), (end - start) / time))
        if state.foothold_count == 0:
            assign(state.command, ZERO)
        state.heading_goal = stance[2] + lerp(start, end, min((state.time - state.landing_time) / time, 1.0))
        state.heading_error = wrap_angle(state.heading_goal - state.trunk_angles[2])
