"""`IPCompass-v0`: on level ground, the compass gait chooses each step's hip torque and push-off."""

import math

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array, Record, record
from ipgym.core.vectors import assign
from ipgym.envs.reduced.clock import BISECTIONS, advance_clock, draw_uniform, time_to_tick
from ipgym.envs.reduced.simulation import ReducedSimulation
from ipgym.templates.compass import MAX_LEG_ANGLE, MIN_SPREAD, CompassGait

WALKER = CompassGait(slope=0.0)
HIP_TORQUES, PUSH_OFFS = (-3.0, 3.0), (0.0, 10.0)
"""The hip torques in N m and the push-off impulses in N s, for actions of -1 and 1."""
FIRST_STATE = (0.2, -1.0, -0.84)
"""The stance leg's angle and both legs' rates: about those of the gait with a push-off of 4 N s."""

_KICK = 0.03  # rad/s either way, on each leg after each heel strike
_SUBSTEP = 0.01  # seconds
_LEG, _CENTRE = WALKER.leg_length, WALKER.leg_centre
_PARAMS = record(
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
    """A batch of compass-gait walkers, whose legs get a random kick at each heel strike."""

    kind, model = "compass", WALKER
    action_names = ("hip_torque", "push_off")
    term_sizes = {"stance_angle": 1, "leg_rates": 2, "command": 1}  # noqa: RUF012
    model_fields = [  # noqa: RUF012
        ("legs", float, (4,)),  # the angles of the stance leg and the swing leg, then their rates
        ("hip_torque", float, ()),
        ("push_off", float, ()),
    ]
    speed_range, speed_tolerance = (0.45, 0.8), 0.05
    command_limits = ((0.1, 0, 0), (1.5, 0, 0))

    def _reset_model(self, env_mask: Array) -> None:
        states = self.states
        angle, stance, swing = (value * draw_uniform(states, env_mask, 0.98, 1.02) for value in FIRST_STATE)
        states["legs"][env_mask] = np.column_stack([angle, -angle, stance, swing])
        for env in np.flatnonzero(env_mask):
            _update_positions(states[env], _PARAMS)

    def _apply_actions(self, actions: Array, env_mask: Array) -> Array:
        self.states["hip_torque"][env_mask] = np.interp(actions[:, 0], (-1, 1), HIP_TORQUES)
        self.states["push_off"][env_mask] = np.interp(actions[:, 1], (-1, 1), PUSH_OFFS)
        return (actions[:, 0] ** 2 + ((actions[:, 1] + 1) / 2) ** 2) / 2

    def _advance(self, by_tick: bool) -> None:
        _advance(self.states, _PARAMS, self.disturbance * _KICK, by_tick)

    def _observe(self) -> list[Array]:
        legs = self.states["legs"]
        return [legs[:, 0], legs[:, 2:], self.states["command"][:, 0]]


@kernel
def _advance(states: Array, params: Record, kick: float, by_tick: bool) -> None:
    for state in states:
        state.has_ticked = False
        while state.is_moving and not (by_tick and state.has_ticked):
            elapsed = _swing(state, params, min(time_to_tick(state), _SUBSTEP))
            _update_positions(state, params)
            if not state.is_moving:
                _heel_strike(state, params, kick)
                _update_positions(state, params)
            advance_clock(state, elapsed)


@kernel
def _swing(state: Record, params: Record, span: float) -> float:
    """Integrate the swing for `span`, or up to the heel strike, and return the time that it took."""
    start = state.legs.copy()
    end = _rk4_step(start, span, state.hip_torque, params)
    if start[0] + start[1] > 0 >= end[0] + end[1]:
        early, late = 0.0, span
        for _ in range(BISECTIONS):
            middle = (early + late) / 2
            at_strike = _rk4_step(start, middle, state.hip_torque, params)
            early, late = (middle, late) if at_strike[0] + at_strike[1] > 0 else (early, middle)
        if at_strike[1] - at_strike[0] > MIN_SPREAD:
            end, span, state.is_moving = at_strike, late, False
    assign(state.legs, end)
    state.fallen = abs(end[0]) > MAX_LEG_ANGLE
    return span


@kernel
def _heel_strike(state: Record, params: Record, kick: float) -> None:
    """Apply the push-off and the collision, which conserves the new coordinates' momenta, and swap legs."""
    trailing, leading, trailing_rate, leading_rate = state.legs
    cosine = math.cos(leading - trailing)
    impulse = -state.push_off * params.leg * math.sin(leading - trailing)
    stance = params.across * cosine * trailing_rate - params.within * leading_rate + impulse
    rates = _solve_mass_matrix(stance, -params.within * trailing_rate, cosine, params)
    kicks = (uniform(state.stream, -kick, kick), uniform(state.stream, -kick, kick))
    assign(state.legs, (leading, trailing, rates[0] + kicks[0], rates[1] + kicks[1]))
    state.stance_foot = 1 - state.stance_foot


@kernel
def _update_positions(state: Record, params: Record) -> None:
    """Set the hip, which stands in for `com`, and the swing foot from the legs' angles."""
    leg, foot, (stance, swing, rate, _) = params.leg, state.foot_position[state.stance_foot], state.legs
    assign(state.com, (foot[0] - leg * math.sin(stance), 0.0, leg * math.cos(stance)))
    assign(state.com_velocity, (-leg * rate * math.cos(stance), 0.0, -leg * rate * math.sin(stance)))
    free = (state.com[0] + leg * math.sin(swing), 0.0, state.com[2] - leg * math.cos(swing))
    assign(state.foot_position[1 - state.stance_foot], free)


@kernel
def _rk4_step(y: Array, span: float, torque: float, params: Record) -> Array:
    """One step of the classic Runge-Kutta method."""
    first = _derivative(y, torque, params)
    second = _derivative(y + span / 2 * first, torque, params)
    third = _derivative(y + span / 2 * second, torque, params)
    return y + span / 6 * (first + 2 * (second + third) + _derivative(y + span * third, torque, params))


@kernel
def _derivative(y: Array, torque: float, params: Record) -> Array:
    """The time derivative of `y`: the stance and swing legs' angles, then their rates."""
    centrifugal = params.coupling * math.sin(y[0] - y[1])
    stance = params.stance_weight * math.sin(y[0]) + centrifugal * y[3] ** 2 - torque
    swing = -params.swing_weight * math.sin(y[1]) - centrifugal * y[2] ** 2 + torque
    accelerations = _solve_mass_matrix(stance, swing, math.cos(y[0] - y[1]), params)
    return np.array([y[2], y[3], accelerations[0], accelerations[1]])


@kernel
def _solve_mass_matrix(stance: float, swing: float, cosine: float, params: Record) -> tuple[float, float]:
    """The inverse mass matrix times a pair of moments. `cosine` is of the angle between the legs."""
    mixed = params.coupling * cosine
    determinant = params.stance * params.swing - mixed**2
    first, second = params.swing * stance + mixed * swing, mixed * stance + params.stance * swing
    return (first / determinant, second / determinant)
