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
from ipgym.core.rotations import from_angles
from ipgym.core.vectors import clamp, mix, put, scale
from ipgym.policies.parameters import scale_to
from ipgym.policies.scripted import Scripted

from .figure import (
    NEEDS,
    follow_command,
    footing,
    has_landed,
    hip_torque,
    hold_trunk,
    knee_angle,
    new_figure,
    outward,
    read_pose,
    sideways_aim,
    splay,
    turn_goal,
)
from .simbicon_legs import lead, plant_foot, swing_to
from .simbicon_stride import clear_ground, clip_pose, clip_rates, extra_lead, phase_rate
from .simbicon_track_parameters import RECORD, TRACK

_DOUBLE_SUPPORT = 0.2  # of a step
_LATEST_LANDING = 1.8  # steps: a foot that has not landed by then is taken to be down
_FASTEST = 3.0  # m/s


class TrackingSimbicon(Scripted):
    name = "simbicon_track"
    needs = NEEDS
    table = TRACK
    can_stand = False
    memory_type = np.dtype(
        [("swing", np.int64), ("phase", float), ("speed", float, 2), ("trim", float, 2)], align=True
    )

    def __init__(self, env: Any, parameters: Mapping[str, float] | None = None) -> None:
        super().__init__(env, parameters)
        self.speed_range = (0.0, check_number("the clip's speed", self.parameters["speed"], 0.05, _FASTEST))
        self._figure = box(new_figure(self.robot, self.period, (0.0, _FASTEST)))

    def use(self, values: Array) -> None:
        self._tuning = scale_to(self.robot, self.table, values).view(RECORD)

    @property
    def phases(self) -> Array:
        """(rows, legs): how far through the clip's stride each leg is, from 0 as it lands to 1."""
        swings = self.memory["swing"][:, None] == np.arange(2)
        return (np.minimum(self.memory["phase"], 1)[:, None] + swings) / 2

    def control(self, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
        _track(self._figure, seen, memory, tuning, targets)


@kernel
def _track(boxed: Boxed, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
    figure = boxed[()]
    for i in range(len(seen)):
        m, p = memory[i], tuning[i % len(tuning)]
        read_pose(figure, seen[i])
        _follow_command(figure, seen[i], m, p)
        _advance_phase(figure, seen[i], m, p)
        _swing_leg(figure, seen[i], m, p)
        _stance_hip(figure, seen[i], m, p)
        _stance_knee_and_ankle(figure, seen[i], m, p)
        put(targets[i], figure.target)


@kernel
def _follow_command(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """It goes no faster than the clip."""
    seen.command[0] = clamp(seen.command[0], 0.0, p.speed)
    follow_command(figure, seen, m, p)


@kernel
def _advance_phase(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """A landing resets the phase, so that the clip keeps time with the body."""
    if m.phase > _LATEST_LANDING or (m.phase > p.earliest_landing and has_landed(seen, m.swing)):
        m.swing, m.phase = 1 - m.swing, 0.0
    m.phase += figure.period * phase_rate(seen, m, p)


@kernel
def _swing_leg(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """The thigh is steered in the world frame, to the clip's angle plus cd d + cv v."""
    leg, phase = m.swing, 1 + min(m.phase, 1.0)
    swung = clamp((m.phase - _DOUBLE_SUPPORT) / (1 - _DOUBLE_SUPPORT), 0.0, 1.0)
    share, arch = min(2 * m.phase, 1.0), math.sin(math.pi * swung)
    thigh, knee, ankle = clip_pose(m, p, phase)
    feedback = p.cd * extra_lead(figure, m, p) + p.cv * (seen.com_velocity[0] - m.speed[0] - m.trim[0])
    thigh += share * clamp(feedback, -p.most_feedback, p.most_feedback) + swung * p.hip + arch * p.hip_lift
    knee += arch * p.lift + swung * p.landing_knee
    if 0 < swung < 1:
        thigh, knee = clear_ground(figure, leg, thigh, knee, p.clearance * math.sqrt(arch))
    ankle += arch * p.toes_up - max(1 - m.phase / _DOUBLE_SUPPORT, 0.0) * _push_off(m, p)
    swing_to(figure, leg, (thigh, _leftward(figure, seen, m, p, share), turn_goal(seen)), knee, ankle, 1.0)
    _anticipate(figure, leg, 0, clip_rates(seen, m, p, phase))


@kernel
def _leftward(figure: Record, seen: Record, m: Record, p: Record, share: float) -> float:
    """The swing thigh's sideways angle, which goes from its own to the feedback's as the foot lifts."""
    side, drift = outward(m.swing), seen.com_velocity[1] - sideways_aim(seen, m, p)
    wanted = side * p.width + p.lateral_cd * lead(figure, m)[1] + p.lateral_cv * drift
    passing = side * splay(figure, 1 - m.swing) - p.inward
    return mix(splay(figure, m.swing), side * max(side * wanted, passing), share)


@kernel
def _anticipate(figure: Record, leg: int, first: int, rates: tuple[float, float, float]) -> None:
    """Lead the targets of a leg's joints from `first` on, or damping would make them trail the clip."""
    chain = figure.chain[leg]
    for k in range(first, len(chain.joint)):
        rate = -rates[0] if k < chain.knee else rates[1] if k == chain.knee else -rates[2]
        joint = chain.joint[k]
        figure.target[joint] += figure.damping[joint] / figure.kp[joint] * rate * chain.axis[k, 1]


@kernel
def _stance_hip(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """It does not track the clip: it holds the trunk, and undoes what the swing hip does to that."""
    leg = 1 - m.swing
    lean = p.lean + clamp(p.lean_cv * (seen.com_velocity[0] - m.speed[0]), -0.3, 0.3)
    attitude = from_angles(p.side_lean * outward(m.swing), lean, turn_goal(seen))
    reaction = scale(hip_torque(figure, seen, m.swing), p.swing_reaction * footing(seen, leg))
    hold_trunk(figure, seen, p, leg, attitude, reaction)


@kernel
def _stance_knee_and_ankle(figure: Record, seen: Record, m: Record, p: Record) -> None:
    leg, phase = 1 - m.swing, min(m.phase, 1.0)
    chain = figure.chain[leg]
    _, knee, ankle = clip_pose(m, p, phase)
    bend = knee_angle(chain, knee + p.stance_knee + p.late_knee * (m.phase - phase))
    error = bend - figure.pose[leg].angles[chain.knee]
    figure.target[chain.joint[chain.knee]] = bend + p.knee_stiffness * error

    too_fast, drift = seen.com_velocity[0] - m.speed[0] - m.trim[0], seen.com_velocity[1] - m.speed[1]
    brake = clamp(p.ankle_cv * too_fast, -p.most_ankle, p.most_ankle)
    side_brake = clamp(p.lateral_ankle_cv * drift, -p.most_ankle, p.most_ankle)
    plant_foot(figure, leg, ankle + p.stance_ankle - phase**3 * _push_off(m, p) - brake, -side_brake)
    _anticipate(figure, leg, chain.knee, clip_rates(seen, m, p, phase))


@kernel
def _push_off(m: Record, p: Record) -> float:
    """A clip shows where the ankle went, and not the harder target that took it there under load."""
    return p.push_off * m.speed[0] / p.speed
