"""The push protocol on `IPLipm-v0`, and the answer that it should find there."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.envs.reduced.clock import TICK
from ipgym.envs.reduced.lipm import PENDULUM
from ipgym.evaluation.gait_metrics import GAIT_TOTALS
from ipgym.evaluation.protocols.judge import TrialJudge, Watcher
from ipgym.evaluation.protocols.push import PushProtocol
from ipgym.evaluation.trials import Plan


def closed_form_j50(protocol: PushProtocol, degrees: ArrayLike) -> Array:
    """The J50 of a pendulum that walks with its quickest steps, and places them as well as can be.

    A push whose phase is uniform over the step is survived if two things hold. As the step ends, the capture
    point must be within `reach / (1 - decay)` of the foot, which fails for an early push. And the part of a
    late push that comes after the landing must leave it so for the next step. Both bounds on the phase are
    logarithms of the impulse, and J50 is where they are half a step apart.
    """
    omega, time, duration = PENDULUM.omega, PENDULUM.step_time, protocol.duration
    decay = math.exp(-omega * time)
    limit, lead = PENDULUM.reach / (1 - decay), protocol.speed * time / (1 - decay)
    angle = np.radians(degrees)
    room = np.sqrt(limit**2 - (lead * np.sin(angle)) ** 2) - lead * np.cos(angle)
    share = omega * duration * (decay + math.sqrt(decay) / math.expm1(omega * duration))
    return PENDULUM.mass * omega * room * share


def pendulum_figures(env_id: str, protocol: PushProtocol, conditions: dict[str, Any]) -> dict[str, float]:
    """What a `Setup` holds of the body. Settings that mean nothing for the pendulum are refused."""
    if env_id != "IPLipm-v0":
        raise InputError(f"{env_id} cannot be pushed: of the reduced envs, only IPLipm-v0 can be evaluated")
    if given := [name for name, value in conditions.items() if value not in (None, "task")]:
        raise InputError(f"{env_id} is one point mass on level ground: it takes no {' or '.join(given)}")
    if protocol.at != "trunk":
        raise InputError(f"{env_id} is one point mass: it can be pushed at the trunk, not the {protocol.at}")
    figures = {
        "mass": PENDULUM.mass,
        "gravity": PENDULUM.gravity,
        "com_height": PENDULUM.height,
        "foot_radius": PENDULUM.foot_radius,
        "step_reach": PENDULUM.reach,
        "shortest_step_time": PENDULUM.step_time,
    }
    is_one_push = protocol.pushes == 1 and protocol.phase is None
    if is_one_push and TICK <= protocol.duration <= PENDULUM.step_time / 2 and abs(protocol.speed) <= 1:
        figures["closed_form_j50"] = round(float(closed_form_j50(protocol, protocol.directions).mean()), 3)
    return figures


class PendulumJudge(TrialJudge):
    """An action lasts a whole step, so it judges and pushes at the ticks within each."""

    def __init__(self, sim: Any, protocol: PushProtocol, plans: Sequence[Plan], watch: Watcher) -> None:
        super().__init__(sim, protocol, plans, watch)
        sim.on_tick = self._on_tick

    def judge(self) -> None:
        """The ticks have been judged already."""

    def _on_tick(self, env_mask: Array) -> None:
        env_mask &= self.running
        self._judge_rows(env_mask)
        self._sim.states["is_moving"] &= self.running
        if env_mask[0]:
            self._watch(self._sim)

    def _meet_body(self, protocol: PushProtocol) -> dict[str, Any]:
        self._metrics = _PendulumMetrics(self._sim)
        self._weights = np.full(self._sim.num_envs, PENDULUM.mass * PENDULUM.gravity)
        return {"trunk": 0, "feet": (0, 0), "arm": np.zeros(3)}


class _PendulumMetrics:
    def __init__(self, sim: Any) -> None:
        self._states, self.totals = sim.states, np.zeros(sim.num_envs, GAIT_TOTALS)

    def add(self, env_mask: Array) -> None:
        """The state holds running totals already, and the command never changes in a trial."""
        states, totals = self._states, self.totals
        totals["time"], totals["work"], totals["travel"] = (
            states["time"],
            states["work"],
            states["com"][:, :2],
        )
        totals["commanded"] = states["command"][:, :2] * states["time"][:, None]
        totals["landings"] = states["steps"]
