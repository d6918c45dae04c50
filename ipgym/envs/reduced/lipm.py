"""`IPLipm-v0`: a linear pendulum in space puts its foot down, and chooses how long to stand on it."""

import math

import numpy as np

from ipgym.balance.pendulum import capture_point, coast
from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array, Record, record
from ipgym.core.vectors import assign, ground_distance
from ipgym.envs.reduced.clock import INSTANT, TICK, draw, pass_time, time_to_tick
from ipgym.envs.reduced.simulation import ReducedSimulation
from ipgym.simulation.pushes import TASK_SLOT, deliver, schedule
from ipgym.templates.linear import LONGEST_LEAN, LinearPendulum

PENDULUM = LinearPendulum(dimensions=3, mass=70.0, height=0.9, reach=0.8, step_time=0.3)
"""Its `step_time` is the shortest allowed."""
LONGEST_STEP_TIME = 0.8

_PUSH_IMPULSE, _PUSH_INTERVAL, _PUSH_DURATION = (10.0, 70.0), (2.0, 5.0), 0.1
_LONGEST_WAIT = 30  # ticks
_TUCK = 0.12  # metres: the free foot is drawn this high, under the mass
_FIGURES = record(mass=PENDULUM.mass, omega=PENDULUM.omega, longest_lean=LONGEST_LEAN * PENDULUM.height)


class Lipm(ReducedSimulation):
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
    is_pushable = True

    def _start(self, env_mask: Array) -> None:
        """It has stood still for a while, so that a push at a set time finds it at any phase of a step."""
        states = self.states
        states["com"][env_mask, 2] = PENDULUM.height
        states["time"][env_mask] = TICK * draw(states, env_mask, 0.0, float(_LONGEST_WAIT))
        states["ticks"] = np.where(env_mask, states["time"] // TICK, states["ticks"])

    def _begin(self, actions: Array, env_mask: Array) -> Array:
        """The foothold is in metres from under the mass, and is drawn back to within reach of the last."""
        states = self.states
        stride = (states["com"] - states["zmp"])[env_mask, :2] + actions[:, :2]
        size = np.sqrt((stride**2).sum(axis=1, keepdims=True))
        states["zmp"][env_mask, :2] += stride * PENDULUM.reach / np.maximum(size, PENDULUM.reach)
        states["stance_foot"][env_mask] ^= 1
        duration = np.interp(actions[:, 2], (-1, 1), (PENDULUM.step_time, LONGEST_STEP_TIME))
        states["ends"][env_mask] = states["time"][env_mask] + duration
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


@kernel
def _advance(states: Array, pushes: Array, figures: Record, disturbance: float, by_tick: bool) -> None:
    for row in range(len(states)):
        state = states[row]
        state.has_ticked = False
        while state.is_moving and not (by_tick and state.has_ticked):
            if state.time == state.ticks * TICK:
                _push(state, pushes[row], disturbance)
            pass_time(state, _move(state, figures))


@kernel
def _push(state: Record, slots: Array, disturbance: float) -> None:
    """Set the force for the tick that begins."""
    if disturbance > 0 and slots[TASK_SLOT].impulse == 0:
        start = state.time + uniform(state.stream, *_PUSH_INTERVAL)
        impulse = disturbance * uniform(state.stream, *_PUSH_IMPULSE)
        schedule(slots[TASK_SLOT], 0, start, _PUSH_DURATION, impulse, uniform(state.stream, 0.0, math.tau))
    assign(state.push_force, deliver(slots, 0.0, state.time, TICK))


@kernel
def _move(state: Record, figures: Record) -> float:
    """Go to the next tick or the end of the step, in closed form, and return the time that it took."""
    span, omega = min(time_to_tick(state), state.ends - state.time), figures.omega
    work = 0.0
    for axis in range(2):
        pivot = state.zmp[axis] - state.push_force[axis] / (figures.mass * omega**2)
        offset, state.com_velocity[axis] = coast(
            state.com[axis] - pivot, state.com_velocity[axis], omega, span
        )
        work += ((pivot + offset - state.zmp[axis]) ** 2 - (state.com[axis] - state.zmp[axis]) ** 2) / 2
        state.com[axis] = pivot + offset
    state.work += abs(figures.mass * omega**2 * work)
    state.touchdown[state.stance_foot], state.touchdown[1 - state.stance_foot] = (
        state.began >= state.ticks * TICK,
        False,
    )
    assign(state.capture_point, capture_point(state.com, state.com_velocity, omega))
    assign(state.foot_position[state.stance_foot], (state.zmp[0], state.zmp[1], 0.0))
    assign(state.foot_position[1 - state.stance_foot], (state.com[0], state.com[1], _TUCK))
    state.is_moving = state.time + span < state.ends - INSTANT
    state.fallen = ground_distance(state.com, state.zmp) > figures.longest_lean
    return span
