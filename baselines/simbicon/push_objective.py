"""The eight pushes that the SIMBICON paper's 3D walker survives."""

import numpy as np

from ipgym.core.records import Array
from ipgym.evaluation.protocols.judge import push_arm
from ipgym.evaluation.protocols.push import PROTOCOLS

from ..common.tuning import Trials, TuningProblem

PROTOCOL = PROTOCOLS["simbicon-3d"]

FORCES = np.array(
    [(0, 340), (230, 230), (330, 0), (220, -220), (0, -270), (-190, -190), (-240, 0), (-190, 190)]
)
"""Lateral and sagittal, in N. Lateral is toward the swing leg, which at the protocol's phase is the right."""

DIRECTIONS = np.degrees(np.arctan2(-FORCES[:, 0], FORCES[:, 1])) % 360
IMPULSES = np.hypot(*FORCES.T) * PROTOCOL.duration

_SHARES = (1.0, 1.15)  # of the paper's forces, in turn: the second leaves a margin
_SETTLING = 2.5  # seconds before each push
_LONGEST_WAIT = 2.0  # seconds for a stride


class PaperPushTrials(Trials):
    """Each body takes one of the pushes, and then a harder one from the same side."""

    def __init__(self, problem: TuningProblem) -> None:
        super().__init__(problem, len(FORCES))
        self._arm = push_arm(self.sim.robot, PROTOCOL.at)

    def faults(self, candidates: Array, random: np.random.Generator) -> dict[str, Array]:
        """The share of these pushes that each candidate does not survive."""
        self.start(candidates, np.array([PROTOCOL.speed, 0, 0]), random)
        self.run(_SETTLING)
        falls = []
        for share in _SHARES:
            scatter = random.uniform(0.97, 1.03, self.trials)
            self._push_in_phase(self.for_all(share * scatter * IMPULSES))
            self.run(_SETTLING)
            falls.append(self.mean(self.sim.terminated()))
        return {"paper's pushes": np.mean(falls, axis=0)}

    def _push_in_phase(self, impulse: Array) -> None:
        """Time one stride of each body, from a landing of its left foot, and push it in the next."""
        sim = self.sim
        landed, waits = np.full(sim.num_envs, np.nan), np.ones(sim.num_envs, bool)
        for _ in range(round(_LONGEST_WAIT / sim.dt)):
            self.run(sim.dt)
            waits &= ~sim.terminated()
            lands, now = waits & sim.public_states["touchdown"][:, 0], sim.states["time"]
            is_due = lands & np.isfinite(landed)
            if is_due.any():
                delay = np.where(is_due, PROTOCOL.phase * (now - landed), 0)
                sim.push(impulse * is_due, self.for_all(DIRECTIONS), PROTOCOL.duration, delay)
                sim.pushes["arm"] = self._arm
            landed, waits = np.where(lands, now, landed), waits & ~is_due
            if not waits.any():
                return
