"""Playing a clip's stride: where the tracking SIMBICON's legs should be, seen from the side."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.core.vectors import clamp, lerp, norm, scale, subtract, vector

from ...common.model import ankle_position
from ...common.splines import catmull_rom

_MOST_HURRY = 3.0


@kernel
def phase_rate(obs: Record, memory: Record, params: Record) -> float:
    error = math.hypot(obs.com_velocity[0] - memory.speed[0], obs.com_velocity[1] - memory.speed[1])
    hurry = min(1 + params.hurry * max(error - params.calm_speed, 0.0), _MOST_HURRY)
    return hurry * lerp(params.slow_pace, params.pace, memory.speed[0] / params.speed) / params.step_time


@kernel
def clip_pose(memory: Record, params: Record, phase: float) -> tuple[float, float, float]:
    """Thigh, knee and ankle, this many steps after the leg landed. A slower command shortens the stride."""
    thigh, knee, ankle = (
        _play(params.thigh, phase / 2),
        _play(params.knee, phase / 2),
        _play(params.ankle, phase / 2),
    )
    stride = lerp(params.slow_stride, 1.0, memory.speed[0] / params.speed)
    return lerp(knee / 2, thigh, stride), knee, lerp(knee / 2 * (phase <= 1), ankle, stride)


@kernel
def _play(knots: Array, share: float) -> float:
    """The closed curve through a stride's knots."""
    count = len(knots)
    k = int(share * count)
    around = (knots[(k - 1) % count], knots[k % count], knots[(k + 1) % count], knots[(k + 2) % count])
    return catmull_rom(around, (1 + share * count - k) / 3)


@kernel
def clip_rates(obs: Record, memory: Record, params: Record, phase: float) -> tuple[float, float, float]:
    """As much of them as is anticipated. The clip waits for a foot that is late."""
    span = 0.02
    change = subtract(
        clip_pose(memory, params, phase),
        clip_pose(memory, params, max(phase - span, math.ceil(phase) - 1 + 1e-9)),
    )
    thigh, knee, ankle = scale(change, phase_rate(obs, memory, params) / span * (memory.phase < 1))
    return params.hip_anticipation * thigh, params.anticipation * knee, params.anticipation * ankle


@kernel
def extra_lead(model: Record, memory: Record, params: Record) -> float:
    """The paper's d, less what it is in the clip."""
    upper, lower = _bone_lengths(model)
    thigh, knee, _ = clip_pose(memory, params, min(memory.phase, 1.0))
    return (
        upper * math.sin(thigh) + lower * math.sin(thigh - knee) - ankle_position(model, 1 - memory.swing)[0]
    )


@kernel
def _bone_lengths(model: Record) -> tuple[float, float]:
    chain = model.chain[0]
    hip, knee, ankle = vector(chain.anchor[0]), vector(chain.anchor[chain.knee]), vector(chain.anchor[-1])
    return norm(subtract(knee, hip)), norm(subtract(ankle, knee))


@kernel
def clear_ground(model: Record, leg: int, thigh: float, knee: float, clearance: float) -> tuple[float, float]:
    """Fold a leg, if need be, so that its ankle is as far ahead and this many metres above the other."""
    upper, lower = _bone_lengths(model)
    ahead = upper * math.sin(thigh) + lower * math.sin(thigh - knee)
    room = model.pose[leg].anchor[0, 2] - ankle_position(model, 1 - leg)[2] - clearance
    if upper * math.cos(thigh) + lower * math.cos(thigh - knee) <= room:
        return thigh, knee
    knee = math.acos(clamp((ahead**2 + room**2 - upper**2 - lower**2) / (2 * upper * lower), 0.0, 1.0))
    return math.atan2(ahead, room) + math.atan2(lower * math.sin(knee), upper + lower * math.cos(knee)), knee
