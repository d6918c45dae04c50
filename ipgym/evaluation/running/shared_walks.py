"""Simulating the walk before the disturbance once for each seed, and not once for each direction.

Trials with the same seed are alike, bit for bit, until they are disturbed. So in a batch the first of them
walks, and the others wait. Just before the disturbance they are given copies of its env, of its trial's
records and of the policy's memory, and go on from there.
"""

import collections
from collections.abc import Sequence
from typing import TypeGuard

import numpy as np

from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.envs.simulation import Simulation
from ipgym.evaluation.protocols.base import TrialProtocol
from ipgym.evaluation.protocols.disturbances import DisturbanceProtocol
from ipgym.evaluation.protocols.push import PushProtocol
from ipgym.evaluation.protocols.push_v2 import PushV2Protocol
from ipgym.evaluation.protocols.supervisor import TrialSupervisor
from ipgym.evaluation.protocols.timeline import planned_onset
from ipgym.evaluation.trials import TrialPlan
from ipgym.policies.masked import MaskedPolicy

_PROTOCOL_TYPES = (PushProtocol, PushV2Protocol, DisturbanceProtocol)
"""Those known to do nothing before the onset. A subclass may, or may remember what is not copied."""


def can_share_walks(sim: Simulation, protocol: TrialProtocol) -> TypeGuard[RobotSimulation]:
    """Whether a trial of this protocol can be copied from one env of this simulation to another."""
    return type(protocol) in _PROTOCOL_TYPES and isinstance(sim, RobotSimulation) and sim.can_copy_envs


class SharedWalks:
    """Holds back all but the first trial of each seed. Make one after the reset.

    Args:
        sim: In which plan i runs in env i.
        supervisor: Of those trials.
        policy: Its mask must be the supervisor's `stepping`.
        plans: The trials' plans.
    """

    def __init__(
        self,
        sim: RobotSimulation,
        supervisor: TrialSupervisor,
        policy: MaskedPolicy,
        plans: Sequence[TrialPlan],
    ) -> None:
        self._sim, self._supervisor, self._policy = sim, supervisor, policy
        envs_by_seed = collections.defaultdict(list)
        for env, plan in enumerate(plans):
            envs_by_seed[plan.seed].append(env)
        # A copy takes one step of its own before its disturbance is scheduled, which refreshes its readings.
        self._waiting = {
            walker: (np.array(others), planned_onset(seed) - 2 * sim.dt)
            for seed, (walker, *others) in envs_by_seed.items()
            if others
        }
        """For each env that walks for others: those others, and the time after which they go on alone."""
        for others, _ in self._waiting.values():
            supervisor.hold(others)
        self.branch()

    def branch(self) -> None:
        """Copy each trial that has ended or is about to be disturbed. Call this after every step."""
        times, running = self._sim.states["time"], self._supervisor.running
        for walker, (others, last_shared_time) in list(self._waiting.items()):
            if times[walker] > last_shared_time or not running[walker]:
                self._sim.copy_env(walker, others)
                self._supervisor.copy_trial(walker, others)
                self._policy.copy_memory(walker, others)
                del self._waiting[walker]
