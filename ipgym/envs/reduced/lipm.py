"""`IPLipm-v0`: a linear pendulum in space puts its foot down, and chooses how long to stand on it."""

import math
from typing import Any

import numpy as np

from ipgym.balance.pendulum import capture_point, coast
from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array, Record, record
from ipgym.core.vectors import ground_distance, put
from ipgym.envs.reduced.clock import INSTANT, TICK, draw, pass_time, time_to_tick
from ipgym.envs.reduced.world import ReducedWorld
from ipgym.simulation.pushes import TASK_SLOT, add_pushes, check_push, deliver, schedule
from ipgym.templates.linear import LONGEST_LEAN, LinearPendulum

PENDULUM = LinearPendulum(dimensions=3, mass=70.0, height=0.9, reach=0.8, step_time=0.3)
"""Its `step_time` is the shortest allowed."""
LONGEST_STEP_TIME = 0.8

_PUSH_IMPULSE, _PUSH_INTERVAL, _PUSH_DURATION = (10.0, 70.0), (2.0, 5.0), 0.1
_LONGEST_WAIT = 30  # ticks
_TUCK = 0.12  # metres: the free foot is drawn this high, under the mass
_FIGURES = record(mass=PENDULUM.mass, omega=PENDULUM.omega, longest_lean=LONGEST_LEAN * PENDULUM.height)


class Lipm(ReducedWorld):
    kind, model = "lipm", PENDULUM
    action_names = ("foot_forward", "foot_left", "step_time")
    term_sizes = {"com_offset": 2, "com_velocity": 2, "capture_offset": 2, "command": 2}  # noqa: RUF012
    own_fields = [  # noqa: RUF012
        ("ends", float, ()),
        ("work", float, ()),
        ("touchdown", np.int64, (2,)),
        ("zmp", float, (3,)),  # It is at the stance foot.
        ("capture_point", float, (2,)),
    ]
    usual_speeds, speed_tolerance = (0.3, 1.0), 0.2
    command_limits = ((-5, -5, 0), (5, 5, 0))

    def _start(self, rows: Array) -> None:
        """It has stood still for a while, so that a push at a set time finds it at any phase of a step."""
        states = self.states
        states["com"][rows, 2] = PENDULUM.height
        states["time"][rows] = TICK * draw(states, rows, 0.0, float(_LONGEST_WAIT))
        states["ticks"] = np.where(rows, states["time"] // TICK, states["ticks"])

    def _begin(self, actions: Array, rows: Array) -> Array:
        """The foothold is in metres from under the mass, and is drawn back to within reach of the last."""
        states = self.states
        stride = (states["com"] - states["zmp"])[rows, :2] + actions[:, :2]
        size = np.sqrt((stride**2).sum(axis=1, keepdims=True))
        states["zmp"][rows, :2] += stride * PENDULUM.reach / np.maximum(size, PENDULUM.reach)
        states["stance_foot"][rows] ^= 1
        duration = np.interp(actions[:, 2], (-1, 1), (PENDULUM.step_time, LONGEST_STEP_TIME))
        states["ends"][rows] = states["time"][rows] + duration
        return (PENDULUM.step_time / duration) ** 2

    def _advance(self, by_tick: bool) -> None:
        _advance(self.states, self.pushes, _FIGURES, self.disturbance, by_tick)

    def _observe(self) -> list[Array]:
        states = self.states
        foot, velocity = states["zmp"][:, :2], states["com_velocity"][:, :2]
        return [
            states["com"][:, :2] - foot,
            velocity,
            states["capture_point"] - foot,
            states["command"][:, :2],
        ]

    def push(self, impulse: Any, degrees: Any, duration: Any, delay: Any = 0.0) -> None:
        self.require_started("push")
        given = check_push(self.count, impulse, degrees, duration, delay)
        start, direction = self.states["time"] + given["delay"], np.radians(given["direction"])
        self.pushes = add_pushes(self.pushes, 0, start, given["duration"], given["impulse"], direction)


@kernel
def _advance(states: Array, pushes: Array, figures: Record, disturbance: float, by_tick: bool) -> None:
    for row in range(len(states)):
        s = states[row]
        s.has_ticked = False
        while s.is_moving and not (by_tick and s.has_ticked):
            if s.time == s.ticks * TICK:
                _push(s, pushes[row], disturbance)
            pass_time(s, _move(s, figures))


@kernel
def _push(s: Record, slots: Array, disturbance: float) -> None:
    """Set the force for the tick that begins."""
    if disturbance > 0 and slots[TASK_SLOT].impulse == 0:
        start = s.time + uniform(s.stream, *_PUSH_INTERVAL)
        impulse = disturbance * uniform(s.stream, *_PUSH_IMPULSE)
        schedule(slots[TASK_SLOT], 0, start, _PUSH_DURATION, impulse, uniform(s.stream, 0.0, math.tau))
    put(s.push_force, deliver(slots, 0.0, s.time, TICK))


@kernel
def _move(s: Record, figures: Record) -> float:
    """Go to the next tick or the end of the step, in closed form, and return the time that it took."""
    span, omega = min(time_to_tick(s), s.ends - s.time), figures.omega
    work = 0.0
    for axis in range(2):
        pivot = s.zmp[axis] - s.push_force[axis] / (figures.mass * omega**2)
        offset, s.com_velocity[axis] = coast(s.com[axis] - pivot, s.com_velocity[axis], omega, span)
        work += ((pivot + offset - s.zmp[axis]) ** 2 - (s.com[axis] - s.zmp[axis]) ** 2) / 2
        s.com[axis] = pivot + offset
    s.work += abs(figures.mass * omega**2 * work)
    s.touchdown[s.stance_foot], s.touchdown[1 - s.stance_foot] = s.began >= s.ticks * TICK, False
    put(s.capture_point, capture_point(s.com, s.com_velocity, omega))
    put(s.foot_position[s.stance_foot], (s.zmp[0], s.zmp[1], 0.0))
    put(s.foot_position[1 - s.stance_foot], (s.com[0], s.com[1], _TUCK))
    s.is_moving = s.time + span < s.ends - INSTANT
    s.fallen = ground_distance(s.com, s.zmp) > figures.longest_lean
    return span
