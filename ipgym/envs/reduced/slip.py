"""`IPSlip-v0`: at each apex, a running spring-mass model chooses the angle at which its leg will land."""

import math

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array, Record, record
from ipgym.core.vectors import assign
from ipgym.envs.reduced.clock import HALVINGS, draw, pass_time, time_to_tick
from ipgym.envs.reduced.simulation import ReducedSimulation
from ipgym.templates.spring_mass import SpringRunner

RUNNER = SpringRunner()
LANDING_ANGLES = (math.radians(45), math.radians(95))
"""From the ground, for actions of -1 and 1."""

_APEX = 1.15  # metres: here it has the commanded speed, which fixes its energy
_ROUGHNESS = 0.08  # metres either way
_SUBSTEP = 0.002  # seconds
_DESCENDING, _STANDING, _RISING = range(3)
_FIGURES = record(spring=RUNNER.stiffness / RUNNER.mass, leg=RUNNER.leg_length, gravity=RUNNER.gravity)


class Slip(ReducedSimulation):
    kind, model = "slip", RUNNER
    action_names = ("landing_angle",)
    term_sizes = {"height": 1, "speed": 1, "stance_time": 1, "command": 1}  # noqa: RUF012
    own_fields = [("angle", float, ()), ("phase", np.int64, ()), ("stance_time", float, ())]  # noqa: RUF012
    usual_speeds, speed_tolerance = (3.0, 5.0), 0.2
    command_limits = ((1, 0, 0), (8, 0, 0))

    def _start(self, env_mask: Array) -> None:
        states = self.states
        rise = draw(states, env_mask, -0.05, 0.05)
        states["com"][env_mask, 2] = _APEX + rise
        states["com_velocity"][env_mask, 0] = np.sqrt(
            states["command"][env_mask, 0] ** 2 - 2 * RUNNER.gravity * rise
        )
        states["foot_position"][env_mask] = (states["com"][env_mask] - (0, 0, RUNNER.leg_length))[:, None]
        states["stance_time"][env_mask] = math.pi * math.sqrt(RUNNER.mass / RUNNER.stiffness)

    def _begin(self, actions: Array, env_mask: Array) -> float:
        states = self.states
        states["angle"][env_mask] = np.interp(actions[:, 0], (-1, 1), LANDING_ANGLES)
        states["phase"][env_mask], states["stance_time"][env_mask] = _DESCENDING, 0
        return 0.0

    def _advance(self, by_tick: bool) -> None:
        _advance(self.states, _FIGURES, self.disturbance * _ROUGHNESS, by_tick)

    def _velocity(self, travel: Array, env_mask: Array) -> Array:
        """That at the apex."""
        return self.states["com_velocity"][env_mask, :2]

    def _observe(self) -> list[Array]:
        states = self.states
        height = states["com"][:, 2] - states["foot_ground"][:, 0]
        return [height, states["com_velocity"][:, 0], states["stance_time"], states["command"][:, 0]]


@kernel
def _advance(states: Array, figures: Record, roughness: float, by_tick: bool) -> None:
    for state in states:
        state.has_ticked = False
        while state.is_moving and not (by_tick and state.has_ticked):
            span = time_to_tick(state)
            pass_time(
                state,
                _bounce(state, figures, span) if state.phase == _STANDING else _fly(state, figures, span),
            )
            if not (state.is_moving or state.fallen):  # The ground changes its level under each apex.
                state.foot_ground[:] = uniform(state.stream, -roughness, roughness)


@kernel
def _fly(state: Record, figures: Record, span: float) -> float:
    """Go on for `span`, or to the landing or the apex, and return the time that it took."""
    gravity, climb = figures.gravity, state.com_velocity[2]
    if state.phase == _RISING:
        left = climb / gravity
        leg = (state.foot_position[0, 0] - state.com[0], state.foot_position[0, 2] - state.com[2])
    else:
        leg = (figures.leg * math.cos(state.angle), -figures.leg * math.sin(state.angle))
        clearance = state.com[2] + leg[1] - state.foot_ground[0]
        left = (
            (climb + math.sqrt(climb**2 + 2 * gravity * clearance)) / gravity if clearance > -1e-9 else -1.0
        )
    state.fallen = not left > -1e-9  # It has tripped, or left the ground on its way down.
    span = 0.0 if state.fallen else min(span, left)
    state.com[0] += state.com_velocity[0] * span
    state.com[2] += (climb - gravity * span / 2) * span
    state.com_velocity[2] -= gravity * span
    for foot in state.foot_position:
        assign(foot, (state.com[0] + leg[0], 0.0, state.com[2] + leg[1]))
    if span == left:
        state.is_moving, state.phase = state.phase == _DESCENDING, _STANDING
    return span


@kernel
def _bounce(state: Record, figures: Record, span: float) -> float:
    """Go on for a part of `span`, no further than the lift-off, and return the time that it took."""
    foot = state.foot_position[0]
    start = np.array(
        [state.com[0] - foot[0], state.com[2] - foot[2], state.com_velocity[0], state.com_velocity[2]]
    )
    early, late = 0.0, min(span, _SUBSTEP)
    end = _ahead(start, late, figures)
    if math.hypot(end[0], end[1]) >= figures.leg:
        for _ in range(HALVINGS):
            middle = (early + late) / 2
            end = _ahead(start, middle, figures)
            early, late = (early, middle) if math.hypot(end[0], end[1]) >= figures.leg else (middle, late)
        state.phase = _RISING
    state.com[0], state.com[2], state.com_velocity[0], state.com_velocity[2] = (
        foot[0] + end[0],
        foot[2] + end[1],
        end[2],
        end[3],
    )
    state.stance_time += late
    state.fallen = end[1] <= 0 or end[2] <= 0
    return late


@kernel
def _ahead(y: Array, span: float, figures: Record) -> Array:
    """One step of the classic Runge-Kutta method."""
    first = _rates(y, figures)
    second = _rates(y + span / 2 * first, figures)
    third = _rates(y + span / 2 * second, figures)
    return y + span / 6 * (first + 2 * (second + third) + _rates(y + span * third, figures))


@kernel
def _rates(y: Array, figures: Record) -> Array:
    """Of the leg (x, z), and of the velocity."""
    thrust = figures.spring * (figures.leg / math.hypot(y[0], y[1]) - 1)
    return np.array([y[2], y[3], thrust * y[0], thrust * y[1] - figures.gravity])
