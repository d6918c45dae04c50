"""`IPSlip-v0`: at each apex, a spring-loaded inverted pendulum (SLIP) chooses its leg's landing angle."""

import math

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array, Record, record
from ipgym.core.vectors import assign
from ipgym.envs.reduced.clock import BISECTIONS, advance_clock, draw_uniform, time_to_tick
from ipgym.envs.reduced.simulation import ReducedSimulation
from ipgym.templates.spring_mass import SpringRunner

RUNNER = SpringRunner()
LANDING_ANGLES = (math.radians(45), math.radians(95))
"""The leg's angles from the ground, in rad, for actions of -1 and 1."""

_APEX_HEIGHT = 1.15  # m: at this height it has the commanded speed, which fixes its energy
_ROUGHNESS = 0.08  # metres either way
_SUBSTEP = 0.002  # seconds
_DESCENDING, _STANCE, _RISING = range(3)
_PARAMS = record(spring=RUNNER.stiffness / RUNNER.mass, leg=RUNNER.leg_length, gravity=RUNNER.gravity)


class Slip(ReducedSimulation):
    """A batch of spring-mass runners on ground whose level changes at every step."""

    kind, model = "slip", RUNNER
    action_names = ("landing_angle",)
    term_sizes = {"height": 1, "speed": 1, "stance_time": 1, "command": 1}  # noqa: RUF012
    model_fields = [("angle", float, ()), ("phase", np.int64, ()), ("stance_time", float, ())]  # noqa: RUF012
    speed_range, speed_tolerance = (3.0, 5.0), 0.2
    command_limits = ((1, 0, 0), (8, 0, 0))

    def _reset_model(self, env_mask: Array) -> None:
        states = self.states
        rise = draw_uniform(states, env_mask, -0.05, 0.05)
        states["com"][env_mask, 2] = _APEX_HEIGHT + rise
        speed = states["command"][env_mask, 0]
        states["com_velocity"][env_mask, 0] = np.sqrt(speed**2 - 2 * RUNNER.gravity * rise)
        states["foot_position"][env_mask] = (states["com"][env_mask] - (0, 0, RUNNER.leg_length))[:, None]
        states["stance_time"][env_mask] = math.pi * math.sqrt(RUNNER.mass / RUNNER.stiffness)

    def _apply_actions(self, actions: Array, env_mask: Array) -> float:
        states = self.states
        states["angle"][env_mask] = np.interp(actions[:, 0], (-1, 1), LANDING_ANGLES)
        states["phase"][env_mask], states["stance_time"][env_mask] = _DESCENDING, 0
        return 0.0

    def _advance(self, by_tick: bool) -> None:
        _advance(self.states, _PARAMS, self.disturbance * _ROUGHNESS, by_tick)

    def _step_velocity(self, travel: Array, env_mask: Array) -> Array:
        """The velocity at the apex."""
        return self.states["com_velocity"][env_mask, :2]

    def _observe(self) -> list[Array]:
        states = self.states
        height = states["com"][:, 2] - states["foot_ground"][:, 0]
        return [height, states["com_velocity"][:, 0], states["stance_time"], states["command"][:, 0]]


@kernel
def _advance(states: Array, params: Record, roughness: float, by_tick: bool) -> None:
    for state in states:
        state.has_ticked = False
        while state.is_moving and not (by_tick and state.has_ticked):
            span = time_to_tick(state)
            is_stance = state.phase == _STANCE
            advance_clock(state, _stance(state, params, span) if is_stance else _flight(state, params, span))
            if not (state.is_moving or state.fallen):  # The ground changes its level under each apex.
                state.foot_ground[:] = uniform(state.stream, -roughness, roughness)


@kernel
def _flight(state: Record, params: Record, span: float) -> float:
    """Fly for `span`, or until the landing or the apex, and return the time that it took."""
    gravity, climb = params.gravity, state.com_velocity[2]
    if state.phase == _RISING:
        time_left = climb / gravity
        leg = (state.foot_position[0, 0] - state.com[0], state.foot_position[0, 2] - state.com[2])
    else:
        leg = (params.leg * math.cos(state.angle), -params.leg * math.sin(state.angle))
        clearance = state.com[2] + leg[1] - state.foot_ground[0]
        time_left = -1.0
        if clearance > -1e-9:
            time_left = (climb + math.sqrt(climb**2 + 2 * gravity * clearance)) / gravity
    state.fallen = not time_left > -1e-9  # It has tripped, or left the ground on its way down.
    span = 0.0 if state.fallen else min(span, time_left)
    state.com[0] += state.com_velocity[0] * span
    state.com[2] += (climb - gravity * span / 2) * span
    state.com_velocity[2] -= gravity * span
    for foot in state.foot_position:
        assign(foot, (state.com[0] + leg[0], 0.0, state.com[2] + leg[1]))
    if span == time_left:
        state.is_moving, state.phase = state.phase == _DESCENDING, _STANCE
    return span


@kernel
def _stance(state: Record, params: Record, span: float) -> float:
    """Integrate the stance for part of `span`, up to the lift-off, and return the time that it took."""
    foot, com, velocity = state.foot_position[0], state.com, state.com_velocity
    start = np.array([com[0] - foot[0], com[2] - foot[2], velocity[0], velocity[2]])
    early, late = 0.0, min(span, _SUBSTEP)
    end = _rk4_step(start, late, params)
    if math.hypot(end[0], end[1]) >= params.leg:
        for _ in range(BISECTIONS):
            middle = (early + late) / 2
            end = _rk4_step(start, middle, params)
            early, late = (early, middle) if math.hypot(end[0], end[1]) >= params.leg else (middle, late)
        state.phase = _RISING
    com[0], com[2] = foot[0] + end[0], foot[2] + end[1]
    velocity[0], velocity[2] = end[2], end[3]
    state.stance_time += late
    state.fallen = end[1] <= 0 or end[2] <= 0
    return late


@kernel
def _rk4_step(y: Array, span: float, params: Record) -> Array:
    """One step of the classic Runge-Kutta method."""
    first = _derivative(y, params)
    second = _derivative(y + span / 2 * first, params)
    third = _derivative(y + span / 2 * second, params)
    return y + span / 6 * (first + 2 * (second + third) + _derivative(y + span * third, params))


@kernel
def _derivative(y: Array, params: Record) -> Array:
    """The time derivative of `y`: the CoM's (x, z) from the foot, then its velocity."""
    thrust = params.spring * (params.leg / math.hypot(y[0], y[1]) - 1)
    return np.array([y[2], y[3], thrust * y[0], thrust * y[1] - params.gravity])
