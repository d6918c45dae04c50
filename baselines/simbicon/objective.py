"""The tuning objective of the 3D `simbicon`: push recovery, and a natural walk or run.

The walk must also survive the eight pushes of the paper.
"""

import numpy as np

from ipgym.core.records import Array
from ipgym.evaluation.gait_metrics import GaitMeans
from ipgym.evaluation.protocols.push import push_offset
from ipgym.evaluation.protocols.registry import PROTOCOLS

from ..common.gait_trials import CommandTrials, GaitTrials
from ..common.tuning import Objective, Penalties, PushTrials, Trials, TuningProblem, excess_penalty

PROTOCOL = PROTOCOLS["simbicon-3d"]

FORCES = np.array(
    [(0, 340), (230, 230), (330, 0), (220, -220), (0, -270), (-190, -190), (-240, 0), (-190, 190)]
)
"""The paper's pushes, lateral and sagittal, in N. Lateral is toward the swing leg: here, to the right."""

DIRECTIONS = np.degrees(np.arctan2(-FORCES[:, 0], FORCES[:, 1])) % 360
IMPULSES = np.hypot(*FORCES.T) * PROTOCOL.duration

_FORCE_FACTORS = (1.0, 1.15)  # on the paper's forces, in turn: the second leaves a margin
_SETTLING_TIME = 2.5  # s before and after each push
_STRIDE_TIMEOUT = 2.0  # s to wait for a whole stride


def objective(problem: TuningProblem) -> Objective:
    """The objective of the run if the problem names it, or else of the walk."""
    if problem.source.endswith(":run"):
        return PushTrials(problem, trials=8, speed=2.0).objective(RunTrials(problem, trials=5).penalties)
    return PushTrials(problem).objective(GaitTrials(problem).penalties, PaperPushTrials(problem).penalties)


class PaperPushTrials(Trials):
    """Each robot takes one of the paper's pushes, and then a harder one from the same side."""

    def __init__(self, problem: TuningProblem) -> None:
        super().__init__(problem, len(FORCES))
        self._offset = push_offset(self.sim.robot, PROTOCOL.at)

    def penalties(self, candidates: Array, random: np.random.Generator) -> Penalties:
        """The fraction of these pushes that each candidate does not survive."""
        self.start(candidates, np.array([PROTOCOL.speed, 0, 0]), random)
        self.run(_SETTLING_TIME)
        falls = []
        for factor in _FORCE_FACTORS:
            self._push_in_phase(self.tile(factor * random.uniform(0.97, 1.03, self.trials) * IMPULSES))
            self.run(_SETTLING_TIME)
            falls.append(self.mean(self.sim.terminated()))
        return {"paper's pushes": np.mean(falls, axis=0)}

    def _push_in_phase(self, impulse: Array) -> None:
        """Time a stride between left touchdowns, and push each robot at the protocol's phase of the next."""
        sim = self.sim
        last_touchdown, is_waiting = np.full(sim.num_envs, np.nan), np.ones(sim.num_envs, bool)
        for _ in self.steps(_STRIDE_TIMEOUT):
            is_waiting &= ~sim.terminated()
            lands, now = is_waiting & sim.public_states["touchdown"][:, 0], sim.states["time"]
            is_due = lands & np.isfinite(last_touchdown)
            if is_due.any():
                delay = np.where(is_due, PROTOCOL.phase * (now - last_touchdown), 0)
                sim.push(impulse * is_due, self.tile(DIRECTIONS), PROTOCOL.duration, delay)
                sim.pushes["arm"] = self._offset
            last_touchdown, is_waiting = np.where(lands, now, last_touchdown), is_waiting & ~is_due
            if not is_waiting.any():
                return


class RunTrials(CommandTrials):
    """Five robots start to run from rest, and then change speed, four of them into a turn."""

    durations, judged_time = (4.5, 3.5), 1.5

    def draw_commands(self, random: np.random.Generator) -> Array:
        """Every draw comes near both ends of the speed range."""
        low, high = self.policy.speed_range
        fractions = np.array([(1.0, 0.85, 0.65, 0.35, 0.0), (0.6, 1.0, 0.7, 0.7, 0.3)])
        fractions += random.uniform(-0.1, 0.1, fractions.shape)
        commands = np.zeros((*fractions.shape, 3))
        commands[..., 0] = low + (high - low) * np.clip(fractions, 0, 1)
        commands[1, 1:, 2] = random.choice((-1, 1), 4) * (0.3, 0.6, 0.3, 1.0)
        commands[1, 0, 1] = random.uniform(-0.3, 0.3)
        return commands

    def gait_penalties(self, gait: GaitMeans, command: Array) -> Penalties:
        """Unlike a walk, a run is penalised for too little flight. Large penalties grow logarithmically."""
        penalties = {
            "speed": excess_penalty(gait.speed_error, 0.05, 3.0),
            "heading": excess_penalty(gait.heading_error, 0.12, 1.0),
            "tilt": excess_penalty(gait.tilt, 0.15, 3.0),
            "step rate": excess_penalty(gait.step_rate, 3.7, 0.3),
            "scuffs": excess_penalty(gait.scuff_rate, 0.0, 0.1),
            "flight": excess_penalty(-gait.flight, -0.25, 3.0),
            "knee": excess_penalty(gait.stance_knee, 0.7, 2.0),
            "slip": excess_penalty(gait.slip, 0.02, 3.0),
            "clearance": excess_penalty(-gait.swing_height, -0.09, 4.0),
            "width": excess_penalty(gait.width, 0.22, 2.0),
            "effort": excess_penalty(gait.effort, 0.0, 1.5),
        }
        return {name: np.log1p(penalty) for name, penalty in penalties.items()}
