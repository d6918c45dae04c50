"""Gain-scheduled discrete LQR on the step-to-step return map (the Poincaré map), for `IPCompass-v0`."""

import dataclasses
import functools

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.linalg import solve_discrete_are

from ipgym.core.records import Array
from ipgym.envs.reduced.compass import FIRST_STATE, HIP_TORQUES, PUSH_OFFS
from ipgym.policies.reduced_controller import ReducedController
from ipgym.templates.compass import CompassGait
from ipgym.templates.periodic import periodic_gait, return_map

_DESIGN_PUSH_OFFS = (2.0, 5.5, 10.0)  # N s: those of the periodic gaits for which gains are designed
_HIP_TORQUE = 1.0  # N m: with none, the foot barely gets ahead in time, and the least push causes a fall
_STATE_COSTS, _INPUT_COSTS = (100.0, 30.0, 1.0), (1.0, 0.3)  # the diagonals of Q and R
_MAX_SPEED_CHANGE = 0.1  # m/s: from the present gait to the one that it regulates about
_DELTA = 1e-4  # the step of the finite differences in the inputs


class Lqr(ReducedController):
    """Regulates the compass gait about the limit cycle of the commanded speed, once a step.

    The fixed point, nominal inputs and gains are interpolated between those of a few periodic gaits.
    """

    def control(self, obs: dict[str, Array]) -> Array:
        """The actions: the hip torque and the push-off impulse, each mapped to [-1, 1]."""
        speeds, fixed_points, inputs, gains = _design(self.model)
        state = np.column_stack([obs["stance_angle"], obs["leg_rates"]])
        speed = np.interp(-state[:, 1], -fixed_points[:, 1], speeds)
        target = np.clip(obs["command"][:, 0], speed - _MAX_SPEED_CHANGE, speed + _MAX_SPEED_CHANGE)
        splines = [make_interp_spline(speeds, values, k=2) for values in (fixed_points, inputs, gains)]
        fixed_point, nominal_input, gain = (spline(target.clip(speeds[0], speeds[-1])) for spline in splines)
        torque, push_off = (nominal_input - (gain * (state - fixed_point)[:, None]).sum(axis=2)).T
        actions = [np.interp(torque, HIP_TORQUES, (-1, 1)), np.interp(push_off, PUSH_OFFS, (-1, 1))]
        return np.column_stack(actions)


@functools.cache
def _design(walker: CompassGait) -> tuple[Array, ...]:
    """Four arrays with a row for each periodic gait: speed, fixed point, (hip torque, push-off), LQR gain."""
    rows = []
    for push_off in _DESIGN_PUSH_OFFS:
        model = dataclasses.replace(walker, hip_torque=_HIP_TORQUE, push_off=push_off)
        guess = model.from_section(np.multiply(FIRST_STATE, (push_off / 4) ** np.array([0.53, 0.48, 0.15])))
        gait = periodic_gait(model, guess)
        changes = ({"hip_torque": _HIP_TORQUE + _DELTA}, {"push_off": push_off + _DELTA})
        perturbed = [return_map(dataclasses.replace(model, **change), gait.point) for change in changes]
        a, b, r = gait.jacobian, (perturbed - gait.point).T / _DELTA, np.diag(_INPUT_COSTS)
        cost_to_go = solve_discrete_are(a, b, np.diag(_STATE_COSTS), r)
        gain = np.linalg.solve(r + b.T @ cost_to_go @ b, b.T @ cost_to_go @ a)
        rows.append((gait.distance / gait.period, gait.point, (_HIP_TORQUE, push_off), gain))
    return tuple(map(np.array, zip(*rows, strict=True)))
