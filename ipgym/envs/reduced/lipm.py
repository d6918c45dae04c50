"""`IPLipm-v0`: a 3D linear inverted pendulum (LIPM) chooses its foothold and how long to stand on it."""

import math

import numpy as np

from ipgym.balance.pendulum import capture_point, propagate_lipm
from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array, Record, record
from ipgym.core.vectors import assign, xy_distance
from ipgym.envs.reduced.clock import TICK, TIME_TOLERANCE, advance_clock, draw_uniform, time_to_tick
from ipgym.envs.reduced.simulation import ReducedSimulation
from ipgym.simulation.pushes import SCHEDULED_SLOT, compute_push_forces, schedule_push
from ipgym.templates.linear import MAX_LEAN, LinearPendulum

PENDULUM = LinearPendulum(dimensions=3, mass=70.0, height=0.9, reach=0.8, step_time=0.3)
"""Its `step_time` is the shortest allowed."""
LONGEST_STEP_TIME = 0.8

_PUSH_IMPULSE, _PUSH_INTERVAL, _PUSH_DURATION = (10.0, 70.0), (2.0, 5.0), 0.1  # N s, s, s
_MAX_START_TICKS = 30  # ticks
_SWING_FOOT_HEIGHT = 0.12  # metres: the free foot is drawn this high, under the mass
_PARAMS = record(mass=PENDULUM.mass, omega=PENDULUM.omega, max_lean=MAX_LEAN * PENDULUM.height)


class Lipm(ReducedSimulation):
    """A batch of linear inverted pendulums under random pushes."""

    kind, model = "lipm", PENDULUM
    action_names = ("foot_forward", "foot_left", "step_time")
    term_sizes = {"com_offset": 2, "com_velocity": 2, "capture_offset": 2, "command": 2}  # noqa: RUF012
    model_fields = [  # noqa: RUF012
        ("ends", float, ()),  # when the present step ends
        ("work", float, ()),  # the leg's absolute work so far, J
        ("touchdown", np.int64, (2,)),
        ("zmp", float, (3,)),  # It is at the stance foot.
        ("capture_point", float, (2,)),
    ]
    speed_range, speed_tolerance = (0.3, 1.0), 0.2
    command_limits = ((-5, -5, 0), (5, 5, 0))
    is_pushable = True

    def _reset_model(self, env_mask: Array) -> None:
        """Start at rest at a random time, so that a push at a set time finds any phase of a step."""
        states = self.states
        states["com"][env_mask, 2] = PENDULUM.height
        states["time"][env_mask] = TICK * draw_uniform(states, env_mask, 0.0, float(_MAX_START_TICKS))
        states["ticks"] = np.where(env_mask, states["time"] // TICK, states["ticks"])

    def _apply_actions(self, actions: Array, env_mask: Array) -> Array:
        """Place the foot, in m from under the CoM but within reach of the last, and time the step."""
        states = self.states
        stride = (states["com"] - states["zmp"])[env_mask, :2] + actions[:, :2]
        size = np.sqrt((stride**2).sum(axis=1, keepdims=True))
        states["zmp"][env_mask, :2] += stride * PENDULUM.reach / np.maximum(size, PENDULUM.reach)
        states["stance_foot"][env_mask] ^= 1
        duration = np.interp(actions[:, 2], (-1, 1), (PENDULUM.step_time, LONGEST_STEP_TIME))
        states["ends"][env_mask] = states["time"][env_mask] + duration
        return (PENDULUM.step_time / duration) ** 2

    def _advance(self, by_tick: bool) -> None:
        _advance(self.states, self.pushes, _PARAMS, self.disturbance, by_tick)

    def _observe(self) -> list[Array]:
        states = self.states
        foot, velocity = states["zmp"][:, :2], states["com_velocity"][:, :2]
        com_offset, capture_offset = states["com"][:, :2] - foot, states["capture_point"] - foot
        return [com_offset, velocity, capture_offset, states["command"][:, :2]]


@kernel
def _advance(states: Array, pushes: Array, params: Record, disturbance: float, by_tick: bool) -> None:
    for env, state in enumerate(states):
        state.has_ticked = False
        while state.is_moving and not (by_tick and state.has_ticked):
            if state.time == state.ticks * TICK:
                _update_push(state, pushes[env], disturbance)
            advance_clock(state, _integrate(state, params))


@kernel
def _update_push(state: Record, slots: Array, disturbance: float) -> None:
    """Draw the next random push if none is due, and set the force for the tick that begins."""
    if disturbance > 0 and slots[SCHEDULED_SLOT].impulse == 0:
        start = state.time + uniform(state.stream, *_PUSH_INTERVAL)
        impulse = disturbance * uniform(state.stream, *_PUSH_IMPULSE)
        direction = uniform(state.stream, 0.0, math.tau)
        schedule_push(slots[SCHEDULED_SLOT], 0, start, _PUSH_DURATION, impulse, direction)
    assign(state.push_force, compute_push_forces(slots, 0.0, state.time, TICK))


@kernel
def _integrate(state: Record, params: Record) -> float:
    """Go to the next tick or the end of the step, in closed form, and return the time that it took."""
    span, omega = min(time_to_tick(state), state.ends - state.time), params.omega
    work = 0.0
    for axis in range(2):
        # A constant push acts like a shift of the foot.
        pivot = state.zmp[axis] - state.push_force[axis] / (params.mass * omega**2)
        start = state.com[axis] - pivot
        offset, state.com_velocity[axis] = propagate_lipm(start, state.com_velocity[axis], omega, span)
        work += ((pivot + offset - state.zmp[axis]) ** 2 - (state.com[axis] - state.zmp[axis]) ** 2) / 2
        state.com[axis] = pivot + offset
    state.work += abs(params.mass * omega**2 * work)
    state.touchdown[state.stance_foot] = state.began >= state.ticks * TICK
    state.touchdown[1 - state.stance_foot] = False
    assign(state.capture_point, capture_point(state.com, state.com_velocity, omega))
    assign(state.foot_position[state.stance_foot], (state.zmp[0], state.zmp[1], 0.0))
    assign(state.foot_position[1 - state.stance_foot], (state.com[0], state.com[1], _SWING_FOOT_HEIGHT))
    state.is_moving = state.time + span < state.ends - TIME_TOLERANCE
    state.fallen = xy_distance(state.com, state.zmp) > params.max_lean
    return span
