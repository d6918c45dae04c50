"""The reference motion of `simbicon:track`: a clip's mean stride, played back in the sagittal plane.

A pose is three angles in radians: the thigh forward of the vertical, the knee's bend, and the ankle, toes up.
A leg's phase counts steps since it landed, so it is in stance from 0 to 1 and in swing from 1 to 2.
"""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.core.vectors import Vector, clamp, lerp, norm, scale, subtract, vector

from ...common.commands import velocity_error
from ...common.model import ankle_position
from ...common.splines import catmull_rom

_MAX_SPEEDUP = 3.0  # of the phase's rate
_PHASE_DELTA = 0.02  # steps: the span of the finite difference that gives the clip's rates


@kernel
def phase_rate(obs: Record, memory: Record, params: Record) -> float:
    """The playback rate in steps per second. It rises while the speed is far from the command."""
    error = math.hypot(*velocity_error(obs, memory))
    speedup = min(1 + params.hurry * max(error - params.calm_speed, 0.0), _MAX_SPEEDUP)
    pace = lerp(params.slow_pace, params.pace, memory.velocity_setpoint[0] / params.speed)
    return speedup * pace / params.step_time


@kernel
def clip_pose(memory: Record, params: Record, phase: float) -> Vector:
    """The pose of a leg at this phase. A command below the clip's speed shortens the stride."""
    thigh, knee = _periodic_spline(params.thigh, phase / 2), _periodic_spline(params.knee, phase / 2)
    ankle = _periodic_spline(params.ankle, phase / 2)
    stride = lerp(params.slow_stride, 1.0, memory.velocity_setpoint[0] / params.speed)
    return lerp(knee / 2, thigh, stride), knee, lerp(knee / 2 * (phase <= 1), ankle, stride)


@kernel
def _periodic_spline(knots: Array, fraction: float) -> float:
    """The closed Catmull-Rom curve through a stride's knots, at this fraction of the stride."""
    count = len(knots)
    k = int(fraction * count)
    around = (knots[(k - 1) % count], knots[k % count], knots[(k + 1) % count], knots[(k + 2) % count])
    return catmull_rom(around, (1 + fraction * count - k) / 3)


@kernel
def feedforward_rates(obs: Record, memory: Record, params: Record, phase: float) -> Vector:
    """The part of the pose's rates to feed forward, in rad/s: zero while the clip waits for a late foot."""
    earlier = max(phase - _PHASE_DELTA, math.ceil(phase) - 1 + 1e-9)  # within the same step
    change = subtract(clip_pose(memory, params, phase), clip_pose(memory, params, earlier))
    thigh, knee, ankle = scale(change, phase_rate(obs, memory, params) / _PHASE_DELTA * (memory.phase < 1))
    return params.hip_anticipation * thigh, params.anticipation * knee, params.anticipation * ankle


@kernel
def hip_offset_error(model: Record, memory: Record, params: Record) -> float:
    """The feedback's d: how far the hips are ahead of the stance ankle, minus the same in the clip, in m."""
    upper, lower = _link_lengths(model)
    thigh, knee, _ = clip_pose(memory, params, min(memory.phase, 1.0))
    clip_ankle = upper * math.sin(thigh) + lower * math.sin(thigh - knee)
    return clip_ankle - ankle_position(model, 1 - memory.swing)[0]


@kernel
def _link_lengths(model: Record) -> tuple[float, float]:
    """The lengths of the thigh and the shank, in m."""
    chain = model.chain[0]
    hip, knee, ankle = vector(chain.anchor[0]), vector(chain.anchor[chain.knee]), vector(chain.anchor[-1])
    return norm(subtract(knee, hip)), norm(subtract(ankle, knee))


@kernel
def clear_ground(model: Record, leg: int, thigh: float, knee: float, clearance: float) -> tuple[float, float]:
    """Thigh and knee angles that keep the swing ankle at least `clearance` m above the stance ankle.

    If the given angles put it lower, two-link IK lifts it straight up.
    """
    upper, lower = _link_lengths(model)
    ahead = upper * math.sin(thigh) + lower * math.sin(thigh - knee)
    drop = model.pose[leg].anchor[0, 2] - ankle_position(model, 1 - leg)[2] - clearance  # from the hip
    if upper * math.cos(thigh) + lower * math.cos(thigh - knee) <= drop:
        return thigh, knee
    knee = math.acos(clamp((ahead**2 + drop**2 - upper**2 - lower**2) / (2 * upper * lower), 0.0, 1.0))
    return math.atan2(ahead, drop) + math.atan2(lower * math.sin(knee), upper + lower * math.cos(knee)), knee
