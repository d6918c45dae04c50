"""Playing a clip's stride: where the tracking SIMBICON's legs should be, seen from the side."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.core.vectors import clamp, mix, norm, scale, subtract, vector

from .figure import ankle_of
from .splines import catmull_rom

_MOST_HURRY = 3.0


@kernel
def phase_rate(seen: Record, m: Record, p: Record) -> float:
    error = math.hypot(seen.com_velocity[0] - m.speed[0], seen.com_velocity[1] - m.speed[1])
    hurry = min(1 + p.hurry * max(error - p.calm_speed, 0.0), _MOST_HURRY)
    return hurry * mix(p.slow_pace, p.pace, m.speed[0] / p.speed) / p.step_time


@kernel
def clip_pose(m: Record, p: Record, phase: float) -> tuple[float, float, float]:
    """Thigh, knee and ankle, this many steps after the leg landed. A slower command shortens the stride."""
    thigh, knee, ankle = _play(p.thigh, phase / 2), _play(p.knee, phase / 2), _play(p.ankle, phase / 2)
    stride = mix(p.slow_stride, 1.0, m.speed[0] / p.speed)
    return mix(knee / 2, thigh, stride), knee, mix(knee / 2 * (phase <= 1), ankle, stride)


@kernel
def _play(knots: Array, share: float) -> float:
    """The closed curve through a stride's knots."""
    count = len(knots)
    k = int(share * count)
    around = (knots[(k - 1) % count], knots[k % count], knots[(k + 1) % count], knots[(k + 2) % count])
    return catmull_rom(around, (1 + share * count - k) / 3)


@kernel
def clip_rates(seen: Record, m: Record, p: Record, phase: float) -> tuple[float, float, float]:
    """As much of them as is anticipated. The clip waits for a foot that is late."""
    span = 0.02
    change = subtract(clip_pose(m, p, phase), clip_pose(m, p, max(phase - span, math.ceil(phase) - 1 + 1e-9)))
    thigh, knee, ankle = scale(change, phase_rate(seen, m, p) / span * (m.phase < 1))
    return p.hip_anticipation * thigh, p.anticipation * knee, p.anticipation * ankle


@kernel
def extra_lead(figure: Record, m: Record, p: Record) -> float:
    """The paper's d, less what it is in the clip."""
    upper, lower = _bone_lengths(figure)
    thigh, knee, _ = clip_pose(m, p, min(m.phase, 1.0))
    return upper * math.sin(thigh) + lower * math.sin(thigh - knee) - ankle_of(figure, 1 - m.swing)[0]


@kernel
def _bone_lengths(figure: Record) -> tuple[float, float]:
    chain = figure.chain[0]
    hip, knee, ankle = vector(chain.anchor[0]), vector(chain.anchor[chain.knee]), vector(chain.anchor[-1])
    return norm(subtract(knee, hip)), norm(subtract(ankle, knee))


@kernel
def clear_ground(
    figure: Record, leg: int, thigh: float, knee: float, clearance: float
) -> tuple[float, float]:
    """Fold a leg, if need be, so that its ankle is as far ahead and this many metres above the other."""
    upper, lower = _bone_lengths(figure)
    ahead = upper * math.sin(thigh) + lower * math.sin(thigh - knee)
    room = figure.pose[leg].anchor[0, 2] - ankle_of(figure, 1 - leg)[2] - clearance
    if upper * math.cos(thigh) + lower * math.cos(thigh - knee) <= room:
        return thigh, knee
    knee = math.acos(clamp((ahead**2 + room**2 - upper**2 - lower**2) / (2 * upper * lower), 0.0, 1.0))
    return math.atan2(ahead, room) + math.atan2(lower * math.sin(knee), upper + lower * math.cos(knee)), knee
