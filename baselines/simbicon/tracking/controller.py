"""SIMBICON from motion capture: it tracks a clip's mean stride, with the same balance feedback.

A step runs from one foot's landing to the other's. The stance leg plays the first half of the stride, and the
other leg the second, which begins with its push-off. `docs/gait.md` says where this departs from the paper.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ipgym.core.errors import check_number
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, box
from ipgym.core.rotations import from_euler
from ipgym.core.vectors import assign, clamp, lerp, scale
from ipgym.policies.parameters import scale_to
from ipgym.policies.scripted import Scripted

from ...common.model import (
    OBSERVATIONS,
    contact_confidence,
    controller_model,
    has_landed,
    hip_torque,
    knee_angle,
    lateral_speed_target,
    leg_roll,
    servo_trunk,
    side_sign,
    track_command,
    update_kinematics,
    yaw_target,
)
from ..legs import lead, plant_foot, swing_to
from .parameters import RECORD, TRACK
from .stride import (
    clear_ground,
    clip_pose,
    clip_rates,
    extra_lead,
    phase_rate,
)

_DOUBLE_SUPPORT = 0.2  # of a step
_LATEST_LANDING = 1.8  # steps: a foot that has not landed by then is taken to be down
_FASTEST = 3.0  # m/s


class TrackingSimbicon(Scripted):
    name = "simbicon_track"
    objective = "ipgym.baselines.simbicon.tracking.objective"
    needs = OBSERVATIONS
    table = TRACK
    can_stand = False
    memory_type = np.dtype(
        [("swing", np.int64), ("phase", float), ("speed", float, 2), ("speed_integral", float, 2)], align=True
    )

    def __init__(self, env: Any, parameters: Mapping[str, float] | None = None) -> None:
        super().__init__(env, parameters)
        self.speed_range = (0.0, check_number("the clip's speed", self.parameters["speed"], 0.05, _FASTEST))
        self._model = box(controller_model(self.robot, self.dt, (0.0, _FASTEST)))

    def use(self, values: Array) -> None:
        self._tuning = scale_to(self.robot, self.table, values).view(RECORD)

    @property
    def phases(self) -> Array:
        """(rows, legs): how far through the clip's stride each leg is, from 0 as it lands to 1."""
        swings = self.memory["swing"][:, None] == np.arange(2)
        return (np.minimum(self.memory["phase"], 1)[:, None] + swings) / 2

    def control(self, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
        _track(self._model, obs, memories, all_params, targets)


@kernel
def _track(boxed: Boxed, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
    model = boxed[()]
    for i in range(len(obs)):
        memory, params = memories[i], all_params[i % len(all_params)]
        update_kinematics(model, obs[i])
        _follow_command(model, obs[i], memory, params)
        _advance_phase(model, obs[i], memory, params)
        _swing_leg(model, obs[i], memory, params)
        _stance_hip(model, obs[i], memory, params)
        _stance_knee_and_ankle(model, obs[i], memory, params)
        assign(targets[i], model.target)


@kernel
def _follow_command(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """It goes no faster than the clip."""
    obs.command[0] = clamp(obs.command[0], 0.0, params.speed)
    track_command(model, obs, memory, params)


@kernel
def _advance_phase(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """A landing resets the phase, so that the clip keeps time with the body."""
    if memory.phase > _LATEST_LANDING or (
        memory.phase > params.earliest_landing and has_landed(obs, memory.swing)
    ):
        memory.swing, memory.phase = 1 - memory.swing, 0.0
    memory.phase += model.dt * phase_rate(obs, memory, params)


@kernel
def _swing_leg(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """The thigh is steered in the world frame, to the clip's angle plus cd d + cv v."""
    leg, phase = memory.swing, 1 + min(memory.phase, 1.0)
    swung = clamp((memory.phase - _DOUBLE_SUPPORT) / (1 - _DOUBLE_SUPPORT), 0.0, 1.0)
    share, arch = min(2 * memory.phase, 1.0), math.sin(math.pi * swung)
    thigh, knee, ankle = clip_pose(memory, params, phase)
    feedback = params.cd * extra_lead(model, memory, params) + params.cv * (
        obs.com_velocity[0] - memory.speed[0] - memory.speed_integral[0]
    )
    thigh += (
        share * clamp(feedback, -params.most_feedback, params.most_feedback)
        + swung * params.hip
        + arch * params.hip_lift
    )
    knee += arch * params.lift + swung * params.landing_knee
    if 0 < swung < 1:
        thigh, knee = clear_ground(model, leg, thigh, knee, params.clearance * math.sqrt(arch))
    ankle += arch * params.toes_up - max(1 - memory.phase / _DOUBLE_SUPPORT, 0.0) * _push_off(memory, params)
    swing_to(
        model, leg, (thigh, _leftward(model, obs, memory, params, share), yaw_target(obs)), knee, ankle, 1.0
    )
    _anticipate(model, leg, 0, clip_rates(obs, memory, params, phase))


@kernel
def _leftward(model: Record, obs: Record, memory: Record, params: Record, share: float) -> float:
    """The swing thigh's sideways angle, which goes from its own to the feedback's as the foot lifts."""
    side, drift = side_sign(memory.swing), obs.com_velocity[1] - lateral_speed_target(obs, memory, params)
    wanted = side * params.width + params.lateral_cd * lead(model, memory)[1] + params.lateral_cv * drift
    passing = side * leg_roll(model, 1 - memory.swing) - params.inward
    return lerp(leg_roll(model, memory.swing), side * max(side * wanted, passing), share)


@kernel
def _anticipate(model: Record, leg: int, first: int, rates: tuple[float, float, float]) -> None:
    """Lead the targets of a leg's joints from `first` on, or damping would make them trail the clip."""
    chain = model.chain[leg]
    for k in range(first, len(chain.joint)):
        rate = -rates[0] if k < chain.knee else rates[1] if k == chain.knee else -rates[2]
        joint = chain.joint[k]
        model.target[joint] += model.damping[joint] / model.kp[joint] * rate * chain.axis[k, 1]


@kernel
def _stance_hip(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """It does not track the clip: it holds the trunk, and undoes what the swing hip does to that."""
    leg = 1 - memory.swing
    lean = params.lean + clamp(params.lean_cv * (obs.com_velocity[0] - memory.speed[0]), -0.3, 0.3)
    attitude = from_euler(params.side_lean * side_sign(memory.swing), lean, yaw_target(obs))
    reaction = scale(
        hip_torque(model, obs, memory.swing), params.swing_reaction * contact_confidence(obs, leg)
    )
    servo_trunk(model, obs, params, leg, attitude, reaction)


@kernel
def _stance_knee_and_ankle(model: Record, obs: Record, memory: Record, params: Record) -> None:
    leg, phase = 1 - memory.swing, min(memory.phase, 1.0)
    chain = model.chain[leg]
    _, knee, ankle = clip_pose(memory, params, phase)
    bend = knee_angle(chain, knee + params.stance_knee + params.late_knee * (memory.phase - phase))
    error = bend - model.pose[leg].angles[chain.knee]
    model.target[chain.joint[chain.knee]] = bend + params.knee_stiffness * error

    too_fast, drift = (
        obs.com_velocity[0] - memory.speed[0] - memory.speed_integral[0],
        obs.com_velocity[1] - memory.speed[1],
    )
    brake = clamp(params.ankle_cv * too_fast, -params.most_ankle, params.most_ankle)
    side_brake = clamp(params.lateral_ankle_cv * drift, -params.most_ankle, params.most_ankle)
    plant_foot(
        model, leg, ankle + params.stance_ankle - phase**3 * _push_off(memory, params) - brake, -side_brake
    )
    _anticipate(model, leg, chain.knee, clip_rates(obs, memory, params, phase))


@kernel
def _push_off(memory: Record, params: Record) -> float:
    """A clip shows where the ankle went, and not the harder target that took it there under load."""
    return params.push_off * memory.speed[0] / params.speed
