"""`IPCompass-v0`: on level ground, the compass gait chooses each step's hip torque and push-off."""

import math

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array, Record, record
from ipgym.core.vectors import assign
from ipgym.envs.reduced.clock import HALVINGS, draw, pass_time, time_to_tick
from ipgym.envs.reduced.simulation import ReducedSimulation
from ipgym.templates.compass import LEAST_SPREAD, STEEPEST_LEG, CompassGait

WALKER = CompassGait(slope=0.0)
HIP_TORQUES, PUSH_OFFS = (-3.0, 3.0), (0.0, 10.0)
"""In N m and N s, for actions of -1 and 1."""
FIRST_STATE = (0.2, -1.0, -0.84)
"""The stance leg's angle and both legs' rates: about those of the gait with a push-off of 4 N s."""

_KICK = 0.03  # rad/s either way, on each leg after each heel strike
_SUBSTEP = 0.01  # seconds
_LEG, _CENTRE = WALKER.leg_length, WALKER.leg_centre
_FIGURES = record(
    leg=_LEG,
    # The stance leg's inertia about its foot, with the rest at its top; the swing leg's about the hip.
    stance=WALKER.leg_mass * (_LEG - _CENTRE) ** 2 + (WALKER.hip_mass + WALKER.leg_mass) * _LEG**2,
    swing=WALKER.leg_mass * _CENTRE**2,
    coupling=WALKER.leg_mass * _LEG * _CENTRE,
    stance_weight=WALKER.gravity * (WALKER.leg_mass * (2 * _LEG - _CENTRE) + WALKER.hip_mass * _LEG),
    swing_weight=WALKER.gravity * WALKER.leg_mass * _CENTRE,
    # At a heel strike: the moments that pair a leg's old rate with the other's momentum, or with its own.
    across=WALKER.hip_mass * _LEG**2 + 2 * WALKER.leg_mass * (_LEG - _CENTRE) * _LEG,
    within=WALKER.leg_mass * (_LEG - _CENTRE) * _CENTRE,
)


class Compass(ReducedSimulation):
    kind, model = "compass", WALKER
    action_names = ("hip_torque", "push_off")
    term_sizes = {"stance_angle": 1, "leg_rates": 2, "command": 1}  # noqa: RUF012
    own_fields = [  # noqa: RUF012
        ("legs", float, (4,)),  # the angles of the stance leg and the swing leg, then their rates
        ("hip_torque", float, ()),
        ("push_off", float, ()),
    ]
    usual_speeds, speed_tolerance = (0.45, 0.8), 0.05
    command_limits = ((0.1, 0, 0), (1.5, 0, 0))

    def _start(self, env_mask: Array) -> None:
        states = self.states
        angle, stance, swing = (value * draw(states, env_mask, 0.98, 1.02) for value in FIRST_STATE)
        states["legs"][env_mask] = np.column_stack([angle, -angle, stance, swing])
        for row in np.flatnonzero(env_mask):
            _place(states[row], _FIGURES)

    def _begin(self, actions: Array, env_mask: Array) -> Array:
        self.states["hip_torque"][env_mask] = np.interp(actions[:, 0], (-1, 1), HIP_TORQUES)
        self.states["push_off"][env_mask] = np.interp(actions[:, 1], (-1, 1), PUSH_OFFS)
        return (actions[:, 0] ** 2 + ((actions[:, 1] + 1) / 2) ** 2) / 2

    def _advance(self, by_tick: bool) -> None:
        _advance(self.states, _FIGURES, self.disturbance * _KICK, by_tick)

    def _observe(self) -> list[Array]:
        legs = self.states["legs"]
        return [legs[:, 0], legs[:, 2:], self.states["command"][:, 0]]


@kernel
def _advance(states: Array, figures: Record, kick: float, by_tick: bool) -> None:
    for state in states:
        state.has_ticked = False
        while state.is_moving and not (by_tick and state.has_ticked):
            elapsed = _swing(state, figures, min(time_to_tick(state), _SUBSTEP))
            _place(state, figures)
            if not state.is_moving:
                _strike(state, figures, kick)
                _place(state, figures)
            pass_time(state, elapsed)


@kernel
def _swing(state: Record, figures: Record, span: float) -> float:
    """Go on for `span`, or to the heel strike, and return the time that it took."""
    start = state.legs.copy()
    end = _ahead(start, span, state.hip_torque, figures)
    if start[0] + start[1] > 0 >= end[0] + end[1]:
        early, late = 0.0, span
        for _ in range(HALVINGS):
            middle = (early + late) / 2
            met = _ahead(start, middle, state.hip_torque, figures)
            early, late = (middle, late) if met[0] + met[1] > 0 else (early, middle)
        if met[1] - met[0] > LEAST_SPREAD:
            end, span, state.is_moving = met, late, False
    assign(state.legs, end)
    state.fallen = abs(end[0]) > STEEPEST_LEG
    return span


@kernel
def _strike(state: Record, figures: Record, kick: float) -> None:
    """The push-off and the collision: the momenta of the new coordinates are kept."""
    trailing, leading, trailing_rate, leading_rate = state.legs
    cosine = math.cos(leading - trailing)
    impulse = -state.push_off * figures.leg * math.sin(leading - trailing)
    stance = figures.across * cosine * trailing_rate - figures.within * leading_rate + impulse
    rates = _over_inertia(stance, -figures.within * trailing_rate, cosine, figures)
    kicks = (uniform(state.stream, -kick, kick), uniform(state.stream, -kick, kick))
    assign(state.legs, (leading, trailing, rates[0] + kicks[0], rates[1] + kicks[1]))
    state.stance_foot = 1 - state.stance_foot


@kernel
def _place(state: Record, figures: Record) -> None:
    """`com` is the hip."""
    leg, foot, (stance, swing, rate, _) = figures.leg, state.foot_position[state.stance_foot], state.legs
    assign(state.com, (foot[0] - leg * math.sin(stance), 0.0, leg * math.cos(stance)))
    assign(state.com_velocity, (-leg * rate * math.cos(stance), 0.0, -leg * rate * math.sin(stance)))
    free = (state.com[0] + leg * math.sin(swing), 0.0, state.com[2] - leg * math.cos(swing))
    assign(state.foot_position[1 - state.stance_foot], free)


@kernel
def _ahead(y: Array, span: float, torque: float, figures: Record) -> Array:
    """One step of the classic Runge-Kutta method."""
    first = _rates(y, torque, figures)
    second = _rates(y + span / 2 * first, torque, figures)
    third = _rates(y + span / 2 * second, torque, figures)
    return y + span / 6 * (first + 2 * (second + third) + _rates(y + span * third, torque, figures))


@kernel
def _rates(y: Array, torque: float, figures: Record) -> Array:
    spin = figures.coupling * math.sin(y[0] - y[1])
    stance = figures.stance_weight * math.sin(y[0]) + spin * y[3] ** 2 - torque
    swing = -figures.swing_weight * math.sin(y[1]) - spin * y[2] ** 2 + torque
    accelerations = _over_inertia(stance, swing, math.cos(y[0] - y[1]), figures)
    return np.array([y[2], y[3], accelerations[0], accelerations[1]])


@kernel
def _over_inertia(stance: float, swing: float, cosine: float, figures: Record) -> tuple[float, float]:
    """A pair of moments times the inverse of the mass matrix. `cosine` is of the angle between the legs."""
    mixed = figures.coupling * cosine
    size = figures.stance * figures.swing - mixed**2
    return ((figures.swing * stance + mixed * swing) / size, (mixed * stance + figures.stance * swing) / size)
