"""Once-a-step feedback on the return map, for `IPCompass-v0`."""

import dataclasses
import functools

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.linalg import solve_discrete_are

from ipgym.core.records import Array
from ipgym.envs.reduced.compass import FIRST_STATE, HIP_TORQUES, PUSH_OFFS
from ipgym.policies.stepwise import Stepwise
from ipgym.templates.compass import CompassGait
from ipgym.templates.periodic import periodic_gait, return_map

_PUSH_OFFS = (2.0, 5.5, 10.0)  # N s: those of the gaits for which gains are designed
_HIP_TORQUE = 1.0  # N m: with none, the foot barely gets ahead in time, and the least kick fells it
_STATE_COSTS, _INPUT_COSTS = (100.0, 30.0, 1.0), (1.0, 0.3)
_MOST_CHANGE = 0.1  # m/s: how far from its present gait it aims
_NUDGE = 1e-4


class Lqr(Stepwise):
    """It finds the periodic gaits of a few push-offs, and regulates about that of the commanded speed."""

    def control(self, obs: dict[str, Array]) -> Array:
        speeds, points, inputs, gains = _design(self.model)
        state = np.column_stack([obs["stance_angle"], obs["leg_rates"]])
        present = np.interp(-state[:, 1], -points[:, 1], speeds)
        aim = np.clip(obs["command"][:, 0], present - _MOST_CHANGE, present + _MOST_CHANGE)
        point, steady, gain = (
            make_interp_spline(speeds, values, k=2)(aim.clip(speeds[0], speeds[-1]))
            for values in (points, inputs, gains)
        )
        torque, push_off = (steady - (gain * (state - point)[:, None]).sum(axis=2)).T
        return np.column_stack(
            [np.interp(torque, HIP_TORQUES, (-1, 1)), np.interp(push_off, PUSH_OFFS, (-1, 1))]
        )


@functools.cache
def _design(walker: CompassGait) -> tuple[Array, ...]:
    """For each gait: its speed, its fixed point, its (hip torque, push-off), and the gains on an error."""
    rows = []
    for push_off in _PUSH_OFFS:
        model = dataclasses.replace(walker, hip_torque=_HIP_TORQUE, push_off=push_off)
        guess = model.from_section(np.multiply(FIRST_STATE, (push_off / 4) ** np.array([0.53, 0.48, 0.15])))
        gait = periodic_gait(model, guess)
        nudges = ({"hip_torque": _HIP_TORQUE + _NUDGE}, {"push_off": push_off + _NUDGE})
        moved = [return_map(dataclasses.replace(model, **nudge), gait.point) for nudge in nudges]
        a, b, r = gait.jacobian, (moved - gait.point).T / _NUDGE, np.diag(_INPUT_COSTS)
        cost = solve_discrete_are(a, b, np.diag(_STATE_COSTS), r)
        gains = np.linalg.solve(r + b.T @ cost @ b, b.T @ cost @ a)
        rows.append((gait.distance / gait.period, gait.point, (_HIP_TORQUE, push_off), gains))
    return tuple(map(np.array, zip(*rows, strict=True)))
