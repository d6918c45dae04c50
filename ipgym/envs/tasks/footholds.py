"""Footholds: places on the ground for the two feet in turn, and the command that walks over them.

A foothold is (x, y, heading) in the world frame. It stays where it was laid, has no time, and is used up when
its foot lands.
"""

import math

import numpy as np

from ipgym.bodies.room import NUM_HOLES, NUM_WALLS
from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import to_heading_frame
from ipgym.core.vectors import ZERO, Vector, assign, clamp, lerp, vector, wrap_angle, xy_distance
from ipgym.simulation.state import Field

VISIBLE_FOOTHOLDS = 3
"""How many footholds a policy sees."""
MAX_FOOTHOLDS = 16

FOOTHOLD_FIELDS = {
    "footholds": Field((MAX_FOOTHOLDS, 3), "x, y and heading of the middle of each coming sole"),
    "foothold_count": Field((), "how many of those are in use; 0 asks the robot to stand", np.int64),
    "foothold_leg": Field((), "the leg of the first one: 0 left, 1 right", np.int64),
    "last_footholds": Field(("feet", 3), "each foot's last foothold"),
    "landed": Field((), "whether a foot has just landed and used up its foothold", np.bool_),
    "foothold_miss": Field((), "how far from that foothold it landed, m"),
    "landing_time": Field((), "when it did, s; minus infinity before the first"),
    "goal": Field((2,), "`Navigate`: the goal's x and y, m"),
    "arrived": Field((), "`Navigate`: whether the robot is at the goal", np.bool_),
    "walls": Field((NUM_WALLS, 4), "`Navigate`: each wall's least x and y, then its greatest, m"),
    "holes": Field((NUM_HOLES, 4), "`Navigate`: the same for each hole"),
}

# The ranges of a random step, and the most that it may differ from the step before.
LENGTHS, LENGTH_CHANGE, WIDTHS = (0.1, 0.55), 0.17, (0.17, 0.33)  # leg lengths
MAX_TURN, TURN_CHANGE = 0.35, 0.25  # radians

_MAX_MISS = 0.22  # leg lengths: after a wider miss the footholds are laid anew, from where the robot is
_COMMANDED_LENGTHS, _COMMANDED_WIDTH = (-0.3, 0.55), 0.2  # leg lengths
_TURN_CLEARANCE = 0.1  # leg lengths of width for each radian, so that toes and heels do not meet


@kernel
def record_landings(states: Array, boxed: Boxed, env_mask: Array) -> None:
    """Use up the foothold of a foot that has landed. A wide miss drops all the rest."""
    robot = boxed[()]
    for i, state in enumerate(states):
        if not env_mask[i]:
            continue
        state.landed = False
        if state.steps == 0:
            state.foothold_count, state.foothold_miss, state.landing_time = 0, 0.0, -math.inf
            state.foothold_leg = 0 if (state.clock + robot.foot_phase[0]) % 1.0 >= 0.5 else 1
        for leg in (1 - state.foothold_leg, state.foothold_leg):
            if state.touchdown[leg]:
                _record_landing(state, leg, _MAX_MISS * robot.leg_length)
        if state.foothold_count == 0:
            for leg in range(2):
                x, y, _ = vector(state.foot_position[leg])
                assign(state.last_footholds[leg], (x, y, state.trunk_angles[2]))


@kernel
def _record_landing(state: Record, leg: int, max_miss: float) -> None:
    """Handle one leg's touchdown. `max_miss` is in m."""
    if leg == state.foothold_leg and state.foothold_count > 0:
        assign(state.last_footholds[leg], state.footholds[0])
        state.foothold_miss = xy_distance(state.foot_position[leg], state.footholds[0])
        state.landed, state.landing_time = True, state.time
        state.foothold_count -= 1
        for k in range(state.foothold_count):
            assign(state.footholds[k], state.footholds[k + 1])
    state.foothold_leg = 1 - leg
    if xy_distance(state.foot_position[leg], state.last_footholds[leg]) > max_miss:
        state.foothold_count = 0


@kernel
def lay_footholds(states: Array, boxed: Boxed, env_mask: Array) -> None:
    """Top up these envs' footholds: at random, or evenly for a command that the user has set."""
    robot = boxed[()]
    for i, state in enumerate(states):
        if not env_mask[i] or (state.has_user_command and vector(state.user_command) == ZERO):
            continue
        for k in range(state.foothold_count, VISIBLE_FOOTHOLDS):
            side = 1.0 - 2.0 * ((state.foothold_leg + k) % 2)
            length, turn = _previous_step(state, robot, k)
            if state.has_user_command:
                length, width, turn = _commanded_step(state, robot, side, length)
            else:
                length, width, turn = _random_step(state, length, turn)
            x, y, heading = foothold_at(state, k - 1)
            ahead = length * robot.leg_length
            aside = side * (width + _TURN_CLEARANCE * abs(turn)) * robot.leg_length
            cos, sin = math.cos(heading + turn / 2), math.sin(heading + turn / 2)
            foothold = (x + ahead * cos - aside * sin, y + ahead * sin + aside * cos, heading + turn)
            assign(state.footholds[k], foothold)
            state.foothold_count = k + 1


@kernel
def foothold_at(state: Record, k: int) -> Vector:
    """Foothold k, where 0 is the next.

    A negative k gives the feet's last footholds. Beyond the end, each foot stays on its final one.
    """
    while k >= state.foothold_count:
        k -= 2
    leg = (state.foothold_leg + k) % 2
    return vector(state.footholds[k]) if k >= 0 else vector(state.last_footholds[leg])


@kernel
def _previous_step(state: Record, robot: Record, k: int) -> tuple[float, float]:
    """The length (leg lengths) and turn (rad) of the step before foothold k; for k = 0, from the speed."""
    if k == 0:
        speed = to_heading_frame(state.facing, vector(state.com_velocity))[0]
        return clamp(speed * robot.usual_step_time / robot.leg_length, 0.0, LENGTHS[1]), 0.0
    start, end = foothold_at(state, k - 2), foothold_at(state, k - 1)
    turn = wrap_angle(end[2] - start[2])
    heading = start[2] + turn / 2
    length = (end[0] - start[0]) * math.cos(heading) + (end[1] - start[1]) * math.sin(heading)
    return length / robot.leg_length, turn


@kernel
def _random_step(state: Record, length: float, turn: float) -> Vector:
    """The length, width and turn of a random step that follows one with this length and turn."""
    return (
        _random_walk(state, length, LENGTH_CHANGE, LENGTHS[0], LENGTHS[1]),
        uniform(state.scene_stream, WIDTHS[0], WIDTHS[1]),
        _random_walk(state, turn, TURN_CHANGE, -MAX_TURN, MAX_TURN),
    )


@kernel
def _random_walk(state: Record, value: float, change: float, low: float, high: float) -> float:
    """A draw within `change` of `value`, and from `low` to `high`."""
    return uniform(state.scene_stream, clamp(value - change, low, high), clamp(value + change, low, high))


@kernel
def _commanded_step(state: Record, robot: Record, side: float, length: float) -> Vector:
    """The length, width and turn of a step for the user's command.

    `side` is 1 for the left foot and -1 for the right. Only the leading foot steps sideways: the other closes
    up.
    """
    pace = robot.usual_step_time / robot.leg_length
    wanted = clamp(state.user_command[0] * pace, _COMMANDED_LENGTHS[0], _COMMANDED_LENGTHS[1])
    return (
        clamp(wanted, length - LENGTH_CHANGE, length + LENGTH_CHANGE),
        _COMMANDED_WIDTH + clamp(2 * side * state.user_command[1] * pace, 0.0, _COMMANDED_WIDTH),
        clamp(state.user_command[2] * robot.usual_step_time, -MAX_TURN, MAX_TURN),
    )


@kernel
def command_from_footholds(states: Array, boxed: Boxed, env_mask: Array) -> None:
    """Set the velocity command and the heading that pass over the footholds at the nominal step time."""
    time = boxed[()].usual_step_time
    for i, state in enumerate(states):
        if not env_mask[i]:
            continue
        before, stance = foothold_at(state, -2), foothold_at(state, -1)
        first, second = foothold_at(state, 0), foothold_at(state, 1)
        sole = state.foot_position[1 - state.foothold_leg]
        forward, left, _ = to_heading_frame(state.facing, (second[0] - sole[0], second[1] - sole[1], 0.0))
        start, end = wrap_angle(before[2] - stance[2]) / 2, wrap_angle(first[2] - stance[2]) / 2
        assign(state.command, (forward / (2 * time), left / (2 * time), (end - start) / time))
        if state.foothold_count == 0:
            assign(state.command, ZERO)
        state.heading_goal = stance[2] + lerp(start, end, min((state.time - state.landing_time) / time, 1.0))
        state.heading_error = wrap_angle(state.heading_goal - state.trunk_angles[2])
