"""The push: a constant horizontal force for a short time, and the protocol that is built on it."""

import dataclasses
from collections.abc import Mapping

import mujoco
import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_array, check_count, check_names, check_number
from ipgym.core.records import Array, Record
from ipgym.envs.simulation import Simulation
from ipgym.evaluation.protocols.base import Disturbance, RecoveryCriterion, SearchRange, TrialProtocol
from ipgym.evaluation.protocols.timeline import LATEST_ONSET, RECOVERY_TIME
from ipgym.evaluation.protocols.velocity_criterion import VelocityCriterion
from ipgym.simulation.pushes import SCHEDULED_SLOT, schedule_push

PUSH_POINTS = ("trunk", "chest", "head", "pelvis", "swing_foot")


@dataclasses.dataclass(frozen=True)
class PushProtocol(TrialProtocol):
    """The settings of a push evaluation.

    The defaults are `push-v1`. Anything else is off-protocol: fine to study, but not comparable.

    Attributes:
        speed: The commanded forward speed, in m/s. 0 is standing.
        duration: How long the force acts, in s.
        at: Where it acts: "trunk" (the trunk's CoM), "chest", "head", "pelvis" or "swing_foot".
        directions: In degrees from the heading: 0 pushes the robot forward, and 90 to its left.
        pushes: How many times the push is given, 5 s apart. One fall fails the trial.
        phase: If given, each push waits for this phase of the stride, from 0 to 1. The stride starts as the
            (front) left foot lands.
    """

    speed: float = 0.6
    duration: float = 0.1
    at: str = "trunk"
    directions: tuple[float, ...] = (0, 45, 90, 135, 180, 225, 270, 315)
    pushes: int = 1
    phase: float | None = None

    def __post_init__(self) -> None:
        check_names("place to push", [self.at], PUSH_POINTS)
        count = len(self.directions) if np.ndim(self.directions) == 1 else 0
        if not 1 <= count <= 72:
            raise InputError(f"directions must list 1 to 72 angles in degrees; got {self.directions!r}")
        vars(self).update(  # The class is frozen, so its fields cannot be assigned.
            speed=check_number("speed", self.speed, -5, 5),
            duration=check_number("duration", self.duration, 0, 2),
            directions=tuple(np.unique(check_array("directions", self.directions, (count,)) % 360).tolist()),
            pushes=check_count("pushes", self.pushes, 1, 100),
            phase=None if self.phase is None else check_number("phase", self.phase, 0, 1),
        )

    @property
    def repeats(self) -> int:
        """The number of pushes in one trial."""
        return self.pushes

    @property
    def longest_trial(self) -> float:
        """The longest that a trial can last, in s, not counting any wait for a phase."""
        return LATEST_ONSET + self.pushes * RECOVERY_TIME

    def make_disturbance(self) -> Disturbance:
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
class Push(Disturbance):
    """A push with a protocol's duration and point. Its magnitude is its impulse."""

    protocol: PushProtocol
    name, unit = "push", "N s"

    def first_range(self, robot: Mapping[str, float]) -> SearchRange:
        """The impulses that change the robot's velocity by 0.3 to 4 m/s."""
        return SearchRange(0.3, 4.0, scale=robot["mass"])

    def reset(self, sim: Simulation) -> None:
        self._sim = sim
        self._lever_arm = push_offset(sim.robot, self.protocol.at) if sim.robot else np.zeros(3)

    def apply(self, trial_states: Array) -> None:
        for i in np.flatnonzero(trial_states["is_onset_due"]):
            # The task's own pushes are off in a trial, so the protocol uses their slot.
            trial, push = trial_states[i], self._sim.pushes[i, SCHEDULED_SLOT]
            body, duration = self._body_id(self._sim.states[i]), self.protocol.duration
            schedule_push(push, body, trial["last_onset"], duration, trial["magnitude"], trial["direction"])
            push["arm"] = self._lever_arm  # from the body's CoM to the point that is pushed

    def _body_id(self, state: Record) -> int:
        """The MuJoCo body to push."""
        if (robot := self._sim.robot) is None:  # A reduced model is a single point mass.
            return 0
        if self.protocol.at == "swing_foot":
            return robot.model.body(robot.soles[_swing_foot(state, self.protocol.phase)].body).id
        return robot.model.body(_trunk_body(robot, self.protocol.at)).id


def push_offset(robot: Robot, at: str) -> Array:
    """The push point `at` relative to the CoM of the body that is pushed, in that body's frame, in m."""
    model, sole = robot.model, robot.soles[0]
    if at == "swing_foot":  # A point foot is on the shank.
        return np.zeros(3) if robot.legs[0].ankle else sole.centre - model.body(sole.body).ipos
    if at == "trunk":
        return np.zeros(3)
    if mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_GEOM, at) < 0:
        raise InputError(f"this robot has no geom named {at}: push it at the trunk or the swing_foot")
    data = robot.posed(robot.nominal_pose)
    return (data.geom(at).xpos - data.body(_trunk_body(robot, at)).xipos).round(9)


def _trunk_body(robot: Robot, at: str) -> str:
    """The body that carries a push point. `trunk` (the pelvis) and `torso` differ if there is a waist."""
    return robot.trunk if at == "pelvis" else robot.torso


def _swing_foot(state: Record, phase: float | None) -> int:
    """The (front) foot that swings now or, for a push that waits, at its phase: 0 is left, and 1 right."""
    if phase is not None:
        return 1 if phase % 1.0 < 0.5 else 0
    heights = state["foot_position"][:, 2] - state["foot_ground"]
    if len(heights) == 2:
        return 1 - state["stance_foot"]
    return 0 if heights[0] > heights[1] else 1
