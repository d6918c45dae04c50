"""Stairs and bars: footholds that lead up to one and over it, and a path that lifts each foot clear.

Places are along the lane, from the first riser or from the bar. Of the two feet over a bar, the first leads
and the second trails. On stairs a foot does both: it trails over one edge, and leads over the next.
"""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import along
from ipgym.core.vectors import ZERO, Vector, clamp, mix, put, scale, smoothstep
from ipgym.envs.skills.state import Errand

from ..coros_footholds import aim_step
from ..coros_ground import feel_height
from ..coros_stance import support
from ..coros_swing import avoid_stance_leg, follow_path, swing, turn_lift_off
from ..figure import ankle_of, outward, sole_of

LEVEL, STAIRS, BAR = range(3)

_NOTICE = 1.4  # leg lengths before an obstacle at which footholds begin
_SLACK = 0.12  # leg lengths by which a foot may fall short of its place, and still count as there
_DUCK_FROM, _DUCK_UNTIL = 1.9, -0.25  # leg lengths before a high bar
_TALLEST, _LOWEST = 2.02, 1.55  # leg lengths: the bars that need no stoop, and a full one
_DUCK = (0.5, 0.5, 0.6)  # at a full stoop: the lean, the knees and the waist, in radians


@kernel
def stoop_to_duck(figure: Record, seen: Record) -> Vector:
    """The lean, the bend of the knees and that of the waist."""
    for k in (0, 2):
        distance, height = seen.bars[k] / figure.leg_length, seen.bars[k + 1] / figure.leg_length
        if height > 1 and _DUCK_UNTIL < distance < _DUCK_FROM:
            return scale(_DUCK, math.sqrt(clamp((_TALLEST - height) / (_TALLEST - _LOWEST), 0.0, 1.0)))
    return ZERO


@kernel
def obstacle_ahead(figure: Record, seen: Record) -> int:
    """What the feet must now mind, until both are well past it."""
    notice = _NOTICE * figure.leg_length
    if not seen.errand[Errand.CROSS.value] or abs(seen.lane[1]) > 0.6:
        return LEVEL
    first, _, tread, count = seen.stairs
    if count and -(count + 0.5) * tread < first < notice:
        return STAIRS
    distance, height = _low_bar(figure, seen)
    return BAR if height and distance < notice else LEVEL


@kernel
def _low_bar(figure: Record, seen: Record) -> tuple[float, float]:
    for k in (0, 2):
        if 0 < seen.bars[k + 1] < figure.leg_length and seen.bars[k] > -0.6 * figure.leg_length:
            return float(seen.bars[k]), float(seen.bars[k + 1])
    return 0.0, 0.0


@kernel
def step_across(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """One action of a step on the way up to an obstacle, or over it."""
    edge = float(seen.stairs[0]) if m.obstacle == STAIRS else _low_bar(figure, seen)[0]
    times = _lay_footholds(figure, seen, m, p, edge)
    lead, trail = m.heights[0], m.heights[1]
    m.shape.time = times[0]
    m.shape.lean += p.lead_lean * lead + p.trail_lean * trail
    m.shape.side_lean += p.lead_roll * lead + p.trail_roll * trail
    m.shape.heel_rise += p.lead_heel * lead
    m.shape.knees[0] += p.trail_landing_knee * trail
    m.shape.knees[1] += p.trail_mid_knee * trail
    figure.shove[0] = -p.lead_pivot * lead - p.trail_pivot * trail

    feel_height(figure, seen, m)
    landing, yaw, push = aim_step(figure, seen, m, p, m.footholds, times[1:])
    if lead or trail:
        _swing_over(figure, seen, m, p, landing, yaw)
    else:
        swing(figure, seen, m, p, landing, yaw)
    support(figure, seen, m, p, push)


@kernel
def _lay_footholds(
    figure: Record, seen: Record, m: Record, p: Record, edge: float
) -> tuple[float, float, float, float]:
    """Lay three from the stance foot, and return the times of this step and the next three."""
    offset, yaw = seen.lane
    to_lane, from_lane = (math.cos(yaw), -math.sin(yaw)), (math.cos(yaw), math.sin(yaw))
    x, y, _ = along(to_lane, sole_of(figure, 1 - m.swing))
    x, side = x - edge, outward(m.swing)
    behind = x - p.stride if m.obstacle == STAIRS else m.left_from
    times = [0.0] * 4
    for k in range(4):
        ahead = _next_place(figure, seen, m, p, x)
        lead, trail = _rise(figure, seen, m, x, ahead), _rise(figure, seen, m, behind, x)
        times[k] = p.step_time + p.lead_time * lead + p.trail_time * trail
        if k == 0:
            put(m.heights, (lead, trail))
            m.stands_at = x
        y += side * p.width - clamp(0.15 * (offset + y + side * p.width / 2), -0.03, 0.03)
        if k < 3:
            forward, left, _ = along(from_lane, (ahead + edge, y, 0.0))
            put(m.footholds[3 * k : 3 * k + 3], (forward, left, -yaw))
        behind, x, side = x, ahead, -side
    return times[0], times[1], times[2], times[3]


@kernel
def _next_place(figure: Record, seen: Record, m: Record, p: Record, x: float) -> float:
    """Even steps to the last place before the edge, then over it."""
    gap = -p.before - x
    if gap > _SLACK * figure.leg_length:
        return x + gap / max(round(gap / p.stride), 1)
    if x < 0:
        return p.beyond
    _, _, tread, count = seen.stairs
    if m.obstacle == STAIRS and x < (count - 1) * tread:
        return (math.floor(x / tread) + 1) * tread + p.beyond
    return x + (p.onward if x < 1.5 * p.beyond and m.obstacle == BAR else p.stride)


@kernel
def _rise(figure: Record, seen: Record, m: Record, start: float, end: float) -> float:
    """The height of what lies between two places."""
    if m.obstacle == BAR:
        return _low_bar(figure, seen)[1] if start < 0 <= end else 0.0
    _, rise, tread, count = seen.stairs
    return float(rise) if end > 0 and start < (count - 1) * tread else 0.0


@kernel
def _swing_over(figure: Record, seen: Record, m: Record, p: Record, landing: Vector, yaw: float) -> None:
    """Up, across and down, where each part overlaps the next."""
    lead, trail, side = m.heights[0], m.heights[1], outward(m.swing)
    is_leading = lead > 0
    start, end = (p.trail_start if trail else p.lead_start), (p.lead_end if is_leading else p.trail_end)
    floor = lead if m.obstacle == STAIRS else 0.0
    top = lead + p.lead_margin if is_leading else trail * (m.obstacle == BAR) + p.trail_margin
    rising = _ramp(m.phase, 0.0, p.trail_risen if trail else p.lead_risen)
    sinking = _ramp(m.phase, p.lead_sinking if is_leading else p.trail_sinking, 1.0)
    arch = rising * (1 - sinking)
    height = mix(mix(m.lift_off[2], top, rising), floor - p.press, sinking)
    height -= p.late_press * max(m.phase - 1, 0.0)

    turn_lift_off(figure, seen, m)
    travel = _ramp(m.phase, start, end)
    back = m.lift_off[0] - rising * (p.lead_kick * lead + p.trail_kick * trail)
    x, y = mix(back, landing[0], travel), mix(m.lift_off[1], landing[1], travel)
    y = avoid_stance_leg(p, x, y, side) + side * arch * (p.lead_flare * lead + p.trail_flare * trail)
    origin, chain = ankle_of(figure, 1 - m.swing), figure.chain[m.swing]
    ankle = (origin[0] + x, origin[1] + y, m.ground + chain.anchor[-1, 2] - chain.sole[2] + height)

    pitch = mix(p.trail_pitch if trail else p.lead_pitch, p.lead_pitch if is_leading else 0.0, travel)
    pitch = mix(mix(m.shape.foot_pitches[0], pitch, rising), m.shape.foot_pitches[2], sinking)
    turn = side * arch * (p.lead_turn * lead + p.trail_turn * trail)
    follow_path(figure, seen, m, p, ankle, pitch, yaw + turn)


@kernel
def _ramp(phase: float, start: float, end: float) -> float:
    return smoothstep((phase - start) / max(end - start, 1e-3))
