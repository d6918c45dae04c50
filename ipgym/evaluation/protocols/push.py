"""The push: a constant horizontal force for a short time, and the protocol that is built on it."""

import dataclasses
from collections.abc import Mapping

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_count, check_number
from ipgym.core.records import Array, Record
from ipgym.envs.disturbances.base import EVERY_DIRECTION
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.envs.simulation import Simulation
from ipgym.evaluation.protocols.base import (
    RecoveryCriterion,
    SearchRange,
    TrialDisturbance,
    TrialProtocol,
    check_shared_settings,
)
from ipgym.evaluation.protocols.push_point import COM, SWING_FOOT, push_target
from ipgym.evaluation.protocols.velocity_criterion import VelocityCriterion
from ipgym.simulation.pushes import SCHEDULED_SLOT, schedule_push


@dataclasses.dataclass(frozen=True)
class PushProtocol(TrialProtocol):
    """The settings of a push evaluation.

    The defaults are `push-v1`. Anything else is off-protocol: fine to study, but not comparable.

    Attributes:
        speed: The commanded forward speed, in m/s. 0 is standing.
        duration: How long the force acts, in s.
        at: Where it acts: "trunk" (the trunk's CoM), "chest", "head", "pelvis", "swing_foot", "com" (on the
            body that carries the hips, through the whole robot's CoM), or a body's name, for its own CoM.
        directions: In degrees from the heading: 0 pushes the robot forward, and 90 to its left.
        pushes: How many times the push is given, 5 s apart. One fall fails the trial.
        phase: If given, each push waits for this phase of the stride, from 0 to 1. The stride starts as the
            (front) left foot lands.
    """

    speed: float = 0.6
    duration: float = 0.1
    at: str = "trunk"
    directions: tuple[float, ...] = EVERY_DIRECTION
    pushes: int = 1
    phase: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.at, str):
            raise InputError(f"at must name a place to push, such as 'com' or a body; got {self.at!r}")
        vars(self).update(  # The class is frozen, so its fields cannot be assigned.
            check_shared_settings(self),
            duration=check_number("duration", self.duration, 0, 2),
            pushes=check_count("pushes", self.pushes, 1, 100),
        )

    @property
    def repeats(self) -> int:
        """The number of pushes in one trial."""
        return self.pushes

    def make_disturbance(self) -> TrialDisturbance:
        """Make the disturbance.

        Returns:
            A push with these settings.
        """
        return Push(self)

    def make_criterion(self) -> RecoveryCriterion:
        """Make the recovery criterion.

        Returns:
            That of `push-v1`: no fall, and the commanded velocity both before and after the push.
        """
        return VelocityCriterion()


@dataclasses.dataclass
class Push(TrialDisturbance):
    """A push with a protocol's duration and point. Its magnitude is its impulse."""

    protocol: PushProtocol

    def first_range(self, measurements: Mapping[str, float], robot: Robot | None = None) -> SearchRange:
        """The impulses that change the robot's velocity by 0.3 to 4 m/s."""
        return SearchRange(0.3, 4.0, scale=measurements["mass"])

    def reset(self, sim: Simulation) -> None:
        self._sim = sim
        self._bodies, self._lever_arm = [0, 0], np.zeros(3)  # A reduced model is a single point mass.
        if robot := sim.robot:
            targets = [push_target(robot, self.protocol.at, foot) for foot in range(2)]
            self._bodies = [robot.model.body(target.body).id for target in targets]  # for each swing foot
            self._lever_arm = targets[0].offset
        if isinstance(sim, RobotSimulation):
            sim.aims_scheduled_push_at_com = self.protocol.at == COM

    def apply(self, trial_states: Array) -> None:
        sim, protocol = self._sim, self.protocol
        for i in np.flatnonzero(trial_states["is_onset_due"]):
            # The task's own pushes are off in a trial, so the protocol uses their slot.
            trial, push = trial_states[i], sim.pushes[i, SCHEDULED_SLOT]
            body = self._bodies[
                _swing_foot(sim.states[i], protocol.phase) if protocol.at == SWING_FOOT else 0
            ]
            schedule_push(
                push, body, trial["last_onset"], protocol.duration, trial["magnitude"], trial["direction"]
            )
            push["arm"] = self._lever_arm  # from the body's CoM to the point that is pushed


def push_offset(robot: Robot, at: str) -> Array:
    """The push point `at` relative to the CoM of the body that is pushed, in that body's frame, in m."""
    return push_target(robot, at).offset


def _swing_foot(state: Record, phase: float | None) -> int:
    """The (front) foot that swings now or, for a push that waits, at its phase: 0 is left, and 1 right."""
    if phase is not None:
        return 1 if phase % 1.0 < 0.5 else 0
    heights = state["foot_position"][:, 2] - state["foot_ground"]
    if len(heights) == 2:
        return 1 - state["stance_foot"]
    return 0 if heights[0] > heights[1] else 1
