"""Stairs and bars: footholds that lead up to one and over it, and a path that lifts each foot clear.

Places are along the lane, from the first riser or from the bar. Of the two feet over a bar, the first leads
and the second trails. On stairs a foot does both: it trails over one edge, and leads over the next.
"""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import to_heading_frame
from ipgym.core.vectors import ZERO, Vector, assign, clamp, lerp, scale, smoothstep
from ipgym.envs.tasks.skills.state import Errand

from ...common.model import ankle_position, side_sign, sole_position
from ..footholds.controller import aim_step
from ..ground import feel_height
from ..stance import support
from ..swing import avoid_stance_leg, follow_path, swing, turn_lift_off

LEVEL, STAIRS, BAR = range(3)

_NOTICE = 1.4  # leg lengths before an obstacle at which footholds begin
_SLACK = 0.12  # leg lengths by which a foot may fall short of its place, and still count as there
_DUCK_FROM, _DUCK_UNTIL = 1.9, -0.25  # leg lengths before a high bar
_TALLEST, _LOWEST = 2.02, 1.55  # leg lengths: the bars that need no stoop, and a full one
_DUCK = (0.5, 0.5, 0.6)  # at a full stoop: the lean, the knees and the waist, in radians


@kernel
def stoop_to_duck(model: Record, obs: Record) -> Vector:
    """The lean, the bend of the knees and that of the waist."""
    for k in (0, 2):
        distance, height = obs.bars[k] / model.leg_length, obs.bars[k + 1] / model.leg_length
        if height > 1 and _DUCK_UNTIL < distance < _DUCK_FROM:
            return scale(_DUCK, math.sqrt(clamp((_TALLEST - height) / (_TALLEST - _LOWEST), 0.0, 1.0)))
    return ZERO


@kernel
def obstacle_ahead(model: Record, obs: Record) -> int:
    """What the feet must now mind, until both are well past it."""
    notice = _NOTICE * model.leg_length
    if not obs.errand[Errand.CROSS.value] or abs(obs.lane[1]) > 0.6:
        return LEVEL
    first, _, tread, count = obs.stairs
    if count and -(count + 0.5) * tread < first < notice:
        return STAIRS
    distance, height = _low_bar(model, obs)
    return BAR if height and distance < notice else LEVEL


@kernel
def _low_bar(model: Record, obs: Record) -> tuple[float, float]:
    for k in (0, 2):
        if 0 < obs.bars[k + 1] < model.leg_length and obs.bars[k] > -0.6 * model.leg_length:
            return float(obs.bars[k]), float(obs.bars[k + 1])
    return 0.0, 0.0


@kernel
def step_across(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """One action of a step on the way up to an obstacle, or over it."""
    edge = float(obs.stairs[0]) if memory.obstacle == STAIRS else _low_bar(model, obs)[0]
    times = _lay_footholds(model, obs, memory, params, edge)
    lead, trail = memory.heights[0], memory.heights[1]
    memory.shape.time = times[0]
    memory.shape.lean += params.lead_lean * lead + params.trail_lean * trail
    memory.shape.side_lean += params.lead_roll * lead + params.trail_roll * trail
    memory.shape.heel_rise += params.lead_heel * lead
    memory.shape.knees[0] += params.trail_landing_knee * trail
    memory.shape.knees[1] += params.trail_mid_knee * trail
    model.com_offset[0] = -params.lead_pivot * lead - params.trail_pivot * trail

    feel_height(model, obs, memory)
    landing, yaw, push = aim_step(model, obs, memory, params, memory.footholds, times[1:])
    if lead or trail:
        _swing_over(model, obs, memory, params, landing, yaw)
    else:
        swing(model, obs, memory, params, landing, yaw)
    support(model, obs, memory, params, push)


@kernel
def _lay_footholds(
    model: Record, obs: Record, memory: Record, params: Record, edge: float
) -> tuple[float, float, float, float]:
    """Lay three from the stance foot, and return the times of this step and the next three."""
    offset, yaw = obs.lane
    to_lane, from_lane = (math.cos(yaw), -math.sin(yaw)), (math.cos(yaw), math.sin(yaw))
    x, y, _ = to_heading_frame(to_lane, sole_position(model, 1 - memory.swing))
    x, side = x - edge, side_sign(memory.swing)
    behind = x - params.stride if memory.obstacle == STAIRS else memory.left_from
    times = [0.0] * 4
    for k in range(4):
        ahead = _next_place(model, obs, memory, params, x)
        lead, trail = _rise(model, obs, memory, x, ahead), _rise(model, obs, memory, behind, x)
        times[k] = params.step_time + params.lead_time * lead + params.trail_time * trail
        if k == 0:
            assign(memory.heights, (lead, trail))
            memory.stands_at = x
        y += side * params.width - clamp(0.15 * (offset + y + side * params.width / 2), -0.03, 0.03)
        if k < 3:
            forward, left, _ = to_heading_frame(from_lane, (ahead + edge, y, 0.0))
            assign(memory.footholds[3 * k : 3 * k + 3], (forward, left, -yaw))
        behind, x, side = x, ahead, -side
    return times[0], times[1], times[2], times[3]


@kernel
def _next_place(model: Record, obs: Record, memory: Record, params: Record, x: float) -> float:
    """Even steps to the last place before the edge, then over it."""
    gap = -params.before - x
    if gap > _SLACK * model.leg_length:
        return x + gap / max(round(gap / params.stride), 1)
    if x < 0:
        return params.beyond
    _, _, tread, count = obs.stairs
    if memory.obstacle == STAIRS and x < (count - 1) * tread:
        return (math.floor(x / tread) + 1) * tread + params.beyond
    return x + (params.onward if x < 1.5 * params.beyond and memory.obstacle == BAR else params.stride)


@kernel
def _rise(model: Record, obs: Record, memory: Record, start: float, end: float) -> float:
    """The height of what lies between two places."""
    if memory.obstacle == BAR:
        return _low_bar(model, obs)[1] if start < 0 <= end else 0.0
    _, rise, tread, count = obs.stairs
    return float(rise) if end > 0 and start < (count - 1) * tread else 0.0


@kernel
def _swing_over(
    model: Record, obs: Record, memory: Record, params: Record, landing: Vector, yaw: float
) -> None:
    """Up, across and down, where each part overlaps the next."""
    lead, trail, side = memory.heights[0], memory.heights[1], side_sign(memory.swing)
    is_leading = lead > 0
    start, end = (
        (params.trail_start if trail else params.lead_start),
        (params.lead_end if is_leading else params.trail_end),
    )
    floor = lead if memory.obstacle == STAIRS else 0.0
    top = lead + params.lead_margin if is_leading else trail * (memory.obstacle == BAR) + params.trail_margin
    rising = _ramp(memory.phase, 0.0, params.trail_risen if trail else params.lead_risen)
    sinking = _ramp(memory.phase, params.lead_sinking if is_leading else params.trail_sinking, 1.0)
    arch = rising * (1 - sinking)
    height = lerp(lerp(memory.lift_off[2], top, rising), floor - params.press, sinking)
    height -= params.late_press * max(memory.phase - 1, 0.0)

    turn_lift_off(model, obs, memory)
    travel = _ramp(memory.phase, start, end)
    back = memory.lift_off[0] - rising * (params.lead_kick * lead + params.trail_kick * trail)
    x, y = lerp(back, landing[0], travel), lerp(memory.lift_off[1], landing[1], travel)
    y = avoid_stance_leg(params, x, y, side) + side * arch * (
        params.lead_flare * lead + params.trail_flare * trail
    )
    origin, chain = ankle_position(model, 1 - memory.swing), model.chain[memory.swing]
    ankle = (origin[0] + x, origin[1] + y, memory.ground + chain.anchor[-1, 2] - chain.sole[2] + height)

    pitch = lerp(
        params.trail_pitch if trail else params.lead_pitch, params.lead_pitch if is_leading else 0.0, travel
    )
    pitch = lerp(lerp(memory.shape.foot_pitches[0], pitch, rising), memory.shape.foot_pitches[2], sinking)
    turn = side * arch * (params.lead_turn * lead + params.trail_turn * trail)
    follow_path(model, obs, memory, params, ankle, pitch, yaw + turn)


@kernel
def _ramp(phase: float, start: float, end: float) -> float:
    return smoothstep((phase - start) / max(end - start, 1e-3))
